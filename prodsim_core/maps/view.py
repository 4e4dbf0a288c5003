"""Maps side by side, and what a window on them shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from prodsim_core.builds.build import Build
from prodsim_core.catalog.cells.currencies import money
from prodsim_core.maps.colours import GREY, Colouring, colour_by, main_branch
from prodsim_core.maps.density import density_picture
from prodsim_core.maps.names import LOOKED_AT
from prodsim_core.maps.panel import Panel, Window, dot_traces, name_labels, tile_images
from prodsim_core.maps.product_map import ProductMap
from prodsim_core.maps.scope import SAMPLE_SIZE
from prodsim_core.pictures.thumbnails import digests_of, thumbnail_address

_MOST_DOTS = 2_500
_POINTING_PIXELS = 14


class Look(BaseModel, allow_inf_nan=False):
    """What a browser asks about."""

    window: Window
    hidden: set[str] = set()
    """The names that are switched off in the legend."""
    shifts: dict[int, tuple[float, float]] = {}
    """Panel -> how far its own window lies from that one, so that each can show the same product close up."""
    panel: int = 0
    outline: list[tuple[float, float]] = []
    """On that panel: the spot that is pointed at, or a lasso."""

    @property
    def spots(self) -> np.ndarray:
        """The outline on its own map."""
        return (np.reshape(self.outline, (-1, 2)) + self.shifts.get(self.panel, (0, 0))).astype(np.float32)


def has_thumbnails(shown: ProductMap) -> bool:
    """Whether the map's products have stored pictures."""
    return bool((digests_of(shown.build.column("image").take(shown.rows[:SAMPLE_SIZE])) != "").any())


@dataclass(frozen=True, eq=False)
class MapView:
    """One map, or several of the same categories, in the same colours."""

    maps: Sequence[ProductMap]
    colour: str = "category"
    thumbnails: bool = False
    """A grid of the products' pictures takes the place of the dots."""
    selected: np.ndarray | None = field(default=None, repr=False)
    """The build's rows that are lit up. The others are grey."""

    @property
    def build(self) -> Build:
        return self.maps[0].build

    def shows_the_same_as(self, other: "MapView") -> bool:
        looks = [(list(view.maps), view.colour, view.thumbnails) for view in (self, other)]
        return looks[0] == looks[1] and self.selected is other.selected

    def drawn(self, look: Look) -> dict[str, Any]:
        """What a browser needs for this window and no more: Plotly's traces, images and labels, and the legend."""
        colouring = self._colouring_for(look.window)
        colouring = colouring if self.selected is None else colouring.against_grey()
        figure: dict[str, Any] = {"data": [], "images": [], "annotations": [], "counts": []}
        for number in range(len(self.maps)):
            panel = self.panel(number, look)
            figure["counts"].append(len(panel.places))
            figure["annotations"] += name_labels(panel)
            if panel.tiled:
                figure["images"] += tile_images(panel)
                continue
            lit = np.ones(len(panel.places), dtype=bool) if self.selected is None else self._lit[panel.rows]
            if not lit.all():
                figure["images"].append(_as_density(panel.take(~lit), None))
            if lit.sum() > _MOST_DOTS:
                figure["images"].append(_as_density(panel.take(lit), colouring))
            else:
                figure["data"] += [trace for trace, _ in dot_traces(panel.take(lit), colouring)]
        used = np.bincount(colouring.codes[self.maps[0].rows], minlength=len(colouring.shades)) > 0
        legend = [vars(shade) for shade, is_used in zip(colouring.shades, used, strict=True) if is_used]
        return figure | {"legend": legend if len(legend) > 1 and not self.thumbnails else []}

    def pointed_at(self, look: Look) -> dict[str, Any] | None:
        """The product nearest to a spot of one of the maps, if one is close."""
        panel = self.panel(look.panel, look)
        x, y = panel.pixels - panel.window.pixels_of(look.spots[:1].T)
        distances = x * x + y * y
        if not len(distances) or (distances.min() > _POINTING_PIXELS**2 and not panel.tiled):
            return None
        product = self.build.take([panel.rows[distances.argmin()]])
        return {
            **product[["id", "title"]].iloc[0],
            "facts": self.facts(product)[0],
            "thumbnail": thumbnail_address(product["image"][0]),
        }

    def inside(self, look: Look) -> np.ndarray:
        """The build's rows that lie within a lasso on one of the maps."""
        panel, outline = self.panel(look.panel, look, tiles=False), look.spots
        order = np.argsort(panel.spots[1])
        (x, y), within = panel.spots[:, order], np.zeros(len(order), dtype=bool)
        # A point is inside if an odd number of the outline's edges pass to its right.
        for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
            if y0 != y1:
                level = slice(*np.searchsorted(y, np.sort(np.array([y0, y1], dtype=y.dtype))))
                within[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
        return np.sort(panel.rows[order[within]])

    def facts(self, products: pd.DataFrame) -> list[str]:
        """A hover's second line."""
        currency = self.build.manifest.catalog.currency
        prices = {price: money(price, currency) for price in products["price"].dropna().unique().tolist()}
        return [
            " · ".join(filter(None, (prices.get(price), brand, category.replace(" > ", " › "))))
            for price, brand, category in products[["price", "brand", "category"]].itertuples(index=False)
        ]

    def panel(self, number: int, look: Look, tiles: bool = True) -> Panel:
        panel = _panel_of(
            self.maps[number % len(self.maps)], number, look.window, look.shifts.get(number, (0, 0))
        )
        if look.hidden:
            colouring = self._colouring_for(look.window)
            wanted = np.array([shade.name not in look.hidden for shade in colouring.shades])
            panel = panel.take(wanted[colouring.codes[panel.rows]])
        if self.thumbnails and tiles:
            return (panel if self.selected is None else panel.take(self._lit[panel.rows])).as_tiles()
        return panel

    def _colouring_for(self, window: Window) -> Colouring:
        """Inside one department, plain "category" goes on to that department's parts."""
        first, within = self.maps[0], ""
        if self.colour == "category" and len(seen := _panel_of(first, 0, window, (0, 0)).places) < len(first):
            within = main_branch(self.build.facets, first.rows[seen[:LOOKED_AT]])
        return self.colouring(within)

    def colouring(self, within: str = "") -> Colouring:
        return _colouring_of(self.maps[0], self.colour, within)

    @cached_property
    def _lit(self) -> np.ndarray:
        lit = np.zeros(len(self.build), dtype=bool)
        lit[self.selected] = True
        return lit


@lru_cache(8)
def _panel_of(shown: ProductMap, number: int, window: Window, shift: tuple[float, float]) -> Panel:
    """Pointing asks for the same one again and again."""
    window = window.moved(*shift)
    places = np.flatnonzero(window.holds(shown.spots))
    return Panel(shown, number, window, places, shown.spots.take(places, axis=1), frame=(-np.array(shift), 1))


@lru_cache(16)
def _colouring_of(shown: ProductMap, colour: str, within: str) -> Colouring:
    return colour_by(shown.build, shown.rows, colour, shown.spec.categories, within)


def _as_density(panel: Panel, colouring: Colouring | None) -> dict[str, Any]:
    """Without a colouring it is a grey backdrop."""
    window, (x, y) = panel.window, panel.axes
    (left, right), (bottom, top) = panel.coordinates(
        np.array([[window.left, window.right], [window.bottom, window.top]])
    )
    image = {"xref": x, "yref": y, "x": left, "sizex": right - left, "sizey": top - bottom}
    image |= {"sizing": "stretch", "layer": "below"}
    if colouring is None:
        # Plotly draws only one of two images that are anchored alike.
        grey = density_picture(panel.pixels, np.zeros_like(panel.places), [GREY], window.size)
        return image | {"source": grey, "y": bottom, "yanchor": "bottom", "opacity": 0.4}
    colours, codes = [shade.colour for shade in colouring.shades], colouring.codes[panel.rows]
    return image | {"source": density_picture(panel.pixels, codes, colours, window.size), "y": top}
