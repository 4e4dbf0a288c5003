"""The part of `Workspace` that scores methods and learns from labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsim_core.catalog.tables import TableSource
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.workspace.folder import method_names
from prodsim_core.workspace.matching import Matching
from prodsim_core.workspace.searching import Searching

if TYPE_CHECKING:
    from prodsim_core.evaluation.evaluator import Evaluator
    from prodsim_core.evaluation.judgments import Judgments
    from prodsim_core.evaluation.pair_tuning import PairTuning
    from prodsim_core.evaluation.pairs import KnownPairs
    from prodsim_core.evaluation.results import EvaluationResults
    from prodsim_core.evaluation.search_tuning import SearchTuning
    from prodsim_core.evaluation.tuning import Tuning


class Judging(Searching, Matching):
    def evaluate(
        self,
        triplets: TableSource | None = None,
        *,
        groups: TableSource | None = None,
        pairs: TableSource | bool = False,
        judgments: TableSource | bool = False,
        methods: str | Sequence[str] = (),
        campaign: str | None = None,
        test_set: str | None = None,
        stream: str | None = None,
        derived: bool = False,
        k: int = 10,
        progress: Progress = silent,
    ) -> "EvaluationResults":
        """The leaderboard: on a file of triplets, groups, pairs or judgments, on the team's labels, or else on derived
        triplets. `pairs=True` and `judgments=True` take the team's own answers and ratings.
        """
        from prodsim_core.evaluation.pair_scores import score_pairs
        from prodsim_core.evaluation.results import EvaluationResults
        from prodsim_core.evaluation.searches import score_searches

        build, names = self.current, self.evaluator.checked(method_names(methods))
        _one_source(triplets is not None or groups is not None or derived or bool(stream), pairs, judgments)
        if pairs is not False:
            on_pairs = score_pairs(
                build, self.matcher, self._pairs(pairs, campaign, test_set), names, progress
            )
            return EvaluationResults(None, None, on_pairs.conclusion, on_pairs.notes, pairs=on_pairs)
        if judgments is not False:
            rated = self._judgments(judgments, campaign, test_set)
            on_ratings = score_searches(build, rated, names, self.synonyms.all(), progress)
            return EvaluationResults(
                None, None, on_ratings.conclusion, on_ratings.notes, judgments=on_ratings
            )
        return self.evaluator.evaluate(
            triplets,
            groups=groups,
            methods=names,
            campaign=campaign,
            test_set=test_set,
            stream=stream,
            derived=derived,
            k=k,
            progress=progress,
        )

    def tune(
        self,
        triplets: TableSource | None = None,
        *,
        pairs: TableSource | bool = False,
        judgments: TableSource | bool = False,
        campaign: str | None = None,
        progress: Progress = silent,
    ) -> "Tuning | PairTuning | SearchTuning":
        """Learn from labels, in a new build. Triplets make the method "tuned", `pairs` refit the same-product decision
        and `judgments` the search. By default it takes the team's triplets; True takes its answers or ratings.
        """
        from prodsim_core.evaluation.pair_tuning import tune_decision
        from prodsim_core.evaluation.search_tuning import tune_search
        from prodsim_core.evaluation.tuning import tune

        build = self.current
        _one_source(triplets is not None, pairs, judgments)
        if pairs is not False:
            return tune_decision(
                build, self.matcher, self.labels, self._store, self._pairs(pairs, campaign), progress
            )
        if judgments is not False:
            rated = self._judgments(judgments, campaign).without(self.labels.ratings(frozen=True)["query"])
            return tune_search(build, self._store, rated, self.synonyms.all(), progress)
        return tune(build, self.labels, self._store, triplets, campaign, progress)

    def _pairs(
        self, source: TableSource | bool, campaign: str | None, test_set: str | None = None
    ) -> "KnownPairs":
        from prodsim_core.evaluation.pairs import answered_pairs, read_pairs

        if isinstance(source, bool):
            return answered_pairs(self.current, self.labels, campaign, test_set)
        return read_pairs(self.current, source)

    def _judgments(
        self, source: TableSource | bool, campaign: str | None, test_set: str | None = None
    ) -> "Judgments":
        from prodsim_core.evaluation.judgments import read_judgments, team_judgments

        if isinstance(source, bool):
            return team_judgments(self.current, self.labels.ratings(campaign, test_set))
        return read_judgments(self.current, source)

    @property
    def evaluator(self) -> "Evaluator":
        """What `evaluate` is made of."""
        from prodsim_core.evaluation.evaluator import Evaluator

        return self._feature(
            Evaluator, lambda build: (build, self.labels, self.folder / "cache", self.read_only)
        )


def _one_source(*sources: object) -> None:
    if sum(source is not False for source in sources) > 1:
        raise ProdsimError("Choose one kind of label: triplets and groups, pairs, or judgments.")
