"""Products to the parts of their encoding."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.methods.contract import Training
from prodsim_core.methods.hybrid.graph import Graph
from prodsim_core.methods.hybrid.kinds import MOST_PRODUCTS, NARROW, KindFeatures, Kinds
from prodsim_core.methods.hybrid.lexicon import Lexicon
from prodsim_core.methods.hybrid.matcher import Matcher
from prodsim_core.methods.hybrid.spelling import TITLES_AT_ONCE, Spelling, mixed
from prodsim_core.methods.hybrid.titles import TitleEncoder, distinct_titles
from prodsim_core.methods.hybrid.vocabulary import FeatureTable
from prodsim_core.methods.hybrid.word_statistics import with_contrast, with_steadiness
from prodsim_core.vectors.encoding import Encoding, Matrix, stacked, unit_rows
from prodsim_core.vectors.postings import entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

INPUTS = ["title", "description", "brand", "category", "price"]
# The columns of the part "identity": hashes, or 0 where a product has no such field.
EXACT_TITLE, SAME_ATOMS, BRAND, CATEGORY = range(4)
SKETCH = 40
_SKETCH_SHARE = 0.3


def name_hashes(names: pd.Series) -> np.ndarray:
    """Equal for names that differ only in case, accents, spacing or punctuation; 0 for an empty one."""
    codes, distinct = pd.factorize(names)
    spelling = Spelling(distinct.tolist())
    return np.where(np.diff(spelling.offsets) > 0, spelling.title_hashes(), np.uint64(0))[codes].view(
        np.int64
    )


def log_prices(products: pd.DataFrame) -> np.ndarray:
    prices = products["price"].to_numpy(dtype=np.float64)
    return np.log(np.where(prices > 0, prices, np.nan)).astype(np.float32)


@dataclass(frozen=True)
class HybridEncoder:
    titles: TitleEncoder
    kinds: Kinds

    @classmethod
    def fit(cls, training: Training, first_pass: Matcher) -> "HybridEncoder":
        products, progress = training.products, training.progress
        rng = np.random.default_rng(training.settings.seed)
        rows = rng.permutation(len(products))[:MOST_PRODUCTS]
        sample = products[["title", "description", "category"]].take(rows)
        with ThreadPoolExecutor(1) as thread:
            kinds = thread.submit(
                Kinds.fit, sample, sample["category"].mask(training.held_out[rows], ""), rng
            )
            progress("Hybrid: reading the titles", 0.0)
            distinct = distinct_titles(products["title"].tolist())
            titles = TitleEncoder.fit(distinct, progress)
            progress("Hybrid: learning which words matter", 0.0)
            encoder = cls(with_contrast(with_steadiness(titles), distinct, first_pass), kinds.result())
        progress("Hybrid: learning which words matter", 1.0)
        return encoder

    def encode(self, products: pd.DataFrame) -> Encoding:
        starts = range(0, max(len(products), 1), TITLES_AT_ONCE)
        return stacked([self._encode(products.iloc[start : start + TITLES_AT_ONCE]) for start in starts])

    def _encode(self, products: pd.DataFrame) -> Encoding:
        titles = products["title"].tolist()
        spelling = Spelling(titles)
        of_titles = self.titles.encode_spelt(spelling)
        kinds = self.kinds.vectors(spelling, products)
        identity = [
            pd.util.hash_array(np.array(titles, dtype=object), categorize=False).view(np.int64),
            spelling.title_hashes().view(np.int64),
            *(name_hashes(products[column]) for column in ("brand", "category")),
        ]
        parts = {
            "dense": self._dense(kinds, of_titles.parts["sparse"]),
            "kind": np.rint(127 * kinds).astype(np.int8),
            "identity": np.column_stack(identity),
            "log_price": log_prices(products)[:, None],
        }
        return Encoding(of_titles.known, {**of_titles.parts, **parts})

    def _dense(self, kinds: np.ndarray, sparse: Matrix) -> np.ndarray:
        """The kind, narrowed, then a random sketch of the spelling that keeps near-duplicates together."""
        narrowed = np.zeros((len(kinds), NARROW), dtype=np.float32)
        narrowed[:, : self.kinds.narrowing.shape[1]] = unit_rows(kinds @ self.kinds.narrowing)
        draws = (mixed(sparse.indices.astype(np.uint64), 1) % np.uint64(2 * SKETCH)).astype(np.int64)
        values = sparse.data * np.where(self.titles.lexicon.vocabulary.counts_at(sparse.indices) > 1, 1, 0.3)
        sums = np.bincount(entry_rows(sparse) * 2 * SKETCH + draws, values, len(kinds) * 2 * SKETCH)
        sketch = unit_rows(np.diff(sums.reshape(-1, SKETCH, 2))[:, :, 0])
        return unit_rows(np.hstack([narrowed * (1 - _SKETCH_SHARE) ** 0.5, sketch * _SKETCH_SHARE**0.5]))

    def save(self, folder: Path) -> None:
        titles, kinds = self.titles, self.kinds
        words = vars(titles.lexicon.vocabulary)
        save_parts(folder / "graph", [vars(titles.graph)])
        save_parts(folder / "words", [words | {"habits": titles.word_statistics, "added": titles.added}])
        arrays = {"weights": kinds.weights, "priors": kinds.priors, "narrowing": kinds.narrowing}
        reader = {**vars(kinds.reader.vocabulary), "importance": kinds.reader.importance}
        save_parts(folder / "kinds", [arrays | reader])
        facts = {"classes": kinds.classes, "topic_share": kinds.topic_share}
        (folder / "kinds.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "HybridEncoder":
        graph = Graph(**load_parts(folder / "graph"))
        words, kinds = load_parts(folder / "words"), load_parts(folder / "kinds")
        lexicon = Lexicon(FeatureTable(words["keys"], words["counts"]), len(graph.hashes))
        reader = KindFeatures(FeatureTable(kinds.pop("keys"), kinds.pop("counts")), kinds.pop("importance"))
        facts = json.loads((folder / "kinds.json").read_text(encoding="utf-8"))
        titles = TitleEncoder(
            lexicon, graph, words["habits"], words.get("added", np.empty(0, dtype=np.int64))
        )
        return cls(titles, Kinds(reader, **kinds, **facts))
