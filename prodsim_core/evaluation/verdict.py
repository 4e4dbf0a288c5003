"""A leaderboard in one sentence."""

from prodsim_core.evaluation.leaderboard import Duel, Leaderboard
from prodsim_core.evaluation.statistics import cases_to_settle
from prodsim_core.methods.registry import method_entry

_MOST_WORTH_ASKING = 100_000


def verdict(board: Leaderboard, more_of: str = "labels") -> str:
    if not board.standings:
        return "There is no verdict: every case holds a product that the method was tuned on."
    leader = method_entry(board.standings[0].method).label
    duels = list(board.leaders_duels.values())
    if not duels:
        scale = min(100, board.standings[0].cases)
        return f"{leader} is right in {round(board.standings[0].accuracy * scale)} of {_cases(scale)}."
    unsettled = [duel for duel in duels if not duel.settled]
    if not unsettled:
        return f"{leader} is best: right in {_figures(board, duels[0])}."
    closest = unsettled[0]
    return f"Too close to call: {leader} is right in {_figures(board, closest)}; {_outlook(board, closest, more_of)}."


def _figures(board: Leaderboard, duel: Duel) -> str:
    """Out of the smallest round number that keeps the gap about true: 74% and 76% are not "7 against 8"."""
    gap = duel.first_accuracy - duel.second_accuracy
    for scale in (min(round_number, duel.cases) for round_number in (10, 100, 1000)):
        first, second = round(duel.first_accuracy * scale), round(duel.second_accuracy * scale)
        claims_perfection = first == scale and duel.first_accuracy < 1
        if abs((first - second) / scale - gap) <= abs(gap) / 3 and not claims_perfection:
            break
    cases = _cases(scale, "unseen case" if duel.cases < board.cases else "case")
    return f"{first:,} of {cases}, against {second:,} for {method_entry(duel.second).label}"


def _outlook(board: Leaderboard, duel: Duel, more_of: str) -> str:
    more = cases_to_settle(duel.cases, duel.z, sum(not other.settled for other in board.duels))
    if duel.z == 0:
        return f"nothing so far says how many more {more_of} would separate them"
    if more > _MOST_WORTH_ASKING:
        return f"even {_MOST_WORTH_ASKING:,} more {more_of} might not settle it"
    return f"about {max(10, int(float(f'{more:.2g}'))):,} more {more_of} would settle it"


def _cases(count: int, noun: str = "case") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
