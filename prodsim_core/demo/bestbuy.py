"""Best Buy's open catalog (CC0), downloaded once into the user's cache."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from platformdirs import user_cache_path

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.files import replacing
from prodsim_core.runtime.progress import Progress, silent

ADDRESS = (
    "https://raw.githubusercontent.com/BestBuyAPIs/open-data-set/"
    "007fab14a0d429fb9d550085888015343c61da3d/products.json"
)
GIT_BLOB = "6d0be085a6111b291b01d84b2d72c033483c5dcf"
_TIMEOUT_SECONDS = 20
_MOST_BYTES = 200_000_000
_INSTEAD = "The generated demo needs no network: run `prodsim demo`."


def fetch_bestbuy(progress: Progress = silent) -> Path:
    path = user_cache_path("prodsim") / "Best Buy.json"
    if path.is_file() and git_blob_hash(path.read_bytes()) == GIT_BLOB:
        return path
    content = _download(progress)
    if git_blob_hash(content) != GIT_BLOB:
        raise ProdsimError(
            f"The download of Best Buy's catalog is incomplete or altered, and was not kept. Try again. {_INSTEAD}"
        )
    try:
        with replacing(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise ProdsimError(f"Cannot write {path}: {error.strerror or error}.") from error
    return path


def git_blob_hash(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _download(progress: Progress) -> bytes:
    stage = "Downloading Best Buy's catalog"
    progress(stage, 0)
    content = bytearray()
    try:
        with urlopen(ADDRESS, timeout=_TIMEOUT_SECONDS) as response:
            size = response.length or _MOST_BYTES
            while len(content) < _MOST_BYTES and (chunk := response.read(1 << 18)):
                content += chunk
                progress(stage, len(content) / size)
    except (OSError, HTTPException) as error:
        raise ProdsimError(
            f"Best Buy's catalog could not be downloaded ({getattr(error, 'reason', error)}). "
            f"You may be offline. {_INSTEAD}"
        ) from error
    return bytes(content)
