"""The labels of a workspace. They outlive its builds."""

import time
from pathlib import Path

import pandas as pd
import sqlalchemy as sql

from prodsim_core.errors import ProdsimError
from prodsim_core.labels.consensus import frame, in_campaign, read_answers, read_consensus, verdicts
from prodsim_core.labels.database import Database
from prodsim_core.labels.records import checked_name, enrol, insert_new, mark_changed, store_tasks
from prodsim_core.labels.schema import answers, campaigns, frozen, state, test_sets
from prodsim_core.labels.triplets import CONFLICT, ROLES, Triplet, products_of, snapshots


class LabelStore:
    """`location` is a SQLite file or a database URL. Nothing is created before the first change."""

    def __init__(self, location: Path | str, read_only: bool = False) -> None:
        self._database = Database(location, read_only)

    def revision(self) -> str:
        """Differs whenever `consensus` may; "" while there is no store."""
        with self._database.reading() as connection:
            row = connection.execute(state.select()).first()
        return f"{row.identity}-{row.revision}" if row else ""

    def consensus(self, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """One row for each answered task. Only where `verdict` is "closer" is the positive the closer one."""
        with self._database.reading() as connection:
            return read_consensus(connection, campaign, test_set)

    def campaign_names(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(sql.select(campaigns.c.name).order_by(campaigns.c.id.desc())))

    def test_sets(self) -> pd.DataFrame:
        """Newest first: `name, triplets, created_at`."""
        query = sql.select(test_sets.c.name, sql.func.count().label("triplets"), test_sets.c.created_at)
        query = query.join(frozen).group_by(*test_sets.c).order_by(test_sets.c.id.desc())
        with self._database.reading() as connection:
            listed = frame(connection, query)
        return listed.assign(created_at=pd.to_datetime(listed["created_at"], unit="s", utc=True))

    def freeze(self, name: str, campaign: str | None = None) -> int:
        """Keep today's verdicts, without the open conflicts, as a test set that never changes. Gives its size."""
        name = checked_name(name, "test set")
        with self._database.writing() as connection:
            if connection.scalar(test_sets.select().where(test_sets.c.name == name)):
                raise ProdsimError(f"The test set '{name}' exists and never changes. Choose another name.")
            rows = verdicts(read_answers(connection, in_campaign(connection, campaign)))
            rows = rows[rows["choice"] != CONFLICT].rename(columns={"task": "task_id"})
            if rows.empty:
                raise ProdsimError("There are no verdicts to freeze yet.")
            new = test_sets.insert().values(name=name, created_at=time.time()).returning(test_sets.c.id)
            insert_new(connection, frozen, rows.assign(test_set_id=connection.scalar(new)).to_dict("records"))
            mark_changed(connection)
        return len(rows)

    def add_triplets(self, triplets: pd.DataFrame) -> None:
        table = triplets.reset_index(drop=True)
        defaults = {"stream": "imported", "source": "", "verdict": "closer", "labeler": "imported"}
        table = table.assign(**{name: value for name, value in defaults.items() if name not in table})
        sides = [snapshots(products_of(table, role)) for role in ROLES]
        with self._database.writing() as connection:
            stored = store_tasks(
                connection, list(map(Triplet, *sides, table["stream"], table["source"])), None
            )
            rows = [
                {
                    "task_id": task.id,
                    "labeler_id": enrol(connection, name).id,
                    "choice": task.as_stored(choice),
                }
                for task, name, choice in zip(
                    stored, table["labeler"], table["verdict"].replace("closer", "first"), strict=True
                )
            ]
            insert_new(connection, answers, rows)
            mark_changed(connection)
