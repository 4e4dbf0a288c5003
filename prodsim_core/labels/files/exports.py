"""Labels as rows to take away. `reader` reads them back."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.answers.consensus import frame, read_answers, with_products
from prodsim_core.labels.answers.decisions import DecisionRow
from prodsim_core.labels.answers.model_answers import ModelAnswer
from prodsim_core.labels.storage.records import IN_RESERVE, in_campaign
from prodsim_core.labels.storage.schema import campaigns, frozen, labelers, tasks, test_sets
from prodsim_core.labels.tasks.content import OTHER_RECORDS, SIDES, SKIP, UNANSWERED

# Keys of this store, which mean nothing elsewhere.
_INTERNAL = ["task", "frozen"]
# A spreadsheet's cell holds 32,767 characters.
_LONGEST_CELL = 30_000


def with_test_sets(connection: Connection, rows: pd.DataFrame) -> pd.DataFrame:
    """Swap this store's keys for `test_sets`: by name, what each set that holds the task has frozen."""
    query = sql.select(frozen, *test_sets.c["name", "created_at"]).join(test_sets).order_by(test_sets.c.id)
    memberships: dict[int, list[sql.Row]] = {}
    for member in connection.execute(query):
        memberships.setdefault(member.task_id, []).append(member)

    def cell(task: int, positive: str) -> str:
        sets = {
            member.name: {
                "choice": _by_role(member.choice, positive),
                "answers": member.answers,
                "frozen_at": member.created_at,
            }
            for member in memberships.get(task, ())
        }
        return json.dumps(sets, ensure_ascii=False) if sets else ""

    cells = list(map(cell, rows["task"], rows.get("positive_side", [SIDES[0]] * len(rows))))
    rows = rows.drop(columns=[*_INTERNAL, "positive_side"], errors="ignore").reset_index(drop=True)
    return rows.assign(test_sets=pd.array(cells, dtype="str"))


def answer_rows(
    connection: Connection,
    campaign: str | None,
    decisions: Sequence[DecisionRow],
    of_models: Sequence[ModelAnswer],
) -> pd.DataFrame:
    """One row an answer. All else that people made rides along in the last column."""
    rows = _task_rows(connection, campaign)
    is_answer = ~rows["verdict"].isin((SKIP, UNANSWERED))
    planned = sql.select(*campaigns.c["name", "plan", "is_open", "created_at"]).order_by(campaigns.c.id)
    excluded = sql.select(labelers.c.name).where(labelers.c.excluded)
    records: list[dict[str, Any]] = [
        *({"campaign": row._asdict()} for row in connection.execute(planned) if campaign in (None, row.name)),
        *({"excluded": name} for name in connection.scalars(excluded)),
        *({"decision": row._asdict()} for row in decisions),
        *({"model_answer": row._asdict()} for row in of_models),
        *(
            {"row": {name: value for name, value in row.items() if value != "" and pd.notna(value)}}
            for row in rows[~is_answer].to_dict("records")
        ),
    ]
    cells = _packed(records)
    rows = rows[is_answer].reset_index(drop=True)
    if len(cells) > len(rows):
        rows = rows.astype({"excluded": "boolean", "no_shared_word": "boolean"}).reindex(range(len(cells)))
    return rows.assign(**{OTHER_RECORDS: pd.array(cells + [""] * (len(rows) - len(cells)), dtype="str")})


def _task_rows(connection: Connection, campaign: str | None) -> pd.DataFrame:
    """A row for each answer or skip, and for each task without one that still matters."""
    which = in_campaign(connection, campaign)
    matters = (
        (tasks.c.wanted > 0)
        | IN_RESERVE
        | tasks.c.ruled_by.is_not(None)
        | tasks.c.id.in_(sql.select(frozen.c.task_id))
    )
    about = sql.select(
        tasks.c.id.label("task"), *tasks.c["kind", "wanted", "ruling", "ruled_by"], matters.label("matters")
    )
    given = frame(connection, about.where(which).order_by(tasks.c.id)).merge(
        read_answers(connection, which).drop(columns="ruling"), on="task", how="left"
    )
    given = given[given["matters"] | given["choice"].notna()]
    positive = given["choice"].where(given["choice"].isin(SIDES), SIDES[0])
    times = pd.to_datetime(given["answered_at"], unit="s", utc=True).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    rows = given[["task"]].assign(
        choice=given["choice"].fillna(UNANSWERED),
        labeler=given["labeler"].fillna(""),
        excluded=given["excluded"].eq(True),
        on_the_left=list(map(_by_role, given["left_side"].fillna(""), positive)),
        ruling=list(map(_by_role, given["ruling"].fillna(""), positive)),
        seconds=given["seconds"].round(2),
        answered_at=times.fillna(""),
    )
    table = with_products(connection, rows, which, keep_side=True)
    added = {"task_kind": "kind", "answers_wanted": "wanted", "ruled_by": "ruled_by"}
    table = table.assign(**{name: given[own].fillna("").array for name, own in added.items()})
    return with_test_sets(connection, table)


def _by_role(choice: str, positive: str) -> str:
    return choice if choice not in SIDES else "positive" if choice == positive else "negative"


def _packed(records: Sequence[object]) -> list[str]:
    """JSON lists that each fit a cell."""
    cells: list[list[str]] = []
    room = 0
    for record in records:
        text = json.dumps(record, ensure_ascii=False)
        if len(text) >= room:
            cells.append([])
            room = _LONGEST_CELL
        cells[-1].append(text)
        room -= len(text) + 1
    return [f"[{','.join(cell)}]" for cell in cells]
