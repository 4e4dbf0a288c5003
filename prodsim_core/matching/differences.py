"""The words in which two titles differ."""

import re
from dataclasses import dataclass

import pandas as pd

from prodsim_core.features.attributes import attributes_of
from prodsim_core.features.comparing import compare
from prodsim_core.features.word_lists import fold
from prodsim_core.matching.words import joined, split_words

_PIECES = re.compile(r"(\s+|[,;|()\[\]](?!\d))")
_SHORTEST_INSIDE = 4


@dataclass(frozen=True)
class SideBySide:
    """Two listings to review, as rows of a clean table."""

    left: pd.Series
    right: pd.Series
    probability: float
    reason: str

    @property
    def titles(self) -> list[list[tuple[str, bool]]]:
        """Each title as `differing_words` gives it."""
        titles = self.left["title"], self.right["title"]
        return [differing_words(*titles), differing_words(*titles[::-1])]


def differing_words(title: str, other: str) -> list[tuple[str, bool]]:
    """`title` in pieces that join up to it again, each with whether `other` lacks it.

    Case, punctuation, a colour's language and the unit of an equal amount are no differences.
    """
    ours, theirs = attributes_of(title), attributes_of(other)
    agreement = compare(ours, theirs)
    known, text = set(split_words(theirs.title)), joined(theirs.title)
    for measure in agreement.agreeing:
        if len(amounts := ours.quantities.get(measure, [])) == 1:
            known.update(split_words(amounts[0].text))
    conflicting = {word for conflict in agreement.conflicts for word in conflict.left.lower().split()}
    conflicting -= set(theirs.title.split())

    def differs(piece: str) -> bool:
        folded = fold(piece)
        if folded in conflicting:
            return True
        plain = joined(folded)
        inside = len(plain) >= _SHORTEST_INSIDE and not plain.isdigit() and plain in text
        return not inside and not known.issuperset(split_words(folded))

    return [(piece, differs(piece)) for piece in _PIECES.split(title) if piece]
