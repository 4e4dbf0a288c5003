"""What a product costs today, among sale prices, former prices and ranges; and whether it is on offer at all."""

import re

import pandas as pd

from prodsim_core.catalog.choice import Choice
from prodsim_core.catalog.cleaning import map_distinct
from prodsim_core.catalog.headers import SALE_END_NAMES, SALE_START_NAMES, STATUS_NAMES, header_key

_ZERO = r"[^0-9]*0+(?:[.,]0*)?[^0-9]*"
_MAY_BE_SEVERAL = (
    r"[0-9][^0-9]*(?:[-–—~〜]|[^0-9.,' ]{2})[^0-9]*[0-9]|(?i:^(?:from|ab|dès|desde|vanaf|od|от|\[fixed\]))"
)
_NOW = re.compile(r"(?i).*\b(?:now|jetzt|maintenant|ahora|agora|ora|nu|teraz)\b:?\s*")
_FROM = re.compile(r"(?i)(?:from|ab|dès|desde|vanaf|od|от)\b:?\s*|\[fixed\]")
_RANGE = re.compile(
    r"(?i)(?P<low>[^\d-]*\d[^-–—~〜]*?)\s*(?:[-–—~〜]|\b(?:to|bis|à|до)\b)[^\d-]*\d[\d.,]*(?P<after>[^\d-]*)"
)
_OFF_SALE = "(?i)false|no|n|0|-1|draft|archived|inactive|disabled|private|pending|unlisted|unpublished|hidden"


def price_cells(cells: pd.DataFrame, choice: Choice, notes: list[str]) -> pd.Series:
    """The chosen columns' text. A sale price counts only if it is above 0 and the sale runs today."""
    headers = list(choice.headers)
    sales = (
        []
        if choice.joined
        else headers[:-1] or [h for h in headers if header_key(h) in ("saleprice", "specialprice")]
    )
    priced = cells[headers].copy(deep=False)
    for header in sales:
        priced[header] = priced[header].mask(priced[header].str.fullmatch(_ZERO), "")
    if sales and (lapsed := _is_outside_the_sale(cells) & (priced[sales[0]] != "")).any():
        priced[sales[0]] = priced[sales[0]].mask(lapsed, "")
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
    several = cells.str.contains(_MAY_BE_SEVERAL) & (cells.str.len() < 100)
    return cells.mask(several, map_distinct(cells.where(several, ""), _present)) if several.any() else cells


def _present(text: str) -> str:
    if opening := _NOW.match(text) or _FROM.match(text):
        return text[opening.end() :]
    if ends := _RANGE.fullmatch(text):
        return ends["low"] + ends["after"] * ends["low"][-1].isdigit()
    return text


def _is_outside_the_sale(cells: pd.DataFrame) -> pd.Series:
    today, outside = pd.Timestamp.now("UTC").normalize(), pd.Series(False, index=cells.index)
    for header in cells.columns:
        if (key := header_key(header)) in (*SALE_START_NAMES, *SALE_END_NAMES):
            days = pd.to_datetime(cells[header], errors="coerce", format="mixed", utc=True).dt.normalize()
            outside |= days > today if key in SALE_START_NAMES else days < today
        elif key == "onsale":
            outside |= cells[header].str.fullmatch(_OFF_SALE)
    return outside


def unpublished_note(cells: pd.DataFrame, rows: pd.Index) -> list[str]:
    """Drafts stay in the catalog, as their owner may want to compare them, so the user is told of them."""
    counts = {
        header: int(
            cells[header][rows]
            .str.fullmatch(_OFF_SALE + "|2" * (header_key(header) == "productonline"))
            .sum()
        )
        for header in cells.columns
        if header_key(header) in STATUS_NAMES
    }
    if not any(counts.values()):
        return []
    header = max(counts, key=counts.__getitem__)
    return [
        f"Products that '{header}' marks as drafts or unpublished: {counts[header]:,}. They are kept; "
        "filter on that column to leave them out of lists."
    ]
