"""Answers and verdicts as tables."""

import numpy as np
import pandas as pd
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.records import campaign_id, id_by_name
from prodsim_core.labels.schema import answers, campaigns, frozen, labelers, products, tasks, test_sets
from prodsim_core.labels.triplets import CHECKS, CHOICES, CLOSER, CONFLICT, ROLES, SIDES, Product, column_of

Condition = sql.ColumnElement[bool]
_DTYPES = {int: "int64", float: "float64", bool: "bool", str: "str"}
_PRODUCT_COLUMNS = [column_of(role, field) for field in Product._fields if field != "title" for role in ROLES]


def frame(connection: Connection, query: sql.Select) -> pd.DataFrame:
    """With the columns' types also when there are no rows."""
    types = {name: _DTYPES[column.type.python_type] for name, column in query.selected_columns.items()}
    return pd.DataFrame(list(map(tuple, connection.execute(query))), columns=list(types)).astype(types)


def in_campaign(connection: Connection, campaign: str | None) -> Condition:
    return sql.true() if campaign is None else tasks.c.campaign_id == campaign_id(connection, campaign)


def read_answers(connection: Connection, which: Condition) -> pd.DataFrame:
    """One row an answer, skips included."""
    query = (
        sql.select(
            tasks.c.id.label("task"),
            *tasks.c["stream", "wanted", "ruling"],
            labelers.c.name.label("labeler"),
            labelers.c.excluded,
            *answers.c["choice", "left_side", "seconds", "answered_at"],
        )
        .select_from(answers.join(tasks).join(labelers))
        .where(which, answers.c.choice.is_not(None))
        .order_by(tasks.c.id, labelers.c.id)
    )
    return frame(connection, query)


def counted(given: pd.DataFrame) -> pd.DataFrame:
    """The answers that are labels."""
    return given[given["choice"].isin(CHOICES) & ~given["excluded"] & ~given["stream"].isin(CHECKS)]


def votes(given: pd.DataFrame) -> pd.DataFrame:
    """Task × choice -> how many people made it."""
    places, task_ids = pd.factorize(given["task"], sort=True)
    counts = np.zeros((len(task_ids), len(CHOICES)), dtype=np.int64)
    np.add.at(counts, (places, pd.Index(CHOICES).get_indexer(pd.Index(given["choice"]))), 1)
    return pd.DataFrame(counts, index=pd.Index(task_ids, name="task"), columns=CHOICES)


def verdicts(given: pd.DataFrame) -> pd.DataFrame:
    """`task, choice, answers`: the lead's ruling, or else what more than half chose, or else a conflict."""
    labels = counted(given)
    counts = votes(labels)
    total = counts.sum(axis=1)
    majority = pd.Series(np.array(CHOICES)[counts.to_numpy().argmax(axis=1)], counts.index, dtype="str")
    majority = majority.where(2 * counts.max(axis=1) > total, CONFLICT)
    choice = labels.groupby("task")["ruling"].first().fillna(majority)
    return pd.DataFrame({"choice": choice, "answers": total}).reset_index()


def read_consensus(connection: Connection, campaign: str | None, test_set: str | None) -> pd.DataFrame:
    which = in_campaign(connection, campaign)
    if test_set is None:
        return as_triplets(connection, verdicts(read_answers(connection, which)), which)
    in_set = frozen.c.test_set_id == id_by_name(connection, test_sets, test_set, "test set")
    query = sql.select(frozen.c.task_id.label("task"), *frozen.c["choice", "answers"]).where(in_set)
    return as_triplets(connection, frame(connection, query.order_by(frozen.c.task_id)), which)


def as_triplets(connection: Connection, rows: pd.DataFrame, which: Condition) -> pd.DataFrame:
    """Give rows of `task, choice, ...` their products, with the chosen side as the positive."""
    query = sql.select(
        tasks.c.id.label("task"),
        sql.func.coalesce(campaigns.c.name, "").label("campaign"),
        *tasks.c["stream", "source", "no_shared_word", "anchor", "first", "second"],
        tasks.c.id.in_(sql.select(frozen.c.task_id)).label("frozen"),
    )
    described = frame(connection, query.select_from(tasks.outerjoin(campaigns)).where(which))
    table = rows.drop(columns="stream", errors="ignore").merge(described, on="task")
    used = sql.union(*(sql.select(tasks.c[place]).where(which) for place in ("anchor", *SIDES)))
    shown = frame(connection, products.select().where(products.c.digest.in_(used))).set_index("digest")
    choice, anchor, first, second = (table.pop(name) for name in ("choice", "anchor", *SIDES))
    digests = anchor, first.mask(choice == "second", second), second.mask(choice == "second", first)
    sides = [
        shown.loc[keys]
        .reset_index(drop=True)
        .rename(columns={f: column_of(role, f) for f in Product._fields})
        for role, keys in zip(ROLES, digests, strict=True)
    ]
    table.insert(0, "verdict", choice.mask(choice.isin(SIDES), CLOSER))
    return pd.concat([table, *sides], axis=1)[[*ROLES, *table.columns, *_PRODUCT_COLUMNS]]
