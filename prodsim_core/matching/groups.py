"""Groups of duplicates, from judged pairs."""

from collections import defaultdict

import numpy as np
import pandas as pd

from prodsim_core.comparison.rounds import Round, conflicting
from prodsim_core.comparison.survey import Survey
from prodsim_core.features.facts import compare_facts
from prodsim_core.matching.barcodes import OTHER_BARCODE

JOIN_FROM, _LEAST_AVERAGE = 0.5, 0.4
# A pair that no search found counts as this much of a "different". A large group cannot have all its pairs found.
_UNFOUND_WEIGHT, _FOUND_EACH = 0.3, 4


class _Groups:
    """Joins two groups only if their members are alike on average, so that A like B like C makes no chain."""

    def __init__(
        self, survey: Survey, rows: np.ndarray, probability: np.ndarray, forbids: np.ndarray
    ) -> None:
        self.survey = survey
        self.group = {row: row for row in rows.tolist()}
        self.members = {row: [row] for row in self.group}
        # Between two groups: the sum of their pairs' probabilities, the number of pairs, and how many forbid a join.
        self.links: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
        among = np.isin(survey.left, rows) & np.isin(survey.right, rows)
        totals = np.column_stack([probability, np.ones(len(forbids)), forbids])[among]
        for left, right, own in zip(
            survey.left[among].tolist(), survey.right[among].tolist(), totals, strict=True
        ):
            self.links[left][right] = self.links[right][left] = own

    def consider(self, left: int, right: int) -> None:
        one, other = sorted(
            (self.group[left], self.group[right]), key=lambda group: -len(self.members[group])
        )
        if one != other and self._alike(one, other):
            self._join(one, other)

    def _alike(self, one: int, other: int) -> bool:
        total, found, forbidding = self.links[one][other]
        ours, theirs = self.members[one], self.members[other]
        unfound = max(min(len(ours), _FOUND_EACH) * len(theirs) - found, 0)
        if forbidding or total / (found + _UNFOUND_WEIGHT * unfound) < _LEAST_AVERAGE:
            return False
        if found < len(ours) * len(theirs) and self._conflict(ours, theirs):
            self.links[one][other][2] += 1
            return False
        return True

    def _conflict(self, *groups: list[int]) -> bool:
        distinct = (
            list(dict(zip(self.survey.copies[rows].tolist(), rows, strict=True)).values()) for rows in groups
        )
        (left, right), listings = np.meshgrid(*distinct), self.survey.listings.parts
        return bool(conflicting(compare_facts(listings, left.ravel(), listings, right.ravel())).any())

    def _join(self, one: int, other: int) -> None:
        for row in self.members[other]:
            self.group[row] = one
        self.members[one] += self.members.pop(other)
        for third, totals in self.links.pop(other).items():
            del self.links[third][other]
            if third != one:
                self.links[one][third] = self.links[third][one] = self.links[one].get(third, 0) + totals


def form_groups(compared: Round, probability: np.ndarray, barcodes: np.ndarray) -> pd.DataFrame:
    """`group`, the survey's `listing`, and the `place` of the likeliest pair that ties it to its group."""
    survey, forbids = compared.survey, compared.conflict | (barcodes == OTHER_BARCODE)
    likely = np.flatnonzero((probability >= JOIN_FROM) & ~forbids)
    likely = likely[np.argsort(-probability[likely], kind="stable")]
    ties = np.column_stack([survey.left[likely], survey.right[likely]])
    groups = _Groups(survey, np.unique(ties), probability, forbids)
    for left, right in ties.tolist():
        groups.consider(left, right)
    table = pd.DataFrame({"listing": ties.ravel(), "place": likely.repeat(2)})
    table.insert(0, "group", table["listing"].map(groups.group).astype("int64"))
    within = np.equal(*table["group"].to_numpy().reshape(-1, 2).T).repeat(2)
    return table[within].drop_duplicates("listing").reset_index(drop=True)
