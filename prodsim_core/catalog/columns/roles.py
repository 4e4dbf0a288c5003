"""Which of a file's columns holds the title, the price and so on."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from prodsim_core.catalog.columns.choice import Choice, ColumnChoiceNeeded, listed
from prodsim_core.catalog.columns.headers import (
    ATTRIBUTE_ROLES,
    BY_STEM,
    COLUMN_ROLES,
    NESTED,
    find_headers,
    header_key,
)
from prodsim_core.catalog.columns.layouts import KnownExport
from prodsim_core.catalog.columns.proposals import Proposer
from prodsim_core.catalog.formats.table import Table
from prodsim_core.runtime.errors import unknown_choice

if TYPE_CHECKING:
    from prodsim_core.catalog.columns.precedent import Precedent

DECIMAL = "decimal"
DATES = "dates"
CURRENCY = "currency"
RATES = "rates"
ENCODING = "encoding"
TABLE = "table"
"""Given beside the roles: "." or ","; the order in a date; the currency's column; such as "USD=0.9 GBP=1.2"; such as
"cp1250"; a file in a zip."""
ROLES = (*COLUMN_ROLES, *ATTRIBUTE_ROLES, "parent", CURRENCY)
COLUMN_OPTIONS = (*ROLES, DECIMAL, DATES, RATES, ENCODING, TABLE, "language")
_VALUES = {DECIMAL: (".", ","), DATES: ("day-first", "month-first")}
_OF_VARIANTS = ("price", "image", *ATTRIBUTE_ROLES, CURRENCY)


def header_names(given: Mapping[str, str]) -> set[str]:
    """The keys of the headers that `--column` options may mean."""
    return {header_key(part) for text in given.values() for part in (text, *re.split(r"[+|]", text))} - {""}


def choose_columns(
    table: Table, layout: KnownExport, given: Mapping[str, str], precedent: "Precedent"
) -> dict[str, Choice]:
    """A choice for every role: the user's, else the catalog's, else the layout's, else by names and values."""
    for role, text in given.items():
        if role not in COLUMN_OPTIONS:
            raise unknown_choice("column role", role, COLUMN_OPTIONS)
        if text and text not in _VALUES.get(role, [text]):
            raise unknown_choice(f"{role} option", text, (f"'{value}'" for value in _VALUES[role]))
    headers = list(table.cells.columns)
    chosen = {role: parse_choice(role, given[role], headers) for role in ROLES if role in given}
    chosen |= precedent.choices(headers, layout, given)
    for role in ROLES:
        if role not in chosen and (
            found := find_headers(
                layout.columns.get(role, ()), _free(role, headers, chosen, layout, precedent)
            )
        ):
            chosen[role] = Choice(found)
    loosest = NESTED if precedent.is_update else BY_STEM
    for role in sorted(ROLES, key=lambda role: role != "title"):
        if role not in chosen:
            free, titles = _free(role, headers, chosen, layout, precedent), chosen.get("title", Choice())
            proposer = Proposer(table.cells[free], layout, titles.text(table.cells), loosest)
            chosen[role] = _proposed(role, proposer, table.nested)
    _require_keys(chosen, headers, given, precedent)
    if (
        not chosen["price"].headers
        and {**precedent.columns, **given}.get("price") != ""
        and loosest == BY_STEM
    ):
        unused = [header for header in headers if all(header not in each.headers for each in chosen.values())]
        chosen["price"] = Proposer(
            table.cells[unused], layout, chosen["title"].text(table.cells)
        ).unnamed_price()
    return {role: chosen[role] for role in ROLES}


def _free(
    role: str, headers: list[str], chosen: Mapping[str, Choice], layout: KnownExport, precedent: "Precedent"
) -> list[str]:
    """An id may be a barcode, a model number, a SKU or a parent too."""
    sharing = ("id", "gtin", "model", "sku", "parent")
    others = [choice for other, choice in chosen.items() if not (role in sharing and other in sharing)]
    passed_over = precedent.passed_over(role, layout)
    return [
        h
        for h in headers
        if all(h not in each.headers for each in others) and header_key(h) not in passed_over
    ]


def _proposed(role: str, proposer: Proposer, nested: str) -> Choice:
    """What nested variants say comes before what their product says."""
    cells = proposer.cells
    inner = [header for header in cells.columns if nested and header.startswith(nested)]
    own = replace(proposer, cells=cells.drop(columns=inner)).propose(role)
    if not inner or role not in _OF_VARIANTS:
        return own
    found = replace(proposer, cells=cells[inner].rename(columns=lambda h: h.removeprefix(nested))).propose(
        role
    )
    headers = tuple(nested + header for header in found.headers)
    if not headers or own.joined or found.joined:
        return Choice(headers, found.joined) if headers else own
    return Choice((*own.headers, *headers) if role == "image" else (*headers, *own.headers))


def _require_keys(
    chosen: Mapping[str, Choice], headers: list[str], given: Mapping[str, str], precedent: "Precedent"
) -> None:
    keyed = precedent.is_update and any(chosen[role].headers for role in precedent.keys)
    if precedent.is_update and precedent.columns.get("id") and not keyed and "id" not in given:
        raise ColumnChoiceNeeded(
            f"The catalog's ids come from '{precedent.columns['id']}', which the file lacks, so its rows cannot be "
            "told from new products. Say which column holds the id; with none, products are found by their titles.",
            role="id",
            candidates=["", *headers],
        )
    if not chosen["title"].headers and not keyed:
        raise ColumnChoiceNeeded(
            f"No column with text in it is named like a title; is the header row missing? "
            f"The columns are: {listed(headers)}.",
            role="title",
            candidates=headers,
        )


def parse_choice(role: str, text: str, headers: list[str]) -> Choice:
    if not text.strip():
        return Choice()
    if text in headers:
        return Choice((text,))
    for separator in (" + ", " | ", "+", "|"):
        names = [name.strip() for name in text.split(separator)]
        found = find_headers(names, headers)
        if len(found) == len(names) or (found and "|" in separator):
            return Choice(found, joined="+" in separator and len(found) > 1)
    raise ColumnChoiceNeeded(
        f"The file has no column '{text}' to read the {role} from. Its columns are: {listed(headers)}.",
        role=role,
        candidates=headers,
    )
