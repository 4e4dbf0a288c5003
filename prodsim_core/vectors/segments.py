"""Rows that are stored in several segments, so that an update writes only what has changed.

A large catalog is first written as shards. Each update then adds a small segment, into which the last small ones are
merged, and shares the others with the build before it. A changed or removed product's old row stays behind, unused.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import issparse

from prodsim_core.vectors.encoding import Encoding, Matrix, stacked_rows
from prodsim_core.vectors.storage import load_parts, save_parts

T = TypeVar("T")
SHARD_ROWS = 2_000_000
REWRITTEN_UP_TO = 20_000
"""A catalog up to this size is written anew by every update."""
# Merging at this ratio keeps three small segments at most.
_MERGED_UP_TO_TIMES = 8
# Once the small segments and the unused rows pass this share of the catalog, all is written anew.
_MOST_OVERHEAD = 0.05
_LAYOUT = "layout"


def segment_folder(folder: Path, number: int) -> Path:
    """The first lies in the folder itself, where workspace format 1 has its only one."""
    return folder / "segments" / str(number) if number else folder


@dataclass(frozen=True, eq=False)
class Layout:
    sizes: tuple[int, ...]
    """How many rows each segment stores."""
    shards: int
    """How many of them, from the first, were written together."""
    runs: np.ndarray
    """(first place, length) for each run of products that are stored one after the other."""

    @classmethod
    def in_shards(cls, products: int) -> "Layout":
        shards = -(-products // SHARD_ROWS)
        sizes = np.diff(np.linspace(0, products, shards + 1).astype(np.int64))
        return cls(tuple(sizes.tolist()), shards, np.array([[0, products]]))

    @classmethod
    def load(cls, folder: Path, products: int) -> "Layout":
        if not (folder / _LAYOUT).exists():
            return cls((products,), 1, np.array([[0, products]]))
        parts = load_parts(folder / _LAYOUT)
        return cls(tuple(parts["sizes"].tolist()), int(parts["shards"][0]), np.array(parts["runs"]))

    def save(self, folder: Path) -> None:
        if not self.is_plain:
            parts = {"sizes": np.array(self.sizes), "shards": np.array([self.shards]), "runs": self.runs}
            save_parts(folder / _LAYOUT, [parts])

    def __len__(self) -> int:
        return int(self.runs[:, 1].sum())

    @property
    def is_plain(self) -> bool:
        """Whether one segment holds just the products, in their order."""
        return len(self.sizes) == 1 and self.runs.tolist() == [[0, self.sizes[0]]]

    @property
    def shard_slices(self) -> list[slice]:
        """Each segment's products, in a layout that was just made `in_shards`."""
        return [
            slice(start, start + size) for start, size in zip(self._starts.tolist(), self.sizes, strict=True)
        ]

    def folders(self, folder: Path) -> list[Path]:
        return [segment_folder(folder, number) for number in range(len(self.sizes))]

    @cached_property
    def places(self) -> np.ndarray:
        """For each product, its place among the stored rows of all segments."""
        firsts, lengths = self.runs.T
        return (np.arange(len(self)) + np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths)).astype(
            np.int32
        )

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """For each segment, the product that each of its rows is, or -1."""
        rows = np.full(sum(self.sizes), -1, dtype=np.int32)
        rows[self.places] = np.arange(len(self), dtype=np.int32)
        return np.split(rows, self._starts[1:])

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *self.sizes[:-1]])

    def joined(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        """One array for each segment -> one entry for each product."""
        return arrays[0] if self.is_plain else np.concatenate(arrays)[self.places]

    def gather(self, rows: np.ndarray, take: Callable[[int, np.ndarray], T]) -> tuple[list[T], np.ndarray]:
        """What `take(segment, its own rows)` gives for these products, and the order that sorts it once joined."""
        places = self.places[rows]
        segments = np.searchsorted(self._starts, places, side="right") - 1
        used = np.flatnonzero(np.bincount(segments, minlength=1)).tolist() or [0]
        taken = [take(number, places[segments == number] - self._starts[number]) for number in used]
        order = np.empty(len(places), dtype=np.int64)
        order[np.argsort(segments, kind="stable")] = np.arange(len(places))
        return taken, order

    def after(self, reused: np.ndarray) -> tuple["Layout", int]:
        """The layout after an update, and how many of its segments, from the first, are this one's.

        `reused` has each product's row here if what is stored for it still holds, or else -1.
        """
        places = np.where(reused >= 0, self.places[reused], sum(self.sizes))
        bounds, kept = np.cumsum([0, *self.sizes]), len(self.sizes)
        while kept > self.shards and self.sizes[kept - 1] <= _MERGED_UP_TO_TIMES * np.sum(
            places >= bounds[kept]
        ):
            kept -= 1
        written = places >= bounds[kept]
        in_shards = int(np.sum(places < bounds[self.shards]))
        overhead = bounds[kept] + written.sum() - in_shards
        if len(reused) <= REWRITTEN_UP_TO or overhead > _MOST_OVERHEAD * len(reused):
            return self.in_shards(len(reused)), 0
        places[written] = bounds[kept] + np.arange(written.sum())
        starts = np.flatnonzero(np.diff(places, prepend=-2) != 1)
        runs = np.column_stack([places[starts], np.diff(starts, append=len(places))])
        added = (int(written.sum()),) if written.any() else ()
        return Layout(self.sizes[:kept] + added, self.shards, runs), kept


@dataclass(frozen=True, eq=False)
class SegmentedMatrix:
    """It gives plain rows when it is indexed."""

    segments: Sequence[Matrix]
    layout: Layout

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.layout), *max(segment.shape[1:] for segment in self.segments)

    def __getitem__(self, which: Any) -> Matrix:
        if isinstance(which, tuple):
            return self[which[0]][(slice(None), *which[1:])]
        rows = np.arange(*which.indices(len(self.layout))) if isinstance(which, slice) else np.asarray(which)
        taken, order = self.layout.gather(rows, lambda number, own: self.segments[number][own])
        width = self.shape[1] if issparse(taken[0]) else 0
        return stacked_rows(taken, width) if len(taken) == 1 else stacked_rows(taken, width)[order]


def joined_encoding(segments: Sequence[Encoding], layout: Layout) -> Encoding:
    if layout.is_plain:
        return segments[0]
    parts = {
        name: SegmentedMatrix([each.parts[name] for each in segments], layout) for name in segments[0].parts
    }
    return Encoding(layout.joined([each.known for each in segments]), parts)
