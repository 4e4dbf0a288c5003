"""Which of a file's columns holds the title, the price and so on."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from prodsim_core.catalog.choice import Choice, ColumnChoiceNeeded, listed
from prodsim_core.catalog.headers import (
    ATTRIBUTE_NAMES,
    COLUMN_ROLES,
    header_key,
)
from prodsim_core.catalog.layouts import Layout
from prodsim_core.catalog.proposing import propose
from prodsim_core.runtime.errors import unknown_choice

if TYPE_CHECKING:
    from prodsim_core.catalog.precedent import Precedent

DECIMAL, CURRENCY, RATES, ENCODING = "decimal", "currency", "rates", "encoding"
"""Given beside the roles: "." or ","; the currency's column; such as "USD=0.9 GBP=1.2"; such as "cp1250"."""
COLUMN_OPTIONS = (*COLUMN_ROLES, *ATTRIBUTE_NAMES, DECIMAL, CURRENCY, RATES, ENCODING)


def header_names(given: Mapping[str, str]) -> set[str]:
    """The keys of the headers that `--column` options may mean."""
    return {header_key(part) for text in given.values() for part in (text, *re.split(r"[+|]", text))} - {""}


def find_headers(names: Iterable[str], headers: Iterable[str]) -> tuple[str, ...]:
    """Those of `names` that the file has, in its spelling."""
    headers = list(headers)
    found = (
        name
        if name in headers
        else next((header for header in headers if header_key(header) == header_key(name)), "")
        for name in names
    )
    return tuple(dict.fromkeys(filter(None, found)))


def choose_columns(
    cells: pd.DataFrame, layout: Layout, given: Mapping[str, str], precedent: "Precedent"
) -> dict[str, Choice]:
    """A choice for every role: the user's, else the catalog's, else the layout's, else by the headers' names."""
    for role in given:
        if role not in COLUMN_OPTIONS:
            raise unknown_choice("column role", role, COLUMN_OPTIONS)
    if given.get(DECIMAL, "") not in ("", ".", ","):
        raise unknown_choice("decimal mark", given[DECIMAL], ("'.'", "','"))
    headers = list(cells.columns)
    chosen = {role: parse_choice(role, given[role], headers) for role in COLUMN_ROLES if role in given}
    chosen |= precedent.choices(headers, layout, given)
    unchosen = [
        header for header in headers if not any(header in choice.headers for choice in chosen.values())
    ]
    for role in COLUMN_ROLES:
        if role not in chosen:
            passed_over = precedent.passed_over(role, layout)
            free = [header for header in unchosen if header_key(header) not in passed_over]
            chosen[role] = Choice(find_headers(layout.columns.get(role, ()), free))
            if not chosen[role].headers:
                chosen[role] = propose(role, cells[free], layout)
    if precedent.is_update and precedent.columns.get("id") and not chosen["id"].headers and "id" not in given:
        raise ColumnChoiceNeeded(
            f"The catalog's ids come from '{precedent.columns['id']}', which the file lacks, so its rows cannot be "
            "told from new products. Say which column holds the id; with none, products are found by their titles.",
            role="id",
            candidates=["", *headers],
        )
    if not chosen["title"].headers and not (precedent.is_update and chosen["id"].headers):
        raise ColumnChoiceNeeded(
            f"No column with text in it is named like a title; is the header row missing? "
            f"The columns are: {listed(headers)}.",
            role="title",
            candidates=headers,
        )
    return {role: chosen[role] for role in COLUMN_ROLES}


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
