"""What a lead watches and decides: progress, quality, conflicts, checks, and whose answers count."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.answers import agreement
from prodsim_core.labels.answers.consensus import frame, read_answers, verdicts
from prodsim_core.labels.answers.rated_queries import query_states
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.storage.database import Database
from prodsim_core.labels.storage.records import (
    Condition,
    find_labeler,
    mark_changed,
    recount,
    shown_products,
    store_tasks,
)
from prodsim_core.labels.storage.schema import answers, labelers, tasks
from prodsim_core.labels.tasks.content import (
    CHECKS,
    CONFLICT,
    HANDED_OUT,
    SIDES,
    STREAMS,
    Product,
    TaskContent,
)
from prodsim_core.labels.tasks.kinds import CHOICES, DECISIVE, INDECISIVE, TASK_KINDS, TaskKind
from prodsim_core.runtime.errors import ProdsimError, unknown_choice


@dataclass(frozen=True)
class QualityReport:
    """How far the labelling has come, and how well each person works."""

    streams: pd.DataFrame
    """By stream: `labels`, those of them with `no_shared_word`, tasks that ended `undecided`, open `conflicts`."""
    people: pd.DataFrame
    alpha: float
    shared_tasks: int
    """Answered by several people; alpha rests on these."""

    @property
    def labels(self) -> int:
        """Those that count toward the target."""
        return int(self.streams.loc[list(HANDED_OUT), "labels"].sum())


@dataclass(frozen=True)
class Case:
    """A task with everyone's answers."""

    task: int
    content: TaskContent
    votes: dict[str, list[str]]
    """Choice -> who made it."""
    ruling: str | None
    ruled_by: str | None

    @property
    def kind(self) -> TaskKind:
        return TASK_KINDS[self.content.kind]

    @property
    def sides(self) -> list[tuple[str, Product]]:
        return list(zip(SIDES, self.content.products[1:], strict=True))


class Oversight:
    """Of one campaign, or of all labels."""

    def __init__(self, database: Database, campaign: Campaign | None) -> None:
        self.campaign = campaign
        self._database = database
        self._own = tasks.c.campaign_id == campaign.id if campaign else sql.true()

    def quality(self) -> QualityReport:
        """Progress by stream, agreement, and a row for each person."""
        found = verdicts(self._own)
        decided, count = found.c.choice.in_(DECISIVE), sql.func.count()
        by_stream = sql.select(
            tasks.c.stream,
            count.filter(decided).label("labels"),
            count.filter(decided & tasks.c.no_shared_word).label("no_shared_word"),
            count.filter(found.c.choice.in_(INDECISIVE)).label("undecided"),
            count.filter(found.c.choice == CONFLICT).label("conflicts"),
        ).join(found, found.c.task == tasks.c.id)
        with self._database.reading() as connection:
            streams = frame(connection, by_stream.group_by(tasks.c.stream))
            given = read_answers(connection, self._own)
        counts = agreement.votes(agreement.labels_among(given)).to_numpy()
        return QualityReport(
            streams.set_index("stream").reindex(list(STREAMS), fill_value=0),
            agreement.people(given),
            agreement.alpha(counts),
            int((counts.sum(axis=1) > 1).sum()),
        )

    def searches(self) -> pd.Series:
        """For a campaign of ratings, by search: "rated", "unclear", "conflict", "under way" or "not asked"."""
        with self._database.reading() as connection:
            return query_states(connection, self.campaign) if self.campaign else pd.Series(dtype="str")

    def conflicts(self) -> list[int]:
        """The tasks without a majority or a ruling: first those that no further answer is coming for."""
        found = verdicts(self._own)
        query = (
            sql.select(tasks.c.id).join(found, found.c.task == tasks.c.id).where(found.c.choice == CONFLICT)
        )
        with self._database.reading() as connection:
            return list(connection.scalars(query.order_by(found.c.answers < tasks.c.wanted, tasks.c.id)))

    def case(self, task: int) -> Case | None:
        with self._database.reading() as connection:
            return next(iter(_cases(connection, self._own & (tasks.c.id == task))), None)

    def checks(self) -> list[Case]:
        """The gold and practice tasks in use."""
        with self._database.reading() as connection:
            return _cases(connection, self._own & tasks.c.stream.in_(CHECKS) & tasks.c.ruling.is_not(None))

    def retired_checks(self) -> list[Case]:
        """A ruling brings one back into use."""
        with self._database.reading() as connection:
            return _cases(connection, self._own & tasks.c.stream.in_(CHECKS) & tasks.c.ruling.is_(None))

    def settled(self, most: int = 100) -> list[Case]:
        """The conflicts that a ruling has settled, the newest tasks first."""
        ruled = self._own & tasks.c.stream.not_in(CHECKS) & tasks.c.ruling.is_not(None)
        newest = sql.select(tasks.c.id).where(ruled).order_by(tasks.c.id.desc()).limit(most)
        with self._database.reading() as connection:
            return _cases(connection, tasks.c.id.in_(connection.scalars(newest).all()))[::-1]

    def rule(self, task: int, choice: str | None, lead: str) -> None:
        """Settle a conflict, or set a check's known answer. None reopens the conflict, or retires the check."""
        with self._database.writing() as connection:
            kind = TASK_KINDS.get(connection.scalar(sql.select(tasks.c.kind).where(tasks.c.id == task)) or "")
            if kind and choice is not None and choice not in kind.choices:
                raise unknown_choice("verdict", choice, kind.choices)
            connection.execute(tasks.update().where(tasks.c.id == task).values(ruling=choice, ruled_by=lead))
            mark_changed(connection)

    def add_check(self, content: TaskContent, lead: str) -> None:
        """A gold or practice task with the answer `content.expected`."""
        content.check()
        if self.campaign is None or content.stream not in CHECKS:
            raise ProdsimError("A check belongs to a campaign, and to the stream 'gold' or 'practice'.")
        with self._database.writing() as connection:
            [task] = store_tasks(connection, [content], self.campaign.id)
            known = {"ruling": content.as_stored(content.expected), "ruled_by": lead}
            connection.execute(tasks.update().where(tasks.c.id == task).values(known))

    def exclude(self, name: str, excluded: bool = True) -> None:
        """In every campaign. The answers are kept but stop counting, and their tasks go to others."""
        with self._database.writing() as connection:
            if (labeler := find_labeler(connection, name)) is None:
                raise unknown_choice("labeler", name, connection.scalars(sql.select(labelers.c.name)))
            theirs = answers.c.labeler_id == labeler.id
            touched = connection.scalars(sql.select(answers.c.task_id).where(theirs)).all()
            connection.execute(labelers.update().where(labelers.c.id == labeler.id).values(excluded=excluded))
            connection.execute(answers.delete().where(theirs, answers.c.choice.is_(None)))
            recount(connection, touched)
            mark_changed(connection)


def _cases(connection: Connection, which: Condition) -> list[Case]:
    rows = connection.execute(tasks.select().where(which).order_by(tasks.c.id)).all()
    shown = shown_products(connection, rows)
    votes: dict[int, dict[str, list[str]]] = {row.id: {} for row in rows}
    given = sql.select(answers.c.task_id, answers.c.choice, labelers.c.name).select_from(
        answers.join(tasks).join(labelers)
    )
    for task, choice, name in connection.execute(
        given.where(which, answers.c.choice.in_(CHOICES), ~labelers.c.excluded)
    ):
        votes[task].setdefault(choice, []).append(name)
    return [
        Case(
            row.id,
            TaskContent(
                shown[row.anchor], shown[row.first], shown[row.second], row.stream, row.source, row.kind
            ),
            votes[row.id],
            row.ruling,
            row.ruled_by,
        )
        for row in rows
    ]
