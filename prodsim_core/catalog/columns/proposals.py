"""The likeliest columns for a role, by their names and by their values."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from prodsim_core.catalog.cells import plain_text
from prodsim_core.catalog.cells.categories import mean_depth
from prodsim_core.catalog.cells.numbers import WrittenNumbers
from prodsim_core.catalog.columns.attributes import barcode_columns, quantity_column, role_headers
from prodsim_core.catalog.columns.choice import Choice, ColumnChoiceNeeded, listed
from prodsim_core.catalog.columns.headers import (
    BY_STEM,
    ENDED,
    NESTED,
    WHOLE,
    has_stem,
    header_key,
    named,
    naming,
)
from prodsim_core.catalog.columns.layouts import KnownExport
from prodsim_core.catalog.columns.price import is_row_counter, price_choice, unnamed_price
from prodsim_core.catalog.formats.table import sample_of
from prodsim_core.catalog.schema import PICTURE_SUFFIXES

_NUMBERED_LEVEL = re.compile(r"(?:cat|level)\d")
_PICTURE = rf"(?i)^[\[\"']*(?:https?://|[\w./-]+/)[^\s<>]*\.(?:{'|'.join(PICTURE_SUFFIXES)})\b"
_WORD, _NO_TEXT = re.compile(r"[^\W\d_]{2}"), re.compile(r"(?i)https?:|(?:true|false)$")
_CLEARLY_DEEPER = 0.5
_LONGEST_TITLE = 150


@dataclass(frozen=True)
class Proposer:
    cells: pd.DataFrame
    """The columns that are still free."""
    layout: KnownExport
    titles: pd.Series
    loosest: int = BY_STEM
    """An update's columns count only by their whole names, as a guess would overwrite what is known."""

    @cached_property
    def sample(self) -> pd.DataFrame:
        return sample_of(self.cells)

    def propose(self, role: str) -> Choice:
        if role in ("title", "category", "price", "image", "gtin", "quantity"):
            choice: Choice = getattr(self, f"_{role}")()
            return choice
        found = [header for header in self._named(role) if self._suits(role, header)]
        if role == "description":
            found.sort(key=lambda header: has_stem(header, "short"))
        return Choice(tuple(found if role == "model" else found[:1]))

    def _named(self, role: str, loosest: int = BY_STEM) -> list[str]:
        found = named(role, self.cells.columns, min(loosest, self.loosest))
        return [header for header in found if len(self._filled(header)) or (self.cells[header] != "").any()]

    def _filled(self, header: str) -> pd.Series:
        return self.sample[header][self.sample[header] != ""]

    def _suits(self, role: str, header: str) -> bool:
        filled, (way, group, _) = self._filled(header), naming(role, header) or (BY_STEM, 0, 0)
        if role == "id" and (way == BY_STEM or group > 1):
            is_code = filled.str.fullmatch(r"\S{1,60}").mean() > 0.9 and not has_stem(
                header, "category", "brand"
            )
            if way == BY_STEM:
                is_code = (
                    is_code and filled.is_unique and filled.str.len().min() > 2 and not is_row_counter(filled)
                )
            return bool(is_code and filled.nunique() > 0.7 * (sample_of(self.titles) != "").sum())
        if role == "stock":
            return bool(filled.str.fullmatch(r"[-<>]? ?[0-9][0-9.,]*\+?").mean() > 0.5)
        return way < BY_STEM or role in ("sku", "parent") or self._is_text(header)

    def _is_text(self, header: str) -> bool:
        filled = self._filled(header)[:200]
        wordy = WrittenNumbers(filled).unreadable.tolist()
        return 2 * sum(bool(_WORD.search(cell) and not _NO_TEXT.match(cell)) for cell in wordy) > len(filled)

    def _title(self) -> Choice:
        if found := self._named("title", NESTED):
            rank = naming("title", found[0]) or (BY_STEM,)
            rivals = [header for header in found if (naming("title", header) or ())[:2] == rank[:2]]
            if rank[0] == WHOLE:
                return self._one_of(rivals)
            return Choice(tuple(sorted(rivals, key=lambda header: -len(self._filled(header)))))
        if self.loosest < BY_STEM:
            return Choice()
        # A list from a supplier may call its titles descriptions, or anything at all.
        headless = any(re.fullmatch(r"[\d.,]{2,}", header) for header in self.cells.columns)
        described = sorted(self._named("description"), key=lambda header: not has_stem(header, "short"))
        wordy = [
            h for h in self.cells.columns if not headless and self._filled(h).str.contains(" ").mean() > 0.5
        ]
        unclaimed = [
            header for header in wordy if not any(naming(role, header) for role in ("category", "brand"))
        ]
        for found in (self._named("title"), described[:1], unclaimed):
            if found := list(filter(self._is_like_titles, found)):
                varied = {header: self._filled(header).nunique() for header in found}
                found = [header for header in found if varied[header] > 0.8 * max(varied.values())]
                found = [header for header in found if header.count(".") == min(h.count(".") for h in found)]
                choice = self._one_of([h for h in found if not has_stem(h, "short")] or found)
                return replace(choice, why=f"The title is '{choice}', by its values.")
        return Choice()

    def _is_like_titles(self, header: str) -> bool:
        filled, fullest = self._filled(header), (self.sample != "").sum().median()
        varied = filled.nunique() > len(filled) / 4 and len(filled) >= fullest / 2
        return varied and self._is_text(header) and filled.str.len().median() < _LONGEST_TITLE

    def _one_of(self, headers: list[str]) -> Choice:
        """Columns that never disagree are one."""
        first = self.cells[headers[0]]
        rivals = [
            h for h in headers[1:] if ((self.cells[h] != first) & (self.cells[h] != "") & (first != "")).any()
        ]
        if rivals:
            rivals = [headers[0], *rivals]
            raise ColumnChoiceNeeded(
                f"More than one column could be the title: {listed(rivals, self.sample)}.", "title", rivals
            )
        return Choice(tuple(headers if (first == "").any() else headers[:1]))

    def _price(self) -> Choice:
        return price_choice(self.sample, sample_of(self.titles), self.loosest)

    def unnamed_price(self) -> Choice:
        return unnamed_price(self.sample)

    def _image(self) -> Choice:
        found = [h for h in self._named("image") if (plain_text.first_picture(self._filled(h)) != "").any()]
        if not found and self.loosest == BY_STEM:
            free = [
                header for header in self.cells.columns if not has_stem(header, "aside", "brand", "category")
            ]
            found = [header for header in free if self._filled(header).str.contains(_PICTURE).mean() > 0.5]
        return Choice(tuple((found or self._named("image", ENDED))[:1]))

    def _gtin(self) -> Choice:
        return Choice(tuple(h for h in barcode_columns(self.sample) if (self.cells[h] != "").any()))

    def _quantity(self) -> Choice:
        found = quantity_column(self.sample, sample_of(self.titles))
        return Choice(tuple(role_headers(found, list(self.cells.columns))), joined=True)

    def _category(self) -> Choice:
        plain = self._named("category", NESTED)
        loose = [
            header for header in self._named("category") if header not in plain and self._is_text(header)
        ]
        numbered = sorted(
            (digit[0], header)
            for header in self.cells.columns
            if header in loose
            or (_NUMBERED_LEVEL.fullmatch(header_key(header)) and len(self._filled(header)))
            if (digit := re.search(r"\d", header))
        )
        top = [header for header in plain[:1] if not (naming("category", header) or (0, 0))[1]]
        levels = self._levels(top, [header for _, header in numbered])
        path = self._named("above_category", ENDED) + levels + self._named("below_category", WHOLE)
        singles = [Choice((header,)) for header in plain if [header] != path]
        choices = [Choice(tuple(path), len(path) > 1)] * bool(path) + singles
        if not any(mean_depth(self.sample, choice, self.layout) for choice in choices):
            choices += [Choice((header,)) for header in loose if header not in path]
        return self._fullest(choices)

    def _fullest(self, choices: list[Choice]) -> Choice:
        """The first, unless another gives clearly more of the path."""
        if len(choices) < 2:
            return next(iter(choices), Choice())
        depths = {choice: mean_depth(self.sample, choice, self.layout) for choice in choices}
        best = next(choice for choice in choices if depths[choice] > max(depths.values()) - _CLEARLY_DEEPER)
        passed = listed([str(choice) for choice in choices if choice is not best])
        reason = "by its name" if best is choices[0] else "as it names more levels"
        return replace(best, why=f"The category is '{best}' and not {passed}, {reason}.")

    def _levels(self, plain: list[str], numbered: list[str]) -> list[str]:
        """Beside "category_1", a plain "category" is the same path again; beside "category_2" it is the top level."""
        if plain and numbered and re.fullmatch(r"(?!sub)\D*[01]\D*", header_key(numbered[0])):
            return plain if self.sample[plain[0]].str.contains("[>/;|]").mean() > 0.5 else numbered
        return plain + numbered
