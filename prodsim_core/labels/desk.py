"""One labeler at work in one campaign. Every change is on disk when its call returns."""

import time
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.storage.database import Database
from prodsim_core.labels.storage.records import at_work, labeler_id, recount
from prodsim_core.labels.storage.schema import answers, campaigns, tasks
from prodsim_core.labels.tasks.assignment import answered_by_stream, assign, change, forget, tasks_ahead
from prodsim_core.labels.tasks.content import HANDED_OUT, LAPSED, SKIP, VOLUNTEERED
from prodsim_core.labels.tasks.kinds import CHOICES
from prodsim_core.labels.tasks.views import OWN_ROWS, Task, as_tasks, choice_of
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.names import checked_name

_JUDGED = OWN_ROWS.where(tasks.c.campaign_id == sql.bindparam("campaign"), tasks.c.stream.not_in(VOLUNTEERED))
_ONE = _JUDGED.where(tasks.c.id == sql.bindparam("task"))
_HELD = _JUDGED.where(answers.c.choice.is_(None))
_LAST = (
    _JUDGED.where(
        tasks.c.stream != "practice", answers.c.answered_at.is_not(None), answers.c.shown_at.is_not(None)
    )
    .order_by(answers.c.answered_at.desc())
    .limit(1)
)
_IS_OPEN = sql.select(campaigns.c.is_open).where(campaigns.c.id == sql.bindparam("campaign"))


@dataclass(frozen=True)
class Tally:
    answers: int
    """Without practice and skips."""
    practised: int
    last_task: int | None
    """The one to `undo` next."""


class Desk:
    """Hands tasks to one labeler, and takes their answers."""

    def __init__(self, database: Database, campaign: Campaign, labeler: str) -> None:
        self.campaign = campaign
        self.labeler = checked_name(labeler, "labeler")
        self._database = database

    def next_task(self, skipped_too: bool = True) -> Task | None:
        """The task that this labeler holds, or else a new one. Their own skips come back when no other is left."""
        with self._database.reading() as connection:
            if held := self._row(connection, _HELD, labeler_id(connection, self.labeler)):
                return as_tasks(connection, [held])[0]
        with self._database.writing() as connection:
            labeler = self._at_work(connection)
            if not self._row(connection, _HELD, labeler):
                assign(connection, self.campaign, labeler, skipped_too)
            held = self._row(connection, _HELD, labeler)
            return as_tasks(connection, [held])[0] if held else None

    def answer(self, task: int, button: str) -> bool:
        """Press "left", "right", "equal", "neither" or "bad" on a triplet; "same", "different" or "unsure" on a
        pair; or "skip". A repeated submission changes nothing, and gives False.
        """
        with self._database.writing() as connection:
            labeler = self._at_work(connection)
            row = self._row(connection, _ONE, labeler, task)
            if row is None or row.choice not in (None, LAPSED):
                return False
            if row.choice == LAPSED and row.free < 1:
                raise ProdsimError("You were away, so that task went to someone else.")
            choice, now = SKIP if button == SKIP else choice_of(button, row), time.time()
            change(connection, labeler, task, choice=choice, answered_at=now, seconds=now - row.shown_at)
            # In the same transaction, which saves the labeler a second wait for the disk.
            if not self._row(connection, _HELD, labeler):
                assign(connection, self.campaign, labeler, skipped_too=False)
        return True

    def undo(self, task: int | None = None) -> Task | None:
        """Take back an answer or a skip, by default the last, so that its task is the next one again.

        Gives the task with the answer that it had, or None if there was nothing to take back.
        """
        with self._database.writing() as connection:
            labeler = self._at_work(connection)
            row = self._row(connection, _LAST if task is None else _ONE, labeler, task or 0)
            if row is None or row.choice in (None, LAPSED) or row.stream == "practice":
                return None
            if row.choice != SKIP or row.stream not in HANDED_OUT or row.free > 0:
                if held := self._row(connection, _HELD, labeler):
                    forget(connection, labeler, held.id)
                    recount(connection, [held.id])
                change(connection, labeler, row.id, choice=None, answered_at=None, shown_at=time.time())
                return as_tasks(connection, [row])[0]
            # It stays a skip, but no longer stands in the way of undoing the answers before it.
            change(connection, labeler, row.id, answered_at=None)
        raise ProdsimError("Someone else has taken the task that you skipped. Undo again to go further back.")

    def feedback(self, task: int) -> Task | None:
        """A practice task that this labeler has answered, with the expected answer; None for any other."""
        with self._database.reading() as connection:
            row = self._row(connection, _ONE, labeler_id(connection, self.labeler), task)
            if row and row.stream == "practice" and row.ruling and row.choice in CHOICES:
                return as_tasks(connection, [row])[0]
        return None

    def tally(self) -> Tally:
        with self._database.reading() as connection:
            labeler = labeler_id(connection, self.labeler)
            done = answered_by_stream(connection, self.campaign, labeler)
            last = self._row(connection, _LAST, labeler)
        practised = done.pop("practice", 0)
        return Tally(sum(done.values()), practised, last.id if last else None)

    def tasks_ahead(self, most: int) -> int:
        """How many tasks this labeler could still be given, counted up to `most`."""
        with self._database.reading() as connection:
            return len(tasks_ahead(connection, self.campaign, labeler_id(connection, self.labeler), most))

    def _row(self, connection: Connection, query: sql.Select, labeler: int, task: int = 0) -> sql.Row | None:
        return connection.execute(
            query, {"campaign": self.campaign.id, "labeler": labeler, "task": task}
        ).first()

    def _at_work(self, connection: Connection) -> int:
        if not connection.scalar(_IS_OPEN, {"campaign": self.campaign.id}):
            raise ProdsimError(f"The campaign '{self.campaign.name}' is closed, and takes no more answers.")
        return int(at_work(connection, self.labeler).id)
