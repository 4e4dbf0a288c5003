"""Triplets derived from the catalog's categories, for use before anyone has labelled."""

from collections import defaultdict
from dataclasses import dataclass
from random import Random

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR, as_products
from prodsim_core.evaluation.triplets import NothingToScore, Triplets
from prodsim_core.features.relistings import first_of_each
from prodsim_core.features.text import words
from prodsim_core.labels.tasks.content import share_a_word

_DRAWS_AN_ANCHOR = 20


@dataclass(frozen=True)
class HeldOut:
    """One listing of each held-out title that has a category."""

    rows: np.ndarray
    titles: list[str]
    categories: list[str]
    products: pd.DataFrame
    """What a method may see of them: the title, and in a build with pictures the picture."""


def held_out_products(build: Build) -> HeldOut:
    facets = build.facets
    rows = np.flatnonzero(build.held_out)
    rows = rows[np.array(facets.categories, dtype=object)[facets.category[rows]] != ""]
    rows = rows[first_of_each(facets.title_group[rows])]
    categories = [facets.categories[code] for code in facets.category[rows]]
    shown = ("title", "image") if build.pictures else ("title",)
    products = as_products(pd.DataFrame({name: build.column(name).take(rows) for name in shown}))
    return HeldOut(rows, products["title"].tolist(), categories, products)


def derive_triplets(build: Build) -> Triplets:
    """For each anchor, one triplet whose titles share no word and one whose titles do, where they can be found.

    The positive has the anchor's category. The negative has another, under the same top level where there is one.
    """
    pool = held_out_products(build)
    word_sets = [set(words(title)) for title in pool.titles]
    by_category = defaultdict(list)
    for place, category in enumerate(pool.categories):
        by_category[category].append(place)
    random = Random(0)
    found: list[tuple[int, int, int]] = []
    for category, same in by_category.items():
        others = _rivals(category, by_category) if len(same) > 1 else []
        for anchor in same if others else ():
            by_kind: dict[bool, tuple[int, int, int]] = {}
            for _ in range(_DRAWS_AN_ANCHOR):
                positive, negative = random.choice(same), random.choice(others)
                if positive != anchor:
                    kind = share_a_word(word_sets[anchor], word_sets[positive], word_sets[negative])
                    by_kind.setdefault(kind, (anchor, positive, negative))
                if len(by_kind) == 2:
                    break
            found.extend(by_kind.values())
    if not found:
        raise NothingToScore(
            "No triplets can be derived: the catalog has no categories, or too few products in them. "
            "Label some triplets, or bring a file of them."
        )
    members = np.array(found)
    # Stored vectors may have read the category, which is the answer.
    unlisted = np.full(len(pool.titles), -1)
    return Triplets(
        pool.products,
        unlisted,
        members,
        np.array(pool.categories, dtype=object)[members[:, 0]],
        np.full(len(members), "derived", dtype=object),
        "derived",
        "derived from the catalog's categories",
    )


def _rivals(category: str, by_category: dict[str, list[int]]) -> list[int]:
    """A path above or below the anchor's is no rival: "Shoes" may well hold a "Shoes > Boots"."""
    own = category + CATEGORY_SEPARATOR
    top = own[: own.index(CATEGORY_SEPARATOR) + len(CATEGORY_SEPARATOR)]
    unrelated = [
        path
        for path in by_category
        if not (path + CATEGORY_SEPARATOR).startswith(own) and not own.startswith(path + CATEGORY_SEPARATOR)
    ]
    nearby = [path for path in unrelated if path.startswith(top)]
    return [place for path in nearby or unrelated for place in by_category[path]]
