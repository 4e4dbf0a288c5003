"""The HTTP service."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from benchmarks.browser import free_port, running
from prodsim_core import Workspace
from prodsim_core.access.roster import Roster
from prodsim_core.api import follower
from prodsim_core.api.service import service
from prodsim_core.catalog.exports import table_bytes

PRODUCTS = pd.DataFrame({"id": ["1", "2", "3"], "title": ["red kettle", "blue kettle", "red mug"]})


def client_of(folder, shared=False):
    return TestClient(service(Workspace(folder, read_only=True), shared), "http://localhost")


@pytest.fixture(scope="module")
def client(built_folder):
    with client_of(built_folder) as client:
        yield client


@pytest.fixture
def small(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.build(PRODUCTS, methods="tfidf")
    return workspace


def test_it_gives_the_rows_of_the_command(client, prodsim, built_folder, build):
    id = build.column("id")[3]
    for asked, options in (
        ({"id": id}, ["--id", id]),
        (
            {"q": "bluetooth speaker", "method": "tfidf", "k": 3},
            ["bluetooth speaker", "-m", "tfidf", "-k", 3],
        ),
    ):
        rows = json.loads(prodsim("similar", "-w", built_folder, "--format", "json", *options).out)
        assert rows and client.get("/similar", params=asked).json() == {"build": build.name, "results": rows}
    assert client.get("/health").json()["build"] == build.name
    assert client.get("/similar?q=qqqzzz&method=cbow-wc").json()["notes"]


def test_it_matches_as_python_does_and_opens_no_file(client, built_folder, build, catalog_file):
    listings = [{"id": 7, "title": build.column("title")[3], "price": 12.5}, {"id": 8, "title": "Oak barrel"}]
    wanted = Workspace(built_folder, read_only=True).match(pd.DataFrame(listings), k=2).table
    served = client.post("/match", json={"listings": listings, "k": 2}).json()["results"]
    assert served == json.loads(table_bytes(wanted, "json")) and served[0]["query_id"] == "7"
    served = client.post("/match", json={"listings": [str(catalog_file), ""]}).json()
    assert {row["query_title"] for row in served["results"]} == {str(catalog_file)}
    assert "no title" in served["notes"][0]


@pytest.mark.parametrize(
    ("asked", "status", "message"),
    [
        ("id=nope", 404, "has the id 'nope'"),
        ("q=lamp&rules=nope", 422, "no set of rules"),
        ("q=lamp&method=best", 422, "Choose from"),
        ("q=lamp&k=101", 422, "100"),
        ("q=lamp&k=0", 422, "query.k"),
        ("q=lamp&max_price=5", 422, "max_price"),
        ("q=%20", 422, "empty"),
        ("q=" + "a" * 1001, 422, "1000"),
        ("", 422, "either id or q"),
        ({"listings": []}, 422, "at least 1"),
        ({"listings": ["lamp"] * 1001}, 422, "at most 1000"),
        ({"listings": [{"price": 5}]}, 422, "title"),
        ({"listings": ["a" * 2**20]}, 413, "Too Large"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_wrong_request_is_refused_in_words(client, asked, status, message):
    answer = client.get(f"/similar?{asked}") if isinstance(asked, str) else client.post("/match", json=asked)
    assert answer.status_code == status and message in answer.text and len(answer.text) < 500


def test_anyone_but_this_machine_needs_a_token(small):
    roster = Roster(small.folder)
    token = {"Authorization": f"Bearer {roster.invite('shop', 'viewer')}"}
    with client_of(small.folder) as local, client_of(small.folder, shared=True) as shared:
        for client, headers in (
            (shared, {}),
            (local, {"Host": "shop.test"}),
            (local, {"X-Forwarded-For": "x"}),
        ):
            assert client.get("/similar?id=1", headers=headers).status_code == 401
            assert client.post("/match", json={"listings": ["mug"]}, headers=headers).status_code == 401
            assert client.get("/similar?id=1", headers=headers | token).status_code == 200
        roster.revoke("shop")
        assert shared.get("/health", headers=token).status_code == 401
        assert set(shared.get("/openapi.json").json()["paths"]) == {"/health", "/similar", "/match"}
        assert "https://" not in shared.get("/docs").text


@pytest.mark.parametrize("awaited_up_to", [0, 100])
def test_it_follows_updates_without_a_failed_request(small, monkeypatch, awaited_up_to):
    monkeypatch.setattr(follower, "_AWAITED_UP_TO", awaited_up_to)
    with client_of(small.folder) as client, ThreadPoolExecutor() as pool:
        for id in ("4", "5"):
            update = pool.submit(
                small.update, pd.DataFrame({"id": [id], "title": ["tall kettle"]}), keep_builds=1
            )
            while not update.done():
                assert client.get("/similar?id=1").json()["results"]
            update.result()
            assert client.get(f"/similar?id={id}").json()["build"] == small.current.name


def test_damage_shows_no_path_and_the_last_whole_build_is_served(small):
    with client_of(small.folder) as client:
        first = small.current.name
        small.update(pd.DataFrame({"id": ["4"], "title": ["tall kettle"]}))
        shutil.rmtree(small.current.folder / "methods")
        assert client.get("/similar?id=1").json()["build"] == first
        small.synonyms.add("mug, cup")
        next(small.folder.glob("catalogs/synonyms-*.json")).write_text("{")
        answer = client.get("/similar?q=mug")
        assert answer.status_code == 503 and small.folder.name not in answer.text


def test_the_command_serves(small, prodsim):
    assert "There is no build" in prodsim("api", "-w", small.folder / "none").err
    port = free_port()
    command = [sys.executable, "-m", "prodsim_core.cli", "api", "-w", str(small.folder), "--workers", "1"]
    with running([*command, "--port", str(port)], port) as server:
        answer = httpx2.get(f"{server.url}/similar?id=1&k=1", trust_env=False).json()
    assert len(answer["results"]) == 1
