"""Products that are likely filed under the wrong category, and categories that overlap.

No method's vectors are used: some read the category, and others have learnt it by heart.
"""

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.insights.category_fit import branch_codes, measure_fit
from prodsim_core.insights.decoys import likely_mistakes, with_decoys
from prodsim_core.insights.findings import OVERLAP_COLUMNS
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress

_FEWEST_FOR_A_PATTERN = 5
_OVERLAPPING_SHARE = 0.1
_MIXED_SHARE = 0.15
_DESCRIPTIONS_UP_TO = 200_000
_SUSPECTS = {"suggested": "str", "score": "float64", "why": "str", "example": "str"}


def find_wrong_categories(build: Build, rows: np.ndarray, progress: Progress) -> Result:
    """Among these rows."""
    progress("Reading the products", 0.0)
    products = build.short_rows(rows)
    descriptions = build.column("description").array.take(rows) if len(build) <= _DESCRIPTIONS_UP_TO else ""
    suspects, overlaps = misfiled(
        products.assign(description=descriptions), build.facets.title_group[rows], progress
    )
    unfiled = int((products["category"] == "").sum())
    notes = [f"{unfiled:,} products have no category, and were not checked."] if unfiled else []
    return Result(
        products.loc[suspects.index].join(suspects), {"notes": notes, "overlaps": overlaps.to_dict("records")}
    )


def misfiled(
    products: pd.DataFrame, title_groups: np.ndarray, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As `judge_categories`, with relistings counted once so that they cannot vouch for each other."""
    filed = (products["category"] != "").to_numpy()
    if not filed.any():
        return pd.DataFrame(columns=list(_SUSPECTS)).astype(_SUSPECTS), pd.DataFrame(columns=OVERLAP_COLUMNS)
    products = products[filed]
    # A word or two may name a whole series, whose products only the description tells apart.
    detail = products["description"].where(products["title"].str.count(" ") < 2, "")
    listing = products.groupby([title_groups[filed], "category", detail], sort=False).ngroup()
    suspects, overlaps = judge_categories(products[~listing.duplicated()].reset_index(drop=True), progress)
    places = pd.Series(suspects.index.get_indexer(listing), products.index)
    places = places[places >= 0].sort_values(kind="stable")
    return suspects.iloc[places].set_axis(places.index), overlaps


def judge_categories(products: pd.DataFrame, progress: Progress) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The suspects, likeliest first and indexed by their place in `products`, and the overlaps."""
    own, paths = pd.factorize(products["category"], sort=True)
    parents = branch_codes(paths.tolist(), -1)
    candidates = with_decoys(own, parents)
    fit = measure_fit(products, candidates, paths.tolist(), progress)
    progress("Weighing the evidence", 0.0)
    chances = likely_mistakes(fit, candidates, parents)
    filed_under = np.where(fit.neighbours >= 0, own[fit.neighbours], -1)
    there, sizes, home = filed_under == fit.best[:, None], np.bincount(own), own[fit.rows]
    judged = pd.DataFrame(
        {
            "category": paths.take(home),
            "suggested": paths.take(fit.best),
            "size": sizes[home],
            "smaller": np.minimum(sizes[home], sizes[fit.best]),
            "similar": (filed_under >= 0).sum(axis=1),
            "there": there.sum(axis=1),
            "here": (filed_under == home[:, None]).sum(axis=1),
            "example": products["title"].array.take(
                fit.neighbours[np.arange(len(home)), there.argmax(axis=1)]
            ),
        }
    )
    # One product may share a rare word with this one by chance.
    astray = judged[judged["there"] > judged["here"].clip(lower=1)]
    astray = astray[np.array(list(map(_unrelated, astray["category"], astray["suggested"])), dtype=bool)]
    overlapping, pairs = _overlapping_pairs(astray)
    suspects = chances.round(2).to_frame("score").join(astray[~overlapping], how="inner")
    mixed, categories = _mixed_categories(suspects)
    suspects = suspects[~mixed]
    why = [
        f"Of the {row.similar} most similar products, {row.there} are in the suggested category "
        f"and {row.here or 'none'} in its own."
        for row in suspects.itertuples()
    ]
    suspects = suspects.assign(why=pd.array(why, dtype="str")).set_axis(fit.rows[suspects.index])
    overlaps = pd.concat([pairs, categories]).sort_values("products", ascending=False, kind="stable")
    return suspects[list(_SUSPECTS)], overlaps[OVERLAP_COLUMNS]


def _overlapping_pairs(astray: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Where many products of one category would as well fit another, that is the shop's way and no slip."""
    names = astray[["category", "suggested"]].to_numpy()
    pairs = astray.assign(category=names.min(axis=1), other=names.max(axis=1))
    pairs["products"] = pairs.groupby(["category", "other"])["size"].transform("size")
    overlapping = pairs["products"] >= np.maximum(
        _FEWEST_FOR_A_PATTERN, _OVERLAPPING_SHARE * pairs["smaller"]
    )
    pairs = pairs[overlapping].drop_duplicates(["category", "other"])
    return overlapping, pairs.assign(why="Products filed under one look like those of the other.")


def _mixed_categories(suspects: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Such as Gifts or Sale, which titles do not reveal."""
    counted = suspects.assign(products=suspects.groupby("category")["size"].transform("size"), other="")
    mixed = counted["products"] >= np.maximum(_FEWEST_FOR_A_PATTERN, _MIXED_SHARE * counted["size"])
    categories = counted[mixed].drop_duplicates("category")
    return mixed, categories.assign(why="It holds products of many other categories.")


def _unrelated(first: str, second: str) -> bool:
    """A wider or a narrower category is not a different one."""
    shorter, longer = sorted((first + CATEGORY_SEPARATOR, second + CATEGORY_SEPARATOR), key=len)
    return not longer.startswith(shorter)
