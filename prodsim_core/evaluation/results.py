"""What `Workspace.evaluate` returns."""

from dataclasses import dataclass

import pandas as pd

from prodsim_core.catalog.notebook import table_html
from prodsim_core.evaluation.evaluation import Evaluation
from prodsim_core.evaluation.retrieval import Retrieval


@dataclass(frozen=True)
class EvaluationResults:
    """The leaderboard as `table`, and what it shows in one sentence as `conclusion`."""

    triplets: Evaluation | None
    """None when only groups were given."""
    groups: Retrieval | None
    conclusion: str
    notes: list[str]

    @property
    def verdict(self) -> str:
        """The same as `conclusion`."""
        return self.conclusion

    @property
    def table(self) -> pd.DataFrame:
        """One row a method, best first. With groups alone, `accuracy` is top-1 accuracy."""
        scored = self.triplets or self.groups
        assert scored
        table = scored.board.table
        return table.merge(self.groups.measures, how="left", on="method") if self.groups else table

    def _repr_html_(self) -> str:
        return table_html(self.table, self.conclusion, *self.notes)
