"""Tasks are made into a reserve, and handed out from it just ahead of the labelers until the target is in reach.

A model also answers the reserve. People take it in the order in which it was drawn, so theirs are a random few.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.builds.build import Build
from prodsim_core.labels.answers.consensus import count_verdicts
from prodsim_core.labels.answers.rated_queries import in_asking_order, rating_tasks
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.storage.database import Database
from prodsim_core.labels.storage.records import IN_RESERVE, rule_unless_ruled, store_tasks
from prodsim_core.labels.storage.schema import tasks
from prodsim_core.labels.tasks.content import CHECKS, DERIVED, HANDED_OUT, REPRESENTATIVE, TaskContent
from prodsim_core.labels.tasks.kinds import INDECISIVE
from prodsim_core.labels.tasks.triplets import Slot, families
from prodsim_core.runtime.progress import Progress

_MOST_DERIVED_GOLD = 50
_FEWEST_AT_ONCE, _MADE_AT_ONCE = 16, 300
_HAND_OUT = tasks.update().where(tasks.c.id == sql.bindparam("task"))


class Supply:
    def __init__(self, database: Database, campaign: Campaign, build: Build, seed: int | None = None) -> None:
        self._database, self._campaign, self._build = database, campaign, build
        self._plan = campaign.plan
        self._random = np.random.default_rng(seed)
        self._own = tasks.c.campaign_id == campaign.id
        self._asked = self._own & tasks.c.stream.in_(HANDED_OUT)

    def for_people(self, most: int) -> int:
        """Hand out up to `most` more, or the searches that they begin. Gives how many, new checks included."""
        with self._database.reading() as connection:
            ready, room = self._due(connection, most)
            in_use = self._count(connection, self._asked & ~IN_RESERVE)
        made = self._draw(room)
        gold = min(math.ceil(self._plan.gold_share * (in_use + len(ready) + len(made))), _MOST_DERIVED_GOLD)
        checks = self._draw_checks(practice=self._plan.practice, gold=gold)
        if not (ready or made or checks):
            return 0
        with self._database.writing() as connection:
            new_checks = self._store(connection, [*made, *checks])
            # Another server may have handed out some meanwhile.
            due, _ = self._due(connection, most)
            first = self._count(connection, self._asked & ~IN_RESERVE)
            for number, task in enumerate(due, first):
                cap = self._plan.people_a_task if _is_due(self._plan.overlap_share, number) else 1
                connection.execute(_HAND_OUT, {"task": task, "wanted": cap, "free": cap})
        return len(due) + new_checks

    def for_a_model(self, count: int, checks: int, progress: Progress) -> None:
        """Have that many representative tasks and gold checks, as far as the catalog gives them."""
        made, before = self._draw_checks(gold=checks), -1
        while True:
            with self._database.writing() as connection:
                self._store(connection, made)
                there = self._count(connection, self._own & (tasks.c.stream == REPRESENTATIVE))
            if there >= count or there == before:
                return
            progress("Making tasks", there / count)
            made, before = self._draw(min(max(count - there, _FEWEST_AT_ONCE), _MADE_AT_ONCE)), there

    def _due(self, connection: Connection, most: int) -> tuple[list[int], int]:
        """The tasks in reserve to hand out next, and for how many more there is room."""
        if self._campaign.kind.has_query:
            return self._due_searches(connection, most)
        hopeful = self._count(connection, self._asked & ~IN_RESERVE)
        hopeful -= count_verdicts(connection, self._asked, INDECISIVE)
        room = max(min(most, self._plan.target - hopeful), 0)
        oldest = sql.select(tasks.c.id).where(self._asked & IN_RESERVE).order_by(tasks.c.id).limit(room)
        ready = list(connection.scalars(oldest))
        return ready, room - len(ready)

    def _due_searches(self, connection: Connection, most: int) -> tuple[list[int], int]:
        made = rating_tasks(connection, self._own)
        begun = set(made.loc[~made["in_reserve"], "query"])
        ready: list[int] = []
        for query, own in made[made["in_reserve"]].groupby("query", sort=False)["task"]:
            may_begin = len(ready) < most and len(begun) < self._plan.target and query in self._plan.queries
            if query in begun or may_begin:
                begun.add(query)
                ready += own.tolist()
        return ready, max(most - len(ready), 0) if len(begun) < self._plan.target else 0

    def _draw(self, count: int) -> list[TaskContent]:
        if not count:
            return []
        if self._campaign.kind.has_query:
            return self._draw_searches(count)
        kinds = tasks.c.stream, tasks.c.no_shared_word
        with self._database.reading() as connection:
            rows = connection.execute(
                sql.select(*kinds, sql.func.count()).where(self._asked).group_by(*kinds)
            )
            made = Counter({(stream, kind): number for stream, kind, number in rows})
        share = self._plan.disagreement_share if len(families(self._build.methods)) > 1 else 0
        slots = []
        for number in range(made.total(), made.total() + count):
            stream = "disagreement" if _is_due(share, number) else REPRESENTATIVE
            kind = _is_due(self._plan.no_shared_word_share, made[stream, True] + made[stream, False])
            slots.append(Slot(stream, kind, made[stream, kind]))
            made[stream, kind] += 1
        return self._generate(slots)

    def _draw_searches(self, count: int) -> list[TaskContent]:
        with self._database.reading() as connection:
            pooled = rating_tasks(connection, self._own)["query"].unique().tolist()
        made: list[TaskContent] = []
        for query in in_asking_order(self._campaign):
            if query not in pooled and len(made) < count:
                made += self._generate([Slot(REPRESENTATIVE, False, 0, query)])
        # The last one again, since a campaign that was planned in ratings may have stopped in the middle of it.
        return self._generate([Slot(REPRESENTATIVE, False, 0, query) for query in pooled[-1:]]) + made

    def _draw_checks(self, **wanted: int) -> list[TaskContent]:
        """A retired check does not count."""
        with self._database.reading() as connection:
            in_use = self._own & tasks.c.ruling.is_not(None)
            there = {
                stream: self._count(connection, in_use & (tasks.c.stream == stream)) for stream in wanted
            }
        return self._generate(
            [
                Slot(stream, False, number)
                for stream in wanted
                for number in range(there[stream], wanted[stream])
            ]
        )

    def _generate(self, slots: Sequence[Slot]) -> list[TaskContent]:
        return self._campaign.kind.generate(self._build, slots, self._random) if slots else []

    def _store(self, connection: Connection, contents: Sequence[TaskContent]) -> int:
        """Gives the number of new checks."""
        newest = connection.scalar(sql.select(sql.func.max(tasks.c.id))) or 0
        known = {
            task: (content.as_stored(content.expected), DERIVED)
            for task, content in zip(
                store_tasks(connection, contents, self._campaign.id), contents, strict=True
            )
            if content.stream in CHECKS
        }
        rule_unless_ruled(connection, known)
        return sum(task > newest for task in known)

    @staticmethod
    def _count(connection: Connection, which: sql.ColumnElement[bool]) -> int:
        return connection.scalar(sql.select(sql.func.count()).select_from(tasks).where(which)) or 0


def _is_due(share: float, number: int) -> bool:
    """True for that share of any run of numbers, at even steps."""
    return math.floor(share * (number + 1) + 0.5) > math.floor(share * number + 0.5)
