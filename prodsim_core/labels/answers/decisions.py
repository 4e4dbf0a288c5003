"""Accepted and dismissed findings: `LabelStore.decisions`."""

import json
import sqlite3
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import sqlalchemy as sql

from prodsim_core.labels.storage.database import Database, sqlite_address
from prodsim_core.labels.storage.records import insert_new
from prodsim_core.labels.storage.schema import decisions
from prodsim_core.labels.tasks.content import digest
from prodsim_core.runtime.errors import ProdsimError, unknown_choice

Decision = Literal["accepted", "dismissed", "open"]


class DecisionRow(NamedTuple):
    key: str
    """The same in every store that this row travels to."""
    finding: str
    decision: Decision
    corrections: str
    """JSON: one object a product, as it was when decided."""
    catalog: str
    person: str
    decided_at: float


class Decisions:
    """Rows are only ever added, and a finding's last row counts: an undone decision is not lost."""

    def __init__(self, database: Database, findings_file: Path | None) -> None:
        self._database = database
        self._findings_file = findings_file

    def record(
        self,
        finding: str,
        decision: Decision,
        corrections: Sequence[Mapping[str, str]],
        catalog: str,
        person: str,
    ) -> None:
        """Accept or dismiss the finding with this key; "open" undoes either."""
        if decision not in get_args(Decision):
            raise unknown_choice("decision", decision, get_args(Decision))
        with self._database.writing() as connection:
            insert_new(connection, decisions, [row._asdict() for row in self._from_findings_file()])
            # A new row must come last, even after rows from a machine whose clock runs ahead.
            newest = connection.scalar(sql.select(sql.func.max(decisions.c.decided_at))) or 0
            now = max(time.time(), newest + 0.001)
            row = DecisionRow(
                uuid.uuid4().hex, finding, decision, json.dumps(corrections), catalog, person, now
            )
            connection.execute(decisions.insert(), row._asdict())

    def rows(self) -> list[DecisionRow]:
        """Every decision ever made, oldest first."""
        with self._database.reading() as connection:
            query = sql.select(*decisions.c[DecisionRow._fields]).order_by(decisions.c.id)
            stored = [DecisionRow(*row) for row in connection.execute(query)]
        distinct = {row.key: row for row in (*self._from_findings_file(), *stored)}
        return sorted(distinct.values(), key=lambda row: row.decided_at)

    def latest(self) -> dict[str, Decision]:
        """By finding, in the order in which they were last decided."""
        return {row.finding: row.decision for row in self._last_rows()}

    def accepted(self) -> list[dict[str, str]]:
        """The accepted findings' corrections, oldest first, each with `finding`, `catalog`, `person` and `time`."""
        return [
            correction
            | {
                "finding": row.finding,
                "catalog": row.catalog,
                "person": row.person,
                "time": datetime.fromtimestamp(row.decided_at, UTC).isoformat(timespec="seconds"),
            }
            for row in self._last_rows()
            if row.decision == "accepted"
            for correction in json.loads(row.corrections)
        ]

    def _last_rows(self) -> list[DecisionRow]:
        rows = self.rows()
        last = {row.finding: row for row in rows}
        return [row for row in rows if last[row.finding] is row]

    def _from_findings_file(self) -> list[DecisionRow]:
        """Before schema 2, decisions had a file of their own. It is never changed."""
        file = self._findings_file
        if file is None or not file.exists():
            return []
        try:
            with closing(sqlite3.connect(sqlite_address(file.resolve(), "ro"), uri=True)) as database:
                if not database.execute("PRAGMA user_version").fetchone()[0]:
                    return []
                query = "SELECT number, finding, verdict, corrections, catalog, person, time FROM decisions"
                rows = database.execute(f"{query} ORDER BY number").fetchall()
        except sqlite3.Error as error:
            raise ProdsimError(
                f"Cannot use {file.name} in the workspace ({error}). Check the file, or restore it."
            ) from error
        return [
            DecisionRow._make((digest(*row), *row[1:-1], datetime.fromisoformat(row[-1]).timestamp()))
            for row in rows
        ]
