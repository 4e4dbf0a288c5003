"""The part of `Workspace` that scores methods and learns from labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsim_core.catalog.formats.any_file import TableSource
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
    from prodsim_core.judges.questions import Judge
    from prodsim_core.labels.answers.model_labels import ModelLabels


class Judging(Searching, Matching):
    def evaluate(
        self,
        triplets: TableSource | None = None,
        *,
        groups: TableSource | None = None,
        pairs: TableSource | bool = False,
        judgments: TableSource | bool = False,
        theirs: TableSource | None = None,
        methods: str | Sequence[str] = (),
        campaign: str | None = None,
        test_set: str | None = None,
        stream: str | None = None,
        derived: bool = False,
        k: int = 10,
        judge: "Judge | str | None" = None,
        ask: int | None = None,
        progress: Progress = silent,
    ) -> "EvaluationResults":
        """The leaderboard: on a file of triplets, groups, pairs or judgments, on the team's labels, or else on derived
        triplets. `pairs=True` and `judgments=True` take the team's own answers and ratings. `theirs` is another shop's
        catalog, whose ids the pairs name.

        A `judge` answers up to `ask` of a campaign's tasks (by default the newest campaign's), or of the given labels.
        A model's name takes the answers that it has given to that campaign, and asks nothing.
        """
        from prodsim_core.evaluation.campaigns import score_campaign
        from prodsim_core.evaluation.pair_scores import score_pairs
        from prodsim_core.evaluation.results import EvaluationResults
        from prodsim_core.evaluation.searches import score_searches
        from prodsim_core.evaluation.trial import try_judge

        build, names = self.current, self.evaluator.checked(method_names(methods))
        of_triplets = triplets is not None or groups is not None or derived or bool(stream)
        pairs, judgments = self._one_source(of_triplets, pairs, judgments, theirs, campaign, test_set)
        is_teams = not of_triplets and pairs is False and isinstance(judgments, bool) and test_set is None
        if is_teams and (campaign is not None or judge is not None):
            labels = self._campaign_labels(
                "rating" if judgments else "triplet", campaign, judge, ask, progress
            )
            return score_campaign(self.evaluator, labels, names, self.synonyms.all(), progress)
        examiner = self.labels.examiner(judge, ask, progress)  # type: ignore[arg-type]
        if pairs is not False:
            known = self._pairs(pairs, theirs, campaign, test_set)
            on_pairs = score_pairs(build, self.matcher, known, names, progress, examiner)
            return EvaluationResults(None, None, on_pairs.conclusion, on_pairs.notes, pairs=on_pairs)
        if judgments is not False:
            rated = self._judgments(judgments, campaign, test_set)
            scores = score_searches(build, rated, names, self.synonyms.all(), progress)
            notes = scores.notes + try_judge(examiner, build, rated)
            return EvaluationResults(None, None, scores.conclusion, notes, judgments=scores)
        results = self.evaluator.evaluate(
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
        results.notes.extend(
            try_judge(examiner, build, results.triplets.triplets if results.triplets else None)
        )
        return results

    def _campaign_labels(
        self,
        kind: str,
        campaign: str | None,
        judge: "Judge | str | None",
        ask: int | None,
        progress: Progress,
    ) -> "ModelLabels":
        known = [one.name for one in self.labels.campaigns() if one.plan.kind == kind]
        if campaign is None and not known and kind == "triplet" and callable(judge):
            known = [self.labels.start_campaign(f"Campaign {len(self.labels.campaigns()) + 1}").name]
        if campaign is None and not known:
            raise ProdsimError(f"A model answers a campaign's tasks. Start a campaign of {kind}s first.")
        if campaign is not None and self.labels.campaign(campaign).plan.kind != kind:
            raise ProdsimError(f"'{campaign}' is no campaign of {kind}s.")
        name = campaign or known[0]
        if callable(judge) or ask:
            return self.labels.ask(name, judge, ask, progress)  # type: ignore[arg-type]
        answered = self.labels.model_labels(name)
        if (judge or "") not in answered:
            raise ProdsimError(f"No model '{judge}' has answered the campaign '{name}'.")
        return answered[judge or ""]

    def tune(
        self,
        triplets: TableSource | None = None,
        *,
        pairs: TableSource | bool = False,
        judgments: TableSource | bool = False,
        theirs: TableSource | None = None,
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
        pairs, judgments = self._one_source(triplets is not None, pairs, judgments, theirs, campaign)
        if pairs is not False:
            return tune_decision(
                build, self.matcher, self.labels, self._store, self._pairs(pairs, theirs, campaign), progress
            )
        if judgments is not False:
            rated = self._judgments(judgments, campaign).without(self.labels.ratings(frozen=True)["query"])
            return tune_search(build, self._store, rated, self.synonyms.all(), progress)
        return tune(build, self.labels, self._store, triplets, campaign, progress)

    def _one_source(
        self,
        of_triplets: bool,
        pairs: TableSource | bool,
        judgments: TableSource | bool,
        theirs: TableSource | None,
        campaign: str | None,
        test_set: str | None = None,
    ) -> tuple[TableSource | bool, TableSource | bool]:
        """`pairs` and `judgments`. Where no source is named, the campaign or test set says which kind it holds."""
        named = sum(source is not False for source in (of_triplets, pairs, judgments))
        if named > 1:
            raise ProdsimError("Choose one kind of label: triplets and groups, pairs, or judgments.")
        if theirs is not None and isinstance(pairs, bool):
            raise ProdsimError("Another shop's catalog goes with a file of pairs that names its ids.")
        if named:
            return pairs, judgments
        scored_as = self.labels.kind_of(campaign, test_set).scored_as
        return scored_as == "pairs", scored_as == "judgments"

    def _pairs(
        self,
        source: TableSource | bool,
        theirs: TableSource | None,
        campaign: str | None,
        test_set: str | None = None,
    ) -> "KnownPairs":
        from prodsim_core.evaluation.pairs import answered_pairs, read_pairs

        if isinstance(source, bool):
            return answered_pairs(self.current, self.labels, campaign, test_set)
        return read_pairs(self.current, source, None if theirs is None else self.read(theirs))

    def _judgments(
        self, source: TableSource | bool, campaign: str | None, test_set: str | None = None
    ) -> "Judgments":
        from prodsim_core.evaluation.judgments import read_judgments

        if isinstance(source, bool):
            return self.evaluator.judgments(campaign, test_set)
        return read_judgments(self.current, source)

    @property
    def evaluator(self) -> "Evaluator":
        """What `evaluate` is made of."""
        from prodsim_core.evaluation.evaluator import Evaluator

        return self._feature(
            Evaluator, lambda build: (build, self.labels, self.folder / "cache", self.read_only)
        )
