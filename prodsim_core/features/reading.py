"""One reading of a listing, in its shop's language, as arrays that hold no vocabulary."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prodsim_core.catalog.columns.attributes import propose_column, role_text
from prodsim_core.catalog.formats.table import in_batches, sample_of
from prodsim_core.catalog.schema import other_columns
from prodsim_core.features import habits, language as languages
from prodsim_core.features.amounts import NumberFormat, read_amounts, with_totals
from prodsim_core.features.barcodes import read_barcodes
from prodsim_core.features.language import Lists, column_trait
from prodsim_core.features.phrases import Phrasebook, Terms
from prodsim_core.features.qualities import (
    find_models,
    model_values,
    read_accessories,
    read_numbers,
    read_qualities,
    said_in_passing,
)
from prodsim_core.features.statements import (
    FACT_OF,
    FACTS,
    LOOSE,
    Attribute,
    changed,
    in_order,
    joined,
    packed,
    value_of,
)
from prodsim_core.features.tokeniser import Spelt, tokens_of
from prodsim_core.vectors.encoding import Matrix, stacked_rows
from prodsim_core.vectors.postings import spans

Reading = Mapping[str, Matrix]
"""Row-aligned parts. Both are `csr_array`s whose entries are in no sorted order, and must never be sorted or summed.

`letters`: the indices are the code points of the title's tokens, in order, and the data are the flags below.
`facts`: what the listing states, as `statements.packed` writes it.
"""
STARTS, GLUED, IN_PASSING = 1, 2, 32
"""`STARTS` is on a token's first letter. The other flags and the kind are on all its letters."""
KIND = 28
WORD, NUMBER, AMOUNT, UNIT, MODEL, TRAIT = 0, 4, 8, 12, 16, 20
"""The values of `flags & KIND`. A `TRAIT` is a colour or a size."""
VARYING = np.isin(np.arange(256) & KIND, (AMOUNT, UNIT, TRAIT))
"""By flags."""

_ROLES = ("gtin", "model", "quantity")
_AMOUNTS = ("contents", "pack", "measures")
_FILE = "reader.json"
ROWS_A_READING = 150_000
"""Python sees each distinct word once in so many rows."""
_SAMPLE = 20_000
# A longer description also speaks of other sizes, colours and products.
_LONGEST_SUBTITLE = 80


class Listing(NamedTuple):
    """A listing's statements with the words that made them, for reasons."""

    facts: Matrix
    row: int
    stated: np.ndarray
    fields: list[Spelt]

    def words(self, place: int) -> str:
        """Those of one of the row's statements."""
        statement = self.stated[self.facts.indptr[self.row] + place]
        if statement["attribute"] == Attribute.BARCODE:
            return f"{abs(statement['value']):013.0f}"
        return self.fields[statement["field"]].written(statement["first"], statement["last"])


_Column = tuple[Spelt, np.ndarray]
"""Its distinct cells, and its rows' statements."""


class _Text(NamedTuple):
    """One column, read."""

    terms: Terms
    kinds: np.ndarray
    stated: np.ndarray


@dataclass(frozen=True)
class Reader:
    """Everything that a reading depends on besides the listing. It is frozen with a build."""

    language: str
    lists: Lists
    synonyms: list[list[str]]
    names_thing_first: bool
    numbers: NumberFormat
    columns: dict[str, str] = field(default_factory=dict)
    """The headers for the roles gtin, model and quantity."""
    trusts_quantity: bool = True
    """False where the quantity column contradicts the titles, as a shipping weight does."""
    hosts: list[str] = field(default_factory=list)
    """Words that name what the catalog's accessories are for."""
    common_words: dict[str, float] = field(default_factory=dict)
    """Each with its share of the titles' words."""

    @classmethod
    def fit(cls, products: pd.DataFrame, columns: Mapping[str, str], language: str | None = None) -> Self:
        """`columns` is `Catalog.columns`, which may name the language too. Only a sample is looked at."""
        language = language or columns.get("language")
        reader = cls._of(languages.language_code(language) if language else habits.language_of(products))
        reader = replace(reader, common_words=habits.common_words(products))
        return reader._fitted(products, columns)

    def for_file(self, products: pd.DataFrame, columns: Mapping[str, str]) -> "Reader":
        """For another shop's listings."""
        # Loading the language identifier takes most of a second, so it is asked only in doubt.
        is_alike = habits.uses_words(products, self.common_words)
        code = self.language if is_alike else habits.language_of(products, self.language)
        return (self if code == self.language else self._of(code))._fitted(products, columns)

    @classmethod
    def _of(cls, code: str) -> Self:
        words = languages.lists_of(code), languages.synonyms_of(code), languages.names_thing_first(code)
        return cls(code, *words, NumberFormat(".", True, False))

    def _fitted(self, products: pd.DataFrame, columns: Mapping[str, str]) -> Self:
        sample = sample_of(products, _SAMPLE)
        roles = {role: columns[role] if role in columns else propose_column(sample, role) for role in _ROLES}
        quantities = role_text(sample, roles, "quantity")
        numbers = habits.number_format(sample["title"] + " " + quantities, self.language)
        reader = replace(self, numbers=numbers, columns=roles)
        title, cells = reader._text(sample["title"]), reader._text(quantities, "quantity")
        agree = habits.amounts_agree(title.stated, cells.stated, len(sample))
        return replace(
            reader, trusts_quantity=agree, hosts=sorted({*self.hosts, *habits.hosts_in(title.terms)})
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _FILE).write_text(json.dumps(asdict(self), ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / _FILE).read_text(encoding="utf-8"))
        return cls(**saved | {"numbers": NumberFormat(*saved["numbers"])})

    def read(self, products: pd.DataFrame, columns: Mapping[str, str] | None = None) -> dict[str, Matrix]:
        slices = []
        for some in in_batches(products, ROWS_A_READING):
            title = self._text(some["title"])
            facts = packed(self._stated(some, title, columns)[0], len(some))
            slices.append({"letters": _letters(title), "facts": facts})
        return {name: stacked_rows([each[name] for each in slices]) for name in slices[0]}

    def listings(self, products: pd.DataFrame, columns: Mapping[str, str] | None = None) -> list[Listing]:
        """For `facts.conflicts`. Read all that are wanted in one call."""
        stated, fields = self._stated(products, self._text(products["title"]), columns)
        facts = packed(stated, len(products))
        return [Listing(facts, row, stated, fields) for row in range(len(products))]

    def letters(self, texts: pd.Series | Iterable[str]) -> Matrix:
        """For any texts, as the part `letters` is for titles."""
        codes, distinct = pd.factorize(pd.Series(texts, dtype="str").fillna(""))
        return _letters(self._text(distinct))[codes]

    def tokens(self, text: str) -> list[str]:
        return [token.text for token in tokens_of(text, self.numbers.decimal)]

    def written(self, text: str) -> list[str]:
        """Its `tokens` as it wrote them."""
        return [token.written for token in tokens_of(text, self.numbers.decimal)]

    def says(self, text: str, role: str) -> bool:
        """Whether it has a phrase of one of the language's lists of markers, such as "reserved"."""
        spaced = f" {' '.join(self.tokens(text))} "
        return any(f" {phrase} " in spaced for phrase in self.lists.get(role, ()))

    @cached_property
    def _lexicon(self) -> Phrasebook:
        return Phrasebook(self.lists)

    def _terms(self, texts: pd.Series) -> Terms:
        return Terms(Spelt.of(texts, self.numbers.decimal), self._lexicon)

    def _text(self, texts: pd.Series, column: str = "") -> _Text:
        terms = self._terms(texts)
        amounts = read_amounts(terms, self.numbers, rounded=column == "quantity")
        kinds = terms.is_number * np.uint8(NUMBER)
        kinds[amounts.numbers], kinds[amounts.units] = AMOUNT, UNIT
        free = kinds <= NUMBER
        firsts, lasts = find_models(terms, free)
        kinds[spans(firsts, lasts - firsts + 1)] = MODEL
        values = model_values(terms, firsts, lasts)
        models = terms.stated(firsts, None, lasts, attribute=Attribute.MODEL, value=values, flags=LOOSE)
        qualities = read_qualities(terms, free, column)
        free[qualities["place"]] = False
        numbers = read_numbers(terms, free, kinds == MODEL)
        # A model number has a place of its own, beside the number that it begins with.
        models = changed(models, place=firsts + len(kinds))
        return _Text(terms, kinds, joined(amounts.stated, qualities, numbers, models))

    def _column(self, cells: pd.Series, role: str, *facts: str) -> _Column | None:
        """What its cells state of these facts. Each distinct one is read once."""
        codes, distinct = pd.factorize(cells)
        if not (distinct != "").any():
            return None
        terms, _, stated = self._text(distinct, role)
        stated = stated.compress(
            np.isin(stated["attribute"], [each for fact in facts for each in FACTS[fact]])
        )
        if role in ("colour", "model"):
            stated = _with_names(terms, stated, role)
        elif role == "category":
            stated["flags"] |= LOOSE
        elif role == "quantity":
            stated["slack"] = stated["slack"].clip(min=1)
        return terms.spelt, _spread(stated, codes)

    def _stated(
        self, products: pd.DataFrame, title: _Text, columns: Mapping[str, str] | None
    ) -> tuple[np.ndarray, list[Spelt]]:
        """Each fact comes from the first field that states it: its own column, the title, and then the others."""
        roles = self.columns if columns is None else columns
        gtin, model, quantity = (role_text(products, roles, role) for role in _ROLES)
        fields: list[Spelt] = []
        found: list[np.ndarray] = []
        settled = np.zeros((len(products), len(FACTS)), dtype=bool)

        def add(column: _Column | None) -> None:
            if column is None:
                return
            spelt, stated = column
            stated = stated.compress(~settled[stated["row"], FACT_OF[stated["attribute"]]])
            firm = stated.compress(stated["flags"] & LOOSE == 0)
            settled[firm["row"], FACT_OF[firm["attribute"]]] = True
            found.append(changed(stated, field=len(fields)))
            fields.append(spelt)

        for header in other_columns(products):
            if trait := column_trait(header):
                add(self._column(role_text(products, {trait: header}, trait), trait, trait))
        amounts = (
            self._column(quantity, "quantity", *_AMOUNTS, "number", "size") if self.trusts_quantity else None
        )
        if amounts:  # "6 x 330 ml" says more than a title's "330 ml" or "2 l".
            rows = amounts[1]["row"]
            add((amounts[0], amounts[1].compress(np.isin(rows, rows[amounts[1]["times"] > 1]))))
        hosts = np.array([value_of(word) for word in self.hosts], dtype=np.int64)
        add(
            (
                title.terms.spelt,
                joined(title.stated, read_accessories(title.terms, self.names_thing_first, hosts)),
            )
        )
        settled[:, FACT_OF[Attribute.NUMBER]] = False
        add(self._column(model, "model"))
        add(amounts)
        subtitles = products["description"].where(products["description"].str.len() <= _LONGEST_SUBTITLE, "")
        add(self._column(subtitles, "", *_AMOUNTS, "colour", "size", "audience"))
        add(self._column(products["category"], "category", "audience"))
        texts = products["title"], products["description"]
        barcodes = read_barcodes(gtin, *texts, list(self.lists["no_barcode"]))
        return in_order(joined(barcodes, with_totals(joined(*found), len(products)))), fields


def _with_names(terms: Terms, stated: np.ndarray, column: str) -> np.ndarray:
    """A model, or a colour that is in no list, stands for itself."""
    firsts = np.flatnonzero(terms.blank[:-1] & ~terms.blank[1:]) + 1
    lasts = np.flatnonzero(~terms.blank[:-1] & terms.blank[1:])
    letters = np.add.reduceat(terms.length, firsts) if len(firsts) else firsts
    wanted = (letters > 2) & ~np.isin(terms.row[firsts], stated["row"])
    firsts, lasts = firsts[wanted], lasts[wanted]
    attribute = Attribute.MODEL if column == "model" else Attribute.COLOUR_NAME
    names = terms.stated(firsts, None, lasts, attribute=attribute, value=model_values(terms, firsts, lasts))
    return joined(stated, names)


def _spread(stated: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """From a column's distinct cells to its rows."""
    stated = stated.take(np.argsort(stated["row"], kind="stable"))
    counts = np.bincount(stated["row"], minlength=codes.max() + 1)
    spread = stated.take(spans((np.cumsum(counts) - counts)[codes], counts[codes]))
    spread["row"] = np.repeat(np.arange(len(codes)), counts[codes])
    return spread


def _letters(text: _Text) -> Matrix:
    terms, spelt = text.terms, text.terms.spelt
    flags = np.repeat(text.kinds | said_in_passing(terms) * np.uint8(IN_PASSING), terms.tokens)
    traits = text.stated.compress(np.isin(text.stated["attribute"], FACTS["colour"] + FACTS["size"]))
    named = spans(traits["first"], traits["last"] - traits["first"] + 1)
    named = named[flags[named] & KIND <= NUMBER]
    flags[named] = flags[named] & IN_PASSING | TRAIT
    flags |= np.array([token.glued * GLUED for token in spelt.distinct], dtype=np.uint8)[spelt.codes]
    lengths = spelt.lengths[spelt.codes]
    starts = np.append(0, np.cumsum(lengths))
    flags = np.repeat(flags, lengths)
    flags[starts[:-1]] |= STARTS
    entries = flags, spelt.letters(spelt.codes), starts[spelt.offsets].astype(np.int32)
    return csr_array(entries, shape=(len(spelt), 0x110000))
