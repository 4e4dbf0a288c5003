import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from prodsim_core import Workspace
from prodsim_core.maps import computation
from prodsim_core.maps.inspection import place_on_map, summarise_selection
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import MapSpec, side_by_side
from prodsim_core.maps.scope import shuffled_rows
from prodsim_core.runtime.errors import CannotRepresent, ProdsimError
from prodsim_core.runtime.jobs import Worker

WHOLE = MapSpec("cbow-wc")


@pytest.fixture(scope="module")
def maps(build, tmp_path_factory):
    return Maps(build, tmp_path_factory.mktemp("cache"), read_only=False)


@pytest.fixture
def computations(monkeypatch):
    asked, take = [], Worker.take
    monkeypatch.setattr(Worker, "take", lambda *arguments: (asked.append(arguments), take(*arguments)))
    return asked


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(Worker, "take", lambda _, job, function, arguments: job._work(function, arguments))


def spots(shown):
    return shown.table[["x", "y"]].to_numpy()


def test_a_map_says_how_good_it_is(maps, build):
    shown = maps.get(WHOLE)
    assert len(shown) == build.manifest.methods["cbow-wc"].represented
    assert shown.quality.kept > 0.5
    assert shown.quality.purity > 5 * shown.quality.chance
    assert f"{len(shown)} of {len(build)} shown." in shown.caption
    assert "flatters" not in shown.caption
    assert maps.preview(WHOLE).quality is None


@pytest.mark.parametrize("method", ["concat-layer", "hybrid"])
def test_it_says_when_the_method_saw_the_category(maps, method):
    assert "flatters its purity" in maps.preview(MapSpec(method)).caption


def test_the_second_map_is_arranged_like_the_first(maps):
    first, second = (maps.get(spec) for spec in side_by_side(["cbow-wc", "sg-wc"]))
    assert np.corrcoef(spots(first).ravel(), spots(second).ravel())[0, 1] > 0.7


def test_two_people_cause_one_computation_with_the_same_seeded_result(maps, build, tmp_path, computations):
    with ThreadPoolExecutor() as people:
        first, second = people.map(lambda _: Maps(build, tmp_path, False).get(WHOLE), range(2))
    assert len(computations) == 1
    assert (spots(first) == spots(second)).all()
    assert np.allclose(spots(first), spots(maps.get(WHOLE)))


def test_products_beyond_the_sample_are_placed_among_their_kind(
    build, tmp_path, monkeypatch, in_this_process
):
    def purity(positions, rows):
        categories = build.facets.category[rows]
        return (categories[KDTree(positions).query(positions, 6)[1][:, 1:]] == categories[:, None]).mean()

    monkeypatch.setattr(computation, "SAMPLE_SIZE", 300)
    for method in "cbow-wc", "tfidf":
        shown = Maps(build, tmp_path, False).get(MapSpec(method))
        assert len(shown) == build.manifest.methods[method].represented > 700
        assert purity(shown.positions, shown.rows) > purity(shown.positions[:300], shown.rows[:300]) > 0.3
        assert len(np.unique(shown.positions, axis=0)) > 0.9 * len(shown)


def test_an_update_leaves_the_products_where_they_were(catalog, tmp_path, prodsim, in_this_process):
    products, workspace = catalog.products[["id", "title", "category", "price"]], Workspace(tmp_path)
    workspace.build(products[:300], methods="tfidf")
    before = workspace.maps.get(MapSpec("tfidf"))
    assert before.new_ids == []
    twin, retitled = products[:1].assign(id="twin"), products[1:2].assign(title=products["title"][2])
    workspace.update(
        pd.concat([retitled, products[2:299], products[:1], twin, products[300:310]]), keep_missing=False
    )
    after = workspace.maps.get(MapSpec("tfidf"))
    old, new = (shown.table.set_index("id")[["x", "y"]] for shown in (before, after))
    stayed = old.index.drop(products["id"][[1, 299]])
    assert new.loc[stayed].equals(old.loc[stayed]) and len(new) == 310
    assert np.allclose(new.loc[["twin", products["id"][1]]], old.loc[products["id"][[0, 2]]], atol=1e-3)
    assert sorted(after.new_ids) == sorted(["twin", *products["id"][300:310]])

    workspace.update(products[["id", "price"]][:3].assign(price=1.0))
    assert workspace.maps.get(MapSpec("tfidf")).new_ids == after.new_ids
    assert len(prodsim("map", "-w", tmp_path, "--new").out.splitlines()) == 1 + 11

    workspace.build(products[:350], methods="tfidf")
    trained_anew = workspace.maps.get(MapSpec("tfidf")).table.set_index("id").loc[stayed, ["x", "y"]]
    assert (
        0.8 < np.corrcoef(trained_anew.to_numpy().ravel(), old.loc[stayed].to_numpy().ravel())[0, 1] < 0.9999
    )


def test_a_damaged_map_is_computed_again(of_titles):
    workspace = of_titles(["red mug", "blue mug", "red lamp"])
    workspace.maps.get(MapSpec("tfidf"))
    for stored in workspace.folder.glob("cache/maps/*.result"):
        stored.write_bytes(b"PAR1")
    assert len(Workspace(workspace.folder).maps.get(MapSpec("tfidf"))) == 3


def test_read_only_uses_the_cache_and_writes_nothing(workspace, computations):
    first, second = side_by_side(["cbow-avg", "cbow-wc"], categories=workspace.current.facets.categories[:3])
    workspace.maps.get(first)
    before = sorted(workspace.folder.rglob("*"))
    assert Workspace(workspace.folder, read_only=True).maps.get(second).quality
    assert len(computations) == 2
    assert sorted(workspace.folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("titles", "message"), [(["red mug"] * 30, "all identical"), (["red mug"], "at least two products")]
)
def test_nothing_to_draw_gives_a_message(of_titles, titles, message):
    with pytest.raises(CannotRepresent, match=message):
        of_titles(titles).maps.get(MapSpec("tfidf"))


@pytest.mark.parametrize("projection", ["tsne", pytest.param("umap", marks=pytest.mark.slow("UMAP"))])
@pytest.mark.parametrize("distinct", [2, 4, 20])
def test_few_products_and_many_duplicates(of_titles, projection, distinct):
    titles = [f"mug number {number}{number * 7}" for number in range(distinct)]
    maps = of_titles(titles + titles[:1] * 60).maps
    shown = maps.get(MapSpec("tfidf", projection))
    assert np.isfinite(spots(shown)).all()
    assert len(shown.table.drop_duplicates(["x", "y"])) == distinct
    assert shown.table.groupby("title")["x"].nunique().max() == 1
    assert shown.quality.purity is None
    assert len(maps.figure([shown]).data) == 1


def test_products_without_a_vector_are_counted_not_drawn(of_titles):
    titles = ["red mug", "blue mug", "red lamp", "blue lamp"] * 3 + ["zzz"]
    shown = of_titles(titles, ["cbow-avg"]).maps.preview(MapSpec("cbow-avg"))
    assert "zzz" not in shown.table["title"].tolist()
    assert "12 of 13 shown" in shown.caption
    assert "leaves out 1:" in shown.caption


@pytest.mark.slow("UMAP")
def test_the_app_process_never_imports_what_can_abort_it(built_folder):
    script = (
        "import sys; from prodsim_core import Workspace; from prodsim_core.maps.product_map import MapSpec;"
        "maps = Workspace(sys.argv[1], read_only=True).maps;"
        "maps.get(MapSpec('cbow-wc', 'umap', maps.build.facets.categories[0]));"
        "print(*{'umap', 'numba', 'openTSNE', 'faiss', 'torch'} & set(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script, built_folder]) == b""


def test_a_sample_is_spread_over_the_whole_catalog_and_shared_by_the_methods(build):
    rows = shuffled_rows(build, "tfidf", ())[:200]
    assert np.histogram(rows, 4, (0, len(build)))[0].min() > 30
    assert (rows == shuffled_rows(build, "hybrid", ())[:200]).all()


def test_a_listed_product_and_its_typed_title_land_together(maps, built_folder):
    shown, workspace = maps.get(WHOLE), Workspace(built_folder)
    product = shown.build.take(shown.rows[7:8]).iloc[0]
    listed = place_on_map(shown, workspace.query(id=product["id"]))
    typed = place_on_map(shown, workspace.query(product["title"]))
    assert listed.drawn and listed.spot == tuple(shown.spots[:, 7])
    explored = workspace.similar(id=product["id"], methods=["cbow-wc"]).table
    assert listed.neighbours["id"].tolist() == explored["id"].tolist()
    assert not typed.drawn and np.hypot(*np.subtract(typed.spot, listed.spot)) < 0.1
    assert place_on_map(shown, workspace.query("qqqq")).spot is None


def test_a_title_is_placed_whatever_its_closest_products_category_but_a_listed_outsider_is_not(maps, build):
    (category, other), workspace = build.facets.categories[:2], Workspace(build.folder.parent.parent)
    outsider = build.products[build.products["category"] == other].iloc[0]
    shown = maps.preview(MapSpec("cbow-wc", categories=[category]))
    listed = place_on_map(shown, workspace.query(id=outsider["id"]))
    typed = place_on_map(shown, workspace.query(outsider["title"]))
    assert (listed.spot, listed.missing_category, typed.missing_category) == (None, other, other)
    assert typed.spot and set(typed.neighbours["category"]) == {category}


def test_a_selection_is_summed_up(maps, build):
    chosen = build.products[build.products["category"] == build.facets.categories[0]]
    summary = summarise_selection(maps.preview(WHOLE), chosen.index.to_numpy())
    assert summary.prices["median"] == chosen["price"].median()
    assert summary.categories == {build.facets.categories[0]: len(chosen)}
    assert next(iter(summary.words.values())) > len(chosen) / 5


def test_an_unknown_category_names_itself(maps):
    with pytest.raises(ProdsimError, match="Spaceships"):
        maps.get(MapSpec("tfidf", categories=["Spaceships"]))


def test_the_command_writes_coordinates_and_vectors(prodsim, workspace, tmp_path):
    where = [
        "map",
        "-w",
        workspace.folder,
        "-m",
        "cbow-wc",
        "--category",
        workspace.current.facets.categories[0],
    ]
    printed = prodsim(*where)
    assert printed.out.startswith("id,x,y,title")
    assert "shown" in printed.err
    assert prodsim(*where, "--vectors", "--out", tmp_path / "map.parquet").code == 0
    table = pd.read_parquet(tmp_path / "map.parquet")
    stored = workspace.current.encoding("cbow-wc").vectors[workspace.current.rows_of(table["id"])]
    assert np.allclose(np.stack(table["vector"]), stored, atol=1e-5)
    refused = prodsim(*where, "--vectors", "--out", tmp_path / "map.csv")
    assert refused.code == 1
    assert "Parquet" in refused.err


def test_a_map_shows_as_a_table_in_a_notebook(maps):
    shown = maps.preview(MapSpec("tfidf"))
    assert "<th>x</th>" in shown._repr_html_() and shown.shown() in shown._repr_html_()


def test_the_first_pair_has_the_default_method_and_none_leaves_many_products_out(maps, of_titles):
    assert maps.pairs[:3] == [
        ("hybrid", "cbow-wc"),
        ("cbow-avg", "cbow-wc"),
        ("word-embedding", "concat-layer"),
    ]
    titles = ["red mug", "blue mug", "red lamp", "blue lamp"] * 2 + ["sofa", "desk", "vase", "rug"]
    assert of_titles(titles, ["cbow-avg", "cbow-wc", "tfidf", "bm25"]).maps.pairs == [("tfidf", "bm25")]
