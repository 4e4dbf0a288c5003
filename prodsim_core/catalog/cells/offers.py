"""What a product costs today, among sale prices, former prices and ranges; and whether it is on offer at all."""

import re

import pandas as pd

from prodsim_core.catalog.cells.plain_text import map_distinct
from prodsim_core.catalog.columns.choice import Choice, ColumnChoiceNeeded, listed
from prodsim_core.catalog.columns.headers import KEYS, NAMES, find_headers, has_stem, header_key
from prodsim_core.catalog.columns.layouts import KnownExport

_ZERO = r"[^0-9]*0+(?:[.,]0*)?[^0-9]*"
_MAY_BE_SEVERAL = (
    r"[0-9][^0-9]*(?:[-–—~〜]|[^0-9.,' ]{2})[^0-9]*[0-9]|(?i:^(?:from|ab|dès|desde|vanaf|od|от|\[fixed\]))"
)
_NOW = re.compile(r"(?i).*\b(?:now|jetzt|maintenant|ahora|agora|ora|nu|teraz)\b:?\s*")
_FROM = re.compile(r"(?i)(?:from|ab|dès|desde|vanaf|od|от)\b:?\s*|\[fixed\]")
_RANGE = re.compile(
    r"(?i)(?P<low>[^\d-]*\d[^-–—~〜]*?)\s*(?:[-–—~〜]|\b(?:to|bis|à|до)\b)[^\d-]*\d[\d.,]*(?P<after>[^\d-]*)"
)
_DATE = r"[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]|.*[A-Za-z].* 20[0-9]{2}"
_DAY_AND_MONTH = r"^([0-9]{1,2})([-./])([0-9]{1,2})[-./]([0-9]{4}|[0-9]{2})\b.*"
_OFF_SALE = "(?i)false|no|n|0|-1|draft|archived|inactive|disabled|private|pending|unlisted|unpublished|hidden"


def is_sale(header: str) -> bool:
    return header_key(header) in NAMES["price"][1] or has_stem(
        header.removesuffix(".amount").rpartition(".")[2], "sale"
    )


def price_cells(
    cells: pd.DataFrame, choice: Choice, layout: KnownExport, order: str, notes: list[str]
) -> pd.Series:
    """The chosen columns' text. A sale price counts only if it is above 0 and the sale runs today."""
    headers = list(choice.headers)
    alone = [header for header in headers if header_key(header) in ("saleprice", "specialprice")]
    sales = [] if choice.joined else headers[:-1] or alone
    priced = cells[headers].copy(deep=False)
    for header in sales:
        priced[header] = priced[header].mask(priced[header].str.fullmatch(_ZERO), "")
    sale = next(filter(is_sale, sales), "".join(sales[:1]))
    if sale and (lapsed := _is_outside_the_sale(cells[priced[sale] != ""], layout, order)).any():
        priced.loc[lapsed.index[lapsed], sale] = ""
        notes.append(f"Sales that have ended or not begun, whose price does not count: {lapsed.sum():,}.")
    written = choice.text(priced)
    present = present_prices(written)
    if (several := present != written).any():
        notes.append(
            f"Prices such as '{written[several].iloc[0][:40]}', read as the lowest or latest: {several.sum():,}."
        )
    return present


def present_prices(cells: pd.Series) -> pd.Series:
    """A range counts as its lowest price, and "Was 12 Now 9" as the present one."""
    distinct = pd.Series(cells.unique())
    distinct = distinct[distinct.str.contains(_MAY_BE_SEVERAL) & (distinct.str.len() < 100)]
    if distinct.empty:
        return cells
    several = cells.isin(distinct)
    return cells.mask(several, map_distinct(cells.where(several, ""), _present))


def _present(text: str) -> str:
    if opening := _NOW.match(text) or _FROM.match(text):
        return text[opening.end() :]
    if ends := _RANGE.fullmatch(text):
        return ends["low"] + ends["after"] * ends["low"][-1].isdigit()
    return text


def _is_outside_the_sale(cells: pd.DataFrame, layout: KnownExport, order: str) -> pd.Series:
    """Of two columns of a sale's dates the first is its start. The order within a date holds for all of them."""
    starts, ends = (
        find_headers(layout.columns.get(role, ()), cells.columns) for role in ("sale_start", "sale_end")
    )
    if not starts + ends:
        dated = [h for h in cells.columns if has_stem(h, "sale") and cells[h].str.match(_DATE).any()]
        starts = tuple(h for h in dated if has_stem(h, "start")) or tuple(dated[:-1][:1])
        ends = tuple(h for h in dated if h not in starts)
    outside = Choice(find_headers(["On sale"], cells.columns)).text(cells).str.fullmatch(_OFF_SALE)
    if not starts + ends:
        return outside
    written = pd.concat([cells[header] for header in starts + ends])
    parts = written.str.extract(_DAY_AND_MONTH).dropna().astype({0: "int64", 2: "int64"})
    proven = {
        "day-first": (parts[0] > 12).any() or (parts[1] == ".").any(),
        "month-first": (parts[2] > 12).any(),
    }
    orders = (
        [order] if order else [name for name, is_proven in proven.items() if is_proven][:1] or list(proven)
    )
    today, verdicts = _today(), []
    for each in orders:
        verdict = outside
        for header in starts + ends:
            days = _days(cells[header], each)
            verdict = verdict | (days > today if header in starts else days < today)
        verdicts.append(verdict)
    if (doubtful := verdicts[0] != verdicts[-1]).any():
        raise ColumnChoiceNeeded(
            f"Whether a sale runs today depends on how the dates in {listed(starts + ends, cells[doubtful])} are read.",
            "dates",
            orders,
        )
    return verdicts[0]


def _days(dates: pd.Series, order: str) -> pd.Series:
    """A spreadsheet may have saved a date as its count of days."""
    in_order = r"\4-\3-\1" if order == "day-first" else r"\4-\1-\3"
    iso = dates.str.replace(_DAY_AND_MONTH, in_order, regex=True).str.replace(
        r"^(\d\d-\d)", r"20\1", regex=True
    )
    counts = pd.to_numeric(dates.where(dates.str.fullmatch(r"[45][0-9]{4}(?:\.[0-9]+)?")))
    counted = pd.to_datetime(counts, unit="D", origin="1899-12-30", utc=True)
    return (
        pd.to_datetime(iso.where(counts.isna()), errors="coerce", format="mixed", utc=True)
        .fillna(counted)
        .dt.normalize()
    )


def _today() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").normalize()


def unpublished_note(cells: pd.DataFrame, rows: pd.Index) -> list[str]:
    """Drafts stay in the catalog, as their owner may want to compare them, so the user is told of them."""
    counts = {
        header: int(
            cells[header][rows]
            .str.fullmatch(_OFF_SALE + "|2" * (header_key(header) == "productonline"))
            .sum()
        )
        for header in cells.columns
        if header_key(header) in KEYS["status"]
    }
    if not any(counts.values()):
        return []
    header = max(counts, key=counts.__getitem__)
    return [
        f"Products that '{header}' marks as drafts or unpublished: {counts[header]:,}. They are kept; "
        "filter on that column to leave them out of lists."
    ]
