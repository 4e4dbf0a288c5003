"""A correction to the shipped weights, fitted to one team's answers."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from prodsim_core.comparison.rounds import Round
from prodsim_core.features.statements import AGREE, CONFLICT, ONE_SIDED
from prodsim_core.runtime.files import write_text

# How far the weights are expected to move: the constant, the two log odds, and each other piece of evidence.
_SPREADS, _OTHER_SPREAD = (1.0, 1.0, 0.7), 0.35
# Answers could not move log odds that are surer than this.
_SUREST = 4
_FREEDOMS = (0.3, 1.0, 3.0)
_CARELESS_SHARES = np.array([0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1.0])
_PAIRS_AT_ONCE = 100_000
_FOLDS, _FEWEST_ANSWERS, _LEAST_GAIN, _GAIN_OVER_NOISE = 5, 10, 1.0, 8.0


@dataclass(frozen=True)
class Refit:
    """What each piece of evidence adds to the log odds."""

    weights: list[float] = field(default_factory=list)
    """Empty if the answers taught nothing that held on answers left out."""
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

    def added(self, compared: Round, log_odds: np.ndarray) -> np.ndarray | float:
        if not self.weights:
            return 0
        chunks = np.array_split(np.arange(len(log_odds)), len(log_odds) // _PAIRS_AT_ONCE + 1)
        tuned = np.concatenate([tuning_inputs(compared, log_odds, some) @ self.weights for some in chunks])
        return log_odds.clip(-_SUREST, _SUREST) - log_odds + tuned


def tuning_inputs(compared: Round, log_odds: np.ndarray, places: np.ndarray) -> np.ndarray:
    survey, learnt, facts = compared.survey, log_odds[places], compared.facts[places]
    odds = np.clip([learnt, compared.alone[places] - learnt], -8, 8) / 4
    stated = (facts == outcome for outcome in (ONE_SIDED, AGREE, CONFLICT))
    others = survey.overlap[places], *stated, compared.lesson.setting(survey, places)
    return np.column_stack([np.ones(len(places)), *odds, *others])


def fit_answers(inputs: np.ndarray, log_odds: np.ndarray, same: np.ndarray) -> Refit:
    """It moves as far as cross-validation supports, and allows for a share of answers given at random."""
    prior = log_odds.astype(np.float64).clip(-_SUREST, _SUREST)
    before = int(np.sum((prior > 0) != same))
    if len(same) < _FEWEST_ANSWERS:
        return Refit([], len(same), before, before)
    spreads = np.r_[_SPREADS, np.full(inputs.shape[1] - len(_SPREADS), _OTHER_SPREAD)]
    design = inputs * spreads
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
        return Refit([], len(same), before, before)
    weights = (_fit(design * chosen, prior, same, careless) * spreads * chosen).round(4).tolist()
    return Refit(weights, len(same), before, after)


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


def _fit(design: np.ndarray, prior: np.ndarray, same: np.ndarray, careless: float) -> np.ndarray:
    from scipy.optimize import minimize

    signs, careless = np.where(same, 1.0, -1.0), min(careless, 0.2)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        agreement = expit(signs * (prior + design @ weights))
        chance = (1 - careless) * agreement + careless / 2
        slopes = -signs * (1 - careless) * agreement * (1 - agreement) / chance
        return weights @ weights / 2 - np.log(chance).sum(), weights + slopes @ design

    return minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
