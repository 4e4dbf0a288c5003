import socket
import sys
from contextlib import ExitStack, closing
from pathlib import PureWindowsPath
from subprocess import PIPE, Popen

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from prodsim_core.labels.storage.database import Database, sqlite_address
from prodsim_core.labels.storage.schema import SCHEMA_VERSION, VERSION_TABLE, metadata
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import digest
from prodsim_core.runtime.errors import ProdsimError


def read_everything(store):
    assert store.campaigns() == []
    assert store.test_sets().empty
    assert store.oversight().conflicts() == []
    assert store.history("nobody").latest(5) == []
    return store.consensus(), store.export_answers(), store.oversight().quality()


def test_reading_a_missing_store_creates_nothing(tmp_path):
    store = LabelStore(tmp_path / "new" / "labels.sqlite")
    consensus, answers, quality = read_everything(store)
    assert consensus.empty and answers.empty and quality.people.empty
    assert store.revision() == ""
    assert list(tmp_path.iterdir()) == []


def test_a_read_only_store_reads_and_changes_nothing(tmp_path, triplets):
    path = tmp_path / "odd ?#% name.sqlite"
    LabelStore(path).import_file(triplets)
    before = path.read_bytes()
    store = LabelStore(path, read_only=True)
    assert len(read_everything(store)[0]) == 2
    for change in (lambda: store.freeze("v1"), lambda: store.start_campaign("Spring")):
        with pytest.raises(ProdsimError, match="read-only"):
            change()
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_reader_sees_a_store_that_appears_later(store, location, triplets):
    assert store.consensus().empty
    with closing(LabelStore(location)) as other:
        other.import_file(triplets)
    assert len(store.consensus()) == 2


def test_the_migrations_give_the_declared_schema(location):
    with closing(Database(location, read_only=False)) as database, database.writing() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert context.get_current_revision() == SCHEMA_VERSION
        assert compare_metadata(context, metadata) == []


def test_stored_keys_never_change():
    assert digest(1, "représentative", [("007", "mug")], 9.5, None) == "d6b157681404389a70231260134a70f4"


def test_a_newer_store_is_refused(store, location, triplets):
    store.import_file(triplets)
    with closing(Database(location, read_only=False)) as database, database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with closing(LabelStore(location)) as newer, pytest.raises(ProdsimError, match="newer prodsim"):
        newer.consensus()


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 50, lambda data: data[: len(data) // 3]])
def test_a_damaged_store_gets_a_message_and_is_left_alone(tmp_path, triplets, damage):
    path = tmp_path / "labels.sqlite"
    LabelStore(path).import_file(triplets)
    path.write_bytes(damaged := damage(path.read_bytes()))
    for use in (LabelStore.consensus, lambda store: store.import_file(triplets)):
        with pytest.raises(ProdsimError, match="damaged"):
            use(LabelStore(path))
    assert path.read_bytes() == damaged


def test_a_failed_change_leaves_nothing(location):
    with closing(Database(location, read_only=False)) as database:
        with pytest.raises(KeyError), database.writing() as connection:
            connection.exec_driver_sql("UPDATE prodsim_state SET revision = 7")
            raise KeyError
        with database.reading() as connection:
            assert connection.exec_driver_sql("SELECT revision FROM prodsim_state").scalar() == 0


OPEN_ON_SIGNAL = """
import sys, alembic.command
from prodsim_core.labels.storage.database import Database
print(flush=True), sys.stdin.read()
with Database(sys.argv[1], read_only=False).writing() as connection:
    connection.exec_driver_sql("UPDATE prodsim_state SET revision = revision + 1")
"""


def test_several_processes_open_a_fresh_store_at_once(store, location):
    with ExitStack() as stack:
        command = [sys.executable, "-c", OPEN_ON_SIGNAL, location]
        processes = [stack.enter_context(Popen(command, stdin=PIPE, stdout=PIPE)) for _ in range(3)]
        for process in processes:
            process.stdout.readline()
        for process in processes:
            process.stdin.close()
        assert [process.wait() for process in processes] == [0, 0, 0]
    assert store.revision().endswith("-3")


def test_a_server_that_is_down_is_named_without_its_password():
    pytest.importorskip("psycopg")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        for url in (f"postgresql://lead:hunter2@{address}/db", f"postgres://{address}/db?password=hunter2"):
            with pytest.raises(ProdsimError, match="server is running") as raised:
                LabelStore(url).consensus()
            assert address in str(raised.value) and "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "mysql://lead:hunter2@127.0.0.1/db",
        "postgresql://lead:a@hunter2/b@127.0.0.1/db",
        "user=lead password=hunter2",
    ],
)
def test_a_wrong_url_is_not_echoed(url):
    with pytest.raises(ProdsimError, match="takes a URL") as raised:
        LabelStore(url)
    assert "hunter2" not in str(raised.value)


def test_partitions_share_nothing(store, location, triplets):
    store.import_file(triplets)
    with closing(LabelStore(location, partition="ab12")) as other:
        assert other.consensus().empty
        other.import_file(triplets[:1])
        other.decisions.record("finding", "dismissed", [], "shop", "")
    with closing(LabelStore(location, read_only=True, partition="ab12")) as again:
        assert (len(again.consensus()), len(again.decisions.latest())) == (1, 1)
    assert (len(store.consensus()), store.decisions.latest()) == (2, {})


def test_a_schema_1_store_is_read_as_it_is_and_upgraded_by_the_first_change(store, location, triplets):
    store.import_file(triplets)
    expected = store.consensus()
    with closing(Database(location, read_only=False)) as database, database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE prodsim_tasks DROP COLUMN kind")
        connection.exec_driver_sql("DROP TABLE prodsim_decisions")
        connection.exec_driver_sql("DROP TABLE prodsim_model_answers")
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '0001'")
    with closing(LabelStore(location, read_only=True)) as reader, closing(LabelStore(location)) as writer:
        assert reader.consensus().equals(expected) and writer.consensus().equals(expected)
        assert reader.decisions.latest() == {}
        assert reader._database._version() == "0001"
        writer.decisions.record("finding", "dismissed", [], "shop", "")
        assert reader.consensus().equals(expected)
        assert reader.decisions.latest() == {"finding": "dismissed"}


def test_a_lock_that_is_never_released_ends_in_a_message(store, location, triplets, monkeypatch):
    monkeypatch.setattr("prodsim_core.labels.storage.database.LOCK_SECONDS", 0.2)
    busy = pytest.raises(ProdsimError, match="Another program is holding them")
    with closing(Database(location, read_only=False)) as database, database.writing(), busy:
        store.import_file(triplets)
    assert store.import_file(triplets).added == 2


@pytest.mark.parametrize(
    ("file", "address"),
    [
        (r"\\server\share\a b.sqlite", "file:////server/share/a%20b.sqlite?mode=rw"),
        (r"C:\Größe\a.sqlite", "file:///C:/Gr%C3%B6%C3%9Fe/a.sqlite?mode=rw"),
    ],
)
def test_a_windows_path_names_no_host(file, address):
    assert sqlite_address(PureWindowsPath(file), "rw") == address
