"""Listings that are the same product, in groups, as the matcher finds them and as people's answers leave them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.matching.decisions import ANSWERED, DIFFERENT, SAME
from prodsim_core.matching.matcher import Matcher
from prodsim_core.matching.teaching import most_instructive
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL, Workers

DOUBTFUL_COLUMNS = ["left", "right", "probability", "reason"]
_MOST_DOUBTFUL = 2_000


def find_duplicates(build: Build, progress: Progress, workers: Workers = LOCAL) -> Result:
    """A row for each listing of each group, the surest group first."""
    found = replace(Matcher.of(build), workers=workers).duplicates(progress=progress)
    doubtful = most_instructive(found.doubtful, _MOST_DOUBTFUL)[DOUBTFUL_COLUMNS]
    return Result(_described(build, found.groups), {"notes": [], "doubtful": doubtful.to_dict("list")})


def with_answers(build: Build, table: pd.DataFrame, answered: pd.DataFrame) -> pd.DataFrame:
    """Split the groups that hold a pair answered as different, and join those with one answered as the same."""
    apart, together = (
        list(answered.loc[answered["answer"] == answer, ["left", "right"]].itertuples(index=False, name=None))
        for answer in (DIFFERENT, SAME)
    )
    touched = table["group"].isin(table["group"][table["row"].isin(np.ravel(apart + together))])
    enemies = defaultdict(set)
    for one, other in apart:
        enemies[one].add(other)
        enemies[other].add(one)
    members: dict[int, set[int]] = {}

    def join(one: int, other: int) -> bool:
        ours, theirs = members.get(one, {one}), members.get(other, {other})
        if any(not enemies[row].isdisjoint(theirs) for row in ours):
            return False
        members.update(dict.fromkeys(both := ours | theirs, both))
        return True

    for pair in together:
        join(*pair)
    for rows in table[touched].groupby("group")["row"].agg(list):
        firsts: list[int] = []
        for row in rows:
            if not any(join(first, row) for first in firsts):
                firsts.append(row)

    before = table[touched].set_index("row")
    changed = before.reindex(sorted(members))[["group", "probability", "reason"]].reset_index()
    changed.loc[changed["row"].isin(np.ravel(together)), ["probability", "reason"]] = [
        1.0,
        f"{ANSWERED} {SAME}",
    ]
    # A group keeps its place in the list, and one that an answer made comes first.
    first_rows = changed["row"].map(lambda row: min(members[row]))
    changed["group"] = changed["group"].groupby(first_rows).transform("min").fillna(0) + first_rows / len(
        build
    )
    groups = pd.concat([table.loc[~touched, changed.columns], changed]).sort_values(["group", "row"])
    return _described(build, groups) if touched.any() or together else table


def _described(build: Build, groups: pd.DataFrame) -> pd.DataFrame:
    """A group is as sure as its least sure listing, whose reason it shows."""
    groups = groups.reset_index(drop=True)
    by_group = groups.groupby("group")["probability"]
    weakest = groups.take(by_group.transform("idxmin").to_numpy(dtype=np.int64))
    table = build.short_rows(groups["row"].to_numpy(dtype=np.int64))
    table.insert(0, "group", pd.factorize(groups["group"])[0] + 1)
    return table.assign(
        listings=by_group.transform("size"),
        why=weakest["reason"].astype("str").array,
        score=weakest["probability"].to_numpy(dtype=float).round(3),
        probability=groups["probability"],
        reason=groups["reason"].astype("str"),
    )
