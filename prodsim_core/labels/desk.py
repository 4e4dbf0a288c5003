"""One labeler at work in one campaign. Every change is on disk when its call returns."""

import time
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.errors import ProdsimError
from prodsim_core.labels.assignment import answered_by_stream, assign, unseen_tasks
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.consensus import count_verdicts
from prodsim_core.labels.database import Database
from prodsim_core.labels.records import checked_name, enrol, labeler_id, mark_changed, recount
from prodsim_core.labels.schema import answers, campaigns, tasks
from prodsim_core.labels.triplets import CHOICES, HANDED_OUT, LAPSED, SIDES, SKIP, VOLUNTEERED
from prodsim_core.labels.views import Task, choice_of, own_rows, read_tasks


@dataclass(frozen=True)
class Tally:
    answers: int
    """This labeler's, without practice and skips."""
    practised: int
    team_triplets: int


class Desk:
    def __init__(self, database: Database, campaign: Campaign, labeler: str) -> None:
        self.campaign = campaign
        self.labeler = checked_name(labeler, "labeler")
        self._database = database
        self._judged = (tasks.c.campaign_id == campaign.id) & tasks.c.stream.not_in(VOLUNTEERED)

    def next_task(self, skipped_too: bool = True) -> Task | None:
        """The task that this labeler holds, or else a new one. Their own skips come back when nothing else is left."""
        with self._database.reading() as connection:
            if held := self._held(connection, labeler_id(connection, self.labeler)):
                return held
        with self._database.writing() as connection:
            labeler = self._at_work(connection)
            if not self._held(connection, labeler):
                assign(connection, self.campaign, labeler, skipped_too)
            return self._held(connection, labeler)

    def answer(self, task: int, button: str) -> bool:
        """`button` is one of `BUTTONS`, or "skip". A repeated submission changes nothing, and gives False."""
        with self._database.writing() as connection:
            labeler = self._at_work(connection)
            row = connection.execute(own_rows(labeler).where(tasks.c.id == task, self._judged)).first()
            if row is None or row.choice not in (None, LAPSED):
                return False
            if row.choice == LAPSED and row.free < 1 and button != SKIP:
                raise ProdsimError("You were away, so that task went to someone else. Here is a new one.")
            choice, now = SKIP if button == SKIP else choice_of(button, row.left_side), time.time()
            self._set(connection, labeler, task, choice=choice, answered_at=now, seconds=now - row.shown_at)
            # In the same transaction, which saves the labeler a second wait for the disk.
            if not self._held(connection, labeler):
                assign(connection, self.campaign, labeler, skipped_too=False)
        return True

    def last_answered(self) -> int | None:
        """What `undo` would take back next. Practice stays as it is."""
        with self._database.reading() as connection:
            query = own_rows(labeler_id(connection, self.labeler)).where(
                self._judged, tasks.c.stream != "practice"
            )
            query = query.where(answers.c.answered_at.is_not(None), answers.c.shown_at.is_not(None))
            task: int | None = connection.scalar(query.order_by(answers.c.answered_at.desc()).limit(1))
        return task

    def undo(self, task: int) -> None:
        """Take back an answer or a skip, so that its task is the next one again."""
        with self._database.writing() as connection:
            labeler = self._at_work(connection)
            query = own_rows(labeler).where(tasks.c.id == task, self._judged, tasks.c.stream != "practice")
            row = connection.execute(query).first()
            if row is None or row.choice in (None, LAPSED):
                return
            if row.choice == SKIP and row.stream in HANDED_OUT and row.free < 1:
                # It stays a skip, but no longer stands in the way of undoing the answers before it.
                self._set(connection, labeler, task, answered_at=None)
            else:
                if held := self._held(connection, labeler):
                    mine = answers.c.labeler_id == labeler
                    connection.execute(answers.delete().where(mine, answers.c.task_id == held.id))
                    recount(connection, tasks.c.id == held.id)
                self._set(connection, labeler, task, choice=None, answered_at=None, shown_at=time.time())
                return
        raise ProdsimError("Someone else has taken the task that you skipped. Undo again to go further back.")

    def feedback(self, task: int) -> Task | None:
        """A practice task that this labeler has answered, with the expected answer; None for any other."""
        with self._database.reading() as connection:
            query = own_rows(labeler_id(connection, self.labeler)).where(
                tasks.c.id == task, tasks.c.stream == "practice"
            )
            found = read_tasks(
                connection, query.where(answers.c.choice.in_(CHOICES), tasks.c.ruling.is_not(None))
            )
        return found[0] if found else None

    def tally(self) -> Tally:
        with self._database.reading() as connection:
            done = answered_by_stream(connection, self.campaign, labeler_id(connection, self.labeler))
            team = count_verdicts(connection, self._judged & tasks.c.stream.in_(HANDED_OUT), SIDES)
        practised = done.pop("practice", 0)
        return Tally(sum(done.values()), practised, team)

    def tasks_ahead(self, most: int) -> int:
        """How many tasks this labeler could still be given, counted up to `most`."""
        with self._database.reading() as connection:
            query = unseen_tasks(self.campaign, labeler_id(connection, self.labeler))
            return len(connection.scalars(query.limit(most)).all())

    def _held(self, connection: Connection, labeler: int) -> Task | None:
        held = read_tasks(
            connection, own_rows(labeler).where(answers.c.choice.is_(None), self._judged).limit(1)
        )
        return held[0] if held else None

    def _at_work(self, connection: Connection) -> int:
        if not connection.scalar(sql.select(campaigns.c.is_open).where(campaigns.c.id == self.campaign.id)):
            raise ProdsimError(f"The campaign '{self.campaign.name}' is closed, and takes no more answers.")
        labeler = enrol(connection, self.labeler)
        if labeler.excluded:
            raise ProdsimError("Your lead has paused your labelling. Your answers are kept.")
        return int(labeler.id)

    @staticmethod
    def _set(connection: Connection, labeler: int, task: int, **values: object) -> None:
        mine = answers.update().where(answers.c.labeler_id == labeler, answers.c.task_id == task)
        connection.execute(mine.values(values))
        recount(connection, tasks.c.id == task)
        mark_changed(connection)
