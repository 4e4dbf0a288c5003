"""A correction to the shipped weights, fitted to one team's answers."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from scipy.special import logit

from prodsim_core.comparison.rounds import Round
from prodsim_core.features.learner import SLIPS, Choices, log_likelihoods
from prodsim_core.features.statements import AGREE, CONFLICT, ONE_SIDED
from prodsim_core.runtime.files import write_text

# How far the weights are expected to move: the constant, the two log odds, and each other piece of evidence.
_SPREADS, _OTHER_SPREAD = (1.0, 1.0, 0.7), 0.35
# Answers could not move log odds that are surer than this.
_SUREST = 4
_FREEDOMS = (0.3, 1.0, 3.0)
_SLIP_SHARES = (0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5)
_PAIRS_AT_ONCE = 100_000
_FEWEST_ANSWERS, _LEAST_GAIN, _GAIN_OVER_NOISE = 10, 1.0, 8.0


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
    signs = np.where(same, 1.0, -1.0)
    untuned = signs * log_odds.clip(-_SUREST, _SUREST)
    errors = int(np.sum(untuned < 0))
    unchanged = Refit([], len(same), errors, errors)
    if len(same) < _FEWEST_ANSWERS:
        return unchanged
    slips, to_beat = _likeliest_slips(untuned)
    clear = untuned[np.abs(untuned) > 3]
    if len(clear) >= _FEWEST_ANSWERS and np.mean(clear > 0) <= 0.7:
        # Answers that contradict the clearest pairs must beat a blind guess by far, or they are noise.
        blind = signs * logit((same.sum() + 1) / (len(same) + 2))
        to_beat = max(to_beat, _likeliest_slips(blind)[1]) + _GAIN_OVER_NOISE
    choices = Choices(inputs * signs[:, None], untuned, min(slips, SLIPS))
    spreads = np.r_[_SPREADS, np.full(inputs.shape[1] - len(_SPREADS), _OTHER_SPREAD)]
    left_out = {freedom: choices.left_out_odds(freedom * spreads) for freedom in _FREEDOMS}
    merit, freedom = max((_likeliest_slips(odds)[1], freedom) for freedom, odds in left_out.items())
    errors_after = int(np.sum(left_out[freedom] < 0))
    if merit <= to_beat + _LEAST_GAIN or errors_after > errors:
        return unchanged
    weights = choices.learn(freedom * spreads).weights.round(4).tolist()
    return Refit(weights, len(same), errors, errors_after)


def _likeliest_slips(odds: np.ndarray) -> tuple[float, float]:
    """The share of slips that best explains answers with these log odds, and the log likelihood with it."""
    likelihood, slips = max((float(log_likelihoods(odds, slips).sum()), slips) for slips in _SLIP_SHARES)
    return slips, likelihood
