"""The API that pages, the command and Python users share."""

from pathlib import Path
from typing import TYPE_CHECKING

from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.workspace.building import Building
from prodsim_core.workspace.judging import Judging

if TYPE_CHECKING:
    from prodsim_core.insights.insights import Insights
    from prodsim_core.maps.maps import Maps
    from prodsim_core.workspace.tour import Tour


class Workspace(Building, Judging):
    """A folder of catalogs, with their builds and what people made of them. The first build creates it.

    Whatever takes a file also takes a DataFrame. Long work takes `progress`, a function of the stage and the share
    done. A user's mistake raises `ProdsimError`.
    """

    @property
    def maps(self) -> "Maps":
        """Pictures of the catalog in which similar products lie close together."""
        from prodsim_core.maps.maps import Maps

        return self._feature(Maps, lambda build: (build, self.folder / "cache", self.read_only))

    @property
    def insights(self) -> "Insights":
        """Duplicates, wrong categories, odd prices, and where methods disagree."""
        from prodsim_core.insights.insights import Insights

        return self._feature(Insights, lambda build: (build, self.labels, self.folder, self.read_only))

    @property
    def tour(self) -> "Tour":
        """The story that the Tour page and the report tell."""
        from prodsim_core.workspace.tour import Tour

        return self._feature(
            Tour, lambda _: (self.evaluator, self.maps, self.labels, self.views, self.folder, self.read_only)
        )

    def report(self, out: str | Path, progress: Progress = silent) -> Path:
        """Write one HTML file that opens offline."""
        return self.tour.write_report(Path(out), progress)
