"""The likeliest columns for a role, by their names and then by their values."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from prodsim_core.catalog.categories import mean_depth
from prodsim_core.catalog.choice import Choice, ColumnChoiceNeeded, listed
from prodsim_core.catalog.headers import (
    ABOVE_CATEGORY,
    BELOW_CATEGORY,
    LOCALE_SUFFIX,
    NAMES,
    NUMBERED_CATEGORY,
    header_key,
)
from prodsim_core.catalog.layouts import Layout
from prodsim_core.catalog.numbers import WrittenNumbers
from prodsim_core.catalog.offers import present_prices

_WITH_TAX = re.compile(r"(?i)[(\[].*\b(?:in[ck]l|gross|brutto|ttc)")
_SAMPLE = 1_000
_CLEARLY_DEEPER = 0.5


def propose(role: str, cells: pd.DataFrame, layout: Layout) -> Choice:
    """A header with a language after it, as in "name_de", counts only if none without it does."""
    choice = _by_names(role, cells, layout, header_key)
    if choice.headers:
        return choice
    return _by_names(role, cells, layout, lambda header: header_key(LOCALE_SUFFIX.sub("", header)))


def _by_names(role: str, cells: pd.DataFrame, layout: Layout, key_of: Callable[[str], str]) -> Choice:
    by_key: dict[str, list[str]] = {}
    for header in cells.columns:
        by_key.setdefault(key_of(header), []).append(header)

    def filled(keys: Iterable[str]) -> list[str]:
        return [header for key in keys for header in by_key.get(key, ()) if (cells[header] != "").any()]

    groups, sample = [filled(keys) for keys in NAMES[role]], cells.iloc[:: len(cells) // _SAMPLE + 1]
    if role == "category":
        numbered = sorted(
            (match[1] or match[2], key) for key in by_key if (match := NUMBERED_CATEGORY.fullmatch(key))
        )
        levels = _category_levels(cells, groups[0][:1], filled(key for _, key in numbered))
        path = filled(ABOVE_CATEGORY) + levels + filled(BELOW_CATEGORY)
        singles = [Choice((header,)) for header in groups[0] + groups[1] if [header] != path]
        return _fullest([Choice(tuple(path), len(path) > 1)] * bool(path) + singles, sample, layout)
    if role == "price":
        return _price(groups, cells, sample, key_of)
    best = next(filter(None, groups), [])
    if role == "title":
        _ask_among_rivals(role, best, cells)
    return Choice(tuple(best[:1]))


def _ask_among_rivals(role: str, headers: list[str], cells: pd.DataFrame) -> None:
    if rivals := [header for header in headers[1:] if not cells[header].equals(cells[headers[0]])]:
        candidates = [headers[0], *rivals]
        raise ColumnChoiceNeeded(
            f"More than one column could be the {role}: {listed(candidates)}.", role, candidates
        )


def _price(
    groups: list[list[str]], cells: pd.DataFrame, sample: pd.DataFrame, key_of: Callable[[str], str]
) -> Choice:
    named = [header for group in groups for header in group]
    if len(named) < 2:
        return Choice(tuple(named))
    shares = {
        header: (WrittenNumbers(present_prices(sample[header])).values(".") > 0).mean() for header in named
    }
    plain, sale, *others = ([h for h in group if shares[h] > max(shares.values()) / 2] for group in groups)
    regular = next(filter(None, others[:-1]), [])
    if not plain and groups[1] and (sale or regular):
        headers = (groups[1][0], *regular[:1])
        why = f"The price is '{headers[0]}' where there is a sale, and else '{headers[-1]}'."
        return Choice(headers, why=why if regular else "")
    best = next(filter(None, (plain, *others)), named)
    if len(gross := [header for header in best if _WITH_TAX.search(header)]) == 1:
        best = gross
    _ask_among_rivals("price", [header for header in best if key_of(header) == key_of(best[0])], cells)
    passed = [header for header in named if header != best[0]]
    reason = "by its name" if best[0] == named[0] or gross else f"as '{named[0]}' holds few prices"
    return Choice((best[0],), why=f"The price is '{best[0]}' and not {listed(passed)}, {reason}.")


def _fullest(choices: list[Choice], sample: pd.DataFrame, layout: Layout) -> Choice:
    """The first, unless another gives clearly more of the path."""
    if len(choices) < 2:
        return next(iter(choices), Choice())
    depths = [mean_depth(sample, choice, layout) for choice in choices]
    best = next(
        choice for choice, depth in zip(choices, depths, strict=True) if depth > max(depths) - _CLEARLY_DEEPER
    )
    passed = listed([str(choice) for choice in choices if choice is not best])
    reason = "by its name" if best is choices[0] else "as it names more levels"
    return replace(best, why=f"The category is '{best}' and not {passed}, {reason}.")


def _category_levels(cells: pd.DataFrame, plain: list[str], numbered: list[str]) -> list[str]:
    """Beside "category_1", a plain "category" is the same path again; beside "category_2" it is the top level."""
    if plain and numbered and re.fullmatch(r"(?!sub)\D*[01]\D*", header_key(numbered[0])):
        return plain if cells[plain[0]].str.contains("[>/;|]").mean() > 0.5 else numbered
    return plain + numbered
