"""Scores one build's methods, and remembers what it has scored."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

import numpy as np
import pandas as pd
from cachetools import LRUCache

from prodsim_core.builds.build import Build
from prodsim_core.evaluation.caveats import caveats
from prodsim_core.evaluation.derived import derive_triplets
from prodsim_core.evaluation.experiment import Experiment
from prodsim_core.evaluation.judgments import Judgments, read_judgments
from prodsim_core.evaluation.marks import mark, score_triplets, tuned_on
from prodsim_core.evaluation.results import EvaluationResults
from prodsim_core.evaluation.triplet_scores import Evaluation, headline_stream
from prodsim_core.evaluation.triplet_sources import frozen_triplets, team_triplets
from prodsim_core.evaluation.triplets import NothingToScore, Triplets
from prodsim_core.labels.answers.rated_queries import NOT_ASKED
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import REPRESENTATIVE
from prodsim_core.runtime.cache import Cache, Result
from prodsim_core.runtime.errors import unknown_choice
from prodsim_core.runtime.progress import Progress, silent


class Evaluator:
    """Scores the methods of one build: `Workspace.evaluator`."""

    def __init__(self, build: Build, labels: LabelStore, cache_folder: Path, read_only: bool) -> None:
        self.build = build
        self.labels = labels
        self.read_only = read_only
        self.experiment = Experiment(build, cache_folder / "experiment", read_only)
        self._scores = Cache(cache_folder / "scores", 1, read_only)
        self._labelled = lru_cache(8)(lambda revision, *which: team_triplets(build, labels, *which))
        self._evaluations: LRUCache[tuple[Triplets, tuple[str, ...]], Evaluation] = LRUCache(8)
        self._scoring = Lock()

    def results(
        self, triplets: Triplets, methods: Sequence[str], progress: Progress, stream: str | None = None
    ) -> EvaluationResults:
        """Of the fairest stream, unless one is named."""
        evaluation = self.score(triplets, methods, progress)
        if stream is None and evaluation.stream is None:
            raise NothingToScore(
                f"The triplets {triplets.name} were all picked for being hard, so they give no fair "
                f"leaderboard. Label representative ones, or name a stream: {', '.join(evaluation.streams)}."
            )
        if stream is not None and stream not in evaluation.streams:
            raise unknown_choice("stream", stream, evaluation.streams)
        return EvaluationResults.of_triplets(
            self.build, evaluation.of_stream(stream) if stream else evaluation
        )

    @property
    def has_fair_labels(self) -> bool:
        """Whether the team has triplets that were not picked for being hard."""
        return bool(headline_stream(self.labelled()))

    @property
    def team_stream(self) -> str:
        """The fairest of the streams in which the team has triplets."""
        labelled = self.labelled()
        return headline_stream(labelled) or str(next(iter(labelled.stream), REPRESENTATIVE))

    def tunable(self) -> int:
        """How many of the team's triplets are in no frozen test set."""
        return int((~self.labelled().among(frozen_triplets(self.build, self.labels))).sum())

    def caveats(self, evaluation: Evaluation) -> list[str]:
        return caveats(self.build, evaluation)

    @cached_property
    def derived(self) -> Triplets:
        return derive_triplets(self.build)

    def labelled(self, campaign: str | None = None, test_set: str | None = None) -> Triplets:
        return self._labelled(self.labels.revision(), campaign, test_set)

    def judgments(self, campaign: str | None = None, test_set: str | None = None) -> Judgments:
        """The team's ratings."""
        ratings = self.labels.ratings(campaign, test_set)
        if ratings.empty:
            raise NothingToScore(
                "Nobody has rated search results yet. Start a campaign for that, or bring a file."
            )
        found = read_judgments(self.build, ratings, "the team's ratings")
        states = self.labels.oversight(self.labels.campaign(campaign)).searches() if campaign else pd.Series()
        if test_set is None and (unasked := int((states == NOT_ASKED).sum())):
            found.notes.append(
                f"People have not been asked about {unasked:,} of the {len(states):,} queries."
            )
        return found

    def score(
        self, triplets: Triplets, methods: Sequence[str] = (), progress: Progress = silent
    ) -> Evaluation:
        if not len(triplets):
            raise NothingToScore(
                f"There are no triplets {triplets.name} yet that say which product is closer."
            )
        names = tuple(self.checked(methods))
        with self._scoring:  # Visitors who arrive together share one computation.
            if (triplets, names) not in self._evaluations:
                self._evaluations[triplets, names] = self._score(triplets, names, progress)
            return self._evaluations[triplets, names]

    def _score(self, triplets: Triplets, methods: Sequence[str], progress: Progress) -> Evaluation:
        # Stream by stream, so that a new label does not make the imported titles be encoded again.
        streams = [np.flatnonzero(triplets.stream == stream) for stream in np.unique(triplets.stream)]
        parts = [(which, triplets.take(which)) for which in streams]
        scores = {name: np.empty((len(triplets), 2), dtype=np.float32) for name in methods}
        for done, name in enumerate(methods):
            progress("Scoring the triplets", done / len(methods))
            for which, part in parts:
                scores[name][which] = self._scores_of(name, part)
        progress("Scoring the triplets", 1.0)
        marks = {
            name: mark(triplets, scores[name], tuned_on(self.build, name), name in self.build.supplied)
            for name in methods
        }
        return Evaluation(triplets, scores, marks, headline_stream(triplets))

    def _scores_of(self, method: str, triplets: Triplets) -> np.ndarray:
        """Those of bare titles are kept on disk: encoding is slow, and such triplets seldom change."""

        def compute() -> Result:
            scores = score_triplets(
                self.build, self.build.method(method), triplets, self.build.encoding(method)
            )
            return Result(pd.DataFrame(scores, columns=["positive", "negative"]))

        if triplets.origin == "file" or (triplets.rows >= 0).any():
            return compute().table.to_numpy()
        entry = self._scores.entry(
            self.build.name, str(self.build.manifest.created), triplets.fingerprint, method
        )
        return entry.get(compute).table.to_numpy()

    def checked(self, methods: str | Sequence[str]) -> list[str]:
        names = list(dict.fromkeys([methods] if isinstance(methods, str) else methods))
        for name in names:
            self.build.entry(name)
        return names or self.build.methods
