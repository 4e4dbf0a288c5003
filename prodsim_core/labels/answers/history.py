"""One labeler's answers in all campaigns, and the triplets that they put together themselves."""

import time

import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.storage.database import Database
from prodsim_core.labels.storage.records import at_work, labeler_id, mark_changed, store_tasks
from prodsim_core.labels.storage.schema import answers, campaigns, tasks
from prodsim_core.labels.tasks.assignment import change, forget
from prodsim_core.labels.tasks.content import LAPSED, REVIEW, VOLUNTEERED, TaskContent
from prodsim_core.labels.tasks.kinds import CHOICES
from prodsim_core.labels.tasks.views import OWN_ROWS, Task, as_tasks, choice_of
from prodsim_core.runtime.errors import ProdsimError

_CLOSED = sql.select(campaigns.c.id).where(~campaigns.c.is_open)
_CHANGEABLE = OWN_ROWS.where(
    answers.c.choice.in_(CHOICES),
    tasks.c.stream != "practice",
    tasks.c.campaign_id.is_(None) | tasks.c.campaign_id.not_in(_CLOSED),
)


class History:
    """What one labeler has answered, to look over and correct."""

    def __init__(self, database: Database, labeler: str) -> None:
        self.labeler = labeler
        self._database = database

    def latest(self, count: int, after: int = 0) -> list[Task]:
        """Newest first, without what can no longer be changed: practice, and closed campaigns."""
        with self._database.reading() as connection:
            newest = answers.c.answered_at.desc().nulls_last(), tasks.c.id.desc()
            query = _CHANGEABLE.order_by(*newest).offset(after).limit(count)
            rows = connection.execute(query, {"labeler": labeler_id(connection, self.labeler)})
            return as_tasks(connection, rows.all())

    def unfinished_campaign(self) -> str | None:
        """The open campaign whose task this labeler was shown last, if they have yet to answer it."""
        query = (
            sql.select(campaigns.c.name, answers.c.choice)
            .select_from(answers.join(tasks).join(campaigns))
            .where(campaigns.c.is_open, answers.c.shown_at.is_not(None))
            .order_by(answers.c.shown_at.desc())
            .limit(1)
        )
        with self._database.reading() as connection:
            own = answers.c.labeler_id == labeler_id(connection, self.labeler)
            last = connection.execute(query.where(own)).first()
        return last.name if last and last.choice in (None, LAPSED) else None

    def add(self, triplet: TaskContent, campaign: Campaign | None = None) -> None:
        """Say that the first candidate is closer. It replaces this labeler's earlier word on the same three."""
        triplet.check()
        with self._database.writing() as connection:
            labeler = at_work(connection, self.labeler).id
            [task] = store_tasks(connection, [triplet], campaign.id if campaign else None)
            put_answer(connection, labeler, task, triplet.as_stored("first"))

    def correct(self, task: int, button: str | None) -> None:
        """Change an answer. None withdraws a triplet of the labeler's own making."""
        with self._database.writing() as connection:
            labeler = at_work(connection, self.labeler).id
            row = connection.execute(_CHANGEABLE.where(tasks.c.id == task), {"labeler": labeler}).first()
            if row is None:
                raise ProdsimError("That answer can no longer be changed.")
            if button is not None:
                change(connection, labeler, task, choice=choice_of(button, row))
            elif row.stream in VOLUNTEERED:
                put_answer(connection, labeler, task, None)
            if row.stream == REVIEW:
                connection.execute(own_ruling(task, self.labeler).values(ruling=None, ruled_by=None))


def put_answer(connection: Connection, labeler: int, task: int, choice: str | None) -> None:
    """Replace or withdraw an answer to a task that is not handed out."""
    forget(connection, labeler, task)
    if choice:
        row = {"task_id": task, "labeler_id": labeler, "choice": choice, "answered_at": time.time()}
        connection.execute(answers.insert(), row)
    mark_changed(connection)


def own_ruling(task: int, name: str) -> sql.Update:
    return tasks.update().where(tasks.c.id == task, sql.func.lower(tasks.c.ruled_by) == sql.func.lower(name))
