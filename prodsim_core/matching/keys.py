"""Barcodes and model numbers as keys, which find a twin whose title is worded quite otherwise."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from prodsim_core.catalog.attribute_columns import role_text
from prodsim_core.features.attributes import LONGEST_DESCRIPTION, LONGEST_TITLE
from prodsim_core.features.barcodes import barcodes_in_cell, barcodes_in_text
from prodsim_core.features.model_numbers import model_numbers, stated_model
from prodsim_core.features.relistings import FEW_TITLES, are_unlike, are_unrelated
from prodsim_core.features.word_lists import fold
from prodsim_core.matching.context import Graph

_SHORTEST_MODEL, _MOST_MODEL_HOLDERS = 6, 8
_MOST_LINKS = 10
OTHER_BARCODE, NO_BARCODE, SAME_BARCODE, STRAY_BARCODE = -1, 0, 1, 2
"""`STRAY_BARCODE` is one barcode under unrelated titles, as when it was pasted into the wrong row."""


def read_keys(products: pd.DataFrame, columns: Mapping[str, str], first_row: int = 0) -> pd.DataFrame:
    """`row`, `key` (a hash), `barcode` (whether it is one) and `stated` (whether a column gave it)."""
    cells = (role_text(products, columns, role).tolist() for role in ("gtin", "model"))
    listings = zip(products["title"].tolist(), products["description"].tolist(), *cells, strict=True)
    keys: list[tuple[int, str, bool, bool]] = []
    for row, (title, description, gtin, model) in enumerate(listings, start=first_row):
        text = fold(f"{title[:LONGEST_TITLE]} {description[:LONGEST_DESCRIPTION]}")
        stated = barcodes_in_cell(gtin)
        keys += [(row, f"#{code}", True, bool(stated)) for code in stated or barcodes_in_text(text)]
        models = {code for code in model_numbers(text) if len(code) >= _SHORTEST_MODEL}
        keys += [(row, code, False, False) for code in sorted(models | {stated_model(fold(model))}) if code]
    table = pd.DataFrame(keys, columns=["row", "key", "barcode", "stated"])
    hashes = pd.util.hash_array(table["key"].to_numpy(dtype=object))
    return table.assign(key=hashes).astype({"row": "int64", "barcode": bool, "stated": bool})


def placeholders(keys: pd.DataFrame, titles: pd.Series) -> np.ndarray:
    """The barcodes that many different products share."""
    codes = keys[keys["barcode"]]
    codes = codes[codes.groupby("key")["row"].transform("size") > FEW_TITLES]
    holders = titles.take(codes["row"]).str.lower().groupby(codes["key"].to_numpy()).unique()
    return np.array([key for key, held in holders.items() if are_unlike(list(held))], dtype=np.uint64)


def sharing_a_key(asking: pd.DataFrame, listed: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `asking`, and the rows of `listed` that have one of their keys."""
    listed = listed[listed["key"].isin(asking["key"])]
    holders = listed.groupby("key")["row"].transform("size")
    listed = listed[listed["barcode"] | (holders <= _MOST_MODEL_HOLDERS)].groupby("key").head(_MOST_LINKS)
    links = asking.merge(listed, on="key").sort_values("barcode_x", ascending=False, kind="stable")
    links = links.drop_duplicates(["row_x", "row_y"]).groupby("row_x").head(_MOST_LINKS)
    return links["row_x"].to_numpy(), links["row_y"].to_numpy()


def compare_barcodes(keys: pd.DataFrame, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each pair `SAME_BARCODE`, `OTHER_BARCODE` if their barcode columns differ, or `NO_BARCODE`."""
    codes = keys[keys["barcode"]]
    stated = codes.loc[codes["stated"], "row"]
    outcomes = np.where(np.isin(left, stated) & np.isin(right, stated), OTHER_BARCODE, NO_BARCODE).astype(
        np.int8
    )
    pairs = pd.DataFrame({"row": left, "other": right}).reset_index()
    shared = pairs.merge(codes, on="row").merge(codes, left_on=["other", "key"], right_on=["row", "key"])
    outcomes[shared["index"].to_numpy()] = SAME_BARCODE
    return outcomes


def with_strays(barcodes: np.ndarray, graph: Graph, titles: pd.Series, unlikely: np.ndarray) -> np.ndarray:
    """Mark the shared barcodes of those `unlikely` pairs whose titles are unrelated."""
    shared = barcodes == SAME_BARCODE
    stray = shared & unlikely
    stray[stray] = list(map(are_unrelated, titles.take(graph.left[stray]), titles.take(graph.right[stray])))
    # Where that is common between two files, they are in different languages, and the barcode is all there is.
    if 3 * np.sum(stray & graph.across) > np.sum(shared & graph.across):
        stray &= ~graph.across
    return np.where(stray, STRAY_BARCODE, barcodes).astype(np.int8)
