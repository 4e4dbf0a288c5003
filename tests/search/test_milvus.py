import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from prodsim_core import ProdsimError, Workspace
from prodsim_core.runtime.progress import silent
from prodsim_core.workspace import background

pytestmark = pytest.mark.slow("Milvus")

pytest.importorskip("milvus_lite")


def test_background_work_runs_beside_an_open_milvus_lite(tmp_path):
    file = tmp_path / "shop.csv"
    file.write_text("id,title\n1,red kettle\n2,blue kettle\n3,red mug\n4,blue mug\n")
    workspace = Workspace(tmp_path / "workspace", index_uri=str(tmp_path / "lite.db"))
    workspace.build(file, methods=["tfidf"])
    assert len(workspace.similar("kettle").table) == 2
    file.write_text(file.read_text() + "5,large red kettle\n")
    background.start(workspace, "build", file, methods=["tfidf"]).wait()
    assert "5" in set(workspace.similar("kettle").table["id"])


def test_no_call_waits_for_a_milvus_that_has_frozen(built_folder, tmp_path, monkeypatch):
    script = (
        "import sys; from milvus_lite.server_manager import server_manager_instance as servers;"
        "print(servers.start_and_get_uri(sys.argv[1]), flush=True); sys.stdin.read()"
    )
    for limit in ("_ANSWER_SECONDS", "_WRITE_SECONDS"):
        monkeypatch.setattr(f"prodsim_core.indexes.milvus.{limit}", 60)
    command = [sys.executable, "-c", script, tmp_path / "server.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            build = Workspace(built_folder, index_uri=server.stdout.readline().strip()).current
            milvus, vectors = build.remote.milvus, np.eye(4, dtype=np.float32)
            timeouts = []

            class Watched:
                def __getattr__(self, name, client=milvus.client):
                    def call(*arguments, **options):
                        if name != "prepare_index_params":
                            timeouts.append(options["timeout"])
                        return getattr(client, name)(*arguments, **options)

                    return call

            milvus.client = Watched()
            for name in ("dropped", "kept"):
                milvus.upload(name, vectors, np.ones(4, bool), build.facets, silent)
            milvus.drop("dropped")
            index = milvus.open("kept")
            assert len(timeouts) > 10
            monkeypatch.setattr("prodsim_core.indexes.milvus._ANSWER_SECONDS", 0.3)
            os.kill(server.pid, signal.SIGSTOP)
            os.waitpid(server.pid, os.WUNTRACED)  # its threads answer on for a moment after the signal
            for call in (milvus.holds, milvus.open, milvus.drop, lambda name: index.top(vectors[:1], 1)):
                with pytest.raises(ProdsimError, match="Milvus did not answer"):
                    call("kept")
        finally:
            server.kill()
