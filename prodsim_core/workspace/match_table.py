"""Each of a list's products with its best matches in the catalog, a decision on each, and the price gaps."""

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.money import on_one_scale
from prodsim_core.features.attributes import read_attributes
from prodsim_core.labels.pairs import PairAnswers, decisive
from prodsim_core.matching.matcher import NO_CANDIDATE, Matcher
from prodsim_core.matching.sources import Outside, Sources
from prodsim_core.prices.estimator import AMOUNTS, Prices
from prodsim_core.querying.outside import products_of_lines
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.searcher import Neighbours
from prodsim_core.workspace.matches import Matches


def match(
    matcher: Matcher,
    prices: Prices,
    answers: PairAnswers,
    wanted: Catalog | list[str],
    method: str | None,
    k: int,
    progress: Progress,
) -> Matches:
    """`wanted` is a second catalog, or lines of ids and titles. A product given by id never matches itself."""
    build = prices.build
    if k < 1:
        raise ProdsimError("Ask for at least one match.")
    method = method or matcher.listed.method
    if isinstance(wanted, Catalog):
        outside, own_rows = Outside(wanted.products, wanted.columns), np.full(len(wanted.products), -1)
    else:
        products, own_rows = products_of_lines(build, wanted)
        outside = Outside(products)

    table = _judged(matcher, build, answers, outside, own_rows, method, k, progress)
    found = table["right"].to_numpy()
    ours = build.short_rows(found[found >= 0]).set_axis(np.flatnonzero(found >= 0)).drop(columns="row")
    table = table.join(ours).join(outside.products[["id", "title", "price"]].add_prefix("query_"), on="left")
    table["rank"] = table["rank"].astype("Int64").mask(found < 0)
    table["score"] = table["score"].astype("float64").round(6)
    cause = f"{build.entry(method).label} finds no match: {build.method(method).cannot_represent}."
    table["note"] = np.where(found < 0, cause, "")

    best = table[table["rank"].eq(1).fillna(False)]
    titled = (outside.products["title"] != "").any()
    obstacle = _price_obstacle(prices, wanted, best) if isinstance(wanted, Catalog) and titled else ""
    if table["query_price"].isna().all():
        table = table.drop(columns="query_price")
    if not build.facets.has_prices:
        table = table.drop(columns="price")
    elif "query_price" in table and not obstacle:
        table = _with_price_gaps(table, Sources(matcher.listed, outside))
    if titled and not prices.reason:
        table = table.join(prices.table(outside.products, progress, outside.columns)[AMOUNTS], on="left")
    notes = list(wanted.picture_notes or ()) if isinstance(wanted, Catalog) and not titled else []
    notes += [f"{obstacle} There are no price gaps."] if obstacle else []
    notes += [prices.reason] if titled and prices.reason and build.facets.has_prices else []
    return Matches(table, outside.products, notes, build, answers).with_answers()


def _judged(
    matcher: Matcher,
    build: Build,
    answers: PairAnswers,
    outside: Outside,
    own_rows: np.ndarray,
    method: str,
    k: int,
    progress: Progress,
) -> pd.DataFrame:
    """`Matcher.match`'s table. The matcher orders its own method's candidates; another method keeps its order."""

    def decided(asked: np.ndarray, hits: Neighbours, judged: pd.DataFrame) -> pd.DataFrame:
        return judged.assign(left=asked[hits.query_rows], rank=hits.ranks, score=hits.scores)

    listed, unlisted = np.flatnonzero(own_rows >= 0), np.flatnonzero(own_rows < 0)
    parts = []
    if len(listed):
        hits = build.neighbours(method, k, own_rows[listed], progress)
        parts.append(decided(listed, hits, matcher.pairs(own_rows[listed][hits.query_rows], hits.rows)))
    if len(unlisted):
        theirs = Outside(outside.products.take(unlisted).reset_index(drop=True), outside.columns)
        said = decisive(answers.about(build, theirs.products))
        if (theirs.products["title"] == "").all():
            hits = build.matches(method, k, theirs.products, progress)
            parts.append(decided(unlisted, hits, matcher.photos(hits.query_rows, hits.rows, theirs)))
        elif method == matcher.listed.method:
            likeliest = matcher.match(theirs, k, said, progress)
            parts.append(likeliest.assign(left=unlisted[likeliest["left"]]))
        else:
            hits = build.matches(method, k, theirs.products, progress)
            parts.append(
                decided(unlisted, hits, matcher.pairs(hits.query_rows, hits.rows, theirs, said, progress))
            )
    alone = np.setdiff1d(np.arange(len(own_rows)), np.concatenate([part["left"] for part in parts]))
    parts.append(pd.DataFrame({"left": alone, **NO_CANDIDATE}))
    return pd.concat(parts).sort_values(["left", "rank"], ignore_index=True)


def _with_price_gaps(table: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    theirs, ours = (table[name].where(table[name] > 0) for name in ("query_price", "price"))
    table = table.assign(price_gap=(theirs - ours).round(2), price_gap_percent=_percent(theirs / ours))
    variants = table[table["variant"]]
    sides = (
        read_attributes(sources.outside_products.take(variants["left"]), sources.outside_columns),
        read_attributes(sources.listed.take(variants["right"].to_numpy()), sources.listed.columns),
    )
    sizes = pd.Series([one.times(other) for one, other in zip(*sides, strict=True)], variants.index, float)
    per_unit = _percent(theirs / ours / sizes.where(sizes != 1))
    return table.assign(unit_price_gap_percent=per_unit) if per_unit.notna().any() else table


def _percent(ratio: pd.Series) -> pd.Series:
    return (100 * (ratio - 1)).round(1)


def _price_obstacle(prices: Prices, file: Catalog, best: pd.DataFrame) -> str:
    """Why the file's prices cannot be set against those of their `best` matches, or ""."""
    ours, theirs = prices.build.manifest.catalog.currency, file.currency
    if not prices.build.facets.has_prices:
        return "The catalog has no prices."
    if file.products["price"].isna().all():
        if header := file.columns.get("price"):
            return f"The file's column '{header}' holds no price."
        return "No price column was found in the file. If it has one, name it with --column price=HEADER."
    if ours and theirs:
        return prices.currency_clash(file)
    if (ours or theirs) and not on_one_scale(best["query_price"].to_numpy(), best["price"].to_numpy()):
        named, bare = ("catalog", "file") if ours else ("file", "catalog")
        return (
            f"The {named}'s prices are in {ours or theirs}. The {bare}'s name no currency and are of another size, "
            "so they seem to be in another one."
        )
    return ""
