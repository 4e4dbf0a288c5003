"""The insights of one build: `Workspace.insights`."""

from collections.abc import Collection
from itertools import product
from pathlib import Path
from typing import get_args

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.insights.corrections import CurrentDecisions
from prodsim_core.insights.decided import with_decisions, without_dismissed_pairs, without_dismissed_patterns
from prodsim_core.insights.disagreement import Disagreement
from prodsim_core.insights.duplicates import with_answers
from prodsim_core.insights.findings import OVERLAP_COLUMNS, FindingKind, Findings, with_keys
from prodsim_core.labels.decisions import Decision
from prodsim_core.labels.store import LabelStore
from prodsim_core.matching.decisions import DIFFERENT
from prodsim_core.matching.differences import SideBySide
from prodsim_core.runtime.cache import Cache, CacheEntry, Result
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress, silent

Question = tuple[str, ...]
"""A kind of finding, or "disagreement" and two methods."""

_CACHE_VERSION = 3
# A large catalog's search for duplicates takes minutes, which the other lists should not wait for.
_WORKERS = {kind: Worker(idle_seconds=120) for kind in (*get_args(FindingKind), "disagreement")}


class Insights:
    """Each answer is computed once, in a worker process; the calls that return one wait for it."""

    def __init__(self, build: Build, labels: LabelStore, workspace_folder: Path, read_only: bool) -> None:
        self.build = build
        self._labels = labels
        self._cache = Cache(workspace_folder / "cache" / "insights", _CACHE_VERSION, read_only)

    def duplicates(self, progress: Progress = silent, ray_address: str | None = None) -> Findings:
        """With `group`, `listings`, `why`, and `score`: the probability of the group's least sure listing."""
        if ray_address and not self.obstacle(("duplicates",)):
            from prodsim_core.insights.computing import answer

            self._entry(("duplicates",)).get(
                lambda: answer(str(self.build.folder), ["duplicates"], progress, ray_address)
            )
        return self.findings("duplicates", progress)

    def wrong_categories(self, progress: Progress = silent) -> Findings:
        """With `suggested`, `score` (the chance that it is misfiled), `why` and `example`."""
        return self.findings("categories", progress)

    def odd_prices(self, progress: Progress = silent) -> Findings:
        """With `suggested`, the likely `slip`, `score` (the chance of one), `why`, `estimate`, `low` and `high`."""
        return self.findings("prices", progress)

    def contradictions(self, progress: Progress = silent) -> Findings:
        """Titles that contradict a column, and shared barcodes. With `field`, `current`, `suggested` and `why`."""
        return self.findings("contradictions", progress)

    def findings(
        self, kind: FindingKind, progress: Progress = silent, keep: Collection[str] = ()
    ) -> Findings:
        """The findings with a key in `keep` stay listed even if dismissals have taught the list otherwise."""
        result, decisions = self._wait_for((kind,), progress), self._decisions()
        overlaps = pd.DataFrame(result.summary.get("overlaps", []), columns=OVERLAP_COLUMNS)
        table = result.table
        if kind == "duplicates" and len(answered := self._labels.pairs.about(self.build)):
            table = with_keys(kind, with_answers(self.build, table, answered))
        found = Findings(kind, with_decisions(kind, table, decisions), result.summary["notes"], overlaps)
        if kind == "duplicates":
            return found
        taught = without_dismissed_pairs if kind == "categories" else without_dismissed_patterns
        return taught(found, decisions, keep)

    def split(self, findings: Findings, finding: str, ids: Collection[str], person: str = "") -> None:
        """Take these listings out of a group of duplicates. They stay together, if they are several."""
        members = self.build.take(findings.rows_of(finding)["row"])
        leaving = members["id"].isin([ids] if isinstance(ids, str) else ids)
        if leaving.all() or not leaving.any():
            raise ProdsimError("Choose some of the group's listings to split off, but not all.")
        self.decide(findings, finding, "open", person)
        pairs = product(*(members[side].to_dict("records") for side in (leaving, ~leaving)))
        self._labels.pairs.record_all(pairs, DIFFERENT, person)

    def doubtful_pairs(self, progress: Progress = silent) -> pd.DataFrame:
        """Possible duplicates that nobody has looked at, the most instructive first. `left` and `right` are rows."""
        pairs = pd.DataFrame(self._wait_for(("duplicates",), progress).summary["doubtful"])
        said = self._labels.pairs.about(self.build)
        answered = set(map(frozenset, zip(said["left"], said["right"], strict=True)))
        return pairs.loc[
            [frozenset(pair) not in answered for pair in zip(pairs["left"], pairs["right"], strict=True)]
        ]

    def pair(self, key: int) -> SideBySide:
        """The two listings at this index of `doubtful_pairs`."""
        pairs = self._wait_for(("duplicates",), silent).summary["doubtful"]
        both = self.build.take([pairs["left"][key], pairs["right"][key]])
        return SideBySide(both.iloc[0], both.iloc[1], pairs["probability"][key], pairs["reason"][key])

    def answer(self, key: int, answer: str | None, person: str = "") -> None:
        """Store "same", "different" or "unsure" for that pair; None takes the answer back."""
        pair = self.pair(key)
        self._labels.pairs.record(pair.left, pair.right, answer, person)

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

    def decide(
        self,
        findings: Findings,
        finding: str,
        decision: Decision,
        person: str = "",
        survivor: str | None = None,
    ) -> None:
        """Accept or dismiss the finding with this key; "open" undoes either. It outlives rebuilds.

        `survivor` is the id of the duplicate to keep.
        """
        corrections, catalog = findings.corrections(finding, survivor), self.build.manifest.catalog.name
        self._labels.decisions.record(finding, decision, corrections, catalog, person)
        if decision == "open":
            # It may have been decided in an earlier build, under another key.
            ids = findings.rows_of(finding)["id"].tolist()
            while earlier := self._decisions().cause(ids, corrections[0]["field"]):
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
