"""The network's inputs, in the order of the concatenated layer."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel
from scipy.sparse import vstack

from prodsim_core.catalog.schema import CATEGORY_LEVELS
from prodsim_core.features.tokens import Vocabulary
from prodsim_core.methods.network.columns import InputColumns
from prodsim_core.methods.network.inputs import Cells, NumberInput, TokenInput
from prodsim_core.methods.settings import Branch, NetworkSettings
from prodsim_core.vectors.encoding import Matrix

_MOST_TOKENS = 60_000
_TINY_CATALOG = 200


def embedding_size(distinct_values: int, largest: int) -> int:
    return min(largest, round(1.6 * (distinct_values + 1) ** 0.56))


@dataclass(frozen=True)
class NetworkInputs:
    numbers: np.ndarray
    tokens: list[Matrix]

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: np.ndarray | slice) -> "NetworkInputs":
        return NetworkInputs(self.numbers[rows], [matrix[rows] for matrix in self.tokens])

    def followed_by(self, other: "NetworkInputs") -> "NetworkInputs":
        tokens = [vstack(both, format="csr") for both in zip(self.tokens, other.tokens, strict=True)]
        return NetworkInputs(np.concatenate([self.numbers, other.numbers]), tokens)


class NetworkLayout(BaseModel):
    numbers: list[NumberInput]
    tokens: list[TokenInput]

    @classmethod
    def fit(cls, cells: Cells, columns: InputColumns, settings: NetworkSettings) -> Self:
        numbers = [NumberInput(column=name) for name in columns.numeric]
        numbers += [NumberInput(column=name, measure="words") for name in ("title", *columns.text)]
        often_missing = [name for name in columns.categorical if name == "brand"] + columns.text
        numbers += [NumberInput(column=name, measure="missing") for name in often_missing]

        tokens = []
        for name in columns.categorical:
            values = Vocabulary.frequent(cells.values(name), 1, _MOST_TOKENS).entries
            branch = Branch(embedding=embedding_size(len(values), settings.largest_embedding))
            tokens.append(TokenInput(column=name, unit="value", branch=branch, entries=values))
        units: tuple[Literal["words", "characters"], ...] = ("words", "characters")
        for name in ("title", *columns.text):
            for unit in units:
                branch = getattr(settings, f"{'title' if name == 'title' else 'text'}_{unit}")
                if branch.encoder != "none":
                    text = TokenInput(column=name, unit=unit, branch=branch)
                    # A bag's runs of letters are counted in distinct words, where once is often enough.
                    once = len(cells.products) < _TINY_CATALOG or unit == "characters"
                    text.entries = Vocabulary.frequent(text.tokens(cells), 2 - once, _MOST_TOKENS).entries
                    tokens.append(text)
        return cls(numbers=[number.fitted(cells) for number in numbers], tokens=tokens)

    @property
    def width(self) -> int:
        return len(self.numbers) + sum(one.branch.width for one in self.tokens)

    @property
    def columns(self) -> list[str]:
        names = ["title", *(one.column for one in self.tokens), *(one.column for one in self.numbers)]
        return list(dict.fromkeys("category" if name in CATEGORY_LEVELS else name for name in names))

    def position(self, column: str, unit: str) -> int | None:
        found = (place for place, one in enumerate(self.tokens) if (one.column, one.unit) == (column, unit))
        return next(found, None)

    def read(self, cells: Cells) -> NetworkInputs:
        numbers = np.column_stack([number.read(cells) for number in self.numbers])
        return NetworkInputs(numbers, [one.read(cells) for one in self.tokens])
