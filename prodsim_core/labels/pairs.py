"""Answers to "Same product?", from campaigns and from reviewing matches: `LabelStore.pairs`."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from prodsim_core.catalog.schema import as_products
from prodsim_core.labels.consensus import read_consensus
from prodsim_core.labels.database import Database
from prodsim_core.labels.history import own_ruling, put_answer
from prodsim_core.labels.kinds import KINDS
from prodsim_core.labels.records import enrol, store_tasks
from prodsim_core.labels.schema import answers, tasks
from prodsim_core.labels.triplets import (
    CONFLICT,
    PAIR,
    PAIR_COLUMNS,
    REVIEW,
    SAME,
    UNNAMED,
    Product,
    TaskContent,
    products_of,
    snapshots,
)
from prodsim_core.runtime.errors import unknown_choice

Listing: TypeAlias = Mapping[str, Any] | pd.Series
"""A row of a product table."""


class PairAnswers:
    """An answer belongs to two listings, each known by its id, title and brand. Their order does not matter."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, left: Listing, right: Listing, answer: str | None, person: str = "") -> None:
        """Say "same", "different" or "unsure". The last word counts. None takes this person's answer back."""
        if answer is not None and answer not in KINDS[PAIR].choices:
            raise unknown_choice("answer", answer, KINDS[PAIR].choices)
        one, other = snapshots(as_products([dict(left), dict(right)]))
        with self._database.writing() as connection:
            labeler = enrol(connection, person or UNNAMED)
            [task] = store_tasks(connection, [TaskContent.pair(one, other, REVIEW)], None)
            put_answer(connection, labeler.id, task, answer)
            connection.execute(own_ruling(task, labeler.name).values(ruling=None, ruled_by=None))
            if answer and connection.scalar(
                answers.select().where(answers.c.task_id == task, answers.c.choice != answer)
            ):
                overrule = tasks.update().where(tasks.c.id == task)
                connection.execute(overrule.values(ruling=answer, ruled_by=labeler.name))

    def look_up(self, left: pd.DataFrame, right: pd.DataFrame, outside: bool = False) -> list[str]:
        """For each row of two product tables: "same", "different", "unsure", or "" where nobody has said.

        `outside` says that `right` comes from someone else's file, whose ids may be mere row numbers. A listing
        is then also found under a new id, if only its price has changed besides and its title is unique.
        """
        latest = self._latest()
        stored = list(zip(*_both_listings(latest), latest["verdict"], strict=True))
        if not stored:
            return [""] * len(left)
        stored += [(other, one, verdict) for one, other, verdict in stored]
        exact = {(_key(one), _key(other)): verdict for one, other, verdict in stored}
        ours, theirs = snapshots(left), snapshots(right)
        found = [exact.get((_key(one), _key(other)), "") for one, other in zip(ours, theirs, strict=True)]
        if not outside:
            return found
        renumbered: dict[object, str] = {}
        for one, other, verdict in stored:
            key = _key(one), _wording(other)
            renumbered[key] = verdict if renumbered.get(key, verdict) == verdict else ""
        listings = Counter(title for _, title in {product.identity for product in theirs})
        return [
            verdict
            or (renumbered.get((_key(one), _wording(other)), "") if listings[other.identity[1]] == 1 else "")
            for one, other, verdict in zip(ours, theirs, found, strict=True)
        ]

    def settled(self, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """One row a pair that is the same or different: `left` and `right` (ids), `same`, `frozen`, `stream`,
        and both listings as they were shown, as in `left_title`. `listings` makes product tables of those.
        """
        latest = self._latest(campaign, test_set)
        rows = latest[latest["verdict"].isin(KINDS[PAIR].decisive)].rename(columns=PAIR_COLUMNS)
        about = ["answers", "campaign", "stream", "source", "frozen", "task"]
        fields = [name for name in PAIR_COLUMNS.values() if "_" in name]
        rows = rows.assign(same=rows["verdict"] == SAME)
        return rows[["left", "right", "same", *about, *fields]].reset_index(drop=True)

    @staticmethod
    def listings(settled: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The left and the right listings of `settled`, as two product tables."""
        table = settled.rename(columns={new: old for old, new in PAIR_COLUMNS.items()})
        return products_of(table, "positive"), products_of(table, "negative")

    def _latest(self, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """A pair may have been asked in several places: a review beats a campaign, and later beats earlier."""
        with self._database.reading() as connection:
            rows = read_consensus(connection, campaign, test_set, PAIR)
        rows = rows[rows["verdict"] != CONFLICT].sort_values("stream", key=_is_review, kind="stable")
        pairs = pd.Series(
            [frozenset(map(_key, pair)) for pair in zip(*_both_listings(rows), strict=True)],
            rows.index,
            object,
        )
        return rows.assign(frozen=pairs.isin(pairs[rows["frozen"]]))[~pairs.duplicated(keep="last")]


def _is_review(streams: pd.Series) -> pd.Series:
    return streams == REVIEW


def _both_listings(rows: pd.DataFrame) -> tuple[list[Product], list[Product]]:
    return snapshots(products_of(rows, "positive")), snapshots(products_of(rows, "negative"))


def _key(product: Product) -> tuple[str, ...]:
    return product.id, product.identity[1].casefold(), product.brand.casefold()


def _wording(product: Product) -> Product:
    return product._replace(id="", price=None)
