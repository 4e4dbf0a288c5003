"""Whether the audit's statement holds on real shops, and what answers and a judge do for the other rows.

python -m benchmarks.audit DATA_FOLDER [--runs 20] [--only audit|judge]
"""

import argparse
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.match_sets import SHOPS
from benchmarks.unseen_weights import CACHE, weights_without
from prodsim_core import Matches, Question, Workspace
from prodsim_core.judges.questions import Judge

ANSWERS, _JUDGE_RUNS = 100, 5
# The share of true matches, and of other pairs, that each generated judge calls the same.
JUDGES = {"good": (0.9, 0.1), "lopsided": (0.97, 0.4), "random": (0.5, 0.5)}


@dataclass
class Shops:
    folder: Path
    theirs: pd.DataFrame
    truth: pd.Series
    """Their id -> ours, or ""."""

    def fresh(self) -> Workspace:
        """With no answer, and nothing kept from an earlier file."""
        (self.folder / "labels.sqlite").unlink(missing_ok=True)
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        return Workspace(self.folder)

    def is_right(self, rows: pd.DataFrame) -> pd.Series:
        return rows["query_id"].map(self.truth) == rows["id"]

    def errors(self, best: pd.DataFrame) -> int:
        """Wrongly called `same`, or called `different` though we sell it."""
        missed = (best["decision"] == "different") & (best["query_id"].map(self.truth) != "")
        return int((missed | ((best["decision"] == "same") & ~self.is_right(best))).sum())

    def f1(self, best: pd.DataFrame, called: pd.Series) -> float:
        return float(2 * (called & self.is_right(best)).sum() / (called.sum() + (self.truth != "").sum()))


def audit_once(shops: Shops, seed: int) -> dict[str, float]:
    """The order of their file decides which pairs are drawn."""
    before = shops.fresh().match(shops.theirs.sample(frac=1, random_state=seed))
    for key, same in shops.is_right(before.rows(pd.Index(before.queue[:ANSWERS]))).items():
        before.review.answer(key, "same" if same else "different")
    matches = before.with_answers().relearnt()
    answered = matches.table.query("answer != ''")["query_id"]
    earlier, later = (one.best[~one.best["query_id"].isin(answered)] for one in (before, matches))
    precision, audit = shops.is_right(later[later["decision"] == "same"]).mean(), matches.audit
    assert audit
    found = shops.is_right(matches.best) & (matches.best["decision"] == "same")
    return {
        "holds": np.nan if np.isnan(precision) else audit.low <= precision <= audit.high,
        "no same": np.isnan(precision),
        "width": audit.high - audit.low,
        "precision before": shops.is_right(earlier[earlier["decision"] == "same"]).mean(),
        "precision": precision,
        "recall stated": audit.recall,
        "recall": found.sum() / (shops.truth != "").sum(),
        **{
            f"{name} {when}": figure
            for when, best in (("before", earlier), ("after", later))
            for name, figure in {
                "errors": shops.errors(best),
                "at 0.5": ((best["probability"] >= 0.5) != shops.is_right(best)).sum(),
                "to review": (best["decision"] == "review").mean(),
            }.items()
        },
    }


def generated_judge(shops: Shops, name: str, seed: int) -> Judge:
    random, true_pairs = np.random.default_rng(seed), set(map(frozenset, shops.truth.items()))

    def judge(question: Question) -> str:
        same = frozenset(listing["id"] for listing in question.listings) in true_pairs
        return "same" if random.random() < JUDGES[name][not same] else "different"

    judge.__qualname__ = judge.__name__ = f"{name}{seed}"
    return judge


def judge_once(shops: Shops, matches: Matches, name: str, seed: int) -> dict[str, float]:
    """F1 over each listing's first match. The judge alone answers about all of them."""
    best, labels = matches.best, matches.review.labels
    alone = np.random.default_rng(seed).random(len(best)) < np.where(shops.is_right(best), *JUDGES[name])
    both = matches.with_judge(labels.examiner(generated_judge(shops, name, seed), len(best) // 10)).best
    return {
        "prodsim": shops.f1(best, best["probability"] >= 0.5),
        "judge": shops.f1(best, pd.Series(alone, best.index)),
        "a tenth asked": shops.f1(both, both["probability"] >= 0.5),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--only", choices=["audit", "judge"])
    parser.add_argument("--cache", type=Path, default=CACHE, help="Where the left-out weights are kept.")
    given = parser.parse_args()
    for data in (given.data / "shops" / name for name in SHOPS):
        with tempfile.TemporaryDirectory() as scratch, weights_without(given.data, data.name, given.cache):
            Workspace(scratch).build(data / "ours.csv", methods="hybrid")
            theirs, truth = (
                pd.read_csv(data / name, dtype=str).fillna("") for name in ("theirs.csv", "truth.csv")
            )
            shops = Shops(Path(scratch), theirs, truth.set_index("theirs")["ours"])
            if given.only != "judge":
                runs = pd.DataFrame([audit_once(shops, seed) for seed in range(given.runs)], dtype=float)
                print(data.name, runs.mean().round(3).to_dict(), flush=True)
            if given.only != "audit":
                matches = shops.fresh().match(theirs)
                for name in JUDGES:
                    runs = pd.DataFrame(
                        [judge_once(shops, matches, name, seed) for seed in range(_JUDGE_RUNS)]
                    )
                    print(data.name, name, runs.mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main()
