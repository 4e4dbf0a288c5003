"""Judged pairs for people to answer. Match and Duplicates each have one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.variants.storage import Variants, each_variant
from prodsim_core.labels.answers.examiner import Examiner
from prodsim_core.labels.answers.pairs import ASKED, SPLIT
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import REVIEW as IN_REVIEW, UNNAMED
from prodsim_core.matching.decisions import DIFFERENT, SAME_FROM
from prodsim_core.matching.differences import SideBySide
from prodsim_core.matching.sources import Outside
from prodsim_core.review.audit import Audit
from prodsim_core.review.decided import Decided
from prodsim_core.runtime.errors import ProdsimError

_ROW_BITS = 32
# For a pair that was answered, and that the matcher does not propose.
_UNPROPOSED = {
    "decision": DIFFERENT,
    "reason": "",
    "variant": False,
    "conflict": False,
    "barcodes": 0,
    "right_variant": 0,
}


@dataclass(frozen=True)
class Opinions:
    """What a judge said: by key, the `evidence` that it adds to the log odds, and a `remark`."""

    table: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"evidence": [], "remark": []}))
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Review:
    """The pairs as the label store's answers left them when they were first read. A pair is named by a key."""

    judged: pd.DataFrame = field(repr=False)
    """As the matcher gives them."""
    build: Build = field(repr=False)
    labels: LabelStore = field(repr=False)
    outside: Outside | None = field(default=None, repr=False)
    """Whose rows `left` names; without it, the catalog's."""
    precision: float | None = None
    """How often `same` should be right. By default 0.95 once there is an audit, and the matcher's cut until then."""
    same_from: float = SAME_FROM
    opinions: Opinions = field(default_factory=Opinions, repr=False)
    revision: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        check_precision(self.precision)
        object.__setattr__(self, "revision", self.labels.revision())

    @cached_property
    def said(self) -> pd.DataFrame:
        """What `PairAnswers.about` gives, by key."""
        return self._keyed(
            self.labels.pairs.about(self.build, self.outside.products if self.outside else None)
        )

    def refreshed(self) -> Self:
        """With the answers that the label store has now."""
        return self if self.labels.revision() == self.revision else replace(self)

    @cached_property
    def decided(self) -> Decided:
        judged = self._keyed(self.judged)
        if len(unproposed := self.said.loc[self.said.index.difference(judged.index), ["left", "right"]]):
            judged = pd.concat([judged, unproposed.assign(**_UNPROPOSED)])
        said = self.said.assign(asked=self.said["source"] == ASKED)
        opinions = self.opinions.table
        judged = judged.assign(
            listing=judged["left"] if self.outside else judged.index,
            answer=said["answer"].reindex(judged.index, fill_value=""),
            asked=said["asked"].reindex(judged.index, fill_value=False),
            evidence=opinions["evidence"].reindex(judged.index, fill_value=0.0),
        )
        remarked = opinions.index.intersection(judged.index)
        judged.loc[remarked, "reason"] += opinions["remark"][remarked].astype("str")
        return Decided(judged, self.same_from, self.precision)

    @property
    def queue(self) -> list[int]:
        """The keys to ask about: first a random sample for the audit, and then the doubtful pairs."""
        return self.decided.queue

    @property
    def spot_checks(self) -> int:
        """How many at the head of the queue are the audit's."""
        return len(self.decided.spot_checks)

    @property
    def audit(self) -> Audit | None:
        """None until there are enough answers from the queue, or barcodes."""
        return self.decided.audit

    @property
    def notes(self) -> list[str]:
        """What the audit says, and what came of a judge's answers."""
        if self.audit:
            return [str(self.audit), *self.opinions.notes]
        unchecked = "The precision rests on prodsim's own probabilities, which no audit has checked yet."
        return [unchecked] * bool(self.precision) + self.opinions.notes

    def pair(self, key: int) -> SideBySide:
        """With the matcher's own view: people never see a judge's answer before they give theirs."""
        row = self._row(key)
        left, right = (side.iloc[0] for side in self._shown(row))
        reason = row["reason"].iloc[0].removesuffix(self.opinions.table["remark"].get(key, ""))
        return SideBySide(left, right, row["probability"].iloc[0], reason, self.build.reader)

    def answer(self, key: int, answer: str | None, person: str = "", volunteered: bool = False) -> Self:
        """Store "same", "different" or "unsure"; None takes the answer back. Gives the review as it is then.

        The audit leaves out what is `volunteered` or not in the queue, as people pick the pairs that look wrong.
        """
        if answer is None:
            return self.undo(key)
        self._record(self._row(key), answer, person, ASKED if not volunteered and key in self.queue else "")
        return self.refreshed()

    def undo(self, key: int) -> Self:
        """Take back the answer that stands for this pair, or the whole split that it belongs to."""
        if key in self.said.index:
            given = self.said[self._entries == self._entries[key]]
            if given["stream"][key] != IN_REVIEW:
                raise ProdsimError("That answer comes from a campaign or a file. Answer here to overrule it.")
            self.labels.pairs.withdraw(given["task"].tolist(), given["person"][key])
        return self.refreshed()

    def restore(self, key: int, person: str = "") -> None:
        """Give again what `undo` took back. Call it on the review as it was before."""
        given = self.said[self._entries == self._entries[key]]
        self._record(given, given["answer"][key], person, given["source"][key])

    @cached_property
    def history(self) -> pd.DataFrame:
        """The answers that stand, newest first, by key: `answer, person, time, left_title, right_title`.

        A split is one entry, of so many `pairs`. `can_undo` is False for answers from a campaign or a file.
        """
        said = self.said.assign(pairs=self._entries.groupby(self._entries).transform("size"))
        said = said[~self._entries.duplicated()].sort_values("time", ascending=False, kind="stable")
        theirs = self.outside.products["title"] if self.outside else self.build.column("title")
        return said[["answer", "pairs"]].assign(
            person=said["person"].replace(UNNAMED, ""),
            time=pd.to_datetime(said["time"], unit="s", utc=True).dt.floor("s"),
            left_title=theirs.array.take(said["left"].to_numpy()),
            right_title=self.build.column("title").array.take(said["right"].to_numpy()),
            split=said["source"] == SPLIT,
            can_undo=said["stream"] == IN_REVIEW,
        )

    def with_judge(self, examiner: Examiner | None) -> Self:
        """With a judge's answers about the pairs where they change most, as evidence."""
        if examiner is None:
            return self
        decided = replace(self, opinions=Opinions()).decided
        before = decided.for_a_judge
        opinion = examiner.second_opinion(
            before.to_numpy(), lambda places: self._shown(decided.judged.loc[before.index[places]])
        )
        moved = opinion.evidence != 0
        evidence = decided.evidence_for(pd.Series(opinion.probability, before.index)[moved])
        remarks = [f"; {examiner.name.model} says {answer}" for answer in opinion.answers[moved]]
        table = pd.DataFrame({"evidence": evidence, "remark": remarks})
        return replace(self, opinions=Opinions(table, opinion.notes))

    def variants(self, pairs: pd.DataFrame) -> Variants:
        """The catalog's side of these pairs, under their keys: of each product, the variant that was compared."""
        rows, codes = np.unique(pairs["right"].to_numpy(dtype=np.int64), return_inverse=True)
        spread = each_variant(self.build.take(rows), self.build.manifest.catalog.columns)
        places = spread.rows.searchsorted(codes) + pairs["right_variant"].to_numpy(dtype=np.int64)
        products, skus, options = (
            part.take(places).set_axis(pairs.index) for part in (spread.products, spread.skus, spread.options)
        )
        return Variants(products, spread.columns, rows[codes], skus, options)

    def keys(self, left: pd.Series, right: pd.Series) -> np.ndarray:
        """They stay the same when the listings are matched again."""
        sides = np.array([left, right], dtype=np.int64)
        first, second = sides if self.outside else np.sort(sides, axis=0)
        return np.asarray((first << _ROW_BITS) + second + 1)

    @cached_property
    def _entries(self) -> pd.Series:
        """Equal for the answers of one split."""
        said = self.said
        whole = said["task"].mask(said["source"] == SPLIT, -1)
        return said.groupby([whole, "person", "time"], dropna=False).ngroup()

    def _keyed(self, pairs: pd.DataFrame) -> pd.DataFrame:
        keyed = pairs.set_axis(self.keys(pairs["left"], pairs["right"]))
        return keyed[~keyed.index.duplicated()]

    def _row(self, key: int) -> pd.DataFrame:
        judged = self.decided.judged
        if key not in judged.index or judged.at[key, "right"] < 0:
            raise ProdsimError("There is no such pair to look at. The list may have changed.")
        return judged.loc[[key]]

    def _products(self, pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Both sides, as their answers are stored."""
        left = pairs["left"].to_numpy()
        return self.outside.products.take(left) if self.outside else self.build.take(left), self.build.take(
            pairs["right"]
        )

    def _shown(self, pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Duplicates are whole products, and a match is one of our variants."""
        left, right = self._products(pairs)
        return left, self.variants(pairs).products if self.outside else right

    def _record(self, pairs: pd.DataFrame, answer: str, person: str, source: str) -> None:
        left, right = (side.to_dict("records") for side in self._products(pairs))
        self.labels.pairs.record_all(zip(left, right, strict=True), answer, person, source)


def check_precision(precision: float | None) -> None:
    if precision is not None and not 0.5 <= precision < 1:
        raise ProdsimError(
            f"Give the precision as a share from 0.5 to below 1, such as 0.95, not {precision:g}."
        )
