"""Maps as the tour and the report keep them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from prodsim_core.builds.build import Build
from prodsim_core.maps.colouring import colour_by
from prodsim_core.maps.figure import figure_data
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import ProductMap, side_by_side
from prodsim_core.methods.registry import METHODS
from prodsim_core.runtime.errors import CannotRepresent
from prodsim_core.runtime.progress import Progress
from prodsim_core.tour.scenes import MapScene


@dataclass(frozen=True)
class MapView:
    maps: Sequence[ProductMap]
    colour: str = "category"
    thumbnails: bool = False

    def picture(self, build: Build) -> MapScene:
        shades = colour_by(build, self.maps[0].sample, self.colour)
        return MapScene(
            methods=[shown.spec.method for shown in self.maps],
            figure=figure_data(self.maps, shades, build.manifest.catalog.currency, self.thumbnails),
            captions=[shown.caption for shown in self.maps],
        )


def default_map_scenes(maps: Maps, progress: Progress) -> list[MapScene]:
    """The pairs that the Map page offers first, so that both share one computation; then the baseline and ours."""
    pairs = list(maps.pairs)
    unpaired = [name for name in maps.build.methods if not any(name in pair for pair in pairs)]
    baselines = [name for name in unpaired if METHODS[name].baseline]
    if baselines and maps.build.default_method in set(unpaired) - set(baselines):
        pairs.append((baselines[0], maps.build.default_method))
    pairs += [(name,) for name in maps.build.photo_methods if not any(name in pair for pair in pairs)]
    pictures = []
    for done, pair in enumerate(pairs):
        progress("Drawing the maps", done / len(pairs))
        drawn = []
        for spec in side_by_side(pair, "tsne", maps.default_categories):
            with suppress(CannotRepresent):
                drawn.append(maps.get(spec))
        if drawn:
            by_picture = any(METHODS[shown.spec.method].reads_pictures for shown in drawn)
            pictures.append(MapView(drawn, thumbnails=by_picture).picture(maps.build))
    return pictures
