"""Rows that several kinds of change write, each inside the caller's transaction."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection
from sqlalchemy.dialects import postgresql, sqlite

from prodsim_core.errors import ProdsimError, unknown_choice
from prodsim_core.labels.schema import answers, campaigns, labelers, products, state, tasks
from prodsim_core.labels.triplets import SIDES, SKIP, Triplet, digest, other_side

LONGEST_NAME = 100
_KEYS_AT_ONCE = 10_000


@dataclass(frozen=True)
class StoredTask:
    id: int
    flipped: bool
    """The store already had this triplet, with its candidates in the other order."""

    def as_stored(self, choice: str) -> str:
        return other_side(choice) if self.flipped and choice in SIDES else choice


def checked_name(name: str, kind: str) -> str:
    name = " ".join(name.replace("\0", "").split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise ProdsimError(f"A {kind} needs a name of 1 to {LONGEST_NAME} characters.")
    return name


def mark_changed(connection: Connection) -> None:
    connection.execute(state.update().values(revision=state.c.revision + 1))


def insert_new(connection: Connection, table: sql.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Rows whose key is already there are left out."""
    if rows:
        insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
        connection.execute(insert(table).on_conflict_do_nothing(), rows)


def rows_with(
    connection: Connection, query: sql.Select, column: sql.Column[Any], keys: Collection[Any]
) -> Iterator[sql.Row]:
    """Databases limit how many values one statement may list."""
    listed = list(keys)
    for start in range(0, len(listed), _KEYS_AT_ONCE):
        yield from connection.execute(query.where(column.in_(listed[start : start + _KEYS_AT_ONCE])))


def find_labeler(connection: Connection, name: str) -> sql.Row | None:
    folded = checked_name(name, "labeler").casefold()
    return connection.execute(labelers.select().where(labelers.c.folded_name == folded)).first()


def enrol(connection: Connection, name: str) -> sql.Row:
    if labeler := find_labeler(connection, name):
        return labeler
    name = checked_name(name, "labeler")
    row = {"name": name, "folded_name": name.casefold(), "excluded": False}
    return connection.execute(labelers.insert().values(row).returning(labelers)).one()


def id_by_name(connection: Connection, table: sql.Table, name: str, kind: str) -> int:
    ids = dict(connection.execute(sql.select(table.c.name, table.c.id)).all())
    if not ids:
        raise ProdsimError(f"There is no {kind} '{name}', nor any other yet.")
    if name not in ids:
        raise unknown_choice(kind, name, ids)
    return int(ids[name])


def campaign_id(connection: Connection, name: str) -> int:
    return id_by_name(connection, campaigns, name, "campaign")


def store_tasks(
    connection: Connection,
    triplets: Sequence[Triplet],
    campaign: int | None,
    wanted: Sequence[int] | None = None,
    ruling: str | None = None,
) -> list[StoredTask]:
    """A stream of a campaign holds a triplet once, in whichever order its candidates come."""
    keys = {product: digest(*product) for product in {p for triplet in triplets for p in triplet.products}}
    named = [[(product.id, product.title) for product in triplet.products] for triplet in triplets]
    digests = [
        digest(campaign, triplet.stream, anchor, *sorted(candidates))
        for triplet, (anchor, *candidates) in zip(triplets, named, strict=True)
    ]
    insert_new(connection, products, [{"digest": key, **product._asdict()} for product, key in keys.items()])
    common = {"campaign_id": campaign, "ruling": ruling, "created_at": time.time()}
    rows = [
        {
            **common,
            **{
                name: keys[product]
                for name, product in zip(("anchor", *SIDES), triplet.products, strict=True)
            },
            "digest": key,
            "stream": triplet.stream,
            "source": triplet.source,
            "no_shared_word": triplet.no_shared_word,
            "wanted": cap,
            "free": cap,
        }
        for triplet, key, cap in zip(triplets, digests, wanted or [0] * len(triplets), strict=True)
    ]
    insert_new(connection, tasks, rows)
    query = sql.select(tasks.c.digest, tasks.c.id, products.c.id, products.c.title).join_from(
        tasks, products, tasks.c.first == products.c.digest
    )
    stored = {row[0]: row for row in rows_with(connection, query, tasks.c.digest, set(digests))}
    return [
        StoredTask(stored[key][1], stored[key][2:] != first)
        for key, (_, first, _) in zip(digests, named, strict=True)
    ]


def recount(connection: Connection, which: sql.ColumnElement[bool]) -> None:
    """Work out the free places of some tasks. A skip takes no place, nor does an excluded person's answer."""
    taken = (
        sql.select(sql.func.count())
        .select_from(answers.join(labelers))
        .where(answers.c.task_id == tasks.c.id, answers.c.choice.is_distinct_from(SKIP), ~labelers.c.excluded)
        .scalar_subquery()
    )
    connection.execute(tasks.update().where(which, tasks.c.wanted > 0).values(free=tasks.c.wanted - taken))
