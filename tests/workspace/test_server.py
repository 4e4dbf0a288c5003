import asyncio

import pytest
from streamlit import config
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

    monkeypatch.setattr(config, "get_option", lambda name: name == "server.headless")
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
