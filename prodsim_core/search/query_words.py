"""What a shopper's words stand for in this catalog: typos mended, words split or joined, synonyms added."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from prodsim_core.features.language import stems
from prodsim_core.features.tokeniser import fold, is_unspaced
from prodsim_core.indexes.keywords import Keywords, remembered
from prodsim_core.search.compounds import compounds_of, parts_of

Synonyms = Sequence[Sequence[str]]
"""Groups of words or phrases that mean the same."""

_Meanings = dict[tuple[str, ...], dict[str, float]]
"""A phrase's stems -> the phrases that mean the same, and how much each counts."""

_OWN_SYNONYM, _BUILT_IN_SYNONYM, _RESPELT = 1.0, 0.85, 0.9
_JOINED, _KIND_OF, _MADE_OF = 0.95, 0.95, 0.6
# A word that this few products have may be a slip for another, as "chase" is for "chaise".
_RARE, _FAR_LIKELIER = 30, 5
_MOST_CANDIDATES, _MOST_REWORDINGS = 8, 8


@dataclass(frozen=True)
class Word:
    """A word of the query. A product has it if it has all the terms of one reading."""

    spelling: str
    readings: dict[tuple[int, ...], float] = field(default_factory=dict)
    """Terms -> how much they count."""
    is_unit: bool = False

    @property
    def terms(self) -> list[int]:
        """Those that name the thing itself: "tomatensoep" is not among those of "tomaten"."""
        return [term for terms, weight in self.readings.items() if weight > _MADE_OF for term in terms]


@dataclass(frozen=True)
class Wording:
    words: list[Word]
    corrected: str
    """The query as it was understood, if a word was changed."""

    @property
    def unknown(self) -> list[str]:
        return [word.spelling for word in self.words if not word.readings and not word.is_unit]


def typed_words(keywords: Keywords, text: str) -> list[tuple[str, str]]:
    """Each with the unit that it names, or "". The x of "4 ft x 8 ft" is left out."""
    lists, words, after_amount = keywords.reader.lists, [("", "")], False
    for word in keywords.split(text):
        if not (after_amount and word in lists["times"] and word not in lists["unit"]):
            unit = lists["unit"].get(word, "") if words[-1][0][:1].isdigit() else ""
            words.append((word, unit))
            after_amount = bool(unit) or word[0].isdigit()
    return words[1:]


def understand(keywords: Keywords, text: str, synonyms: Synonyms = ()) -> Wording:
    typed, units = (list(each) for each in zip(*typed_words(keywords, text), strict=True))
    meanings, shown = _meanings(keywords, tuple(map(tuple, synonyms))), " ".join(map(fold, text.split()))
    as_typed, stemmed = shown, stems(typed, keywords.reader.language)
    known = [
        word
        for word, unit in zip(typed, units, strict=True)
        if not unit and len(word) > 2 and keywords.uses(word)
    ]
    words: list[Word] = []
    place = 0
    while place < len(typed):
        if units[place]:
            words.append(Word(typed[place], dict(_unit_readings(keywords, units[place])), is_unit=True))
            place += 1
            continue
        length = _synonym_length(meanings, stemmed[place:])
        own = mended = typed[place : place + max(length, 1)]
        context, following = [word for word in known if word not in own], typed[place + 1 : place + 2]
        if not length and following and _belong_together(keywords, own[0], following[0]):
            own = own + following
            mended = ["".join(own)]
        elif not length and not keywords.uses(own[0]):
            mended = _mended(keywords, own[0], context, is_last=not following)
        place += len(own)
        shown = shown.replace(" ".join(own), " ".join(mended), 1)
        if len(mended) > len(own):
            words += [_word(keywords, [part], meanings, []) for part in mended]
        else:
            words.append(_word(keywords, mended, meanings, context))
    for one, other in pairwise(words):
        if (whole := keywords.terms_of([one.spelling + other.spelling]))[0] >= 0 and one.spelling.isalpha():
            one.readings[whole] = other.readings[whole] = _JOINED
    return Wording(words, shown if shown != as_typed else "")


def rewordings(keywords: Keywords, text: str, synonyms: Synonyms) -> list[str]:
    """A longer text with one of its phrases swapped for a synonym that the catalog has, in each of several ways.

    A built-in synonym stands in only for words that the catalog lacks.
    """
    typed, meanings = keywords.reader.tokens(text), _meanings(keywords, tuple(map(tuple, synonyms)))
    stemmed, found = stems(typed, keywords.reader.language), []
    for place in range(len(typed)):
        end = place + _synonym_length(meanings, stemmed[place:])
        lacking = -1 in keywords.terms_of(typed[place:end])
        for phrase, weight in meanings.get(tuple(stemmed[place:end]), {}).items():
            if lacking or weight == _OWN_SYNONYM:
                found.append(" ".join([*typed[:place], phrase, *typed[end:]]))
    return found[:_MOST_REWORDINGS]


@remembered(4)
def _meanings(keywords: Keywords, own: tuple[tuple[str, ...], ...]) -> _Meanings:
    meanings: _Meanings = {}
    colours = keywords.reader.lists.get("colour", {})
    built_in = [
        [word for word in colours if colours[word] == colour] for colour in dict.fromkeys(colours.values())
    ]
    for groups, weight in ((built_in + keywords.reader.synonyms, _BUILT_IN_SYNONYM), (own, _OWN_SYNONYM)):
        for group in groups:
            stemmed = {
                phrase: tuple(stems(keywords.split(phrase), keywords.reader.language)) for phrase in group
            }
            used = [
                phrase for phrase in group if stemmed[phrase] and _reading(keywords, keywords.split(phrase))
            ]
            for key in filter(None, stemmed.values()) if used else ():
                meanings.setdefault(key, {}).update(
                    {phrase: weight for phrase in used if stemmed[phrase] != key}
                )
    return meanings


def _synonym_length(meanings: _Meanings, stemmed: list[str]) -> int:
    """Of the longest phrase with synonyms that these words begin with."""
    return next((length for length in range(len(stemmed), 0, -1) if tuple(stemmed[:length]) in meanings), 0)


def _reading(keywords: Keywords, words: Sequence[str]) -> tuple[int, ...]:
    """Empty unless the catalog has them all."""
    terms = keywords.terms_of(words)
    return () if -1 in terms else terms


@remembered(200)
def _unit_readings(keywords: Keywords, unit: str) -> dict[tuple[int, ...], float]:
    names = (name for name, meant in keywords.reader.lists["unit"].items() if meant == unit)
    return {terms: 1.0 for name in names if (terms := _reading(keywords, name.split()))}


def _word(keywords: Keywords, spelt: list[str], meanings: _Meanings, context: list[str]) -> Word:
    first, own = spelt[0], _reading(keywords, spelt)
    readings: dict[tuple[int, ...], float] = {}
    if len(own) == 1:
        kinds, others = compounds_of(keywords, own[0])
        readings = {(term,): _MADE_OF for term in others} | {(term,): _KIND_OF for term in kinds}
        if parts := parts_of(keywords, first):
            readings[_reading(keywords, parts)] = _JOINED
    synonyms = meanings.get(tuple(stems(spelt, keywords.reader.language)), {})
    readings |= {_reading(keywords, keywords.split(phrase)): weight for phrase, weight in synonyms.items()}
    if own:
        readings[own] = 1.0
    if len(spelt) == 1 and 0 < keywords.uses(first) <= _RARE and (context or keywords.uses(first) <= 2):
        meant = _likeliest(keywords, _near(keywords, first, 1), context)
        if meant and _fit(keywords, meant, context) >= _FAR_LIKELIER * max(
            _fit(keywords, first, context), 0.3
        ):
            readings.setdefault(_reading(keywords, [meant]), _RESPELT)
    # Scripts without spaces are indexed by pairs of characters.
    if len(first) == 1 and is_unspaced(first):
        holding = np.append(keywords.beginning(first), keywords.ending(first))
        readings |= {(term,): 1.0 for term in keywords.terms[holding].tolist()}
    return Word(" ".join(spelt), readings)


def _belong_together(keywords: Keywords, one: str, other: str) -> bool:
    """As with "air less" and "i phone"."""
    if not (one + other).isalpha() or is_unspaced(one):
        return False
    return keywords.uses(one + other) > min(keywords.uses(one), keywords.uses(other))


def _mended(keywords: Keywords, word: str, context: list[str], is_last: bool) -> list[str]:
    """A word that the catalog lacks: one slip away, two words run together, two slips away, or unfinished."""
    if not word.isalpha() or is_unspaced(word) or len(word) < 3:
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
    begun = _likeliest(keywords, keywords.beginning(word).tolist(), context) if is_last else ""
    return [begun] if begun else list(parts_of(keywords, word) or [word])


def _near(keywords: Keywords, word: str, slips: int) -> list[int]:
    """The places of the other words within so many slips. People seldom miss the first letter."""
    places = keywords.beginning(word[0])
    if len(word) <= 3 or not word.isalpha() or not len(places):
        return []
    written, own = keywords.spellings[places[0] : places[-1] + 1], keywords.terms_of([word])[0]
    near = extract(word, written, scorer=OSA.distance, score_cutoff=slips, limit=None)
    # "sofa" is no misspelt "soft": in a short word only a swap, a doubled letter or a gap passes.
    return [
        places[place]
        for other, _, place in near
        if keywords.terms[places[place]] != own
        and (max(len(word), len(other)) > 4 or set(other) == set(word))
    ]


def _likeliest(keywords: Keywords, places: list[int], context: list[str]) -> str:
    """ "" if none ever stands with the query's other words."""
    order = np.argsort(-keywords.frequencies[places], kind="stable")[:_MOST_CANDIDATES]
    commonest = [keywords.spellings[places[each]] for each in order]
    fits = [_fit(keywords, word, context) for word in commonest]
    return commonest[np.argmax(fits)] if any(fits) else ""


def _fit(keywords: Keywords, word: str, context: list[str]) -> float:
    if not context:
        return keywords.uses(word)
    counts = np.array([_together(keywords, word, other) for other in context])
    return float(np.expm1(np.log1p(counts).mean()))


def _together(keywords: Keywords, one: str, other: str) -> int:
    """How many products have both."""
    terms = _reading(keywords, [one, other])
    return len(keywords.holding_all(terms).rows) if terms else 0
