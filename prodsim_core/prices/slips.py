"""Prices that a slip of the hand explains better than the ordinary spread of prices does.

How common slips are is estimated from the catalog itself, so a clean one gets a short list or none.
"""

import numpy as np
import pandas as pd
from scipy.stats import t as student

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import VARIANTS
from prodsim_core.catalog.variants.storage import each_variant
from prodsim_core.prices.amounts import PIECES, log_amounts
from prodsim_core.prices.expectations import Expectations, Peers
from prodsim_core.prices.price_points import PricePoints
from prodsim_core.runtime.progress import Progress

LISTED_FROM = 0.5
_FACTORS = {
    "a digit too many": 10.0,
    "a digit missing": 0.1,
    "a decimal mark missing": 100.0,
    "a decimal mark two places out": 0.01,
    "a decimal mark read as thousands": 1000.0,
    "a thousands mark read as decimal": 0.001,
}
_PACK, _UNEXPLAINED = "a pack priced as one piece", "no simple slip explains it"
_RAREST = 5e-5
_TAILS = (2.5, 3, 4, 5, 7, 10)
_SHOWN = 5
_DESCRIBED_UP_TO = 200_000


def odd_prices(build: Build, rows: np.ndarray, progress: Progress) -> pd.DataFrame:
    """`Build.short_rows` with `find_slips` among these rows; with variants, also the `options` and `sku` meant."""
    rows = rows[build.facets.price[rows] > 0]
    names, unread = build.table.columns, "description" if len(build) > _DESCRIBED_UP_TO else None
    priced = pd.DataFrame({name: "" if name == unread else build.column(name) for name in names}, copy=False)
    priced = priced if len(rows) == len(priced) else priced.take(rows).reset_index(drop=True)
    variants = each_variant(priced, build.manifest.catalog.columns)
    offers = pd.DataFrame({"row": rows[variants.rows], "price": variants.products["price"]})
    # Sizes at one price would vouch for each other, so they count once.
    distinct = offers[offers["price"] > 0].drop_duplicates()
    products = variants.products if len(distinct) == len(offers) else variants.products.take(distinct.index)
    # A variant's size is in its options, which the stored reading lacks.
    has_variants = VARIANTS in names
    amounts = log_amounts(
        build.reader.read(products, variants.columns) if has_variants else build.reading_of(rows)
    )
    found = find_slips(products.reset_index(drop=True), amounts, progress)
    found = distinct.take(found.index).reset_index(drop=True).join(found.reset_index(drop=True))
    if has_variants:
        differing = distinct["row"][distinct["row"].duplicated()]
        named = offers.assign(options=variants.options, sku=variants.skus)[offers["row"].isin(differing)]
        found = found.merge(named, how="left").fillna({"options": "", "sku": ""})
    return build.short_rows(found["row"].to_numpy()).drop(columns="price").join(found.drop(columns="row"))


def find_slips(products: pd.DataFrame, amounts: np.ndarray, progress: Progress) -> pd.DataFrame:
    """For the doubtful ones among these priced products, by their places and the surest first:
    `suggested, estimate, low, high, ratio, score, slip, why, example`.
    """
    progress("Finding each product's peers", 0.0)
    every_price = products["price"].to_numpy()
    trust = np.where(np.abs(np.log(every_price / np.median(every_price))) > 8, 1e-3, 1)
    peers = Peers(products, amounts, trust)
    examined, prices = peers.examined, every_price[peers.examined]
    factors = np.column_stack(
        [np.tile(list(_FACTORS.values()), (len(prices), 1)), np.exp(-amounts[examined, PIECES])]
    )
    for is_last in False, True:
        progress("Comparing prices", 0.7 if is_last else 0.4)
        expected = peers.expect()
        chances = _chances(prices, factors, expected, trust[examined], peers.sampled)
        trust[examined] = 1 - chances.sum(axis=1)
        if not is_last:
            peers.learn(trust)

    trust, errors = trust[examined], (np.log(prices) - expected.log_prices) / expected.spreads
    usual_ends = np.quantile(errors[: peers.sampled], [0.1, 0.9])
    ends = np.exp(expected.log_prices[:, None] + np.outer(expected.spreads, usual_ends))
    # Without a peer there is nothing that a person could check.
    doubtful = (1 - trust >= LISTED_FROM) & (expected.neighbours[:, 0] >= 0)
    rows = np.flatnonzero(doubtful & ((prices < ends[:, 0] / 1.5) | (prices > ends[:, 1] * 1.5)))
    rows = rows[np.lexsort((-np.abs(errors[rows]), trust[rows].round(2)))]
    slips, estimates = chances[rows].argmax(axis=1), np.exp(expected.log_prices[rows])
    undone = np.column_stack([prices[rows, None] / factors[rows], estimates])
    table = {
        "suggested": undone[np.arange(len(rows)), slips].round(
            2 + bool((prices.round(2) != prices).mean() > 0.2)
        ),
        "estimate": estimates.round(2),
        "low": ends[rows, 0].round(2),
        "high": ends[rows, 1].round(2),
        "ratio": prices[rows] / estimates,
        "score": (1 - trust[rows]).round(2).clip(max=0.99),
        "slip": pd.array([*_FACTORS, _PACK, _UNEXPLAINED], dtype="str").take(slips),
        "why": pd.array([_of_peers(every_price, expected.neighbours[row]) for row in rows], dtype="str"),
        "example": products["title"].array.take(expected.neighbours[rows, 0]),
    }
    return pd.DataFrame(table, examined[rows])


def _of_peers(prices: np.ndarray, neighbours: np.ndarray) -> str:
    theirs = np.sort(prices[neighbours[neighbours >= 0][:_SHOWN]])
    return (
        f"The most similar cost {', '.join(np.format_float_positional(one, 2, trim='-') for one in theirs)}."
    )


def _chances(
    prices: np.ndarray, factors: np.ndarray, expected: Expectations, trust: np.ndarray, sampled: int
) -> np.ndarray:
    """Products × (each factor, then any other mistake). The tails and the rates are those that fit best
    the first `sampled`.
    """
    points = PricePoints(prices, trust)
    meant = np.column_stack([prices, prices[:, None] / factors])
    appeal = np.column_stack([points.appeal_before(prices, factor, trust) for factor in (1.0, *factors.T)])
    appeal[:, -1] *= factors[:, -1] < 1
    errors = (np.log(meant) - expected.log_prices[:, None]) / expected.spreads[:, None]
    anywhere = appeal[:, 0] * (np.abs(errors[:, 0] * expected.spreads) > 4) / 12

    def fitted(tail: float) -> tuple[float, np.ndarray]:
        width = np.median(np.abs(errors[:sampled, 0])) / student.ppf(0.75, tail)
        densities = student.pdf(errors, tail, scale=max(width, 0.5)) / expected.spreads[:, None]
        likelihoods = np.column_stack([densities * appeal, anywhere]) + 1e-300
        rates, sample = np.r_[1, np.full(likelihoods.shape[1] - 1, 1e-3)], likelihoods[:sampled]
        for _ in range(30):
            rates = np.maximum(rates * (1 / (sample @ rates) @ sample) / sampled, _RAREST)
        shares = likelihoods * rates / (likelihoods @ rates)[:, None]
        return float(np.log(sample @ rates).sum()), shares[:, 1:]

    return max(map(fitted, _TAILS), key=lambda fit: fit[0])[1]
