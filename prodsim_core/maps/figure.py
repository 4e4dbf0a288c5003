"""Maps as a Plotly figure that needs no server: for the tour, the report and notebooks."""

from dataclasses import replace
from typing import Any

import numpy as np

from prodsim_core.maps.panel import Panel, Window, dot_traces, name_labels, plotly_text, tile_images
from prodsim_core.maps.scope import SAMPLE_SIZE
from prodsim_core.maps.view import Look, MapView

_WIDTH, _HEIGHT, _GAP = 900, 400, 0.025
_MOST_WITHOUT_WEBGL = 4_000


def figure_data(view: MapView) -> dict[str, Any]:
    """Plotly's `data` and `layout`. A large map gives a sample."""
    look = Look(window=Window(width=_WIDTH // len(view.maps), height=_HEIGHT))
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {
        "annotations": [],
        "images": [],
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "legend": {"orientation": "h", "y": 0, "yanchor": "top", "itemsizing": "constant"},
        "margin": {"l": 2, "r": 2, "t": 30, "b": 2},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "white" if view.thumbnails else "rgba(128,128,160,0.07)",
    }
    for number, shown in enumerate(view.maps):
        panel = replace(view.panel(number, look).take(slice(SAMPLE_SIZE)), frame=shown.frame)
        width = (1 + _GAP) / len(view.maps)
        domain = [number * width, min(1, (number + 1) * width - _GAP)]
        layout |= _axes(panel, domain)
        layout["annotations"] += [_heading(shown.title, domain[0]), *name_labels(panel)]
        layout["images"] += tile_images(panel) if panel.tiled else []
        for trace, rows in dot_traces(panel, view.colouring()):
            is_first = all(trace["name"] != other["name"] for other in traces)
            traces.append(trace | _hovers(view, rows) | {"showlegend": is_first})
    layout["showlegend"] = sum(trace["showlegend"] for trace in traces) > 1 and not view.thumbnails
    kind = "scattergl" if sum(len(trace["x"]) for trace in traces) > _MOST_WITHOUT_WEBGL else "scatter"
    return {"data": [trace | {"type": kind} for trace in traces], "layout": layout}


def figure_captions(view: MapView) -> list[str]:
    return [" ".join([shown.shown(SAMPLE_SIZE), *shown.findings]) for shown in view.maps]


def _axes(panel: Panel, domain: list[float]) -> dict[str, Any]:
    (x, y), (across, up) = panel.axes, panel.coordinates(np.array([[0, 1], [0, 1]]))
    return {
        f"xaxis{x[1:]}": {"visible": False, "range": across, "anchor": y, "domain": domain},
        f"yaxis{y[1:]}": {"visible": False, "range": up, "anchor": x},
    }


def _heading(title: str, left: float) -> dict[str, Any]:
    place = {"xref": "paper", "x": left, "xanchor": "left", "yref": "paper", "y": 1, "yanchor": "bottom"}
    return place | {"text": f"<b>{plotly_text(title)}</b>", "font": {"size": 15}, "showarrow": False}


def _hovers(view: MapView, rows: np.ndarray) -> dict[str, Any]:
    """Each point carries its product's id: Plotly's own point numbers start anew in each colour."""
    products = view.build.short_rows(rows)
    lines = zip(products["title"], view.facts(products), strict=True)
    return {
        "customdata": products["id"].tolist(),
        "hovertext": [f"<b>{plotly_text(title)}</b><br>{plotly_text(facts, 80)}" for title, facts in lines],
        "hoverinfo": "text",
    }
