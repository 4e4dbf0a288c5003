"""Why a pair was judged as it was, in the listings' own words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prodsim_core.comparison.alignment import FOUND, OF_AMOUNT, OF_BRAND, OF_COLUMN, OF_MODEL
from prodsim_core.comparison.network import Network
from prodsim_core.comparison.rounds import UNSTATED, evidence_of
from prodsim_core.comparison.shop import DESCRIPTION, TITLE
from prodsim_core.features.facts import Conflict, conflicts
from prodsim_core.features.reading import Listing
from prodsim_core.features.tokeniser import tokens_of
from prodsim_core.matching.barcodes import OTHER_BARCODE, SAME_BARCODE, STRAY_BARCODE
from prodsim_core.matching.judgement import Judged
from prodsim_core.matching.photos import OTHER_PHOTO, SAME_PHOTO, SIBLINGS_PHOTO, UNLIKE

_VARYING = {"contents", "pack", "measures", "colour", "size"}
_MOST_NAMED, _NOTABLE_SHARE = 2, 0.4
_SHORTEST_MODEL = 4


class Phrase(NamedTuple):
    """A word, a whole model number, or an amount with its unit."""

    text: str
    first: int
    end: int
    is_model: bool
    is_amount: bool


class _Side(NamedTuple):
    brand: str
    price: float
    has: list[tuple[float, Phrase]]
    """The phrases that the other listing has too, each with what it weighs for the pair."""
    lacks: list[tuple[float, Phrase]]
    """Those that only this one has, each with what it weighs against the pair."""


@dataclass(frozen=True)
class Reason:
    judged: Judged
    place: int
    left: _Side
    right: _Side
    conflicts: list[Conflict]

    @property
    def is_variant(self) -> bool:
        """Another size, colour or amount, under much the same name or with the same photo."""
        if not self.conflicts or any(conflict.fact not in _VARYING for conflict in self.conflicts):
            return False
        stated = " ".join(map(str, self.conflicts)).casefold()
        ours, theirs = (
            sum(not (phrase.is_amount or phrase.text.casefold() in stated) for _, phrase in side.lacks)
            for side in (self.left, self.right)
        )
        shared = sum(not phrase.is_amount for _, phrase in self.left.has)
        alike = shared >= max(2 * (ours + theirs) if ours and theirs else 1, 1)
        return self.judged.photos[self.place] in (SAME_PHOTO, SIBLINGS_PHOTO) or (
            alike and not self.judged.compared.other_brand[self.place]
        )

    def in_favour(self) -> str:
        if self.judged.barcodes[self.place] in (SAME_BARCODE, STRAY_BARCODE):
            return "same barcode"
        if self.judged.photos[self.place] in (SAME_PHOTO, SIBLINGS_PHOTO):
            return "same photo"
        if self._equal(TITLE):
            return "same title"
        models = [phrase.text for _, phrase in self.left.has if phrase.is_model]
        if models:
            return f"same model number {max(models, key=len)}"
        if not self.left.lacks and not self.right.lacks:
            return "same words"
        return (
            f"both say {_named(self.left.has, _MOST_NAMED + 1, 0)}" if self.left.has else "similar spelling"
        )

    def against(self) -> str:
        judged, place, left, right = self.judged, self.place, self.left, self.right
        if self.conflicts:
            return "; ".join(map(str, self.conflicts[:_MOST_NAMED]))
        if judged.barcodes[place] == STRAY_BARCODE:
            return "the titles have little in common"
        if judged.barcodes[place] == OTHER_BARCODE:
            return "different barcodes"
        if judged.compared.other_brand[place]:
            return f"different brands, {left.brand} against {right.brand}"
        if judged.photos[place] in (UNLIKE, OTHER_PHOTO) and not left.lacks and not right.lacks:
            return "the pictures differ"
        if judged.compared.alone[place] > 0 > judged.learnt[place]:
            return "another listing fits as well or better"
        if left.lacks and right.lacks:
            return f"{_named(left.lacks)} against {_named(right.lacks)}"
        if left.lacks or right.lacks:
            return f"only one says {_named(left.lacks or right.lacks)}"
        if abs(left.price - right.price) > 0:
            return f"a price of {left.price:,.2f} against {right.price:,.2f}"
        return "too little is stated to be sure" if self._equal(DESCRIPTION) else "the descriptions differ"

    def _equal(self, column: int) -> bool:
        survey = self.judged.compared.survey
        hashes = survey.listings.parts["identity"][:, column]
        return bool(hashes[survey.left[self.place]] == hashes[survey.right[self.place]])


def _named(
    weighed: list[tuple[float, Phrase]], most: int = _MOST_NAMED, share: float = _NOTABLE_SHARE
) -> str:
    """The weightiest, in the title's order. Neighbours are quoted together."""
    first, *others = sorted(weighed, reverse=True)[:most]
    chosen = [first[1], *(phrase for weight, phrase in others if weight >= share * first[0])]
    text, end = "", -1
    for phrase in sorted(chosen, key=lambda phrase: phrase.first):
        text, end = text + (" " if phrase.first == end else '", "' if text else '"') + phrase.text, phrase.end
    return text + '"'


class _Known(NamedTuple):
    """What a reason needs of one listing."""

    title: str
    brand: str
    price: float
    decimal: str
    stated: Listing | None


def reasons(judged: Judged, network: Network, places: np.ndarray, swapped: np.ndarray) -> Iterator[Reason]:
    """Each names the pair's left listing first, unless it is `swapped`."""
    compared, survey = judged.compared, judged.compared.survey
    evidence = evidence_of(survey, compared.lesson, places)
    weights = np.r_[0, np.cumsum(network.judge(evidence)[1], dtype=float)].tolist()
    offsets = evidence.offsets.tolist()
    lacking = np.r_[0, np.cumsum(evidence.words[:, FOUND] == 0)].tolist()
    numbers = np.column_stack([survey.left[places], survey.right[places]])
    known = _known(judged, np.unique(numbers), np.unique(numbers[compared.conflict[places]]))
    phrases: dict[int, list[Phrase]] = {}

    def side(number: int, start: int, end: int) -> _Side:
        if number not in phrases:
            phrases[number] = _phrases(known[number], evidence.words[start:end])
        has, lacks = [], []
        for phrase in phrases[number]:
            first, last = start + phrase.first, start + phrase.end
            if lacking[last] > lacking[first]:
                lacks.append((weights[first] - weights[last], phrase))
            else:
                has.append((weights[last] - weights[first], phrase))
        return _Side(known[number].brand, known[number].price, has, lacks)

    for pair, (place, both, swap) in enumerate(zip(places.tolist(), numbers.tolist(), swapped, strict=True)):
        order = (1, 0) if swap else (0, 1)
        left, right = (side(both[at], *offsets[2 * pair + at : 2 * pair + at + 2]) for at in order)
        ours, theirs = (known[both[at]].stated for at in order)
        found = conflicts(ours, theirs) if ours and theirs and compared.conflict[place] else []
        yield Reason(judged, place, left, right, [each for each in found if each.fact not in UNSTATED])


def _known(judged: Judged, numbers: np.ndarray, conflicting: np.ndarray) -> dict[int, _Known]:
    known: dict[int, _Known] = {}
    for foreign in False, True:
        own = numbers[judged.compared.survey.foreign[numbers] == foreign]
        if len(own):
            products, reader = judged.inquiry.products(own, foreign)
            needed = np.isin(own, conflicting)
            stated = dict(zip(own[needed].tolist(), reader.listings(products[needed]), strict=True))
            cells = zip(
                own.tolist(), *(products[name].tolist() for name in ("title", "brand", "price")), strict=True
            )
            for number, title, brand, price in cells:
                known[number] = _Known(title, brand, price, reader.numbers.decimal, stated.get(number))
    return known


def _phrases(listing: _Known, words: np.ndarray) -> list[Phrase]:
    """The title's, and the brand as one where only its column has it."""
    phrases: list[Phrase] = []
    columns = words[:, [OF_COLUMN, OF_MODEL, OF_AMOUNT]].tolist()
    for place, (token, (appended, model, amount)) in enumerate(
        zip(tokens_of(listing.title, listing.decimal), columns, strict=False)
    ):
        last = phrases[-1] if phrases else None
        if appended:
            break
        continues = last and ((model and last.is_model and token.glued) or (amount and last.is_amount))
        if last and (continues or token.text in ("+", "++", "#")):
            gap = token.mark if token.glued else " "
            phrases[-1] = last._replace(text=last.text + gap + token.written, end=place + 1)
        else:
            phrases.append(Phrase(token.written, place, place + 1, model > 0, amount > 0))
    phrases = [
        each._replace(is_model=False) if len(each.text) < _SHORTEST_MODEL else each for each in phrases
    ]
    brand = np.flatnonzero(words[:, OF_BRAND] & words[:, OF_COLUMN]).tolist()
    return phrases + ([Phrase(listing.brand, brand[0], brand[-1] + 1, False, False)] if brand else [])
