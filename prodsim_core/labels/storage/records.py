"""Rows that several kinds of change write, each inside the caller's transaction."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection
from sqlalchemy.dialects import postgresql, sqlite

from prodsim_core.labels.storage.schema import answers, campaigns, labelers, products, state, tasks
from prodsim_core.labels.tasks.content import HANDED_OUT, SIDES, Product, TaskContent, digest
from prodsim_core.labels.tasks.kinds import CHOICES
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.names import checked_name

Condition = sql.ColumnElement[bool]
PLACES = ("anchor", *SIDES)
KEYS: sql.BindParameter[Any] = sql.bindparam("keys", expanding=True)
IN_RESERVE = (
    (tasks.c.wanted == 0)
    & tasks.c.stream.in_(HANDED_OUT)
    & ~sql.exists().where(answers.c.task_id == tasks.c.id).correlate(tasks)
)
"""Made for a campaign, and not yet offered to people."""
_KEYS_AT_ONCE = 10_000

# Building a statement takes longer than running it, so those that every answer needs are built once.
_CHANGED = state.update().values(revision=state.c.revision + 1)
_LABELER = labelers.select().where(labelers.c.folded_name == sql.bindparam("name"))
_PRODUCTS = sql.select(products.c.digest, *products.c[Product._fields]).where(products.c.digest.in_(KEYS))
_TAKEN = (
    sql.select(sql.func.count())
    .select_from(answers.join(labelers))
    .where(answers.c.task_id == tasks.c.id, ~labelers.c.excluded)
    .where(sql.or_(answers.c.choice.is_(None), *(answers.c.choice == choice for choice in CHOICES)))
    .scalar_subquery()
)
_RECOUNT = (
    tasks.update()
    .where(tasks.c.id == sql.bindparam("task"), tasks.c.wanted > 0)
    .values(free=tasks.c.wanted - _TAKEN)
)


def mark_changed(connection: Connection) -> None:
    connection.execute(_CHANGED)


def insert_new(connection: Connection, table: sql.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Rows whose key is already there are left out."""
    if rows:
        insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
        connection.execute(insert(table).on_conflict_do_nothing(), rows)


def rows_with(connection: Connection, query: sql.Select, keys: Collection[Any]) -> Iterator[sql.Row]:
    """Fill the query's `KEYS` in parts: databases limit how many values a statement may list."""
    listed = list(keys)
    for start in range(0, len(listed), _KEYS_AT_ONCE):
        yield from connection.execute(query, {"keys": listed[start : start + _KEYS_AT_ONCE]})


def find_labeler(connection: Connection, name: str) -> sql.Row | None:
    folded = checked_name(name, "labeler").casefold()
    return connection.execute(_LABELER, {"name": folded}).first()


def labeler_id(connection: Connection, name: str) -> int:
    """For someone who has not answered yet, an id that nobody has."""
    labeler = find_labeler(connection, name)
    return labeler.id if labeler else -1


def enrol(connection: Connection, name: str) -> sql.Row:
    if labeler := find_labeler(connection, name):
        return labeler
    name = checked_name(name, "labeler")
    row = {"name": name, "folded_name": name.casefold(), "excluded": False}
    return connection.execute(labelers.insert().values(row).returning(labelers)).one()


def at_work(connection: Connection, name: str) -> sql.Row:
    """As `enrol`, for someone who is about to answer."""
    labeler = enrol(connection, name)
    if labeler.excluded:
        raise ProdsimError(
            "Your lead has paused your labelling, so this was not saved. Your answers are kept."
        )
    return labeler


def id_by_name(connection: Connection, table: sql.Table, name: str, kind: str) -> int:
    ids = dict(connection.execute(sql.select(table.c.name, table.c.id)).all())
    if not ids:
        raise ProdsimError(f"There is no {kind} '{name}', nor any other yet.")
    if name not in ids:
        raise unknown_choice(kind, name, ids)
    return int(ids[name])


def in_campaign(connection: Connection, campaign: str | None) -> Condition:
    return sql.true() if campaign is None else tasks.c.campaign_id == campaign_id(connection, campaign)


def campaign_id(connection: Connection, name: str) -> int:
    return id_by_name(connection, campaigns, name, "campaign")


def store_tasks(connection: Connection, contents: Sequence[TaskContent], campaign: int | None) -> list[int]:
    """The tasks' ids. A stream of a campaign holds a task once. None is handed out yet."""
    keys = {product: digest(*product) for product in {p for content in contents for p in content.products}}
    rows = []
    for content in contents:
        shown = content.in_stored_order.products
        rows.append(
            {
                **{place: keys[product] for place, product in zip(PLACES, shown, strict=True)},
                "digest": digest(campaign, content.stream, content.key),
                "campaign_id": campaign,
                "stream": content.stream,
                "source": content.source,
                "kind": content.kind,
                "no_shared_word": content.no_shared_word,
                "wanted": 0,
                "free": 0,
                "created_at": time.time(),
            }
        )
    insert_new(connection, products, [{"digest": key, **product._asdict()} for product, key in keys.items()])
    insert_new(connection, tasks, rows)
    digests = [row["digest"] for row in rows]
    found = rows_with(
        connection, sql.select(*tasks.c["digest", "id"]).where(tasks.c.digest.in_(KEYS)), set(digests)
    )
    ids = {row.digest: row.id for row in found}
    return [ids[key] for key in digests]


def rule_unless_ruled(connection: Connection, rulings: Mapping[int, tuple[str | None, str]]) -> None:
    """By task: the choice, and who made it."""
    unruled = tasks.update().where(tasks.c.id == sql.bindparam("task"), tasks.c.ruled_by.is_(None))
    if rows := [{"task": task, "ruling": choice, "ruled_by": by} for task, (choice, by) in rulings.items()]:
        connection.execute(unruled, rows)


def shown_products(connection: Connection, task_rows: Sequence[sql.Row]) -> dict[str, Product]:
    """By the digests that these tasks hold."""
    digests = {getattr(row, place) for row in task_rows for place in PLACES}
    return {key: Product(*fields) for key, *fields in rows_with(connection, _PRODUCTS, digests)}


def recount(connection: Connection, task_ids: Collection[int]) -> None:
    """Work out these tasks' free places. A skip takes no place, nor does an excluded person's answer."""
    if task_ids:
        connection.execute(_RECOUNT, [{"task": task} for task in task_ids])
