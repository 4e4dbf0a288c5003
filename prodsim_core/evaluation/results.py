"""What `Workspace.evaluate` returns."""

from dataclasses import dataclass

import pandas as pd

from prodsim_core.evaluation.evaluation import Evaluation
from prodsim_core.evaluation.retrieval import Retrieval


@dataclass(frozen=True)
class Results:
    triplets: Evaluation | None
    """None when only groups were given."""
    groups: Retrieval | None
    verdict: str
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """One row a method, best first. With groups alone, `accuracy` is top-1 accuracy."""
        scored = self.triplets or self.groups
        assert scored
        table = scored.board.table
        return table.merge(self.groups.measures, how="left", on="method") if self.groups else table
