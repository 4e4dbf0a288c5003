"""One reading of a listing, in its shop's language, as arrays that hold no vocabulary."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prodsim_core.catalog.attribute_columns import propose_column, role_text
from prodsim_core.catalog.schema import other_columns
from prodsim_core.features import language as languages
from prodsim_core.features.amounts import NumberFormat, read_amounts, with_totals
from prodsim_core.features.barcodes import read_barcodes
from prodsim_core.features.language import Lists, column_trait
from prodsim_core.features.phrases import Lexicon, Terms
from prodsim_core.features.qualities import (
    find_models,
    model_values,
    read_accessories,
    read_numbers,
    read_qualities,
    said_in_passing,
)
from prodsim_core.features.spelling import Spelt, spans, tokens_of
from prodsim_core.features.statements import (
    CONTENTS,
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
from prodsim_core.vectors.encoding import Matrix, stacked_rows

Reading = Mapping[str, Matrix]
"""Row-aligned parts. Both are `csr_array`s whose entries are in no sorted order, and must never be sorted or summed.

`letters`: the indices are the code points of the title's tokens, in order, and the data are the flags below.
`facts`: what the listing states, as `statements.packed` writes it.
"""
STARTS, GLUED, IN_PASSING = 1, 2, 32
"""`STARTS` is on a token's first letter. The other flags and the kind are on all its letters."""
KIND = 28
WORD, NUMBER, AMOUNT, UNIT, MODEL = 0, 4, 8, 12, 16
"""The values of `flags & KIND`."""

_ROLES = ("gtin", "model", "quantity")
_FILE = "reader.json"
_SLICE, _SAMPLE, _LANGUAGE_SAMPLE = 100_000, 20_000, 400
# A longer description also speaks of other sizes, colours and products.
_LONGEST_SUBTITLE = 80
_FEW, _AGREEING_SHARE = 3, 0.6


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

    @classmethod
    def fit(cls, products: pd.DataFrame, columns: Mapping[str, str], language: str | None = None) -> Self:
        """`columns` is `Catalog.columns`. Only a sample of `products` is looked at."""
        code = languages.language_code(language) if language else languages.find_language(_prose(products))
        return cls._of(code)._fitted(products, columns)

    def for_file(self, products: pd.DataFrame, columns: Mapping[str, str]) -> "Reader":
        """For another shop's listings."""
        code = languages.find_language(_prose(products), self.language)
        return (self if code == self.language else self._of(code))._fitted(products, columns)

    @classmethod
    def _of(cls, code: str) -> Self:
        words = languages.lists_of(code), languages.synonyms_of(code), languages.names_thing_first(code)
        return cls(code, *words, NumberFormat(".", True, False))

    def _fitted(self, products: pd.DataFrame, columns: Mapping[str, str]) -> Self:
        sample = _sample(products, _SAMPLE)
        roles = {role: columns[role] if role in columns else propose_column(sample, role) for role in _ROLES}
        usual, group = languages.number_marks(self.language)
        texts = sample["title"] + " " + role_text(sample, roles, "quantity")
        proofs = {mark: texts.str.contains(rf"\d[{mark}]\d\d?(?:\D|$)").sum() for mark in ".,"}
        decimal = max(proofs, key=lambda mark: proofs[mark] + _FEW * (mark == usual))
        numbers = NumberFormat(decimal, decimal == usual == ".", group.isspace())
        reader = replace(self, numbers=numbers, columns=roles)
        title = reader._text(sample["title"])
        hosts = sorted({*self.hosts, *_hosts(title)})
        return replace(reader, trusts_quantity=reader._quantity_agrees(sample, title), hosts=hosts)

    def _quantity_agrees(self, products: pd.DataFrame, title: _Text) -> bool:
        cells = self._text(role_text(products, self.columns, "quantity"), "quantity")
        sides = (with_totals(text.stated, len(products)) for text in (title, cells))
        amounts = (side[np.isin(side["attribute"], CONTENTS)][["row", "value", "slack"]] for side in sides)
        both = pd.merge(*map(pd.DataFrame, amounts), on="row")
        near = (both["value_x"] / both["value_y"] - 1).abs() <= 0.03 + both["slack_y"] / 100
        agreeing = near.groupby(both["row"]).any()
        return bool(agreeing.sum() + 1 >= _AGREEING_SHARE * (len(agreeing) + 1))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _FILE).write_text(json.dumps(asdict(self), ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / _FILE).read_text(encoding="utf-8"))
        return cls(**saved | {"numbers": NumberFormat(*saved["numbers"])})

    def read(self, products: pd.DataFrame, columns: Mapping[str, str] | None = None) -> dict[str, Matrix]:
        slices = []
        for start in range(0, max(len(products), 1), _SLICE):
            some = products.iloc[start : start + _SLICE]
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

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.lists)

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
        stated = joined(
            amounts.stated,
            read_qualities(terms, free, column),
            read_numbers(terms, free, kinds == MODEL),
            changed(models, place=firsts + len(kinds)),
        )
        return _Text(terms, kinds, stated)

    def _stated(
        self, products: pd.DataFrame, title: _Text, columns: Mapping[str, str] | None
    ) -> tuple[np.ndarray, list[Spelt]]:
        """Each fact comes from the first field that states it: its own column, the title, and then the others."""
        roles = self.columns if columns is None else columns
        gtin, model, quantity = (role_text(products, roles, role) for role in _ROLES)
        fields: list[Spelt] = []
        found: list[np.ndarray] = []
        settled = np.zeros((len(products), len(FACTS)), dtype=bool)

        def add(terms: Terms, stated: np.ndarray) -> None:
            stated = stated.compress(~settled[stated["row"], FACT_OF[stated["attribute"]]])
            firm = stated.compress(stated["flags"] & LOOSE == 0)
            settled[firm["row"], FACT_OF[firm["attribute"]]] = True
            found.append(changed(stated, field=len(fields)))
            fields.append(terms.spelt)

        def add_column(cells: pd.Series, column: str, *facts: str) -> None:
            codes, distinct = pd.factorize(cells)
            if (distinct != "").any():
                terms, _, stated = self._text(distinct, column)
                wanted = np.isin(stated["attribute"], [each for fact in facts for each in FACTS[fact]])
                stated = stated.compress(wanted)
                if column in ("colour", "model"):
                    stated = _with_names(terms, stated, column)
                elif column == "category":
                    stated["flags"] |= LOOSE
                add(terms, _spread(stated, codes))

        for header in other_columns(products):
            if trait := column_trait(header):
                add_column(role_text(products, {trait: header}, trait), trait, trait)
        hosts = np.array([value_of(word) for word in self.hosts], dtype=np.int64)
        add(title.terms, joined(title.stated, read_accessories(title.terms, self.names_thing_first, hosts)))
        settled[:, FACT_OF[Attribute.NUMBER]] = False
        add_column(model, "model")
        if self.trusts_quantity:
            add_column(quantity, "quantity", "contents", "pack", "measures", "number", "size")
        subtitles = products["description"].where(products["description"].str.len() <= _LONGEST_SUBTITLE, "")
        add_column(subtitles, "", "contents", "pack", "measures", "colour", "size", "audience")
        add_column(products["category"], "category", "audience")
        texts = products["title"], products["description"]
        barcodes = read_barcodes(gtin, *texts, list(self.lists["no_barcode"]))
        return in_order(joined(barcodes, with_totals(joined(*found), len(products)))), fields


def _sample(products: pd.DataFrame, size: int) -> pd.DataFrame:
    return products.iloc[:: len(products) // size + 1]


def _prose(products: pd.DataFrame) -> list[str]:
    sample = _sample(products, _LANGUAGE_SAMPLE)
    return [*sample["title"].str[:100].tolist(), *sample["category"].unique().tolist()]


def _hosts(title: _Text) -> list[str]:
    """The words that follow "for" about as often as they follow a word such as "case"."""
    terms = title.terms
    asides, accessories = (terms.where(role) + 1 for role in ("aside", "accessory"))
    after_for, after_case = (
        Counter(terms.spelt.texts[code] for code in terms.code[at[terms.is_word[at]]].tolist())
        for at in (asides, accessories)
    )
    return [word for word, uses in after_for.items() if uses >= max(_FEW, after_case[word] / 4)]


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
    flags |= np.array([token.glued * GLUED for token in spelt.distinct], dtype=np.uint8)[spelt.codes]
    lengths = spelt.lengths[spelt.codes]
    starts = np.append(0, np.cumsum(lengths))
    flags = np.repeat(flags, lengths)
    flags[starts[:-1]] |= STARTS
    entries = flags, spelt.letters(spelt.codes), starts[spelt.offsets].astype(np.int32)
    return csr_array(entries, shape=(len(spelt), 0x110000))
