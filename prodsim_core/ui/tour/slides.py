"""One slide at a time, sized to fill the window without scrolling."""

from typing import Any

import streamlit as st

from prodsim_core.runtime.resources import ASSETS
from prodsim_core.tour.scenes import MapScene, Story
from prodsim_core.tour.slides import Slide, slides_of
from prodsim_core.ui import url
from prodsim_core.ui.html import show_html
from prodsim_core.ui.visit import Visit

_LARGER = 1.2
_QUIET = {"displayModeBar": False, "responsive": True}


def project() -> None:
    st.html(ASSETS / "styles" / "projector.css")


def show_tour(visit: Visit, story: Story) -> Slide:
    project()
    slides = slides_of(story, visit.workspace.views.all())
    number = min(url.value(url.number("slide", 1, low=1)), len(slides))
    slide = slides[number - 1]

    def move(action: str, value: str) -> None:
        url.change({"slide": value})

    show_html("tour", "heading", move, part="heading", slide=slide, slides=slides, number=number)
    if slide.showdown or slide.cases:
        shown: dict[str, Any] = {"showdown": slide.showdown, "cases": slide.cases, "footnote": slide.footnote}
        show_html("showdown", "showdown", style="projected", names=None, **shown)
    elif slide.picture:
        st.plotly_chart(_enlarged(slide.picture), key=f"tour-map-{number}", height="stretch", config=_QUIET)
        show_html("tour", "captions", part="captions", captions=slide.picture.captions)
    elif slide.kind == "conclusion" and story.conclusion:
        show_html("tour", "conclusion", part="conclusion", conclusion=story.conclusion)
        board: dict[str, Any] = {"board": story.conclusion.board, "caveats": story.conclusion.caveats}
        show_html("leaderboard", "leaderboard", style="projected", guessing=True, **board)
    else:
        show_html("tour", "body", part=slide.kind, question=story.question, story=story, conclusion=None)
    return slide


def _enlarged(picture: MapScene) -> dict[str, object]:
    layout = picture.figure["layout"]
    labels = [
        label | {"font": label["font"] | {"size": round(label["font"]["size"] * _LARGER)}}
        for label in layout["annotations"]
    ]
    larger = {
        "annotations": labels,
        "legend": layout["legend"] | {"font": {"size": 17}},
        "hoverlabel": layout["hoverlabel"] | {"font": {"size": 17}},
    }
    return {"data": picture.figure["data"], "layout": layout | larger}
