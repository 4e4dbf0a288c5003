"""What an update left as it was, so that a large catalog's lists are made again only around the rest."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import outside_neighbours
from prodsim_core.catalog.columns.attributes import role_headers
from prodsim_core.catalog.schema import from_titles
from prodsim_core.insights.sample import at_most
from prodsim_core.prices.comparables import comparing_method
from prodsim_core.runtime.cache import Result

_MOST_CHANGED, _NEAREST, _SAMPLE = 3_000, 30, 30_000


def unchanged_rows(earlier: Build, build: Build, ignored: Collection[str] = ()) -> np.ndarray:
    """For each earlier row, its row now; -1 if it is gone, or more than its stock and `ignored` has changed."""
    rows = pd.Index(build.column("id")).get_indexer(earlier.column("id"))
    names = list(build.table.columns)
    if set(names) != set(earlier.table.columns):
        return np.full(len(rows), -1)
    stock = role_headers(build.manifest.catalog.columns.get("stock", ""), names)
    touched = earlier.rows_of(_touched_ids(earlier, build))
    touched = touched[(touched >= 0) & (rows[touched] >= 0)]
    compared = list(set(names) - {*stock, *ignored})
    then, now = earlier.take(touched)[compared], build.take(rows[touched])[compared]
    alike = ((then == now) | (then.isna() & now.isna())).to_numpy(dtype=bool, na_value=False)
    rows[touched[~alike.all(axis=1)]] = -1
    return rows


def _touched_ids(earlier: Build, build: Build) -> pd.Series:
    """By the updates that led from one to the other."""
    touched = [build.rows_file("changed")["id"]]
    while build.manifest.updated_from != earlier.name:
        build = Build(build.folder.with_name(build.manifest.updated_from))
        touched.append(build.rows_file("changed")["id"])
    return pd.concat(touched).drop_duplicates()


def carried_findings(
    build: Build, earlier: Result, rows: np.ndarray, find: Callable[[np.ndarray], Result]
) -> Result:
    """The earlier findings about unchanged products, and new ones about the rest. `rows` are `unchanged_rows`.

    `find` judges some rows by each other. The changed ones are set among their nearest titles and a sample.
    """
    everything, method = np.arange(len(build)), comparing_method(build)
    changed = np.setdiff1d(everything, rows[rows >= 0], assume_unique=True)
    if len(changed) > _MOST_CHANGED or not build.entry(method).reads_text:
        return find(everything)
    table = earlier.table.assign(row=rows[earlier.table["row"]]).query("row >= 0").reset_index(drop=True)
    table["price"] = table["price"] if "slip" in table else build.facets.price[table["row"]]
    if len(changed):
        near = outside_neighbours(
            build.searcher(method), _NEAREST, from_titles(build.column("title").take(changed))
        )
        fresh = find(np.unique(np.concatenate([changed, near.rows, at_most(everything, _SAMPLE)]))).table
        table = pd.concat([table, fresh[fresh["row"].isin(changed)]])
    return replace(
        earlier, table=table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    )


def carried_pairs(pairs: pd.DataFrame, rows: np.ndarray, products: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Those of `find_duplicates` that still hold, and the rows to look at again: the changed, and their groups."""
    pairs = pairs.assign(left=rows[pairs["left"]], right=rows[pairs["right"]])
    lost = (pairs["left"] < 0) | (pairs["right"] < 0)
    broken = pairs["group"].isin(pairs["group"][lost]) & (pairs["group"] > 0)
    again = np.ones(products, dtype=bool)
    again[rows[rows >= 0]] = False
    again[pairs["left"][broken & (pairs["left"] >= 0)]] = True
    return pairs[~lost & ~_touches(pairs, np.flatnonzero(again))], np.flatnonzero(again)


def merged_pairs(carried: pd.DataFrame, fresh: pd.DataFrame, around: np.ndarray) -> pd.DataFrame:
    """With what was found around those rows. An earlier group follows the listings that it shares with a new one."""
    ties, near = fresh["group"] > 0, _touches(fresh, around)
    fresh = fresh[near | (ties & fresh["group"].isin(fresh["group"][near]))]
    fresh = fresh.assign(
        group=fresh["group"].mask(ties, fresh["group"] + np.max(carried["group"].to_numpy(), initial=0))
    )
    now = (
        carried["left"].map(fresh[fresh["group"] > 0].set_index("left")["group"]).where(carried["group"] > 0)
    )
    followed = now.groupby(carried["group"]).transform("first").fillna(carried["group"]).astype("int64")
    pairs = pd.concat([fresh, carried.assign(group=followed)[now.isna()]], ignore_index=True)
    return pairs.sort_values("group", ascending=False, kind="stable", ignore_index=True)


def _touches(pairs: pd.DataFrame, rows: np.ndarray) -> pd.Series:
    return pairs["left"].isin(rows) | pairs["right"].isin(rows)
