import asyncio

import pytest
import streamlit as st
from streamlit.runtime import memory_media_file_storage
from streamlit.runtime.media_file_storage import MediaFileKind

from prodsim_core.ui.gate import Gate
from prodsim_core.ui.server import lifespan


def test_a_large_download_is_never_an_earlier_one(monkeypatch):
    def second_of_two():
        storage = memory_media_file_storage.MemoryMediaFileStorage("/media")
        for mark in (b"1", b"2"):
            content = b"." * 200_000 + mark + b"." * 2_000_000
            name = storage.load_and_get_id(content, "text/csv", MediaFileKind.DOWNLOADABLE, "answers.csv")
        return storage.get_file(name).content.strip(b".")

    async def once_started():
        async with lifespan(None):
            return second_of_two()

    monkeypatch.setattr(st, "get_option", lambda name: name == "server.headless")
    monkeypatch.setattr(memory_media_file_storage, "_PARTIAL_HASH_THRESHOLD", 2**20)
    assert second_of_two() == b"1", "Streamlit has mended this, so ui/server.py need not."
    assert asyncio.run(once_started()) == b"2"


def test_a_page_of_another_site_cannot_connect():
    sent = []

    async def send(message):
        sent.append(message["type"])

    scope = {
        "type": "websocket",
        "headers": [(b"host", b"127.0.0.1:8501"), (b"origin", b"https://other.example")],
    }
    asyncio.run(Gate(lambda *_: pytest.fail("It reached Streamlit"))(scope, None, send))
    assert sent == ["websocket.close"]


@pytest.mark.parametrize("base", ["", "/shop"])
def test_only_what_the_sign_in_page_needs_is_public(monkeypatch, tmp_path, base):
    monkeypatch.setenv("PRODSIM_URL", "https://prodsim.example.com")
    monkeypatch.setenv("PRODSIM_WORKSPACE", str(tmp_path))
    monkeypatch.setattr(st, "get_option", lambda name: base if name == "server.baseUrlPath" else "")

    def passes(path, method="GET"):
        reached = []

        async def note(*message):
            reached.append(len(message) == 3)

        scope = {"type": "http", "method": method, "path": base + path, "headers": [], "query_string": b""}
        asyncio.run(Gate(note)(scope, None, note))
        return all(reached)

    assert all(map(passes, ["/", "/map", "/static/media/font.woff2", "/map/_stcore/health", "/auth/login"]))
    assert not any(
        map(passes, ["/media/a.csv", "/renamed/a.csv", "/metrics", "/map-windows/a", "/media/static/a.csv"])
    )
    assert not passes("/", "POST")
