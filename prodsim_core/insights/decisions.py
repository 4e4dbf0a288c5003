"""Accepted and dismissed findings, in a SQLite file beside the builds."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from prodsim_core.runtime.errors import ProdsimError, require_writable

Verdict = Literal["accepted", "dismissed", "open"]

_FORMAT = 1
# Rows are only ever added, and a finding's last row counts: an undone decision is not lost.
_TABLE = """
CREATE TABLE IF NOT EXISTS decisions (
    number INTEGER PRIMARY KEY,
    finding TEXT NOT NULL,
    verdict TEXT NOT NULL,
    corrections TEXT NOT NULL,  -- JSON: one object a product, as it was when decided
    catalog TEXT NOT NULL,
    person TEXT NOT NULL,
    time TEXT NOT NULL
)"""
_LATEST = "FROM decisions WHERE number IN (SELECT max(number) FROM decisions GROUP BY finding)"


class Decisions:
    def __init__(self, path: Path, read_only: bool) -> None:
        self._path = path
        self._read_only = read_only

    def record(
        self,
        finding: str,
        verdict: Verdict,
        corrections: Sequence[Mapping[str, str]],
        catalog: str,
        person: str,
    ) -> None:
        require_writable(self._read_only)
        time = datetime.now(UTC).isoformat(timespec="seconds")
        with self._connected("rwc") as database, database:
            database.execute(_TABLE)
            database.execute(f"PRAGMA user_version = {_FORMAT}")
            database.execute(
                "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (finding, verdict, json.dumps(corrections), catalog, person, time),
            )

    def verdicts(self) -> dict[str, Verdict]:
        return dict(self._select(f"SELECT finding, verdict {_LATEST}"))

    def accepted(self) -> list[dict[str, str]]:
        """The accepted findings' corrections, oldest first, each with `catalog`, `person` and `time`."""
        query = (
            f"SELECT corrections, catalog, person, time {_LATEST} AND verdict = 'accepted' ORDER BY number"
        )
        return [
            correction | {"catalog": catalog, "person": person, "time": time}
            for corrections, catalog, person, time in self._select(query)
            for correction in json.loads(corrections)
        ]

    def _select(self, query: str) -> list[Any]:
        if not self._path.exists():
            return []
        with self._connected("ro" if self._read_only else "rw") as database:
            return database.execute(query).fetchall() if _format_of(database) else []

    @contextmanager
    def _connected(self, mode: str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(f"{self._path.as_uri()}?mode={mode}", uri=True, timeout=30)
            ) as database:
                if _format_of(database) > _FORMAT:
                    raise ProdsimError(
                        f"{self._path.name} was written by a newer prodsim. Upgrade to open it."
                    )
                yield database
        except sqlite3.Error as error:
            raise ProdsimError(
                f"Cannot use {self._path.name} in the workspace ({error}). Check the file, or restore it."
            ) from error


def _format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
