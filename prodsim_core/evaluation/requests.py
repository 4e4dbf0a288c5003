"""Which labels `evaluate` or `tune` was given, and what scores or learns from that kind."""

from dataclasses import dataclass, replace
from typing import Self

from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.evaluation.campaigns import score_campaign
from prodsim_core.evaluation.caveats import tuning_caveats
from prodsim_core.evaluation.evaluator import Evaluator
from prodsim_core.evaluation.group_scores import measure_retrieval, read_groups
from prodsim_core.evaluation.judge_trial import try_judge
from prodsim_core.evaluation.judgments import Judgments, read_judgments
from prodsim_core.evaluation.pair_scores import score_pairs
from prodsim_core.evaluation.pairs import KnownPairs, answered_pairs, read_pairs
from prodsim_core.evaluation.results import EvaluationResults
from prodsim_core.evaluation.search_scores import score_searches
from prodsim_core.evaluation.triplet_sources import read_triplets
from prodsim_core.evaluation.triplets import Triplets
from prodsim_core.evaluation.tuning import Tuning, tune_decision, tune_neighbours, tune_search
from prodsim_core.judges.questions import Judge
from prodsim_core.labels.answers.model_labels import ModelLabels
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import PAIR, RATING, TRIPLET
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.outside import read_with_pictures
from prodsim_core.search.query_words import Synonyms


@dataclass(frozen=True)
class LabelChoice:
    """As `Workspace.evaluate` takes them."""

    triplets: TableSource | None
    pairs: TableSource | bool
    judgments: TableSource | bool
    theirs: TableSource | None
    campaign: str | None
    test_set: str | None = None
    groups: TableSource | None = None
    stream: str | None = None
    derived: bool = False

    @property
    def of_triplets(self) -> bool:
        return self.triplets is not None or self.groups is not None or self.derived or bool(self.stream)

    def settled(self, labels: LabelStore) -> Self:
        """Where no source is named, the campaign or test set says which kind it holds."""
        named = sum(source is not False for source in (self.of_triplets, self.pairs, self.judgments))
        if named > 1:
            raise ProdsimError("Choose one kind of label: triplets and groups, pairs, or judgments.")
        if self.theirs is not None and isinstance(self.pairs, bool):
            raise ProdsimError("Another shop's catalog goes with a file of pairs that names its ids.")
        if named:
            return self
        scored_as = labels.kind_of(self.campaign, self.test_set).scored_as
        return replace(self, pairs=scored_as == "pairs", judgments=scored_as == "judgments")

    def campaign_kind(self, has_judge: bool) -> str | None:
        """Where one campaign is to be scored. Unless it is named, a judge's answers on pairs are evidence instead."""
        from_files = not (isinstance(self.pairs, bool) and isinstance(self.judgments, bool))
        if self.of_triplets or from_files or self.test_set is not None:
            return None
        if self.campaign is None and (self.pairs or not has_judge):
            return None
        return PAIR if self.pairs else RATING if self.judgments else TRIPLET

    def given_triplets(self, evaluator: Evaluator) -> Triplets | None:
        """By default the team's, or derived ones while there are none. None where groups are given alone."""
        of_labels = self.campaign is not None or self.test_set is not None
        if (self.triplets is not None) + of_labels + self.derived > 1:
            raise ProdsimError("Choose one source of triplets: a file, the team's labels, or derived ones.")
        if self.triplets is not None:
            return read_triplets(evaluator.build, self.triplets)
        if of_labels or self.stream:
            return evaluator.labelled(self.campaign, self.test_set)
        if self.groups is not None and not self.derived:
            return None
        return evaluator.labelled() if evaluator.has_fair_labels and not self.derived else evaluator.derived

    def known_pairs(self, evaluator: Evaluator) -> KnownPairs:
        build, labels, keep = evaluator.build, evaluator.labels, not evaluator.read_only
        if isinstance(self.pairs, bool):
            return answered_pairs(build, labels, self.campaign, self.test_set)
        theirs = None if self.theirs is None else read_with_pictures(build, self.theirs, keep=keep)
        return read_pairs(build, self.pairs, theirs)

    def rated(self, evaluator: Evaluator) -> Judgments:
        if isinstance(self.judgments, bool):
            return evaluator.judgments(self.campaign, self.test_set)
        return read_judgments(evaluator.build, self.judgments)


def evaluate_on(
    evaluator: Evaluator,
    choice: LabelChoice,
    methods: list[str],
    synonyms: Synonyms,
    k: int,
    judge: Judge | str | None,
    ask: int | None,
    progress: Progress,
) -> EvaluationResults:
    build, labels, names = evaluator.build, evaluator.labels, evaluator.checked(methods)
    choice = choice.settled(labels)
    if kind := choice.campaign_kind(judge is not None):
        answered = _campaign_labels(labels, kind, choice.campaign, judge, ask, progress)
        return score_campaign(evaluator, answered, names, synonyms, progress)
    examiner = labels.examiner(judge, ask, progress)  # type: ignore[arg-type]
    if choice.pairs is not False:
        known = choice.known_pairs(evaluator)
        return EvaluationResults.of(score_pairs(build, known, names, progress, examiner))
    if choice.judgments is not False:
        rated = choice.rated(evaluator)
        scores = score_searches(build, rated, names, synonyms, progress)
        scores.notes.extend(try_judge(examiner, build, rated))
        return EvaluationResults.of(scores)
    twins = None if choice.groups is None else read_groups(build, choice.groups)
    results = EvaluationResults(None, None, "", [])
    if (triplets := choice.given_triplets(evaluator)) is not None:
        results = evaluator.results(triplets, names, progress, choice.stream)
    if twins:
        found = measure_retrieval(build, twins, names, k, progress)
        notes = [*results.notes, *found.notes, *tuning_caveats(found.board)]
        results = replace(
            results, groups=found, conclusion=results.conclusion or found.conclusion, notes=notes
        )
    results.notes.extend(try_judge(examiner, build, triplets))
    return results


def _campaign_labels(
    labels: LabelStore,
    kind: str,
    campaign: str | None,
    judge: Judge | str | None,
    ask: int | None,
    progress: Progress,
) -> ModelLabels:
    known = [one.name for one in labels.campaigns() if one.plan.kind == kind]
    if campaign is None and not known and kind == TRIPLET and callable(judge):
        known = [labels.start_campaign(f"Campaign {len(labels.campaigns()) + 1}").name]
    if campaign is None and not known:
        raise ProdsimError(f"A model answers a campaign's tasks. Start a campaign of {kind}s first.")
    if campaign is not None and labels.campaign(campaign).plan.kind != kind:
        raise ProdsimError(f"'{campaign}' is no campaign of {kind}s.")
    name = campaign or known[0]
    if callable(judge) or ask:
        return labels.ask(name, judge, ask, progress)  # type: ignore[arg-type]
    answered = labels.model_labels(name)
    if (judge or "") not in answered:
        raise ProdsimError(f"No model '{judge}' has answered the campaign '{name}'.")
    return answered[judge or ""]


def tune_on(
    evaluator: Evaluator, store: BuildStore, choice: LabelChoice, synonyms: Synonyms, progress: Progress
) -> Tuning:
    build, labels = evaluator.build, evaluator.labels
    choice = choice.settled(labels)
    if choice.pairs is not False:
        known = choice.known_pairs(evaluator)
        return tune_decision(build, labels, store, known, progress)
    if choice.judgments is not False:
        rated = choice.rated(evaluator).without(labels.ratings(frozen=True)["query"])
        return tune_search(build, store, rated, synonyms, progress)
    return tune_neighbours(build, labels, store, choice.triplets, choice.campaign, progress)
