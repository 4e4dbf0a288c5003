"""What filters look at, as compact arrays that every visitor shares."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.vectors.segments import Layout
from prodsim_core.vectors.storage import load_parts, save_parts


@dataclass(frozen=True)
class Facets:
    category: np.ndarray
    """A position in `categories` for each product."""
    brand: np.ndarray
    price: np.ndarray
    title_group: np.ndarray
    """Equal among relistings."""
    categories: list[str]
    """Distinct paths, the commonest first; "" stands for none."""
    brands: list[str]

    @classmethod
    def of(cls, products: pd.DataFrame, title_groups: np.ndarray) -> "Facets":
        category, categories = _codes_by_count(products["category"])
        brand, brands = _codes_by_count(products["brand"])
        return cls(category, brand, products["price"].to_numpy(), title_groups, categories, brands)

    def save(self, folder: Path) -> None:
        arrays = ("category", "brand", "price", "title_group")
        save_parts(folder, [{name: getattr(self, name) for name in arrays}])
        names = {"categories": self.categories, "brands": self.brands}
        (folder / "names.json").write_text(json.dumps(names), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Facets":
        return cls(**load_parts(folder), **json.loads((folder / "names.json").read_text(encoding="utf-8")))

    @classmethod
    def joined(cls, segments: Sequence["Facets"], layout: Layout) -> "Facets":
        if layout.is_plain:
            return segments[0]
        category, categories = _joined_codes([(each.category, each.categories) for each in segments], layout)
        brand, brands = _joined_codes([(each.brand, each.brands) for each in segments], layout)
        price, title_group = (
            layout.joined([getattr(each, name) for each in segments]) for name in ("price", "title_group")
        )
        return cls(category, brand, price, title_group, categories, brands)

    @cached_property
    def branches(self) -> dict[str, list[int]]:
        """Every category path, at every depth, in alphabetical order -> the codes at or under it."""
        branches: dict[str, list[int]] = {}
        for code, path in enumerate(self.categories):
            levels = path.split(CATEGORY_SEPARATOR) if path else []
            for depth in range(1, len(levels) + 1):
                branches.setdefault(CATEGORY_SEPARATOR.join(levels[:depth]), []).append(code)
        return dict(sorted(branches.items()))

    def in_category(self, code: int) -> np.ndarray:
        """The rows that have just this category."""
        return self._by_category[code]

    @cached_property
    def _by_category(self) -> list[np.ndarray]:
        ends = np.cumsum(np.bincount(self.category, minlength=len(self.categories)))
        return np.split(np.argsort(self.category, kind="stable"), ends[:-1])

    @cached_property
    def brand_codes(self) -> dict[str, list[int]]:
        """Case-folded brand -> the codes of its spellings."""
        codes: dict[str, list[int]] = {}
        for code, brand in enumerate(self.brands):
            codes.setdefault(brand.casefold(), []).append(code)
        return codes

    @cached_property
    def has_prices(self) -> bool:
        return bool(np.isfinite(self.price).any())


def _codes_by_count(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    names = values.value_counts().index
    return names.get_indexer(pd.Index(values)).astype(np.int32), names.tolist()


def _joined_codes(
    segments: list[tuple[np.ndarray, list[str]]], layout: Layout
) -> tuple[np.ndarray, list[str]]:
    names = pd.Index([name for _, own in segments for name in own], dtype="str").unique()
    codes = layout.joined(
        [names.get_indexer(pd.Index(own)).astype(np.int32)[codes] for codes, own in segments]
    )
    counts = np.bincount(codes, minlength=len(names))
    order = np.argsort(-counts, kind="stable")
    return np.argsort(order).astype(np.int32)[codes], names[order[: np.count_nonzero(counts)]].tolist()
