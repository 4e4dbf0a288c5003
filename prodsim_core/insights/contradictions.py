"""Listings whose title says one thing and whose columns another, and barcodes that different products share."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.attribute_columns import role_text
from prodsim_core.catalog.schema import other_columns
from prodsim_core.features.attributes import attributes_of
from prodsim_core.features.barcodes import barcodes_in_cell
from prodsim_core.features.comparing import compare
from prodsim_core.features.relistings import are_unrelated
from prodsim_core.features.text import title_key
from prodsim_core.features.traits import audience_of, column_trait, traits_in_cell
from prodsim_core.features.word_lists import fold
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress

_COLUMNS = ["row", "field", "current", "suggested", "score", "why"]
# A column that titles contradict more often than this means something else, such as the weight of the parcel.
_LEAST_AGREEMENT, _FEWEST_CHECKED = 0.9, 10
_BRAND_WORDS, _FEWEST_OF_A_BRAND, _MOST_OF_A_PAIR = 3, 5, 2
_PLACEHOLDER_HOLDERS = 10


def find_contradictions(build: Build, progress: Progress) -> Result:
    progress("Checking titles against their columns", 0.0)
    found, notes = contradictions(build.products, build.manifest.catalog.columns)
    return Result(build.short_rows(found["row"].to_numpy()).join(found.drop(columns="row")), {"notes": notes})


def contradictions(products: pd.DataFrame, columns: Mapping[str, str]) -> tuple[pd.DataFrame, list[str]]:
    """`row, field, current, suggested, score, why`, the surest first; and notes on what was not listed."""
    notes: list[str] = []
    rows = [*_brands(products), *_barcodes(products, columns, notes)]
    for field, checked in _checked_columns(products, columns):
        agreeing = sum(not stated for _, _, stated in checked)
        if len(checked) >= _FEWEST_CHECKED and agreeing < _LEAST_AGREEMENT * len(checked):
            notes.append(
                f"The column '{field}' differs from many titles, so it seems to mean something else."
            )
        elif len(checked) >= _FEWEST_CHECKED:
            others = f"They agree in {agreeing:,} of the {len(checked):,} listings that state both."
            rows += [
                (
                    row,
                    field,
                    cell,
                    stated,
                    agreeing / (len(checked) + 1),
                    f"The title says {stated}. {others}",
                )
                for row, cell, stated in checked
                if stated
            ]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(
        dict.fromkeys(_COLUMNS, "str") | {"row": int, "score": float}
    )
    table["score"] = table["score"].round(2).clip(upper=0.99)
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True), notes


def _checked_columns(
    products: pd.DataFrame, columns: Mapping[str, str]
) -> Iterator[tuple[str, list[tuple[int, str, str]]]]:
    """By column: each row that states it twice, its cell, and what the title says instead, or ""."""
    cells = {name: products[name].astype("str").fillna("") for name in other_columns(products)}
    checks = [
        (name, column_trait(name), cells[name])
        for name in cells
        if column_trait(name) in ("size", "audience")
    ]
    quantities = role_text(products, columns, "quantity")
    if (name := columns.get("quantity", "")) in cells:
        checks = [check for check in checks if check[0] != name] + [(name, "quantity", quantities)]
    for name, trait, column in checks:
        stated = zip(
            column.index[column != ""], column[column != ""], products["title"][column != ""], strict=True
        )
        said = ((row, cells[name][row], _instead(trait, cell, title)) for row, cell, title in stated)
        yield name, [(row, cell, instead) for row, cell, instead in said if instead is not None]


def _instead(trait: str, cell: str, title: str) -> str | None:
    """None unless both state it."""
    if trait == "audience":
        ours, theirs = audience_of(title), traits_in_cell(trait, fold(cell))
        # Shops file a girl's dress under Women as often as under Girls.
        sexes = [{word in ("men", "boys") for word in side} for side in (ours, theirs)]
        return None if not ours or not theirs else "" if sexes[0] & sexes[1] else min(ours).capitalize()
    column = (
        attributes_of("", quantity=cell)
        if trait == "quantity"
        else attributes_of("", trait_cells={trait: cell})
    )
    stated = attributes_of(title)
    agreement = compare(stated, column)
    # A column may hold the whole pack's contents or one piece's.
    if stated.contents[0] == column.contents[0] and np.isclose(stated.times(column), 1, rtol=0.03):
        return ""
    conflicts = [conflict.left for conflict in agreement.conflicts if conflict.attribute != "pack"]
    return conflicts[0].removeprefix("size ") if conflicts else "" if agreement.agreeing else None


def _brands(products: pd.DataFrame) -> Iterator[tuple[int, str, str, str, float, str]]:
    """The title begins with another brand, one whose name nearly always opens its own products only."""
    branded = products[products["brand"] != ""]
    keys = {brand: title_key(brand) for brand in branded["brand"].unique()}
    names = {key: brand for brand, key in keys.items()}
    opened = []
    for row, title, brand in zip(
        branded.index, map(title_key, branded["title"]), branded["brand"], strict=True
    ):
        starts = (" ".join(title.split()[:length]) for length in range(_BRAND_WORDS, 0, -1))
        if opening := next((start for start in starts if start in names), ""):
            named = (
                keys[brand].replace(" ", "") in title.replace(" ", "")
                or keys[brand].split()[0] in title.split()
            )
            opened.append((row, opening, brand, named or opening in keys[brand]))
    total, own = Counter(one[1] for one in opened), Counter(one[1] for one in opened if one[3])
    # The same two again and again are a maker and its line, as with Nike and Jordan.
    pairs = Counter(one[1:3] for one in opened)
    for row, opening, brand, agrees in opened:
        usual = own[opening] >= max(_FEWEST_OF_A_BRAND, _LEAST_AGREEMENT * (total[opening] - 1))
        if not agrees and usual and pairs[opening, brand] <= _MOST_OF_A_PAIR:
            why = f"The title begins with {names[opening]}, as do {own[opening]:,} listings of that brand."
            yield row, "brand", brand, names[opening], (own[opening] + 1) / (total[opening] + 2), why


def _barcodes(
    products: pd.DataFrame, columns: Mapping[str, str], notes: list[str]
) -> Iterator[tuple[int, str, str, str, float, str]]:
    cells, name = role_text(products, columns, "gtin"), columns.get("gtin", "")
    codes = cells[cells != ""].map(barcodes_in_cell).map(sorted).explode().dropna()
    shared = codes[codes.duplicated(keep=False)]
    for code, rows in shared.groupby(shared).groups.items():
        first, *others = titles = products["title"][rows].tolist()
        shown = str(code).lstrip("0")
        if len(set(titles)) >= _PLACEHOLDER_HOLDERS:
            notes.append(
                f"The barcode {shown} is on {len(rows):,} listings, so it seems to be a placeholder."
            )
            continue
        for row, title in zip(rows[1:], others, strict=True):
            conflicts = compare(attributes_of(title), attributes_of(first)).conflicts
            unlike = are_unrelated(title, first)
            if conflicts or unlike:
                why = f"“{first}” has the same barcode{f': {conflicts[0]}' if conflicts else ''}."
                field = name if name in products else "gtin"
                yield row, field, cells[row], "", 0.95 if unlike else 0.8, why
