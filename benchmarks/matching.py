"""Same product or not, each set with weights that have not seen it: python -m benchmarks.matching DATA_FOLDER"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.match_sets import MATCH_SETS, SHOPS, MatchSet, TwoShops
from benchmarks.unseen_weights import CACHE, weights_without
from prodsim_core import Workspace

Row = dict[str, float]
BANDS = [0, 0.05, 0.15, 0.3, 0.5, 0.65, 0.8, 0.9, 1]


def scored(right: int, found: int, true: int) -> Row:
    return {"f1": 2 * right / (found + true), "precision": right / max(found, 1), "recall": right / true}


def pairs(workspace: Workspace, file: Path) -> Row:
    labelled = pd.read_csv(file)
    left, right = (workspace.current.rows_of(labelled[side]) for side in ("left", "right"))
    found, same = workspace.matcher.pairs(left, right)["probability"] >= 0.5, labelled["same"] == 1
    return scored(np.sum(found & same), found.sum(), same.sum())


def best_matches(workspace: Workspace, folder: Path) -> pd.DataFrame:
    shops = TwoShops.read(folder)
    best = workspace.match(folder / "theirs.csv").best.set_index("query_id").loc[shops.theirs["id"]]
    sold = shops.truth >= 0
    return best.assign(sold=sold, is_right=sold & (workspace.current.rows_of(best["id"]) == shops.truth))


def two_shops(best: pd.DataFrame) -> Row:
    same, sold = best["decision"] == "same", best[best["sold"]]
    return {
        "first": sold["is_right"].mean(),
        "right": best["is_right"][same].mean(),
        "finds": best["is_right"][same].sum() / len(sold),
        "missed": (sold["decision"] == "different").mean(),
        "review": (best["decision"] == "review").mean(),
    }


def tfidf_first(shops: TwoShops) -> float:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer, sold = (
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), strip_accents="unicode", sublinear_tf=True),
        shops.truth >= 0,
    )
    ours, theirs = (
        (side["title"] + " " + side["brand"]).str.replace(r"\W+", " ", regex=True)
        for side in (shops.ours, shops.theirs[sold])
    )
    vectors = vectorizer.fit_transform(ours)
    return float(np.mean(np.ravel((vectorizer.transform(theirs) @ vectors.T).argmax(1)) == shops.truth[sold]))


def duplicates(workspace: Workspace, known: MatchSet) -> Row:
    def pairs_within(*keys: np.ndarray) -> int:
        sizes = pd.DataFrame(np.column_stack(keys)).value_counts()
        return int((sizes * (sizes - 1) // 2).sum())

    groups = workspace.matcher.duplicates().groups
    found, true = groups["group"].to_numpy(), known.groups[groups["row"]]
    return scored(pairs_within(found, true), pairs_within(found), pairs_within(known.groups))


def grouped(workspace: Workspace) -> Row:
    """In a catalog without duplicates, though some of its rows differ in nothing but their ids."""
    rows, products = workspace.matcher.duplicates().groups["row"], workspace.current.products
    identical = products.drop(columns="id").duplicated(keep=False)
    return {"grouped": len(rows) / len(products), "of them identical": identical[rows].sum() / len(products)}


def show(title: str, rows: dict[str, Row]) -> None:
    table = pd.DataFrame(rows)
    print(f"\n{title}\n{table.assign(mean=table.mean(axis=1)).T.round(3).to_string()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps the trained weights")
    parser.add_argument("--only", nargs="+", default=["shops", "pairs", "duplicates"])
    arguments = parser.parse_args()
    data = arguments.data

    @contextmanager
    def built(name: str, file: Path) -> Iterator[Workspace]:
        with tempfile.TemporaryDirectory() as folder, weights_without(data, name, arguments.cache):
            Workspace(folder).build(file, methods="hybrid")
            yield Workspace(folder)

    if "shops" in arguments.only:
        rows, matched = {}, []
        for name in SHOPS:
            with built(name, (folder := data / "shops" / name) / "ours.csv") as workspace:
                matched.append(best_matches(workspace, folder))
                peer = {"TF-IDF's first": tfidf_first(TwoShops.read(folder))}
                rows[name] = two_shops(matched[-1]) | peer | grouped(workspace)
        show("Two shops", rows)
        best = pd.concat(matched)
        bands = best.groupby(pd.cut(best["probability"], BANDS, include_lowest=True))
        print(bands.agg(stated=("probability", "mean"), right=("is_right", "mean")).round(3).T.to_string())
        with built("wdc", data / "two_shops" / "ours.csv") as workspace:
            show("Offers from many shops", {"wdc": two_shops(best_matches(workspace, data / "two_shops"))})
    if "pairs" in arguments.only:
        rows = {}
        for name in "wdc", "abt_buy":
            with built(name, data / "pairs" / name / "catalog.csv") as workspace:
                rows[name] = pairs(workspace, data / "pairs" / name / "pairs.csv")
        show("Pairs", rows)
    if "duplicates" in arguments.only:
        rows = {}
        for name in MATCH_SETS:
            with built(name, data / "matches" / name / "titles.csv") as workspace:
                rows[name] = duplicates(workspace, MatchSet.read(data, name))
        show("Duplicates, from titles", rows)


if __name__ == "__main__":
    main()
