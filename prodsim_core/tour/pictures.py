"""Maps as the tour and the report keep them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from prodsim_core.builds.build import Build
from prodsim_core.maps.colouring import colour_by
from prodsim_core.maps.figure import figure_data
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import ProductMap, side_by_side
from prodsim_core.runtime.errors import CannotRepresent
from prodsim_core.runtime.progress import Progress
from prodsim_core.tour.scenes import Picture

_BASELINE_AND_OURS = ("tfidf", "hybrid")


@dataclass(frozen=True)
class MapView:
    maps: Sequence[ProductMap]
    colour: str = "category"

    def picture(self, build: Build) -> Picture:
        shades = colour_by(build, self.maps[0].sample, self.colour)
        return Picture(
            methods=[shown.spec.method for shown in self.maps],
            figure=figure_data(self.maps, shades, build.manifest.catalog.currency),
            captions=[shown.caption for shown in self.maps],
        )


def default_pictures(maps: Maps, progress: Progress) -> list[Picture]:
    """The pairs that the Map page offers first, so that both share one computation; then the baseline and ours."""
    pairs = list(maps.pairs)
    if set(_BASELINE_AND_OURS) <= set(maps.build.methods).difference(*pairs):
        pairs.append(_BASELINE_AND_OURS)
    pictures = []
    for done, pair in enumerate(pairs):
        progress("Drawing the maps", done / len(pairs))
        drawn = []
        for spec in side_by_side(pair, "tsne", maps.default_categories):
            with suppress(CannotRepresent):
                drawn.append(maps.get(spec))
        if drawn:
            pictures.append(MapView(drawn).picture(maps.build))
    return pictures
