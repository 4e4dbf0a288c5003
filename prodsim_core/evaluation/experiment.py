"""The published experiment: CBOW and skip-gram × Avg and WC × several dimensions.

The trained word vectors are kept, so that new labels give a new table without training again.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.manifest import reading
from prodsim_core.evaluation.leaderboard import leaderboard
from prodsim_core.evaluation.marks import mark, score_triplets
from prodsim_core.evaluation.triplet_scores import Evaluation
from prodsim_core.methods.contract import Training
from prodsim_core.methods.registry import METHODS, method_entry
from prodsim_core.methods.settings import Settings
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.progress import Progress, silent

EXPERIMENT_DIMENSIONS = (50, 100, 300)
FEWEST_DIMENSIONS, MOST_DIMENSIONS = 2, 1_000
_PUBLISHED_DIMENSION = 100
EXPERIMENT_METHODS = [name for name, entry in METHODS.items() if entry.family == "word2vec"]


class Experiment:
    def __init__(self, build: Build, cache_folder: Path, read_only: bool) -> None:
        self._build = build
        self._cache_folder = cache_folder
        self._read_only = read_only
        self._rows = lru_cache(maxsize=32)(self._measure)

    @cached_property
    def _folder(self) -> Path:
        """By titles and settings, not by build: tuning makes a new build and changes neither."""
        settings = self._build.manifest.settings
        digest = hashlib.sha256(json.dumps([settings.get("seed"), settings.get("word2vec")]).encode())
        digest.update(self._build.column("title").str.cat(sep="\n").encode())
        return self._cache_folder / digest.hexdigest()[:16]

    @property
    def dimensions(self) -> list[int]:
        """Those that have been trained."""
        if not self._cache_folder.exists():
            return []
        return sorted(int(path.name) for path in self._folder.glob("[0-9]*"))

    def train(self, dimensions: Sequence[int] = EXPERIMENT_DIMENSIONS, progress: Progress = silent) -> None:
        if not all(FEWEST_DIMENSIONS <= dimension <= MOST_DIMENSIONS for dimension in dimensions):
            raise ProdsimError(f"Dimensions must be between {FEWEST_DIMENSIONS} and {MOST_DIMENSIONS:,}.")
        for dimension in sorted(set(dimensions) - set(self.dimensions)):
            require_writable(self._read_only)
            self._train(dimension, progress)

    def _train(self, dimension: int, progress: Progress) -> None:
        built = self._build.manifest.settings
        word2vec = {**built.get("word2vec", {}), "dimension": dimension}
        training = Training(
            pd.DataFrame({"title": self._build.column("title")}),
            self._build.held_out,
            Settings.model_validate({"seed": self._build.manifest.seed, "word2vec": word2vec}),
            lambda stage, done: progress(f"{stage} in {dimension} dimensions", done),
        )
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self._folder) as scratch:
            draft = Path(scratch) / "models"
            for name in EXPERIMENT_METHODS:
                (draft / name).mkdir(parents=True)
                method_entry(name).load_class().fit(training)[0].save(draft / name)
            if dimension not in self.dimensions:  # Another process may have been quicker.
                draft.rename(self._folder / str(dimension))

    def table(self, evaluation: Evaluation, dimensions: Sequence[int] = ()) -> pd.DataFrame:
        """`method, dimension, accuracy, low, high, coverage` on the triplets that the leaderboard counts."""
        wanted = sorted(set(dimensions)) or self.dimensions
        rows = [row for dimension in wanted for row in self._rows(evaluation, dimension)]
        table = pd.DataFrame(rows, columns=["method", "dimension", "accuracy", "low", "high", "coverage"])
        return table.sort_values(["method", "dimension"], ignore_index=True)

    def _measure(self, evaluation: Evaluation, dimension: int) -> list[dict[str, object]]:
        triplets = evaluation.triplets.take(evaluation.chosen)
        titles = replace(triplets, rows=np.full(len(triplets.rows), -1))
        marks = {}
        for name in EXPERIMENT_METHODS:
            with reading(folder := self._folder / str(dimension) / name):
                method = method_entry(name).load_class().load(folder)
            marks[name] = mark(triplets, score_triplets(self._build, method, titles))
        board = leaderboard(marks, triplets.key_codes[:, 0])
        return [{"dimension": dimension, **vars(standing)} for standing in board.standings]


def published_claims(table: pd.DataFrame) -> list[str]:
    """The published claims, held against an experiment's table."""
    accuracy = table.pivot(index="method", columns="dimension", values="accuracy")
    gains = accuracy.loc[["cbow-wc", "sg-wc"]].to_numpy() - accuracy.loc[["cbow-avg", "sg-avg"]].to_numpy()
    firsts = int((accuracy.loc["cbow-wc"] == accuracy.max()).sum())
    found = [
        f"WC is ahead of Avg in {(gains > 0).sum()} of {gains.size} pairings; "
        f"the mean difference is {100 * gains.mean():+.1f} points.",
        f"CBOW weighted comes first in {firsts} of {accuracy.shape[1]} dimensions.",
    ]
    larger = accuracy.loc[:, accuracy.columns > _PUBLISHED_DIMENSION]
    if _PUBLISHED_DIMENSION in accuracy and not larger.empty:
        change = (larger.mean(axis=1) - accuracy[_PUBLISHED_DIMENSION]).mean()
        found.append(
            f"More than {_PUBLISHED_DIMENSION} dimensions change accuracy by {100 * change:+.1f} points."
        )
    return found
