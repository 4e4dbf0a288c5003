"""A build's own copy of the same-product decision's weights, so that an upgrade does not change its decisions."""

from pathlib import Path

from prodsim_core.builds.build import Build
from prodsim_core.builds.stages import feature_stage
from prodsim_core.comparison.network import SHIPPED, Network
from prodsim_core.matching.refit import Refit

FOLDER, _TUNING = "matching", "tuning.json"


def freeze(build_folder: Path, tuning: Refit | None = None) -> None:
    """Give an unpublished build the weights, if it has none, and store a tuning with them."""
    folder = build_folder / FOLDER
    folder.mkdir(exist_ok=True)
    if not (folder / SHIPPED.name).exists():
        Network.load().save(folder / SHIPPED.name)
    if tuning:
        tuning.save(folder / _TUNING)


feature_stage(freeze)


def load_frozen(build: Build) -> tuple[Network, Refit]:
    with build.reading(FOLDER) as folder:
        tuning = Refit.load(folder / _TUNING) if (folder / _TUNING).exists() else Refit()
        return Network.load(folder / SHIPPED.name), tuning
