"""The part of `Workspace` that scores methods and learns from labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsim_core.catalog.tables import TableSource
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.workspace.folder import WorkspaceFolder, method_names

if TYPE_CHECKING:
    from prodsim_core.evaluation.evaluator import Evaluator
    from prodsim_core.evaluation.results import EvaluationResults
    from prodsim_core.evaluation.tuning import Tuning


class Judging(WorkspaceFolder):
    def evaluate(
        self,
        triplets: TableSource | None = None,
        *,
        groups: TableSource | None = None,
        methods: str | Sequence[str] = (),
        campaign: str | None = None,
        test_set: str | None = None,
        stream: str | None = None,
        derived: bool = False,
        k: int = 10,
        progress: Progress = silent,
    ) -> "EvaluationResults":
        """The leaderboard, on a file of triplets or groups, the team's labels, or else derived triplets."""
        return self.evaluator.evaluate(
            triplets,
            groups=groups,
            methods=method_names(methods),
            campaign=campaign,
            test_set=test_set,
            stream=stream,
            derived=derived,
            k=k,
            progress=progress,
        )

    def tune(
        self, triplets: TableSource | None = None, *, campaign: str | None = None, progress: Progress = silent
    ) -> "Tuning":
        """Adapt "hybrid" to the team's labels or a file of triplets, as the method "tuned" of a new build."""
        from prodsim_core.evaluation.tuning import tune

        return tune(self.current, self.labels, self._store, triplets, campaign, progress)

    @property
    def evaluator(self) -> "Evaluator":
        """What `evaluate` is made of."""
        from prodsim_core.evaluation.evaluator import Evaluator

        return self._feature(
            Evaluator, lambda build: (build, self.labels, self.folder / "cache", self.read_only)
        )
