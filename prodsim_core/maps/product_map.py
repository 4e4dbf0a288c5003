"""What to map, and the finished map."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from prodsim_core.catalog.notebook import table_html
from prodsim_core.maps.naming import ClusterName
from prodsim_core.maps.quality import NEIGHBOURS, MapQuality
from prodsim_core.maps.sample import Sample
from prodsim_core.methods.registry import method_label
from prodsim_core.runtime.errors import unknown_choice

PROJECTIONS = {"tsne": "t-SNE", "umap": "UMAP"}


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

    spec: MapSpec
    sample: Sample
    points: pd.DataFrame
    """The sample's products that the method can represent, under the sample's index, with `x` and `y`."""
    notes: list[str]
    """What a reader must know: the products left out, and whether the method saw the categories."""
    quality: MapQuality | None = None
    """None for the PCA view that stands in while the map is computed."""
    names: list[ClusterName] = field(default_factory=list)

    @property
    def title(self) -> str:
        return method_label(self.spec.method)

    @property
    def table(self) -> pd.DataFrame:
        """One row a dot: `id, x, y, title, brand, category, price`."""
        return self.points[["id", "x", "y", "title", "brand", "category", "price"]].reset_index(drop=True)

    @property
    def shown(self) -> str:
        drawn = ", drawn at random" if len(self.sample.products) < self.sample.out_of else ""
        return f"{len(self.points):,} of {self.sample.out_of:,} shown{drawn}."

    @property
    def caption(self) -> str:
        """Everything to print under the picture."""
        sentences = [self.shown]
        if quality := self.quality:
            if quality.purity is not None:
                sentences.append(
                    f"Category purity {quality.purity:.0%}: that share of a product's {NEIGHBOURS} nearest "
                    f"is in its category (chance: {quality.chance:.0%})."
                )
            sentences.append(f"The picture keeps {quality.kept:.0%} of the nearest neighbours.")
        return " ".join([*sentences, *self.notes])

    def _repr_html_(self) -> str:
        return table_html(self.table, f"{self.title}: {self.caption}")
