"""How fast catalogs are read, and whether the public files give their known counts.

python -m benchmarks.reading DATA_FOLDER [ROWS]
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from prodsim_core.catalog.exports import write_table
from prodsim_core.catalog.reader import read_catalog

PRODUCTS = {
    "catalogs/mercari_10k.tsv": 10_000,
    "catalogs/mercari_women_68k.csv.gz": 68_400,
    "catalogs/tokopedia_16k.csv": 16_000,
    "catalogs/amazon_in_11k.csv": 10_930,
    "exports/shopify.csv": 284,
    "exports/woocommerce.csv": 15,
    "exports/google_merchant.xml": 9,
    "exports/ikea_semicolon.csv": 2_962,
    "exports/polish_bad_prices.jsonl": 319,
}


def enlarge(source: Path, rows: int, target: Path) -> None:
    """Mercari's rows over and over, each with an id and a title of its own."""
    header, *lines = source.read_text(encoding="utf-8").rstrip("\n").split("\n")
    parts = [line.split("\t", 2) for line in lines]
    with target.open("w", encoding="utf-8") as file:
        file.write(header + "\n")
        for row in range(rows):
            _, title, rest = parts[row % len(parts)]
            file.write(f"{row}\t{title.replace(chr(34), '')} {row // len(parts)}\t{rest}\n")


def measure(tool: str, path: Path) -> str:
    started, cpu_started = time.perf_counter(), time.process_time()
    table = read_catalog(path).products if tool == "prodsim" else pd.read_csv(path, sep="\t")
    read, cpu = time.perf_counter(), time.process_time() - cpu_started
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    if tool == "prodsim":
        write_table(table, path.with_name("clean.csv"))
    else:
        table.to_csv(path.with_name("clean.csv"), index=False)
    return (
        f"{tool}: {len(table):,} rows read in {read - started:.1f} s ({cpu:.1f} s of CPU) within {gigabytes:.2f} GB; "
        f"{len(table.columns)} columns written as CSV in {time.perf_counter() - read:.1f} s"
    )


def main(data: Path, rows: int) -> None:
    for name, expected in PRODUCTS.items():
        started = time.perf_counter()
        found = len(read_catalog(data / name).products)
        print(f"{name}: {found:,} products (expected {expected:,}) in {time.perf_counter() - started:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder) / "train.tsv"
        enlarge(data / "catalogs/mercari_10k.tsv", rows, large)
        print(f"{large.name}: {large.stat().st_size / 1e6:.0f} MB")
        for tool in ("prodsim", "pandas"):
            # A process each, for its own peak of memory.
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                print(process.submit(measure, tool, large).result())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1_500_000)
