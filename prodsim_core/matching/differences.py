"""The words in which two titles differ."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import from_titles
from prodsim_core.features.facts import compare_facts, conflicts
from prodsim_core.features.reading import AMOUNT, KIND, STARTS, UNIT, Reader
from prodsim_core.features.statements import AGREE, AMOUNTS

_PIECES = re.compile(r"(\s+|[,;|()\[\]](?!\d))")
_SHORTEST_INSIDE = 4


@dataclass(frozen=True)
class SideBySide:
    """Two listings to review, as rows of a clean table."""

    left: pd.Series
    right: pd.Series
    probability: float
    reason: str
    reader: Reader

    @property
    def titles(self) -> list[list[tuple[str, bool]]]:
        """Each title as `differing_words` gives it."""
        titles = self.left["title"], self.right["title"]
        return [differing_words(self.reader, *titles), differing_words(self.reader, *titles[::-1])]


def differing_words(reader: Reader, title: str, other: str) -> list[tuple[str, bool]]:
    """`title` in pieces that join up to it again, each with whether `other` lacks it.

    Case, punctuation and the unit of an equal amount are no differences.
    """
    both = from_titles([title, other])
    reading, theirs = reader.read(both), reader.tokens(other)
    known, text, flags = set(theirs), "".join(theirs), reading["letters"][[0]].data
    if compare_facts(reading, np.array([0]), reading, np.array([1]))[0, AMOUNTS].max() == AGREE:
        kinds = flags[flags & STARTS > 0] & KIND
        known.update(
            token for token, kind in zip(reader.tokens(title), kinds, strict=True) if kind in (AMOUNT, UNIT)
        )
    listing, other_listing = reader.listings(both)
    clashing = {word for conflict in conflicts(listing, other_listing) for word in conflict.left.split()}

    def differs(piece: str) -> bool:
        if piece in clashing and piece.casefold() not in other.casefold().split():
            return True
        plain = "".join(tokens := reader.tokens(piece))
        inside = len(plain) >= _SHORTEST_INSIDE and not plain.isdigit() and plain in text
        return not inside and not known.issuperset(tokens)

    return [(piece, differs(piece)) for piece in _PIECES.split(title) if piece]
