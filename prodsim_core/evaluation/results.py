"""What `Workspace.evaluate` returns."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.notebook import table_html
from prodsim_core.evaluation.caveats import caveats
from prodsim_core.evaluation.group_scores import Retrieval
from prodsim_core.evaluation.pair_scores import PairScores
from prodsim_core.evaluation.search_scores import SearchScores
from prodsim_core.evaluation.triplet_scores import Evaluation
from prodsim_core.runtime.errors import ProdsimError


class Stopping(NamedTuple):
    """Whether a campaign's people can stop. The rule stays valid however often it is looked at."""

    settled: bool
    reason: str


@dataclass(frozen=True)
class EvaluationResults:
    """The leaderboard as `table`, and what it shows in one sentence as `conclusion`."""

    triplets: Evaluation | None
    """None when the methods were scored on something else."""
    groups: Retrieval | None
    conclusion: str
    notes: list[str]
    pairs: PairScores | None = None
    judgments: SearchScores | None = None
    stopping: Stopping | None = None
    """For one campaign."""
    campaign_notes: tuple[str, ...] = ()
    """Those of the `notes` that are about the campaign's model, and about stopping."""

    @classmethod
    def of_triplets(cls, build: Build, evaluation: Evaluation) -> Self:
        notes = [f"Measured on {evaluation.basis}.", *caveats(build, evaluation)]
        return cls(evaluation, None, evaluation.conclusion, notes)

    @classmethod
    def of(cls, scores: PairScores | SearchScores) -> Self:
        if isinstance(scores, PairScores):
            return cls(None, None, scores.conclusion, scores.notes, pairs=scores)
        return cls(None, None, scores.conclusion, scores.notes, judgments=scores)

    @property
    def verdict(self) -> str:
        """The same as `conclusion`."""
        return self.conclusion

    @property
    def table(self) -> pd.DataFrame:
        """One row a method, best first. With groups alone, `accuracy` is top-1 accuracy."""
        if alone := self.pairs or self.judgments:
            return alone.table
        scored = self.triplets or self.groups
        assert scored
        table = scored.board.table
        return table.merge(self.groups.measures, how="left", on="method") if self.groups else table

    @property
    def score_table(self) -> pd.DataFrame:
        """Each method's score for each triplet, pair or query."""
        scored = self.triplets or self.pairs or self.judgments
        if scored is None:
            raise ProdsimError("There are no single scores for groups. Give triplets, pairs or judgments.")
        return scored.score_table

    def _repr_html_(self) -> str:
        return table_html(self.table, self.conclusion, *self.notes)
