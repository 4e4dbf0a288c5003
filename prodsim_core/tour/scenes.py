"""What the tour and the report show, as plain data: showing it computes nothing."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel

from prodsim_core.builds.manifest import CatalogRecord
from prodsim_core.catalog.cells.currencies import money
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.evaluation.conclusion import conclusion
from prodsim_core.evaluation.leaderboard import Leaderboard
from prodsim_core.maps.figure import figure_captions, figure_data
from prodsim_core.maps.view import MapView
from prodsim_core.pictures.thumbnails import thumbnail_address
from prodsim_core.search.comparison import Comparison

FITS_A_SLIDE = 5


class Item(BaseModel):
    title: str
    facts: str = ""
    thumbnail: str = ""
    """Its address in the app."""
    right: bool | None = None
    """None where nothing says whether it is a good neighbour."""

    @classmethod
    def of(cls, product: Mapping[Any, Any], currency: str) -> Self:
        facts = money(product["price"], currency), product["brand"], short_category(product["category"])
        thumbnail = thumbnail_address(product.get("image", ""))
        return cls(title=product["title"], facts=" · ".join(filter(None, facts)), thumbnail=thumbnail)


class Column(BaseModel):
    method: str
    hits: list[Item]
    reason: str = ""
    """Why there are none."""


class Showdown(BaseModel):
    """One query, and what each of some methods finds for it."""

    query: Item
    columns: list[Column]

    @classmethod
    def of(cls, comparison: Comparison, currency: str) -> Self:
        columns = [
            Column(
                method=name,
                hits=[Item.of(hit, currency) for hit in ranking.hits.head(FITS_A_SLIDE).to_dict("records")],
                reason=ranking.reason,
            )
            for name, ranking in comparison.rankings.items()
        ]
        return cls(query=Item.of(comparison.query.product.to_dict(), currency), columns=columns)


class Cases(BaseModel):
    """In each showdown the method comes first, then its rival."""

    method: str
    win: Showdown | None
    loss: Showdown | None


class MapScene(BaseModel):
    methods: list[str]
    figure: dict[str, Any]
    """Plotly's `data` and `layout`, with the catalog's text escaped."""
    captions: list[str]

    @classmethod
    def of(cls, view: MapView) -> Self:
        methods = [shown.spec.method for shown in view.maps]
        return cls(methods=methods, figure=figure_data(view), captions=figure_captions(view))


class VoteQuestion(BaseModel):
    anchor: str
    candidates: list[str]


class Conclusion(BaseModel):
    basis: str
    derived: bool
    caveats: list[str]
    board: Leaderboard

    @property
    def sentence(self) -> str:
        return conclusion(self.board, "triplets" if self.derived else "labels")


class Story(BaseModel):
    prepared: datetime
    build: str
    catalog: CatalogRecord
    methods: list[str]
    labels_revision: str
    question: VoteQuestion | None
    side_by_side: Showdown | None
    judged_by: str
    """What makes a neighbour right in the showdowns."""
    cases: list[Cases]
    pictures: list[MapScene]
    conclusion: Conclusion | None
    """None without labels and without enough categories."""
    categories: int
    chosen_categories: list[str]
    """Those that the presenter wants the examples and the maps from; none means any."""

    @property
    def why_no_conclusion(self) -> str:
        if self.categories < 2:
            few = "only one category" if self.categories else "no categories"
            return f"This catalog has {few} to check the methods against."
        return f"This catalog's {self.categories:,} categories hold too few products to check the methods against."


def short_category(path: str) -> str:
    return " › ".join(path.split(CATEGORY_SEPARATOR)[-2:])
