"""Which products use which term, in their titles and in their other fields. A term is a word's stem."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial, reduce, wraps
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR, other_columns
from prodsim_core.features.facts import are_accessories
from prodsim_core.features.language import column_trait, stems
from prodsim_core.features.reading import Reader, Reading
from prodsim_core.features.tokeniser import Spelt, tokens_of
from prodsim_core.vectors.postings import Holding, Postings
from prodsim_core.vectors.segments import Layout
from prodsim_core.vectors.storage import load_parts, save_parts

K = TypeVar("K")
T = TypeVar("T")
IN_TITLE = 100
_IN_LABEL, _IN_DESCRIPTION = 75, 35
_DESCRIPTIONS_UP_TO = 200_000
_LAST_LETTER = "\U0010ffff"


@dataclass(eq=False)
class Keywords:
    reader: Reader
    words: pd.DataFrame
    """`spelling`, in alphabetical order, with its `stem`, that `term`'s number, and its `uses`."""
    postings: Postings
    """How much the best place in which a product has a term counts, up to `IN_TITLE`."""
    codes: np.ndarray
    """The titles, one after the other, as rows of `words`."""
    offsets: np.ndarray
    accessories: np.ndarray
    """Whether each product is one."""

    @staticmethod
    def columns(names: list[str], catalog_size: int) -> list[str]:
        """Those of a table that are searched."""
        described = ["description"] * (catalog_size <= _DESCRIPTIONS_UP_TO)
        return ["title", "brand", "category", *filter(column_trait, other_columns(names)), *described]

    @staticmethod
    def of(products: pd.DataFrame, reader: Reader, reading: Reading) -> "Keywords":
        """For one segment, of which `products` has the `columns`."""
        fields = [(np.arange(len(products)), pd.Index(products["title"]), IN_TITLE)]
        for name in products.columns.drop("title"):
            cells, texts = pd.factorize(products[name].astype("str").fillna(""))
            fields.append(
                (cells, texts, _IN_DESCRIPTION if name in ("description", "category") else _IN_LABEL)
            )
            if name == "category":  # Beer is filed under "Drinks, coffee & tea", and is no coffee.
                fields.append(
                    (cells, texts.str.replace(f".*{CATEGORY_SEPARATOR}", "", regex=True), _IN_LABEL)
                )
        tokens = [Spelt.of(texts, reader.numbers.decimal, paired=True).words() for _, texts, _ in fields]
        spellings = (
            pd.Index([word for each in tokens for word in each.distinct], dtype="str").unique().sort_values()
        )
        stemmed = pd.array(stems(spellings.tolist(), reader.language), dtype="str")
        terms, names = pd.factorize(stemmed)
        postings = csr_array((len(products), max(len(names), 1)), dtype=np.uint8)
        uses, places = np.zeros(len(spellings), dtype=np.int64), []
        for (cells, _, weight), each in zip(fields, tokens, strict=True):
            places.append(own := spellings.get_indexer(pd.Index(each.distinct, dtype="str")).astype(np.int32))
            uses[own] += each.frequencies()
            held = each.counts(terms[own], postings.shape[1]).astype(bool) * np.uint8(weight)
            postings = postings.maximum(held[cells])
        words = pd.DataFrame({"spelling": spellings, "stem": stemmed, "term": terms, "uses": uses})
        titles = places[0][tokens[0].codes], tokens[0].offsets
        return Keywords(reader, words, Postings.of(postings), *titles, are_accessories(reading))

    def save(self, folder: Path) -> None:
        arrays = {name: getattr(self, name) for name in ("codes", "offsets", "accessories")}
        save_parts(folder, [arrays | {"postings": self.postings.by_feature}])
        pq.write_table(pa.Table.from_pandas(self.words).replace_schema_metadata(), folder / "words.parquet")

    @staticmethod
    def load(reader: Reader, folder: Path) -> "Keywords":
        words, arrays = pq.ParquetFile(folder / "words.parquet").read().to_pandas(), load_parts(folder)
        return Keywords(reader, words, Postings(arrays.pop("postings")), **arrays)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def split(self, text: str) -> list[str]:
        """Into words, as the titles were."""
        return [token.text for token in tokens_of(text, self.reader.numbers.decimal, paired=True)]

    def terms_of(self, words: Iterable[str]) -> tuple[int, ...]:
        """-1 for one that no product has."""
        return tuple(self._numbers.get(stem, -1) for stem in stems(list(words), self.reader.language))

    @cached_property
    def caches(self) -> dict[object, Any]:
        """Of the functions that are `remembered`."""
        return {}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words["stem"].tolist(), self.terms.tolist(), strict=True))

    @cached_property
    def spellings(self) -> list[str]:
        return self.words["spelling"].tolist()

    @cached_property
    def terms(self) -> np.ndarray:
        """For each of `words`, like `frequencies`."""
        return self.words["term"].to_numpy()

    @cached_property
    def frequencies(self) -> np.ndarray:
        return self.words["uses"].to_numpy()

    def place(self, word: str) -> int:
        """Among `words`, or -1."""
        place = bisect_left(self.spellings, word)
        return place if self.spellings[place : place + 1] == [word] else -1

    def beginning(self, start: str) -> np.ndarray:
        """The rows of `words` that begin so."""
        return np.arange(*(bisect_left(self.spellings, bound) for bound in (start, start + _LAST_LETTER)))

    def ending(self, end: str) -> np.ndarray:
        first, last = (
            bisect_left(self._backwards, bound, key=lambda place: self.spellings[place][::-1])
            for bound in (end[::-1], end[::-1] + _LAST_LETTER)
        )
        return self._backwards[first:last]

    @cached_property
    def _backwards(self) -> np.ndarray:
        return np.asarray(pc.sort_indices(pc.utf8_reverse(pa.array(self.words["spelling"]))), dtype=np.int64)

    @cached_property
    def holders(self) -> np.ndarray:
        return self.postings.holders

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def usual_length(self) -> float:
        return max(float(np.median(self.lengths)), 1)

    def holding(self, term: int) -> Holding:
        return self.postings.holding(term)

    def holding_all(self, terms: Iterable[int]) -> Holding:
        return reduce(Holding.shared_with, sorted(map(self.holding, terms), key=lambda each: len(each.rows)))

    def titled(self, terms: np.ndarray) -> np.ndarray:
        """The rows whose titles have any of these, some more than once."""
        held = self.postings.by_feature[terms]
        return np.asarray(held.indices[held.data == IN_TITLE])

    def uses(self, word: str) -> int:
        """How many products have it, in any form."""
        return int(self.holders[self.terms_of([word])[0]])

    def titles(self, rows: np.ndarray, width: int) -> np.ndarray:
        """Rows × `width` rows of `words`, filled up with -1."""
        places = self.offsets[rows, None] + np.arange(width)
        codes = self.codes if len(self.codes) else np.zeros(1, dtype=np.int32)
        return np.where(places < self.offsets[rows + 1, None], codes.take(places, mode="clip"), -1)

    def find(self, text: str, limit: int) -> np.ndarray:
        """Rows whose title has a word beginning with each typed word: whole words first, then short titles."""
        typed = set(self.split(text))
        matching, whole_words = np.full(len(self), bool(typed)), np.zeros(len(self), dtype=np.int16)
        for word in typed:
            begun = np.zeros_like(matching)
            begun[self.titled(np.unique(self.terms[self.beginning(word)]))] = True
            matching &= begun
            if (place := self.place(word)) >= 0:
                whole_words[self.titled(self.terms[[place]])] += 1
        rows = np.flatnonzero(matching)
        order = (self.lengths[rows] - 1000 * whole_words[rows].astype(np.int64)) * len(self) + rows
        return np.sort(np.partition(order, limit)[:limit] if len(order) > limit else order) % len(self)


class JoinedKeywords(Keywords):
    """Of several segments."""

    def __init__(self, segments: Sequence[Keywords], layout: Layout) -> None:
        every = pd.concat([each.words for each in segments], ignore_index=True)
        words, terms = pd.factorize(every["spelling"], sort=True)[0], pd.factorize(every["stem"])[0]
        bounds = np.cumsum([len(each.words) for each in segments])[:-1]
        self._segments, self._layout, self._words = segments, layout, np.split(words, bounds)
        self._own_terms = np.full((len(segments), terms.max(initial=0) + 2), -1, dtype=np.int32)
        for own, each, numbers in zip(self._own_terms, segments, np.split(terms, bounds), strict=True):
            own[numbers] = each.terms
        joined = every.assign(term=terms).take(np.unique(words, return_index=True)[1]).reset_index(drop=True)
        self.words = joined.assign(uses=np.bincount(words, every["uses"]).astype(np.int64))
        self.reader = segments[0].reader
        self.accessories = layout.joined([each.accessories for each in segments])

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def holders(self) -> np.ndarray:
        """Rows that are no longer used count too, until their segment is written anew."""
        each = zip(self._segments, self._own_terms, strict=True)
        return np.sum([segment.holders[own] for segment, own in each], axis=0)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self._layout.joined([each.lengths for each in self._segments])

    def holding(self, term: int) -> Holding:
        found = []
        for segment, own, rows in zip(
            self._segments, self._own_terms[:, term], self._layout.rows, strict=True
        ):
            if own >= 0:
                places, strengths = segment.holding(own)
                found.append((rows[places], strengths))
        rows, strengths = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
        return Holding(rows[order], strengths[order])

    def titled(self, terms: np.ndarray) -> np.ndarray:
        each = zip(self._segments, self._own_terms[:, terms], self._layout.rows, strict=True)
        rows = np.concatenate([rows[segment.titled(own[own >= 0])] for segment, own, rows in each])
        return np.asarray(rows[rows >= 0])

    def titles(self, rows: np.ndarray, width: int) -> np.ndarray:
        def of_segment(number: int, own: np.ndarray) -> np.ndarray:
            words = self._segments[number].titles(own, width)
            return np.where(words >= 0, self._words[number][words], -1)

        taken, order = self._layout.gather(rows, of_segment)
        return np.concatenate(taken)[order]


def remembered(most: int) -> Callable[[Callable[[Keywords, K], T]], Callable[[Keywords, K], T]]:
    """Like `lru_cache`, but the answers go when their index does, and do not keep an old build's files open."""

    def decorate(function: Callable[[Keywords, K], T]) -> Callable[[Keywords, K], T]:
        @wraps(function)
        def call(keywords: Keywords, key: K) -> T:
            if function not in keywords.caches:
                keywords.caches[function] = lru_cache(most)(partial(function, keywords))
            answer: T = keywords.caches[function](key)
            return answer

        return call

    return decorate
