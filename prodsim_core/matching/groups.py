"""Groups of duplicates, from judged pairs."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd

from prodsim_core.features.attributes import Attributes
from prodsim_core.features.comparing import compare
from prodsim_core.matching.judging import UNANSWERED, Judged
from prodsim_core.matching.keys import OTHER_BARCODE

JOIN_FROM = 0.5
# A pair that no search found counts as this much of a "different". A large group cannot have all its pairs found.
_UNFOUND_WEIGHT, _FOUND_EACH = 0.3, 4


class _Groups:
    """Joins two groups only if their members are alike on average, so that A like B like C makes no chain."""

    def __init__(self, judged: Judged, attributes: dict[int, Attributes]) -> None:
        graph = judged.survey.graph
        self.attributes = attributes
        self.group = {row: row for row in attributes}
        self.members = {row: [row] for row in attributes}
        # Between two groups: the sum of their pairs' probabilities, the number of pairs, and how many forbid a join.
        self.links: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
        forbids = (judged.answers == 0) | (judged.barcodes == OTHER_BARCODE)
        totals = np.column_stack([judged.probability, np.ones(len(forbids)), forbids])
        for place in np.flatnonzero(np.isin([graph.left, graph.right], list(attributes)).all(axis=0)):
            left, right = int(graph.left[place]), int(graph.right[place])
            self.links[left][right] = self.links[right][left] = totals[place]
        self.denied = [
            (int(graph.left[place]), int(graph.right[place])) for place in np.flatnonzero(judged.answers == 0)
        ]

    def consider(self, left: int, right: int, answered: bool) -> None:
        one, other = sorted(
            (self.group[left], self.group[right]), key=lambda group: -len(self.members[group])
        )
        if one != other and (self._allowed(one, other) if answered else self._alike(one, other)):
            self._join(one, other)

    def _allowed(self, one: int, other: int) -> bool:
        return all(
            {self.group.get(left), self.group.get(right)} != {one, other} for left, right in self.denied
        )

    def _alike(self, one: int, other: int) -> bool:
        total, found, forbidding = self.links[one][other]
        ours, theirs = self.members[one], self.members[other]
        unfound = max(min(len(ours), _FOUND_EACH) * len(theirs) - found, 0)
        if forbidding or total / (found + _UNFOUND_WEIGHT * unfound) < JOIN_FROM:
            return False
        stated = (self._distinct(rows) for rows in (ours, theirs))
        if any(_clash(*pair) for pair in product(*stated)):
            self.links[one][other][2] += 1
            return False
        return True

    def _distinct(self, rows: list[int]) -> list[Attributes]:
        return list({id(each): each for each in map(self.attributes.__getitem__, rows)}.values())

    def _join(self, one: int, other: int) -> None:
        for row in self.members[other]:
            self.group[row] = one
        self.members[one] += self.members.pop(other)
        for third, totals in self.links.pop(other).items():
            del self.links[third][other]
            if third != one:
                self.links[one][third] = self.links[third][one] = self.links[one].get(third, 0) + totals


def _clash(left: Attributes, right: Attributes) -> bool:
    agreement = compare(left, right)
    return bool(agreement.conflicts) or (
        "pack" in agreement.one_sided and "capacity" not in agreement.agreeing
    )


def form_groups(judged: Judged) -> pd.DataFrame:
    """`group, row`, and the `place` of the likeliest pair that ties the row to its group."""
    graph = judged.survey.graph
    likely = np.flatnonzero(judged.probability >= JOIN_FROM)
    likely = likely[np.argsort(-judged.probability[likely], kind="stable")]
    attributes: dict[int, Attributes] = {}
    shared: dict[tuple[str, str], Attributes] = {}
    for chunk in judged.survey.chunks(likely):
        rows = np.r_[graph.left[chunk.places], graph.right[chunk.places]].tolist()
        for row, place in zip(rows, np.r_[chunk.left, chunk.right], strict=True):
            if row not in attributes:
                own = chunk.listings[place].attributes
                attributes[row] = shared.setdefault((own.title, f"{own.quantities}{own.traits}"), own)
    groups = _Groups(judged, attributes)
    for place in likely:
        groups.consider(int(graph.left[place]), int(graph.right[place]), judged.answers[place] != UNANSWERED)
    left, right = (pd.Series(side[likely]).map(groups.group).to_numpy() for side in (graph.left, graph.right))
    within = likely[left == right]
    ties = np.column_stack([graph.left[within], graph.right[within]]).ravel()
    table = pd.DataFrame({"group": left[left == right].repeat(2), "row": ties, "place": within.repeat(2)})
    return table.drop_duplicates("row").reset_index(drop=True)
