"""A server of our own on the loopback, which a stubbed resolver gives out for every host."""

import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import trustme

from prodsim_core.pictures import downloads


@pytest.fixture
def shop(request, monkeypatch, tmp_path):
    """`pages` maps a path to bytes, to (status, headers, perhaps a body), or to a list of those to give in turn."""
    pages, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.headers["Host"].partition(":")[0], self.path))
            page = pages.get(self.path, (404, {}))
            page = page.pop(0) if isinstance(page, list) else page
            status, headers, body = (200, {}, page) if isinstance(page, bytes) else (*page, b"")[:3]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if (scheme := getattr(request, "param", "http")) == "https":
            authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert("shop.test").configure_cert(context)
            authority.cert_pem.write_to_path(tmp_path / "authority.pem")
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "resolve", lambda host: ["127.0.0.1"])
        monkeypatch.setenv(downloads.ALLOWED_HOSTS, "shop.test")
        port = server.server_address[1]
        yield SimpleNamespace(url=f"{scheme}://shop.test:{port}", port=port, pages=pages, asked=asked)
        server.shutdown()
