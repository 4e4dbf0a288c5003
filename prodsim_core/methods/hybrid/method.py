"""The hybrid method's neighbours. Typed queries are `search.shopper`'s, and the same-product decision `matching`'s."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.catalog.formats.table import in_batches
from prodsim_core.comparison.lessons import WordLessons
from prodsim_core.comparison.network import SHIPPED, Network
from prodsim_core.comparison.rounds import word_lessons
from prodsim_core.comparison.shop import AT_ONCE, Shop, Texts, columns_read
from prodsim_core.features.facts import audience_bits
from prodsim_core.features.reading import Reader
from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.methods.hybrid.explanations import explain_pairs
from prodsim_core.methods.hybrid.kinds import MOST_PRODUCTS, NARROW, Kinds
from prodsim_core.methods.hybrid.score import PICTURE, ScoreParts, ScoreWeights, score_parts
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.runtime.workers import LOCAL
from prodsim_core.vectors.encoding import Encoding, Matrix, Pairs, stacked, unit_rows
from prodsim_core.vectors.postings import entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

_WEIGHTS = "score.json"
_SKETCH, _SKETCH_SHARE = 40, 0.3


@dataclass(eq=False)
class Hybrid(Method):
    shop: Shop
    kinds: Kinds
    network: Network
    lessons: WordLessons
    weights: ScoreWeights
    pictures: PictureEncoder | None = None
    texts: list[Texts] = field(default_factory=list, repr=False)
    """The catalog as `fit` read it, until it is encoded."""

    pool = 50
    searched_roughly = True
    cannot_represent = "no word of the title is spelt like any in the catalog"

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        products, progress = training.products, training.progress
        reader = training.reader or Reader.fit(products, {})
        progress("Hybrid: reading the titles", 0.0)
        texts = Texts.in_batches(reader, products, training.reading)
        if not any(batch.letters.nnz for batch in texts):
            raise CannotTrain("No title has a letter or a digit.")
        progress("Hybrid: reading the titles", 1.0)
        categories = products["category"].mask(training.held_out, "")
        with ThreadPoolExecutor(1) as thread:
            learning = thread.submit(
                Kinds.fit, texts, categories, np.random.default_rng(training.settings.seed)
            )
            shop = Shop.fit(texts, reader, lambda stage, done: progress(f"Hybrid: {stage}", done))
            network = Network.load()
            lessons, kinds = word_lessons(shop, products, texts, network), learning.result()
        progress("Hybrid: finding each title's neighbours", 1.0)
        classes = len(kinds.classes)
        source = (
            f"{classes} categories and the titles" if classes else "the words that appear together in titles"
        )
        notes = [f"Kinds of product were learnt from {source}."]
        if len(products) > MOST_PRODUCTS:
            notes.append(f"That used a sample of {MOST_PRODUCTS:,} products; all products are encoded.")
        inputs = [*columns_read(reader, list(products)), *(["image"] if training.pictures else [])]
        method = cls(shop, kinds, network, lessons, ScoreWeights(), training.pictures, texts)
        return method, TrainingReport(inputs, ["category"] if classes else [], notes)

    def save(self, folder: Path) -> None:
        self.shop.save(folder)
        self.kinds.save(folder)
        save_parts(folder / "lessons", [vars(self.lessons)])
        # With the build, so that a later release's weights can't change its scores.
        self.network.save(folder / SHIPPED.name)
        (folder / _WEIGHTS).write_text(self.weights.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights = ScoreWeights.model_validate_json((folder / _WEIGHTS).read_bytes())
        network, lessons = Network.load(folder / SHIPPED.name), WordLessons(**load_parts(folder / "lessons"))
        return cls(Shop.load(folder), Kinds.load(folder), network, lessons, weights)

    def updated(self, products: pd.DataFrame) -> Self:
        return replace(self, shop=self.shop.with_features_of(products), texts=[])

    def with_pictures(self, pictures: PictureEncoder) -> Self:
        return replace(self, pictures=pictures)

    def encode(self, products: pd.DataFrame, reader: Reader | None = None) -> Encoding:
        """`reader` is that of the products' own file, where it is another shop's."""
        return stacked(list(self._encoded(products, Texts.in_batches(reader or self.shop.reader, products))))

    def encode_catalog(self, products: pd.DataFrame) -> Iterator[Encoding]:
        texts, self.texts = self.texts, []
        return self._encoded(products, texts) if texts else super().encode_catalog(products)

    def _encoded(self, products: pd.DataFrame, texts: list[Texts]) -> Iterator[Encoding]:
        batches = zip(in_batches(products, AT_ONCE), texts, strict=True)
        # A picture model brings its own threads.
        threads = len(texts) > 1 and not self.pictures
        return LOCAL.map(lambda _, batch: self._encode(*batch), None, batches, threads)

    def _encode(self, products: pd.DataFrame, texts: Texts) -> Encoding:
        encoding = self.shop.encode_texts(products, texts)
        kinds = self.kinds.vectors(texts, products["category"])
        parts = {
            **encoding.parts,
            "dense": self._dense(kinds, encoding.parts["sparse"]),
            "kind": np.rint(127 * kinds).astype(np.int8),
            "audience": audience_bits(encoding.parts)[:, None],
        }
        if self.pictures:
            parts[PICTURE] = self.pictures.vectors(products["image"])
        return Encoding(encoding.known, parts)

    def _dense(self, kinds: np.ndarray, sparse: Matrix) -> np.ndarray:
        """The kind, narrowed, then a random sketch of the spelling that keeps near-duplicates together."""
        narrowed = np.zeros((len(kinds), NARROW), dtype=np.float32)
        narrowed[:, : self.kinds.narrowing.shape[1]] = unit_rows(kinds @ self.kinds.narrowing)
        # The columns are in the order of their hashes, so their remainders are as good as random.
        cells = entry_rows(sparse) * 2 * _SKETCH + sparse.indices % (2 * _SKETCH)
        sums = np.bincount(cells, sparse.data, len(kinds) * 2 * _SKETCH)
        sketch = unit_rows(np.diff(sums.reshape(-1, _SKETCH, 2))[:, :, 0])
        return unit_rows(np.hstack([narrowed * (1 - _SKETCH_SHARE) ** 0.5, sketch * _SKETCH_SHARE**0.5]))

    def score_parts(self, pairs: Pairs) -> ScoreParts:
        return score_parts(pairs, self.network, self.lessons, self.shop.lexicon.width, self.weights)

    def score(self, pairs: Pairs) -> np.ndarray:
        return self.score_parts(pairs).total

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        return explain_pairs(self.shop, self.kinds, pairs, self.score_parts(pairs), query_titles)
