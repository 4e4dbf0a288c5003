"""Every way of retrieving passes these, against a brute-force search written here."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import issparse

from benchmarks.browser import free_port
from prodsim_core import Filter, ProdsimError, Workspace
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.indexes import clustered, index, sparse
from prodsim_core.runtime.progress import silent

METHODS = ["cbow-wc", "tfidf"]


@pytest.fixture(
    scope="module", params=["exact", "approximate", pytest.param("milvus", marks=pytest.mark.slow("Milvus"))]
)
def searched(request, catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    products = catalog.products.copy()
    for column in ("title", "brand", "price"):
        products.loc[[10, 20, 30, 40], column] = products.loc[20, column]
    uri = None
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "approximate":
            patch.setattr(index, "EXACT_UP_TO", 100)
            patch.setattr(clustered, "TIGHT_FILTER", 40)
            patch.setattr(sparse, "TIGHT_FILTER", 160)
        if request.param == "milvus":
            pytest.importorskip("milvus_lite")
            uri = str(folder / "milvus.db")
        workspace = Workspace(folder, index_uri=uri)
        build = workspace.build(replace(catalog, products=products), methods=METHODS)
        assert (build.manifest.methods["tfidf"].search.effort is not None) == (request.param == "approximate")
        yield workspace


def brute_force(build, method, row, allowed=True):
    """Row -> cosine, best first."""
    encoding = build.encoding(method)
    vectors = encoding.vectors.toarray() if issparse(encoding.vectors) else np.array(encoding.vectors)
    lengths = np.linalg.norm(vectors, axis=1).clip(1e-12)
    cosines = vectors @ vectors[row] / lengths / lengths[row]
    eligible = encoding.known & allowed & (np.arange(len(vectors)) != row)
    if issparse(encoding.vectors):
        eligible &= cosines > 0
    return {int(other): cosines[other] for other in np.argsort(-cosines, kind="stable") if eligible[other]}


def hits(workspace, method, row, **options):
    product_id = workspace.current.column("id")[row]
    return workspace.similar(id=product_id, methods=[method], **options).rankings[method].hits


def well_described(build):
    products = build.products
    complete = (products["brand"] != "") & (products["category"] != "") & products["price"].notna()
    return np.flatnonzero(complete & build.encoding("cbow-wc").known)


@pytest.mark.parametrize("method", METHODS)
def test_ranking_equals_brute_force(searched, method):
    for row in well_described(searched.current)[:6]:
        expected = brute_force(searched.current, method, row)
        found = hits(searched, method, row)
        assert found["score"].tolist() == pytest.approx(list(expected.values())[:10], abs=1e-4)
        assert found["score"].tolist() == pytest.approx([expected[other] for other in found["row"]], abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_filters_apply_before_the_top_k(searched, method):
    build = searched.current
    row = well_described(build)[0]
    products, query = build.products, build.products.iloc[row]
    elsewhere = next(name for name in products["category_1"] if name and name != query["category_1"])
    cases = [
        (Filter(categories=[elsewhere.upper()]), products["category_1"] == elsewhere),
        (Filter(brands=[query["brand"].lower()]), products["brand"] == query["brand"]),
        (Filter(min_price=20, max_price=40), products["price"].between(20, 40)),
        (Filter(same_category=True), products["category"] == query["category"]),
        (Filter(other_brand=True), ~products["brand"].isin(["", query["brand"]])),
        (Filter(price_within=25), products["price"].between(query["price"] * 0.75, query["price"] * 1.25)),
    ]
    for wanted, allowed in cases:
        expected = brute_force(build, method, row, allowed.to_numpy())
        found = hits(searched, method, row, filter=wanted)
        assert set(found["row"]) <= set(expected), wanted
        assert found["score"].tolist() == pytest.approx(list(expected.values())[:10], abs=1e-4), wanted


def test_k_above_what_a_filter_leaves_gives_only_real_matches(searched):
    build = searched.current
    row = well_described(build)[0]
    allowed = (build.products["category"] == build.products["category"][row]).to_numpy()
    found = hits(searched, "cbow-wc", row, k=500, filter=Filter(same_category=True))
    assert sorted(found["row"]) == sorted(brute_force(build, "cbow-wc", row, allowed))
    assert hits(searched, "cbow-wc", row, filter=Filter(min_price=1e9)).empty


@pytest.mark.parametrize("method", METHODS)
def test_the_query_is_excluded_by_id_and_its_duplicates_keep_their_order(searched, method):
    found = hits(searched, method, 20)
    assert [row for row in found["row"] if row in (10, 20, 30, 40)] == [10, 30, 40]
    assert found["score"][0] == pytest.approx(1, abs=1e-5)


def test_collapsing_counts_relistings_and_still_fills_k(searched):
    found = hits(searched, "tfidf", 20, collapse=True)
    assert len(found) == (found["title"].str.lower() + found["brand"]).nunique() == 10
    assert found["listings"][found["score"] > 0.999].sum() >= 3 and found["listings"].max() > 1


def test_batch_equals_one_by_one(searched):
    rows = well_described(searched.current)[:5]
    batch = listed_neighbours(searched.current, "cbow-wc", 5, rows)
    singly = np.concatenate([hits(searched, "cbow-wc", row, k=5)["score"] for row in rows])
    assert batch.scores == pytest.approx(singly, abs=1e-5)


@pytest.mark.slow("Milvus")
def test_a_milvus_that_is_down_or_empty_gives_a_clear_message(built_folder, tmp_path, monkeypatch):
    pytest.importorskip("milvus_lite")
    monkeypatch.setattr("prodsim_core.indexes.milvus._ANSWER_SECONDS", 1)
    with pytest.raises(ProdsimError, match="Milvus did not answer"):
        Workspace(built_folder, index_uri=f"http://127.0.0.1:{free_port()}").similar(
            "speaker", methods="tfidf"
        )
    monkeypatch.undo()
    empty = Workspace(built_folder, index_uri=str(tmp_path / "empty.db"))
    with monkeypatch.context() as patch, pytest.raises(ProdsimError, match="does not hold this build"):
        patch.setattr(empty.current.remote, "_is_lite", False)  # A server is never filled by a search.
        empty.similar("speaker", methods="tfidf")
    empty.current.remote.upload(silent)
    for method in empty.current.methods:
        remote, local = (
            side.similar("bluetooth speaker", methods=[method]) for side in (empty, Workspace(built_folder))
        )
        assert remote.table["score"].tolist() == pytest.approx(local.table["score"].tolist(), abs=0.02), (
            method
        )
