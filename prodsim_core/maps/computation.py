"""The worker's side: from a build to a finished map."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.maps.layout import aligned, lay_out
from prodsim_core.maps.placement import Anchors, closest
from prodsim_core.maps.quality import measure
from prodsim_core.maps.reduction import Reduction, spots_of
from prodsim_core.maps.scope import SAMPLE_SIZE, shuffled_rows, vector_chunks, vectors_of
from prodsim_core.runtime.cache import CacheEntry, Result
from prodsim_core.runtime.progress import Progress

_XY = ["x", "y"]
_MOST_GUIDES = 2_000
_SAME_MARK = 1e-4
_ENOUGH_UNCHANGED = 0.25
"""Of a sample's size. Fewer products could not carry the rest."""


def compute_map(
    build_folder: str,
    method: str,
    projection: str,
    categories: list[str],
    guide_entry: dict[str, str] | None,
    history_entry: dict[str, str],
    progress: Progress,
) -> Result:
    """The history is this map as it was last drawn, of whichever build. A product with the same vector stays put."""
    build, history = Build(Path(build_folder)), CacheEntry.received(history_entry)
    progress("Reading the vectors", 0.0)
    rows = shuffled_rows(build, method, categories)
    marks, ids = _marks(build, method, rows), build.column("id").array.take(rows)
    earlier = _as_last_drawn(build, history).reindex(rows)
    positions = earlier[_XY].to_numpy(np.float32, copy=True)
    fixed = np.abs(earlier["mark"].to_numpy() - marks) < _SAME_MARK
    trained_anew = fixed.sum() < _known(earlier) / 2
    if trained_anew or fixed.sum() < max(2, _ENOUGH_UNCHANGED * min(len(rows), SAMPLE_SIZE)):
        fixed = np.arange(len(rows)) < SAMPLE_SIZE
        guide, again = positions[fixed], _known(earlier) > len(rows) / 2
        if not again and guide_entry and (drawn := CacheEntry.received(guide_entry).load()):
            guide = drawn.table.set_index("row").reindex(rows[fixed])[_XY].to_numpy()
        positions[fixed] = _project(build, method, rows[fixed], projection, guide, again, progress)
    if not fixed.all():
        _place_the_rest(build, method, rows, positions, fixed, progress)

    progress("Measuring the map", 1.0)
    some = slice(None, None, -(-len(rows) // SAMPLE_SIZE))
    paths = pd.Series(build.facets.categories).take(build.facets.category[rows[some]])
    quality = measure(vectors_of(build.encoding(method), rows[some]), positions[some], paths)
    drawn_now = pd.DataFrame({"x": positions[:, 0], "y": positions[:, 1], "new": _which_are_new(earlier)})
    history.save(Result(drawn_now.assign(id=ids, mark=marks)))
    return Result(drawn_now.assign(row=rows), {"quality": asdict(quality)})


def _as_last_drawn(build: Build, history: CacheEntry) -> pd.DataFrame:
    """`x, y, new, mark`, by this build's rows."""
    if (last := history.load()) is None:
        return pd.DataFrame(columns=[*_XY, "new", "mark"], dtype=np.float32)
    rows = build.rows_of(last.table["id"])
    return last.table.drop(columns="id").astype(np.float32).set_axis(rows)[rows >= 0]


def _known(earlier: pd.DataFrame) -> int:
    return int(earlier["mark"].count())


def _which_are_new(earlier: pd.DataFrame) -> np.ndarray:
    """A change that brings no product, such as new prices, leaves the last arrivals new."""
    return (earlier["mark"].isna() if 0 < _known(earlier) < len(earlier) else earlier["new"] == 1).to_numpy()


def _marks(build: Build, method: str, rows: np.ndarray) -> np.ndarray:
    """One number a product, which changes when its vector does."""
    marks = np.empty(len(rows), dtype=np.float32)
    for places, vectors in vector_chunks(build, method, rows):
        marks[places] = vectors @ _direction(vectors.shape[1])
    return marks


@lru_cache(1)
def _direction(width: int) -> np.ndarray:
    """A wider one begins like a narrower one, as an update may add columns."""
    return np.random.default_rng(0).standard_normal(width, dtype=np.float32)


def _project(
    build: Build,
    method: str,
    rows: np.ndarray,
    projection: str,
    guide: np.ndarray,
    again: bool,
    progress: Progress,
) -> np.ndarray:
    """Equal vectors are projected once, since UMAP would scatter them. `guide` is NaN where it says nothing."""
    progress("Reducing to 50 dimensions", 0.0)
    vectors = vectors_of(build.encoding(method), rows)
    firsts, spots = spots_of(vectors)
    points = Reduction.of(vectors[firsts]).apply(vectors[firsts])
    start = guide[firsts]
    if (guided := np.isfinite(start[:, 0])).any():
        known = np.flatnonzero(guided)[:_MOST_GUIDES]
        start[~guided] = start[known[closest(points[~guided], points[known])]]
    else:
        start = points[:, :2]
    return aligned(lay_out(projection, points, start, build.manifest.seed, progress, again)[spots], guide)


def _place_the_rest(
    build: Build, method: str, rows: np.ndarray, positions: np.ndarray, fixed: np.ndarray, progress: Progress
) -> None:
    sample, rest = np.flatnonzero(fixed)[:SAMPLE_SIZE], np.flatnonzero(~fixed)
    vectors = vectors_of(build.encoding(method), rows[sample])
    firsts, _ = spots_of(vectors)
    reduction = Reduction.of(vectors[firsts])
    anchors = Anchors(reduction.apply(vectors[firsts]), positions[sample[firsts]], build.manifest.seed)
    done = 0
    for places, vectors in vector_chunks(build, method, rows[rest]):
        progress("Placing the other products", done / len(rest))
        positions[rest[places]] = anchors.place(reduction.apply(vectors))
        done += len(places)
