"""Answers and verdicts as tables."""

import pandas as pd
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.storage.records import PLACES, Condition, id_by_name, in_campaign
from prodsim_core.labels.storage.schema import (
    answers,
    campaigns,
    frozen,
    labelers,
    products,
    tasks,
    test_sets,
)
from prodsim_core.labels.tasks.content import (
    CHECKS,
    CLOSER,
    CONFLICT,
    ROLES,
    SIDES,
    SKIP,
    TRIPLET,
    Product,
    column_of,
)
from prodsim_core.labels.tasks.kinds import CHOICES

PRODUCT_COLUMNS = [column_of(role, field) for field in Product._fields if field != "title" for role in ROLES]
_FROZEN = sql.select(frozen.c.task_id.label("task"), *frozen.c["choice", "answers"])
_DTYPES = {int: "int64", float: "float64", bool: "bool", str: "str"}


def frame(connection: Connection, query: sql.Select) -> pd.DataFrame:
    """With the columns' types also when there are no rows."""
    types = {name: _DTYPES[column.type.python_type] for name, column in query.selected_columns.items()}
    return pd.DataFrame(list(map(tuple, connection.execute(query))), columns=list(types)).astype(types)


def read_answers(connection: Connection, which: Condition) -> pd.DataFrame:
    """One row an answer, with the skips, the checks and the excluded people."""
    query = (
        sql.select(
            tasks.c.id.label("task"),
            *tasks.c["stream", "ruling"],
            labelers.c.name.label("labeler"),
            labelers.c.excluded,
            *answers.c["choice", "left_side", "seconds", "answered_at"],
        )
        .select_from(answers.join(tasks).join(labelers))
        .where(which, answers.c.choice.in_((*CHOICES, SKIP)))
        .order_by(tasks.c.id, labelers.c.id)
    )
    return frame(connection, query)


def verdicts(which: Condition) -> sql.Subquery:
    """`task, choice, answers`: the lead's ruling, or else what more than half chose, or else a conflict."""
    total = sql.func.count()
    majority = sql.case(
        *((2 * sql.func.count().filter(answers.c.choice == choice) > total, choice) for choice in CHOICES),
        else_=CONFLICT,
    )
    return (
        sql.select(
            tasks.c.id.label("task"),
            sql.func.coalesce(tasks.c.ruling, majority).label("choice"),
            total.label("answers"),
        )
        .select_from(tasks.join(answers).join(labelers))
        .where(which, tasks.c.stream.not_in(CHECKS), answers.c.choice.in_(CHOICES), ~labelers.c.excluded)
        .group_by(tasks.c.id)
        .subquery()
    )


def count_verdicts(connection: Connection, which: Condition, choices: tuple[str, ...]) -> int:
    found = verdicts(which)
    return connection.scalar(sql.select(sql.func.count()).where(found.c.choice.in_(choices))) or 0


def read_consensus(
    connection: Connection,
    campaign: str | None = None,
    test_set: str | None = None,
    kind: str = TRIPLET,
    keep_side: bool = False,
) -> pd.DataFrame:
    which = in_campaign(connection, campaign) & (tasks.c.kind == kind)
    if test_set is None:
        query = verdicts(which).select()
    else:
        query = _FROZEN.where(frozen.c.test_set_id == id_by_name(connection, test_sets, test_set, "test set"))
    return with_products(connection, frame(connection, query.order_by("task")), which, keep_side)


def read_frozen(connection: Connection) -> pd.DataFrame:
    """The triplets of all test sets, also those whose answers no longer count."""
    return with_products(connection, frame(connection, _FROZEN), tasks.c.kind == TRIPLET)


def with_products(
    connection: Connection, rows: pd.DataFrame, which: Condition, keep_side: bool = False
) -> pd.DataFrame:
    """Give rows of `task, choice, ...` their products, with the chosen side as the positive.

    `keep_side` adds `positive_side`: which of the stored sides that is.
    """
    query = sql.select(
        tasks.c.id.label("task"),
        sql.func.coalesce(campaigns.c.name, "").label("campaign"),
        *tasks.c["stream", "source", "no_shared_word", *PLACES],
        tasks.c.id.in_(sql.select(frozen.c.task_id)).label("frozen"),
    )
    described = frame(connection, query.select_from(tasks.outerjoin(campaigns)).where(which))
    table = rows.merge(described, on="task")
    used = sql.union(*(sql.select(tasks.c[place]).where(which) for place in PLACES))
    shown = frame(connection, products.select().where(products.c.digest.in_(used))).set_index("digest")
    choice, anchor, first, second = (table.pop(name) for name in ("choice", *PLACES))
    digests = anchor, first.mask(choice == "second", second), second.mask(choice == "second", first)
    sides = [
        shown.loc[keys]
        .reset_index(drop=True)
        .rename(columns={f: column_of(role, f) for f in Product._fields})
        for role, keys in zip(ROLES, digests, strict=True)
    ]
    table.insert(0, "verdict", choice.mask(choice.isin(SIDES), CLOSER))
    if keep_side:
        table["positive_side"] = choice.where(choice.isin(SIDES), SIDES[0])
    return pd.concat([table, *sides], axis=1)[[*ROLES, *table.columns, *PRODUCT_COLUMNS]]
