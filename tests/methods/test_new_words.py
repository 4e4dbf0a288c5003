"""A product that an update adds is found by words that training never saw."""

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.catalog.exports import write_table

METHODS = ["hybrid", "tfidf", "bm25"]
NEW = {"new-1": "Zorvex Quillon kayak paddle", "new-2": "Жужжалка"}


@pytest.fixture(scope="module")
def builds(catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp("updated")
    workspace = Workspace(folder / "workspace")
    first = workspace.build(catalog, methods=METHODS)
    before = {name: listed_neighbours(first, name, 3, np.arange(50)) for name in METHODS}
    for product_id, title in NEW.items():
        write_table(pd.DataFrame({"id": [product_id], "title": [title]}), folder / "new.csv")
        workspace.update(folder / "new.csv", keep_missing=True)
    return before, workspace


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("typed", "expected"),
    [("zorvex kayak", "new-1"), ("zorvex", "new-1"), ("Quillon", "new-1"), ("жужжалка", "new-2")],
)
def test_it_comes_first(builds, method, typed, expected):
    assert builds[1].similar(typed, methods=[method]).table["id"][0] == expected


@pytest.mark.parametrize("method", METHODS)
def test_other_scores_stay_and_unknown_words_stay_unknown(builds, method):
    before, workspace = builds
    after = listed_neighbours(workspace.current, method, 3, np.arange(50))
    np.testing.assert_allclose(after.scores, before[method].scores, atol=1e-6)
    assert workspace.similar("ᚠᚢᚦ", methods=[method]).reasons
