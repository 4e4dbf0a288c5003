"""The one place where a judge's evidence, the audited cuts and people's answers change the matcher's decisions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from prodsim_core.labels.tasks.content import UNSURE
from prodsim_core.matching.decisions import DIFFERENT, REVIEW, REVIEW_FROM, SAME
from prodsim_core.matching.doubts import most_instructive
from prodsim_core.review.audit import (
    DEFAULT_PRECISION,
    FEWEST_ANSWERS,
    SAMPLE_SIZE,
    Audit,
    Calibration,
    sample,
)

_REASONS = {SAME: "answered as same", DIFFERENT: "answered as different", UNSURE: "answered as not sure"}
# With fewer in common, the two shops may simply number their goods in their own ways.
_FEWEST_SHARED_BARCODES = 10
_SLIGHT = 1e-4
# Wider than the usual 95%: the matcher has learnt from the answers that it is measured by, which flatters it a little.
_INTERVAL = (0.01, 0.99)


@dataclass(frozen=True, eq=False)
class Decided:
    """`judged` is a table of the matcher's, with four more columns.

    Pairs of one `listing` are rivals. `evidence` is what a judge adds to the log odds. `answer` is a person's, or "",
    and `asked` says that it came from the queue.
    """

    judged: pd.DataFrame
    same_from: float
    """The matcher's own cut."""
    precision: float | None = None

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """`judged`, with the `probability`, `decision` and `reason` that stand."""
        judged, answer = self.judged, self.judged["answer"]
        chance = self._probability
        cut, moved = self.same_from, judged["evidence"].to_numpy() != 0
        if self._calibration:
            cut = self._calibration.cut(chance[self._eligible], self.precision or DEFAULT_PRECISION)
            chance, moved = self._calibration.chance(chance), np.ones(len(judged), dtype=bool)
        moved = moved & self._open
        # Only a listing's likeliest candidate may rise to `same`.
        same = (self._probability >= cut) & (self._eligible | (judged["decision"] == SAME).to_numpy())
        decision = pd.array([DIFFERENT, REVIEW, SAME], dtype="str").take(
            np.where(same, 2, chance >= REVIEW_FROM)
        )
        pairs = judged.assign(
            probability=judged["probability"].mask(moved, chance.round(4)),
            decision=judged["decision"].mask(moved, decision),
        )
        for word, reason in _REASONS.items():
            pairs.loc[answer == word, ["decision", "reason"]] = REVIEW if word == UNSURE else word, reason
        sure = answer.isin((SAME, DIFFERENT))
        return pairs.assign(probability=pairs["probability"].mask(sure, (answer == SAME).astype(float)))

    @cached_property
    def best(self) -> pd.DataFrame:
        """Of each listing, the pair that decides."""
        return self.pairs.iloc[self._firsts(self.standing)]

    @cached_property
    def standing(self) -> np.ndarray:
        """Lowest for a confirmed pair; then come `same`, `review` and `different`."""
        decision = self.pairs["decision"]
        return np.select([self.judged["answer"] == SAME, decision == SAME, decision == REVIEW], [0, 1, 2], 3)

    @cached_property
    def spot_checks(self) -> pd.Index:
        """What the audit's sample still lacks, in the order to ask."""
        answered = self._listings_with(self.judged["answer"] != "")
        unasked = pd.Series(self._probability, self.judged.index)[self._leading & ~answered]
        return sample(unasked, self._unaided[self._sampled], self._sample_size - self._sampled.sum())

    @cached_property
    def queue(self) -> list[int]:
        """The spot checks, and then the doubtful pairs, the most doubtful first."""
        doubtful = self.best[(self.best["decision"] == REVIEW) & (self.best["answer"] == "")]
        doubtful = doubtful.drop(self.spot_checks, errors="ignore")
        chances = doubtful["probability"].fillna(0.5).clip(0.01, 0.99)
        ordered = most_instructive(doubtful.assign(probability=chances))
        return [*self.spot_checks.tolist(), *ordered.index.tolist()]

    @cached_property
    def audit(self) -> Audit | None:
        if not (self._is_audited and self._calibration):
            return None
        chance, called = self._probability, self._eligible & (self.standing == 1)
        right = self._calibration.true_matches(chance[called])
        rest = self._open & ~called & ~self._settled
        missed = self._calibration.true_matches(chance[rest], self._room[rest]).mean()
        found = right.mean() + self.judged["listing"][self._settled].nunique()
        shares = right / called.sum() if called.any() else right * np.nan
        low, high = np.quantile(shares, _INTERVAL).tolist()
        known, by_people = self._truth >= 0, (self.judged["answer"] != "").to_numpy()
        counts = int((known & by_people).sum()), int((known & ~by_people).sum())
        recall = float(found / max(found + missed, 1))
        return Audit(float(shares.mean()), low, high, recall, *counts, self.precision or DEFAULT_PRECISION)

    @cached_property
    def for_a_judge(self) -> pd.Series:
        """The probability of each pair that a judge's answer could change, and 0 or 1 where people gave theirs."""
        chances, answered = self.pairs["probability"], self.judged["answer"].isin((SAME, DIFFERENT))
        undecided = self._open & ~self._settled & ~self.judged["conflict"]
        return pd.concat([chances[undecided].clip(_SLIGHT, 1 - _SLIGHT), chances[answered]])

    def evidence_for(self, chances: pd.Series) -> pd.Series:
        """What to add to these pairs' log odds, so that they get these chances from the audit."""
        wanted = (self._calibration or Calibration.trusting()).log_odds_with(chances.to_numpy())
        return wanted - logit(self.judged["probability"][chances.index].clip(_SLIGHT, 1 - _SLIGHT))

    @cached_property
    def _calibration(self) -> Calibration | None:
        if self._is_audited:
            known = self._truth >= 0
            return Calibration.fit(self._unaided[known], self._truth[known])
        return Calibration.trusting() if self.precision else None

    @cached_property
    def _is_audited(self) -> bool:
        return bool(self._sample_size and np.sum(self._sampled & (self._truth >= 0)) >= FEWEST_ANSWERS)

    @cached_property
    def _sample_size(self) -> int:
        """None of a short list, which is as quickly read."""
        half = self.judged["listing"][np.isfinite(self._unaided)].nunique() // 2
        return min(half, SAMPLE_SIZE) if half >= FEWEST_ANSWERS else 0

    @cached_property
    def _truth(self) -> np.ndarray:
        """1 or 0 for the pairs that the audit may count, and else -1."""
        answer, barcodes = self.judged["answer"], self.judged["barcodes"].to_numpy()
        by_barcode = (answer == "") & (barcodes != 0) & (np.sum(barcodes > 0) >= _FEWEST_SHARED_BARCODES)
        by_people = self.judged["asked"] & answer.isin((SAME, DIFFERENT))
        truth = np.select([by_people, by_barcode], [answer == SAME, barcodes > 0], -1)
        return np.where(np.isfinite(self._unaided), truth, -1)

    @cached_property
    def _sampled(self) -> np.ndarray:
        """The answers, and the barcodes that stand in for one: those of a listing's likeliest candidate."""
        likeliest = np.zeros(len(self.judged), dtype=bool)
        likeliest[self._firsts(-np.nan_to_num(self._unaided))] = True
        asked = self.judged["asked"].to_numpy() & np.isfinite(self._unaided)
        return np.asarray(asked | (likeliest & (self._truth >= 0)))

    @cached_property
    def _open(self) -> np.ndarray:
        """Decided by the probability alone."""
        unaided = (self.judged["answer"] == "") & (self.judged["barcodes"] == 0)
        return np.asarray(unaided.to_numpy() & np.isfinite(self._unaided))

    @cached_property
    def _settled(self) -> np.ndarray:
        """The pairs of listings whose match a person or a barcode has named."""
        judged = self.judged
        by_barcode = (judged["barcodes"] > 0) & (judged["decision"] == SAME) & (judged["answer"] == "")
        return self._listings_with(by_barcode | (judged["answer"] == SAME))

    @cached_property
    def _leading(self) -> np.ndarray:
        """The likeliest open pair of each listing that is not settled."""
        leading = np.zeros(len(self.judged), dtype=bool)
        leading[self._firsts(np.where(self._open, -self._probability, 1))] = True
        return np.asarray(leading & self._open & ~self._settled)

    @cached_property
    def _eligible(self) -> np.ndarray:
        return np.asarray(self._leading & ~self.judged["conflict"].to_numpy())

    @property
    def _room(self) -> np.ndarray:
        """A listing counts once, so a further candidate counts only as far as the likeliest leaves room."""
        chance = np.where(self._open, self._probability, 0)
        taken = pd.Series(chance * self._leading).groupby(self.judged["listing"].to_numpy()).transform("max")
        return np.where(self._leading, 1, np.minimum((1 - taken) / chance.clip(min=1e-6), 1))

    @cached_property
    def _probability(self) -> np.ndarray:
        return self._with_evidence("probability")

    @cached_property
    def _unaided(self) -> np.ndarray:
        return self._with_evidence("unaided")

    def _with_evidence(self, column: str) -> np.ndarray:
        given, evidence = self.judged[column].to_numpy(dtype=float), self.judged["evidence"].to_numpy()
        return np.where(evidence != 0, expit(logit(given.clip(_SLIGHT, 1 - _SLIGHT)) + evidence), given)

    def _listings_with(self, flags: pd.Series) -> np.ndarray:
        return np.asarray(self.judged["listing"].isin(self.judged["listing"][flags]))

    def _firsts(self, values: np.ndarray) -> np.ndarray:
        """The place of each listing's pair with the lowest value; of equal ones, the first."""
        listings = self.judged["listing"].to_numpy()
        order = np.lexsort((values, listings))
        return order[np.diff(listings[order], prepend=-1) != 0]
