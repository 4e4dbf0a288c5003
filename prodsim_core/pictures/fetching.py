"""Downloading the pictures that a catalog links to. A catalog is untrusted, so only public addresses are reached."""

import os
import socket
import ssl
import threading
import time
from collections import Counter, defaultdict
from importlib.metadata import version
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import urljoin

import certifi
import urllib3
from urllib3.util import Url, parse_url

from prodsim_core.pictures.decoding import MOST_BYTES, NoPicture, within_limit

ALLOWED_HOSTS = "PRODSIM_PICTURE_HOSTS"
_AT_ONCE_A_HOST, _MOST_REQUESTS = 4, 8
_SECONDS, _LONGEST_PAUSE = 30, 30
_FAILURES_IN_A_ROW = 12
_BUSY = (429, 503)
_NO_ANSWER = "cannot be fetched: the server does not answer"
_UNTRUSTED = "cannot be fetched: the server's certificate is not trusted"
# These carry an IPv4 address in their last bits, which may be a private one.
_EMBEDDING = (ip_network("::/96"), ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.is_site_local or ip.teredo:
            return False
        ip = ip.sixtofour or (ip_address(int(ip) % 2**32) if any(ip in each for each in _EMBEDDING) else ip)
    return ip.is_global and not ip.is_multicast


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class Fetcher:
    """For several threads. It keeps few connections to a host, waits when told to, and gives up on a dead host."""

    def __init__(self) -> None:
        self._allowed = set(os.environ.get(ALLOWED_HOSTS, "").lower().replace(",", " ").split())
        # The system's authorities include a company's own. certifi's serve a Python that has none, as on macOS.
        trusted = ssl.create_default_context()
        trusted.load_verify_locations(certifi.where())
        self._pools = urllib3.PoolManager(50, maxsize=_AT_ONCE_A_HOST, ssl_context=trusted)
        self._turns: dict[str, threading.Semaphore] = defaultdict(
            lambda: threading.Semaphore(_AT_ONCE_A_HOST)
        )
        self._failures: Counter[str] = Counter()
        self._last_failure: dict[str, str] = {}
        self._lock = threading.Lock()
        self._agent = f"prodsim/{version('prodsim')}"

    def fetch(self, link: str) -> bytes:
        """Raises `NoPicture` with the reason."""
        for _ in range(_MOST_REQUESTS):
            url = _parsed(link)
            host = str(url.host).strip("[]")
            with self._lock:
                turn = self._turns[host]
            with turn:
                response, content = self._answer(url, host)
                if response.status in _BUSY:
                    pause = response.headers.get("retry-after", "")
                    time.sleep(min(int(pause), _LONGEST_PAUSE) if pause.isdecimal() else 1)
                    continue
            if response.status == 200:
                return content
            if not (location := response.get_redirect_location()):
                break
            link = _joined(link, location)
        raise NoPicture(
            "is redirected too often"
            if response.get_redirect_location()
            else f"cannot be fetched: the server answers {response.status}"
        )

    def _answer(self, url: Url, host: str) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        if self._failures[host] >= _FAILURES_IN_A_ROW:
            raise NoPicture(self._last_failure.get(host, _NO_ANSWER))
        try:
            addresses = resolve(host)
            if host not in self._allowed and not all(map(is_public, addresses)):
                raise NoPicture(f"is at a private address; to allow its host, name it in {ALLOWED_HOSTS}")
            response, content = self._get(url, host, min(addresses, key=lambda address: ":" in address))
        except (OSError, UnicodeError, urllib3.exceptions.HTTPError) as error:
            untrusted = any(isinstance(cause, ssl.SSLCertVerificationError) for cause in error.args)
            self._last_failure[host] = reason = _UNTRUSTED if untrusted else _NO_ANSWER
            self._failures[host] += 1
            raise NoPicture(reason) from None
        self._failures[host] = self._failures[host] + 1 if response.status in _BUSY else 0
        return response, content

    def _get(self, url: Url, host: str, address: str) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        """From the very address that was checked: a second look-up might give another."""
        names = {"server_hostname": host} if url.scheme == "https" else {}
        pool = self._pools.connection_from_host(address, url.port, url.scheme, names)
        headers = {"Host": f"{url.host}:{url.port}" if url.port else str(url.host), "User-Agent": self._agent}
        deadline, content = time.monotonic() + _SECONDS, bytearray()
        response = pool.urlopen(
            "GET",
            url.request_uri,
            headers=headers | {"Accept": "image/*"},
            retries=False,
            redirect=False,
            timeout=_SECONDS / 3,
            preload_content=False,
        )
        try:
            while len(content) <= MOST_BYTES and (part := response.read1(2**16, decode_content=False)):
                content += part
                if time.monotonic() > deadline:
                    raise TimeoutError
            return response, within_limit(bytes(content))
        finally:
            response.close()
            response.release_conn()


def _parsed(link: str) -> Url:
    try:
        url = parse_url(link)
    except ValueError:
        url = Url()
    if url.scheme not in ("http", "https") or not url.host:
        raise NoPicture("is not at an http or https address")
    return url


def _joined(link: str, location: str) -> str:
    try:
        return urljoin(link, location)
    except ValueError:
        return ""
