"""What an analyst does in a notebook."""

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.catalog.reader import read_catalog


def test_a_dataframe_is_cleaned_like_its_file(csv_file):
    path = csv_file('sku,Name,Preis,tags,stock\n7,<b>Mug</b>,"1.250,50 €",a,3\n8,Cap,,,\n9,,5 €,c,1\n')
    from_file, from_frame = read_catalog(path), read_catalog(pd.read_csv(path).set_index("sku"))
    pd.testing.assert_frame_equal(from_frame.products, from_file.products)
    assert (from_frame.columns, from_frame.currency) == (from_file.columns, "€")


@pytest.mark.parametrize("method", ["hybrid", "tfidf", "concat-layer"])
def test_encode_gives_a_row_for_each_product(built_folder, method):
    workspace = Workspace(built_folder)
    rows = [0, 0, 5]
    vectors, stored = (
        workspace.encode(workspace.current.take(rows), method),
        workspace.current.encoding(method).vectors,
    )
    assert abs(vectors - stored[rows]).max() < 1e-3


def test_encode_marks_what_it_cannot_represent(built_folder):
    vectors = Workspace(built_folder).encode(["", "bluetooth speaker", "ᚠᚢᚦ"], method="cbow-avg")
    assert np.isnan(vectors).all(axis=1).tolist() == [True, False, True]


def test_one_method_is_one_name_and_results_show_as_tables(built_folder):
    workspace = Workspace(built_folder)
    found = workspace.similar("<b>speaker</b>", methods="hybrid")
    assert list(found.rankings) == ["hybrid"]
    shown = workspace.match(["<b>speaker</b>"])._repr_html_()
    assert "<table" in shown and "<b>speaker" not in shown


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("title,EAN,Model No\nMug,4006381333931,X1\n", {"gtin": "EAN", "model": "Model No"}),
        ("ean,title,Quantity\n1,Rice,5 kg\n2,Oil,1 L\n", {"gtin": "ean", "quantity": "Quantity"}),
        ("title,Quantity\nEggs 6,6\nEggs 12,12\n", {"quantity": "Quantity"}),
        ("title,Quantity\nEggs 6,41\nEggs 12,7\n", {}),
        ("title,Size,Unit\nRice,5,kg\n", {"quantity": "Size + Unit"}),
    ],
)
def test_barcode_model_and_quantity_columns(csv_file, text, roles):
    columns = read_catalog(csv_file(text)).columns
    assert {role: columns[role] for role in ("gtin", "model", "quantity") if role in columns} == roles
