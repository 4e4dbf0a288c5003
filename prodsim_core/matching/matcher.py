"""The one place that says whether listings are the same product."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from prodsim_core.builds.build import Build
from prodsim_core.comparison.network import Network
from prodsim_core.comparison.rivals import HOPELESS
from prodsim_core.indexes.index import Candidates, join, place_in_run
from prodsim_core.matching.answers import NO_ANSWERS, Answers
from prodsim_core.matching.barcodes import NO_BARCODE, STRAY_BARCODE
from prodsim_core.matching.candidates import inquire
from prodsim_core.matching.decisions import DIFFERENT, REVIEW, REVIEW_FROM, SAME, SAME_FROM
from prodsim_core.matching.frozen import load_frozen
from prodsim_core.matching.groups import JOIN_FROM, form_groups
from prodsim_core.matching.judgement import UNANSWERED, Judged, judge
from prodsim_core.matching.listed import Listed
from prodsim_core.matching.photos import SAME_PHOTO, compare_pictures
from prodsim_core.matching.reasons import reasons
from prodsim_core.matching.refit import Refit, fit_answers, tuning_inputs
from prodsim_core.matching.sources import Outside, Sources
from prodsim_core.matching.suppliers import Supplier
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import LOCAL, Workers

_PLAIN = {"variant": False, "conflict": False, "barcodes": 0, "right_variant": 0}
NO_CANDIDATE = {
    "right": -1,
    "rank": 1,
    "score": np.nan,
    "probability": 0.0,
    "unaided": np.nan,
    "decision": DIFFERENT,
    "reason": "nothing in the catalog is like it",
    **_PLAIN,
}
_ITSELF = {"probability": 1.0, "unaided": 1.0, "decision": SAME, "reason": "the same listing", **_PLAIN}
_DOUBTFUL_FROM, _MOST_DOUBTFUL = 0.05, 20_000
_REASONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Duplicates:
    groups: pd.DataFrame
    """A row for each listing: its `group` and `row`, its likeliest `twin` in the group, and that pair's judgement.

    Groups count from 1, the surest first.
    """
    doubtful: pd.DataFrame
    """The pairs that are in no group together, as `Matcher.pairs` gives them, the likeliest first."""


@dataclass(frozen=True)
class Matcher:
    """Keep one for each build: it remembers what it has loaded. Listings are named by their rows.

    Its tables have `probability`, `decision` and `reason`; `unaided`, the probability without the pair's barcodes;
    `barcodes`, which is 1 or -1 where two barcode columns agree or differ; `conflict`, if a stated fact does;
    `variant`, if the two are one product in another size or colour; and `right_variant`, the variant compared.
    Answers teach it about the other pairs, and `review` applies them to their own.
    """

    listed: Listed
    network: Network
    tuning: Refit = field(default_factory=Refit)
    workers: Workers = LOCAL
    remembers: bool = False
    """Whether `match` keeps what a file has taught, for its supplier's next one."""

    @classmethod
    def of(cls, build: Build) -> "Matcher":
        return cls(Listed(build), *load_frozen(build))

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
        apart = (left != right) | bool(outside)
        judged = self._judge(outside, Candidates(left[apart], right[apart]), answers, progress)
        places = judged.inquiry.likeliest(judged.log_odds)[judged.inquiry.codes(left[apart], right[apart])]
        found = self._decisions(judged, places.to_numpy(), (left < right)[apart] & (not outside))
        itself = pd.DataFrame(_ITSELF, index=np.flatnonzero(~apart))
        table = pd.concat([found.set_axis(np.flatnonzero(apart)), itself]).sort_index()
        return pd.concat([pd.DataFrame({"left": left, "right": right}), table], axis=1)

    def photos(self, left: np.ndarray, right: np.ndarray, outside: Outside) -> pd.DataFrame:
        """As `pairs`, for photos without a title. Only the catalog's own photo is sure; a person decides the rest."""
        same = compare_pictures(Sources(self.listed, outside), left, right) == SAME_PHOTO
        return pd.DataFrame({"left": left, "right": right, "probability": np.nan, "unaided": np.nan}).assign(
            decision=pd.array(np.where(same, SAME, REVIEW), dtype="str"),
            reason=pd.array(np.where(same, "same photo", "looks alike"), dtype="str"),
            **_PLAIN,
        )

    def match(
        self, outside: Outside, k: int = 3, answers: Answers = NO_ANSWERS, progress: Progress = silent
    ) -> pd.DataFrame:
        """The k likeliest catalog rows (`right`) for each row of `outside` (`left`), and any that were answered.

        They have a `rank` and a `score`. The decision at rank 1 is the listing's: `different` means that the catalog
        does not sell it. A listing without any candidate has one row, with -1 as `right`.
        """
        if k < 1:
            raise ProdsimError("Ask for at least one match.")
        supplier = Supplier.of(self.listed.build, outside)
        judged = self._judge(supplier.with_earlier(outside), join([]), answers, progress, k=k)
        places, (left, right) = judged.inquiry.likeliest(judged.log_odds).to_numpy(), judged.inquiry.pairs
        places = places[left[places] < len(outside.products)]
        # Rounded, so that equal listings keep the catalog's order on any machine.
        likely, alike = judged.log_odds[places].round(3), judged.compared.survey.overlap[places].round(3)
        # Among hopeless candidates the most alike is the most useful.
        places = places[
            np.lexsort(
                (right[places], -likely, -alike * (likely < HOPELESS), likely < HOPELESS, left[places])
            )
        ]
        places = places[(place_in_run(left[places]) < k) | (judged.answers[places] != UNANSWERED)]
        left, right = left[places], right[places]
        table = pd.DataFrame({"left": left, "right": right, "rank": place_in_run(left) + 1})
        table["score"] = judged.inquiry.sources.scores(left, right)
        table = pd.concat([table, self._decisions(judged, places, np.zeros(len(places), dtype=bool))], axis=1)
        if self.remembers:
            supplier.remember(outside, table["left"][table["probability"] >= JOIN_FROM].unique())
        unmatched = pd.DataFrame(
            {"left": np.setdiff1d(np.arange(len(outside.products)), left), **NO_CANDIDATE}
        )
        return pd.concat([table, unmatched]).sort_values(["left", "rank"], ignore_index=True)

    def duplicates(self, progress: Progress = silent, around: np.ndarray | None = None) -> Duplicates:
        """Over the whole catalog, or only `around` some rows. No group holds listings whose facts conflict."""
        asked = join([]) if around is None else Candidates(around, (around + 1) % len(self.listed))
        judged = self._judge(None, asked, NO_ANSWERS, progress, whole=around is None)
        progress("Forming the groups", 0.0)
        (left, right), probability = judged.inquiry.pairs, judged.probability()
        members = form_groups(judged.compared, probability, judged.barcodes)
        rows, ties = judged.inquiry.rows[members.pop("listing")], members.pop("place").to_numpy()
        groups = members.assign(row=rows, twin=left[ties] + right[ties] - rows)
        groups = groups.join(self._decisions(judged, ties, rows != left[ties]))
        weakest = groups.groupby("group")["probability"].transform("min")
        groups = groups.iloc[np.lexsort((groups["row"], groups["group"], -weakest))].reset_index(drop=True)

        group_of = -1 - np.arange(len(self.listed))
        group_of[rows] = members["group"]
        places = np.flatnonzero((group_of[left] != group_of[right]) & (probability >= _DOUBTFUL_FROM))
        places = places[np.argsort(-probability[places], kind="stable")[:_MOST_DOUBTFUL]]
        doubtful = pd.DataFrame({"left": right[places], "right": left[places]})
        doubtful = doubtful.join(self._decisions(judged, places, np.ones(len(places), dtype=bool)))
        doubtful["decision"] = doubtful["decision"].replace(SAME, REVIEW)
        progress("Forming the groups", 1.0)
        return Duplicates(groups.assign(group=pd.factorize(groups["group"])[0] + 1), doubtful)

    def refit(self, answers: Sequence[Answers], progress: Progress = silent) -> Refit:
        """Learn from answers about the catalog and about any outside files. It replaces the present tuning."""
        inputs, log_odds, same = [], [], []
        for given in answers:
            asked = Candidates(given.left, given.right)
            judged = self.with_tuning(Refit())._judge(given.outside, asked, NO_ANSWERS, progress)
            places = judged.inquiry.likeliest(judged.log_odds).reindex(
                judged.inquiry.codes(*asked), fill_value=-1
            )
            # Where barcodes decide, an answer says nothing about the weights.
            telling = np.flatnonzero(places >= 0)
            telling = telling[judged.barcodes[places.iloc[telling]] == NO_BARCODE]
            places = places.to_numpy()[telling]
            inputs.append(tuning_inputs(judged.compared, judged.learnt, places))
            log_odds.append(judged.learnt[places])
            same.append(np.asarray(given.same, dtype=bool)[telling])
        return fit_answers(*map(np.concatenate, (inputs, log_odds, same))) if answers else Refit()

    def _judge(
        self,
        outside: Outside | None,
        asked: Candidates,
        answers: Answers,
        progress: Progress,
        whole: bool = False,
        k: int = 3,
    ) -> Judged:
        left, right = join([asked, Candidates(answers.left, answers.right)])
        apart = (left != right) | bool(outside)
        asked = Candidates(left[apart], right[apart])
        inquiry = inquire(Sources(self.listed, outside), asked, whole, k, self.workers, progress)
        return judge(inquiry, self.network, self.tuning, answers, progress)

    def _decisions(self, judged: Judged, places: np.ndarray, swapped: np.ndarray) -> pd.DataFrame:
        """A reason names the pair's left listing first, unless it is `swapped`."""
        probability, conflict = judged.probability(places), judged.compared.conflict[places]
        outcomes = [(probability >= SAME_FROM) & ~conflict, probability < REVIEW_FROM]
        decisions = np.select(outcomes, [SAME, DIFFERENT], REVIEW)
        texts, variants = [], []
        for start in range(0, len(places), _REASONS_AT_ONCE):
            some = slice(start, start + _REASONS_AT_ONCE)
            for reason, decision in zip(
                reasons(judged, self.network, places[some], swapped[some]), decisions[some], strict=True
            ):
                sides = [reason.in_favour] * (decision != DIFFERENT) + [reason.against] * (decision != SAME)
                texts.append(", but ".join(side() for side in sides))
                variants.append(reason.is_variant)
        barcodes, rows = judged.barcodes[places], judged.inquiry.rows
        right = judged.compared.survey.right[places]
        ours = rows[~judged.compared.survey.foreign]
        return pd.DataFrame(
            {
                "probability": probability,
                "unaided": expit(judged.unaided[places].astype(np.float64)).round(4),
                "decision": pd.array(decisions, dtype="str"),
                "reason": pd.array(texts, dtype="str"),
                "variant": np.array(variants, dtype=bool),
                "conflict": conflict,
                "barcodes": barcodes * (judged.in_columns[places] & (barcodes != STRAY_BARCODE)),
                "right_variant": right - ours.searchsorted(rows[right]),
            }
        )
