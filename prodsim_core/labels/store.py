"""The labels of a workspace. They outlive its builds."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import sqlalchemy as sql

from prodsim_core.builds.build import Build
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.judges.questions import DEFAULT_ASK, Judge
from prodsim_core.labels.answers.consensus import count_verdicts, frame, read_consensus, read_frozen, verdicts
from prodsim_core.labels.answers.decisions import Decisions
from prodsim_core.labels.answers.examiner import Examiner
from prodsim_core.labels.answers.history import History
from prodsim_core.labels.answers.model_answers import ModelAnswers
from prodsim_core.labels.answers.model_labels import ModelLabels, ask_about, read_model_labels
from prodsim_core.labels.answers.pairs import PairAnswers
from prodsim_core.labels.answers.rated_queries import (
    NOT_ASKED,
    RATED,
    UNCLEAR,
    as_ratings,
    query_states,
    rating_tasks,
)
from prodsim_core.labels.campaigns import Campaign, Plan, insert_campaign, read_campaigns, update_campaign
from prodsim_core.labels.desk import Desk
from prodsim_core.labels.files.exports import answer_rows, with_test_sets
from prodsim_core.labels.files.imports import store_labels
from prodsim_core.labels.files.merger import Imported
from prodsim_core.labels.files.reader import read_labels
from prodsim_core.labels.oversight import Oversight
from prodsim_core.labels.storage.database import Database
from prodsim_core.labels.storage.records import campaign_id, in_campaign, mark_changed
from prodsim_core.labels.storage.schema import frozen, state, tasks, test_sets
from prodsim_core.labels.tasks.content import CLOSER, CONFLICT, GRADES, HANDED_OUT, PAIR, RATING, TRIPLET
from prodsim_core.labels.tasks.kinds import DECISIVE, TASK_KINDS, TaskKind
from prodsim_core.labels.tasks.supply import Supply
from prodsim_core.labels.tasks.views import Task
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.names import checked_name
from prodsim_core.runtime.progress import Progress, silent

_FIRST_BATCH = 16
_BATCH = 60
_LOW_STOCK = 12
# Counting takes longer as a campaign grows, so it is done less often.
_STALE_SECONDS_A_TRIPLET = 0.002


class LabelStore:
    """What people made for one catalog. Nothing is created before the first change.

    `location` is a SQLite file or a database URL. Each `partition` there is a store of its own, for another
    catalog. `findings_file` is where a workspace kept its decisions before the store did; they belong to
    the partition "". `current_build` gives the catalog in which an import looks up ids.
    """

    def __init__(
        self,
        location: Path | str,
        read_only: bool = False,
        partition: str = "",
        findings_file: Path | None = None,
        current_build: Callable[[], Build | None] = lambda: None,
    ) -> None:
        self._current_build = current_build
        self._database = Database(location, read_only, partition)
        self.decisions = Decisions(self._database, None if partition else findings_file)
        self.pairs = PairAnswers(self._database)
        self.model_answers = ModelAnswers(self._database)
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
        """One row for each answered triplet. Only where `verdict` is "closer" is the positive the closer one."""
        with self._database.reading() as connection:
            return read_consensus(connection, campaign, test_set)

    def campaigns(self) -> list[Campaign]:
        """Newest first."""
        with self._database.reading() as connection:
            return read_campaigns(connection)

    def campaign_names(self) -> list[str]:
        return [campaign.name for campaign in self.campaigns()]

    def start_campaign(self, name: str, plan: Plan | None = None) -> Campaign:
        """Open a campaign, by default for 1,000 triplets."""
        with self._database.writing() as connection:
            return insert_campaign(connection, name, plan or Plan(), True, time.time())

    def campaign(self, name: str) -> Campaign:
        with self._database.reading() as connection:
            key = campaign_id(connection, name)
            return next(campaign for campaign in read_campaigns(connection) if campaign.id == key)

    def kind_of(self, campaign: str | None = None, test_set: str | None = None) -> TaskKind:
        """The campaign's, or else the first kind that the test set holds, or else triplets."""
        if campaign is not None:
            return self.campaign(campaign).kind
        if test_set is None:
            return TASK_KINDS[TRIPLET]
        counts = self.test_sets().query("name == @test_set")
        return next((kind for kind in TASK_KINDS.values() if counts[kind.plural].any()), TASK_KINDS[TRIPLET])

    def change_campaign(self, campaign: Campaign | str, plan: Plan, is_open: bool | None = None) -> Campaign:
        """Only what differs from `campaign` as it was read is changed. The tasks made so far stay as they are."""
        was = self.campaign(campaign) if isinstance(campaign, str) else campaign
        with self._database.writing() as connection:
            return update_campaign(connection, was, plan, was.is_open if is_open is None else is_open)

    def labels_made(self, campaign: Campaign, exact: bool = True) -> int:
        """Toward the target. Unless `exact`, a large campaign's count may be some seconds old."""
        good_until, count = self._counts.get(campaign.id, (0.0, 0))
        if exact or time.monotonic() > good_until:
            handed_out = (tasks.c.campaign_id == campaign.id) & tasks.c.stream.in_(HANDED_OUT)
            with self._database.reading() as connection:
                if campaign.kind.has_query:
                    count = int(query_states(connection, campaign).isin((RATED, UNCLEAR)).sum())
                else:
                    count = count_verdicts(connection, handed_out, DECISIVE)
            self._counts[campaign.id] = time.monotonic() + count * _STALE_SECONDS_A_TRIPLET, count
        return count

    def desk(self, campaign: Campaign, labeler: str) -> Desk:
        """Where this person gets and answers the campaign's tasks."""
        return Desk(self._database, campaign, labeler)

    def history(self, labeler: str) -> History:
        """This person's answers in all campaigns."""
        return History(self._database, labeler)

    def oversight(self, campaign: Campaign | None = None) -> Oversight:
        """A lead's view of one campaign, or of all labels."""
        return Oversight(self._database, campaign)

    def examiner(
        self, judge: Judge | None, ask: int | None = None, progress: Progress = silent
    ) -> Examiner | None:
        """What puts at most `ask` questions to the judge, if there is one. Pairs follow the newest pair campaign's
        guidelines.
        """
        if judge is None:
            if ask:
                raise ProdsimError("There is nobody to ask. Name a judge too.")
            return None
        if not callable(judge):
            raise ProdsimError(
                "A judge is a ChatJudge(model, url=...), or a function from a Question to an answer."
            )
        if ask is not None and ask < 0:
            raise ProdsimError("The number of questions cannot be negative.")
        require_writable(self._database.read_only)
        own = (campaign.plan.guidelines for campaign in self.campaigns() if campaign.plan.kind == PAIR)
        guidelines = next(own, TASK_KINDS[PAIR].guidelines)
        return Examiner(judge, DEFAULT_ASK if ask is None else ask, self.model_answers, guidelines, progress)

    def ask(
        self, campaign: str, judge: Judge, ask: int | None = None, progress: Progress = silent
    ) -> ModelLabels:
        """Have the judge answer a few checks and the campaign's first tasks, `ask` in all, under its guidelines."""
        examiner, build = self.examiner(judge, ask, progress), self._current_build()
        if examiner is None or build is None:
            raise ProdsimError("Asking needs a judge, and a build to make the tasks from.")
        return ask_about(self._database, self.campaign(campaign), build, examiner, progress)

    def model_labels(self, campaign: str) -> dict[str, ModelLabels]:
        """By the name of each model that has answered the campaign, under its latest prompt; the latest model first.

        The last entry, "", is of people alone.
        """
        return read_model_labels(self._database, self.campaign(campaign))

    def supply(self, campaign: Campaign, build: Build, most: int = _BATCH, seed: int | None = None) -> int:
        """Make up to `most` more tasks, and the checks that go with them. Gives how many are new."""
        require_writable(self._database.read_only)
        return Supply(self._database, campaign, build, seed).for_people(most)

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
        """Newest first: `name, triplets, pairs, ratings, created_at`."""
        counts = (
            sql.func.count().filter(frozen.c.choice.in_(kind.decisive)).label(kind.plural)
            for kind in TASK_KINDS.values()
        )
        query = sql.select(test_sets.c.name, *counts, test_sets.c.created_at).join(frozen)
        with self._database.reading() as connection:
            listed = frame(connection, query.group_by(*test_sets.c).order_by(test_sets.c.id.desc()))
        return listed.assign(created_at=pd.to_datetime(listed["created_at"], unit="s", utc=True))

    def freeze(self, name: str, campaign: str | None = None) -> int:
        """Keep today's verdicts, without open conflicts and half-rated searches, as a test set. Gives its size."""
        name = checked_name(name, "test set")
        with self._database.writing() as connection:
            if connection.scalar(test_sets.select().where(test_sets.c.name == name)):
                raise ProdsimError(f"The test set '{name}' exists and never changes. Choose another name.")
            which = in_campaign(connection, campaign)
            rated = rating_tasks(connection, which)
            unfinished = rated.loc[~rated["state"].isin((RATED, NOT_ASKED)), "task"].tolist()
            which &= tasks.c.id.not_in(
                sql.bindparam("unfinished", unfinished, expanding=True, literal_execute=True)
            )
            if not (size := count_verdicts(connection, which, DECISIVE)):
                raise ProdsimError(
                    "There are no labels to freeze yet. A search counts once it is rated whole."
                )
            new = test_sets.insert().values(name=name, created_at=time.time()).returning(test_sets.c.id)
            found = verdicts(which)
            rows = sql.select(sql.literal(connection.scalar(new)), found).where(found.c.choice != CONFLICT)
            connection.execute(
                frozen.insert().from_select(["test_set_id", "task_id", "choice", "answers"], rows)
            )
            mark_changed(connection)
        return size

    def frozen_triplets(self) -> pd.DataFrame:
        """The rows of all test sets, as `consensus` gives them. Nothing may be tuned on these."""
        with self._database.reading() as connection:
            return read_frozen(connection)

    def export_consensus(self, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """One row for each triplet that has a closer side."""
        with self._database.reading() as connection:
            rows = read_consensus(connection, campaign, test_set, keep_side=True)
            return with_test_sets(connection, rows[rows.pop("verdict") == CLOSER])

    def export_pairs(self, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """One row for each pair that is the same product or a different one."""
        settled = self.pairs.settled(campaign, test_set)
        with self._database.reading() as connection:
            return with_test_sets(connection, settled)

    def ratings(
        self, campaign: str | None = None, test_set: str | None = None, frozen: bool = False
    ) -> pd.DataFrame:
        """`query, id, relevance, title, finished`, as `evaluate` takes them: it scores the searches that are finished.

        With `frozen`, only those in a test set.
        """
        with self._database.reading() as connection:
            rows = read_consensus(connection, campaign, test_set, RATING)
            states = rating_tasks(connection, in_campaign(connection, campaign)).set_index("task")["state"]
        rows = rows[rows["verdict"].isin(GRADES) & (rows["frozen"] | (not frozen))]
        finished = (rows["task"].map(states) == RATED) | (test_set is not None)
        return as_ratings(rows, rows["verdict"]).assign(finished=finished).reset_index(drop=True)

    def export_answers(self, campaign: str | None = None) -> pd.DataFrame:
        """The complete export: one row an answer, with all else that people made in the last column."""
        decided, of_models = (
            (self.decisions.rows(), self.model_answers.rows()) if campaign is None else ([], [])
        )
        with self._database.reading() as connection:
            return answer_rows(connection, campaign, decided, of_models)

    def export(self, kind: str, campaign: str | None = None, test_set: str | None = None) -> pd.DataFrame:
        """The settled labels of one kind of task."""
        return {TRIPLET: self.export_consensus, PAIR: self.export_pairs, RATING: self.ratings}[kind](
            campaign, test_set
        )

    def import_file(self, path: TableSource) -> Imported:
        """Add the labels in a file or a DataFrame: all of them or, if a row is bad, none."""
        require_writable(self._database.read_only)
        try:
            file = read_labels(path, self._current_build())
            if file.rows.empty and not file.records:
                raise ProdsimError("No row has an anchor, a positive and a negative, or any other label.")
            with self._database.writing() as connection:
                return store_labels(connection, file)
        except ProdsimError as error:
            raise ProdsimError(f"{error} Nothing was imported.") from None
