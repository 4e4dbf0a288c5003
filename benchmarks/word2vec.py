"""The published table, CBOW and skip-gram × Avg and WC × dimension, on each set in DATA_FOLDER/triplets."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from prodsim_core import Workspace
from prodsim_core.evaluation.experiment import DIMENSIONS, published_claims


def measure(folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        workspace = Workspace(scratch)
        workspace.build(folder / "catalog.csv", methods=["tfidf"])
        evaluation = workspace.evaluate(folder / "triplets.csv").triplets
        assert evaluation
        experiment = workspace.evaluator.experiment
        experiment.train(DIMENSIONS)
        table = experiment.table(evaluation)
    print(f"\n{folder.name}: {evaluation.board.cases:,} triplets, coverage {table['coverage'].min():.3f}")
    print(table.pivot(index="method", columns="dimension", values="accuracy").round(3))
    print(f"Intervals reach at most {((table['high'] - table['low']) / 2).max():.3f} to each side.")
    print(*published_claims(table), sep="\n", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m benchmarks.word2vec DATA_FOLDER")
    for folder in sorted((Path(sys.argv[1]) / "triplets").iterdir()):
        measure(folder)
