"""Triplets from any source, in the one form that scoring and tuning read."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from prodsim_core.features.text import title_key, words
from prodsim_core.labels.tasks.content import ROLES, share_a_word
from prodsim_core.runtime.errors import ProdsimError

Origin = Literal["labels", "file", "derived"]


@dataclass(frozen=True, eq=False)
class Triplets:
    products: pd.DataFrame
    """The distinct products, as a clean table of what is known of them outside the build."""
    rows: np.ndarray
    """For each of `products`, the catalog row that stands for it, or -1."""
    members: np.ndarray
    """Triplets × (anchor, positive, negative): positions in `products`."""
    category: np.ndarray
    """The anchor's, or "". It groups the results; no method sees it."""
    stream: np.ndarray
    origin: Origin
    name: str
    """Where they come from, to follow "4,000 triplets"."""
    undecided: Mapping[str, int] = field(default_factory=dict)
    """Verdict -> how many tasks chose neither side. They are not among the triplets."""

    def __len__(self) -> int:
        return len(self.members)

    def take(self, which: np.ndarray) -> "Triplets":
        used, members = np.unique(self.members[which], return_inverse=True)
        return replace(
            self,
            products=self.products.take(used).reset_index(drop=True),
            rows=self.rows[used],
            members=members.reshape(-1, 3),
            category=self.category[which],
            stream=self.stream[which],
        )

    def among(self, others: "Triplets") -> np.ndarray:
        """By titles, in any order: a frozen triplet may come again in a file, an import or another campaign."""
        known = set(map(frozenset, others.keys[others.members].tolist()))
        return np.array([frozenset(keys) in known for keys in self.keys[self.members].tolist()], dtype=bool)

    @cached_property
    def titles(self) -> list[str]:
        return self.products["title"].tolist()

    @cached_property
    def keys(self) -> np.ndarray:
        """One a product, equal among relistings."""
        return np.array([title_key(title) for title in self.titles], dtype=object)

    @cached_property
    def key_codes(self) -> np.ndarray:
        """`members`, with one number for all the relistings of a title."""
        return pd.factorize(self.keys)[0][self.members]

    @cached_property
    def shares_words(self) -> np.ndarray:
        sets = [set(words(title)) for title in self.titles]
        return np.array(
            [share_a_word(sets[a], sets[p], sets[n]) for a, p, n in self.members.tolist()], dtype=bool
        )

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(pd.util.hash_pandas_object(self.products, index=False).to_numpy().tobytes())
        digest.update(self.rows.tobytes() + self.members.tobytes())
        return digest.hexdigest()[:16]

    @property
    def table(self) -> pd.DataFrame:
        titles = self.products["title"].array
        sides = {role: titles.take(self.members[:, place]) for place, role in enumerate(ROLES)}
        return pd.DataFrame({**sides, "category": self.category, "stream": self.stream})


class NothingToScore(ProdsimError):
    pass
