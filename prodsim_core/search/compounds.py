"""Compound words, split by the catalog's own words: "trostomaten" are tomatoes, and "tomatensoep" is a soup."""

import numpy as np

from prodsim_core.indexes.keywords import Keywords, remembered

_SHORTEST_PART, _MOST_COMPOUNDS = 3, 60
_LONGEST_LINK = 2
"""Letters between the parts, as the s of "varkensvlees"."""


@remembered(20_000)
def parts_of(keywords: Keywords, word: str) -> tuple[str, ...]:
    """Two words, or none. As in Koehn and Knight's method, the parts must be commoner than the whole."""
    best = float(keywords.uses(word))
    parts: tuple[str, ...] = ()
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1) if word.isalpha() else ():
        if keywords.place(last := word[cut:]) < 0:
            continue
        for end in (
            range(cut, max(cut - _LONGEST_LINK, _SHORTEST_PART + 1) - 1, -1)
            if cut > _SHORTEST_PART
            else (cut,)
        ):
            first = word[:end]
            if (
                keywords.place(first) >= 0
                and (usual := np.sqrt(keywords.uses(first) * keywords.uses(last))) > best
            ):
                best, parts = usual, (first, last)
    return parts


@remembered(5_000)
def compounds_of(keywords: Keywords, term: int) -> tuple[list[int], list[int]]:
    """The terms of the compounds that end in this one, and so are a kind of it; and of those that begin with it."""
    forms = [keywords.spellings[place] for place in np.flatnonzero(keywords.terms == term).tolist()]
    forms = [form for form in forms if len(form) >= _SHORTEST_PART and form.isalpha()]
    found: tuple[list[int], list[int]] = [], []
    for terms, around, side in zip(found, (keywords.ending, keywords.beginning), (1, 0), strict=True):
        places = np.unique(np.concatenate([np.empty(0, dtype=np.int64), *map(around, forms)]))
        places = places[keywords.terms[places] != term]
        for place in places[
            np.argsort(-keywords.frequencies[places], kind="stable")[:_MOST_COMPOUNDS]
        ].tolist():
            word = keywords.spellings[place]
            parts = parts_of(keywords, word)
            shortest = min(len(form) for form in forms if form in word)
            # Two long parts are no chance, though the catalog may never write "mineraal" alone.
            is_long = (
                min(shortest, len(word) - max(len(form) for form in forms if form in word)) > _SHORTEST_PART
            )
            if is_long or (parts and keywords.terms[keywords.place(parts[side])] == term):
                terms.append(int(keywords.terms[place]))
    return found
