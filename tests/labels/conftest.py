"""Tests that take `store` run on SQLite and, when PRODSIM_TEST_POSTGRES holds a server's URL, on that too."""

import os
import uuid

import numpy as np
import pandas as pd
import pytest

from prodsim_core.labels.campaigns import Plan
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.supply import Supply


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow("PostgreSQL"))])
def location(request, tmp_path):
    if request.param == "sqlite":
        yield str(tmp_path / "labels.sqlite")
        return
    if not (server := os.environ.get("PRODSIM_TEST_POSTGRES")):
        pytest.skip("no PostgreSQL: set PRODSIM_TEST_POSTGRES to what `.ci/postgres start` prints")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield f"{server}?options=-csearch_path%3D{schema}"
        for (name,) in connection.execute(
            f"SELECT nspname FROM pg_namespace WHERE nspname ~ '{schema}$'"
        ).fetchall():
            connection.execute(f"DROP SCHEMA {name} CASCADE")


@pytest.fixture
def store(location):
    opened = LabelStore(location)
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def drawn():
    """Tasks by what was asked for. The seed is always the same, so drawing them again would only take time."""
    return {}


@pytest.fixture
def start(store, build, drawn, monkeypatch):
    """Start a campaign with all of its tasks made; by default single answers and no checks."""

    generate = Supply._generate

    def generate_once(supply, slots):
        if (key := (supply._plan.kind, *slots)) not in drawn:
            supply._random = np.random.default_rng(0)
            drawn[key] = generate(supply, slots)
        return drawn[key]

    def start_campaign(target=6, name="Spring", **settings):
        plain = {"overlap_share": 0, "gold_share": 0, "practice": 0, "no_shared_word_share": 0}
        campaign = store.start_campaign(name, Plan(target=target, **plain | settings))
        with monkeypatch.context() as patch:
            patch.setattr(Supply, "_generate", generate_once)
            store.supply(campaign, build, target, seed=0)
        return campaign

    return start_campaign


@pytest.fixture
def work():
    """Answer until nothing is left. `decide` is a button, or a function of the task. Gives the tasks."""

    def answer_all(desk, decide="left", most=1000):
        seen = []
        while len(seen) < most and (task := desk.next_task()):
            assert desk.answer(task.id, decide(task) if callable(decide) else decide)
            seen.append(task)
        return seen

    return answer_all


@pytest.fixture
def triplets():
    rows = [("red mug", "blue cup", "desk lamp"), ("running shoe", "trail shoe", "teapot")]
    return pd.DataFrame(rows, columns=["anchor", "positive", "negative"])


@pytest.fixture
def labelled(store, start, work, triplets):
    """With checks, a skip, every verdict, a ruling, an open conflict and an excluded person."""
    campaign = start(target=10, overlap_share=0.5, people_a_task=2, practice=1, gold_share=0.3)
    work(store.desk(campaign, "careless"), most=3)
    store.oversight().exclude("careless")
    buttons = iter(["left", "skip", "equal", "bad"])
    work(store.desk(campaign, "labeler-1"), lambda task: next(buttons, "right"))
    work(store.desk(campaign, "labeler-2"), "neither")
    store.oversight().rule(store.oversight().conflicts()[0], "second", "lead")
    store.import_file(triplets)
    return store
