"""A shopper's query, answered by the build's keyword search; and a typed title that has synonyms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prodsim_core.builds.build import SEARCH_WEIGHTS, Build
from prodsim_core.builds.stages import feature_stage
from prodsim_core.catalog.schema import as_products
from prodsim_core.features.relistings import first_of_each
from prodsim_core.features.tokens import largest_first
from prodsim_core.indexes.filters import Selection
from prodsim_core.indexes.searcher import UNLISTED, Neighbours
from prodsim_core.methods.contract import Explanation
from prodsim_core.runtime.files import write_text
from prodsim_core.search.query_words import Synonyms, rewordings
from prodsim_core.search.shopper import SIGNALS, Found, SearchWeights, ShopperSearch
from prodsim_core.vectors.encoding import Encoding, Pairs

_RELATED = "Like the best match"


@feature_stage
def _write_weights(draft: Path) -> None:
    if not (draft / SEARCH_WEIGHTS).exists():
        write_text(draft / SEARCH_WEIGHTS, SearchWeights().model_dump_json())


def shopper_search(build: Build) -> ShopperSearch:
    return build.kept(_opened)


def _opened(build: Build) -> ShopperSearch:
    with build.reading(SEARCH_WEIGHTS) as path:
        weights = SearchWeights.model_validate_json(path.read_bytes())
    return ShopperSearch(build.keywords, build.facets, weights)


@dataclass
class Shopping:
    build: Build
    method: str
    keywords: ShopperSearch
    text: str
    synonyms: Synonyms
    found: list[Found] = field(default_factory=list)

    @classmethod
    def of(
        cls, build: Build, method: str, text: str, synonyms: Synonyms, fields: Mapping[str, Any] | None = None
    ) -> "Shopping | Rewording | None":
        """None for a pasted title without synonyms, and for a method that takes every text for a title.

        `fields` are the query's, which the keyword search cannot use.
        """
        search = shopper_search(build) if build.entry(method).answers_shoppers else None
        fields = {**(fields or {}), "title": text}
        if search and len(fields) == 1 and search.suits(text):
            return cls(build, method, search, text, synonyms)
        others = rewordings(search.keywords, text, synonyms) if search else []
        return (
            Rewording(build, method, as_products(fields | {"title": each} for each in (text, *others)))
            if others
            else None
        )

    def search(self, _: np.ndarray, k: int, selection: Selection | None) -> Neighbours:
        """Where few products have the words, the best match's neighbours follow them."""
        allowed = None if selection is None else selection.mask
        self.found.append(found := self.keywords.search(self.text, k, allowed, self.synonyms))
        hits = Neighbours(np.zeros(len(found.rows), dtype=np.int64), found.rows, found.scores).take(slice(k))
        if len(hits.rows) == k or found.best < 0:
            return hits
        related = self.build.searcher(self.method, local=True).search_listed(
            np.array([found.best]), k, selection
        )
        related = related.take(~np.isin(related.rows, hits.rows))
        related = Neighbours(
            related.query_rows, related.rows, related.scores * np.float32(0.9 * found.lowest)
        )
        return Neighbours.joined([hits, related]).take(slice(k))

    @property
    def corrected(self) -> str:
        return self.found[0].wording.corrected

    @property
    def reason(self) -> str:
        return "" if self.found[0].best >= 0 else f"Nothing in the catalog matches “{self.text}”."

    def explain(self, rows: np.ndarray) -> list[Explanation]:
        places = {
            row: (found, place) for found in self.found for place, row in enumerate(found.rows.tolist())
        }
        unknown = self.found[0].wording.unknown
        return [
            self._explanation(*places[row]) if row in places else Explanation({}, unknown, {_RELATED: 1.0})
            for row in rows.tolist()
        ]

    def _explanation(self, found: Found, place: int) -> Explanation:
        added = dict(zip(SIGNALS, self.keywords.weighted(found.signals[place]), strict=True))
        shares = found.shares[place] * added["Words found"] / max(found.shares[place].sum(), 1e-9)
        words = zip((word.spelling for word in found.wording.words), shares, strict=True)
        named = ((word, share) for word, share in words if share > 0 and word[0].isalnum())
        return Explanation(
            largest_first(named),
            found.wording.unknown,
            largest_first(each for each in added.items() if each[1]),
        )


@dataclass
class Rewording:
    """A typed title in several wordings. Each product is scored by the one that suits it best."""

    build: Build
    method: str
    wordings: pd.DataFrame
    _best: dict[int, int] = field(default_factory=dict)
    corrected = reason = ""

    @cached_property
    def _asked(self) -> Encoding:
        method = self.build.method(self.method)
        return method.as_queries(method.encode(self.wordings))

    def search(self, _: np.ndarray, k: int, selection: Selection | None) -> Neighbours:
        searcher = self.build.searcher(self.method, local=True)
        found = searcher.search(self._asked, np.full(len(self.wordings), UNLISTED), k, selection)
        found = found.take(np.lexsort((found.rows, -found.scores)))
        found = found.take(first_of_each(found.rows)[:k])
        self._best.update(zip(found.rows.tolist(), found.query_rows.tolist(), strict=True))
        return Neighbours(np.zeros_like(found.query_rows), found.rows, found.scores)

    def explain(self, rows: np.ndarray) -> list[Explanation]:
        best = np.array([self._best[row] for row in rows.tolist()], dtype=np.int64)
        pairs = Pairs(self._asked, best, self.build.encoding(self.method), rows)
        titles = self.wordings["title"].take(best).tolist(), self.build.column("title").take(rows).tolist()
        return self.build.method(self.method).explain(pairs, *titles) if len(rows) else []
