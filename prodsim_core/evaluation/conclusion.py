"""A leaderboard in one sentence."""

from typing import NamedTuple

import pandas as pd

from prodsim_core.evaluation.leaderboard import Duel, Leaderboard
from prodsim_core.evaluation.statistics import ALPHA, cases_to_settle
from prodsim_core.methods.registry import method_entry, method_label

_MOST_WORTH_ASKING = 100_000


class Measure(NamedTuple):
    name: str
    column: str
    cases: str
    """The column that counts them."""


ACCURACY = Measure("accuracy", "accuracy", "cases")
NDCG, F1 = Measure("nDCG@10", "ndcg_at_10", "queries"), Measure("F1", "f1", "pairs")


def conclusion(board: Leaderboard, more_of: str = "labels") -> str:
    if not board.standings:
        return "There is no conclusion: the method was tuned on every case, or answered none."
    best = board.standings[0]
    leader = method_label(best.method)
    duels = list(board.leaders_duels.values())
    if not duels:
        return f"{leader} is right in {_out_of(round(best.accuracy * best.cases), best.cases, board)}."
    duel = next((duel for duel in duels if not duel.won), duels[0])
    rival, right = method_label(duel.second), _out_of(duel.first_right, duel.cases, board)
    if duel.first_right == duel.second_right:
        return f"Too close to call: {leader} and {rival} are each right in {right}."
    figures = f"right in {right}, against {duel.second_right:,} for {rival}"
    if duel.won:
        return f"{leader} is best: {figures}."
    if duel.settled:
        return f"No method is best on all cases: {leader} is {figures}."
    return f"Too close to call: {leader} is {figures}; {_outlook(board, duel, more_of)}."


def mean_conclusion(table: pd.DataFrame, measure: Measure) -> str:
    """Of a table that has the best first, and each other method's `p_value` against it."""
    best, *others = table.to_dict("records")
    leader = method_label(best["method"])
    figure = (
        f"an {measure.name} of {best[measure.column]:.3f} ({best['low']:.3f} to {best['high']:.3f}) "
        f"on {best[measure.cases]:,} {measure.cases}"
    )
    if not others:
        return f"{leader} has {figure}."
    rival = next((other for other in others if not other["p_value"] < ALPHA), others[0])
    against = f"{figure}, against {rival[measure.column]:.3f} for {method_label(rival['method'])}"
    is_best = rival["p_value"] < ALPHA
    return f"{leader} is best: {against}." if is_best else f"Too close to call: {leader} has {against}."


def _out_of(right: int, cases: int, board: Leaderboard) -> str:
    kind = "answered " if any(method_entry(one.method).supplied for one in board.standings) else "unseen "
    return f"{right:,} of {cases:,} {kind if cases < board.cases else ''}case{'' if cases == 1 else 's'}"


def _outlook(board: Leaderboard, duel: Duel, more_of: str) -> str:
    more = cases_to_settle(duel.cases, duel.z, sum(not other.settled for other in board.duels))
    if more > _MOST_WORTH_ASKING:
        return f"even {_MOST_WORTH_ASKING:,} more {more_of} might not settle it"
    return f"about {max(10, int(float(f'{more:.2g}'))):,} more {more_of} would settle it"
