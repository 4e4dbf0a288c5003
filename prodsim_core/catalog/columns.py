"""Which of a file's columns holds the title, the price and so on."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import pandas as pd

from prodsim_core.catalog.headers import (
    ABOVE_CATEGORY,
    ATTRIBUTE_NAMES,
    BELOW_CATEGORY,
    COLUMN_ROLES,
    NAMES,
    NUMBERED_CATEGORY,
    header_key,
)
from prodsim_core.catalog.layouts import Layout
from prodsim_core.runtime.errors import ProdsimError, unknown_choice

if TYPE_CHECKING:
    from prodsim_core.catalog.precedent import Precedent

DECIMAL = "decimal"
"""Given beside the roles where prices are ambiguous: "." or ","."""
COLUMN_OPTIONS = (*COLUMN_ROLES, *ATTRIBUTE_NAMES, DECIMAL)


class ColumnChoiceNeeded(ProdsimError):
    """Only the user can settle `role`, with one of `candidates`. `cause` is the message without the option."""

    def __init__(self, cause: str, role: str, candidates: Sequence[str]) -> None:
        options = [f"--column {shlex.quote(f'{role}={candidate}')}" for candidate in candidates]
        super().__init__(
            f"{cause} Choose with {' or '.join(options) if len(options) == 2 else f'--column {role}=HEADER'}"
        )
        self.cause = cause
        self.role = role
        self.candidates = list(candidates)


@dataclass(frozen=True)
class Choice:
    """The columns for one role: written "a + b" if they are joined, "a | b" if the first filled one counts."""

    headers: tuple[str, ...] = ()
    joined: bool = False

    def __str__(self) -> str:
        return (" + " if self.joined else " | ").join(self.headers)

    def text(self, cells: pd.DataFrame) -> pd.Series:
        if not self.headers:
            return pd.Series("", index=cells.index, dtype="str")
        columns = [cells[header] for header in self.headers]
        if self.joined:
            return reduce(lambda text, more: (text + " " + more).str.strip(), columns)
        return reduce(lambda text, fallback: text.where(text != "", fallback), columns)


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
                chosen[role] = _propose(role, cells[free])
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
            f"The columns are: {_listed(headers)}.",
            role="title",
            candidates=headers,
        )
    return {role: chosen[role] for role in COLUMN_ROLES}


def _listed(headers: Sequence[str]) -> str:
    return ", ".join(f"'{header[:60]}'" for header in headers[:60])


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
        f"The file has no column '{text}' to read the {role} from. Its columns are: {_listed(headers)}.",
        role=role,
        candidates=headers,
    )


def _propose(role: str, cells: pd.DataFrame) -> Choice:
    by_key: dict[str, list[str]] = {}
    for header in cells.columns:
        by_key.setdefault(header_key(header), []).append(header)

    def filled(keys: Iterable[str]) -> list[str]:
        return [header for key in keys for header in by_key.get(key, ()) if (cells[header] != "").any()]

    groups = [filled(keys) for keys in NAMES[role]]
    if role == "category":
        numbered = sorted(
            (match[1] or match[2], key) for key in by_key if (match := NUMBERED_CATEGORY.fullmatch(key))
        )
        levels = _category_levels(cells, groups[0][:1], filled(key for _, key in numbered))
        if path := filled(ABOVE_CATEGORY) + levels + filled(BELOW_CATEGORY):
            return Choice(tuple(path), joined=len(path) > 1)
    if role == "price" and not groups[0] and groups[1]:
        # A sale price is blank where there is no sale.
        return Choice((groups[1][0], *groups[2][:1]))
    best = next(filter(None, groups), [])
    rivals = [
        header
        for header in best[1:]
        if role == "title" or (role == "price" and header_key(header) == header_key(best[0]))
        if not cells[header].equals(cells[best[0]])
    ]
    if rivals:
        raise ColumnChoiceNeeded(
            f"More than one column could be the {role}: {_listed([best[0], *rivals])}.",
            role=role,
            candidates=[best[0], *rivals],
        )
    return Choice(tuple(best[:1]))


def _category_levels(cells: pd.DataFrame, plain: list[str], numbered: list[str]) -> list[str]:
    """Beside "category_1", a plain "category" is the same path again; beside "category_2" it is the top level."""
    if plain and numbered and re.fullmatch(r"(?!sub)\D*[01]\D*", header_key(numbered[0])):
        return plain if cells[plain[0]].str.contains("[>/;|]").mean() > 0.5 else numbered
    return plain + numbered
