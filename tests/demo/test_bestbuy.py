import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from prodsim_core.catalog.reader import read_catalog
from prodsim_core.demo import bestbuy
from prodsim_core.runtime.errors import ProdsimError

PRODUCTS = [
    {
        "sku": 43900,
        "name": "Voltex - AAA Batteries (4-Pack)",
        "type": "HardGood",
        "price": 5.49,
        "upc": "041333424019",
        "category": [{"id": "c1", "name": "Home"}, {"id": "c2", "name": "Batteries/Power"}],
        "shipping": 5.49,
        "description": "Long-lasting",
        "manufacturer": "Voltex",
        "model": "2400",
        "url": "https://shop.example/43900",
        "image": "https://shop.example/43900.jpg",
    },
    {"sku": 48530, "name": "Speaker", "price": 20, "category": [], "shipping": "", "manufacturer": None},
    {"sku": 5, "name": None, "price": 1},
]
BODY = json.dumps(PRODUCTS).encode()


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            local.requests += 1
            self.send_response(local.status)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write(local.body)

    local = HTTPServer(("127.0.0.1", 0), Handler)
    local.requests, local.status, local.body = 0, 200, BODY
    threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(bestbuy, "ADDRESS", f"http://127.0.0.1:{local.server_port}/products.json")
    monkeypatch.setattr(bestbuy, "GIT_BLOB", bestbuy.git_blob_hash(BODY))
    monkeypatch.setattr(bestbuy, "user_cache_path", lambda name: tmp_path)
    yield local
    local.shutdown()
    local.server_close()


def test_the_hash_is_gits():
    assert bestbuy.git_blob_hash(b"") == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


def test_it_downloads_once_and_reads_with_no_options(server):
    path = bestbuy.fetch_bestbuy()
    assert bestbuy.fetch_bestbuy() == path
    assert server.requests == 1
    catalog = read_catalog(path)
    first = catalog.products.iloc[0]
    assert list(first[["id", "brand", "category", "price", "upc", "shipping"]]) == [
        "43900", "Voltex", "Home > Batteries/Power", 5.49, "041333424019", 5.49
    ]  # fmt: skip
    assert (catalog.name, len(catalog.products), len(catalog.left_out)) == ("Best Buy", 2, 1)


def test_a_damaged_cache_is_downloaded_again():
    bestbuy.fetch_bestbuy().write_bytes(b"[")
    assert bestbuy.fetch_bestbuy().read_bytes() == BODY


@pytest.mark.parametrize(
    ("status", "body"), [(200, BODY[:50]), (200, BODY.replace(b"5.49", b"9.99")), (404, BODY)]
)
def test_a_bad_download_leaves_nothing(server, tmp_path, status, body):
    server.status, server.body = status, body
    with pytest.raises(ProdsimError, match="prodsim demo"):
        bestbuy.fetch_bestbuy()
    assert not list(tmp_path.iterdir())


def test_offline_it_points_to_the_generated_demo(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(ProdsimError, match=r"offline.*generated demo"):
        bestbuy.fetch_bestbuy()
