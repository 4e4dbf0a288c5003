"""Products to the parts of their encoding."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import issparse, vstack

from prodsim_core.methods.contract import Training
from prodsim_core.methods.hybrid.features import HASH_BITS, JOINS, title_features
from prodsim_core.methods.hybrid.graph import NO_TITLE, Graph
from prodsim_core.methods.hybrid.kinds import MOST_PRODUCTS, NARROW, Kinds, Reader
from prodsim_core.methods.hybrid.layout import lay_out
from prodsim_core.methods.hybrid.lexicon import Lexicon
from prodsim_core.methods.hybrid.spelling import TITLES_AT_ONCE, Spelling, mixed, spelt
from prodsim_core.methods.hybrid.vocabulary import Vocabulary
from prodsim_core.text import title_key
from prodsim_core.vectors.encoding import Encoding, Matrix, unit_rows
from prodsim_core.vectors.postings import entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

# The columns of the part "identity"; 0 where a product has none.
EXACT_TITLE, SAME_ATOMS, BRAND, CATEGORY = range(4)
SKETCH = 40
_SKETCH_SHARE = 0.3
_STEADINESS_SAMPLE = 200_000


def text_hashes(texts: pd.Series) -> np.ndarray:
    """Equal for names that differ only in case, spacing or punctuation; 0 for an empty one."""
    codes, distinct = pd.factorize(texts)
    keys = np.array([title_key(text).replace(" ", "") for text in distinct.tolist()], dtype=object)
    return np.where(keys == "", np.uint64(0), pd.util.hash_array(keys, categorize=False))[codes]


def _steadiness(graph: Graph, vocabulary: Vocabulary) -> np.ndarray:
    """For each atom, 0 to 255: how often a title that has it shares it with its nearest titles.

    A brand or a size is kept from one listing of a product to the next; "new" and "free shipping" are not.
    The last entry is for atoms that the catalog lacks.
    """
    width = int(np.searchsorted(vocabulary.keys, JOINS << HASH_BITS))
    rows, slots = np.nonzero(graph.neighbours[:_STEADINESS_SAMPLE, :3] != NO_TITLE)
    weights = np.minimum(graph.closeness[rows, slots], 1) ** 2
    atoms = (graph.vectors[:, :width] > 0).astype(np.float32)
    had = weights @ atoms[rows]
    kept = weights @ atoms[rows].multiply(atoms[graph.neighbours[rows, slots]])
    return np.rint(255 * np.append((kept + 0.25) / (had + 0.5), 0.5)).astype(np.uint8)


@dataclass(frozen=True)
class Encoder:
    lexicon: Lexicon
    graph: Graph
    steadiness: np.ndarray
    kinds: Kinds

    @classmethod
    def fit(cls, training: Training) -> "Encoder":
        products, progress = training.products, training.progress
        progress("Hybrid: reading the titles", 0.0)
        # Sorted, so that the order of the file's rows changes nothing.
        written = sorted(set(products["title"].tolist()))
        hashes, firsts = np.unique(
            np.concatenate([b.title_hashes() for b in spelt(written)]), return_index=True
        )
        titles = [written[first] for first in firsts]
        progress("Hybrid: reading the titles", 0.2)
        lexicon = Lexicon(Vocabulary.of(map(title_features, spelt(titles))), len(titles))
        progress("Hybrid: reading the titles", 0.6)
        graph = Graph.of(hashes, vstack(list(map(lexicon.vectors, spelt(titles))), format="csr"), progress)

        progress("Hybrid: learning kinds of product", 0.0)
        rng = np.random.default_rng(training.settings.seed)
        rows = rng.permutation(len(products))[:MOST_PRODUCTS]
        sample = products[["title", "description", "category"]].take(rows)
        kinds = Kinds.fit(sample, sample["category"].mask(training.held_out[rows], ""), rng)
        progress("Hybrid: learning kinds of product", 1.0)
        return cls(lexicon, graph, _steadiness(graph, lexicon.vocabulary), kinds)

    def encode(self, products: pd.DataFrame) -> Encoding:
        starts = range(0, max(len(products), 1), TITLES_AT_ONCE)
        batches = [self._parts(products.iloc[start : start + TITLES_AT_ONCE]) for start in starts]
        parts = {
            name: vstack([batch[name] for batch in batches], format="csr")
            if issparse(part)
            else np.concatenate([batch[name] for batch in batches])
            for name, part in batches[0].items()
        }
        return Encoding(parts.pop("known"), parts)

    def _parts(self, products: pd.DataFrame) -> dict[str, Matrix]:
        titles = products["title"].tolist()
        spelling = Spelling(titles)
        sparse, hashes = self.lexicon.vectors(spelling), spelling.title_hashes()
        places = self.graph.places_of(hashes)
        around = self.graph.around(places, sparse)
        kinds = self.kinds.vectors(spelling, products)
        familiar = self.lexicon.vocabulary.counts_at(sparse.indices)
        exact = pd.util.hash_array(np.array(titles, dtype=object), categorize=False)
        identity = [exact, hashes, text_hashes(products["brand"]), text_hashes(products["category"])]
        prices = products["price"].to_numpy(dtype=np.float64)
        return {
            "known": np.bincount(entry_rows(sparse), familiar, len(titles)) > 0,
            "sparse": sparse,
            "dense": self._dense(kinds, sparse, familiar),
            "kind": np.rint(127 * kinds).astype(np.int8),
            "identity": np.column_stack(identity).view(np.int64),
            "log_price": np.log(np.where(prices > 0, prices, np.nan)).astype(np.float32)[:, None],
            "places": np.column_stack([places, around.places]),
            "closeness": around.closeness,
            **lay_out(spelling, self.lexicon, self.steadiness, places == NO_TITLE),
        }

    def _dense(self, kinds: np.ndarray, sparse: Matrix, counts: np.ndarray) -> np.ndarray:
        """The kind, narrowed, then a random sketch of the spelling that keeps near-duplicates together."""
        narrowed = np.zeros((len(kinds), NARROW), dtype=np.float32)
        narrowed[:, : self.kinds.narrowing.shape[1]] = unit_rows(kinds @ self.kinds.narrowing)
        draws = (mixed(sparse.indices.astype(np.uint64), 1) % np.uint64(2 * SKETCH)).astype(np.int64)
        values = sparse.data * np.where(counts > 1, 1, 0.3)
        sums = np.bincount(entry_rows(sparse) * 2 * SKETCH + draws, values, len(kinds) * 2 * SKETCH)
        sketch = unit_rows(np.diff(sums.reshape(-1, SKETCH, 2))[:, :, 0])
        return unit_rows(np.hstack([narrowed * (1 - _SKETCH_SHARE) ** 0.5, sketch * _SKETCH_SHARE**0.5]))

    def save(self, folder: Path) -> None:
        kinds, words = self.kinds, self.lexicon.vocabulary
        arrays = {
            **vars(self.graph),
            **{"keys": words.keys, "counts": words.counts, "steadiness": self.steadiness},
            **{"kind_keys": kinds.reader.vocabulary.keys, "kind_counts": kinds.reader.vocabulary.counts},
            **{"importance": kinds.reader.importance, "weights": kinds.weights},
            **{"priors": kinds.priors, "narrowing": kinds.narrowing},
        }
        save_parts(folder, [arrays])
        facts = {"classes": kinds.classes, "topic_share": kinds.topic_share}
        (folder / "kinds.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Encoder":
        arrays = load_parts(folder)
        facts = json.loads((folder / "kinds.json").read_text(encoding="utf-8"))
        graph = Graph(**{name: arrays[name] for name in Graph.__annotations__})
        reader = Reader(Vocabulary(arrays["kind_keys"], arrays["kind_counts"]), arrays["importance"])
        kinds = Kinds(
            reader, arrays["weights"], priors=arrays["priors"], narrowing=arrays["narrowing"], **facts
        )
        lexicon = Lexicon(Vocabulary(arrays["keys"], arrays["counts"]), len(graph.hashes))
        return cls(lexicon, graph, arrays["steadiness"], kinds)
