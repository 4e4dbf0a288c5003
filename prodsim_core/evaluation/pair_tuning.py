"""Refitting the same-product decision to known pairs."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prodsim_core.builds import stages
from prodsim_core.builds.build import Build
from prodsim_core.builds.derived_builds import derived_draft
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.notebook import table_html
from prodsim_core.evaluation.pairs import KnownPairs, answered_pairs
from prodsim_core.labels.store import LabelStore
from prodsim_core.matching.frozen import freeze
from prodsim_core.matching.matcher import Matcher
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.progress import Progress

FEWEST_PAIRS = 20


@dataclass(frozen=True)
class PairTuning:
    """Errors before and after. Each answer is judged by a fit that left it out."""

    learnt_from: int
    errors_before: int
    errors_after: int
    changed: bool
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        errors = [self.errors_before, self.errors_after]
        return pd.DataFrame({"decision": ["before", "after"], "errors": errors, "pairs": self.learnt_from})

    def __str__(self) -> str:
        if not self.changed:
            return f"These {self.learnt_from:,} answers teach nothing that holds beyond them, so the weights stay."
        return (
            f"Tuned the same-product decision on {self.learnt_from:,} answers. On answers that a fit did not see, "
            f"it gets {self.errors_after:,} wrong, against {self.errors_before:,} before."
        )

    def _repr_html_(self) -> str:
        return table_html(self.table, str(self), *self.notes)


def tune_decision(
    build: Build,
    matcher: Matcher,
    labels: LabelStore,
    store: BuildStore,
    given: KnownPairs,
    progress: Progress,
) -> PairTuning:
    """Make a new build that holds the refit. It always starts from the weights without one."""
    require_writable(store.read_only)
    started = time.perf_counter()
    frozen = [
        key for name in labels.test_sets()["name"] for key in answered_pairs(build, labels, None, name).keys
    ]
    pairs = given.take(~np.isin(given.keys, frozen))
    notes = [f"{count:,} frozen pairs were not tuned on."] if (count := len(given) - len(pairs)) else []
    if len(pairs) < FEWEST_PAIRS:
        raise ProdsimError(
            f"Tuning the same-product decision needs {FEWEST_PAIRS} pairs or more, and works best with 200. "
            f"There are {len(pairs):,} {given.name}. {' '.join(notes)}".strip()
        )
    refit = matcher.refit([answers for _, answers in pairs.questions()], progress)
    if refit.weights or matcher.tuning.weights:
        with derived_draft(store, build, [], progress) as draft:
            freeze(draft, replace(refit, seen=pairs.keys if refit.weights else []))
            stages.write_manifest_like(draft, "decision tuned", build.manifest, started)
    return PairTuning(refit.answers, refit.errors_before, refit.errors_after, bool(refit.weights), notes)
