"""What one catalog teaches about its own wording, and any listing as the comparison sees it."""

from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prodsim_core.catalog.columns.attributes import role_headers, role_text
from prodsim_core.catalog.formats.table import in_batches
from prodsim_core.catalog.schema import other_columns
from prodsim_core.comparison.graph import Graph
from prodsim_core.comparison.habits import HABITS, as_bytes, word_habits
from prodsim_core.comparison.lexicon import Features, Lexicon, rarity
from prodsim_core.comparison.words import (
    CODE,
    IN_BRAND,
    MARKS,
    WHOLE,
    bloom_filters,
    with_column,
    word_hashes,
)
from prodsim_core.features.language import column_trait
from prodsim_core.features.reading import (
    GLUED,
    IN_PASSING,
    KIND,
    MODEL,
    ROWS_A_READING,
    STARTS,
    Reader,
    Reading,
)
from prodsim_core.runtime.compiled import Ragged, ragged
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import LOCAL
from prodsim_core.vectors.encoding import Encoding, Matrix, stacked, stacked_rows
from prodsim_core.vectors.postings import entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

WORDING, TITLE, EXACT_TITLE, BRAND, CATEGORY, COPY, DESCRIPTION = range(7)
"""The columns of the part "identity": hashes, or 0 where a listing has no such field. `WORDING` stands for the words
of the title and the brand, and `COPY` for those together with all that the listing states."""
WORD_BYTES = ("start", "rarity", "model number's rarity", *HABITS)
"""What the part "words" holds beside each word's hash."""
RELATIVES = 8
_HASHES = 2**31 - 1
_SHORTEST_MODEL, _MOST_MODELS = 6, 2
AT_ONCE = 10_000


class Texts(NamedTuple):
    """Some listings, read."""

    letters: Matrix
    """The title's, and then the words that only the brand, the model column or the description's model numbers have."""
    facts: Matrix
    descriptions: Matrix
    title_hashes: np.ndarray

    @classmethod
    def read(cls, reader: Reader, products: pd.DataFrame, reading: Reading | None = None) -> "Texts":
        reading = reading or reader.read(products)
        descriptions = reader.letters(products["description"])
        columns = [
            (reader.letters(products["brand"]), IN_BRAND),
            (reader.letters(role_text(products, reader.columns, "model")), 0),
            (_model_numbers(descriptions), IN_PASSING),
        ]
        letters = ragged(reading["letters"])
        for column, flag in columns:
            letters = with_column(letters, ragged(column), flag)
        joined = csr_array((letters.values, letters.keys, letters.offsets), shape=descriptions.shape)
        return cls(joined, reading["facts"], descriptions, text_hashes(reading["letters"]))

    @classmethod
    def in_batches(
        cls, reader: Reader, products: pd.DataFrame, reading: Reading | None = None
    ) -> list["Texts"]:
        """Read in large slices, as each distinct word costs time, and handed on in small ones, which fit the cache."""

        def read(_: None, start: int) -> list[Texts]:
            rows = slice(start, start + ROWS_A_READING)
            stored = reading and {name: part[rows] for name, part in reading.items()}
            texts = cls.read(reader, products.iloc[rows].reset_index(drop=True), stored)
            firsts = range(0, max(len(texts.title_hashes), 1), AT_ONCE)
            return [cls(*(part[first : first + AT_ONCE] for part in texts)) for first in firsts]

        starts = range(0, max(len(products), 1), ROWS_A_READING)
        return list(chain.from_iterable(LOCAL.map(read, None, starts, threads=len(starts) > 1)))

    @classmethod
    def taken(cls, batches: list["Texts"], rows: np.ndarray) -> "Texts":
        """These rows of the batches, without joining them all."""
        order = np.argsort(rows)
        each = np.split(
            rows[order] % AT_ONCE, np.searchsorted(rows[order], AT_ONCE * np.arange(1, len(batches)))
        )
        taken = ([part[own] for part in batch] for batch, own in zip(batches, each, strict=True))
        return cls(*(stacked_rows(parts)[np.argsort(order)] for parts in zip(*taken, strict=True)))


def columns_read(reader: Reader, headers: list[str]) -> list[str]:
    roles = [header for choice in reader.columns.values() for header in role_headers(choice, headers)]
    others = [header for header in other_columns(headers) if header in roles or column_trait(header)]
    return ["title", "description", "brand", "category", "price", *others]


def _model_numbers(letters: Matrix) -> Matrix:
    """The first few that are long enough to be no mere feature, such as "HDMI2"."""
    of_model, rows = letters.data & KIND == MODEL, entry_rows(letters)
    begins = letters.data & (STARTS | GLUED) == STARTS
    runs = np.cumsum(begins)
    kept = np.flatnonzero(of_model & (np.bincount(runs, of_model)[runs] >= _SHORTEST_MODEL))
    before = np.cumsum(np.diff(runs[kept], prepend=-1) > 0)
    kept = kept[before - before[np.searchsorted(rows[kept], rows[kept])] < _MOST_MODELS]
    offsets = np.searchsorted(kept, letters.indptr).astype(np.int32)
    return csr_array((letters.data[kept], letters.indices[kept], offsets), shape=letters.shape)


def split_words(letters: Matrix) -> tuple[Ragged, np.ndarray]:
    """Each text's words as hashes, with their first letters' flags; and where in `letters` each begins."""
    starts = np.append(np.flatnonzero(letters.data & STARTS), letters.nnz)
    offsets = np.searchsorted(starts, letters.indptr).astype(np.int32)
    return Ragged(
        offsets, word_hashes(letters.indices, starts[:-1], starts[1:]), letters.data[starts[:-1]]
    ), starts


def text_hashes(letters: Matrix) -> np.ndarray:
    """Equal for texts that differ only in case, accents, spacing or punctuation; 0 for an empty one."""
    numbers = (letters.indices >= ord("0")) & (letters.indices <= ord("9"))
    # Spacing counts only between digits: "2 5 kg" is not "25 kg".
    parted = (letters.data & STARTS > 0) & numbers & np.roll(numbers, 1)
    parted[letters.indptr[:-1][np.diff(letters.indptr) > 0]] = False
    marked, bounds = np.where(parted, -letters.indices, letters.indices), letters.indptr.astype(np.int64)
    return word_hashes(marked, bounds[:-1], bounds[1:]) * (np.diff(bounds) > 0)


def name_hashes(reader: Reader, names: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(names)
    return text_hashes(reader.letters(distinct))[codes]


def log_prices(products: pd.DataFrame) -> np.ndarray:
    prices = products["price"].to_numpy(dtype=np.float64)
    return np.log(np.where(prices > 0, prices, np.nan)).astype(np.float32)


@dataclass(frozen=True)
class Shop:
    """It is frozen with a build, so a listing's encoding depends on nothing else."""

    reader: Reader
    lexicon: Lexicon
    graph: Graph
    titles: Matrix
    """The hashes of the words of the graph's titles."""
    habits: np.ndarray
    added: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The keys of the features that updates brought. They stay in the spare columns, so no vector changes."""

    @classmethod
    def fit(cls, texts: list[Texts], reader: Reader, progress: Progress = silent) -> Self:
        progress("finding each title's neighbours", 0.0)
        letters = stacked_rows([batch.letters for batch in texts])
        hashes, firsts = np.unique(text_hashes(letters), return_index=True)
        batches = [letters[rows] for rows in np.array_split(firsts, len(firsts) // AT_ONCE + 1)]
        lexicon = Lexicon.counted(Features.of(batch).keys for batch in batches)
        vectors = stacked_rows([lexicon.vectors(Features.of(batch), len(hashes)) for batch in batches])
        graph = Graph.of(hashes, vectors, progress)
        words = split_words(stacked_rows(batches))[0]
        in_brand = (words.values & IN_BRAND > 0).astype(np.uint8)
        columns, places = np.unique(lexicon.places(words.keys), return_inverse=True)
        # A last column stands for the words that the catalog lacks.
        columns = np.append(columns, -1)
        own = word_habits(csr_array((in_brand, places, words.offsets), (len(hashes), len(columns))), graph)
        habits = np.tile(own[-1], (len(lexicon) + 1, 1))
        habits[columns] = own
        return cls(reader, lexicon, graph, _by_hash(words, in_brand), habits)

    def with_features_of(self, products: pd.DataFrame) -> Self:
        keys = [Features.of(batch.letters).keys for batch in Texts.in_batches(self.reader, products)]
        new = np.unique(np.concatenate([self.added, *keys]))
        return replace(self, added=new[self.lexicon.places(new) < 0])

    def vectors(self, features: Features) -> tuple[Matrix, np.ndarray]:
        """The sparse vectors, and whether each has a feature that the catalog has."""
        vectors = self.lexicon.vectors(features, len(self.graph.hashes))
        known = self.lexicon.known(vectors)
        if len(self.added) and not known.all():
            known[features.rows[np.isin(features.keys, self.added)]] = True
        return vectors, known

    def known_shares(self, titles: pd.Series) -> np.ndarray:
        """How much of each title is words that the catalog has."""
        words = split_words(self.reader.letters(titles))[0]
        known = np.r_[0, np.cumsum(self.lexicon.places(words.keys) >= 0)]
        return np.diff(known[words.offsets]) / np.diff(words.offsets).clip(min=1)

    def encode(self, products: pd.DataFrame, reader: Reader | None = None) -> Encoding:
        """`reader` is that of the products' own file, where it is another shop's."""
        texts = Texts.in_batches(reader or self.reader, products)
        return stacked(list(map(self.encode_texts, in_batches(products, AT_ONCE), texts)))

    def encode_texts(self, products: pd.DataFrame, texts: Texts) -> Encoding:
        (sparse, known), wording = self.vectors(Features.of(texts.letters)), text_hashes(texts.letters)
        places, closeness = self.graph.around(wording, sparse)
        identity = [
            wording,
            texts.title_hashes,
            _cell_hashes(products["title"]),
            name_hashes(self.reader, products["brand"]),
            _cell_hashes(products["category"]),
            wording + _fact_hashes(texts.facts),
            _cell_hashes(products["description"]),
        ]
        parts = {
            "sparse": sparse,
            "letters": texts.letters,
            "facts": texts.facts,
            "words": self._words(texts.letters),
            "described": _described(Features.of(texts.descriptions)),
            "relatives": bloom_filters(ragged(self.titles), places[:, 1 : RELATIVES + 1]),
            "places": places,
            "closeness": closeness,
            "identity": np.column_stack(identity),
            "log_price": log_prices(products)[:, None],
        }
        return Encoding(known, parts)

    def _words(self, letters: Matrix) -> Matrix:
        words, starts = split_words(letters)
        places = self.lexicon.places(words.keys)
        table = np.empty((len(places), len(WORD_BYTES)), dtype=np.uint8)
        table[:, 0] = starts[:-1] - np.repeat(letters.indptr[:-1], np.diff(words.offsets))
        # One step is kept for a word that the catalog lacks.
        table[:, 1] = self._rarity(places) - (places >= 0)
        of_model = words.values & KIND == MODEL
        begins = ~(of_model & np.roll(of_model, 1) & (words.values & GLUED > 0))
        bounds = starts[np.append(begins, True)]
        runs = self.lexicon.places(word_hashes(letters.indices, bounds[:-1], bounds[1:]))
        table[:, 2] = self._rarity(runs)[np.cumsum(begins) - 1] * of_model
        table[:, 3:] = self.habits[places]
        return _by_hash(words, table.view(np.int64)[:, 0])

    def _rarity(self, places: np.ndarray) -> np.ndarray:
        return as_bytes(rarity(self.lexicon.counts[places], len(self.graph.hashes)))

    def save(self, folder: Path) -> None:
        self.reader.save(folder)
        save_parts(folder / "lexicon", [vars(self.lexicon)])
        save_parts(folder / "graph", [vars(self.graph)])
        save_parts(folder / "words", [{"titles": self.titles, "habits": self.habits, "added": self.added}])

    @classmethod
    def load(cls, folder: Path) -> Self:
        lexicon, graph = Lexicon(**load_parts(folder / "lexicon")), Graph(**load_parts(folder / "graph"))
        return cls(Reader.load(folder), lexicon, graph, **load_parts(folder / "words"))


def _by_hash(words: Ragged, values: np.ndarray) -> Matrix:
    hashes = (words.keys & _HASHES).clip(max=_HASHES - 1).astype(np.int32)
    return csr_array((values, hashes, words.offsets), shape=(len(words.offsets) - 1, _HASHES))


def _cell_hashes(cells: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    hashes = pd.util.hash_array(distinct.to_numpy(dtype=object), categorize=False).view(np.int64)
    return np.where(distinct == "", 0, hashes)[codes]


def _fact_hashes(facts: Matrix) -> np.ndarray:
    hashes = pd.util.hash_array(pd.util.hash_array(facts.data) + facts.indices.astype(np.uint64)) >> 32
    return np.bincount(entry_rows(facts), hashes, facts.shape[0]).astype(np.int64)


def _described(descriptions: Features) -> np.ndarray:
    """Bloom filters of the descriptions' words and model numbers. A key's higher bits choose its bit."""
    rows, keys, *_ = descriptions.take((descriptions.sorts == WHOLE) | (descriptions.sorts == CODE))
    bits = np.zeros((descriptions.texts, MARKS, 8), dtype=bool)
    for slots in keys % MARKS, keys // MARKS % MARKS:
        bits[rows, slots, keys // MARKS**2 % 8] = True
    return np.packbits(bits, bitorder="little").reshape(-1, MARKS)
