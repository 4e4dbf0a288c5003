"""Listings that are likely the same product, in groups."""

import numpy as np
import pandas as pd
import regex
from rapidfuzz.distance import Indel
from rapidfuzz.fuzz import token_sort_ratio
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from prodsim_core.builds.brief import brief
from prodsim_core.builds.build import Build
from prodsim_core.features.text import title_key, words
from prodsim_core.insights.sampling import MOST_SEARCHED, at_most, search_from
from prodsim_core.methods.hybrid.method import Hybrid
from prodsim_core.methods.registry import method_entry
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress

# The methods that tell one product from its lookalikes, and the score from which they mean the same one.
_SAME_FROM = {"hybrid": Hybrid.same_product_score, "tfidf": 0.85}
_MANY_TWINS = 0.3
_SURE = 0.92
_SPELT_ALIKE = 85
_SHORTEST_MODEL = 5
_SPECIFIC_WORDS = 4
_MISSPELT = 0.75
_NUMBER = regex.compile(r"\d+")
_MODEL = regex.compile(r"(?!\d+\D+$).*\d.*")
"""Has a digit, but is not an amount such as "20pcs"."""


def find_duplicates(build: Build, progress: Progress) -> Result:
    """A row for each listing of each group; groups with the most evidence first."""
    progress("Grouping equal titles", 0.0)
    titles = build.column("title")
    group = build.facets.title_group
    _, firsts, group = np.unique(group, return_index=True, return_inverse=True)
    links, notes = _similar_titles(build, firsts, group, progress)
    graph = coo_array((np.ones(len(links)), (links["from"], links["to"])), shape=(len(firsts), len(firsts)))
    family = connected_components(graph, directed=False)[1][group]
    closeness = np.ones(len(firsts))
    np.minimum.at(closeness, np.r_[links["from"], links["to"]], np.tile(links["score"].to_numpy(), 2))

    progress("Forming the groups", 0.0)
    rows = np.flatnonzero(np.bincount(family)[family] > 1)
    used, places = np.unique(group[rows], return_inverse=True)
    lengths = np.array([len(words(title)) for title in titles.take(firsts[used]).tolist()], dtype=np.int64)
    listings = brief(build, rows).assign(
        family=family[rows], title_group=group[rows], words=lengths[places], closeness=closeness[group[rows]]
    )
    return Result(_described(_split(listings)), {"notes": notes})


def _similar_titles(
    build: Build, firsts: np.ndarray, group: np.ndarray, progress: Progress
) -> tuple[pd.DataFrame, list[str]]:
    """Links from a title to its nearest other title. One link each keeps groups from growing into chains."""
    method = next((name for name in _SAME_FROM if name in build.methods), None)
    if method is None:
        none = np.empty(0, dtype=np.int64)
        note = "Only equal titles are grouped. Build with hybrid or tfidf to find reworded ones too."
        return pd.DataFrame({"from": none, "to": none, "score": none * 1.0}), [note]
    asked = at_most(firsts, MOST_SEARCHED)
    found = search_from(build, method, asked, 5, progress)
    links = pd.DataFrame(
        {"from": group[asked[found.query_rows]], "to": group[found.rows], "score": found.scores}
    )
    links = links[links["from"] != links["to"]].drop_duplicates("from")
    links = links[links["score"] >= _SAME_FROM[method]]
    # Where few products have a twin, a fair score alone often means a mere lookalike.
    sure = _SAME_FROM[method] if len(links) >= _MANY_TWINS * len(asked) else _SURE
    sides = [build.column("title").take(firsts[links[side]]).tolist() for side in ("from", "to")]
    candidates = zip(*sides, links["score"] >= sure, strict=True)
    links = links[np.array([_one_product(*candidate) for candidate in candidates], dtype=bool)]
    notes = [f"Reworded titles are found by {method_entry(method).label}."]
    if len(asked) < len(firsts):
        notes.append(
            f"Equal titles are grouped in the whole catalog; reworded ones were sought for {len(asked):,} "
            f"of its {len(firsts):,} titles, drawn at random."
        )
    return links, notes


def _one_product(first: str, second: str, sure: bool) -> bool:
    keys = title_key(first), title_key(second)
    if _variants(keys):
        return False
    return sure or token_sort_ratio(*keys) >= _SPELT_ALIKE or bool(_models(first) & _models(second))


def _models(title: str) -> set[str]:
    runs = (title_key(run).replace(" ", "") for run in regex.split(r"[\s/]", title))
    return {run for run in runs if len(run) >= _SHORTEST_MODEL and _MODEL.fullmatch(run)}


def _variants(keys: tuple[str, str]) -> bool:
    """Whether each title has a number or a word that the other lacks, as with 64 and 128 GB, or red and blue."""
    numbers = [set(_NUMBER.findall(key)) for key in keys]
    if numbers[0] - numbers[1] and numbers[1] - numbers[0]:
        return True
    own = [set(key.split()) - set(other.split()) for key, other in (keys, keys[::-1])]
    return len(own[0]) == len(own[1]) == 1 and Indel.normalized_similarity(*own[0], *own[1]) < _MISSPELT


def _split(listings: pd.DataFrame) -> pd.DataFrame:
    """Different brands are different products, and so are short titles such as "Bundle" at different prices."""
    brand = listings["brand"].str.lower()
    named = brand.mask(brand == "").groupby(listings["family"])
    vague = listings.groupby("family")["words"].transform("max") < _SPECIFIC_WORDS
    keys = [
        listings["family"],
        brand.where(named.transform("nunique") > 1, ""),
        listings["category"].where(vague, ""),
        listings["price"].where(vague),
    ]
    group = listings.groupby(keys, dropna=False).ngroup().to_numpy()
    return listings.assign(group=group)[np.bincount(group)[group] > 1]


def _described(listings: pd.DataFrame) -> pd.DataFrame:
    groups = listings.groupby("group")
    same_title = groups["title_group"].transform("nunique") == 1
    same_price = (groups["price"].transform("nunique", dropna=False) == 1) & listings["price"].notna()
    # A long title says more than a short one, and an equal price says more again.
    specific = 1 - 0.7 ** groups["words"].transform("min")
    closeness = groups["closeness"].transform("min").mask(same_title, 1)
    why = np.where(same_title, "Same title", "Similar titles") + np.where(same_price, ", same price", "")
    found = listings[["group", "row", "id", "title", "brand", "category", "price"]].assign(
        listings=groups["row"].transform("size"),
        why=pd.array(why, dtype="str"),
        score=(closeness * specific * np.where(same_price | listings["price"].isna(), 1, 0.85)).round(3),
    )
    found = found.sort_values(["score", "group", "row"], ascending=[False, True, True])
    return found.assign(group=pd.factorize(found["group"])[0] + 1)
