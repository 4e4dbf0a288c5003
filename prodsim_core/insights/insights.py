"""The insights of one build: `Workspace.insights`."""

import hashlib
import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import cast, get_args

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.insights.decisions import Decisions, Verdict
from prodsim_core.insights.disagreement import Disagreement
from prodsim_core.insights.findings import CORRECTION_COLUMNS, Findings, Kind
from prodsim_core.labels.store import LabelStore
from prodsim_core.runtime.cache import NotComputed, Results
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress, silent

Question = tuple[str, ...]
"""A kind of finding, or "disagreement" and two methods."""

_RECIPE = 1
"""Raise it when the same build would give other answers."""
# A large catalog's search for duplicates takes minutes, which the other lists should not wait for.
_WORKERS = {kind: Worker(idle_seconds=120) for kind in (*get_args(Kind), "disagreement")}


class Insights:
    """Each answer is computed once, in a worker process; the calls that return one wait for it."""

    def __init__(self, build: Build, labels: LabelStore, workspace_folder: Path, read_only: bool) -> None:
        self.build = build
        self._labels = labels
        self._results = Results(workspace_folder / "cache" / "insights", read_only)
        self._decisions = Decisions(workspace_folder.resolve() / "findings.sqlite", read_only)
        self._load = lru_cache(8)(self._read)

    def duplicates(self, progress: Progress = silent) -> Findings:
        """With `group`, `listings`, `why` and `score`."""
        return self.findings("duplicates", progress)

    def wrong_categories(self, progress: Progress = silent) -> Findings:
        """With `suggested` and `score`."""
        return self.findings("categories", progress)

    def odd_prices(self, progress: Progress = silent) -> Findings:
        """With `estimate`, `low`, `high` and `ratio`."""
        return self.findings("prices", progress)

    def findings(self, kind: Kind, progress: Progress = silent) -> Findings:
        answer = self._wait_for((kind,), progress)
        assert isinstance(answer, Findings)
        return answer

    def disagreement(self, first: str, second: str, progress: Progress = silent) -> Disagreement:
        answer = self._wait_for(("disagreement", first, second), progress)
        assert isinstance(answer, Disagreement)
        return answer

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
        with suppress(NotComputed):
            return bool(self._load(question))
        return False

    def job(self, question: Question) -> Job:
        return self._results.job(self._key(question), _WORKERS[question[0]])

    def start(self, question: Question) -> Job:
        """Unless anyone has already."""
        if obstacle := self.obstacle(question):
            raise ProdsimError(obstacle)
        job = self.job(question)
        if not job.running and not self.ready(question):
            job.start(
                "prodsim_core.insights.computing:answer",
                build_folder=str(self.build.folder),
                index_uri=self.build.index_uri,
                question=question,
                target=str(self._results.path(self._key(question))),
            )
        return job

    def decide(self, findings: Findings, finding: str, verdict: Verdict, person: str = "") -> None:
        """Accept or dismiss the finding with this key; "open" undoes either. It outlives rebuilds."""
        if verdict not in get_args(Verdict):
            raise unknown_choice("verdict", verdict, get_args(Verdict))
        catalog = self.build.manifest.catalog.name
        self._decisions.record(finding, verdict, findings.corrections(finding), catalog, person)

    def with_verdicts(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows of a findings table, with the column `verdict`."""
        verdicts = pd.Series(self._decisions.verdicts(), dtype="str")
        return rows.assign(verdict=rows["finding"].map(verdicts).fillna("open").astype("str"))

    def corrections(self) -> pd.DataFrame:
        """What the accepted findings would change in this catalog, also those that no list has any more."""
        columns = [*CORRECTION_COLUMNS, "person", "time"]
        accepted = pd.DataFrame(self._decisions.accepted(), columns=[*columns, "catalog"], dtype="str")
        rows = self.build.rows_of(accepted["id"])
        accepted, rows = accepted[rows >= 0], rows[rows >= 0]
        # A workspace may hold several catalogs, whose ids mean different products.
        same_title = self.build.column("title").take(rows).to_numpy() == accepted["title"].to_numpy()
        ours = accepted[same_title | (accepted["catalog"] == self.build.manifest.catalog.name)]
        return ours[columns].drop_duplicates(["id", "field"], keep="last").reset_index(drop=True)

    def _wait_for(self, question: Question, progress: Progress) -> Findings | Disagreement:
        while not self.ready(question):
            self.start(question).wait(progress)
        return self._load(question)

    def _key(self, question: Question) -> str:
        recipe = [_RECIPE, self.build.name, str(self.build.manifest.created), question]
        return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:32]

    def _read(self, question: Question) -> Findings | Disagreement:
        result = self._results.load(self._key(question))
        if question[0] == "disagreement":
            return Disagreement((question[1], question[2]), products=result.table, **result.summary)
        return Findings(cast(Kind, question[0]), result.table, **result.summary)
