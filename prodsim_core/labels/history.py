"""One labeler's answers in all campaigns, and the triplets that they put together themselves."""

import time

import sqlalchemy as sql

from prodsim_core.errors import ProdsimError
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.database import Database
from prodsim_core.labels.records import enrol, labeler_id, mark_changed, store_tasks
from prodsim_core.labels.schema import answers, campaigns, tasks
from prodsim_core.labels.triplets import CHOICES, VOLUNTEERED, Triplet
from prodsim_core.labels.views import Task, choice_of, own_rows, read_tasks

_CLOSED = sql.select(campaigns.c.id).where(~campaigns.c.is_open)
_CHANGEABLE = (
    answers.c.choice.in_(CHOICES),
    tasks.c.stream != "practice",
    tasks.c.campaign_id.is_(None) | tasks.c.campaign_id.not_in(_CLOSED),
)


class History:
    def __init__(self, database: Database, labeler: str) -> None:
        self.labeler = labeler
        self._database = database

    def latest(self, count: int, after: int = 0) -> list[Task]:
        """Newest first, without what can no longer be changed: practice, and closed campaigns."""
        with self._database.reading() as connection:
            query = own_rows(labeler_id(connection, self.labeler)).where(*_CHANGEABLE)
            newest = answers.c.answered_at.desc().nulls_last(), tasks.c.id.desc()
            return read_tasks(connection, query.order_by(*newest).offset(after).limit(count))

    def add(self, triplet: Triplet, campaign: Campaign | None = None) -> None:
        """Say that the first candidate is closer. It replaces this labeler's earlier word on the same three."""
        triplet.check()
        with self._database.writing() as connection:
            labeler = enrol(connection, self.labeler).id
            [task] = store_tasks(connection, [triplet], campaign.id if campaign else None)
            connection.execute(
                answers.delete().where(answers.c.task_id == task, answers.c.labeler_id == labeler)
            )
            row = {"choice": triplet.as_stored("first"), "answered_at": time.time()}
            connection.execute(answers.insert().values(task_id=task, labeler_id=labeler, **row))
            mark_changed(connection)

    def correct(self, task: int, button: str | None) -> None:
        """Change an answer. None withdraws a triplet of the labeler's own making."""
        with self._database.writing() as connection:
            labeler = labeler_id(connection, self.labeler)
            row = connection.execute(own_rows(labeler).where(tasks.c.id == task, *_CHANGEABLE)).first()
            if row is None:
                raise ProdsimError("That answer can no longer be changed.")
            mine = answers.c.task_id == task, answers.c.labeler_id == labeler
            if button is not None:
                connection.execute(
                    answers.update().where(*mine).values(choice=choice_of(button, row.left_side))
                )
            elif row.stream in VOLUNTEERED:
                connection.execute(answers.delete().where(*mine))
            mark_changed(connection)
