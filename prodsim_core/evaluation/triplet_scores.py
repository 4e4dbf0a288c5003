"""Methods scored on triplets: the leaderboard, its breakdowns, and the mistakes behind it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from prodsim_core.catalog.notebook import table_html
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.evaluation.conclusion import conclusion
from prodsim_core.evaluation.leaderboard import Leaderboard, Marks, leaderboard
from prodsim_core.evaluation.triplets import Triplets
from prodsim_core.labels.tasks.content import STREAMS

_HEADLINE_STREAMS = ("representative", "file", "derived", "imported", "composed")
"""In order of preference. The other streams hold cases that were picked for being hard."""
WORD_KINDS = {"No shared word": False, "Shared words": True}
NO_CATEGORY = "(no category)"


def headline_stream(triplets: Triplets) -> str | None:
    present = set(triplets.stream)
    return next((stream for stream in _HEADLINE_STREAMS if stream in present), None)


class WithModel(NamedTuple):
    """What a model's answers change. The breakdowns and mistakes stay those of the triplets."""

    board: Leaderboard
    basis: str
    conclusion: str
    alone: bool = False
    """No person has answered, and the triplets are the model's."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Methods scored on triplets: the `board`, its breakdowns, and each method's `mistakes`."""

    triplets: Triplets
    scores: dict[str, np.ndarray]
    marks: dict[str, Marks]
    stream: str | None
    """The one stream that the leaderboard counts; streams are never pooled."""
    with_model: WithModel | None = None
    _by_stream: dict[str, "Evaluation"] = field(default_factory=dict, repr=False)

    @property
    def streams(self) -> list[str]:
        present = set(self.triplets.stream)
        return [stream for stream in (*STREAMS, "file", "derived") if stream in present]

    def of_stream(self, stream: str) -> "Evaluation":
        if stream not in self._by_stream:
            self._by_stream[stream] = Evaluation(self.triplets, self.scores, self.marks, stream)
        return self if stream == self.stream else self._by_stream[stream]

    @cached_property
    def chosen(self) -> np.ndarray:
        return self.triplets.stream == self.stream

    @cached_property
    def board(self) -> Leaderboard:
        if self.with_model:
            return self.with_model.board
        marks = {name: own.take(self.chosen) for name, own in self.marks.items()}
        return leaderboard(marks, self.triplets.key_codes[self.chosen, 0])

    @property
    def methods(self) -> list[str]:
        return [standing.method for standing in self.board.standings] + self.board.unranked

    @property
    def basis(self) -> str:
        """As in "1,200 representative triplets labelled by the team"."""
        if self.with_model:
            return self.with_model.basis
        count, name = self.board.cases, self.triplets.name
        stream = "" if self.stream in ("file", "derived", None) else f"{self.stream} "
        if self.stream == "imported":
            name = name.replace("labelled by the team", "in the label store")
        return f"{count:,} {stream}triplet{'' if count == 1 else 's'} {name}"

    @property
    def conclusion(self) -> str:
        if self.with_model:
            return self.with_model.conclusion
        if self.stream not in _HEADLINE_STREAMS:
            return "No conclusion from these triplets: they were picked for being hard, to find faults."
        return conclusion(self.board, "labels" if self.triplets.origin == "labels" else "triplets")

    def _repr_html_(self) -> str:
        return table_html(self.board.table, self.conclusion)

    @cached_property
    def by_kind(self) -> pd.DataFrame:
        """Each stream, with and without shared words: `stream, words, triplets`, then each method's accuracy."""
        rows = [
            {"stream": stream, "words": kind, **self._accuracies(which)}
            for stream in self.streams
            for kind, shares in WORD_KINDS.items()
            if (which := (self.triplets.stream == stream) & (self.triplets.shares_words == shares)).any()
        ]
        return pd.DataFrame(rows)

    @cached_property
    def categories(self) -> np.ndarray:
        """Each anchor's top-level category, or the first level at which the anchors differ."""
        codes, paths = pd.factorize(self.triplets.category)
        for depth in (1, 2, 3):
            cut = [CATEGORY_SEPARATOR.join(path.split(CATEGORY_SEPARATOR)[:depth]) for path in paths]
            if len(set(cut) - {""}) > 1:
                break
        return np.array([path or NO_CATEGORY for path in cut], dtype=object)[codes]

    @cached_property
    def by_category(self) -> pd.DataFrame:
        """Largest first: `category, triplets`, then each method's accuracy."""
        chosen = np.flatnonzero(self.chosen)
        groups = pd.Series(chosen).groupby(self.categories[chosen]).indices
        rows = [{"category": name, **self._accuracies(chosen[places])} for name, places in groups.items()]
        table = pd.DataFrame(rows, columns=None if rows else ["category", "triplets", *self.methods])
        return table.sort_values("triplets", ascending=False, kind="stable", ignore_index=True)

    def _accuracies(self, which: np.ndarray) -> dict[str, float]:
        own = {name: self.marks[name].take(which) for name in self.methods}
        shares = {name: m.right[m.counted].mean() if m.counted.any() else np.nan for name, m in own.items()}
        # A method that counts on some triplets only, such as `tuned`, says on how many.
        counts = {
            f"{name}_triplets": m.counted.sum()
            for name, m in own.items()
            if not self.marks[name].counted.all()
        }
        return {"triplets": len(self.triplets.members[which]), **shares, **counts}

    def mistakes(self, method: str, category: str | None = None) -> pd.DataFrame:
        """The triplets that a method gets wrong; first those that most other methods get right."""
        marks = self.marks[method]
        wrong = self.chosen & marks.counted & ~marks.right
        if category:
            wrong &= self.categories == category
        others_right = np.sum([own.right & own.counted for own in self.marks.values()], axis=0)
        table = self.triplets.table.assign(
            anchor_id=self._anchor_ids,
            positive_score=self.scores[method][:, 0],
            negative_score=self.scores[method][:, 1],
            others_right=others_right,
        )
        return table[wrong].sort_values("others_right", ascending=False, kind="stable")

    @cached_property
    def _anchor_ids(self) -> np.ndarray:
        ids = np.where(self.triplets.rows >= 0, self.triplets.products["id"].to_numpy(), "")
        return ids[self.triplets.members[:, 0]]

    @property
    def score_table(self) -> pd.DataFrame:
        """`triplet, method, positive, negative` for all that the leaderboard counts; empty where there is no score."""
        tables = []
        for name, scores in self.scores.items():
            which = np.flatnonzero(self.chosen & self.marks[name].counted)
            sides = {"positive": scores[which, 0], "negative": scores[which, 1]}
            tables.append(pd.DataFrame({"triplet": which, "method": name, **sides}))
        return pd.concat(tables).sort_values("triplet", kind="stable", ignore_index=True)
