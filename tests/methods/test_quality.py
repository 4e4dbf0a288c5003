"""`hybrid` ranks well on generated listings, whose right answers are known. Ruined, it fails the same check."""

import numpy as np
import pandas as pd

from prodsim_core.builds.neighbours import outside_neighbours
from prodsim_core.catalog.schema import from_titles
from prodsim_core.demo.generate import generate_catalog
from prodsim_core.methods.hybrid.method import Hybrid

QUERIES = 200
FLOOR = pd.Series({"same product": 0.95, "same kind": 0.91})


def reworded(title, random):
    """As another seller might write it: in another order, with a typo and a word of praise."""
    words = list(random.permutation(title.lower().split()))
    longest = max(words, key=len)
    words[words.index(longest)] = longest[:2] + longest[3:]
    return " ".join([*words, random.choice(["bargain", "genuine", "boxed"])])


def well_described(products):
    return products[(products["title"].str.count(" ") >= 4) & (products["category"] != "")].head(QUERIES)


def quality(build, method):
    """How often a reworded title finds its product first, and an unlisted title's neighbours are of its kind."""

    def share_found(column, wanted, titles, k):
        found = outside_neighbours(build.searcher(method), k, from_titles(list(titles)))
        right = build.products[column].to_numpy()[found.rows] == wanted[column].to_numpy()[found.query_rows]
        return right.sum() / (k * len(wanted))

    listed, unlisted = well_described(build.products), well_described(generate_catalog(400, seed=2).products)
    random = np.random.default_rng(0)
    rewordings = [reworded(title, random) for title in listed["title"]]
    return pd.Series(
        {
            "same product": share_found("title", listed, rewordings, 1),
            "same kind": share_found("category", unlisted, unlisted["title"], 5),
        }
    )


def test_hybrid_finds_the_same_product_and_the_same_kind(build):
    hybrid = quality(build, "hybrid")
    assert (hybrid >= FLOOR).all(), hybrid
    assert hybrid["same kind"] > quality(build, "tfidf")["same kind"] + 0.04


def test_noise_in_the_score_fails_that_check(build, monkeypatch):
    score, random = Hybrid.score, np.random.default_rng(0)

    def noisy(method, pairs):
        scores = score(method, pairs)
        return scores + random.normal(0, 0.25, len(scores)).astype(scores.dtype)

    monkeypatch.setattr(Hybrid, "score", noisy)
    ruined = quality(build, "hybrid")
    assert (ruined < FLOOR).all(), ruined
