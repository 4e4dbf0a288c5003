"""Tasks are made a batch at a time, just ahead of the labelers, until the target is in reach."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.builds.build import Build
from prodsim_core.labels.campaigns import Campaign, Plan
from prodsim_core.labels.consensus import count_verdicts
from prodsim_core.labels.database import Database
from prodsim_core.labels.generation import Slot, families
from prodsim_core.labels.kinds import INDECISIVE
from prodsim_core.labels.records import rule_unless_ruled, store_tasks, unstored
from prodsim_core.labels.schema import tasks
from prodsim_core.labels.triplets import CHECKS, DERIVED, HANDED_OUT

_MOST_DERIVED_GOLD = 50


@dataclass(frozen=True)
class _Stock:
    made: Counter[tuple[str, bool]]
    """By stream and by whether the titles share no word. A retired check does not count."""
    missing: int

    def count(self, *streams: str) -> int:
        return sum(number for (stream, _), number in self.made.items() if stream in streams)


def supply_tasks(
    database: Database, campaign: Campaign, build: Build, most: int, seed: int | None = None
) -> int:
    """Gives the number of new tasks, checks included."""
    with database.reading() as connection:
        stock = _stock(connection, campaign)
    slots = _task_slots(campaign.plan, stock, min(most, stock.missing), len(families(build)) > 1)
    slots += _check_slots(campaign.plan, stock, len(slots))
    if not slots:
        return 0
    made = campaign.kind.generate(build, slots, np.random.default_rng(seed))
    with database.writing() as connection:
        # Another server may have supplied some meanwhile.
        stock = _stock(connection, campaign)
        fresh = unstored(
            connection, [content for content in made if content.stream in HANDED_OUT], campaign.id
        )
        handed_out = fresh[: min(stock.missing, most)]
        share, first = campaign.plan.overlap_share, stock.count(*HANDED_OUT)
        caps = [
            campaign.plan.people_a_task if _is_due(share, number) else 1
            for number in range(first, first + len(handed_out))
        ]
        newest = connection.scalar(sql.select(sql.func.max(tasks.c.id))) or 0
        ids = store_tasks(connection, handed_out, campaign.id, caps)
        checks = [content for content in made if content.stream in CHECKS]
        check_ids = store_tasks(connection, checks, campaign.id)
        known = {
            task: (check.as_stored(check.expected), DERIVED)
            for task, check in zip(check_ids, checks, strict=True)
        }
        rule_unless_ruled(connection, known)
    return sum(task > newest for task in {*ids, *check_ids})


def _stock(connection: Connection, campaign: Campaign) -> _Stock:
    own = tasks.c.campaign_id == campaign.id
    handed_out = own & tasks.c.stream.in_(HANDED_OUT)
    kinds = tasks.c.stream, tasks.c.no_shared_word
    in_use = handed_out | (own & tasks.c.ruling.is_not(None))
    rows = connection.execute(sql.select(*kinds, sql.func.count()).where(in_use).group_by(*kinds))
    made = Counter({(stream, kind): number for stream, kind, number in rows})
    hopeful = _Stock(made, 0).count(*HANDED_OUT) - count_verdicts(connection, handed_out, INDECISIVE)
    return _Stock(made, max(campaign.plan.target - hopeful, 0))


def _task_slots(plan: Plan, stock: _Stock, count: int, methods_can_disagree: bool) -> list[Slot]:
    made, slots = stock.made.copy(), []
    first = stock.count(*HANDED_OUT)
    for number in range(first, first + count):
        disagreement = methods_can_disagree and _is_due(plan.disagreement_share, number)
        stream = "disagreement" if disagreement else "representative"
        kind = _is_due(plan.no_shared_word_share, made[stream, True] + made[stream, False])
        slots.append(Slot(stream, kind, number if plan.queries else made[stream, kind], plan.queries))
        made[stream, kind] += 1
    return slots


def _check_slots(plan: Plan, stock: _Stock, new_tasks: int) -> list[Slot]:
    gold = min(math.ceil(plan.gold_share * (stock.count(*HANDED_OUT) + new_tasks)), _MOST_DERIVED_GOLD)
    return [
        Slot(stream, False, number)
        for stream, wanted in (("practice", plan.practice), ("gold", gold))
        for number in range(stock.count(stream), wanted)
    ]


def _is_due(share: float, number: int) -> bool:
    """True for that share of any run of numbers, at even steps."""
    return math.floor(share * (number + 1) + 0.5) > math.floor(share * number + 0.5)
