"""Users' own methods."""

import os
import subprocess
import sys

import numpy as np
import pytest

from prodsim_core import ProdsimError, Workspace
from prodsim_core.builds.estimate import estimate_seconds
from prodsim_core.methods.contract import Method, TrainingReport
from prodsim_core.methods.registry import METHODS, default_methods, register
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.search.comparison import compare
from prodsim_core.search.query import listed_query
from prodsim_core.search.rules import Rules
from prodsim_core.vectors.encoding import Encoding, unit_rows


class LetterCounts(Method):
    """Counts letters."""

    @classmethod
    def fit(cls, training):
        return cls(), TrainingReport()

    def save(self, folder):
        pass

    @classmethod
    def load(cls, folder):
        return cls()

    def encode(self, products):
        counts = np.array([[title.count(letter) for letter in "aeinrst"] for title in products["title"]])
        return Encoding(counts.any(axis=1), {"dense": unit_rows(counts)})


def test_an_entry_is_read_from_the_class_and_the_keywords():
    assert register(LetterCounts) is LetterCounts
    register(type("Other", (LetterCounts,), {"built": "on request"}), "second", label="No. 2")
    first, second = METHODS["letter-counts"], METHODS["second"]
    assert (first.label, first.summary, first.explains) == ("Letter counts", "Counts letters.", False)
    assert second.label == "No. 2"
    assert set(default_methods(100)) & {"letter-counts", "second"} == {"letter-counts"}
    assert estimate_seconds(1_000, ["hybrid", "second"], "fast") > estimate_seconds(1_000, ["hybrid"], "fast")


@pytest.mark.parametrize(
    ("given", "declared", "message"),
    [
        (LetterCounts, {"name": "hybrid"}, "one of prodsim's own"),
        (LetterCounts, {"name": "../up"}, "small letters"),
        (LetterCounts, {"colour": "red"}, "no declaration 'colour'"),
        (LetterCounts, {"built": "never"}, "on request"),
        (LetterCounts(), {}, "subclass of Method"),
        (Method, {}, "must define: encode, fit, load, save"),
    ],
)
def test_a_wrong_registration_is_refused(given, declared, message):
    with pytest.raises(ProdsimError, match=message):
        register(given, **declared)


def test_it_is_built_compared_and_ranked_and_the_build_opens_without_it(catalog, tmp_path):
    register(LetterCounts)
    workspace = Workspace(tmp_path)
    workspace.build(catalog, methods=["tfidf", "letter-counts"])
    title = catalog.products["title"][0]
    assert set(workspace.similar(title, methods=workspace.current.methods).table["method"]) == {
        "tfidf",
        "letter-counts",
    }
    assert "letter-counts" in set(workspace.evaluate().table["method"])
    assert not any("LetterCounts" in path.read_text() for path in tmp_path.rglob("*.json"))

    METHODS.added.clear()
    reopened = Workspace(tmp_path)
    assert reopened.current.methods == ["tfidf"]
    assert len(reopened.similar(title).table) == 10
    with pytest.raises(ProdsimError, match="not registered here"):
        reopened.similar(title, methods=["letter-counts"])


def class_in_worker(name, progress):
    return METHODS[name].load_class().__name__


def test_a_worker_learns_of_a_class_that_it_could_not_import(tmp_path):
    class InANotebook(LetterCounts):
        pass

    register(InANotebook, "notebook")
    worker = Worker()
    job = Job(tmp_path / "job.json", worker)
    job.start(f"{__name__}:class_in_worker", name="notebook")
    job.wait()
    worker.stop()
    assert job.status.message == "InANotebook"


def test_an_entry_point_adds_a_method_and_a_broken_one_only_warns(tmp_path):
    (package := tmp_path / "own-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: own\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        f"[prodsim.methods]\nbroken = absent_module:Method\nletters = {__name__}:LetterCounts\n"
    )
    script = "from prodsim_core.methods.registry import METHODS; print(*list(METHODS)[-1:])"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.strip() == "letters", done.stderr
    assert "'broken' cannot be loaded" in done.stderr


def test_a_method_that_reads_no_text_answers_for_listed_products_only(catalog, tmp_path):
    register(LetterCounts, reads_text=False)
    workspace = Workspace(tmp_path)
    build = workspace.build(catalog, methods=["letter-counts"])
    assert len(compare(build, listed_query(build, build.column("id")[0]), build.methods, Rules()).table) == 10
    typed = workspace.similar("<b>steel</b> pan")
    assert typed.table.empty
    assert "reads no text" in typed._repr_html_()
    assert "<b>steel" not in typed._repr_html_()
