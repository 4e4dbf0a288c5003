"""Two peers that the product doesn't offer, behind its contract so that they are measured the same way."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.vectors.encoding import Encoding, Pairs, unit_rows


class _Peer(Method):
    def __init__(self, encoder: Callable[[pd.Series], Encoding]) -> None:
        self.encoder = encoder

    def encode(self, products: pd.DataFrame) -> Encoding:
        return self.encoder(products["title"])

    def save(self, folder: Path) -> None:
        raise NotImplementedError("A benchmark's peer is never stored.")

    @classmethod
    def load(cls, folder: Path) -> Self:
        raise NotImplementedError("A benchmark's peer is never stored.")

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        raise NotImplementedError("A benchmark's peer is never shown.")


class TfidfWords(_Peer):
    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        words = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True, dtype=np.float32)
        words.fit(training.products["title"])

        def encode(titles: pd.Series) -> Encoding:
            vectors = csr_array(words.transform(titles))
            return Encoding(np.diff(vectors.indptr) > 0, {"sparse": vectors})

        return cls(encode), TrainingReport()


class CategoryClassifier(_Peer):
    """Ridge from character 3-5-grams to the categories; products are compared by their centred outputs."""

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        products = training.products[~training.held_out]
        grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, dtype=np.float32)
        targets = pd.get_dummies(products["category"]).to_numpy(dtype=np.float32)
        model = Ridge(tol=1e-2).fit(grams.fit_transform(products["title"]), targets)

        def encode(titles: pd.Series) -> Encoding:
            outputs = model.predict(grams.transform(titles)) - targets.mean(axis=0)
            return Encoding(np.ones(len(titles), dtype=bool), {"dense": unit_rows(outputs)})

        return cls(encode), TrainingReport(learnt_from=["category"])
