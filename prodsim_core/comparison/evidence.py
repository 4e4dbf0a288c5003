"""What speaks for and against two listings being one product, as numbers."""

from dataclasses import dataclass

import numpy as np

from prodsim_core.comparison.alignment import LEARNT_BYTES, Listings, align
from prodsim_core.comparison.graph import standings
from prodsim_core.comparison.shop import BRAND, CATEGORY, DESCRIPTION, WORD_BYTES, WORDING
from prodsim_core.features.facts import compare_facts
from prodsim_core.features.statements import AGREE, AMOUNTS, CONFLICT, FACTS, ONE_SIDED
from prodsim_core.runtime.compiled import ragged
from prodsim_core.vectors.encoding import Encoding, Pairs, stacked

_TRAITS = [list(FACTS).index(name) for name in ("colour", "size")]
# No public set has barcodes to learn from, so they are weighed apart.
_LEARNT_FACTS = [place for place, name in enumerate(FACTS) if name != "barcode"]
_FIELDS = [WORDING, BRAND, CATEGORY, DESCRIPTION]
_PARTS = ("letters", "words", "facts", "described", "relatives", "places", "closeness", "identity")
SETTING_COLUMNS = 15
"""What the decision adds about each pair: what sort of shops these are, and what they taught about its columns."""


@dataclass(frozen=True)
class LearntWords:
    """What probable twins taught about each word of some listings."""

    foreign: np.ndarray
    """For each listing, whether it is another shop's."""
    learnt: np.ndarray
    synonyms: np.ndarray

    @classmethod
    def unknown(cls, foreign: np.ndarray) -> "LearntWords":
        return cls(foreign, np.empty((0, LEARNT_BYTES), dtype=np.uint8), np.empty(0, dtype=np.int32))


@dataclass(frozen=True)
class Evidence:
    words: np.ndarray
    """A row for each word of each pair's left title and right title."""
    offsets: np.ndarray
    sides: np.ndarray
    """Pairs × 2 × columns."""
    both: np.ndarray
    """The order of the two listings does not matter to these."""
    found: np.ndarray
    """Pairs × 2: a bit for each word that the other listing has."""
    facts: np.ndarray


def compared_parts(encoding: Encoding, *more: str) -> Encoding:
    return Encoding(encoding.known, {name: encoding.parts[name] for name in (*_PARTS, *more)})


def side_by_side(pairs: Pairs) -> tuple[Encoding, np.ndarray, np.ndarray]:
    """The pairs' listings in one encoding, and their two sides' rows in it."""
    (asking, left), (found, right) = (
        np.unique(rows, return_inverse=True) for rows in (pairs.query_rows, pairs.candidate_rows)
    )
    sides = compared_parts(pairs.queries).take(asking), compared_parts(pairs.candidates).take(found)
    return stacked(sides), left, right + len(asking)


def gather_evidence(
    listings: Encoding,
    left: np.ndarray,
    right: np.ndarray,
    overlap: np.ndarray,
    wording: LearntWords | None = None,
    setting: np.ndarray | None = None,
) -> Evidence:
    parts, wording = listings.parts, wording or LearntWords.unknown(np.zeros(len(listings), dtype=bool))
    facts = compare_facts(parts, left, parts, right, one_shop=not wording.foreign.any())
    words = ragged(parts["words"])
    aligned = Listings(
        *(ragged(parts["letters"]), words.offsets, parts["described"], parts["relatives"], parts["places"]),
        *(wording.foreign, words.keys, words.values.view(np.uint8).reshape(-1, len(WORD_BYTES))),
        *(wording.learnt, wording.synonyms),
    )
    outcomes = np.column_stack([facts[:, columns].max(axis=1) for columns in (AMOUNTS, _TRAITS)])
    table, offsets, found = align(aligned, left, right, outcomes)
    ours, theirs = (parts["identity"][rows][:, _FIELDS] for rows in (left, right))
    stated = (ours != 0) & (theirs != 0)
    marks = [parts["described"].view(np.uint64)[rows] for rows in (left, right)]
    shared, either = (
        np.bitwise_count(bits).sum(axis=1) for bits in (marks[0] & marks[1], marks[0] | marks[1])
    )
    both = [
        overlap,
        shared / (either + 1),
        stated & (ours == theirs),
        stated & (ours != theirs),
        *(facts[:, _LEARNT_FACTS] == outcome for outcome in (ONE_SIDED, AGREE, CONFLICT)),
        np.zeros((len(left), SETTING_COLUMNS)) if setting is None else setting,
    ]
    sides = standings(parts["places"], parts["closeness"], left, right, overlap)
    return Evidence(table, offsets, sides, np.column_stack(both).astype(np.float32), found, facts)
