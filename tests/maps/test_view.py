"""What a window shows, on a planted map: each department has a column, and each of its categories a patch."""

import base64
import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from PIL import Image, ImageColor
from scipy.spatial import ConvexHull, Delaunay

from prodsim_core import MapSpec, Workspace
from prodsim_core.maps.names import names_for
from prodsim_core.maps.panel import Window
from prodsim_core.maps.product_map import ProductMap
from prodsim_core.maps.view import Look, MapView

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

DEPARTMENTS, KINDS, WORDS = ("Home", "Toys", "Garden"), ("Large", "Medium", "Small"), ("oak", "steel")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    rng = np.random.default_rng(0)
    column, patch, half = rng.integers(0, (3, 3, 2), (3_000, 3)).T
    products = pd.DataFrame(
        {
            "title": [f"{WORDS[word]} thing n{number}" for number, word in enumerate(half)],
            "category": [
                f"{DEPARTMENTS[x]} > {KINDS[y]} {DEPARTMENTS[x]}" for x, y in zip(column, patch, strict=True)
            ],
        }
    )
    build = Workspace(tmp_path_factory.mktemp("planted")).build(products, methods="tfidf")
    positions = np.column_stack([column + 0.3 * half, patch]) + rng.normal(0, 0.05, (3_000, 2))
    rows = np.arange(3_000)
    return ProductMap(build, MapSpec("tfidf"), rows, positions.astype(np.float32), rows[:0], 3_000, [])


def look(left=0, right=1, bottom=0, top=1, **more):
    return Look(window=Window(left=left, right=right, bottom=bottom, top=top, width=300, height=200), **more)


def names(figure):
    return [label["text"] for label in figure["annotations"]]


def dots(figure):
    return sum(len(trace["x"]) for trace in figure["data"])


def test_zooming_goes_from_departments_by_density_to_categories_words_and_products(planted):
    view = MapView([planted], "category_1")
    far = view.drawn(look())
    assert (dots(far), far["counts"]) == (0, [3_000]) and set(names(far)[:3]) == set(DEPARTMENTS)
    picture = Image.open(io.BytesIO(base64.b64decode(far["images"][0]["source"].partition(",")[2])))
    colours = {shade["name"]: ImageColor.getrgb(shade["colour"]) for shade in far["legend"]}
    for row, (x, y) in enumerate(planted.spots.T[:20]):
        *colour, alpha = picture.getpixel((int(300 * x), 199 - int(200 * y)))
        assert alpha > 100 and colour == pytest.approx(
            colours[planted.build.products["category_1"][row]], abs=2
        )

    department = MapView([planted]).drawn(look(right=0.33))
    assert not department["images"] and dots(department) == department["counts"][0] > 900
    assert set(names(department)[:3]) == {f"{kind} Home" for kind in KINDS}
    assert {shade["name"] for shade in department["legend"]} == {*names(department)[:3], "Elsewhere"}
    assert set(WORDS) <= {
        name.partition(",")[0].split()[0] for name in names(view.drawn(look(0, 0.33, 0, 0.3)))
    }
    x, y = planted.spots[:, 0]
    assert names(view.drawn(look(x - 1e-4, x + 1e-4, y - 1e-4, y + 1e-4))) == [
        planted.build.column("title")[0]
    ]


@given(st.integers(60, 900), st.integers(60, 600), st.integers(0, 3_000))
def test_names_never_overlap(planted, width, height, count):
    size = np.array([width, height])
    placed = names_for(planted.build, planted.rows[:count], planted.spots.T[:count] * size, size)
    assert not any(
        one.covers(np.array([other.x, other.y]), other.reach) for one, other in combinations(placed, 2)
    )


@given(st.integers(0, 999))
def test_a_lasso_and_the_pointer_reach_every_product(planted, seed):
    view, corners = MapView([planted]), np.random.default_rng(seed).random((8, 2))
    outline = corners[ConvexHull(corners).vertices].tolist()
    inside = np.flatnonzero(Delaunay(corners).find_simplex(planted.spots.T) >= 0)
    assert view.inside(look(outline=outline)).tolist() == inside.tolist()
    found = view.pointed_at(look(outline=[planted.spots[:, seed].tolist()]))
    assert found["title"] == planted.build.column("title")[seed]
    assert view.pointed_at(look(outline=[(0.5, 0.3)])) is None


def test_a_selection_is_lit_on_both_maps_and_a_hidden_name_on_neither(planted):
    figure = MapView([planted, planted], selected=np.arange(5)).drawn(look())
    assert dots(figure) == 10 and [image["xref"] for image in figure["images"]] == ["x", "x2"]
    others = int((planted.build.column("category_1") != "Toys").sum())
    assert MapView([planted, planted], "category_1").drawn(look(hidden=["Toys"]))["counts"] == [others] * 2


def test_a_shifted_window_shows_another_part_of_its_map_in_the_same_place(planted):
    view, (x, y) = MapView([planted, planted]), planted.spots[:, 0].tolist()
    shifted = look(0.499, 0.501, 0.499, 0.501, shifts={1: (x - 0.5, y - 0.5)}, panel=1, outline=[(0.5, 0.5)])
    assert view.pointed_at(shifted)["title"] == planted.build.column("title")[0]
    drawn = [
        spot for trace in view.drawn(shifted)["data"] for spot in zip(trace["x"], trace["y"], strict=True)
    ]
    assert pytest.approx((0.5, 0.5), abs=1e-5) in drawn
