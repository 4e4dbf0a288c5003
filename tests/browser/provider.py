"""An OIDC provider on loopback, with the authorization code flow and signed ID tokens."""

import json
import time
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


@contextmanager
def provider(users):
    """`users` maps a link's text to that account's claims. Yields the address of the metadata."""
    key, granted = RSAKey.generate_key(2048, {"kid": "only"}), {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            if address.path == "/authorize":
                asked, links = dict(parse_qsl(address.query)), []
                for user, claims in users.items():
                    granted[user] = claims | {"sub": user, "aud": asked["client_id"], "nonce": asked["nonce"]}
                    back = f"{asked['redirect_uri']}?{urlencode({'code': user, 'state': asked['state']})}"
                    links.append(f'<p><a href="{escape(back)}">{user}</a>')
                self.answer("".join(links), "text/html")
            elif address.path == "/keys":
                self.answer(json.dumps({"keys": [key.as_dict(private=False)]}))
            else:
                endpoints = {
                    "authorization_endpoint": "authorize",
                    "token_endpoint": "token",
                    "jwks_uri": "keys",
                }
                self.answer(
                    json.dumps({"issuer": url} | {name: f"{url}/{path}" for name, path in endpoints.items()})
                )

        def do_POST(self):
            code = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))["code"]
            claims = granted.pop(code) | {"iss": url, "iat": int(time.time()), "exp": int(time.time()) + 600}
            token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, key)
            self.answer(json.dumps({"access_token": "unused", "token_type": "Bearer", "id_token": token}))

        def answer(self, text, kind="application/json"):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"{url}/.well-known/openid-configuration"
        finally:
            server.shutdown()
