"""Which products use which term, in their titles and in their other fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from prodsim_core.catalog.schema import STANDARD_COLUMNS
from prodsim_core.features.attributes import LONGEST_TITLE
from prodsim_core.features.relistings import first_of_each
from prodsim_core.features.terms import spellings, term_of
from prodsim_core.features.tokens import Tokens
from prodsim_core.features.traits import column_trait
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.segments import Layout
from prodsim_core.vectors.storage import load_parts, save_parts

IN_TITLE = 100
_IN_COMPOUND, _IN_LABEL, _IN_DESCRIPTION = 95, 75, 35
_DESCRIPTION_LENGTH, _DESCRIPTIONS_UP_TO = 300, 200_000
_SHORTEST_PART = 3


@dataclass(eq=False)
class Keywords:
    words: pd.DataFrame
    """`spelling`, its `term`'s number, and its `uses`."""
    postings: Matrix
    """Terms × products: how much the best place in which the product has the term counts, up to `IN_TITLE`."""
    codes: np.ndarray
    """The titles, one after the other, as rows of `words`."""
    offsets: np.ndarray

    @staticmethod
    def columns(names: list[str], catalog_size: int) -> list[str]:
        """Those of a table that are searched."""
        traits = [name for name in names if name not in STANDARD_COLUMNS and column_trait(name)]
        return [
            "title",
            "brand",
            "category",
            *traits,
            *(["description"] * (catalog_size <= _DESCRIPTIONS_UP_TO)),
        ]

    @staticmethod
    def write(folder: Path, products: pd.DataFrame) -> None:
        """For one segment, of which `products` has the `columns`."""
        labels = products.columns.drop(["title", "description"], errors="ignore")
        fields = [
            (products["title"], IN_TITLE),
            *((products[name].astype("str").fillna(""), _IN_LABEL) for name in labels),
        ]
        if "description" in products:
            fields.append((products["description"].str[:_DESCRIPTION_LENGTH], _IN_DESCRIPTION))
        # A brand or a category is read once, however many products have it.
        distinct = [
            (np.arange(len(products)), fields[0][0]),
            *(pd.factorize(cells) for cells, _ in fields[1:]),
        ]
        tokens = Tokens.of(
            spellings(text[:LONGEST_TITLE]) for _, texts in distinct for text in texts.tolist()
        )
        terms, names = pd.factorize(np.array([term_of(word) for word in tokens.distinct], dtype=object))
        held = tokens.counts(terms, max(len(names), 1)).astype(bool).astype(np.uint8)
        starts = np.cumsum([0, *(len(texts) for _, texts in distinct)])
        offsets = tokens.offsets[: len(products) + 1]
        titles = Tokens(tokens.distinct, tokens.codes[: offsets[-1]], offsets)
        postings = _compounds(titles, terms, names, held[: len(products)]) * np.uint8(_IN_COMPOUND)
        for (codes, _), start, (_, weight) in zip(distinct, starts, fields, strict=False):
            postings = postings.maximum(held[start + codes] * np.uint8(weight))
        save_parts(folder, [{"postings": csr_array(postings.T), "codes": titles.codes, "offsets": offsets}])
        words = {
            "spelling": pa.array(tokens.distinct, pa.string()),
            "stem": pa.array(names[terms], pa.string()),
        }
        pq.write_table(
            pa.table({**words, "term": terms, "uses": tokens.frequencies()}), folder / "words.parquet"
        )

    @classmethod
    def load(cls, folder: Path) -> "Keywords":
        return cls(pq.ParquetFile(folder / "words.parquet").read().to_pandas(), **load_parts(folder))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Term -> its number."""
        return dict(zip(self.words["stem"].tolist(), self.words["term"].tolist(), strict=True))

    @cached_property
    def terms(self) -> np.ndarray:
        """For each of `words`."""
        return self.words["term"].to_numpy()

    @cached_property
    def holders(self) -> np.ndarray:
        """How many products have each term."""
        return np.diff(self.postings.indptr)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def usual_length(self) -> float:
        return max(float(np.median(self.lengths)), 1)

    def holding(self, term: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have it, ascending, and how much it counts in each."""
        entries = slice(self.postings.indptr[term], self.postings.indptr[term + 1])
        return self.postings.indices[entries], self.postings.data[entries]

    def uses(self, spelling: str) -> int:
        """How many products have it, in any form."""
        number = self.numbers.get(term_of(spelling))
        return 0 if number is None else int(self.holders[number])

    def titles(self, rows: np.ndarray, width: int) -> np.ndarray:
        """Rows × `width` rows of `words`, filled up with -1."""
        places = self.offsets[rows, None] + np.arange(width)
        return np.where(places < self.offsets[rows + 1, None], self.codes.take(places, mode="clip"), -1)


class JoinedKeywords(Keywords):
    """Of several segments. The first one's words and terms keep their numbers."""

    def __init__(self, segments: Sequence[Keywords], layout: Layout) -> None:
        every = pd.concat([each.words for each in segments], ignore_index=True)
        words, terms = (pd.factorize(every[name])[0] for name in ("spelling", "stem"))
        bounds = np.cumsum([len(each.words) for each in segments])[:-1]
        self._segments, self._layout, self._words = segments, layout, np.split(words, bounds)
        self._own_terms = np.full((len(segments), terms.max(initial=0) + 1), -1, dtype=np.int32)
        for own, each, numbers in zip(self._own_terms, segments, np.split(terms, bounds), strict=True):
            own[numbers] = each.terms
        joined = every.assign(term=terms).take(first_of_each(words)).reset_index(drop=True)
        self.words = joined.assign(uses=np.bincount(words, every["uses"]).astype(np.int64))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def holders(self) -> np.ndarray:
        """Rows that are no longer used count too, until their segment is written anew."""
        each = zip(self._segments, self._own_terms, strict=True)
        return np.sum([np.append(segment.holders, 0)[own] for segment, own in each], axis=0)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self._layout.joined([each.lengths for each in self._segments])

    def holding(self, term: int) -> tuple[np.ndarray, np.ndarray]:
        found = []
        for segment, own, rows in zip(
            self._segments, self._own_terms[:, term], self._layout.rows, strict=True
        ):
            if own >= 0:
                places, strengths = segment.holding(own)
                found.append((rows[places], strengths))
        rows, strengths = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
        return rows[order], strengths[order]

    def titles(self, rows: np.ndarray, width: int) -> np.ndarray:
        def of_segment(number: int, own: np.ndarray) -> np.ndarray:
            words = self._segments[number].titles(own, width)
            return np.where(words >= 0, self._words[number][words], -1)

        taken, order = self._layout.gather(rows, of_segment)
        return np.concatenate(taken)[order]


def values_at(rows: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The values of the `wanted` rows, 0 where `rows`, which ascend, lack one."""
    if not len(rows):
        return np.zeros(len(wanted), dtype=values.dtype)
    places = np.searchsorted(rows, wanted.astype(rows.dtype)).clip(max=len(rows) - 1)
    return np.asarray(values[places] * (rows[places] == wanted))


def _compounds(titles: Tokens, terms: np.ndarray, names: np.ndarray, held: Matrix) -> Matrix:
    """Where the catalog writes both "bath tub" and "bathtub", each title gets the other's terms."""
    numbers = {name: number for number, name in enumerate(names)}
    able = np.array(
        [word.isalpha() and word.isascii() and len(word) >= _SHORTEST_PART for word in titles.distinct]
    )
    rows = np.repeat(np.arange(len(titles)), np.diff(titles.offsets))
    firsts = (
        np.flatnonzero(able[titles.codes[:-1]] & able[titles.codes[1:]] & (rows[:-1] == rows[1:]))
        if len(rows)
        else rows
    )
    places, pairs = pd.factorize(titles.codes[firsts].astype(np.int64) << 32 | titles.codes[firsts + 1])
    ones, others = pairs >> 32, pairs & 0xFFFFFFFF
    written = dict(zip(titles.distinct, terms.tolist(), strict=True))
    joined = (
        titles.distinct[one] + titles.distinct[other]
        for one, other in zip(ones.tolist(), others.tolist(), strict=True)
    )
    whole = np.array(
        [written.get(word, written.get(f"{word}s", numbers.get(word, -1))) for word in joined], dtype=np.int64
    )

    def marks(at_rows: np.ndarray, at_columns: np.ndarray, height: int) -> Matrix:
        return csr_array((np.ones(len(at_rows), np.float32), (at_rows, at_columns)), (height, held.shape[1]))

    met, real = whole[places] >= 0, whole >= 0
    parts = marks(np.tile(whole[real], 2), terms[np.r_[ones[real], others[real]]], held.shape[1])
    return (
        (marks(rows[firsts[met]], whole[places][met], len(titles)) + held @ parts)
        .astype(bool)
        .astype(np.uint8)
    )
