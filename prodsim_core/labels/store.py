"""The labels of a workspace. They outlive its builds."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import sqlalchemy as sql

from prodsim_core.builds.build import Build
from prodsim_core.labels.campaigns import Campaign, Plan, insert_campaign, read_campaigns
from prodsim_core.labels.consensus import count_verdicts, frame, read_consensus, verdicts
from prodsim_core.labels.database import Database
from prodsim_core.labels.decisions import Decisions
from prodsim_core.labels.desk import Desk
from prodsim_core.labels.exporting import answer_rows, consensus_rows
from prodsim_core.labels.history import History
from prodsim_core.labels.importing import Imported, store_labels
from prodsim_core.labels.label_files import Label, parse_labels, read_labels
from prodsim_core.labels.oversight import Oversight
from prodsim_core.labels.records import campaign_id, checked_name, in_campaign, mark_changed
from prodsim_core.labels.schema import campaigns, frozen, state, tasks, test_sets
from prodsim_core.labels.supply import supply_tasks
from prodsim_core.labels.triplets import CONFLICT, HANDED_OUT, SIDES
from prodsim_core.labels.views import Task
from prodsim_core.runtime.errors import ProdsimError, require_writable

_FIRST_BATCH = 16
_BATCH = 60
_LOW_STOCK = 12
# Counting takes longer as a campaign grows, so it is done less often.
_STALE_SECONDS_A_TRIPLET = 0.002


class LabelStore:
    """What people made for one catalog. Nothing is created before the first change.

    `location` is a SQLite file or a database URL. Each `partition` there is a store of its own, for another
    catalog. `findings_file` is where a workspace kept its decisions before the store did; they belong to
    the partition "".
    """

    def __init__(
        self,
        location: Path | str,
        read_only: bool = False,
        partition: str = "",
        findings_file: Path | None = None,
    ) -> None:
        self._database = Database(location, read_only, partition)
        self.decisions = Decisions(self._database, None if partition else findings_file)
        self._supplier = ThreadPoolExecutor(1, "label-supply")
        self._counts: dict[int, tuple[float, int]] = {}

    def close(self) -> None:
        """Wait for the tasks being made, and hang up on the database."""
        self._supplier.shutdown(cancel_futures=True)
        self._database.close()

    def revision(self) -> str:
        """Differs whenever `consensus` may; "" while there is no store."""
        with self._database.reading() as connection:
            row = connection.execute(state.select()).first()
        return f"{row.identity}-{row.revision}" if row else ""

    def consensus(self, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """One row for each answered task. Only where `verdict` is "closer" is the positive the closer one."""
        with self._database.reading() as connection:
            return read_consensus(connection, campaign, test_set)

    def campaigns(self) -> list[Campaign]:
        """Newest first."""
        with self._database.reading() as connection:
            return read_campaigns(connection)

    def campaign_names(self) -> list[str]:
        return [campaign.name for campaign in self.campaigns()]

    def start_campaign(self, name: str, plan: Plan | None = None) -> Campaign:
        with self._database.writing() as connection:
            return insert_campaign(connection, name, plan or Plan(), is_open=True)

    def change_campaign(self, name: str, plan: Plan, is_open: bool = True) -> Campaign:
        """The tasks made so far stay as they are."""
        with self._database.writing() as connection:
            key = campaign_id(connection, name)
            changed = {"plan": plan.model_dump_json(), "is_open": is_open}
            connection.execute(campaigns.update().where(campaigns.c.id == key).values(changed))
        return Campaign(key, name, plan, is_open)

    def triplets_made(self, campaign: Campaign, exact: bool = True) -> int:
        """Toward the target. Unless `exact`, a large campaign's count may be some seconds old."""
        good_until, count = self._counts.get(campaign.id, (0.0, 0))
        if exact or time.monotonic() > good_until:
            handed_out = (tasks.c.campaign_id == campaign.id) & tasks.c.stream.in_(HANDED_OUT)
            with self._database.reading() as connection:
                count = count_verdicts(connection, handed_out, SIDES)
            self._counts[campaign.id] = time.monotonic() + count * _STALE_SECONDS_A_TRIPLET, count
        return count

    def desk(self, campaign: Campaign, labeler: str) -> Desk:
        return Desk(self._database, campaign, labeler)

    def history(self, labeler: str) -> History:
        return History(self._database, labeler)

    def oversight(self, campaign: Campaign | None = None) -> Oversight:
        return Oversight(self._database, campaign)

    def supply(self, campaign: Campaign, build: Build, most: int = _BATCH, seed: int | None = None) -> int:
        """Make up to `most` more tasks, and the checks that go with them. Gives how many are new."""
        require_writable(self._database.read_only)
        return supply_tasks(self._database, campaign, build, most, seed)

    def next_task(self, desk: Desk, build: Build) -> Task | None:
        """As `desk.next_task`, with new tasks made in the background before they are needed."""
        while (task := desk.next_task(skipped_too=False)) is None:
            if not self._supplier.submit(self._restock, desk, build, _FIRST_BATCH).result():
                return desk.next_task()
        self._supplier.submit(self._restock, desk, build, _BATCH)
        return task

    def _restock(self, desk: Desk, build: Build, most: int) -> bool:
        """Whether there may be a task for this labeler now."""
        ahead = desk.tasks_ahead(_LOW_STOCK)
        return bool((ahead < _LOW_STOCK and self.supply(desk.campaign, build, most)) or ahead)

    def test_sets(self) -> pd.DataFrame:
        """Newest first: `name, triplets, created_at`."""
        with_a_side = sql.func.count().filter(frozen.c.choice.in_(SIDES)).label("triplets")
        query = sql.select(test_sets.c.name, with_a_side, test_sets.c.created_at).join(frozen)
        with self._database.reading() as connection:
            listed = frame(connection, query.group_by(*test_sets.c).order_by(test_sets.c.id.desc()))
        return listed.assign(created_at=pd.to_datetime(listed["created_at"], unit="s", utc=True))

    def freeze(self, name: str, campaign: str | None = None) -> int:
        """Keep today's verdicts, without the open conflicts, as a test set that never changes. Gives its triplets."""
        name = checked_name(name, "test set")
        with self._database.writing() as connection:
            if connection.scalar(test_sets.select().where(test_sets.c.name == name)):
                raise ProdsimError(f"The test set '{name}' exists and never changes. Choose another name.")
            which = in_campaign(connection, campaign)
            if not (triplets := count_verdicts(connection, which, SIDES)):
                raise ProdsimError("There are no triplets to freeze yet.")
            new = test_sets.insert().values(name=name, created_at=time.time()).returning(test_sets.c.id)
            found = verdicts(which)
            rows = sql.select(sql.literal(connection.scalar(new)), found).where(found.c.choice != CONFLICT)
            connection.execute(
                frozen.insert().from_select(["test_set_id", "task_id", "choice", "answers"], rows)
            )
            mark_changed(connection)
        return triplets

    def export_consensus(self, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """One row for each task that has a closer side."""
        return consensus_rows(self.consensus(campaign, test_set))

    def export_answers(self, campaign: str | None = None) -> pd.DataFrame:
        """One row for each answer but skips; `verdict` says whether it chose a side."""
        with self._database.reading() as connection:
            return answer_rows(connection, campaign)

    def import_file(self, path: str | Path) -> Imported:
        """All of the file or, if a row is bad, none of it."""
        return self._import(read_labels(Path(path)))

    def add_triplets(self, triplets: pd.DataFrame) -> Imported:
        """As `import_file`, for a table with the same columns."""
        return self._import(parse_labels(triplets, "row"))

    def _import(self, labels: list[Label]) -> Imported:
        if not labels:
            raise ProdsimError(
                "There is no label to import: no row has an anchor, a positive and a negative."
            )
        with self._database.writing() as connection:
            return store_labels(connection, labels)
