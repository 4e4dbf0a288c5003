"""What to map, and the finished map."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.notebook import table_html
from prodsim_core.maps.quality import NEIGHBOURS, MapQuality
from prodsim_core.methods.registry import method_label
from prodsim_core.runtime.errors import unknown_choice

PROJECTIONS = {"tsne": "t-SNE", "umap": "UMAP"}
_MARGIN = 0.04


@dataclass(frozen=True)
class MapSpec:
    """Which method's vectors to draw, by which projection ("tsne" or "umap"), for which categories."""

    method: str
    projection: str = "tsne"
    categories: Sequence[str] = ()
    """Paths at any depth; empty for the whole catalog."""
    like: str | None = None
    """Another method, whose map this one is arranged to be compared with."""

    def __post_init__(self) -> None:
        if self.projection not in PROJECTIONS:
            raise unknown_choice("projection", self.projection, PROJECTIONS)
        given = [self.categories] if isinstance(self.categories, str) else self.categories
        object.__setattr__(self, "categories", tuple(sorted(set(given))))


def side_by_side(
    methods: Sequence[str], projection: str = "tsne", categories: Sequence[str] = ()
) -> list[MapSpec]:
    """One map a method, each arranged like the first."""
    return [
        MapSpec(method, projection, categories, None if method == methods[0] else methods[0])
        for method in dict.fromkeys(methods)
    ]


@dataclass(frozen=True, eq=False)
class ProductMap:
    """A position for each product, with the figures that say how far the picture can be trusted."""

    build: Build = field(repr=False)
    spec: MapSpec
    rows: np.ndarray
    """The build's, shuffled: the first few of any part of the map are a fair sample of it."""
    positions: np.ndarray
    new_rows: np.ndarray
    """Those that the latest update brought to the map."""
    out_of: int
    notes: list[str]
    """What a reader must know: the products left out, and whether the method saw the categories."""
    quality: MapQuality | None = None
    """None for the PCA view of a sample, which stands in while the map is computed."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def title(self) -> str:
        return method_label(self.spec.method)

    @property
    def table(self) -> pd.DataFrame:
        """One row a product, in the catalog's order: `id, x, y, title, brand, category, price`."""
        order = np.argsort(self.rows)
        table = self.build.short_rows(self.rows[order]).drop(columns="row")
        table.insert(1, "x", self.positions[order, 0])
        table.insert(2, "y", self.positions[order, 1])
        return table

    @property
    def new_ids(self) -> list[str]:
        """Of the products that the latest update brought to the map."""
        return self.build.column("id").take(np.sort(self.new_rows)).tolist()

    @cached_property
    def frame(self) -> tuple[np.ndarray, np.ndarray]:
        """The lower left corner and the size of a box around all the positions."""
        low, high = (np.array([end(axis) for axis in self.positions.T]) for end in (np.min, np.max))
        size = np.where(high > low, high - low, 1)
        return (low + high) / 2 - (0.5 + _MARGIN) * size, (1 + 2 * _MARGIN) * size

    @cached_property
    def spots(self) -> np.ndarray:
        """All the x and all the y, from 0 to 1 within the frame. One window then fits maps that lie side by side."""
        corner, size = self.frame
        return np.ascontiguousarray(((self.positions - corner) / size).T, dtype=np.float32)

    def places_of(self, rows: np.ndarray) -> np.ndarray:
        """Where these rows of the build stand in `rows`. Those that are not on the map are left out."""
        places = self._places[rows]
        return places[places >= 0]

    @cached_property
    def _places(self) -> np.ndarray:
        places = np.full(len(self.build), -1, dtype=np.int32)
        places[self.rows] = np.arange(len(self))
        return places

    def shown(self, most: int | None = None) -> str:
        """`most` is what the picture has room for."""
        drawn = ", drawn at random" if most and most < len(self) else ""
        return f"{min(len(self), most or len(self)):,} of {self.out_of:,} shown{drawn}."

    @property
    def caption(self) -> str:
        """Everything to print under the picture."""
        return " ".join([self.shown(), *self.findings])

    @property
    def findings(self) -> list[str]:
        sentences = []
        if quality := self.quality:
            if quality.purity is not None:
                sentences.append(
                    f"Category purity {quality.purity:.0%}: that share of a product's {NEIGHBOURS} nearest "
                    f"is in its category (chance: {quality.chance:.0%})."
                )
            sentences.append(f"The picture keeps {quality.kept:.0%} of the nearest neighbours.")
        return [*sentences, *self.notes]

    def _repr_html_(self) -> str:
        return table_html(self.table, f"{self.title}: {self.caption}")
