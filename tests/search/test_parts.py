import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array

from prodsim_core import ProdsimError
from prodsim_core.builds import table
from prodsim_core.catalog.schema import as_products
from prodsim_core.features.relistings import title_groups
from prodsim_core.indexes.conditions import Columns
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.filters import find_category
from prodsim_core.indexes.index import ExactIndex
from prodsim_core.indexes.searcher import Neighbours
from prodsim_core.indexes.setup import recall
from prodsim_core.methods.holdout import hold_out
from prodsim_core.vectors.segments import Layout
from prodsim_core.vectors.storage import load_parts, save_parts


@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 70))
def test_exact_index_holds_the_stable_top_k_whatever_the_ties(seed, products, k):
    random = np.random.default_rng(seed)
    vectors = random.integers(-1, 2, (products, 3)).astype(np.float32)
    known = random.random(products) < random.random()
    found = ExactIndex(vectors, known).top(vectors[:2], k)
    for query in range(min(2, products)):
        expected = [row for row in np.argsort(-(vectors @ vectors[query]), kind="stable") if known[row]][:k]
        rows = found.rows[found.query_rows == query]
        assert set(expected) <= set(rows)
        assert known[rows].all()


@given(st.lists(st.integers(0, 9), min_size=1, max_size=4))
def test_parts_written_in_chunks_read_back_whole(tmp_path_factory, sizes):
    random = np.random.default_rng(0)
    chunks = [random.integers(0, 2, (size, 5)).astype(np.float32) for size in sizes]
    folder = tmp_path_factory.mktemp("parts")
    save_parts(folder, [{"dense": chunk, "sparse": csr_array(chunk)} for chunk in chunks])
    parts = load_parts(folder)
    assert np.array_equal(parts["dense"], np.concatenate(chunks))
    assert np.array_equal(parts["sparse"].toarray(), np.concatenate(chunks))


@given(st.lists(st.integers(0, 80), min_size=1, max_size=300), st.integers(0, 9))
def test_holding_out_never_splits_relistings(numbers, seed):
    groups = title_groups(
        pd.Series([f"Lamp {number}" + "!" * (place % 2) for place, number in enumerate(numbers)])
    )
    held_out = hold_out(groups, seed)
    assert held_out.sum() <= len(numbers) // 10
    assert not set(np.array(numbers)[held_out]) & set(np.array(numbers)[~held_out])


def test_recall_counts_misses_but_not_swapped_ties():
    exact = Neighbours(np.array([0, 0]), np.array([1, 2]), np.array([0.9, 0.8]))
    assert recall(Neighbours(np.array([0, 0]), np.array([1, 3]), np.array([0.9, 0.8])), exact) == 1
    assert recall(Neighbours(np.array([0, 0]), np.array([1, 4]), np.array([0.9, 0.1])), exact) == 0.5


def test_a_large_table_reads_only_the_rows_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_KEPT_IN_MEMORY_UP_TO", 0)
    products = as_products({"id": f"{row:05}", "title": f"item {row}"} for row in range(3500))
    table.TableFile.write(tmp_path, products)
    stored = table.ProductTable(tmp_path, Layout.in_shards(3500))
    rows = np.array([3499, 0, 2000, 0, 999])
    pd.testing.assert_frame_equal(stored.take(rows), products.take(rows).reset_index(drop=True))
    assert stored.take(rows[:0]).empty
    assert stored.rows_of(["00123", "123", "03499"]).tolist() == [123, -1, 3499]


def test_numbers_in_a_column_of_text_are_compared_as_numbers():
    reviews = pd.Series(["1,234", "87", "Get", "", "12,345.5"], dtype="str")
    assert Columns(["reviews"], lambda _: reviews, {}).meeting("reviews>100").tolist() == [1, 0, 0, 0, 1]


def test_categories_are_found_as_people_type_them():
    paths = ["Women > Shoes > Boots", "Men > Shoes > Boots", "Home > Lamps", ""]
    products = as_products({"title": "x", "category": path} for path in paths)
    facets = Facets.of(products, np.arange(4))
    assert find_category(facets, "women/shoes/boots") == paths[0]
    assert find_category(facets, "lamps") == paths[2]
    with pytest.raises(ProdsimError, match="could be any of"):
        find_category(facets, "Boots")
    with pytest.raises(ProdsimError, match="Did you mean: Home > Lamps"):
        find_category(facets, "Lamp")
