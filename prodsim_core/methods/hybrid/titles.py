"""The parts of an encoding that tell whether two titles name one product."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import vstack

from prodsim_core.methods.hybrid.features import CODES, HASH_BITS, JOINS, title_features
from prodsim_core.methods.hybrid.graph import NO_TITLE, Graph
from prodsim_core.methods.hybrid.layout import NEUTRAL, lay_out
from prodsim_core.methods.hybrid.lexicon import Lexicon
from prodsim_core.methods.hybrid.spelling import Spelling, spelt
from prodsim_core.methods.hybrid.vocabulary import FeatureTable
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Encoding, stacked
from prodsim_core.vectors.postings import entry_rows

# The columns of the part "unseen": the title has a feature that the catalog lacks; it is inside one word.
ANYTHING_UNSEEN, SPELLING_UNSEEN = range(2)


def distinct_titles(titles: Iterable[str]) -> list[str]:
    """One title for each sequence of atoms, in the order of the graph, whatever the order of the file."""
    written = sorted(set(titles))
    _, firsts = np.unique(_hashes(written), return_index=True)
    return [written[first] for first in firsts]


def _hashes(titles: Sequence[str]) -> np.ndarray:
    return np.concatenate([batch.title_hashes() for batch in spelt(titles)])


@dataclass(frozen=True)
class TitleEncoder:
    lexicon: Lexicon
    graph: Graph
    word_statistics: np.ndarray
    """Atoms × (steadiness, contrast); see `word_statistics`. The last row is for atoms that the catalog lacks."""
    added: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The keys of the features that updates brought. They stay in the spare columns, so no vector changes."""

    @classmethod
    def fit(cls, titles: Sequence[str], progress: Progress) -> "TitleEncoder":
        """`titles` come from `distinct_titles`. The word statistics start out neutral."""
        lexicon = Lexicon(FeatureTable.of(map(title_features, spelt(titles))), len(titles))
        progress("Hybrid: reading the titles", 0.5)
        vectors = vstack([lexicon.vectors(batch) for batch in spelt(titles)], format="csr")
        progress("Hybrid: reading the titles", 1.0)
        atoms = np.searchsorted(lexicon.vocabulary.keys, JOINS << HASH_BITS)
        word_statistics = np.full((atoms + 1, 2), NEUTRAL, dtype=np.uint8)
        return cls(lexicon, Graph.of(_hashes(titles), vectors, progress), word_statistics)

    def with_features_of(self, titles: Sequence[str]) -> "TitleEncoder":
        vocabulary = self.lexicon.vocabulary
        keys = np.unique(
            np.concatenate([self.added, *(title_features(batch).keys for batch in spelt(titles))])
        )
        return replace(self, added=keys[vocabulary.columns(keys) >= len(vocabulary)])

    def has_added_feature(self, spelling: Spelling) -> np.ndarray:
        if not len(self.added):
            return np.zeros(spelling.count, dtype=bool)
        features = title_features(spelling)
        found = self.added.take(np.searchsorted(self.added, features.keys), mode="clip") == features.keys
        return np.bincount(features.rows[found], minlength=spelling.count) > 0

    def encode(self, titles: Sequence[str]) -> Encoding:
        return stacked([self.encode_spelt(batch) for batch in spelt(titles)])

    def encode_spelt(self, spelling: Spelling) -> Encoding:
        sparse = self.lexicon.vectors(spelling)
        places = self.graph.places_of(spelling.title_hashes())
        around = self.graph.around(places, sparse)
        vocabulary = self.lexicon.vocabulary
        new = np.flatnonzero(sparse.indices >= len(vocabulary))
        rows, blocks = entry_rows(sparse)[new], vocabulary.blocks_at(sparse.indices[new])
        unseen = np.zeros((spelling.count, 2), dtype=np.uint8)
        unseen[rows, ANYTHING_UNSEEN] = 1
        unseen[rows[(blocks != JOINS) & (blocks != CODES)], SPELLING_UNSEEN] = 1
        known = np.diff(sparse.indptr) > np.bincount(rows, minlength=spelling.count)
        parts = {
            "sparse": sparse,
            "unseen": unseen,
            "places": np.column_stack([places, around.places]),
            "closeness": around.closeness,
            **lay_out(spelling, self.lexicon, self.word_statistics, places == NO_TITLE),
        }
        return Encoding(known if known.all() else known | self.has_added_feature(spelling), parts)
