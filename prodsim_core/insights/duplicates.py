"""Listings that are the same product, in groups, as the matcher finds them and as a review leaves them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.insights.findings import with_keys
from prodsim_core.insights.updates import carried_pairs, merged_pairs, unchanged_rows
from prodsim_core.matching.decisions import DIFFERENT, SAME
from prodsim_core.matching.groups import JOIN_FROM
from prodsim_core.matching.matcher import Duplicates, Matcher
from prodsim_core.review.groups import regrouped
from prodsim_core.review.review import Review
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL, Workers

_MOST_CHANGED_SHARE = 0.05


def find_duplicates(
    build: Build, progress: Progress, workers: Workers = LOCAL, earlier: tuple[Build, Result] | None = None
) -> Result:
    """Pairs: each grouped listing (`left`) with its likeliest twin, and then, as `group` 0, the doubtful ones.

    `earlier` is the build before an update, with its result.
    """
    matcher = replace(Matcher.of(build), workers=workers)
    if earlier:
        carried, again = carried_pairs(earlier[1].table, unchanged_rows(earlier[0], build), len(build))
        if not len(again):
            return Result(carried.reset_index(drop=True))
        if len(again) <= _MOST_CHANGED_SHARE * len(build):
            return Result(merged_pairs(carried, _as_pairs(matcher.duplicates(progress, again)), again))
    return Result(_as_pairs(matcher.duplicates(progress)))


def _as_pairs(found: Duplicates) -> pd.DataFrame:
    ties = found.groups.rename(columns={"row": "left", "twin": "right"}).assign(decision=SAME)
    # So likely a pair is in no group because its listings' groups do not fit together.
    refused = found.doubtful["conflict"] | (found.doubtful["probability"] >= JOIN_FROM)
    return pd.concat([ties, found.doubtful.assign(group=0, conflict=refused)], ignore_index=True)


def duplicate_groups(review: Review) -> pd.DataFrame:
    """A row for each listing of each group, the surest group first. A group is as sure as its least sure listing."""
    listings = _grouped(review)
    weakest = listings.sort_values("probability", kind="stable").drop_duplicates("group").set_index("group")
    listings = listings.join(
        weakest[["reason", "probability"]].set_axis(["why", "score"], axis=1), on="group"
    )
    listings = listings.sort_values(
        ["score", "group", "row"], ascending=[False, True, True], ignore_index=True
    )
    table = review.build.short_rows(listings["row"].to_numpy(dtype=np.int64))
    table.insert(0, "group", pd.factorize(listings["group"])[0] + 1)
    table = table.assign(
        listings=table.groupby("group")["row"].transform("size"),
        why=listings["why"],
        score=listings["score"].round(3),
        probability=listings["probability"],
        reason=listings["reason"],
    )
    return with_keys("duplicates", table)


def _grouped(review: Review) -> pd.DataFrame:
    """`row, group`, and the `probability` and `reason` of the pair that ties it there."""
    pairs, about = review.decided.pairs, ["row", "probability", "reason"]
    found = review.judged[review.judged["group"] > 0].rename(columns={"left": "row"})
    ties = pairs.loc[review.keys(found["row"], found["right"])].set_axis(found.index)
    # A listing that is not its twin may still be the others'.
    refused = ties["answer"] == DIFFERENT
    found.update(ties.loc[~refused & (ties["probability"] != found["probability"]), about[1:]])
    found = found[refused | (ties["decision"] == SAME)]

    risen = pairs[(pairs["decision"] == SAME) & ((pairs["group"] == 0) | (pairs["answer"] == SAME))]
    risen = pd.concat(
        risen.rename(columns={one: "row", other: "twin"})
        for one, other in (("left", "right"), ("right", "left"))
    ).sort_values("probability", ascending=False, kind="stable")
    # A lone listing follows only its likeliest twin, so that it makes no bridge between two groups.
    links = risen[~risen["row"].isin(found["row"])].drop_duplicates("row")[["row", "twin"]].to_numpy()

    answered = review.said[["left", "right"]].to_numpy()
    touched = found["group"].isin(found["group"][found["row"].isin(np.ravel([*links, *answered]))])
    groups = [*found[touched].groupby("group")["row"].agg(list), *links.tolist()]
    first = found["row"].groupby(found["group"]).transform("min").set_axis(found["row"])
    first = pd.Series(regrouped(groups, review.said), dtype="int64").combine_first(first)
    listings = pd.concat([risen[risen["answer"] == SAME], found, risen])[about].drop_duplicates("row")
    listings = listings.assign(group=listings["row"].map(first)).dropna(subset="group")
    return listings[listings["group"].duplicated(keep=False)]
