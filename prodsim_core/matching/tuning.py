"""A correction to the shipped weights, fitted to one team's answers."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import expit, logit

from prodsim_core.matching.evidence import COLUMNS
from prodsim_core.runtime.files import write_text

INPUTS = ("constant", "log odds", "log odds alone", *COLUMNS)
# How far each weight is expected to move, before the answers say how far to trust them at all.
_SPREADS = np.array([1.0, 1.0, 0.7, *[0.35] * len(COLUMNS)])
_WORD_SPREAD = 0.7
_FREEDOMS = (0.3, 1.0, 2.0)
_CARELESS_SHARES = np.array([0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1.0])
_FOLDS, _FEWEST_ANSWERS, _LEAST_GAIN, _GAIN_OVER_NOISE = 5, 10, 1.0, 8.0


@dataclass(frozen=True)
class Examples:
    """Judged pairs, as a tuning sees them."""

    inputs: np.ndarray
    """Pairs × `INPUTS`."""
    words: list[set[str]]
    """The words that only one of the two titles has."""
    log_odds: np.ndarray


@dataclass(frozen=True)
class Refit:
    """What each piece of evidence, and each word that only one title has, adds to the log odds."""

    weights: dict[str, float] = field(default_factory=dict)
    """Empty if the answers taught nothing that held on answers left out."""
    words: dict[str, float] = field(default_factory=dict)
    answers: int = 0
    errors_before: int = 0
    """Answers that the shipped weights contradict."""
    errors_after: int = 0
    """The same once tuned, with each answer left out of the fit that judges it."""
    seen: list[str] = field(default_factory=list)
    """Keys of the pairs that it learnt from, on which it must not be tested."""

    def save(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, path: Path) -> "Refit":
        return cls(**json.loads(path.read_text(encoding="utf-8")))

    def of_evidence(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ np.array([self.weights.get(name, 0.0) for name in INPUTS], dtype=np.float32)

    def of_words(self, words: set[str]) -> float:
        return sum(self.words.get(word, 0.0) for word in sorted(words))


def tuning_inputs(log_odds: np.ndarray, alone: np.ndarray, table: np.ndarray) -> np.ndarray:
    odds = np.clip([log_odds, alone - log_odds], -8, 8) / 4
    return np.column_stack([np.ones(len(table)), *odds, table]).astype(np.float32)


def fit_answers(examples: Examples, same: np.ndarray) -> Refit:
    """It moves as far as cross-validation supports, and allows for a share of answers given at random."""
    prior = examples.log_odds.astype(np.float64)
    before = int(np.sum((prior > 0) != same))
    if len(same) < _FEWEST_ANSWERS:
        return Refit({}, {}, len(same), before, before)
    counts = Counter(word for words in examples.words for word in words)
    known = sorted(word for word, count in counts.items() if count > 1)
    present = csr_array(
        np.array([[word in words for word in known] for words in examples.words], dtype=float)
    )
    spreads = np.r_[_SPREADS, np.full(len(known), _WORD_SPREAD)]
    design = csr_array(hstack([csr_array(examples.inputs), present]).multiply(spreads))
    careless, best = _careless_share(prior, same)
    if not _has_signal(prior, same):
        # Answers that contradict the clearest pairs must beat a blind guess by far, or they are noise.
        usual = np.full(len(same), logit((same.sum() + 1) / (len(same) + 2)))
        best = max(best, _careless_share(usual, same)[1]) + _GAIN_OVER_NOISE
    best, chosen, after = best + _LEAST_GAIN, 0.0, before
    folds = np.arange(len(same)) % _FOLDS
    for freedom in _FREEDOMS:
        left_out = prior.copy()
        for fold in range(_FOLDS):
            fitted = _fit(
                design[folds != fold] * freedom, prior[folds != fold], same[folds != fold], careless
            )
            left_out[folds == fold] += design[folds == fold] @ fitted * freedom
        if (likelihood := _careless_share(left_out, same)[1]) > best:
            best, chosen, after = likelihood, freedom, int(np.sum((left_out > 0) != same))
    if not chosen:
        return Refit({}, {}, len(same), before, before)
    weights = (_fit(design * chosen, prior, same, careless) * spreads * chosen).round(4).tolist()
    named = dict(zip(INPUTS, weights, strict=False)), dict(zip(known, weights[len(INPUTS) :], strict=True))
    return Refit(*named, len(same), before, after)


def _has_signal(log_odds: np.ndarray, same: np.ndarray) -> bool:
    """Whether the answers agree with the clearest pairs."""
    clear = np.abs(log_odds) > 3
    return bool(clear.sum() < _FEWEST_ANSWERS or np.mean((log_odds > 0)[clear] == same[clear]) > 0.7)


def _careless_share(log_odds: np.ndarray, same: np.ndarray) -> tuple[float, float]:
    """The likeliest share of answers given at random, and the log likelihood with it."""
    agreement = expit(np.where(same, log_odds, -log_odds))
    likelihoods = np.log(np.outer(1 - _CARELESS_SHARES, agreement) + _CARELESS_SHARES[:, None] / 2).sum(
        axis=1
    )
    return float(_CARELESS_SHARES[likelihoods.argmax()]), float(likelihoods.max())


def _fit(design: csr_array, prior: np.ndarray, same: np.ndarray, careless: float) -> np.ndarray:
    signs, careless = np.where(same, 1.0, -1.0), min(careless, 0.2)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        agreement = expit(signs * (prior + design @ weights))
        chance = (1 - careless) * agreement + careless / 2
        slopes = -signs * (1 - careless) * agreement * (1 - agreement) / chance
        return weights @ weights / 2 - np.log(chance).sum(), weights + slopes @ design

    return minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
