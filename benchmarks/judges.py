"""Simulated judges beside simulated people: do the intervals hold, and how many answers does a judge save?

python -m benchmarks.judges intervals [ACCURACY ACCURACY]
python -m benchmarks.judges stopping
python -m benchmarks.judges f1
python -m benchmarks.judges pairs SCORES.csv PAIRS.csv  (from `prodsim evaluate -m hybrid --pairs --scores`)
"""

import argparse

import numpy as np
import pandas as pd

from prodsim_core.evaluation.pair_scores import f1_parts
from prodsim_core.evaluation.prediction_powered import Outcomes
from prodsim_core.judges.evidence import weigh, worth_asking

JUDGES = ("none", "good", "lopsided", "partial", "random")
_UNDECIDED = 0.1


def simulate(
    judge: str, accuracies: tuple[float, ...], cases: int, random: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Whether each method is right in each case, by people and by the judge. Some cases are hard for all methods."""
    hardness = random.random(cases)[:, None]
    draws = np.where(
        random.random((cases, len(accuracies))) < 0.5, hardness, random.random((cases, len(accuracies)))
    )
    right = draws < accuracies
    luck = random.random(cases)
    agrees = {
        "none": luck < 1,
        "good": luck < 0.9,
        # It picks one side in half of the cases, whatever stands there.
        "lopsided": luck < 0.5 * 0.95 + 0.5 * 0.5,
        # It sides with the second method in six cases of ten.
        "partial": np.where(luck < 0.6, right[:, 1], random.random(cases) < 0.9),
        "random": luck < 0.5,
    }[judge]
    undecided = random.random(cases) < _UNDECIDED
    by_model = np.where(undecided, random.random(cases) < 0.5, agrees)[:, None] == right
    names = [f"method {number}" for number in range(len(accuracies))]
    return (
        pd.DataFrame(np.where(undecided[:, None], np.nan, right), columns=names),
        pd.DataFrame(np.nan if judge == "none" else by_model.astype(float), range(cases), names),
    )


def after(answers: int, by_people: pd.DataFrame, by_model: pd.DataFrame) -> Outcomes:
    finished = np.arange(len(by_people)) < answers
    seen = np.where(finished[:, None], by_people, np.nan)
    return Outcomes(pd.DataFrame(seen, columns=by_people.columns), by_model, finished)


def intervals(*given: str, runs: int) -> pd.DataFrame:
    """`needed` is the variance against people's alone: the share of their answers that gives the same precision."""
    accuracies = tuple(map(float, given)) or (0.8, 0.7)
    rows = []
    for judge in JUDGES:
        for run in range(runs):
            drawn = simulate(judge, accuracies, 5000, np.random.default_rng(run))
            for answers in (30, 100, 300):
                outcomes = after(answers, *drawn)
                for figure, truth, estimate in (
                    ("accuracy", accuracies[0], outcomes.estimate("method 0")),
                    ("lead", accuracies[0] - accuracies[1], outcomes.estimate("method 0", "method 1")),
                ):
                    error = estimate.mean - truth
                    covers = abs(error) <= estimate.reach
                    if figure == "accuracy":
                        covers = estimate.interval.low <= truth <= estimate.interval.high
                    rows.append((figure, answers, judge, covers, error**2, estimate.reach**2))
    table = pd.DataFrame(rows, columns=["figure", "answers", "judge", "covers", "needed", "stated"])
    means = table.groupby(["figure", "answers", "judge"], sort=False).mean()
    means[["needed", "stated"]] /= (
        means[["needed", "stated"]].groupby(["figure", "answers"]).transform("first")
    )
    return means.sort_index(level=[0, 1], sort_remaining=False)


def stopping(runs: int) -> pd.DataFrame:
    """A look after every 25 answers, up to 1,000; the judge has answered 5,000 tasks."""
    rows = []
    for truth, accuracies in (("a tie", (0.75, 0.75)), ("10 points", (0.8, 0.7, 0.6))):
        for judge in JUDGES:
            for run in range(runs):
                drawn = simulate(judge, accuracies, 5000, np.random.default_rng(run))
                looks = (after(answers, *drawn) for answers in range(25, 1001, 25))
                last = next((look for look in looks if look.assured_lead() > 0), None)
                is_wrong = last is not None and (truth == "a tie" or last.ranked[0] != "method 0")
                rows.append((truth, judge, is_wrong, last.finished.sum() if last else np.inf))
    table = pd.DataFrame(rows, columns=["truth", "judge", "wrong", "answers"])
    return table.groupby(["truth", "judge"], sort=False).agg({"wrong": "mean", "answers": "median"})


def f1(runs: int) -> pd.DataFrame:
    """A campaign of pairs, a third of them the same, and two methods that are each right in 80%.

    `stops` is how often a look after every 50 answers, up to 500, names a winner though there is none.
    """
    truth, rows = 2 * 0.8 / (0.8 + 2 * 0.2 + 1), []
    for judge in JUDGES:
        for run in range(runs):
            random = np.random.default_rng(run)
            same, luck = random.random(2000) < 1 / 3, random.random(2000)
            called = pd.DataFrame(same[:, None] == (random.random((2000, 2)) < 0.8), columns=["one", "other"])
            model = {
                "none": luck * np.nan,
                "good": same == (luck < 0.9),
                "lopsided": same | (luck < 0.4),
                "partial": np.where(luck < 0.6, called["other"], same),
                "random": luck < 0.5,
            }[judge].astype(float)
            looks = {}
            for answers in range(50, 501, 50):
                finished = np.arange(2000) < answers
                looks[answers] = Outcomes(
                    *f1_parts(called, np.where(finished, same, np.nan), model), finished
                )
            intervals = [looks[answers].estimate("one").interval for answers in (50, 100, 300)]
            stops = any(look.assured_lead() > 0 for look in looks.values())
            covers = (each.low <= truth <= each.high for each in intervals)
            rows.append((judge, *covers, intervals[1].high - intervals[1].low, stops))
    columns = ["judge", "covers at 50", "at 100", "at 300", "width at 100", "stops"]
    return pd.DataFrame(rows, columns=columns).groupby("judge", sort=False).mean()


def pairs(scores: str, file: str, runs: int) -> pd.DataFrame:
    """F1 on real pairs, with simulated judges that are asked about a tenth of them."""
    probability = pd.read_csv(scores)["probability"].to_numpy().clip(1e-4, 1 - 1e-4)
    same = pd.read_csv(file)["same"].to_numpy() == 1
    doubtful, checks = worth_asking(probability, len(same) // 10)
    asked = np.concatenate([checks, doubtful])
    rows = []
    judges = {
        "good": (0.95, 0.03),
        "fair": (0.9, 0.1),
        "eager": (0.98, 0.3),
        "shy": (0.55, 0.01),
        "random": (0.5, 0.5),
    }
    for judge, (finds, false_alarms) in judges.items():
        for run in range(runs):
            said = np.random.default_rng(run).random(len(same)) < np.where(same, finds, false_alarms)
            evidence, reliability = weigh(probability[asked], said[asked], np.isin(asked, checks))
            trusted, weighed = probability >= 0.5, probability >= 0.5
            trusted[asked] = said[asked]
            weighed[asked] = probability[asked] * np.exp(evidence) >= 1 - probability[asked]
            calls = probability >= 0.5, said, trusted, weighed
            f1 = [2 * (call & same).sum() / (call.sum() + same.sum()) for call in calls]
            rows.append((judge, *f1, reliability.beats_chance))
    columns = ["judge", "prodsim", "judge alone", "its word taken", "weighed", "beats chance"]
    return pd.DataFrame(rows, columns=columns).groupby("judge", sort=False).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["intervals", "stopping", "f1", "pairs"])
    parser.add_argument("files", nargs="*")
    parser.add_argument("--runs", type=int, default=1000)
    given = parser.parse_args()
    measure = {"intervals": intervals, "stopping": stopping, "f1": f1, "pairs": pairs}[given.what]
    print(measure(*given.files, runs=given.runs).round(3).to_string())  # type: ignore[operator]
