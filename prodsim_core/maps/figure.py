"""Maps as one Plotly figure: a panel each, and one legend."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from prodsim_core.catalog.money import money
from prodsim_core.maps.colouring import Shade
from prodsim_core.maps.product_map import ProductMap
from prodsim_core.pictures.thumbnails import digests_of, thumbnail_address

_GAP = 0.025
_TILES_ACROSS, _TILES_DOWN = 24, 12
_MOST_WITHOUT_WEBGL = 4_000


def as_text(text: str, longest: int = 70) -> str:
    """Plotly reads HTML tags in hovers, legends and labels."""
    return escape(text if len(text) <= longest else f"{text[: longest - 1]}…", quote=False)


def figure_data(
    maps: Sequence[ProductMap],
    shades: Sequence[Shade],
    currency: str,
    thumbnails: bool = False,
    hovers_too: bool = False,
) -> dict[str, Any]:
    """Plain lists and dicts, which Plotly's own classes would take longer to check than to draw.

    Each point carries its product's id in `customdata`: Plotly's own point numbers start anew in each colour.
    `thumbnails` replaces the dots by a grid of the products' pictures. `hovers_too` puts each point's into `meta`.
    """
    hovers = _hovers(maps[0].sample.products, currency)
    total = sum(len(shown.points) for shown in maps)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {
        "annotations": [],
        "images": [],
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "legend": {"orientation": "h", "y": 0, "yanchor": "top", "itemsizing": "constant"},
        "showlegend": len(shades) > 1 and not thumbnails,
        "margin": {"l": 2, "r": 2, "t": 30, "b": 2},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "white" if thumbnails else "rgba(128,128,160,0.07)",
    }
    in_legend, pictured = set(), thumbnails and has_thumbnails(maps)
    for panel, shown in enumerate(maps):
        number = "" if panel == 0 else str(panel + 1)
        x, y = f"x{number}", f"y{number}"
        width = (1 + _GAP) / len(maps)
        domain = [panel * width, min(1, (panel + 1) * width - _GAP)]
        layout[f"xaxis{number}"] = _axis(shown.points["x"]) | {"anchor": y, "domain": domain}
        layout[f"yaxis{number}"] = _axis(shown.points["y"]) | {"anchor": x}
        placed, tiles = (
            _tiled(shown.points, x, y, _TILES_ACROSS // len(maps)) if pictured else (shown.points, [])
        )
        layout["images"] += tiles
        layout["annotations"] += _labels(shown, x, y)[: 1 if tiles else None]
        # Grey goes underneath, and at the end of the legend.
        for rank, shade in sorted(enumerate(shades), key=lambda ranked: not ranked[1].muted):
            points = placed[shade.members[placed.index]]
            if points.empty:
                continue
            traces.append(
                {
                    "type": "scattergl" if total > _MOST_WITHOUT_WEBGL else "scatter",
                    "mode": "markers",
                    "xaxis": x,
                    "yaxis": y,
                    **{axis: points[axis].astype("float64").round(3).tolist() for axis in "xy"},
                    "customdata": points["id"].tolist(),
                    **({"meta": points["image"].map(thumbnail_address).tolist()} if hovers_too else {}),
                    "hovertext": hovers[points.index].tolist(),
                    "hoverinfo": "text",
                    "name": as_text(shade.name, 36),
                    "legendgroup": str(rank),
                    "legendrank": rank + 1,
                    "showlegend": rank not in in_legend,
                    "marker": {
                        "color": shade.colour,
                        "size": 30
                        if tiles
                        else round(float(np.clip(36 / len(shown.points) ** 0.26, 3, 11)), 1),
                        "opacity": 0 if tiles else 0.4 if shade.muted else 0.8,
                    },
                }
            )
            in_legend.add(rank)
    return {"data": traces, "layout": layout}


def has_thumbnails(maps: Sequence[ProductMap]) -> bool:
    """Whether any of the maps' products has a stored picture."""
    return bool((digests_of(maps[0].sample.products["image"]) != "").any())


def _tiled(points: pd.DataFrame, x: str, y: str, across: int) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """For each cell of a grid, the product nearest its middle, moved there; and their pictures."""
    places = points[["x", "y"]].to_numpy(dtype=np.float64)
    low, size = places.min(axis=0), np.maximum(np.ptp(places, axis=0), 1e-6) / (across - 1, _TILES_DOWN - 1)
    middles = low + size * np.rint((places - low) / size)
    order = np.argsort(np.square((places - middles) / size).sum(axis=1), kind="stable")
    moved = points.assign(x=middles[:, 0], y=middles[:, 1]).take(order)
    moved = moved[digests_of(moved["image"]) != ""].drop_duplicates(["x", "y"])
    shared = {
        "xref": x,
        "yref": y,
        "xanchor": "center",
        "yanchor": "middle",
        "sizex": size[0],
        "sizey": size[1],
    }
    return moved, [
        {"source": thumbnail_address(image), "x": at_x, "y": at_y, **shared}
        for image, at_x, at_y in moved[["image", "x", "y"]].itertuples(index=False)
    ]


def _axis(values: pd.Series) -> dict[str, Any]:
    low, high = float(values.min()), float(values.max())
    margin = 0.05 * (high - low) or 1.0
    return {"visible": False, "range": [low - margin, high + margin]}


def _labels(shown: ProductMap, x: str, y: str) -> list[dict[str, Any]]:
    heading = {
        "text": f"<b>{shown.title}</b>" + ("" if shown.quality else " · first look (PCA)"),
        "xref": f"{x} domain",
        "yref": f"{y} domain",
        "x": 0,
        "y": 1,
        "xanchor": "left",
        "yanchor": "bottom",
        "font": {"size": 15},
    }
    style = {
        "xref": x,
        "yref": y,
        "font": {"size": 12, "weight": 600, "color": "#1d1e2c", "shadow": "auto"},
        "bgcolor": "rgba(255,255,255,0.25)",
    }
    # A name near the edge runs inwards, or it would be cut off.
    edges = np.interp([0.1, 0.9], [0, 1], [shown.points["x"].min(), shown.points["x"].max()])
    names = [
        {"text": as_text(name.text, 24), "x": name.x, "y": name.y, **style}
        | {"xanchor": ("left", "center", "right")[np.searchsorted(edges, name.x)]}
        for name in shown.names
    ]
    return [label | {"showarrow": False} for label in (heading, *names)]


def _hovers(products: pd.DataFrame, currency: str) -> np.ndarray:
    prices = {price: money(price, currency) for price in products["price"].dropna().unique().tolist()}
    lines = []
    columns = (products[column].tolist() for column in ("title", "price", "brand", "category"))
    for title, price, brand, category in zip(*columns, strict=True):
        facts = " · ".join(filter(None, (prices.get(price), brand, category.replace(" > ", " › "))))
        lines.append(f"<b>{as_text(title)}</b><br>{as_text(facts, 80)}")
    return np.array(lines, dtype=object)
