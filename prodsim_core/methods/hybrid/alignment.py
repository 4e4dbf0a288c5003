"""What each of two titles says that the other lacks. Arrays here are slots × pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prodsim_core.methods.hybrid import layout
from prodsim_core.methods.hybrid.layout import COMMONNESS, CONTRAST, LENGTH, ROLE, START, STEADINESS
from prodsim_core.vectors.encoding import Encoding

_LONGEST_TAIL = 6


def _by_slot(table: np.ndarray, slots: int, filled: int) -> np.ndarray:
    """Fields × slots × pairs, without the slots that no title fills."""
    fields = table.reshape(len(table), -1, slots)
    used = 1 + np.flatnonzero(fields[:, filled].any(axis=0)).max(initial=0)
    return np.ascontiguousarray(fields[:, :, :used].transpose(1, 2, 0))


@dataclass(frozen=True)
class Side:
    letters: np.ndarray
    hashes: np.ndarray
    atoms: np.ndarray
    models: np.ndarray

    @classmethod
    def of(cls, encoding: Encoding, rows: np.ndarray) -> "Side":
        parts = encoding.parts
        return cls(
            _by_slot(parts["letters"][rows], layout.LETTERS, 0)[0],
            _by_slot(parts["atom_hashes"][rows], layout.ATOMS, 0)[0],
            _by_slot(parts["atoms"][rows], layout.ATOMS, LENGTH),
            _by_slot(parts["models"][rows], layout.MODEL_NUMBERS, LENGTH),
        )


def common_runs(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each place in either title, the length of the longest run from there that the other also has."""
    left = np.where(left > 0, left, np.uint8(255))  # So that padding never matches.
    of_left, of_right = np.empty_like(left), np.zeros_like(right)
    later, current = np.zeros((2, len(right) + 1, right.shape[1]), dtype=np.uint8)
    for place in reversed(range(len(left))):
        runs = np.add(later[1:], np.uint8(1), out=current[:-1])
        runs *= (right == left[place]).view(np.uint8)
        runs.max(axis=0, out=of_left[place])
        np.maximum(of_right, runs, out=of_right)
        later, current = current, later
    return of_left, of_right


def _at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    width = values.shape[1]
    return values.ravel().take(np.minimum(places, len(values) - 1).astype(np.intp) * width + np.arange(width))


def _among(hashes: np.ndarray, others: np.ndarray) -> np.ndarray:
    found = np.zeros(hashes.shape, dtype=bool)
    for slot in others:
        found |= hashes == slot
    return found & (hashes > 0)


def _shifted(values: np.ndarray, step: int) -> np.ndarray:
    """In each slot, what stands `step` (1 or -1) slots further on."""
    moved = np.roll(values, -step, axis=0)
    moved[-1 if step > 0 else 0] = 0
    return moved


@dataclass(frozen=True)
class Aligned:
    """One title, seen against the other."""

    side: Side
    runs: np.ndarray
    exact: np.ndarray
    """For each atom: the other title has it."""
    found: np.ndarray
    """The other title has it, perhaps joined to its neighbours or as a word's beginning."""
    lacking: np.ndarray
    is_number: np.ndarray

    @classmethod
    def of(cls, side: Side, other: Side, runs: np.ndarray) -> "Aligned":
        starts, lengths = side.atoms[START], side.atoms[LENGTH]
        is_number = side.atoms[ROLE] & layout.IS_NUMBER > 0
        exact = _among(side.hashes, other.hashes)
        run = _at(runs, starts)
        joined = _shifted((run >= lengths + _shifted(lengths, 1)) & (run >= 4), -1)
        found = exact | (lengths > 0) & (joined | (run >= lengths) & (run >= 4)) & ~is_number
        return cls(side, runs, exact, found, (lengths > 0) & ~found, is_number)


def side_evidence(own: Aligned, other: Aligned, log_titles: float) -> dict[str, np.ndarray]:
    atoms = own.side.atoms
    lengths = atoms[LENGTH].astype(np.float32)
    rarity = _rarity(atoms[COMMONNESS], log_titles) * (lengths > 0)
    steadiness = atoms[STEADINESS] / np.float32(255)
    in_model = atoms[ROLE] & layout.IN_MODEL_NUMBER > 0
    is_word = (lengths > 0) & ~own.is_number & ~in_model
    misspelt = _nearly_found(own)
    lacking_words = own.lacking & is_word & (misspelt < 0.7)
    lacking_numbers = own.lacking & own.is_number & ~in_model
    unique = atoms[COMMONNESS] == 0
    early = (1 / (1 + np.arange(len(lengths), dtype=np.float32) / 2))[:, None]
    # Words that stand between two shared ones, or right after one, qualify the product: "pro", "plus", "xl".
    after_shared, before_shared = _shifted(own.found, -1), _shifted(own.found, 1)
    mass = rarity.sum(axis=0) + 0.01
    lost = rarity * own.lacking
    evidence = {
        "atoms": np.log1p((lengths > 0).sum(axis=0, dtype=np.float32)),
        "lacking share": lost.sum(axis=0) / mass,
        "wholly lacking share": (lost * (1 - misspelt)).sum(axis=0) / mass,
        "has typos": (own.lacking & unique & (misspelt > 0.5)).any(axis=0),
        "inexact share": (rarity * ~own.exact).sum(axis=0) / mass,
        "lacking early": (lost * early).sum(axis=0) / ((rarity * early).sum(axis=0) + 0.01),
        "lacking steady": (lost * steadiness).sum(axis=0) / ((rarity * steadiness).sum(axis=0) + 0.01),
        "first lacking": own.lacking[0],
        "lacking words": np.log1p((lost * is_word * (1 - misspelt)).sum(axis=0)),
        "rarest lacking word": (rarity * (lacking_words & ~unique) * (1 - misspelt)).max(axis=0),
        "steadiest lacking word": (steadiness * lacking_words).max(axis=0),
        "steady lacking words": np.log1p((steadiness**3 * lacking_words).sum(axis=0)),
        "unique lacking words": np.log1p((lacking_words & unique).sum(axis=0, dtype=np.float32)),
        "short lacking word": (lacking_words & (lengths <= 3) & after_shared).any(axis=0),
        "inserted word": (rarity * (lacking_words & after_shared & before_shared)).max(axis=0),
        "qualifier": (steadiness * early * (lacking_words & after_shared)).max(axis=0),
        "rarest shared word": (rarity * (own.found & is_word)).max(axis=0),
        "shared words": np.log1p((rarity * (own.found & is_word)).sum(axis=0)),
        "has numbers": (own.is_number & ~in_model).any(axis=0),
        "lacking numbers": np.log1p((rarity * lacking_numbers).sum(axis=0)),
        "earliest lacking number": (early * lacking_numbers).max(axis=0),
        "steadiest lacking number": (steadiness * lacking_numbers).max(axis=0),
        "rarest shared number": (rarity * (own.found & own.is_number)).max(axis=0),
        "lacking in models": np.log1p((own.lacking & in_model).sum(axis=0, dtype=np.float32)),
    }
    contrast = (atoms[CONTRAST] - np.float32(layout.NEUTRAL)) / 128 * (lengths > 0)
    evidence |= {
        "lacking contrast": np.arcsinh((contrast * own.lacking).sum(axis=0)),
        "lacking contrast by rarity": (contrast * lost).sum(axis=0) / mass,
        "most contrast in a lacking word": (contrast * lacking_words).max(axis=0),
        "most contrast in a lacking number": (contrast * (own.lacking & own.is_number)).max(axis=0),
        "contrast in a qualifier": (contrast * early * (lacking_words & after_shared)).max(axis=0),
        "shared contrast": np.arcsinh((contrast * own.found).sum(axis=0)),
    }
    return evidence | _conflicts(own, other) | _model_evidence(own, other, log_titles)


def _nearly_found(own: Aligned) -> np.ndarray:
    """For each word, the share of it that the other title has, counted from both ends, if that is over half."""
    starts, lengths = own.side.atoms[START], own.side.atoms[LENGTH]
    head = np.minimum(_at(own.runs, starts), lengths)
    tail = np.zeros_like(head)
    for size in range(2, _LONGEST_TAIL + 1):
        ending = (lengths >= size) & (_at(own.runs, starts + lengths - np.uint8(size)) >= size)
        np.maximum(tail, ending * np.uint8(size), out=tail)
    share = np.minimum(head * (head >= 2) + tail, lengths) / (lengths + np.float32(0.5))
    return share * ((share > 0.5) & (np.maximum(head, tail) >= 3) & ~own.is_number)


def _rarity(commonness: np.ndarray, log_titles: float) -> np.ndarray:
    return 1 - commonness / np.float32(layout.COMMONNESS_STEPS * log_titles)


def _conflicts(own: Aligned, other: Aligned) -> dict[str, np.ndarray]:
    """Both fill one place differently: "8 GB" and "16 GB", "Pro 6" and "Pro 7", "black case" and "red case"."""
    conflicts: dict[str, Any] = {}
    for name, step in (("before", 1), ("after", -1)):
        beside, other_beside = _shifted(own.side.hashes, step), _shifted(other.side.hashes, step)
        numbers = _among(
            beside * (own.lacking & own.is_number), other_beside * (other.lacking & other.is_number)
        )
        words = _among(
            beside * (own.lacking & ~own.is_number), other_beside * (other.lacking & ~other.is_number)
        )
        conflicts[f"other number {name}"] = numbers.any(axis=0)
        conflicts[f"other word {name}"] = (own.side.atoms[STEADINESS] * words).max(axis=0) / np.float32(255)
    return conflicts


def _model_evidence(own: Aligned, other: Aligned, log_titles: float) -> dict[str, np.ndarray]:
    starts, lengths, commonness = own.side.models
    present = lengths > 0
    prefix = np.minimum(_at(own.runs, starts), lengths)
    inner = np.maximum.reduce(
        [np.minimum(_at(own.runs, starts + step), np.maximum(lengths, step) - step) for step in range(5)]
    )
    size, rarity = np.maximum(lengths, 1).astype(np.float32), _rarity(commonness, log_titles) * present
    whole = present & (prefix == lengths)
    best = (prefix * rarity).argmax(axis=0)[None]
    rest = _at(lengths - prefix, best)[0].astype(np.float32)
    parting = _at(own.side.letters, _at(starts + prefix, best))[0]
    begun = _at(prefix, best)[0] >= 3
    return {
        "rarest model": rarity.max(axis=0),
        "rarest whole model": (rarity * whole).max(axis=0),
        "longest whole model": np.log1p((size * whole).max(axis=0)),
        "rarest broken model": (rarity * ~whole).max(axis=0),
        "rarest broken model that others have": (rarity * (~whole & (commonness > 0))).max(axis=0),
        "rarest absent model": (rarity * (inner < 4) * ~whole).max(axis=0),
        "model prefix": _at(prefix / size, best)[0] * begun,
        "model prefix length": np.log1p(_at(prefix, best)[0].astype(np.float32)) * begun,
        "model rest": np.log1p(rest) * begun,
        "model parts at a digit": begun & (rest > 0) & (parting <= ord("9")),
        "model inside": (rarity * inner / size * (inner >= 4)).max(axis=0),
    }
