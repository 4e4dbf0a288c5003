"""Generate a large test catalog by recombining the two Mercari files.

    python -m benchmarks.large_catalog DATA_FOLDER OUT.parquet [--rows 1500000]

An OUT without an ending becomes a folder of ten files.

Each title joins the start of one real listing to the end of another of the same category. Some get an invented
word, model number or brand from a long-tailed supply, so that the vocabulary keeps growing with the rows.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.catalog.reader import read_catalog

_SOURCES = ("mercari_10k.tsv", "mercari_women_68k.csv.gz")
_SYLLABLES = [first + vowel for first in "bcdfghklmnprstvz" for vowel in "aeiou"]


def generate(data: Path, rows: int, seed: int = 0) -> pd.DataFrame:
    files = [read_catalog(data / "catalogs" / name).products for name in _SOURCES]
    # The small file has nearly all the categories, so it is drawn from as often as the large one.
    chances = np.concatenate([np.full(len(file), 0.5 / len(file)) for file in files])
    real = (
        pd.concat(files, ignore_index=True).assign(chance=chances).sort_values("category", ignore_index=True)
    )
    random = np.random.default_rng(seed)
    first = random.choice(len(real), rows, p=real["chance"] / real["chance"].sum())
    category = pd.factorize(real["category"])[0]
    starts, sizes = np.searchsorted(category, category), np.bincount(category)[category]
    second = starts[first] + random.integers(sizes[first])
    title_words = [title.split() for title in real["title"]]
    cuts, extras = random.random((rows, 2)), random.random(rows)
    novelties = random.zipf(1.15, rows)
    titles = []
    for row in range(rows):
        head, tail = title_words[first[row]], title_words[second[row]]
        words = head[: 1 + int(cuts[row, 0] * len(head))] + tail[int(cuts[row, 1] * len(tail)) :]
        if extras[row] < 0.5:
            invented = _invented(int(novelties[row]), category[first[row]], model=extras[row] < 0.15)
            words.insert(int(cuts[row, 1] * len(words)), invented)
        titles.append(" ".join(dict.fromkeys(words)))
    catalog = real.take(first).reset_index(drop=True)
    new_brand = np.flatnonzero(random.random(rows) < 0.02)
    catalog.loc[new_brand, "brand"] = [
        _invented(int(n), 0, False).title() for n in random.zipf(1.3, len(new_brand))
    ]
    prices = real["price"].to_numpy()
    return catalog.assign(
        id=np.char.add("g", np.arange(rows).astype(str)),
        title=titles,
        description=real["description"].array.take(second),
        price=(prices[first] ** 0.6 * prices[second] ** 0.4 * random.lognormal(0, 0.2, rows)).round(),
    )[["id", "title", "description", "brand", "category", "price", "item_condition_id", "shipping"]]


def _invented(number: int, category: int, model: bool) -> str:
    code = (number * 7919 + int(category) * 104_729) % len(_SYLLABLES) ** 4
    syllables = [_SYLLABLES[code // len(_SYLLABLES) ** place % len(_SYLLABLES)] for place in range(4)]
    return f"{syllables[0].upper()}{code // 80 % 10_000}" if model else "".join(syllables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rows", type=int, default=1_500_000)
    arguments = parser.parse_args()
    catalog = generate(arguments.data, arguments.rows)
    if arguments.out.suffix:
        catalog.to_parquet(arguments.out, index=False)
    else:
        arguments.out.mkdir()
        for start in range(0, len(catalog), arguments.rows // 10):
            catalog[start : start + arguments.rows // 10].to_parquet(
                arguments.out / f"{start:09}.parquet", index=False
            )
    for rows in (len(catalog) // 100, len(catalog) // 10, len(catalog)):
        titles = catalog["title"].head(rows).str.lower()
        words = {word for title in titles.tolist() for word in title.split()}
        print(f"{rows:,} generated rows: {titles.nunique():,} distinct titles, {len(words):,} distinct words")


if __name__ == "__main__":
    main()
