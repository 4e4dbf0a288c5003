"""One map's part of a Plotly figure, as plain lists and dicts: Plotly's classes take longer to check than to draw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from prodsim_core.maps.colours import Colouring
from prodsim_core.maps.names import LOOKED_AT, names_for
from prodsim_core.maps.product_map import ProductMap
from prodsim_core.maps.scope import SAMPLE_SIZE
from prodsim_core.pictures.thumbnails import digests_of, thumbnail_address

_TILE_PIXELS = 48


class Window(BaseModel, frozen=True, allow_inf_nan=False):
    """A part of a map, whose whole runs from 0 to 1, and the pixels that show it."""

    left: float = 0
    right: float = 1
    bottom: float = 0
    top: float = 1
    width: int = Field(ge=50, le=3_000)
    height: int = Field(ge=50, le=3_000)

    @property
    def size(self) -> np.ndarray:
        return np.array([self.width, self.height])

    @property
    def corner(self) -> np.ndarray:
        return np.array([[self.left], [self.bottom]], dtype=np.float32)

    @property
    def pixel(self) -> np.ndarray:
        """How much of the map one pixel covers, each way."""
        spans = np.maximum([self.right - self.left, self.top - self.bottom], 1e-9)
        return (spans / self.size).astype(np.float32)[:, None]

    def moved(self, across: float, up: float) -> "Window":
        sides = {"left": self.left + across, "right": self.right + across}
        return self.model_copy(update=sides | {"bottom": self.bottom + up, "top": self.top + up})

    def holds(self, spots: np.ndarray) -> np.ndarray:
        x, y = spots
        return np.asarray((x >= self.left) & (x < self.right) & (y >= self.bottom) & (y < self.top))

    def pixels_of(self, spots: np.ndarray) -> np.ndarray:
        return np.asarray(
            ((spots - self.corner) / self.pixel).clip(max=self.size[:, None].astype(np.float32))
        )


@dataclass(frozen=True, eq=False)
class Panel:
    """The products of one map that a window shows."""

    map: ProductMap
    number: int
    window: Window
    places: np.ndarray
    spots: np.ndarray
    tiled: bool = False
    frame: tuple[Any, Any] = (0, 1)
    """The corner and the size of the whole map on the figure's axes."""

    @cached_property
    def rows(self) -> np.ndarray:
        return np.asarray(self.map.rows[self.places])

    @cached_property
    def pixels(self) -> np.ndarray:
        return self.window.pixels_of(self.spots)

    @property
    def axes(self) -> tuple[str, str]:
        number = self.number + 1 if self.number else ""
        return f"x{number}", f"y{number}"

    def coordinates(self, spots: np.ndarray) -> list[list[float]]:
        """All the x and all the y on the figure's axes, to a tenth of a pixel."""
        corner, size = self.frame
        decimals = 1 - int(np.floor(np.log10((self.window.pixel.T * size).min())))
        return list((spots.T.astype(np.float64) * size + corner).T.round(decimals).tolist())

    def take(self, which: np.ndarray | slice) -> "Panel":
        if isinstance(which, np.ndarray) and which.dtype == bool and which.all():
            return self
        return replace(self, places=self.places[which], spots=self.spots[:, which])

    def as_tiles(self) -> "Panel":
        """For each cell of a grid, the pictured product nearest its middle, moved there."""
        some = self.take(slice(SAMPLE_SIZE))
        some = some.take((digests_of(self.map.build.column("image").take(some.rows)) != "").to_numpy())
        cell = _tile_size(self.window)
        middles = self.window.corner + cell * ((some.spots - self.window.corner) // cell + 0.5)
        order = np.argsort(np.square((some.spots - middles) / cell).sum(axis=0), kind="stable")
        firsts = order[~pd.DataFrame(middles.T[order]).duplicated().to_numpy()]
        return replace(self, places=some.places[firsts], spots=middles[:, firsts], tiled=True)


def plotly_text(text: str, longest: int = 70) -> str:
    """Plotly reads HTML tags in hovers, legends and labels."""
    return escape(text if len(text) <= longest else f"{text[: longest - 1]}…", quote=False)


def dot_traces(panel: Panel, colouring: Colouring) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """A trace for each shade, with the build's rows that it shows. Grey goes underneath."""
    codes, size = colouring.codes[panel.rows], np.clip(36 / max(len(panel.rows), 1) ** 0.26, 3, 11)
    for code, shade in sorted(enumerate(colouring.shades), key=lambda coded: not coded[1].muted):
        if not (own := codes == code).any():
            continue
        x, y = panel.coordinates(panel.spots[:, own])
        marker = {
            "color": shade.colour,
            "size": round(float(size), 1),
            "opacity": 0.4 if shade.muted else 0.8,
        }
        trace = {
            "mode": "markers",
            **{"xaxis": panel.axes[0], "yaxis": panel.axes[1], "x": x, "y": y},
            **{"name": plotly_text(shade.name, 36), "legendgroup": str(code), "legendrank": code + 1},
            "marker": {"size": 30, "opacity": 0} if panel.tiled else marker,
        }
        yield trace, panel.rows[own]


def tile_images(panel: Panel) -> list[dict[str, Any]]:
    width, height = (_tile_size(panel.window).ravel() * panel.frame[1]).tolist()
    shared = {"xref": panel.axes[0], "yref": panel.axes[1], "xanchor": "center", "yanchor": "middle"}
    images = panel.map.build.column("image").take(panel.rows)
    return [
        {"source": thumbnail_address(image), "x": x, "y": y, "sizex": width, "sizey": height, **shared}
        for image, x, y in zip(images, *panel.coordinates(panel.spots), strict=True)
    ]


def name_labels(panel: Panel) -> list[dict[str, Any]]:
    if panel.tiled:
        return []
    window, some = panel.window, panel.take(slice(LOOKED_AT))
    names = names_for(panel.map.build, some.rows, some.pixels.T, window.size)
    spots = window.corner + window.pixel * [[name.x for name in names], [name.y for name in names]]
    return [
        {
            "text": plotly_text(name.text),
            **{"xref": panel.axes[0], "yref": panel.axes[1], "x": x, "y": y},
            "font": {"size": name.size, "weight": 600, "color": "#1d1e2c"},
            "bgcolor": "rgba(255,255,255,0.8)",
            "borderpad": 0,
            "showarrow": False,
        }
        for name, x, y in zip(names, *panel.coordinates(spots), strict=True)
    ]


def _tile_size(window: Window) -> np.ndarray:
    """A whole number of tiles fills the window."""
    return np.asarray(window.pixel * (window.size / (window.size // _TILE_PIXELS))[:, None])
