"""Same product or not, each set with weights that have not seen it: python -m benchmarks.matching DATA_FOLDER"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.match_sets import MATCH_SETS, MatchSet
from benchmarks.matching_lessons import listed_of
from benchmarks.quality import matchers_without
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.matching.answers import Answers
from prodsim_core.matching.matcher import Matcher
from prodsim_core.matching.networks import Networks
from prodsim_core.matching.sources import Outside
from prodsim_core.matching.teaching import most_instructive

Row = dict[str, object]
ANSWERS, DRAWS = 200, 3
BANDS = [0, 0.1, 0.25, 0.5, 0.7, 0.8, 0.9, 1]


def networks_without(data: Path, cache: Path) -> dict[str, Networks]:
    paths = {name: cache / f"matching-without-{name}.safetensors" for name in MATCH_SETS}
    if not all(path.exists() for path in paths.values()):
        from benchmarks.train_matching import all_taught, train_without

        taught = all_taught(data, cache)
        for name, path in paths.items():
            train_without(taught, name).save(path)
    return {name: Networks.load(path) for name, path in paths.items()}


def scored(right: int, found: int, true: int) -> Row:
    return {"f1": 2 * right / (found + true), "precision": right / max(found, 1), "recall": right / true}


def pair_scores(probability: pd.Series, same: np.ndarray) -> Row:
    found = probability.to_numpy() >= 0.5
    return scored(np.sum(found & same), found.sum(), same.sum()) | {"errors": np.sum(found != same)}


def pairs(matcher: Matcher, ids: pd.Index, labelled: pd.DataFrame) -> Iterator[Row]:
    left, right, same = (
        ids.get_indexer(labelled["left"]),
        ids.get_indexer(labelled["right"]),
        labelled["same"].to_numpy() == 1,
    )
    table = matcher.pairs(left, right)
    yield {"answers": "none", **pair_scores(table["probability"], same)}
    without = replace(matcher, listed=replace(matcher.listed, method="tfidf"))
    yield {
        "answers": "none, without hybrid's score",
        **pair_scores(without.pairs(left, right)["probability"], same),
    }

    def answered(name: str, asked: np.ndarray, given: np.ndarray) -> Row:
        answers = Answers(left[asked], right[asked], given)
        tuned, rest = matcher.with_tuning(matcher.refit([answers])), np.setdiff1d(np.arange(len(same)), asked)
        # The answered pairs are left out of the first figures. Careless answers are used for the refit alone.
        after = tuned.pairs(left, right, answers=answers) if name != "careless" else tuned.pairs(left, right)
        return {
            "answers": name,
            "errors before": pair_scores(table["probability"][rest], same[rest])["errors"],
            **pair_scores(after["probability"][rest], same[rest]),
            "errors with the answered": pair_scores(after["probability"], same)["errors"],
        }

    asked = most_instructive(table, ANSWERS).index.to_numpy()
    yield answered("most instructive", asked, same[asked])
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        drawn = rng.permutation(len(same))[:ANSWERS]
        yield answered("drawn at random", drawn, same[drawn])
        yield answered("careless", asked if seed else drawn, rng.random(ANSWERS) < 0.5)


def two_shops(matcher: Matcher, ids: pd.Index, folder: Path) -> None:
    theirs = read_catalog(folder / "theirs.csv").products
    truth = pd.read_csv(folder / "truth.csv", keep_default_na=False).set_index("theirs")["ours"]
    true = ids.get_indexer(truth[theirs["id"]])
    best = matcher.match(Outside(theirs), k=1)
    best = best.assign(is_right=(best["right"] == true) & (true >= 0), sold=true >= 0)
    print(f"First match right: {best['is_right'].sum() / best['sold'].sum():.3f}")
    decided = best.groupby("decision").agg(
        listings=("left", "size"),
        right=("is_right", "mean"),
        sold=("sold", "mean"),
        found=("is_right", "sum"),
    )
    show("Two shops", decided.assign(found=decided["found"] / best["sold"].sum()))
    bands = best.groupby(pd.cut(best["probability"], BANDS, include_lowest=True))
    show(
        "Reliability",
        bands.agg(listings=("left", "size"), stated=("probability", "mean"), right=("is_right", "mean")),
    )


def duplicates(matcher: Matcher, known: MatchSet) -> Row:
    def pairs_within(*keys: np.ndarray) -> int:
        sizes = pd.DataFrame(np.column_stack(keys)).value_counts()
        return int((sizes * (sizes - 1) // 2).sum())

    groups = matcher.duplicates().groups
    found = groups["group"].to_numpy()
    return scored(
        pairs_within(found, known.groups[groups["row"]]), pairs_within(found), pairs_within(known.groups)
    )


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "prodsim-matchers"))
    parser.add_argument("--only", choices=["pairs", "shops", "duplicates"])
    arguments = parser.parse_args()
    data, networks = arguments.data, networks_without(arguments.data, arguments.cache)

    @contextmanager
    def matcher_for(name: str, products: pd.DataFrame) -> Iterator[Matcher]:
        with listed_of(products, matchers_without(data, name, arguments.cache)) as listed:
            yield Matcher(listed, networks[name])

    for name in ("wdc", "abt_buy") if arguments.only in (None, "pairs") else ():
        products = read_catalog(data / "pairs" / name / "catalog.csv").products
        with matcher_for(name, products) as matcher:
            rows = pairs(matcher, pd.Index(products["id"]), pd.read_csv(data / "pairs" / name / "pairs.csv"))
            show(f"Pairs, {name}", pd.DataFrame(rows).groupby("answers", sort=False).mean())
    if arguments.only in (None, "shops"):
        products = read_catalog(data / "two_shops" / "ours.csv").products
        with matcher_for("wdc", products) as matcher:
            two_shops(matcher, pd.Index(products["id"]), data / "two_shops")
    if arguments.only in (None, "duplicates"):
        found = {}
        for name in MATCH_SETS:
            known = MatchSet.read(data, name)
            with matcher_for(name, known.products) as matcher:
                found[name] = duplicates(matcher, known)
        table = pd.DataFrame(found)
        show("Duplicates, from titles", table.assign(mean=table.mean(axis=1)).T)


if __name__ == "__main__":
    main()
