"""Connections to the label store: a SQLite file, or PostgreSQL for several app servers."""

import os
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import sqlalchemy as sql
from sqlalchemy import Connection, Engine, exc

from prodsim_core.labels.storage.schema import SCHEMA_VERSION, VERSION_TABLE, metadata, state
from prodsim_core.runtime.errors import MissingExtra, ProdsimError, require_writable

LOCK_SECONDS = 30
_CONNECT_SECONDS = 5
_BUSY = "Another program is holding them, perhaps for a large import. Nothing was changed; try again shortly."
_MIGRATION_LOCK = int.from_bytes(b"prodsim")
# Alembic keeps the running migration in module globals.
_migrating = threading.Lock()


class Database:
    def __init__(self, location: Path | str, read_only: bool, partition: str = "") -> None:
        if not re.fullmatch("[0-9a-f]{0,32}", partition):
            raise ProdsimError("A partition of the label store is named by up to 32 hexadecimal digits.")
        self.read_only = read_only
        self._url = _parse(location)
        self._partition = partition
        on_disk = self._url.get_backend_name() == "sqlite"
        self._file = Path(str(self._url.database)).expanduser().resolve() if on_disk else None
        if self._file and partition:
            self._file = self._file.with_stem(f"{self._file.stem}-{partition}")
        self._is_current = False
        self._copy: tuple[object, Engine] | None = None
        # SQLite makes writers poll for its lock; within one process they can queue instead.
        self._writers = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view. It never writes: a missing store reads as empty, an older one as upgraded."""
        with self._clear_errors():
            version = self._version()
            view: AbstractContextManager[Connection]
            if version is None:
                view = _empty_store().connect()
            else:
                view = self._snapshot() if version == SCHEMA_VERSION else self._upgraded_copy().connect()
            with view as connection:
                yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One writer at a time, across processes and servers. All is on disk when the block ends, or nothing."""
        require_writable(self.read_only)
        with self._turn_to_write(), self._clear_errors():
            if self._version() != SCHEMA_VERSION:
                self._migrate()
            with self._engine.begin() as connection:
                lock = "BEGIN IMMEDIATE" if self._file else f"SELECT 1 FROM {state.name} FOR UPDATE"
                connection.exec_driver_sql(lock)
                yield connection

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        if not self._writers.acquire(timeout=LOCK_SECONDS):
            raise ProdsimError(f"Cannot use the labels in {self._place}. {_BUSY}")
        try:
            yield
        finally:
            self._writers.release()

    @contextmanager
    def _snapshot(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            start = "BEGIN" if self._file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            connection.exec_driver_sql(start)
            yield connection

    def _version(self) -> str | None:
        """None where there is no store yet."""
        if self._file and not self._file.exists():
            return None
        if self._is_current:
            return SCHEMA_VERSION
        with self._engine.connect() as connection:
            if not sql.inspect(connection).has_table(VERSION_TABLE):
                return None
            version = connection.scalar(sql.text(f"SELECT version_num FROM {VERSION_TABLE}")) or ""
        if version > SCHEMA_VERSION:
            raise ProdsimError(
                f"The labels in {self._place} were written by a newer prodsim (schema {version}; this one "
                f"reads up to {SCHEMA_VERSION}). Upgrade prodsim."
            )
        self._is_current = version == SCHEMA_VERSION
        return version

    def _upgraded_copy(self) -> Engine:
        """In memory. This is enough while migrations only add tables, and columns that have a default."""
        with self._snapshot() as source:
            revision = source.execute(state.select()).one()
            if self._copy is None or self._copy[0] != revision:
                older, copy = sql.MetaData(), in_memory()
                older.reflect(source, only=lambda name, _: name in metadata.tables)
                with copy.begin() as target:
                    for name, table in older.tables.items():
                        if rows := [row._asdict() for row in source.execute(table.select())]:
                            target.execute(metadata.tables[name].insert(), rows)
                self._copy = revision, copy
            return self._copy[1]

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            sqlite3.connect(self._file).close()
        with _migrating, self._engine.begin() as connection:
            lock = "BEGIN IMMEDIATE" if self._file else f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
            connection.exec_driver_sql(lock)
            if self._partition and not self._file:
                connection.execute(sql.schema.CreateSchema(connection.info["schema"], if_not_exists=True))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "prodsim_core.labels:migrations")
            command.upgrade(config, "head")

    @cached_property
    def _engine(self) -> Engine:
        if self._file:
            # Opening is cheap, and a kept connection would miss that the file was restored from a copy.
            return sql.create_engine("sqlite://", creator=self._open_file, poolclass=sql.NullPool)
        try:
            engine = sql.create_engine(
                self._url.set(drivername="postgresql+psycopg"),
                pool_pre_ping=True,
                connect_args={"connect_timeout": self._url.query.get("connect_timeout", _CONNECT_SECONDS)},
            )
        except ImportError as error:
            raise MissingExtra("postgres", "Keeping labels in PostgreSQL") from error
        sql.event.listen(engine, "connect", self._prepare_session)
        return engine

    def _prepare_session(self, session: Any, pooled: sql.pool.ConnectionPoolEntry) -> None:
        session.execute("SELECT set_config('lock_timeout', %s, false)", [f"{LOCK_SECONDS}s"])
        if self._partition:
            # Stores that the URL keeps apart by schema keep their partitions apart too.
            parent = session.execute("SELECT current_schema()").fetchone()[0]
            pooled.info["schema"] = schema = f"prodsim_{self._partition}_{parent}"
            session.execute("SELECT set_config('search_path', quote_ident(%s), false)", [schema])
        session.commit()

    def _open_file(self) -> sqlite3.Connection:
        assert self._file
        # No write-ahead log: the one file always holds every answer, so copying it is a backup.
        connection = sqlite3.connect(
            sqlite_address(self._file, "rw"), LOCK_SECONDS, isolation_level=None, uri=True
        )
        for pragma in ("synchronous=EXTRA", "foreign_keys=ON", f"query_only={int(self.read_only)}"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    @property
    def _place(self) -> str:
        # A password can also stand among a URL's parameters.
        return str(self._file or self._url.set(query={}).render_as_string(hide_password=True))

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, sqlite3.Error, OSError) as error:
            cause = str(getattr(error, "orig", error)).strip().splitlines()[0].rstrip(".")
            if "lock timeout" in cause or "is locked" in cause:
                advice = _BUSY
            elif "permission denied" in cause:
                advice = "Give this database user the right to create tables and schemas."
            elif not self._file:
                advice = "Check that the PostgreSQL server is running, and the URL given with --labels."
            elif any(sign in cause for sign in ("malformed", "not a database", "no such")):
                advice = "The file is damaged. Restore a copy, or move it away to start without labels."
            else:
                advice = "Check that the disk has room and may be written, and try again."
            raise ProdsimError(f"Cannot use the labels in {self._place}: {cause}. {advice}") from None


def sqlite_address(file: PurePath, mode: str) -> str:
    """`Path.as_uri` names a network drive's server as the host, which SQLite refuses. Here it begins the path."""
    return f"file:///{quote(os.fsencode(file.as_posix().removeprefix('/')), safe='/:')}?mode={mode}"


def _parse(location: Path | str) -> sql.URL:
    if isinstance(location, Path) or not re.search("://|password=|:.*@", location):
        return sql.URL.create("sqlite", database=str(location))
    try:
        url = sql.make_url(location)
        if url.get_backend_name() in ("postgresql", "postgres") and location.count("@") < 2:
            return url
        if url.get_backend_name() == "sqlite" and url.database:
            return url
    except (exc.ArgumentError, ValueError):
        pass
    raise ProdsimError(
        "--labels takes a URL such as postgresql://user:password@host:5432/database. "
        "Write an @ in the password as %40."
    )


@cache
def _empty_store() -> Engine:
    return in_memory()


def in_memory() -> Engine:
    """An empty store that is gone with its engine."""
    engine = sql.create_engine(
        "sqlite://", poolclass=sql.StaticPool, connect_args={"check_same_thread": False}
    )
    metadata.create_all(engine)
    return engine
