"""The one place that says whether listings are the same product."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.matching.answers import NO_ANSWERS, Answers
from prodsim_core.matching.decisions import DIFFERENT, REVIEW, REVIEW_FROM, SAME, decisions
from prodsim_core.matching.groups import form_groups
from prodsim_core.matching.judging import UNANSWERED, Judged, judge
from prodsim_core.matching.keys import NO_BARCODE
from prodsim_core.matching.networks import SHIPPED, Networks
from prodsim_core.matching.photos import SAME_PHOTO, compare_pictures
from prodsim_core.matching.sources import Listed, Outside, Sources
from prodsim_core.matching.survey import Survey, survey_catalog, survey_outside
from prodsim_core.matching.tuning import Examples, Refit, fit_answers, tuning_inputs
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import LOCAL, Workers
from prodsim_core.search.index import place_in_run

FOLDER, _TUNING = "matching", "tuning.json"
NO_CANDIDATE = {
    "right": -1,
    "rank": 1,
    "score": np.nan,
    "probability": 0.0,
    "decision": DIFFERENT,
    "reason": "nothing in the catalog is like it",
    "variant": False,
}
_ITSELF = {"probability": 1.0, "decision": SAME, "reason": "the same listing", "variant": False}


@dataclass(frozen=True)
class Duplicates:
    groups: pd.DataFrame
    """`group, row, probability, reason, twin`: a row for each listing, about its likeliest `twin` in the group.

    Groups count from 1, the surest first.
    """
    doubtful: pd.DataFrame
    """The pairs to review that are in no group together, as `Matcher.pairs` gives them, the likeliest first."""


def freeze(build_folder: Path, tuning: Refit | None = None) -> None:
    """Give an unpublished build its own copy of the weights, if it has none, and store a tuning with it."""
    folder = build_folder / FOLDER
    folder.mkdir(exist_ok=True)
    if not (folder / SHIPPED.name).exists():
        shutil.copyfile(SHIPPED, folder / SHIPPED.name)
    if tuning:
        tuning.save(folder / _TUNING)


@dataclass(frozen=True)
class Matcher:
    """Keep one for each build: it remembers the catalog's words and keys. Listings are named by their rows.

    Its tables have `probability`, `decision` (same, review or different), `reason`, and `variant`, which says that
    the two are one product in another size, colour or amount. An answer overrules the model for its own pair.
    """

    listed: Listed
    networks: Networks
    tuning: Refit = field(default_factory=Refit)
    workers: Workers = LOCAL

    @classmethod
    def of(cls, build: Build) -> "Matcher":
        """With the weights and the tuning that the build froze, and else with the shipped weights."""
        with build.reading(FOLDER) as folder:
            weights, tuning = folder / SHIPPED.name, folder / _TUNING
            networks = Networks.load(weights if weights.exists() else SHIPPED)
            tuned = Refit.load(tuning) if tuning.exists() else Refit()
        return cls(Listed.of(build), networks, tuned)

    def with_tuning(self, tuning: Refit) -> "Matcher":
        return replace(self, tuning=tuning)

    def pairs(
        self,
        left: np.ndarray,
        right: np.ndarray,
        outside: Outside | None = None,
        answers: Answers = NO_ANSWERS,
        progress: Progress = silent,
    ) -> pd.DataFrame:
        """A row for each pair, with its `left` and `right`. These are catalog rows, or `left` is a row of `outside`."""
        left, right = np.asarray(left, dtype=np.int64), np.asarray(right, dtype=np.int64)
        numbers = left + len(self.listed) * bool(outside)
        apart = np.flatnonzero(numbers != right)
        judged = self._judge(
            Sources(self.listed, outside, self.workers), (numbers[apart], right[apart]), answers, progress
        )
        found = decisions(
            judged, judged.survey.graph.places(numbers[apart], right[apart]), (numbers < right)[apart]
        )
        return pd.concat(
            [pd.DataFrame({"left": left, "right": right}), _filled(found, apart, len(left), _ITSELF)], axis=1
        )

    def photos(self, left: np.ndarray, right: np.ndarray, outside: Outside) -> pd.DataFrame:
        """As `pairs`, for photos without a title. Only the catalog's own photo is sure; a person decides the rest."""
        same = (
            compare_pictures(Sources(self.listed, outside, self.workers), left + len(self.listed), right)
            == SAME_PHOTO
        )
        return pd.DataFrame(
            {
                "left": left,
                "right": right,
                "probability": np.nan,
                "decision": pd.array(np.where(same, SAME, REVIEW), dtype="str"),
                "reason": pd.array(np.where(same, "same photo", "looks alike"), dtype="str"),
                "variant": False,
            }
        )

    def match(
        self, outside: Outside, k: int = 3, answers: Answers = NO_ANSWERS, progress: Progress = silent
    ) -> pd.DataFrame:
        """The k likeliest catalog rows (`right`) for each row of `outside` (`left`), with `rank` and `score`.

        The decision at rank 1 is the listing's: `different` means that the catalog does not sell it.
        A listing without any candidate has one row, with -1 as `right`.
        """
        if k < 1:
            raise ProdsimError("Ask for at least one match.")
        sources = Sources(self.listed, outside, self.workers)
        answered = self._numbers(sources, answers)
        judged = self._judged(survey_outside(sources, answered, k, progress), answers, progress)
        graph, scores = judged.survey.graph, judged.survey.scores
        places = np.flatnonzero(graph.across)
        # Among hopeless candidates the most alike is the most useful.
        likely = np.where(judged.probability > 0.02, judged.probability, (judged.answers != 0) * 0.02)
        # Rounded, so that equal listings keep the catalog's order on any machine.
        likely, alike = likely.round(4), np.nan_to_num(scores).round(4)
        places = places[np.lexsort((-alike[places], -likely[places], graph.left[places]))]
        ranks = place_in_run(graph.left[places]) + 1
        places, ranks = places[ranks <= k], ranks[ranks <= k]
        left = graph.left[places] - len(self.listed)
        table = pd.DataFrame(
            {"left": left, "right": graph.right[places], "rank": ranks, "score": scores[places]}
        )
        table = pd.concat([table, decisions(judged, places, np.zeros(len(places), dtype=bool))], axis=1)
        alone = np.setdiff1d(np.arange(len(outside.products)), left)
        unmatched = pd.DataFrame({"left": alone, **NO_CANDIDATE})
        return pd.concat([table, unmatched]).sort_values(["left", "rank"], ignore_index=True)

    def duplicates(self, answers: Answers = NO_ANSWERS, progress: Progress = silent) -> Duplicates:
        """Over the whole catalog. Only an answer can put listings whose attributes conflict into one group."""
        sources = Sources(self.listed, None, self.workers)
        survey = survey_catalog(sources, self._numbers(sources, answers), True, progress)
        judged, graph = self._judged(survey, answers, progress), survey.graph
        progress("Forming the groups", 0.0)
        members = form_groups(judged)
        rows, ties = members["row"].to_numpy(), members["place"].to_numpy()
        found = decisions(judged, ties, rows != graph.left[ties])
        twins = graph.left[ties] + graph.right[ties] - rows
        groups = members[["group", "row"]].assign(
            probability=found["probability"], reason=found["reason"], twin=twins
        )
        weakest = groups.groupby("group")["probability"].transform("min")
        groups = groups.iloc[np.lexsort((groups["row"], groups["group"], -weakest))].reset_index(drop=True)

        group_of = -1 - np.arange(len(self.listed))
        group_of[rows] = members["group"]
        open_pairs = (group_of[graph.left] != group_of[graph.right]) & (judged.answers == UNANSWERED)
        places = np.flatnonzero(open_pairs & (judged.probability >= REVIEW_FROM))
        places = places[np.argsort(-judged.probability[places], kind="stable")]
        doubtful = decisions(judged, places, np.ones(len(places), dtype=bool)).assign(decision=REVIEW)
        doubtful = pd.concat(
            [pd.DataFrame({"left": graph.right[places], "right": graph.left[places]}), doubtful], axis=1
        )
        return Duplicates(groups.assign(group=pd.factorize(groups["group"])[0] + 1), doubtful)

    def refit(self, answers: Sequence[Answers], progress: Progress = silent) -> Refit:
        """Learn from answers about the catalog and about any outside files. It replaces the present tuning."""
        inputs, words, log_odds, same = [], [], [], []
        for given in answers:
            sources = Sources(self.listed, given.outside)
            judged = self.with_tuning(Refit())._judge(
                sources, self._numbers(sources, given), NO_ANSWERS, progress
            )
            known = self._placed(judged.survey, given)
            # Where barcodes decide, an answer says nothing about the weights.
            for chunk in judged.survey.chunks(
                np.flatnonzero((known != UNANSWERED) & (judged.barcodes == NO_BARCODE))
            ):
                places = chunk.places
                inputs.append(
                    tuning_inputs(judged.learnt[places], judged.alone[places], judged.table[places])
                )
                words += chunk.differing_words()
                log_odds.append(judged.learnt[places])
                same.append(known[places] == 1)
        if not words:
            return Refit()
        return fit_answers(
            Examples(np.concatenate(inputs), words, np.concatenate(log_odds)), np.concatenate(same)
        )

    def _judge(
        self, sources: Sources, asked: tuple[np.ndarray, np.ndarray], answers: Answers, progress: Progress
    ) -> Judged:
        left, right = np.concatenate([asked, self._numbers(sources, answers)], axis=1)
        if sources.outside:
            return self._judged(survey_outside(sources, (left, right), progress=progress), answers, progress)
        return self._judged(survey_catalog(sources, (left, right), False, progress), answers, progress)

    def _judged(self, survey: Survey, answers: Answers, progress: Progress) -> Judged:
        return judge(survey, self.networks, self.tuning, self._placed(survey, answers), progress)

    def _numbers(self, sources: Sources, answers: Answers) -> tuple[np.ndarray, np.ndarray]:
        left, right = self._all_numbers(sources, answers)
        return left[left != right], right[left != right]

    def _all_numbers(self, sources: Sources, answers: Answers) -> tuple[np.ndarray, np.ndarray]:
        left = np.asarray(answers.left, dtype=np.int64) + len(self.listed) * bool(sources.outside)
        return left, np.asarray(answers.right, dtype=np.int64)

    def _placed(self, survey: Survey, answers: Answers) -> np.ndarray:
        places = survey.graph.places(*self._all_numbers(survey.sources, answers))
        known = np.full(len(survey.scores), UNANSWERED, dtype=np.int8)
        known[places[places >= 0]] = np.asarray(answers.same, dtype=bool)[places >= 0]
        return known


def _filled(table: pd.DataFrame, rows: np.ndarray, length: int, others: dict[str, object]) -> pd.DataFrame:
    rest = pd.DataFrame(others, index=np.setdiff1d(np.arange(length), rows))
    return pd.concat([table.set_axis(rows), rest]).sort_index()
