"""The part of `Workspace` that sets other shops' products against the catalog."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.querying.outside import Products, read_wanted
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
        """The best matches for each product of a file or a DataFrame, or for a list of titles and ids."""
        from prodsim_core.workspace.matches import match

        return match(self.prices, read_wanted(self.current, products, columns, progress), method, k, progress)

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
