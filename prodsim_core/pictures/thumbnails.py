"""A workspace's thumbnails, each named by its original's content. A product's `image` ends with that name."""

import base64
import hashlib
import io
import re
import threading
from contextlib import suppress
from pathlib import Path

import pandas as pd
from cachetools import LRUCache
from PIL import Image

from prodsim_core.pictures.decoder import NoPicture, as_jpeg, thumbnail_of
from prodsim_core.runtime.files import write_bytes

MARK = "#picture="
_DIGEST = "[0-9a-f]{32}"
_ENDING = f"{MARK}({_DIGEST})$"
THUMBNAIL_ADDRESS = re.compile(rf"thumbnails/({_DIGEST})\.jpg")
_INLINE_SIDE = 96
_held: LRUCache[Path, bytes] = LRUCache(256 * 2**20, len)
_holding = threading.Lock()


def digests_of(images: pd.Series) -> pd.Series:
    """ "" for a product whose picture has not been stored."""
    return images.str[-32:].where(images.str.contains(f"{MARK}{_DIGEST}$"), "")


def sources_of(images: pd.Series) -> pd.Series:
    """The link or the path, as the catalog file gave it."""
    return images.str.replace(_ENDING, "", regex=True)


def thumbnail_address(image: str) -> str:
    """Where the app serves a product's stored picture, or ""."""
    found = re.search(_ENDING, str(image))
    return f"thumbnails/{found[1]}.jpg" if found else ""


class Thumbnails:
    """The small copies of the products' pictures. They outlive builds, as labels refer to them too."""

    def __init__(self, workspace_folder: Path) -> None:
        self._folder = workspace_folder / "thumbnails"

    def add(self, original: bytes, keep: bool = True) -> str:
        """Gives its digest, or raises `NoPicture`. One that is not to `keep`, such as a query, stays in memory."""
        digest = hashlib.sha256(original).hexdigest()[:32]
        if not self._path(digest, "jpg").exists():
            self._write(
                self._path(digest, "jpg"), self.derived(digest, "jpg") or thumbnail_of(original), keep
            )
        return digest

    def has(self, digest: str) -> bool:
        path = self._path(digest, "jpg")
        return bool(re.fullmatch(_DIGEST, digest)) and (path in _held or path.exists())

    def derived(self, digest: str, kind: str) -> bytes:
        """The thumbnail as the kind "jpg", or something computed from it. Empty if there is none."""
        with _holding:
            held = _held.get(self._path(digest, kind))
        with suppress(OSError):
            return held or self._path(digest, kind).read_bytes()
        return b""

    def keep_derived(self, digest: str, kind: str, content: bytes) -> None:
        try:
            self._write(self._path(digest, kind), content, self._path(digest, "jpg").exists())
        except OSError:  # It can be computed again.
            self._write(self._path(digest, kind), content, False)

    def open(self, digest: str) -> Image.Image:
        try:
            return Image.open(io.BytesIO(self.derived(digest, "jpg")), formats=["JPEG"]).convert("RGB")
        except OSError:
            raise NoPicture("is no longer in the workspace") from None

    def inlined(self, page: str) -> str:
        """With each thumbnail in the place of its address, for a page that must stand alone."""

        def data(address: re.Match[str]) -> str:
            with suppress(NoPicture):
                small = as_jpeg(self.open(address[1]), _INLINE_SIDE)
                return f"data:image/jpeg;base64,{base64.b64encode(small).decode()}"
            return "data:,"

        return THUMBNAIL_ADDRESS.sub(data, page)

    def digest_at(self, link: str) -> str:
        """What the link gave when it was fetched, or ""."""
        digest = self.derived(_link_name(link), "link").decode("latin-1")
        return digest if self.has(digest) else ""

    def remember(self, link: str, digest: str, keep: bool) -> None:
        self._write(self._path(_link_name(link), "link"), digest.encode(), keep)

    def _write(self, path: Path, content: bytes, keep: bool) -> None:
        if keep:
            write_bytes(path, content)
        else:
            with _holding:
                _held[path] = content

    def _path(self, digest: str, kind: str) -> Path:
        return self._folder / digest[:2] / f"{digest}.{kind}"


def _link_name(link: str) -> str:
    return hashlib.sha256(link.encode()).hexdigest()[:32]
