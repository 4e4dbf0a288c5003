"""Groups of listings as people's answers leave them."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from prodsim_core.matching.decisions import DIFFERENT, SAME


def regrouped(groups: Iterable[Iterable[int]], said: pd.DataFrame) -> dict[int, int]:
    """Each row's first companion, itself included. `said` has `left`, `right` and `answer`.

    Rows answered as the same join first. Each group then holds together as far as it can without a pair that was
    answered as different.
    """
    apart, together = (
        said.loc[said["answer"] == answer, ["left", "right"]].to_numpy().tolist()
        for answer in (DIFFERENT, SAME)
    )
    enemies = defaultdict(set)
    for one, other in apart:
        enemies[one].add(other)
        enemies[other].add(one)
    members: dict[int, set[int]] = {}

    def join(one: int, other: int) -> bool:
        ours, theirs = members[one], members[other]
        if ours is not theirs:
            if any(not ours.isdisjoint(enemies.get(row, ())) for row in theirs):
                return False
            ours |= theirs
            members.update(dict.fromkeys(theirs, ours))
        return True

    for rows in (*together, *groups):
        firsts: list[int] = []
        for row in sorted(rows):
            members.setdefault(row, {row})
            if not any(join(first, row) for first in firsts):
                firsts.append(row)
    parts = {id(part): part for part in members.values()}.values()
    return {row: first for part in parts for first in [min(part)] for row in part}
