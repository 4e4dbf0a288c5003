"""Which of the shop's categories a query means, by their names and by where its best matches are filed."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.keywords import Keywords
from prodsim_core.search.query_words import Word

_BRAND_WORDS, _UNREAD = 3, -2
_SAMPLE, _SAMPLED_WORDS, _FEW_USES = 30_000, 16, 3


@dataclass(frozen=True)
class Aisles:
    keywords: Keywords
    facets: Facets

    def named(self, word: Word) -> np.ndarray:
        """For each category, whether its name lists this thing. "Cases, Covers & Skins" lists three."""
        named = np.zeros(len(self.facets.categories), dtype=bool)
        for terms in word.readings:
            if terms[-1] in word.terms:
                named[self._by_thing.get(terms[-1], [])] = True
        return named

    def voted(self, rows: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """For each of these products, its category's votes as a share of the most."""
        categories = self.facets.category[rows]
        totals = np.bincount(categories, votes)
        return np.asarray(totals[categories] / totals.max(initial=1e-9))

    def typical(self, rows: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """For products × terms, how far a term belongs to the product's category, if that has most of its uses."""
        homes, shares = self._homes
        return np.asarray(shares[terms] * (homes[terms] == self.facets.category[rows, None]))

    @cached_property
    def _homes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each term's commonest category, and how far its share of the term's uses is above chance, from 0 to 1."""
        sample = np.arange(0, len(self.keywords), len(self.keywords) // _SAMPLE + 1)
        titles, terms = self.keywords.titles(sample, _SAMPLED_WORDS), len(self.keywords.holders)
        rows, places = np.nonzero(titles >= 0)
        used = self.keywords.terms[titles[rows, places]]
        pairs, counts = np.unique(used << 32 | self.facets.category[sample[rows]], return_counts=True)
        order = np.argsort(counts, kind="stable")
        homes, most = np.full(terms, -1), np.zeros(terms)
        homes[pairs[order] >> 32], most[pairs[order] >> 32] = pairs[order] & 0xFFFFFFFF, counts[order]
        shares = most / (np.bincount(used, minlength=terms) + _FEW_USES)
        chance = np.bincount(self.facets.category)[homes] / (len(self.keywords) + 1)
        return homes, ((shares - chance) / (1 - chance)).clip(min=0)

    def brand_terms(self, rows: np.ndarray) -> np.ndarray:
        """Products × the first terms of their brands, filled up with -1."""
        brands = self.facets.brand[rows]
        for code in set(brands[self._brands[brands, 0] == _UNREAD].tolist()):
            terms = self.keywords.terms_of(self.keywords.split(self.facets.brands[code]))
            self._brands[code] = (*terms, *[-1] * _BRAND_WORDS)[:_BRAND_WORDS]
        return np.asarray(self._brands[brands])

    @cached_property
    def _brands(self) -> np.ndarray:
        return np.full((len(self.facets.brands), _BRAND_WORDS), _UNREAD, dtype=np.int32)

    @cached_property
    def for_accessories(self) -> np.ndarray:
        """For each category, whether all that its name lists are accessories."""
        listed = set(self.keywords.terms_of(self.keywords.reader.lists.get("accessory", ())))
        return np.array([bool(things) and things <= listed for things in self._things])

    @cached_property
    def _things(self) -> list[set[int]]:
        reader, found = self.keywords.reader, []
        parting = re.compile(rf"[,&/]| (?:{'|'.join(reader.lists.get('and', '&'))}) ", re.IGNORECASE)
        for path in self.facets.categories:
            names = map(self.keywords.split, parting.split(path.rpartition(CATEGORY_SEPARATOR)[2]))
            heads = [name[0 if reader.names_thing_first else -1] for name in names if name]
            found.append(set(self.keywords.terms_of(heads)))
        return found

    @cached_property
    def _by_thing(self) -> dict[int, list[int]]:
        categories: dict[int, list[int]] = {}
        for code, things in enumerate(self._things):
            for thing in things:
                categories.setdefault(thing, []).append(code)
        return categories
