"""Title vectors from word2vec: CBOW or skip-gram, as a plain mean (Avg) or weighted and corrected (WC)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from prodsim_core.features.tokens import Tokens, Vocabulary
from prodsim_core.methods.contract import Training, TrainingReport
from prodsim_core.methods.registry import LARGE_CATALOG
from prodsim_core.methods.word_average import WordAverage
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Matrix

_SMOOTHING = 0.001
_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 100
_TITLES_FOR_DIRECTION = 200_000


@dataclass(frozen=True)
class WordVectors:
    vocabulary: Vocabulary
    table: np.ndarray
    counts: Matrix
    """The catalog's titles × words."""
    note: str


class _Sentences:
    """Made anew for each epoch, as a million lists would keep the garbage collector busy."""

    def __init__(self, titles: Tokens) -> None:
        self._text = np.array(titles.distinct, dtype=object)[titles.codes].tolist()
        self._offsets = titles.offsets.tolist()

    def __iter__(self) -> Iterator[list[str]]:
        return (self._text[start:end] for start, end in pairwise(self._offsets))


def epochs_for(word_count: int) -> int:
    """A small catalog is read many times over; five epochs would leave its vectors near chance."""
    return int(np.clip(round(7_500 / np.sqrt(word_count)), _FEWEST_EPOCHS, _MOST_EPOCHS))


def train_word_vectors(training: Training, skip_gram: bool) -> WordVectors:
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    settings = training.settings.word2vec
    titles = Tokens.words_of(training.products["title"])
    min_count = settings.min_count or (2 if len(titles) <= LARGE_CATALOG else 5)
    vocabulary = Vocabulary.frequent(titles, min_count)
    if len(vocabulary) < 2:
        raise CannotTrain(f"it needs words that occur {min_count} times or more in the titles")
    epochs = settings.epochs or epochs_for(len(titles.codes))
    stage = f"Training {'skip-gram' if skip_gram else 'CBOW'} word vectors"

    class Reporter(CallbackAny2Vec):
        done = 0

        def on_epoch_end(self, model: Word2Vec) -> None:
            self.done += 1
            training.progress(stage, self.done / epochs)

    training.progress(stage, 0)
    model = Word2Vec(
        vector_size=settings.dimension,
        window=settings.window,
        min_count=min_count,
        sg=int(skip_gram),
        epochs=epochs,
        # Larger steps, and fewer of the commonest words, than gensim's defaults: as good in half the epochs.
        alpha=0.035 if skip_gram else 0.06,
        sample=3e-4 if skip_gram else 5e-4,
        seed=training.settings.seed,
        workers=1,  # With more, the result depends on how the threads are scheduled.
    )
    model.build_vocab_from_freq(dict(zip(titles.distinct, titles.frequencies().tolist(), strict=True)))
    # Files are often sorted by category, and the last titles read would have the last word.
    order = np.random.default_rng(training.settings.seed).permutation(len(titles))
    model.train(
        _Sentences(titles.take(order)), total_examples=len(titles), epochs=epochs, callbacks=[Reporter()]
    )
    note = f"{len(vocabulary):,} words seen {min_count} times or more, trained for {epochs} epochs."
    return WordVectors(vocabulary, model.wv[vocabulary.entries], vocabulary.counts(titles), note)


def weighted_and_corrected(table: np.ndarray, counts: Matrix) -> np.ndarray:
    """Arora et al. (2017). Both steps are linear, so they apply to the words once, not to each title."""
    frequencies = counts.sum(axis=0, dtype=np.float64)
    weighted = table * (_SMOOTHING / (_SMOOTHING + frequencies / frequencies.sum()))[:, None]
    sample = counts[:: 1 + counts.shape[0] // _TITLES_FOR_DIRECTION]
    means = sample @ weighted / sample.sum(axis=1).clip(min=1)[:, None]
    common = np.linalg.eigh(means.T @ means).eigenvectors[:, -1]
    return (weighted - np.outer(weighted @ common, common)).astype(np.float32)


class _Word2Vec(WordAverage):
    skip_gram: ClassVar[bool]
    corrected: ClassVar[bool]

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        vectors = training.shared(
            "skip-gram" if cls.skip_gram else "cbow", lambda: train_word_vectors(training, cls.skip_gram)
        )
        table = weighted_and_corrected(vectors.table, vectors.counts) if cls.corrected else vectors.table
        return cls(vectors.vocabulary, table), TrainingReport(notes=[vectors.note])


class CbowAvg(_Word2Vec):
    skip_gram, corrected = False, False


class CbowWc(_Word2Vec):
    skip_gram, corrected = False, True


class SkipGramAvg(_Word2Vec):
    skip_gram, corrected = True, False


class SkipGramWc(_Word2Vec):
    skip_gram, corrected = True, True
