"""Answers to "Same product?", from campaigns and from reviewing matches: `LabelStore.pairs`."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import as_products
from prodsim_core.labels.answers.consensus import read_answers, read_consensus
from prodsim_core.labels.answers.history import own_ruling, put_answer
from prodsim_core.labels.storage.database import Database
from prodsim_core.labels.storage.records import at_work, store_tasks
from prodsim_core.labels.storage.schema import answers, labelers, state, tasks
from prodsim_core.labels.tasks.content import (
    CONFLICT,
    DIFFERENT,
    PAIR,
    PAIR_COLUMNS,
    REVIEW,
    SAME,
    UNNAMED,
    Product,
    TaskContent,
    column_of,
    products_of,
    snapshots,
)
from prodsim_core.labels.tasks.kinds import TASK_KINDS
from prodsim_core.matching.answers import Answers
from prodsim_core.runtime.errors import unknown_choice

Listing: TypeAlias = Mapping[str, Any] | pd.Series
"""A row of a product table."""
ASKED, SPLIT = "asked", "split"
"""How an answer in a review came about: prodsim chose the pair, or a group of duplicates was split."""
_ABOUT = ["answer", "person", "time", "stream", "source", "task"]


class PairAnswers:
    """The log of answers. One belongs to two listings, each known by its id, title and brand, in either order."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._remembered: tuple[object, pd.DataFrame] | None = None

    def record(self, left: Listing, right: Listing, answer: str | None, person: str = "") -> None:
        """Say "same", "different" or "unsure". The last word counts. None takes this person's answer back."""
        self.record_all([(left, right)], answer, person)

    def record_all(
        self, pairs: Iterable[tuple[Listing, Listing]], answer: str | None, person: str = "", source: str = ""
    ) -> None:
        """One answer about each of these pairs, all at the same time."""
        if answer is not None and answer not in TASK_KINDS[PAIR].choices:
            raise unknown_choice("answer", answer, TASK_KINDS[PAIR].choices)
        shown = snapshots(as_products([dict(listing) for pair in pairs for listing in pair]))
        contents = [TaskContent.pair(*pair, REVIEW) for pair in zip(shown[::2], shown[1::2], strict=True)]
        with self._database.writing() as connection:
            _put(connection, store_tasks(connection, contents, None), answer, person, source)

    def withdraw(self, task_ids: Iterable[int], person: str) -> None:
        """Take this person's answers back. `about` names the tasks."""
        with self._database.writing() as connection:
            _put(connection, task_ids, None, person)

    def about(self, build: Build, outside: pd.DataFrame | None = None) -> pd.DataFrame:
        """Pairs of the catalog's rows, or of a row of `outside` and one of the catalog, as `left` and `right`. Each has
        the `answer` that stands, its `person` and `time`, and its `stream`, `source` and `task`.

        The ids in someone else's file may be mere row numbers. So a listing there is also found under a new id, if
        its title is unique and only its price has changed besides.
        """
        latest = self._latest()
        ones, others = latest["one"].tolist(), latest["other"].tolist()
        left, right = ones + others, others + ones
        said = latest.rename(columns={"verdict": "answer"})[_ABOUT]
        found = pd.concat([said, said], ignore_index=True).assign(right=listed_rows(build, right))
        if outside is None:
            found = found.assign(left=listed_rows(build, left))[: len(ones)]
        else:
            found = _in_file(found, left, outside)
        found = found[(found["left"] >= 0) & (found["right"] >= 0)]
        return found[["left", "right", *_ABOUT]].drop_duplicates(["left", "right"], keep="last")

    def settled(self, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """One row a pair that is the same or different: `left` and `right` (ids), `same`, `frozen`, `stream`,
        and both listings as they were shown, as in `left_title`. `listings` makes product tables of those.
        """
        latest = self._latest(campaign, test_set)
        rows = latest[latest["verdict"].isin(TASK_KINDS[PAIR].decisive)].rename(columns=PAIR_COLUMNS)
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
            asked = connection.execute(state.select()).first(), campaign, test_set
            if (remembered := self._remembered) and remembered[0] == asked:
                return remembered[1]
            rows = read_consensus(connection, campaign, test_set, PAIR)
            given = read_answers(connection, tasks.c.kind == PAIR).sort_values(
                "answered_at", na_position="first"
            )
        given = given[~given["excluded"]].drop_duplicates(["task", "choice"], keep="last")
        given = given.rename(columns={"choice": "verdict", "labeler": "person", "answered_at": "time"})
        rows = rows.merge(given[["task", "verdict", "person", "time"]], "left").fillna({"person": ""})
        rows = rows[rows["verdict"] != CONFLICT].sort_values("stream", key=_is_review, kind="stable")
        for side, role in ("one", "positive"), ("other", "negative"):
            shown = rows[[column_of(role, field) for field in Product._fields]].astype(object)
            listings = shown.where(shown.notna(), None).itertuples(index=False, name=None)
            rows[side] = pd.Series(map(Product._make, listings), rows.index, object)
        both = zip(rows["one"], rows["other"], strict=True)
        pairs = pd.Series([frozenset(map(_key, pair)) for pair in both], rows.index, object)
        rows = rows.assign(frozen=pairs.isin(pairs[rows["frozen"]]))[~pairs.duplicated(keep="last")]
        self._remembered = asked, rows
        return rows


def _put(
    connection: Connection, task_ids: Iterable[int], answer: str | None, person: str, source: str = ""
) -> None:
    labeler, now = at_work(connection, person or UNNAMED), time.time()
    for task in task_ids:
        put_answer(connection, labeler.id, task, answer)
        own, its = answers.c.task_id == task, tasks.update().where(tasks.c.id == task)
        connection.execute(
            answers.update().where(own, answers.c.labeler_id == labeler.id).values(answered_at=now)
        )
        # A pair that was drawn at random stays a part of the sample when its answer is corrected.
        connection.execute(its.where(tasks.c.source != ASKED).values(source=source))
        given = sql.select(answers.c.choice, labelers.c.name).join(labelers).where(own, ~labelers.c.excluded)
        words = connection.execute(given.order_by(answers.c.answered_at.nulls_first())).all()
        ruling, ruled_by = words[-1] if len({word.choice for word in words}) > 1 else (None, None)
        ruled = its if answer else own_ruling(task, labeler.name)
        connection.execute(ruled.values(ruling=ruling, ruled_by=ruled_by))


def decisive(answered: pd.DataFrame) -> Answers:
    """What `PairAnswers.about` gives, for the matcher."""
    sure = answered[answered["answer"].isin((SAME, DIFFERENT))].sort_values(["left", "right"])
    return Answers(sure["left"].to_numpy(), sure["right"].to_numpy(), (sure["answer"] == SAME).to_numpy())


def listed_rows(build: Build, listings: list[Product]) -> np.ndarray:
    """-1 for a listing that the catalog lacks, or has under another title or brand."""
    rows = build.rows_of(listing.id for listing in listings)
    now = snapshots(build.short_rows(rows.clip(min=0)))
    return np.where([_key(then) == _key(one) for then, one in zip(listings, now, strict=True)], rows, -1)


def _in_file(found: pd.DataFrame, listings: list[Product], outside: pd.DataFrame) -> pd.DataFrame:
    """`found` with the file's row of each listing as `left`; those found by their id come last, and so count."""
    titles = outside["title"].str.lower()
    rows = np.flatnonzero(titles.isin([listing.title.lower() for listing in listings]))
    present = list(zip(rows, snapshots(outside.take(rows)), strict=True))
    unique = ~titles.duplicated(keep=False).to_numpy()
    by_key = {_key(listing): row for row, listing in present}
    by_wording = {_wording(listing): row for row, listing in present if unique[row]}
    renumbered = found.assign(
        left=np.array([by_wording.get(_wording(one), -1) for one in listings], np.int64)
    )
    agreed = renumbered.groupby(["left", "right"])["answer"].transform("nunique") == 1
    exact = found.assign(left=np.array([by_key.get(_key(one), -1) for one in listings], np.int64))
    return pd.concat([renumbered[agreed], exact], ignore_index=True)


def _is_review(streams: pd.Series) -> pd.Series:
    return streams == REVIEW


def _key(product: Product) -> tuple[str, ...]:
    return product.id, product.identity[1].casefold(), product.brand.casefold()


def _wording(product: Product) -> Product:
    return product._replace(id="", price=None)
