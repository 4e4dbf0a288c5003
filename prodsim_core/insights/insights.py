"""The insights of one build: `Workspace.insights`."""

from collections.abc import Collection
from pathlib import Path
from typing import get_args

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.insights.corrections import CurrentDecisions
from prodsim_core.insights.decided import with_decisions, without_dismissed_pairs
from prodsim_core.insights.disagreement import Disagreement
from prodsim_core.insights.findings import FIELDS, OVERLAP_COLUMNS, Findings, Kind
from prodsim_core.labels.decisions import Decision
from prodsim_core.labels.store import LabelStore
from prodsim_core.runtime.cache import Cache, CacheEntry, Result
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress, silent

Question = tuple[str, ...]
"""A kind of finding, or "disagreement" and two methods."""

_CACHE_VERSION = 2
# A large catalog's search for duplicates takes minutes, which the other lists should not wait for.
_WORKERS = {kind: Worker(idle_seconds=120) for kind in (*get_args(Kind), "disagreement")}


class Insights:
    """Each answer is computed once, in a worker process; the calls that return one wait for it."""

    def __init__(self, build: Build, labels: LabelStore, workspace_folder: Path, read_only: bool) -> None:
        self.build = build
        self._labels = labels
        self._cache = Cache(workspace_folder / "cache" / "insights", _CACHE_VERSION, read_only)

    def duplicates(self, progress: Progress = silent) -> Findings:
        """With `group`, `listings`, `why` and `score`."""
        return self.findings("duplicates", progress)

    def wrong_categories(self, progress: Progress = silent) -> Findings:
        """With `suggested`, `score` (the chance that it is misfiled), `why` and `example`."""
        return self.findings("categories", progress)

    def odd_prices(self, progress: Progress = silent) -> Findings:
        """With `estimate`, `low`, `high` and `ratio`."""
        return self.findings("prices", progress)

    def findings(self, kind: Kind, progress: Progress = silent, keep: Collection[str] = ()) -> Findings:
        """The findings with a key in `keep` stay listed even if dismissals have taught the list otherwise."""
        result, decisions = self._wait_for((kind,), progress), self._decisions()
        overlaps = pd.DataFrame(result.summary.get("overlaps", []), columns=OVERLAP_COLUMNS)
        found = Findings(
            kind, with_decisions(kind, result.table, decisions), result.summary["notes"], overlaps
        )
        return without_dismissed_pairs(found, decisions, keep) if kind == "categories" else found

    def disagreement(self, first: str, second: str, progress: Progress = silent) -> Disagreement:
        """How many of each product's nearest neighbours these two methods share."""
        result = self._wait_for(("disagreement", first, second), progress)
        return Disagreement((first, second), products=result.table, **result.summary)

    def obstacle(self, question: Question) -> str:
        """Why this build cannot answer it, or ""."""
        kind, *methods = question
        if kind not in _WORKERS:
            raise unknown_choice("insight", kind, _WORKERS)
        for method in methods:
            self.build.method_folder(method)
        if len(self.build) < 2:
            return "This takes at least two products."
        if kind == "categories" and sum(map(bool, self.build.facets.categories)) < 2:
            return "This takes a catalog with at least two categories."
        if kind == "disagreement" and len(set(methods)) < 2:
            return "Choose two different methods."
        if kind == "prices":
            from prodsim_core.prices.estimator import Prices

            return Prices(self.build).reason
        return ""

    def ready(self, question: Question) -> bool:
        return self._entry(question).load() is not None

    def job(self, question: Question) -> Job:
        return self._entry(question).job(_WORKERS[question[0]])

    def start(self, question: Question) -> Job:
        """Unless anyone has already."""
        if obstacle := self.obstacle(question):
            raise ProdsimError(obstacle)
        return self._entry(question).start(
            "prodsim_core.insights.computing:answer",
            _WORKERS[question[0]],
            build_folder=str(self.build.folder),
            question=question,
        )

    def decide(self, findings: Findings, finding: str, decision: Decision, person: str = "") -> None:
        """Accept or dismiss the finding with this key; "open" undoes either. It outlives rebuilds."""
        corrections, catalog = findings.corrections(finding), self.build.manifest.catalog.name
        self._labels.decisions.record(finding, decision, corrections, catalog, person)
        if decision == "open":
            # It may have been decided in an earlier build, under another key.
            ids = findings.table["id"][findings.table["finding"] == finding].tolist()
            while earlier := self._decisions().cause(ids, FIELDS[findings.kind]):
                self._labels.decisions.record(earlier.finding, "open", corrections, catalog, person)

    def corrections(self) -> pd.DataFrame:
        """What the accepted findings would change in this build, also those that no list has any more."""
        return self._decisions().corrections()

    def _decisions(self) -> CurrentDecisions:
        return CurrentDecisions(self.build, self._labels.decisions.rows())

    def _wait_for(self, question: Question, progress: Progress) -> Result:
        while (result := self._entry(question).load()) is None:
            self.start(question).wait(progress)
        return result

    def _entry(self, question: Question) -> CacheEntry:
        return self._cache.entry(self.build.name, str(self.build.manifest.created), question)
