"""A shopper's query, answered by the build's keyword search."""

from dataclasses import dataclass, field

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.features.tokens import largest_first
from prodsim_core.methods.contract import Explanation
from prodsim_core.search.filters import Selection
from prodsim_core.search.searcher import Neighbours
from prodsim_core.search.shopper import Found, ShopperSearch
from prodsim_core.search.wording import Synonyms

_RELATED = "Like the best match"


@dataclass
class Shopping:
    build: Build
    method: str
    keywords: ShopperSearch
    text: str
    synonyms: Synonyms
    found: list[Found] = field(default_factory=list)

    @classmethod
    def of(cls, build: Build, method: str, text: str, synonyms: Synonyms) -> "Shopping | None":
        """None for a pasted title, and for a method that takes every text for one."""
        keywords = build.shopper_search if build.entry(method).answers_shoppers else None
        return cls(build, method, keywords, text, synonyms) if keywords and keywords.suits(text) else None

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
        added = self.keywords.weighted(found.signals.iloc[[place]]).iloc[0]
        shares = found.shares[place] * added["Words found"] / max(found.shares[place].sum(), 1e-9)
        words = zip((word.spelling for word in found.wording.words), shares, strict=True)
        named = ((word, share) for word, share in words if share > 0 and word[0].isalnum())
        return Explanation(
            largest_first(named), found.wording.unknown, largest_first(added[added != 0].items())
        )
