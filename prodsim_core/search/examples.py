"""Queries worth a first click, drawn from the catalog itself."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.features.text import words

_SAMPLE = 60


@dataclass(frozen=True)
class Example:
    title: str
    hint: str
    id: str | None = None
    fields: dict[str, str] = field(default_factory=dict)


@lru_cache(maxsize=1)
def examples(build: Build, count: int = 6) -> list[Example]:
    """Well-described products from different categories, and one misspelt title."""
    rows = np.random.default_rng(0).choice(len(build), min(len(build), _SAMPLE), replace=False)
    sample = build.take(rows).assign(popularity=build.facets.category[rows])
    blanks = sample[["brand", "category"]].eq("").sum(axis=1)
    sample["awkward"] = blanks + ~sample["title"].str.len().between(20, 70)
    sample = sample.sort_values(["awkward", "popularity"], kind="stable")
    sample["repeats"] = (
        sample.groupby("category_1").cumcount() + count * sample.groupby("category").cumcount()
    )
    chosen = sample.sort_values(["awkward", "repeats"], kind="stable")
    misspelt = _misspelt(build)
    listed = [
        Example(product["title"], product["category"].replace(" > ", " › "), product["id"])
        for product in chosen.head(count - len(misspelt)).to_dict("records")
    ]
    return listed + misspelt


def _misspelt(build: Build) -> list[Example]:
    """A word typical of the largest category, with two letters swapped."""
    code = next((code for code, path in enumerate(build.facets.categories) if path), None)
    if code is None:
        return []
    titles = build.take(np.flatnonzero(build.facets.category == code)[:_SAMPLE])["title"]
    used = Counter(word for title in titles for word in words(title) if len(word) > 5 and word.isalpha())
    named = words(build.facets.categories[code])
    for word in sorted(used, key=lambda word: (word not in named, -used[word])):
        if word[2] != word[3]:
            typo = word[:2] + word[3] + word[2] + word[4:]
            hint = f"“{word}” misspelt, with only its category to help"
            return [Example(typo, hint, fields={"category": build.facets.categories[code]})]
    return []
