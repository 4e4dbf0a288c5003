"""One labeler's answers in all campaigns, and the triplets that they put together themselves."""

import time

import sqlalchemy as sql

from prodsim_core.labels.assignment import change, forget
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.database import Database
from prodsim_core.labels.records import enrol, labeler_id, mark_changed, store_tasks
from prodsim_core.labels.schema import answers, campaigns, tasks
from prodsim_core.labels.triplets import CHOICES, VOLUNTEERED, Triplet
from prodsim_core.labels.views import OWN_ROWS, Task, as_tasks, choice_of
from prodsim_core.runtime.errors import ProdsimError

_CLOSED = sql.select(campaigns.c.id).where(~campaigns.c.is_open)
_CHANGEABLE = OWN_ROWS.where(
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
            newest = answers.c.answered_at.desc().nulls_last(), tasks.c.id.desc()
            query = _CHANGEABLE.order_by(*newest).offset(after).limit(count)
            rows = connection.execute(query, {"labeler": labeler_id(connection, self.labeler)})
            return as_tasks(connection, rows.all())

    def add(self, triplet: Triplet, campaign: Campaign | None = None) -> None:
        """Say that the first candidate is closer. It replaces this labeler's earlier word on the same three."""
        triplet.check()
        with self._database.writing() as connection:
            labeler = enrol(connection, self.labeler).id
            [task] = store_tasks(connection, [triplet], campaign.id if campaign else None)
            forget(connection, labeler, task)
            row = {"choice": triplet.as_stored("first"), "answered_at": time.time()}
            connection.execute(answers.insert().values(task_id=task, labeler_id=labeler, **row))
            mark_changed(connection)

    def correct(self, task: int, button: str | None) -> None:
        """Change an answer. None withdraws a triplet of the labeler's own making."""
        with self._database.writing() as connection:
            labeler = labeler_id(connection, self.labeler)
            row = connection.execute(_CHANGEABLE.where(tasks.c.id == task), {"labeler": labeler}).first()
            if row is None:
                raise ProdsimError("That answer can no longer be changed.")
            if button is not None:
                change(connection, labeler, task, choice=choice_of(button, row.left_side))
            elif row.stream in VOLUNTEERED:
                forget(connection, labeler, task)
                mark_changed(connection)
