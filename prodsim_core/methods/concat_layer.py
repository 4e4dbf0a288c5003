"""The price network's concatenated layer, scaled so that no block dominates by accident.

Each input's slice is centred and given a fixed length. What a product lacks is zero, and that length goes into
one last coordinate that no query uses. So every stored row has length 1 and the same length in whichever
slices a query keeps, and a plain dot product is the cosine over the supplied, weighted blocks.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, TypeAdapter

from prodsim_core.catalog.schema import CATEGORY_LEVELS
from prodsim_core.features.reading import ROWS_A_READING
from prodsim_core.features.text import words
from prodsim_core.features.tokens import largest_first
from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.methods.network.encoder import NetworkEncoder, supplied
from prodsim_core.methods.network.fit import trained_network
from prodsim_core.methods.network.inputs import Cells, TokenInput, align_category
from prodsim_core.methods.network.layout import NetworkInputs
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.vectors.encoding import Encoding, Pairs, unit_rows

BLOCK_NAMES = {
    "words": "Title words",
    "letters": "Title letters",
    "description": "Description",
    "brand": "Brand",
    "category": "Category",
    "details": "Other fields",
    "numbers": "Numbers",
}
# The deepest level says most about what a product is.
_LEVEL_WEIGHTS = dict(zip(CATEGORY_LEVELS, (1, 2, 4), strict=True))
_RADIANS_A_DEVIATION = np.pi / 6


class Slice(BaseModel):
    """One input's part of a stored vector."""

    block: str
    share: float
    """Its squared length. The shares add up to 1."""
    centre: list[float]


_SLICES = TypeAdapter(list[Slice])


def _block_of(source: TokenInput) -> str:
    if source.unit == "value":
        return (dict.fromkeys(CATEGORY_LEVELS, "category") | {"brand": "brand"}).get(source.column, "details")
    if source.column == "title":
        return "words" if source.unit == "words" else "letters"
    return "description"


def _raw_slices(encoder: NetworkEncoder, features: NetworkInputs) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each slice's values, and which products supply it.

    A number becomes an angle, as at a fixed length it would keep only its sign. Word counts and "is missing"
    flags feed the head alone: they would match listings for lacking the same fields.
    """
    slices = list(zip(encoder.outputs(features), map(supplied, features.tokens), strict=True))
    for number, values in zip(encoder.layout.numbers, features.numbers.T, strict=True):
        if number.measure == "value":
            angles = np.nan_to_num(values).clip(-3, 3) * np.float32(_RADIANS_A_DEVIATION)
            slices.append((np.column_stack([np.cos(angles), np.sin(angles)]), ~np.isnan(values)))
    return slices


class ConcatLayer(Method):
    rows_at_once = ROWS_A_READING
    cannot_represent = "it knows nothing that the query gives, or every such block is switched off"

    def __init__(self, encoder: NetworkEncoder, slices: list[Slice]) -> None:
        self.encoder = encoder
        self.slices = slices
        self._widths = np.array([len(part.centre) for part in slices])
        self._starts = np.cumsum(self._widths) - self._widths

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        network = trained_network(training)
        encoder = NetworkEncoder(network.layout, network.weights)
        raw = _raw_slices(encoder, network.sample)
        parts = [(_block_of(one), _LEVEL_WEIGHTS.get(one.column, 1)) for one in network.layout.tokens]
        parts += [("numbers", 1)] * (len(raw) - len(parts))
        totals = Counter(block for block, weight in parts for _ in range(weight))
        wanted = training.settings.network_settings().shares.model_dump()
        shares = np.array([wanted[block] * weight / totals[block] for block, weight in parts])
        if not shares.any():
            raise ProdsimError("The settings give every block of this catalog a share of 0. Raise one.")
        slices = []
        for (block, _), share, (values, given) in zip(parts, shares / shares.sum(), raw, strict=True):
            # Counting one more row keeps a value that all products share from centring to nothing.
            centre = values[given].sum(axis=0) / (given.sum() + 1) * (block != "numbers")
            slices.append(Slice(block=block, share=share, centre=centre.tolist()))
        return cls(encoder, slices), network.report

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        (folder / "slices.json").write_bytes(_SLICES.dump_json(self.slices))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(NetworkEncoder.load(folder), _SLICES.validate_json((folder / "slices.json").read_bytes()))

    @property
    def blocks(self) -> dict[str, str]:
        present = {part.block for part in self.slices if part.share}
        return {key: name for key, name in BLOCK_NAMES.items() if key in present}

    def encode(self, products: pd.DataFrame) -> Encoding:
        layout = self.encoder.layout
        raw = _raw_slices(self.encoder, layout.read(Cells(align_category(products, layout.tokens))))
        columns, lacking = [], np.zeros(len(products))
        known = np.zeros(len(products), dtype=bool)
        for part, (values, given) in zip(self.slices, raw, strict=True):
            direction = unit_rows(values - np.array(part.centre, dtype=np.float32))
            columns.append(direction * (given * part.share**0.5).astype(np.float32)[:, None])
            lacking += ~given * part.share
            known |= given & (part.share > 0)
        return Encoding(known, {"dense": np.column_stack([*columns, np.sqrt(lacking).astype(np.float32)])})

    def _by_slice(self, products: np.ndarray) -> np.ndarray:
        return np.add.reduceat(products[:, :-1], self._starts, axis=1)

    def as_queries(self, encoding: Encoding, weights: Mapping[str, float] | None = None) -> Encoding:
        weights = weights or {}
        for block, weight in weights.items():
            if block not in BLOCK_NAMES:
                raise unknown_choice("block", block, self.blocks)
            if not 0 <= weight < np.inf:
                raise ProdsimError(f"The weight of '{block}' must be 0 or more, not {weight}.")
        vectors = encoding.parts["dense"]
        by_slice = np.array([weights.get(part.block, 1) for part in self.slices], dtype=np.float32)
        totals = self._by_slice(vectors**2) @ by_slice
        by_column = np.append(np.repeat(by_slice, self._widths), np.float32(0))
        queries = vectors * by_column / np.where(totals > 0, totals, 1)[:, None]
        return Encoding(encoding.known & (totals > 0), {"dense": queries})

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        """The blocks in play add up to the score."""
        queries, candidates = pairs.sides("dense")
        added, lengths = self._by_slice(queries * candidates), self._by_slice(queries**2)
        members = {key: np.array([part.block == key for part in self.slices]) for key in self.blocks}
        layout = self.encoder.layout
        place = layout.position("title", "words")
        known_words = {} if place is None else layout.tokens[place].vocabulary.numbers
        return [
            Explanation(
                unknown=[word for word in dict.fromkeys(words(title)) if word not in known_words],
                blocks=largest_first(
                    (BLOCK_NAMES[key], added[pair, own].sum())
                    for key, own in members.items()
                    if lengths[pair, own].any()
                ),
            )
            for pair, title in enumerate(query_titles)
        ]
