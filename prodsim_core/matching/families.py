"""The words of a listing's look-alikes. A word that some of them have and some lack is what tells them apart."""

from dataclasses import dataclass

import numpy as np

from prodsim_core.features.attributes import LONGEST_TITLE
from prodsim_core.features.word_lists import fold
from prodsim_core.matching.sources import Sources
from prodsim_core.matching.words import split_words

RELATIVES = 7


@dataclass(frozen=True)
class Families:
    """For each listing of a batch. A bit stands for one of its nearest titles, the lowest for the nearest."""

    words: list[dict[str, int]]
    """The relatives that have a word."""
    others: np.ndarray
    """For every pair's left listing, and then every right one: its relatives but the pair's other listing."""

    @classmethod
    def of(
        cls, sources: Sources, relatives: np.ndarray, numbers: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> "Families":
        """`relatives` has a row for each of the listings `numbers`, filled up with -1."""
        distinct = np.unique(relatives[relatives >= 0])
        titles = (
            set(split_words(fold(title[:LONGEST_TITLE]))) for title in sources.titles.take(distinct).tolist()
        )
        words_of = dict(zip(distinct.tolist(), titles, strict=True))
        words = []
        for near in relatives.tolist():
            bits: dict[str, int] = {}
            for place, relative in enumerate(near):
                for word in words_of.get(relative, ()):
                    bits[word] = bits.get(word, 0) | 1 << place
            words.append(bits)
        near = relatives[np.r_[left, right]]
        others = (near >= 0) & (near != numbers[np.r_[right, left], None])
        return cls(words, others @ (1 << np.arange(RELATIVES)))
