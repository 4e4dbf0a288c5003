"""File to searchable with hybrid, beside MiniLM's encoding alone: python -m benchmarks.hybrid_speed DATA_FOLDER"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from prodsim_core.catalog.reader import read_catalog
from prodsim_core.methods.settings import Settings


def build_seconds(file: Path) -> float:
    """The whole command, from the start of its process."""
    with tempfile.TemporaryDirectory() as workspace:
        command = [
            Path(sys.executable).with_name("prodsim"),
            "build",
            file,
            "-w",
            workspace,
            "--methods",
            "hybrid",
        ]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - started


def encoding_seconds(titles: list[str]) -> float:
    """Without importing or loading the model."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(Settings().pretrained_model, device="cpu")
    model.encode(titles[:64])
    started = time.perf_counter()
    model.encode(titles)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="time MiniLM on every n-th title, and scale up")
    arguments = parser.parse_args()
    folder = arguments.data / "matches" / "pricerunner"
    titles = read_catalog(folder / "titles.csv").products["title"].tolist()
    sample = titles[:: arguments.every]
    minilm = encoding_seconds(sample) * len(titles) / len(sample)
    print(f"MiniLM, timed on {len(sample):,} of {len(titles):,} titles: {minilm:.1f} s")
    for name in ("titles.csv", "catalog.csv"):
        seconds = build_seconds(folder / name)
        print(f"hybrid on {name}: {seconds:.1f} s, {minilm / seconds:.1f} times as fast")


if __name__ == "__main__":
    main()
