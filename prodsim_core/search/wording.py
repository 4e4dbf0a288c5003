"""What a shopper's words stand for in this catalog: typos mended, words split or joined, synonyms added."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from prodsim_core.features.terms import UNIT, spellings, term_of
from prodsim_core.features.word_lists import entries, word_list
from prodsim_core.search.keywords import Keywords, values_at

Synonyms = Sequence[Sequence[str]]
"""Groups of words or phrases that mean the same."""

_Meanings = dict[tuple[str, ...], dict[tuple[int, ...], float]]

_BUILT_IN = [entries(group) for group in word_list("synonyms")["groups"]]
_OWN_SYNONYM, _BUILT_IN_SYNONYM, _RESPELT = 1.0, 0.85, 0.9
_FIRST_UNSPACED, _HANGUL = "\u0e00", "\uac00"
# A word that this few products have may be a slip for another, as "chase" is for "chaise".
_RARE, _FAR_LIKELIER = 30, 5
_MOST_CANDIDATES = 8


@dataclass(frozen=True)
class Word:
    """A word of the query. A product has it if it has all the terms of one reading."""

    spelling: str
    readings: dict[tuple[int, ...], float] = field(default_factory=dict)
    """Terms -> how much they count."""


@dataclass(frozen=True)
class Wording:
    words: list[Word]
    corrected: str
    """The query as it was understood, if a word was changed."""

    @property
    def unknown(self) -> list[str]:
        return [word.spelling for word in self.words if not word.readings and word.spelling[0] != UNIT]


def understand(keywords: Keywords, text: str, synonyms: Synonyms = ()) -> Wording:
    typed, shown = spellings(text), text.lower()
    groups = [(group, _OWN_SYNONYM) for group in synonyms] + [
        (group, _BUILT_IN_SYNONYM) for group in _BUILT_IN
    ]
    meanings: _Meanings = {}
    for group, weight in groups[::-1]:
        phrases = [tuple(map(term_of, spellings(phrase))) for phrase in group]
        readings = {terms: weight for phrase in phrases if (terms := _numbers(keywords, phrase))}
        for phrase in phrases if readings else ():
            meanings.setdefault(phrase, {}).update(readings)

    words: list[Word] = []
    known = [word for word in typed if word[0] != UNIT and len(word) > 2 and keywords.uses(word)]
    while typed:
        phrases = [tuple(map(term_of, typed[:length])) for length in (3, 2, 1)]
        phrase = next((phrase for phrase in phrases if phrase in meanings), phrases[-1])
        own, typed = typed[: len(phrase)], typed[len(phrase) :]
        mended, context = own, [word for word in known if word not in own]
        if phrase not in meanings and typed and _belong_together(keywords, own[0], typed[0]):
            own = [*own, typed.pop(0)]
            mended = ["".join(own)]
        elif phrase not in meanings and not keywords.uses(own[0]):
            mended = _mended(keywords, own[0], context, is_last=not typed)
        shown = shown.replace(" ".join(own), " ".join(mended), 1)
        if len(mended) > len(own):
            words += [_word(keywords, [part], meanings, []) for part in mended]
        else:
            words.append(_word(keywords, mended, meanings, context))
    return Wording(words, shown if shown != text.lower() else "")


def _numbers(keywords: Keywords, terms: Sequence[str]) -> tuple[int, ...]:
    """Empty unless the catalog has them all."""
    numbers = tuple(keywords.numbers.get(term, -1) for term in terms)
    return () if -1 in numbers else numbers


def _word(keywords: Keywords, spelt: list[str], meanings: _Meanings, context: list[str]) -> Word:
    phrase, first = tuple(map(term_of, spelt)), spelt[0]
    readings = dict(meanings.get(phrase, {}))
    if own := _numbers(keywords, phrase):
        readings[own] = 1.0
    if len(spelt) == 1 and 0 < keywords.uses(first) <= _RARE and (context or keywords.uses(first) <= 2):
        meant = _likeliest(keywords, _near(keywords, first, 1), context)
        if meant and _fit(keywords, meant, context) >= _FAR_LIKELIER * max(
            _fit(keywords, first, context), 0.3
        ):
            readings.setdefault(_numbers(keywords, [term_of(meant)]), _RESPELT)
    # Scripts without spaces are indexed by pairs of characters.
    if len(first) == 1 and first >= _FIRST_UNSPACED:
        holding = keywords.words["spelling"].str.contains(first, regex=False)
        readings |= {(term,): 1.0 for term in keywords.terms[holding].tolist()}
    return Word(" ".join(spelt), readings)


def _belong_together(keywords: Keywords, one: str, other: str) -> bool:
    """As with "air less" and "i phone"."""
    if not (one + other).isalpha() or one >= _FIRST_UNSPACED:
        return False
    return keywords.uses(one + other) > min(keywords.uses(one), keywords.uses(other))


def _mended(keywords: Keywords, word: str, context: list[str], is_last: bool) -> list[str]:
    """A word that the catalog lacks: one slip away, two words run together, two slips away, or unfinished."""
    if not word.isalpha() or _FIRST_UNSPACED <= word < _HANGUL or len(word) < 3:
        return [word]
    if meant := _likeliest(keywords, _near(keywords, word, 1), context):
        return [meant]
    halves = [[word[:cut], word[cut:]] for cut in range(3, len(word) - 2)]
    if halves and _together(keywords, *(best := max(halves, key=lambda two: _together(keywords, *two)))):
        return best
    if len(word) >= (5 if context else 8) and (
        meant := _likeliest(keywords, _near(keywords, word, 2), context)
    ):
        return [meant]
    begun = keywords.words[keywords.words["spelling"].str.startswith(word) & is_last]
    return [_likeliest(keywords, begun, context) or word]


def _near(keywords: Keywords, word: str, slips: int) -> pd.DataFrame:
    """The other words within so many slips. People seldom miss the first letter."""
    near = keywords.words[
        keywords.words["spelling"].str.startswith(word[0]) & (len(word) > 3 and word.isalpha())
    ]
    written = near["spelling"].tolist()
    distances = cdist([word], written, scorer=OSA.distance, score_cutoff=slips)[0]
    near = near[(distances <= slips) & (near["stem"] != term_of(word))]
    # "sofa" is no misspelt "soft": in a short word only a swap, a doubled letter or a gap passes.
    return near.loc[[max(len(word), len(other)) > 4 or set(other) == set(word) for other in near["spelling"]]]


def _likeliest(keywords: Keywords, candidates: pd.DataFrame, context: list[str]) -> str:
    """ "" if none ever stands with the query's other words."""
    commonest = candidates.nlargest(_MOST_CANDIDATES, "uses")["spelling"].tolist()
    fits = [_fit(keywords, word, context) for word in commonest]
    return str(commonest[np.argmax(fits)]) if any(fits) else ""


def _fit(keywords: Keywords, word: str, context: list[str]) -> float:
    if not context:
        return keywords.uses(word)
    counts = np.array([_together(keywords, word, other) for other in context])
    return float(np.expm1(np.log1p(counts).mean()))


def _together(keywords: Keywords, one: str, other: str) -> int:
    """How many products have both."""
    numbers = _numbers(keywords, [term_of(one), term_of(other)])
    if not numbers:
        return 0
    few, many = sorted((keywords.holding(number) for number in numbers), key=lambda holding: len(holding[0]))
    return int(np.count_nonzero(values_at(*many, few[0])))
