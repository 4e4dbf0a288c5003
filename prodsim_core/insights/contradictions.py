"""Listings whose title says one thing and whose columns another, and barcodes that different products share."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.columns.attributes import role_text
from prodsim_core.catalog.schema import from_titles, other_columns
from prodsim_core.features.facts import audience_bits, barcodes, compare_facts, conflicts
from prodsim_core.features.language import column_trait
from prodsim_core.features.qualities import BOYS, GIRLS, MEN, WOMEN
from prodsim_core.features.reading import Reader, Reading
from prodsim_core.features.relistings import are_unrelated
from prodsim_core.features.statements import AGREE, CONFLICT, FACTS
from prodsim_core.features.text import title_key
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress

_COLUMNS = ["row", "field", "current", "suggested", "score", "why"]
# A column that titles contradict more often than this means something else, such as the weight of the parcel.
_LEAST_AGREEMENT, _FEWEST_CHECKED = 0.9, 10
_BRAND_WORDS, _FEWEST_OF_A_BRAND, _MOST_OF_A_PAIR = 3, 5, 2
_PLACEHOLDER_HOLDERS = 10
_AUDIENCES = {BOYS: "Boys", GIRLS: "Girls", MEN: "Men", WOMEN: "Women"}
# Not the pack: a column may hold the whole pack's contents or one piece's.
_CHECKED = ("contents", "measures", "size")


def find_contradictions(build: Build, progress: Progress) -> Result:
    progress("Checking titles against their columns", 0.0)
    found, notes = contradictions(build.products, build.manifest.catalog.columns, build.reader)
    return Result(build.short_rows(found["row"].to_numpy()).join(found.drop(columns="row")), {"notes": notes})


def contradictions(
    products: pd.DataFrame, columns: Mapping[str, str], reader: Reader | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """`row, field, current, suggested, score, why`, the surest first; and notes on what was not listed."""
    reader = replace(reader or Reader.fit(products, columns), trusts_quantity=True)
    notes: list[str] = []
    rows = [*_brands(products), *_barcodes(products, reader, notes)]
    for field, checked, instead in _checked_columns(products, reader):
        agreeing = checked - len(instead)
        if checked >= _FEWEST_CHECKED and agreeing < _LEAST_AGREEMENT * checked:
            notes.append(
                f"The column '{field}' differs from many titles, so it seems to mean something else."
            )
        elif checked >= _FEWEST_CHECKED:
            others = f"They agree in {agreeing:,} of the {checked:,} listings that state both."
            score = agreeing / (checked + 1)
            rows += [
                (row, field, str(products[field][row]), stated, score, f"The title says {stated}. {others}")
                for row, stated in instead.items()
            ]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(
        dict.fromkeys(_COLUMNS, "str") | {"row": int, "score": float}
    )
    table["score"] = table["score"].round(2).clip(upper=0.99)
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True), notes


def _checked_columns(products: pd.DataFrame, reader: Reader) -> Iterator[tuple[str, int, dict[int, str]]]:
    """By column: how many listings state it in their titles too, and what those that differ say instead."""
    for name in other_columns(products):
        trait = column_trait(name)
        if trait not in ("size", "audience") and name != reader.columns["quantity"]:
            continue
        titles, cells = from_titles(products["title"]), from_titles([""] * len(products))
        cells[name], rows = products[name], np.arange(len(products))
        stated, filed = reader.read(titles), reader.read(cells)
        if trait == "audience":
            yield name, *_other_sex(stated, filed)
            continue
        outcomes = compare_facts(stated, rows, filed, rows)[:, [list(FACTS).index(fact) for fact in _CHECKED]]
        rows = np.flatnonzero((outcomes == CONFLICT).any(axis=1))
        found = map(conflicts, reader.listings(titles.take(rows)), reader.listings(cells.take(rows)))
        instead = [next(each.left for each in some if each.fact in _CHECKED) for some in found]
        checked = int((outcomes >= AGREE).any(axis=1).sum())
        yield name, checked, dict(zip(rows.tolist(), instead, strict=True))


def _other_sex(stated: Reading, filed: Reading) -> tuple[int, dict[int, str]]:
    """Shops file a girl's dress under Women as often as under Girls."""
    said, cells = audience_bits(stated), audience_bits(filed)
    both = (said > 0) & (cells > 0)
    shared = [(said & sex > 0) & (cells & sex > 0) for sex in (MEN | BOYS, WOMEN | GIRLS)]
    rows = np.flatnonzero(both & ~np.any(shared, axis=0)).tolist()
    return int(both.sum()), {
        row: next(name for bit, name in _AUDIENCES.items() if said[row] & bit) for row in rows
    }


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
    products: pd.DataFrame, reader: Reader, notes: list[str]
) -> Iterator[tuple[int, str, str, str, float, str]]:
    cells, name = role_text(products, reader.columns, "gtin"), reader.columns["gtin"]
    filled = np.flatnonzero(cells != "")
    found = barcodes(
        reader.read(from_titles([""] * len(filled)).assign(code=cells.array[filled]), {"gtin": "code"})
    )
    codes = pd.DataFrame({"row": filled[found.rows], "code": np.abs(found.codes)}).drop_duplicates()
    codes = codes[codes["code"].duplicated(keep=False)]
    holders = codes.assign(title=products["title"].array[codes["row"].to_numpy()]).groupby("code")
    is_placeholder = holders["title"].transform("nunique") >= _PLACEHOLDER_HOLDERS
    for code, count in codes["code"][is_placeholder].value_counts().items():
        notes.append(f"The barcode {code} is on {count:,} listings, so it seems to be a placeholder.")
    pairs = codes.assign(first=holders["row"].transform("first"))[~is_placeholder].query("row != first")
    pairs = pairs.drop_duplicates("row")
    titles, firsts = (products["title"].take(pairs[side]).tolist() for side in ("row", "first"))
    differences = map(conflicts, reader.listings(from_titles(titles)), reader.listings(from_titles(firsts)))
    for row, title, first, differing in zip(pairs["row"].tolist(), titles, firsts, differences, strict=True):
        unlike = are_unrelated(title, first)
        if differing or unlike:
            why = f"“{first}” has the same barcode{f': {differing[0]}' if differing else ''}."
            yield row, name if name in products else "gtin", cells[row], "", 0.95 if unlike else 0.8, why
