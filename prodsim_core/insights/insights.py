"""The insights of one build: `Workspace.insights`."""

from collections.abc import Collection
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import get_args

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.insights.corrections import CurrentDecisions
from prodsim_core.insights.decided import with_decisions, without_dismissed_pairs, without_dismissed_patterns
from prodsim_core.insights.disagreement import Disagreement
from prodsim_core.insights.duplicates import duplicate_groups
from prodsim_core.insights.findings import OVERLAP_COLUMNS, FindingKind, Findings, with_keys
from prodsim_core.judges.questions import Judge
from prodsim_core.labels.answers.decisions import Decision
from prodsim_core.labels.answers.pairs import SPLIT
from prodsim_core.labels.store import LabelStore
from prodsim_core.matching.decisions import DIFFERENT
from prodsim_core.matching.groups import JOIN_FROM
from prodsim_core.review.review import Review, check_precision
from prodsim_core.runtime.cache import Cache, CacheEntry, Result
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress, silent

_Inquiry = tuple[str, ...]
"""A kind of finding, or "disagreement" and two methods."""

_DUPLICATES = ("duplicates",)
_CACHE_VERSION = 6
_CARRIED_FROM = 50_000
# A large catalog's search for duplicates takes minutes, which the other lists should not wait for.
_WORKERS = {kind: Worker(idle_seconds=120) for kind in (*get_args(FindingKind), "disagreement")}


class Insights:
    """Each answer is computed once, in a worker process; the calls that return one wait for it."""

    def __init__(self, build: Build, labels: LabelStore, workspace_folder: Path, read_only: bool) -> None:
        self.build = build
        self._labels = labels
        self._cache = Cache(workspace_folder / "cache" / "insights", _CACHE_VERSION, read_only)
        self._review: Review | None = None
        self._groups_of = lru_cache(1)(duplicate_groups)

    def duplicates(
        self,
        progress: Progress = silent,
        ray_address: str | None = None,
        *,
        precision: float | None = None,
        judge: Judge | None = None,
        ask: int | None = None,
    ) -> Findings:
        """With `group`, `listings`, `why`, and `score`: the probability of the group's least sure listing.

        `precision` is how often a listing should be its twin's duplicate. At most `ask` pairs go to the `judge`.
        """
        check_precision(precision)
        examiner = self._labels.examiner(judge, ask, progress)
        if ray_address and not self.obstacle(_DUPLICATES):
            from prodsim_core.insights.worker import answer

            self._entry(_DUPLICATES).get(
                lambda: answer(
                    str(self.build.folder),
                    list(_DUPLICATES),
                    progress,
                    ray_address,
                    self._earlier(_DUPLICATES),
                )
            )
        review = self.review(progress, precision).with_judge(examiner)
        table = with_decisions("duplicates", self._groups_of(review), self._decisions())
        return Findings("duplicates", table, review.notes, pd.DataFrame(columns=OVERLAP_COLUMNS))

    def review(self, progress: Progress = silent, precision: float | None = None) -> Review:
        """The pairs behind `duplicates`: those to ask people about, their answers, and the audit."""
        review = self._review
        if review is None or review.precision != precision:
            pairs = self._wait_for(_DUPLICATES, progress).table
            review = Review(pairs, self.build, self._labels, None, precision, JOIN_FROM)
        self._review = review = review.refreshed()
        return review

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
        if kind == "duplicates":
            return self.duplicates(progress)
        result, decisions = self._wait_for((kind,), progress), self._decisions()
        overlaps = pd.DataFrame(result.summary.get("overlaps", []), columns=OVERLAP_COLUMNS)
        found = Findings(
            kind, with_decisions(kind, result.table, decisions), result.summary["notes"], overlaps
        )
        taught = without_dismissed_pairs if kind == "categories" else without_dismissed_patterns
        return taught(found, decisions, keep)

    def split(self, findings: Findings, finding: str, ids: Collection[str], person: str = "") -> None:
        """Take these listings out of a group of duplicates. They stay together, if they are several."""
        members = self.build.take(findings.rows_of(finding)["row"])
        leaving = members["id"].isin([ids] if isinstance(ids, str) else ids)
        if leaving.all() or not leaving.any():
            raise ProdsimError("Choose some of the group's listings to split off, but not all.")
        pairs = product(*(members[side].to_dict("records") for side in (leaving, ~leaving)))
        self._labels.pairs.record_all(pairs, DIFFERENT, person, SPLIT)

    def rejoin(self, ids: Collection[str]) -> None:
        """Undo a split: take back the answers that these listings differ from each other."""
        review = self.review()
        inside = review.said[["left", "right"]].isin(self.build.rows_of(ids).tolist()).all(axis=1)
        for key in review.said.index[inside & (review.said["answer"] == DIFFERENT)]:
            review = review.undo(key)

    def disagreement(self, first: str, second: str, progress: Progress = silent) -> Disagreement:
        """How many of each product's nearest neighbours these two methods share."""
        result = self._wait_for(("disagreement", first, second), progress)
        return Disagreement((first, second), products=result.table, **result.summary)

    def obstacle(self, inquiry: _Inquiry) -> str:
        """Why this build cannot answer it, or ""."""
        kind, *methods = inquiry
        if kind not in _WORKERS:
            raise unknown_choice("insight", kind, _WORKERS)
        for method in methods:
            self.build.entry(method)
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

    def ready(self, inquiry: _Inquiry) -> bool:
        return self._entry(inquiry).load() is not None

    def job(self, inquiry: _Inquiry) -> Job:
        return self._entry(inquiry).job(_WORKERS[inquiry[0]])

    def start(self, inquiry: _Inquiry) -> Job:
        """Unless anyone has already."""
        if obstacle := self.obstacle(inquiry):
            raise ProdsimError(obstacle)
        return self._entry(inquiry).start(
            "prodsim_core.insights.worker:answer",
            _WORKERS[inquiry[0]],
            build_folder=str(self.build.folder),
            inquiry=inquiry,
            earlier=self._earlier(inquiry),
        )

    def decide(
        self,
        findings: Findings,
        finding: str,
        decision: Decision,
        person: str = "",
        survivor: str | None = None,
        without: Collection[str] = (),
    ) -> None:
        """Accept or dismiss the finding with this key; "open" undoes either. It outlives rebuilds.

        `survivor` is the id of the duplicate to keep. The ids in `without` are split off first.
        """
        if without:
            rows = findings.rows_of(finding)
            rest = with_keys(findings.kind, rows[~rows["id"].isin(without)])
            self.split(findings, finding, without, person)
            if len(rest) < 2:
                return
            findings, finding = replace(findings, table=rest), rest["finding"].iloc[0]
        corrections, catalog = findings.corrections(finding, survivor), self.build.manifest.catalog.name
        self._labels.decisions.record(finding, decision, corrections, catalog, person)
        if decision == "open":
            # It may have been decided in an earlier build, under another key.
            ids = findings.rows_of(finding)["id"].tolist()
            about = corrections[0]["field"], corrections[0].get("options", "")
            while earlier := self._decisions().cause(ids, *about):
                self._labels.decisions.record(earlier.finding, "open", corrections, catalog, person)

    def corrections(self) -> pd.DataFrame:
        """What the accepted findings would change in this build, also those that no list has any more."""
        return self._decisions().corrections()

    def _decisions(self) -> CurrentDecisions:
        return CurrentDecisions(
            self.build, self._labels.decisions.rows(), self._labels.pairs.about(self.build)
        )

    def _wait_for(self, inquiry: _Inquiry, progress: Progress) -> Result:
        while (result := self._entry(inquiry).load()) is None:
            self.start(inquiry).wait(progress)
        return result

    def _earlier(self, inquiry: _Inquiry) -> tuple[str, dict[str, str]] | None:
        """The last build before some updates that has this answer. A small catalog is searched afresh."""
        build = self.build
        while len(build) >= _CARRIED_FROM and (name := build.manifest.updated_from):
            try:
                build = Build(build.folder.with_name(name))
            except ProdsimError:  # It has been deleted.
                return None
            if (entry := self._entry(inquiry, build)).load():
                return str(build.folder), {field: str(value) for field, value in asdict(entry).items()}
        return None

    def _entry(self, inquiry: _Inquiry, build: Build | None = None) -> CacheEntry:
        build = self.build if build is None else build
        return self._cache.entry(build.name, str(build.manifest.created), inquiry)
