"""Which of a file's columns is what a customer pays."""

import re

import numpy as np
import pandas as pd

from prodsim_core.catalog.cells.currencies import meanings
from prodsim_core.catalog.cells.numbers import WrittenNumbers
from prodsim_core.catalog.cells.offers import is_sale, present_prices
from prodsim_core.catalog.columns.choice import Choice, ColumnChoiceNeeded, listed
from prodsim_core.catalog.columns.headers import (
    BY_STEM,
    NAMES,
    has_stem,
    header_key,
    named,
    naming,
    stem_role,
)

_LESSER_KINDS = ("net", "former", "unit", "cost")
"""Each counts only where there is no plain price, and none of an earlier kind."""
_MOSTLY = 0.7
_HIGHEST_TAX = 1.3


def price_choice(cells: pd.DataFrame, titles: pd.Series, loosest: int) -> Choice:
    """`cells` is a sample. A column that is merely like a price by its name must hold amounts."""
    candidates = named("price", cells.columns, loosest)
    amounts = {header: _amounts(cells[header]) for header in candidates}
    usable = [
        header
        for header in candidates
        if amounts[header].count() > cells[header].str.contains("[1-9]").sum() / 2
        and not (_way(header) == BY_STEM and amounts[header].isin([1, np.nan]).all())
    ]
    usable = [h for h in usable if not any(_is_per_unit(amounts[h], amounts[o], titles) for o in usable)]
    sales = [header for header in candidates if is_sale(header) and not _kind(header)]
    sale = next((h for h in sales if h in usable or (_way(h) != BY_STEM and usable)), "")
    most = max((amounts[header].count() for header in usable), default=0)
    regular = [header for header in usable if header not in sales and amounts[header].count() > most / 2]
    regular = regular or [header for header in usable if header not in sales and _kind(header) < 2]
    regular.sort(key=_kind)
    if sale and regular and _kind(regular[0]) < 3 and not _is_dearer(amounts[sale], amounts[regular[0]]):
        why = f"The price is '{sale}' where there is a sale, and else '{regular[0]}'."
        return Choice((sale, regular[0]), why=why)
    if sale in usable and not (regular and header_key(regular[0]) in NAMES["price"][0]):
        return Choice((sale,))
    if not regular:
        return Choice(tuple(header for header in candidates[:1] if _way(header) != BY_STEM))
    best = _among_equals([h for h in regular if _rank(h) == _rank(regular[0])], amounts, cells)
    passed = [header for header in candidates if header != best and (cells[header] != "").any()]
    reason = "by its name" if candidates[0] in usable else f"as '{candidates[0]}' holds no prices of products"
    return Choice((best,), why=f"The price is '{best}' and not {listed(passed)}, {reason}." * bool(passed))


def unnamed_price(cells: pd.DataFrame) -> Choice:
    """Where no header speaks of a price: the one column that names a currency. Any other money is asked about."""
    marked, bare = [], []
    for header in cells.columns:
        filled = cells[header][cells[header] != ""][:200]
        if filled.empty or has_stem(header, "aside") or stem_role(header) or naming("quantity", header):
            continue
        written = WrittenNumbers(filled)
        if (written.values(".") > 0).mean() < _MOSTLY or is_row_counter(filled):
            continue
        if written.currencies or any(
            len(mark) != 2 and meanings(mark) for mark in re.findall(r"[^\s_(),]{3}|[^\w\s]", header)
        ):
            marked.append(header)
        elif header.startswith("Unnamed: ") or _end_like_prices(filled, written):
            bare += [header] * (header != "Unnamed: 0")
    if len(marked) == 1:
        return Choice((marked[0],), why=f"The price is '{marked[0]}', as it names a currency.")
    if marked or bare:
        raise ColumnChoiceNeeded(
            f"No column is named like a price, but there seems to be money in {listed(marked + bare, cells)}.",
            "price",
            [*marked, *bare, ""],
        )
    return Choice()


def is_row_counter(filled: pd.Series) -> bool:
    """Whole numbers that rise, or that are so close together as to be a shuffled count."""
    if not filled.str.fullmatch(r"[0-9]{1,9}(?:\.0)?").all():
        return False
    numbers = filled.astype("float64")
    return bool((numbers.diff() == 1).mean() >= 0.5 or numbers.max() < 2 * len(numbers) or len(numbers) < 2)


def _end_like_prices(filled: pd.Series, written: WrittenNumbers) -> bool:
    """Ratings and weights have decimals too, but are small, or end in any digit."""
    return bool(
        filled.str.contains(r"[.,](?:[0-9][09]|95)$").mean() > _MOSTLY and written.values(".").max() > 5
    )


def _amounts(cells: pd.Series) -> pd.Series:
    values = WrittenNumbers(present_prices(cells)).values(".")
    return values.where(values > 0)


def _way(header: str) -> int:
    return (naming("price", header) or (BY_STEM,))[0]


def _kind(header: str) -> int:
    return max((place for place, kind in enumerate(_LESSER_KINDS, 1) if has_stem(header, kind)), default=0)


def _rank(header: str) -> tuple[int, ...]:
    return _kind(header), *(naming("price", header) or ())[:2]


def _is_dearer(sale: pd.Series, regular: pd.Series) -> bool:
    """Or so much cheaper that it is the discount itself."""
    ratios = (sale / regular).dropna()
    return len(ratios) > 0 and ((ratios > 1).mean() > 0.2 or (len(ratios) > 5 and ratios.median() < 0.25))


def _is_per_unit(amounts: pd.Series, prices: pd.Series, titles: pd.Series) -> bool:
    """Whether the prices are these times the size in the title, in any metric unit."""
    sizes = (prices / amounts).dropna()[:100]
    sizes = sizes[np.abs((np.log10(sizes) + 0.5) % 1 - 0.5) > 0.01]
    explained = [
        any(abs((np.log10(number / size) + 0.5) % 1 - 0.5) < 0.003 for number in _numbers_in(titles[row]))
        for row, size in sizes.items()
    ]
    return sum(explained) > max(1, _MOSTLY * len(explained))


def _numbers_in(title: str) -> list[float]:
    numbers = (float(number.replace(",", ".")) for number in re.findall(r"[0-9]{1,9}(?:[.,][0-9]+)?", title))
    return [number for number in numbers if number]


def _among_equals(headers: list[str], amounts: dict[str, pd.Series], cells: pd.DataFrame) -> str:
    """Of prices whose names say as much: the one with tax, or the first of a scale by quantity. Else the user says."""
    headers = [header for header in headers if has_stem(header, "gross")] or headers
    first = amounts[headers[0]]
    rivals = [
        header for header in headers if header == headers[0] or (amounts[header] - first).abs().max() > 0
    ]
    if len(rivals) == 1 or (
        len(set(map(header_key, rivals))) > 1 and naming("price", rivals[0]) != (BY_STEM, 0, 0)
    ):
        return rivals[0]
    ratios = pd.DataFrame({header: amounts[header] / first for header in rivals})
    if len({re.sub(r"[\d\W]", "", header) for header in rivals}) == 1 < len(set(map(header_key, rivals))):
        return rivals[0]
    if (
        len(first) > 1
        and (
            (ratios.max() / ratios.min() < 1.02) & ratios.max().between(1 / _HIGHEST_TAX, _HIGHEST_TAX)
        ).all()
    ):
        return str(ratios.max().idxmax())
    raise ColumnChoiceNeeded(
        f"More than one column could be the price: {listed(rivals, cells)}.", "price", rivals
    )
