"""A user's own vectors and rankings."""

import numpy as np
import pandas as pd
import pytest

from prodsim_core import MapSpec, Plan, ProdsimError, Workspace
from prodsim_core.builds.own_vectors import read_vectors

COUNT = 120


@pytest.fixture(scope="module")
def products(catalog):
    return catalog.products.drop_duplicates("title")[["id", "title", "category"]][:COUNT].reset_index(
        drop=True
    )


@pytest.fixture
def shop(products, tmp_path):
    workspace = Workspace(tmp_path / "shop")
    workspace.build(products, methods="tfidf")
    return workspace


@pytest.fixture(scope="module")
def vectors():
    return np.random.default_rng(0).normal(1, 2, (COUNT, 6)).astype(np.float32)


def first_neighbours(shop, name="mine"):
    return shop.current.rows_of(shop.neighbours(name, k=1)["id"]).tolist()


@pytest.mark.parametrize("metric", ["cosine", "dot", "euclidean"])
def test_neighbours_equal_numpys(shop, vectors, metric):
    shop.add("mine", vectors=vectors, metric=metric)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    scores = {"cosine": unit @ unit.T, "dot": vectors @ vectors.T}.get(metric)
    scores = -np.linalg.norm(vectors[:, None] - vectors, axis=2) if scores is None else scores
    np.fill_diagonal(scores, -np.inf)
    assert first_neighbours(shop) == scores.argmax(axis=1).tolist()


def test_every_layout_gives_the_same_method(shop, products, vectors, prodsim, tmp_path):
    shop.add("mine", vectors=vectors)
    expected, ids, turned = first_neighbours(shop), products["id"][::-1].tolist(), vectors[::-1]
    lists = pd.DataFrame({"ID": ids, "embedding": turned.tolist()})
    np.save(tmp_path / "a.npy", turned)
    (tmp_path / "ids.txt").write_text("\n".join(ids))
    np.savez(tmp_path / "b.npz", ids=np.array(ids), vectors=turned)
    lists.to_parquet(tmp_path / "c.parquet")
    lists.to_json(tmp_path / "d.jsonl", orient="records", lines=True)
    lists.to_csv(tmp_path / "e.csv", sep=";")
    lists.assign(embedding=[" ".join(map(str, row)) for row in turned]).to_csv(
        tmp_path / "f.csv", index=False
    )
    pd.DataFrame(turned).add_prefix("dim_").assign(id=ids).to_csv(tmp_path / "g.csv", index=False)
    pd.DataFrame(turned, pd.Index(ids, name="id")).to_csv(tmp_path / "h.csv")
    for file in sorted(tmp_path.glob("?.*")):
        given_ids = ["--ids", tmp_path / "ids.txt"] * (file.suffix == ".npy")
        done = prodsim("add", "mine", "-w", shop.folder, "--vectors", file, *given_ids)
        assert done.code == 0 and first_neighbours(shop) == expected, (file.name, done.err)


def test_bad_vectors_are_named_and_change_nothing(shop, products, vectors, tmp_path):
    ids, before = products["id"].tolist(), shop.current.name
    np.save(tmp_path / "pickled.npy", np.array([[1, 2], [3]], dtype=object))
    cases = {
        "119 vectors and no ids": {"vectors": vectors[1:]},
        "lacks.*'other'": {"vectors": vectors, "ids": ["other", *ids[1:]]},
        "vector 2 repeats": {"vectors": vectors, "ids": [ids[1], *ids[1:]]},
        "vector 4 holds NaN": {"vectors": np.where(np.arange(COUNT)[:, None] == 3, np.nan, vectors)},
        "vector 1 is all zeros": {"vectors": vectors * (np.arange(COUNT) > 0)[:, None]},
        "equally long": {"vectors": pd.DataFrame({"id": ids[:3], "vector": [[1, 2], [1, 2], [1]]})},
        "pickled": {"vectors": tmp_path / "pickled.npy"},
        "either vectors": {},
    }
    for message, options in cases.items():
        with pytest.raises(ProdsimError, match=message):
            shop.add("mine", **options)
    with pytest.raises(ProdsimError, match="own methods"):
        shop.add("hybrid", vectors=vectors)
    assert shop.current.name == before
    shop.build(pd.concat([products[1:], products[:1].assign(title="")]), methods="tfidf")
    with pytest.raises(ProdsimError, match="folded or left out"):
        shop.add("mine", vectors=vectors[1:])


def test_a_wrong_order_is_warned_of(shop, products):
    sparse = shop.encode(products).toarray()
    good = sparse @ np.random.default_rng(0).normal(size=(sparse.shape[1], 200))
    assert not shop.add("mine", vectors=good).warning
    assert "look random" in shop.add("mine", vectors=good[::-1]).warning


def test_vectors_survive_by_id_and_answer_supplied_queries_only(shop, products, vectors):
    shop.add("mine", vectors=vectors, queries=pd.DataFrame({"query": ["Loud thing"], "vector": [vectors[5]]}))
    changed = pd.DataFrame(
        {"id": [products["id"][0], "new"], "title": ["Something else", products["title"][9]]}
    )
    shop.update(changed)
    shop.build(shop.current.products[["id", "title"]][::-1], methods="tfidf")
    assert "does not cover 2 of 121" in shop.current.manifest.uncovered[0]
    assert shop.similar("loud thing!", methods="mine").table["id"][0] == products["id"][5]
    assert "no vector was supplied" in shop.similar("quiet thing", methods="mine").reasons["mine"]
    assert len(shop.maps.preview(MapSpec("mine")).table) == COUNT - 1
    shop.remove("mine")
    assert shop.current.methods == ["tfidf"]


def test_a_build_of_vectors_alone_trains_nothing(products, vectors, tmp_path):
    workspace = Workspace(tmp_path)
    assert workspace.build(products.assign(price=5), vectors=vectors).methods == ["vectors"]
    assert len(workspace.similar(id=products["id"][0]).table) == 10


def test_rankings_are_shown_as_given_and_scored_where_they_answer(shop, products, tmp_path):
    ids = products["id"].tolist()
    run = [f"{ids[n]} Q0 {ids[n + step]} {step} {10 - step} live" for n in range(60) for step in (3, 1, 2)]
    (tmp_path / "run.txt").write_text("\n".join(run))
    assert shop.add("live", rankings=tmp_path / "run.txt").covered == 60
    assert shop.similar(id=ids[4], methods="live").table["id"].tolist() == ids[5:8]
    assert "no ranking" in shop.similar(id=ids[100], methods="live").reasons["live"]

    rows = [(ids[n], ids[n + 1], ids[n + (2 if n % 2 else 30)]) for n in range(80)]
    board = shop.evaluate(pd.DataFrame(rows, columns=["anchor_id", "positive_id", "negative_id"])).table
    live = board.set_index("method").loc["live"]
    assert live[["accuracy", "cases", "coverage"]].tolist() == [1, 30, 30 / 80]
    campaign = shop.labels.start_campaign("Both", Plan(target=10, practice=0, no_shared_word_share=0))
    assert shop.labels.supply(campaign, shop.current, seed=0) >= 8
    assert len(shop.maps.preview(MapSpec("live")).table) == COUNT


def test_methods_are_compared_on_the_queries_that_a_ranking_answers(shop, products):
    ids = products["id"].tolist()
    shop.add("live", rankings=pd.DataFrame({"query": "Speakers", "id": ids[:2], "score": [0.2, 0.9]}))
    ratings = pd.DataFrame({"query": ["speakers", "leggings"], "id": [ids[1], ids[2]], "relevance": 1})
    table = shop.evaluate(judgments=ratings).table.set_index("method")
    assert table["queries"].tolist() == [1, 1]
    assert table.loc["live", ["ndcg_at_10", "coverage"]].tolist() == [1, 0.5]


def test_numbered_columns_may_have_decimal_commas(tmp_path):
    (file := tmp_path / "vectors.csv").write_text("id;v0;v1\na;0,5;-1,25\n")
    assert read_vectors(file, file.name)[1].tolist() == [[0.5, -1.25]]
