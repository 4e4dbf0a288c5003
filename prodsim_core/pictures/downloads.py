"""Downloading the pictures that a catalog links to. A catalog is untrusted, so only public addresses are reached."""

import os
import socket
import ssl
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from importlib.metadata import version
from ipaddress import IPv6Address, ip_address, ip_network
from string import punctuation
from typing import Any, Self
from urllib.parse import quote, urljoin

import certifi
import urllib3
from urllib3.util import Retry, Url, parse_url

from prodsim_core.pictures.decoder import MOST_BYTES, NoPicture, within_limit

ALLOWED_HOSTS = "PRODSIM_PICTURE_HOSTS"
_AT_ONCE_A_HOST, _MOST_REDIRECTS = 4, 8
_SECONDS, _LONGEST_PAUSE = 30, 30
_FAILURES_IN_A_ROW = 12
_BUSY = (429, 503)
_ANSWERS = "cannot be fetched: the server answers {}"
_NO_ANSWER = "cannot be fetched: the server does not answer"
_UNTRUSTED = "cannot be fetched: the server's certificate is not trusted"
# These carry an IPv4 address in their last bits, which may be a private one.
_EMBEDDING = (ip_network("::/96"), ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))


class _Retry(Retry):
    """For a host that says it is busy: the longer of the pause that it asks for and one that doubles."""

    def get_retry_after(self, response: urllib3.BaseHTTPResponse) -> float:
        asked = 0.0
        with suppress(urllib3.exceptions.InvalidHeader):
            asked = super().get_retry_after(response) or 0
        return min(max(asked, self.get_backoff_time()), _LONGEST_PAUSE)

    def increment(self, *arguments: Any, **options: Any) -> Self:
        if response := options.get("response"):
            response.close()  # urllib3 would read it to its end, however long it is.
        return super().increment(*arguments, **options)


_RETRY = _Retry(
    connect=0, read=0, other=0, status=7, status_forcelist=_BUSY, backoff_factor=1, raise_on_status=False
)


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
        for _ in range(_MOST_REDIRECTS):
            url = _parsed(link)
            host = str(url.host).strip("[]")
            with self._lock:
                turn = self._turns[host]
            with turn:
                response, content = self._answer(url, host)
            if response.status == 200:
                return content
            if not (location := response.get_redirect_location()):
                raise NoPicture(_ANSWERS.format(response.status))
            link = _joined(link, location)
        raise NoPicture("is redirected too often")

    def _answer(self, url: Url, host: str) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        if self._failures[host] >= _FAILURES_IN_A_ROW:
            raise NoPicture(self._last_failure[host])
        try:
            addresses = resolve(host)
            if host not in self._allowed and not all(map(is_public, addresses)):
                raise NoPicture(f"is at a private address; to allow its host, name it in {ALLOWED_HOSTS}")
            response, content = self._get(url, host, min(addresses, key=lambda address: ":" in address))
        except (OSError, UnicodeError, urllib3.exceptions.HTTPError) as error:
            causes = getattr(error.__cause__, "args", ())
            untrusted = any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes)
            self._last_failure[host] = reason = _UNTRUSTED if untrusted else _NO_ANSWER
            self._failures[host] += 1
            raise NoPicture(reason) from None
        if response.status in _BUSY:
            self._last_failure[host] = _ANSWERS.format(response.status)
            self._failures[host] += _FAILURES_IN_A_ROW // _AT_ONCE_A_HOST
        else:
            self._failures[host] = 0
        return response, content

    def _get(self, url: Url, host: str, address: str) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        """From the very address that was checked: a second look-up might give another."""
        names = {"server_hostname": host} if url.scheme == "https" else {}
        pool = self._pools.connection_from_host(address, url.port, url.scheme, names)
        headers = {"Host": f"{url.host}:{url.port}" if url.port else str(url.host), "User-Agent": self._agent}
        response = pool.urlopen(
            "GET",
            url.request_uri,
            headers=headers | {"Accept": "image/*"},
            retries=_RETRY,
            redirect=False,
            timeout=_SECONDS / 3,
            preload_content=False,
        )
        deadline, content = time.monotonic() + _SECONDS, bytearray()
        try:
            while (
                response.status == 200
                and len(content) <= MOST_BYTES
                and (part := response.read1(2**16, True))
            ):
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
        # A header arrives as Latin-1, so this keeps the bytes that the server sent.
        return urljoin(link, quote(location, safe=punctuation, encoding="latin-1"))
    except ValueError:
        return ""
