"""Which products a map holds, and their vectors."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.filters import find_category
from prodsim_core.vectors.encoding import Encoding, Matrix, unit_rows

SAMPLE_SIZE = 20_000
_ROWS_AT_ONCE = 50_000
_DEFAULT_CATEGORIES = 5
_FEWEST_BY_DEFAULT = 200


def in_categories(facets: Facets, categories: Sequence[str]) -> np.ndarray:
    """A mask over the catalog. Without categories, all of it."""
    chosen = np.full(len(facets.categories), not categories)
    for category in categories:
        chosen[facets.branches[find_category(facets, category)]] = True
    return chosen[facets.category]


def shuffled_rows(build: Build, method: str, categories: Sequence[str]) -> np.ndarray:
    """Those that the method can represent. The first few are a fair sample, and the same one for every method."""
    rows = np.random.default_rng(build.manifest.seed).permutation(len(build)).astype(np.int32)
    return rows[(in_categories(build.facets, categories) & build.encoding(method).known)[rows]]


def vectors_of(encoding: Encoding, rows: np.ndarray) -> Matrix:
    """At length 1."""
    parts = encoding.parts
    return unit_rows(parts["dense" if "dense" in parts else "sparse"][rows])


def vector_chunks(build: Build, method: str, rows: np.ndarray) -> Iterator[tuple[np.ndarray, Matrix]]:
    """Some places in `rows` and their vectors at a time, in the order in which they are stored."""
    order = np.argsort(rows)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        places = order[start : start + _ROWS_AT_ONCE]
        yield places, vectors_of(build.encoding(method), rows[places])


def well_filled_categories(facets: Facets, avoided: Collection[str] = ()) -> tuple[str, ...]:
    """Five large ones, from different branches if possible; none where the whole catalog is the better picture."""
    counts = zip(facets.categories, np.bincount(facets.category).tolist(), strict=True)
    sizes = {
        path: count
        for path, count in counts
        if len(facets.branches.get(path, ())) == 1 and path not in avoided
    }
    if len(sizes) <= _DEFAULT_CATEGORIES:
        return ()
    enough = list(sizes.values())[_DEFAULT_CATEGORIES - 1] / 2
    chosen: list[str] = []
    for depth in (1, 2, 3):
        for path in (path for path, size in sizes.items() if size >= enough):
            if len(chosen) < _DEFAULT_CATEGORIES and all(
                branch(path, depth) != branch(c, depth) for c in chosen
            ):
                chosen.append(path)
    return tuple(chosen) if sum(sizes[path] for path in chosen) >= _FEWEST_BY_DEFAULT else ()


def branch(path: str, depth: int) -> str:
    """A category's first levels."""
    return CATEGORY_SEPARATOR.join(path.split(CATEGORY_SEPARATOR, 2)[:depth])
