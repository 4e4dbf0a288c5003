"""The part of `Workspace` that sets other shops' products against the catalog."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import workers_at
from prodsim_core.search.outside import Products, read_outside, read_wanted
from prodsim_core.search.query import require_photo_method
from prodsim_core.workspace.folder import WorkspaceFolder

if TYPE_CHECKING:
    from prodsim_core.judges.questions import Judge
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
        precision: float | None = None,
        estimates: bool = False,
        judge: "Judge | None" = None,
        ask: int | None = None,
        ray_address: str | None = None,
        progress: Progress = silent,
    ) -> "Matches":
        """Is each product in the catalog? Give a file, a DataFrame, a list of titles and ids, or a folder of photos.

        `precision` is how often `same` should be right. `estimates` fills in what each product would cost here.
        At most `ask` pairs go to the `judge`.
        """
        from prodsim_core.pictures.collection import photos_in
        from prodsim_core.review.review import check_precision
        from prodsim_core.workspace.match_table import MatchRun
        from prodsim_core.workspace.matches import Matches

        if k < 1:
            raise ProdsimError("Ask for at least one match.")
        check_precision(precision)
        build, examiner = self.current, self.labels.examiner(judge, ask, progress)
        photos = photos_in(Path(products).expanduser()) if isinstance(products, str | Path) else None
        if photos:
            method = method or require_photo_method(build)
            if not build.entry(method).reads_pictures:
                raise ProdsimError(
                    f"'{method}' needs titles. Match photos with -m {require_photo_method(build)}."
                )
        wanted = photos or read_wanted(build, products, columns, progress)
        if isinstance(wanted, Catalog):
            wanted = self._with_pictures(wanted, progress, keep=not photos)
        asked = len(wanted.products if isinstance(wanted, Catalog) else wanted)
        matcher = replace(
            self.matcher,
            remembers=not self.read_only,
            workers=workers_at(ray_address, self.folder, self._searches(asked)),
        )
        run = MatchRun(matcher, self.prices, wanted, method or matcher.listed.method, k)
        matches = Matches.of(run, self.labels, precision, progress).with_judge(examiner)
        return matches.with_estimates(progress) if estimates else matches

    def read(
        self, file: TableSource, columns: Mapping[str, str] | None = None, progress: Progress = silent
    ) -> Catalog:
        """Read a second file as the catalog's own was read, where it has the same columns."""
        return self._with_pictures(read_outside(self.current, file, columns), progress)

    def _with_pictures(self, catalog: Catalog, progress: Progress, keep: bool = True) -> Catalog:
        from prodsim_core.pictures.collection import with_pictures

        build, keep = self.current, keep and not self.read_only
        return with_pictures(catalog, build.thumbnails, progress, fetch=bool(build.pictures), keep=keep)

    @property
    def matcher(self) -> "Matcher":
        """Decides whether two listings are the same product."""
        from prodsim_core.matching.matcher import Matcher

        return self._feature(Matcher.of, lambda build: (build,))

    @property
    def prices(self) -> "Prices":
        """Price estimates from comparable listings."""
        from prodsim_core.prices.estimator import Prices

        return self._feature(Prices, lambda build: (build, self.read_only))
