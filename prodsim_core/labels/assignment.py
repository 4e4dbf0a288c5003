"""Which task a labeler gets next. All of it runs inside one writing transaction."""

import random
import time
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.records import recount
from prodsim_core.labels.schema import answers, tasks
from prodsim_core.labels.triplets import CHECKS, DERIVED, HANDED_OUT, LAPSED, SIDES, SKIP

HOLD_SECONDS = 30 * 60


def assign(connection: Connection, campaign: Campaign, labeler: int, skipped_too: bool) -> None:
    """Practice first; then the oldest task with a free place, now and then a gold check in its stead."""
    _free_abandoned(connection)
    done = answered_by_stream(connection, campaign, labeler)
    task = None
    if done.get("practice", 0) < campaign.plan.practice:
        task = _unseen_check(connection, campaign, labeler, "practice")
    if task is None:
        task = connection.scalar(unseen_tasks(campaign, labeler).limit(1))
        # Seeded by the count, so that neither a refresh nor an undo dodges a check.
        draw = random.Random(f"{labeler} {sum(done.values())}").random()
        if task is not None and draw < campaign.plan.gold_share:
            task = _unseen_check(connection, campaign, labeler, "gold") or task
    if task is None and skipped_too:
        task = connection.scalar(_longest_skipped(campaign, labeler))
    if task is None:
        return
    connection.execute(answers.delete().where(answers.c.task_id == task, answers.c.labeler_id == labeler))
    hold = {
        "task_id": task,
        "labeler_id": labeler,
        "left_side": random.choice(SIDES),
        "shown_at": time.time(),
    }
    connection.execute(answers.insert(), hold)
    recount(connection, tasks.c.id == task)


def answered_by_stream(connection: Connection, campaign: Campaign, labeler: int) -> dict[str, int]:
    query = (
        sql.select(tasks.c.stream, sql.func.count())
        .join_from(answers, tasks)
        .where(answers.c.labeler_id == labeler, tasks.c.campaign_id == campaign.id)
        .where(answers.c.choice.not_in((SKIP, LAPSED)))
        .group_by(tasks.c.stream)
    )
    return dict(connection.execute(query).all())


def unseen_tasks(campaign: Campaign, labeler: int) -> sql.Select:
    return (
        _unseen(campaign, labeler)
        .where(tasks.c.stream.in_(HANDED_OUT), tasks.c.free > 0)
        .order_by(tasks.c.id)
    )


def _unseen(campaign: Campaign, labeler: int) -> sql.Select:
    seen = sql.exists().where(answers.c.task_id == tasks.c.id, answers.c.labeler_id == labeler)
    return sql.select(tasks.c.id).where(tasks.c.campaign_id == campaign.id, ~seen)


def _unseen_check(connection: Connection, campaign: Campaign, labeler: int, stream: str) -> Any:
    """Those that the lead wrote come before the derived ones."""
    query = _unseen(campaign, labeler).where(tasks.c.stream == stream, tasks.c.ruling.is_not(None))
    return connection.scalar(query.order_by(tasks.c.ruled_by == DERIVED, tasks.c.id).limit(1))


def _longest_skipped(campaign: Campaign, labeler: int) -> sql.Select:
    return (
        sql.select(tasks.c.id)
        .join(answers)
        .where(answers.c.labeler_id == labeler, answers.c.choice.in_((SKIP, LAPSED)))
        .where(tasks.c.campaign_id == campaign.id, tasks.c.free > 0)
        .order_by(answers.c.shown_at)
        .limit(1)
    )


def _free_abandoned(connection: Connection) -> None:
    stale = answers.c.choice.is_(None), answers.c.shown_at < time.time() - HOLD_SECONDS
    query = sql.select(answers.c.task_id).join(tasks).where(*stale, tasks.c.stream.not_in(CHECKS))
    if abandoned := connection.scalars(query).all():
        connection.execute(
            answers.update().where(*stale, answers.c.task_id.in_(abandoned)).values(choice=LAPSED)
        )
        recount(connection, tasks.c.id.in_(abandoned))
