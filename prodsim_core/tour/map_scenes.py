"""Maps as the tour and the report keep them."""

from collections.abc import Sequence
from contextlib import suppress

from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import side_by_side
from prodsim_core.maps.view import MapView
from prodsim_core.methods.registry import method_entry
from prodsim_core.runtime.errors import CannotRepresent
from prodsim_core.runtime.progress import Progress
from prodsim_core.tour.scenes import MapScene


def default_map_scenes(maps: Maps, categories: Sequence[str], progress: Progress) -> list[MapScene]:
    """The pairs that the Map page offers, so that both can share one computation; then the map of pictures."""
    pairs = list(maps.pairs)
    pairs += [(name,) for name in maps.build.photo_methods if not any(name in pair for pair in pairs)]
    pictures = []
    for done, pair in enumerate(pairs):
        progress("Drawing the maps", done / len(pairs))
        drawn = []
        for spec in side_by_side(pair, "tsne", categories):
            with suppress(CannotRepresent):
                drawn.append(maps.get(spec))
        if drawn:
            by_picture = any(method_entry(shown.spec.method).reads_pictures for shown in drawn)
            pictures.append(MapScene.of(MapView(drawn, thumbnails=by_picture)))
    return pictures
