"""TF-IDF and the word2vec methods, against their definitions."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from prodsim_core.catalog.schema import from_titles
from prodsim_core.features.text import words
from prodsim_core.methods.contract import Training
from prodsim_core.methods.settings import Settings
from prodsim_core.methods.tfidf import Tfidf
from prodsim_core.methods.word2vec import CbowAvg, CbowWc, epochs_for
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Pairs, unit_rows


def training_on(titles, **settings):
    return Training(from_titles(titles), np.zeros(len(titles), dtype=bool), Settings(**settings))


@pytest.fixture(scope="module")
def training(catalog):
    return training_on(catalog.products["title"].tolist()[:300], word2vec={"dimension": 24, "epochs": 10})


def test_tfidf_equals_scikit_learns(training):
    titles = [" ".join(words(title)) for title in training.products["title"]]
    theirs = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True).fit_transform(titles)
    ours = Tfidf.fit(training)[0].encode(training.products).vectors
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)


def test_tfidf_takes_a_query_longer_than_any_run_in_the_catalog():
    method, _ = Tfidf.fit(training_on(["a", "b"]))
    assert method.encode(from_titles(["abcdef", "b"])).known.tolist() == [False, True]


def test_avg_is_the_plain_mean_and_wc_the_weighted_one_less_the_common_direction(training):
    average, corrected = CbowAvg.fit(training)[0], CbowWc.fit(training)[0]
    numbers = average.vocabulary.numbers
    titles = [
        [numbers[word] for word in words(title) if word in numbers] for title in training.products["title"]
    ]
    known = average.encode(training.products).known
    assert known.tolist() == list(map(bool, titles))
    titles = list(filter(None, titles))
    share = np.bincount(np.concatenate(titles)) / sum(map(len, titles))
    plain = np.array([average.table[title].mean(axis=0) for title in titles])
    weighted = np.array(
        [0.001 / (0.001 + share[title]) @ average.table[title] / len(title) for title in titles]
    )
    common = np.linalg.svd(weighted, full_matrices=False).Vh[0]
    assert plain.shape[1] == 24
    for method, expected in ((average, plain), (corrected, weighted - np.outer(weighted @ common, common))):
        np.testing.assert_allclose(
            method.encode(training.products).vectors[known], unit_rows(expected), atol=1e-3
        )


@pytest.mark.parametrize("kind", [Tfidf, CbowWc])
def test_the_words_contributions_add_up_to_the_score(training, kind):
    method, _ = kind.fit(training)
    encoding, titles = method.encode(training.products), training.products["title"].to_numpy()
    rows = np.flatnonzero(encoding.known)[:40]
    pairs = Pairs(encoding, rows, encoding, np.roll(rows, 1))
    explanations = method.explain(pairs, titles[rows], titles[pairs.candidate_rows])
    np.testing.assert_allclose(
        [sum(one.words.values()) for one in explanations], method.score(pairs), atol=1e-5
    )


def test_without_a_repeated_word_word2vec_gives_the_reason():
    with pytest.raises(CannotTrain, match="2 times or more"):
        CbowAvg.fit(training_on(["red kettle", "blue scarf", "oak table"]))


def test_a_smaller_catalog_is_read_more_often():
    assert epochs_for(1_000) > epochs_for(100_000) > 5 > epochs_for(10_000_000)
