"""The tour's order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from prodsim_core.methods.registry import method_entry
from prodsim_core.tour.scenes import Cases, MapScene, Showdown, Story
from prodsim_core.tour.views import SavedView

_SHOWDOWN_LEAD = (
    "Each method has its own idea of the nearest products. This query was picked because they differ."
)
_MAP_LEAD = "Each dot is a product. A good method gathers each colour in one place."


@dataclass(frozen=True)
class Slide:
    kind: Literal["question", "showdown", "cases", "picture", "link", "conclusion"]
    heading: str
    lead: str = ""
    footnote: str = ""
    showdown: Showdown | None = None
    cases: Cases | None = None
    picture: MapScene | None = None
    view: SavedView | None = None
    examples: Sequence[str] = ()
    """The titles that were picked for it automatically."""


def slides_of(story: Story, views: Sequence[SavedView]) -> list[Slide]:
    catalog = story.catalog
    products = f"{catalog.products:,} {'generated ' if catalog.generated else ''}products"
    methods = f"{len(story.methods)} {'way' if len(story.methods) == 1 else 'ways'} of comparing them"
    lead = f"{catalog.name}: {products}, and {methods}."
    asked = [story.question.anchor] if story.question else []
    slides = [Slide("question", "Which products are alike?", lead, examples=asked)]
    if shown := story.side_by_side:
        heading, asked = "One query, side by side", [shown.query.title]
        slides.append(Slide("showdown", heading, _SHOWDOWN_LEAD, story.judged_by, shown, examples=asked))
    for cases in story.cases:
        entry = method_entry(cases.method)
        asked = [case.query.title for case in (cases.win, cases.loss) if case]
        slides.append(
            Slide("cases", entry.label, entry.summary, story.judged_by, cases=cases, examples=asked)
        )
    slides += [
        Slide("picture", "The catalog as a map", _MAP_LEAD, picture=picture) for picture in story.pictures
    ]
    slides += map(_saved_slide, views)
    lead = "How often each method picks the closer of two products."
    return [*slides, Slide("conclusion", "The conclusion", lead if story.conclusion else "")]


def _saved_slide(view: SavedView) -> Slide:
    heading = view.heading or "An example"
    if view.picture:
        return Slide("picture", heading, picture=view.picture, view=view)
    return Slide("showdown" if view.showdown else "link", heading, showdown=view.showdown, view=view)
