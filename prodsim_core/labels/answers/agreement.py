"""How well people agree, and how each of them works."""

import numpy as np
import pandas as pd

from prodsim_core.labels.tasks.content import CHECKS, SIDES, SKIP
from prodsim_core.labels.tasks.kinds import CHOICES

_FEWEST_TO_JUDGE = 5
_LOWEST_GOLD_ACCURACY = 0.8
_LOWEST_AGREEMENT = 0.4
_HASTY_SECONDS = 1.0
_BIAS_DEVIATIONS = 3


def labels_among(given: pd.DataFrame) -> pd.DataFrame:
    """Without skips and checks. `given` comes from `read_answers`."""
    return given[given["choice"].isin(CHOICES) & ~given["stream"].isin(CHECKS)]


def votes(labels: pd.DataFrame) -> pd.DataFrame:
    """Task × choice -> how many of the people who count made it."""
    places, task_ids = pd.factorize(labels["task"], sort=True)
    counts = np.zeros((len(task_ids), len(CHOICES)), dtype=np.int64)
    np.add.at(counts, (places, _codes(labels)), ~labels["excluded"].to_numpy())
    return pd.DataFrame(counts, index=task_ids, columns=CHOICES)


def alpha(counts: np.ndarray) -> float:
    """Krippendorff's, for nominal data, from `votes`. NaN where it is undefined."""
    counts = counts[counts.sum(axis=1) > 1]
    per_task, per_choice, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    observed = ((per_task**2 - (counts**2).sum(axis=1)) / (per_task - 1)).sum()
    expected = total**2 - (per_choice**2).sum()
    return float(1 - (total - 1) * observed / expected) if expected else np.nan


def people(given: pd.DataFrame) -> pd.DataFrame:
    """One row a labeler. `agreement` is the share of comparisons with a colleague's answer that match."""
    labels = labels_among(given)
    counts = votes(labels).loc[labels["task"]].to_numpy()
    own_vote = (~labels["excluded"]).astype("int64")
    answered = given["choice"] != SKIP
    gold = answered & (given["stream"] == "gold") & given["ruling"].notna()
    sided = given["choice"].isin(SIDES) & given["left_side"].notna()
    each = pd.DataFrame(
        {
            "answers": answered & (given["stream"] != "practice"),
            "skips": ~answered,
            "comparisons": counts.sum(axis=1) - own_vote,
            "agreement": counts[np.arange(len(labels)), _codes(labels)] - own_vote,
            "gold_checks": gold,
            "gold_accuracy": gold & (given["choice"] == given["ruling"]),
            "sides_chosen": sided,
            "left_share": sided & (given["choice"] == given["left_side"]),
        }
    )
    table = each.groupby(given["labeler"]).sum().astype("int64")
    table["agreement"] /= table["comparisons"]
    table["gold_accuracy"] /= table["gold_checks"]
    table["left_share"] /= table["sides_chosen"]
    table["median_seconds"] = given[answered].groupby("labeler")["seconds"].median()
    table["excluded"] = given.groupby("labeler")["excluded"].first()
    table["concerns"] = _concerns(table)
    return table.sort_values("answers", ascending=False, kind="stable").reset_index()


def _concerns(table: pd.DataFrame) -> list[list[str]]:
    lean = (2 * table["left_share"] - 1) * np.sqrt(table["sides_chosen"])
    found = pd.DataFrame(
        {
            "misses gold checks": (table["gold_checks"] >= _FEWEST_TO_JUDGE)
            & (table["gold_accuracy"] < _LOWEST_GOLD_ACCURACY),
            "seldom agrees": (table["comparisons"] >= 4 * _FEWEST_TO_JUDGE)
            & (table["agreement"] < _LOWEST_AGREEMENT),
            "very fast": (table["answers"] >= 4 * _FEWEST_TO_JUDGE)
            & (table["median_seconds"] < _HASTY_SECONDS),
            "favours the left": lean > _BIAS_DEVIATIONS,
            "favours the right": lean < -_BIAS_DEVIATIONS,
        }
    )
    return [found.columns[flags].tolist() for flags in found.to_numpy()]


def _codes(labels: pd.DataFrame) -> np.ndarray:
    return pd.Index(CHOICES).get_indexer(pd.Index(labels["choice"]))
