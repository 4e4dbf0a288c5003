"""The search results that a campaign of ratings asks about."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.labels.tasks.candidates import NearProducts
from prodsim_core.labels.tasks.content import CHECKS, DERIVED, RATING, Product, TaskContent, snapshots
from prodsim_core.labels.tasks.triplets import Slot, families
from prodsim_core.search.query import typed_query
from prodsim_core.search.ranking import rank


def generate_ratings(build: Build, slots: Sequence[Slot], random: np.random.Generator) -> list[TaskContent]:
    checks = [slot for slot in slots if slot.stream in CHECKS]
    near = NearProducts(build, random) if checks else None
    made = [check for slot in checks if near and (check := _check(near, slot))]
    return made + [task for slot in slots if slot.query for task in _pool(build, slot.query)]


@lru_cache(maxsize=2_000)
def _pool(build: Build, query: str) -> list[TaskContent]:
    """The first results of one method from each family, so that none is judged by another's list."""
    rankings = (rank(build, typed_query(build, query), names[0]) for names in families(build.methods))
    rows = sorted({row for ranking in rankings for row in ranking.hits["row"]})
    return [_task(query, product, "representative") for product in snapshots(build.take(rows))]


def _task(query: str, product: Product, stream: str, expected: str = "perfect") -> TaskContent:
    source = DERIVED if stream in CHECKS else "pooled"
    return TaskContent(Product(), Product(title=query), product, stream, source, RATING, expected)


def _check(near: NearProducts, slot: Slot) -> TaskContent | None:
    """In turn, a product for its own title, and for a title that shares no word with it."""
    product, stranger = near.strangers()
    if slot.number % 2:
        return _task(product.title.lower(), product, slot.stream)
    return _task(product.title.lower(), stranger, slot.stream, "irrelevant") if stranger else None
