import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array

from prodsim_core.maps.colours import colour_by, colour_choices
from prodsim_core.maps.layout import aligned
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import MapSpec, side_by_side
from prodsim_core.maps.quality import measure
from prodsim_core.maps.reduction import Reduction, nearest, spots_of
from prodsim_core.vectors.encoding import unit_rows

seeds = st.integers(0, 2**16)


@given(seeds, st.integers(2, 70), st.integers(1, 70), st.booleans())
def test_components_are_clamped_and_keep_distances_when_they_can(seed, rows, width, sparse):
    vectors = np.random.default_rng(seed).random((rows, width), dtype=np.float32)
    given = csr_array(vectors) if sparse else vectors
    reduced = Reduction.of(given).apply(given)
    assert reduced.shape == (rows, max(2, min(50, rows, width)))
    if min(rows, width) <= 50:
        distance = np.linalg.norm(vectors[0] - vectors[-1])
        assert np.linalg.norm(reduced[0] - reduced[-1]) == pytest.approx(distance, abs=1e-3)


@given(seeds, st.lists(st.integers(0, 9), min_size=1))
def test_equal_rows_share_a_spot(seed, picks):
    vectors = np.random.default_rng(seed).random((10, 6), dtype=np.float32)[picks]
    firsts, spots = spots_of(vectors)
    assert len(firsts) == len(set(picks))
    assert (vectors[firsts][spots] == vectors).all()


def test_a_point_is_its_own_nearest_even_in_a_crowd():
    points = 1 + np.random.default_rng(0).normal(0, 1e-6, (60, 50))
    found, distances = nearest(points, 5)
    assert (found[:, 0] == np.arange(60)).all()
    assert (found[:, 1:] != found[:, :1]).all()
    assert (distances >= 0).all()


@given(seeds, st.floats(0, 6.3), st.sampled_from([1, -1]))
def test_aligning_undoes_a_turn_and_a_mirror(seed, angle, mirror):
    points = np.random.default_rng(seed).normal(size=(20, 2))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [mirror, 1]
    guide = np.where(np.arange(20)[:, None] < 15, points, np.nan)
    assert np.allclose(aligned(points @ turn + 3, guide), points)


def test_quality_tells_a_faithful_map_from_a_shuffled_one():
    angles = np.sort(np.random.default_rng(0).uniform(0, 3, 400))
    circle = unit_rows(np.column_stack([np.cos(angles), np.sin(angles)]))
    halves = pd.Series(["a"] * 200 + ["b"] * 200)
    faithful = measure(circle, circle, halves)
    shuffled = measure(circle, np.random.default_rng(1).permutation(circle), halves)
    assert faithful.kept > 0.95 > 0.1 > shuffled.kept
    assert faithful.purity == shuffled.purity > 0.95
    assert measure(circle, circle, halves.sample(frac=1, random_state=0)).purity == pytest.approx(
        0.5, abs=0.06
    )


def test_every_colouring_gives_each_product_one_colour(build):
    assert {"category_1", "category_3", "brand", "price", "condition"} <= set(colour_choices(build))
    for column in colour_choices(build):
        colouring = colour_by(build, np.arange(len(build)), column)
        shades = [colouring.shades[code] for code in np.unique(colouring.codes)]
        if not column.startswith("category"):
            assert pd.Series(colouring.codes).groupby(build.column(column)).nunique().max() == 1
        assert len({shade.colour for shade in shades}) == len({shade.name for shade in shades}) == len(shades)


def test_points_carry_their_ids_and_the_same_colour_in_both_panels(build, tmp_path):
    maps = Maps(build, tmp_path, read_only=True)
    shown = [maps.preview(spec) for spec in side_by_side(["tfidf", "concat-layer"])]
    panels = {"x": {}, "x2": {}}
    for trace in maps.figure(shown, "brand").data:
        panels[trace.xaxis] |= {
            id: (x, trace.marker.color) for id, x in zip(trace.customdata, trace.x, strict=True)
        }
    for product in shown[0].table.itertuples():
        assert panels["x"][product.id][0] == pytest.approx(product.x, abs=1e-3)
        assert panels["x"][product.id][1] == panels["x2"][product.id][1]


def test_titles_stay_text_in_hovers(of_titles):
    maps = of_titles(['<a href="https://example.com">mug</a> %{x}', "red mug", "blue mug"]).maps
    (trace,) = maps.figure([maps.preview(MapSpec("tfidf"))]).data
    assert '&lt;a href="https://example.com"&gt;mug&lt;/a&gt; %{x}' in "".join(trace.hovertext)
    assert trace.hovertemplate is None
