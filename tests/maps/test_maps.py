import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.maps.inspecting import place_on_map, summarise_selection
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import MapSpec, side_by_side
from prodsim_core.maps.sample import draw_sample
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


def spots(shown):
    return shown.points[["x", "y"]].to_numpy()


def test_a_map_says_how_good_it_is(maps, build):
    shown = maps.get(WHOLE)
    assert len(shown.points) == build.manifest.methods["cbow-wc"].represented
    assert shown.quality.kept > 0.5
    assert shown.quality.purity > 5 * shown.quality.chance
    assert f"{len(shown.points)} of {len(build)} shown." in shown.caption
    assert "flatters" not in shown.caption
    assert shown.names
    assert maps.preview(WHOLE).quality is None


@pytest.mark.parametrize("method", ["concat-layer", "hybrid"])
def test_it_says_when_the_method_saw_the_category(maps, method):
    assert "flatters its purity" in maps.preview(MapSpec(method)).caption


def test_the_second_map_is_arranged_like_the_first(maps):
    first, second = (maps.get(spec) for spec in side_by_side(["cbow-wc", "sg-wc"]))
    assert first.sample is second.sample
    assert np.corrcoef(spots(first).ravel(), spots(second).ravel())[0, 1] > 0.7


def test_two_people_cause_one_computation_with_the_same_seeded_result(maps, build, tmp_path, computations):
    with ThreadPoolExecutor() as people:
        first, second = people.map(lambda _: Maps(build, tmp_path, False).get(WHOLE), range(2))
    assert len(computations) == 1
    assert (spots(first) == spots(second)).all()
    assert np.allclose(spots(first), spots(maps.get(WHOLE)))


def test_the_cache_goes_by_content(of_titles, computations):
    titles = [f"{colour} {thing}" for colour in ("red", "blue", "green") for thing in ("mug", "lamp", "sofa")]
    for catalog, expected in (titles, 1), (titles, 1), ([*titles[1:], "oak table"], 2):
        of_titles(catalog).maps.get(MapSpec("tfidf"))
        assert len(computations) == expected


def test_a_damaged_map_is_computed_again(of_titles):
    workspace = of_titles(["red mug", "blue mug", "red lamp"])
    workspace.maps.get(MapSpec("tfidf"))
    (stored,) = workspace.folder.glob("cache/maps/*.result")
    stored.write_bytes(b"PAR1")
    assert len(Workspace(workspace.folder).maps.get(MapSpec("tfidf")).points) == 3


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


@pytest.mark.parametrize("projection", ["tsne", "umap"])
@pytest.mark.parametrize("distinct", [2, 4, 20])
def test_few_products_and_many_duplicates(of_titles, projection, distinct):
    titles = [f"mug number {number}{number * 7}" for number in range(distinct)]
    maps = of_titles(titles + titles[:1] * 60).maps
    shown = maps.get(MapSpec("tfidf", projection))
    assert np.isfinite(spots(shown)).all()
    assert len(shown.points.drop_duplicates(["x", "y"])) == distinct
    assert shown.points.groupby("title")["x"].nunique().max() == 1
    assert shown.quality.purity is None
    assert len(maps.figure([shown]).data) == 1


def test_products_without_a_vector_are_counted_not_drawn(of_titles):
    titles = ["red mug", "blue mug", "red lamp", "blue lamp"] * 3 + ["zzz"]
    shown = of_titles(titles, ["cbow-avg"]).maps.preview(MapSpec("cbow-avg"))
    assert "zzz" not in shown.points["title"].tolist()
    assert "12 of 13 shown" in shown.caption
    assert "leaves out 1:" in shown.caption


def test_the_app_process_never_imports_what_can_abort_it(built_folder):
    script = (
        "import sys; from prodsim_core import Workspace; from prodsim_core.maps.product_map import MapSpec;"
        "maps = Workspace(sys.argv[1], read_only=True).maps;"
        "maps.get(MapSpec('cbow-wc', 'umap', maps.build.facets.categories[0]));"
        "print(*{'umap', 'numba', 'openTSNE', 'faiss', 'torch'} & set(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script, built_folder]) == b""


def test_a_sample_is_spread_over_the_whole_catalog(build):
    sample = draw_sample(build, (), most=200)
    assert (len(sample.products), sample.out_of) == (200, len(build))
    assert np.histogram(sample.products["row"], 4, (0, len(build)))[0].min() > 30
    assert sample.products.equals(draw_sample(build, (), most=200).products)


def test_a_listed_product_and_its_typed_title_land_together(maps, build, built_folder):
    shown, workspace = maps.get(WHOLE), Workspace(built_folder)
    product = shown.points.iloc[7]
    listed = place_on_map(build, shown, workspace.query(id=product["id"]))
    typed = place_on_map(build, shown, workspace.query(product["title"]))
    assert listed.drawn
    assert listed.position == (product["x"], product["y"])
    explored = workspace.similar(id=product["id"], methods=["cbow-wc"]).table
    assert listed.neighbours["id"].tolist() == explored["id"].tolist()
    assert not typed.drawn
    assert np.hypot(*np.subtract(typed.position, listed.position)) < 0.1 * np.ptp(spots(shown))
    assert place_on_map(build, shown, workspace.query("qqqq")).position is None


def test_a_product_of_another_category_is_not_placed(maps, build, built_folder):
    shown_category, other = build.facets.categories[:2]
    outsider = build.products[build.products["category"] == other]["id"].iloc[0]
    shown = maps.preview(MapSpec("tfidf", categories=[shown_category]))
    placement = place_on_map(build, shown, Workspace(built_folder).query(id=outsider))
    assert (placement.position, placement.missing_category) == (None, other)


def test_a_selection_is_summed_up(maps, build):
    sample = maps.preview(WHOLE).sample
    chosen = sample.products[sample.products["category"] == build.facets.categories[0]]
    summary = summarise_selection(sample, [*chosen["id"], "no such id"])
    assert summary.products["id"].tolist() == chosen["id"].tolist()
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
    assert "<th>x</th>" in shown._repr_html_() and shown.shown in shown._repr_html_()


def test_the_pairs_on_offer_start_with_the_published_ones(maps):
    assert maps.pairs == [("cbow-avg", "cbow-wc"), ("word-embedding", "concat-layer"), ("tfidf", "bm25")]
