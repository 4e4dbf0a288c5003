"""The part of `Workspace` that sets other shops' products against the catalog."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.tables import TableSource
from prodsim_core.querying.outside import Products, read_outside, read_wanted
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.workspace.folder import WorkspaceFolder

if TYPE_CHECKING:
    from prodsim_core.matching.matcher import Matcher
    from prodsim_core.prices.estimator import Prices
    from prodsim_core.workspace.matches import Matches


class Matching(WorkspaceFolder):
    def match(
        self,
        products: Products | Catalog,
        method: str | None = None,
        k: int = 3,
        *,
        columns: Mapping[str, str] | None = None,
        progress: Progress = silent,
    ) -> "Matches":
        """For each product of a file or a DataFrame, or of a list of titles and ids: is it in the catalog?"""
        from prodsim_core.workspace.match_table import match

        wanted = read_wanted(self.current, products, columns, progress)
        return match(self.matcher, self.prices, self.labels.pairs, wanted, method, k, progress)

    def read(self, file: TableSource, columns: Mapping[str, str] | None = None) -> Catalog:
        """Read a second file as the catalog's own was read, where it has the same columns."""
        return read_outside(self.current, file, columns)

    @property
    def matcher(self) -> "Matcher":
        """Decides whether two listings are the same product."""
        from prodsim_core.matching.matcher import Matcher

        return self._feature(Matcher.of, lambda build: (build,))

    @property
    def prices(self) -> "Prices":
        """Price estimates from comparable listings."""
        from prodsim_core.prices.estimator import Prices

        return self._feature(Prices, lambda build: (build,))
