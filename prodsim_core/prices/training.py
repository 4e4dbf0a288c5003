"""Fitting the price model, when an estimate is first asked for."""

from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock
from scipy.optimize import minimize

from prodsim_core.builds.build import Build
from prodsim_core.builds.manifest import TRAINING
from prodsim_core.builds.stages import stage
from prodsim_core.catalog.schema import CATEGORY_LEVELS, as_products
from prodsim_core.methods.registry import LARGE_CATALOG
from prodsim_core.prices.amounts import fit_elasticity, listed_amounts, log_amounts
from prodsim_core.prices.anchor import Anchoring
from prodsim_core.prices.calibration import Correction
from prodsim_core.prices.comparables import Comparables, PricedNeighbours
from prodsim_core.prices.model import FEWEST_PRICES, PriceModel, joined_features
from prodsim_core.prices.ridges import FOLDS, RidgeInputs, Ridges, folds_of
from prodsim_core.prices.word_effects import WordEffects
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.files import discard_folder
from prodsim_core.runtime.progress import Progress, silent

_STAGE = "Learning prices"
_MOST_ROWS = 200_000
_PENALTY = 3.0
# Validation listings are priced as if they were new. Each costs a search, which is dearer in a large catalog.
_VALIDATED, _VALIDATED_WHEN_LARGE = 8_000, 3_000
_PARTIAL_SHARE = 0.2


def write_model(build_folder: str, target: str, progress: Progress) -> None:
    """The models of builds that are gone make room."""
    build, folder = Build(Path(build_folder)), Path(target)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / "learning.lock"):
        wanted = {path.read_text(encoding="ascii") for path in build.folder.parent.glob(f"*/{TRAINING}")}
        for other in folder.parent.glob("*/"):
            if other.name not in wanted:
                discard_folder(other)
        if not folder.exists():
            with stage(folder) as unfinished:
                fit_prices(build, progress).save(unfinished)


def fit_prices(build: Build, progress: Progress = silent) -> PriceModel:
    random = np.random.default_rng(build.manifest.seed)
    priced = random.permutation(np.flatnonzero(build.facets.price > 0))
    progress(_STAGE, 0)
    rows = priced[:_MOST_ROWS]
    products = build.take(rows)
    log_prices = _clipped(np.log1p(build.facets.price[rows]))
    folds, amounts = folds_of(build.title_hashes, rows), listed_amounts(build, rows)
    effects = WordEffects.fit(build.reader, products, log_prices, folds)
    recipe, used = RidgeInputs.of(products, log_prices), folds[:, None] != np.arange(FOLDS)
    ridges = Ridges.fit(recipe, recipe.read(products, amounts), log_prices, used.astype(np.float32), _PENALTY)
    validated = min(len(rows), _VALIDATED if len(build) <= LARGE_CATALOG else _VALIDATED_WHEN_LARGE)
    progress(_STAGE, 0.4)

    partial = random.choice(validated, int(validated * _PARTIAL_SHARE), replace=False)
    asked = np.concatenate([np.arange(validated), partial])
    whole = np.arange(len(asked)) < validated
    queries = pd.concat([products.iloc[:validated], _with_fields_blanked(products.iloc[partial], random)])
    amounts, truth = log_amounts(build.reader.read(queries)), log_prices[asked]
    by_ridges = ridges.features(recipe.read(queries, amounts), folds[asked])
    candidates = PricedNeighbours.search(build, effects, queries, rows[asked])
    progress(_STAGE, 0.7)

    of_new, of_listed = (candidates.comparables(each, amounts) for each in (True, False))
    of_listed = of_listed.take(whole)
    comparable = of_listed.found > 0
    if comparable.sum() < FEWEST_PRICES / 2:
        raise ProdsimError("Too few of the priced products resemble each other to estimate prices from.")
    of_listed, listed_truth = of_listed.take(comparable), truth[whole][comparable]
    ratios = np.log(np.expm1(listed_truth))[:, None] - np.log(np.expm1(of_listed.log_prices).clip(min=0.01))
    elasticity = fit_elasticity(
        of_listed.gaps, ratios, (of_listed.rows >= 0) * of_listed.scores.clip(0, 1) ** 4
    )
    of_new, of_listed = of_new.scaled(elasticity), of_listed.scaled(elasticity)
    emphasis = _best_emphasis(of_listed, listed_truth)
    joined = joined_features(by_ridges, of_new, emphasis)
    correction, errors = Correction.fit(joined, truth - by_ridges[:, 0], whole)
    anchoring = Anchoring(elasticity=tuple(elasticity)).fitted(
        of_new.take(whole), (truth - errors)[whole], truth[whole]
    )
    progress(_STAGE, 1)
    return PriceModel(ridges, emphasis, correction, anchoring, effects)


def _clipped(log_prices: np.ndarray) -> np.ndarray:
    """A price typed with too many zeros must not drag its words along."""
    low, high = np.quantile(log_prices, [0.1, 0.9])
    margin = max(1.5 * (high - low), 2)
    return log_prices.clip(low - margin, high + margin)


def _with_fields_blanked(products: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Products as people type them: half are bare titles, and the rest keep some of their fields."""
    blanked = products[["title"]].copy()
    bare = random.random(len(products)) < 0.5
    for name in products.columns.difference(["title", *CATEGORY_LEVELS]):
        blanked[name] = products[name].mask(bare | (random.random(len(products)) < 0.5))
    return as_products(blanked)


def _best_emphasis(comparables: Comparables, log_prices: np.ndarray) -> np.ndarray:
    """Methods' scores differ in scale, and brands matter more in some catalogs than in others."""
    sample, truth = comparables.take(slice(3_000)), log_prices[:3_000]
    units = np.array([10, 1, 1, 1])

    def error(emphasis: np.ndarray) -> float:
        return float(np.mean((sample.log_estimate(emphasis * units) - truth) ** 2))

    return units * minimize(error, [0.5, 0.3, 0.5, 0.5], bounds=[(0, 4)] * 4, options={"maxiter": 15}).x
