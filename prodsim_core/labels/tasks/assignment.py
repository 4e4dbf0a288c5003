"""Which task a labeler gets next. All of it runs inside one writing transaction."""

import random
import time

import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.storage.records import mark_changed, recount
from prodsim_core.labels.storage.schema import answers, tasks
from prodsim_core.labels.tasks.content import DERIVED, HANDED_OUT, LAPSED, SIDES, SKIP

HOLD_SECONDS = 30 * 60

_LAPSE = (
    answers.update()
    .where(answers.c.choice.is_(None), answers.c.shown_at < sql.bindparam("before"))
    .where(sql.exists().where(tasks.c.id == answers.c.task_id, tasks.c.wanted > 0))
    .values(choice=LAPSED)
    .returning(answers.c.task_id)
)
_OWN_ANSWER = (answers.c.task_id == sql.bindparam("task")) & (
    answers.c.labeler_id == sql.bindparam("labeler")
)
_FORGET = answers.delete().where(_OWN_ANSWER)
_CHANGE = answers.update().where(_OWN_ANSWER)
_ANSWERED = (
    sql.select(tasks.c.stream, sql.func.count())
    .join_from(answers, tasks)
    .where(answers.c.labeler_id == sql.bindparam("labeler"), tasks.c.campaign_id == sql.bindparam("campaign"))
    .where(answers.c.choice.not_in((SKIP, LAPSED)))
    .group_by(tasks.c.stream)
)
_UNSEEN = sql.select(tasks.c.id).where(
    tasks.c.campaign_id == sql.bindparam("campaign"),
    ~sql.exists().where(answers.c.task_id == tasks.c.id, answers.c.labeler_id == sql.bindparam("labeler")),
)
_AHEAD = (
    _UNSEEN.where(tasks.c.stream.in_(HANDED_OUT), tasks.c.free > 0)
    .order_by(tasks.c.id)
    .limit(sql.bindparam("most"))
)


def assign(connection: Connection, campaign: Campaign, labeler: int, skipped_too: bool) -> None:
    """Practice first; then the oldest task with a free place, now and then a gold check in its stead."""
    _free_abandoned(connection)
    done = answered_by_stream(connection, campaign, labeler)
    task = None
    if done.get("practice", 0) < campaign.plan.practice:
        task = _unseen_check(connection, campaign, labeler, "practice")
    if task is None:
        task = next(iter(tasks_ahead(connection, campaign, labeler, 1)), None)
        # Seeded by the count, so that neither a refresh nor an undo dodges a check.
        draw = random.Random(f"{labeler} {sum(done.values())}").random()
        if task is not None and draw < campaign.plan.gold_share:
            task = _unseen_check(connection, campaign, labeler, "gold") or task
    if task is None and skipped_too:
        task = connection.scalar(_longest_skipped(campaign, labeler))
    if task is None:
        return
    forget(connection, labeler, task)
    hold = {
        "task_id": task,
        "labeler_id": labeler,
        "left_side": random.choice(SIDES),
        "shown_at": time.time(),
    }
    connection.execute(answers.insert(), hold)
    recount(connection, [task])


def forget(connection: Connection, labeler: int, task: int) -> None:
    connection.execute(_FORGET, {"labeler": labeler, "task": task})


def change(connection: Connection, labeler: int, task: int, **values: object) -> None:
    connection.execute(_CHANGE, {"labeler": labeler, "task": task, **values})
    recount(connection, [task])
    mark_changed(connection)


def answered_by_stream(connection: Connection, campaign: Campaign, labeler: int) -> dict[str, int]:
    return dict(connection.execute(_ANSWERED, {"campaign": campaign.id, "labeler": labeler}).all())


def tasks_ahead(connection: Connection, campaign: Campaign, labeler: int, most: int) -> list[int]:
    return list(connection.scalars(_AHEAD, {"campaign": campaign.id, "labeler": labeler, "most": most}))


def _unseen_check(connection: Connection, campaign: Campaign, labeler: int, stream: str) -> int | None:
    """Those that the lead wrote come before the derived ones."""
    query = _UNSEEN.where(tasks.c.stream == stream, tasks.c.ruling.is_not(None))
    query = query.order_by(tasks.c.ruled_by == DERIVED, tasks.c.id).limit(1)
    return connection.scalar(query, {"campaign": campaign.id, "labeler": labeler})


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
    if abandoned := connection.scalars(_LAPSE, {"before": time.time() - HOLD_SECONDS}).all():
        recount(connection, abandoned)
