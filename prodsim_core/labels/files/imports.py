"""Storing a checked file of labels, inside one transaction. What the store already knows adds nothing."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import pandas as pd
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.answers.consensus import read_consensus
from prodsim_core.labels.campaigns import UNPLANNED, Plan, insert_campaign
from prodsim_core.labels.files.merger import FileAnswer, Imported, merge_answers
from prodsim_core.labels.files.reader import LabelFile, Membership, OtherRecord
from prodsim_core.labels.storage.database import in_memory
from prodsim_core.labels.storage.records import (
    enrol,
    find_labeler,
    insert_new,
    mark_changed,
    recount,
    rule_unless_ruled,
    store_tasks,
)
from prodsim_core.labels.storage.schema import (
    campaigns,
    decisions,
    frozen,
    labelers,
    model_answers,
    tasks,
    test_sets,
)
from prodsim_core.labels.tasks.content import (
    CHECKS,
    CLOSER,
    CONFLICT,
    ROLES,
    STAND_IN,
    TRIPLET,
    UNANSWERED,
    TaskContent,
    products_of,
    snapshots,
)
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.names import LONGEST_NAME, checked_name

_SIDE_OF = {CLOSER: "first", "positive": "first", "negative": "second"}
_SIZES = sql.select(
    *(
        sql.select(sql.func.count()).select_from(table).scalar_subquery()
        for table in (frozen, campaigns, decisions, model_answers)
    ),
    sql.select(sql.func.count(tasks.c.ruled_by)).scalar_subquery(),
)


def store_labels(connection: Connection, file: LabelFile) -> Imported:
    before = connection.execute(_SIZES).one()
    _store_records(connection, file.records)
    for name in file.rows.loc[file.rows["excluded"], "labeler"].unique():
        _bring_excluded(connection, name)
    rows: list[Any] = list(file.rows.itertuples())
    contents = _contents(file)
    task_ids = _store_tasks(connection, file.rows, contents)
    given, rulings, members = [], {}, {}
    for row, content, task in zip(rows, contents, task_ids, strict=True):
        choice, ruling, left = (_stored(content, word) for word in (row.verdict, row.ruling, row.on_the_left))
        is_answer = choice not in (UNANSWERED, CONFLICT)
        if is_answer and row.stream in CHECKS and not row.labeler:
            ruling = choice
        elif is_answer:
            times = (None if pd.isna(time) else time for time in (row.seconds, row.answered_at))
            given.append(
                FileAnswer(f"{file.unit} {row.Index}", task, row.labeler, choice, left or None, *times)
            )
        if ruling or row.ruled_by:
            rulings[task] = ruling or None, row.ruled_by or STAND_IN
        for name, member in row.test_sets.items():
            members[task, name] = member.model_copy(update={"choice": _stored(content, member.choice)})
    rule_unless_ruled(connection, rulings)
    _freeze(connection, members)
    result = merge_answers(connection, given)
    handed_out = connection.scalars(sql.select(tasks.c.id).where(tasks.c.wanted > 0))
    recount(connection, set(task_ids).intersection(handed_out))
    others = sum(connection.execute(_SIZES).one()) - sum(before)
    if result.added or others:
        mark_changed(connection)
    return Imported(result.added, result.known, result.differing, result.replaced, others)


def consensus_of(file: LabelFile) -> pd.DataFrame:
    """The triplets that a store would hold after importing nothing but this file."""
    engine = in_memory()
    try:
        with engine.connect() as connection:
            store_labels(connection, file)
            return read_consensus(connection)
    finally:
        engine.dispose()


def _stored(content: TaskContent, word: str) -> str:
    return content.as_stored(_SIDE_OF.get(word, word))


def _contents(file: LabelFile) -> list[TaskContent]:
    shown = (snapshots(products_of(file.rows, role)) for role in ROLES)
    contents = list(
        map(TaskContent, *shown, *(file.rows[name] for name in ("stream", "source", "task_kind")))
    )
    for number, content in zip(file.rows.index, contents, strict=True):
        if content.kind == TRIPLET and content.first.identity == content.second.identity:
            raise ProdsimError(f"In {file.unit} {number}, the positive and the negative are the same.")
    return contents


def _store_records(connection: Connection, records: Sequence[OtherRecord]) -> None:
    insert_new(connection, decisions, [record.decision._asdict() for record in records if record.decision])
    insert_new(connection, model_answers, [one.model_answer._asdict() for one in records if one.model_answer])
    for record in records:
        if record.excluded:
            _bring_excluded(connection, record.excluded)
        if planned := record.campaign:
            plan = Plan(**planned.plan)
            key = _campaign(connection, planned.name, plan.kind)
            # The plan of a campaign that is here already stays, unless an import had to make it up.
            unplanned = campaigns.update().where(campaigns.c.id == key, campaigns.c.created_at == UNPLANNED)
            connection.execute(unplanned.values(planned.model_dump() | {"plan": plan.model_dump_json()}))


def _bring_excluded(connection: Connection, name: str) -> None:
    """A file can bring an excluded person, but cannot exclude one whom the store knows."""
    if name and find_labeler(connection, name) is None:
        key = enrol(connection, name).id
        connection.execute(labelers.update().where(labelers.c.id == key).values(excluded=True))


def _campaign(connection: Connection, name: str, kind: str) -> int:
    known = connection.scalar(sql.select(campaigns.c.id).where(campaigns.c.name == name))
    return known or insert_campaign(connection, name, Plan(kind=kind), False, UNPLANNED).id


def _store_tasks(connection: Connection, rows: pd.DataFrame, contents: Sequence[TaskContent]) -> list[int]:
    task_ids = [0] * len(contents)
    for name, places in rows.groupby("campaign", sort=False).indices.items():
        own = [contents[place] for place in places]
        campaign = _campaign(connection, str(name), own[0].kind) if name else None
        for place, task in zip(places, store_tasks(connection, own, campaign), strict=True):
            task_ids[place] = task
    caps = dict(zip(task_ids, rows["answers_wanted"].tolist(), strict=True))
    if wanted := [{"task": task, "wanted": cap} for task, cap in caps.items() if cap]:
        connection.execute(
            tasks.update().where(tasks.c.id == sql.bindparam("task"), tasks.c.wanted == 0), wanted
        )
    return task_ids


def _freeze(connection: Connection, members: dict[tuple[int, str], Membership]) -> None:
    sets = sorted({(member.frozen_at, name) for (_, name), member in members.items()})
    ids = {(time, name): _test_set(connection, name, time) for time, name in sets}
    rows = [
        {"test_set_id": ids[member.frozen_at, name], "task_id": task}
        | member.model_dump(exclude={"frozen_at"})
        for (task, name), member in members.items()
    ]
    insert_new(connection, frozen, rows)


def _test_set(connection: Connection, name: str, frozen_at: float) -> int:
    """A test set never changes, so another one of the same name gets a number."""
    if known := connection.scalar(sql.select(test_sets.c.id).where(test_sets.c.created_at == frozen_at)):
        return int(known)
    taken = set(connection.scalars(sql.select(test_sets.c.name)))
    name = checked_name(name, "test set")
    names = (f"{name[: LONGEST_NAME - 6]} ({number})" if number > 1 else name for number in count(1))
    row = {"name": next(name for name in names if name not in taken), "created_at": frozen_at}
    return int(connection.execute(test_sets.insert().values(row).returning(test_sets.c.id)).scalar_one())
