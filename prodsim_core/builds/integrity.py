"""Checksums of a build's files. A file is read whole once, and again only when the system says that it has changed."""

import hashlib
import json
import threading
from contextlib import suppress
from pathlib import Path

import xxhash

from prodsim_core.runtime.files import write_text

CHECKSUMS = "checksums.json"


def write_checksums(build: Path, base: Path | None) -> dict[str, list[str]]:
    """Gives what `Verifier.remember` takes. A file that is shared with `base` is not read again."""
    earlier = json.loads((base / CHECKSUMS).read_bytes()) if base and (base / CHECKSUMS).exists() else {}

    def of(name: str) -> str:
        shared = base and name in earlier and (build / name).samefile(base / name)
        return str(earlier[name]) if shared else checksum(build / name)

    seen = {name: [_stamp(build / name), of(name)] for name in _files(build)}
    write_text(build / CHECKSUMS, json.dumps({name: stamped[1] for name, stamped in seen.items()}))
    return seen


class Verifier:
    """A build of format 1 has no checksums, so its files are held to what they were when first seen."""

    def __init__(self, build: Path, writes: bool = False) -> None:
        """Unless it `writes`, what it has verified is remembered by this object alone."""
        self._build = build
        self._writes = writes
        self.memo = build.parent.parent / "cache" / "verified" / f"{build.name}.json"
        self._seen: dict[str, list[str]] = {}
        self._lock = threading.Lock()

    def verify(self, part: str = "", again: bool = False, checksums_expected: bool = False) -> None:
        """Raises `ValueError` or `OSError` unless the files under `part` are whole. `again` trusts no memory."""
        with self._lock:
            with suppress(OSError, ValueError, TypeError, KeyError):
                remembered = json.loads(self.memo.read_bytes())
                if remembered["check"] == _checksum_of(remembered["files"]):
                    self._seen = remembered["files"] | self._seen
            news = {}
            for name, expected in self._expected(checksums_expected).items():
                if not name.startswith(part):
                    continue
                stamp = _stamp(self._build / name)
                if again or self._seen.get(name) != [stamp, expected]:
                    news[name] = [stamp, checksum(self._build / name)]
                    if expected not in (None, news[name][1]):
                        raise ValueError(f"{name} is not as it was written")
            if news:
                self.remember(news)

    def restamp(self) -> None:
        """Right after `verify`, once the files have been shared: a new link counts as a change to its file."""
        with self._lock:
            self.remember({name: [_stamp(self._build / name), seen[1]] for name, seen in self._seen.items()})

    def remember(self, seen: dict[str, list[str]]) -> None:
        self._seen |= seen
        if self._writes:
            with suppress(OSError):
                write_text(self.memo, json.dumps({"files": self._seen, "check": _checksum_of(self._seen)}))

    def _expected(self, checksums_expected: bool) -> dict[str, str | None]:
        if checksums_expected or (self._build / CHECKSUMS).exists():
            return dict(json.loads((self._build / CHECKSUMS).read_bytes()))
        return dict.fromkeys(_files(self._build)) | {name: stamped[1] for name, stamped in self._seen.items()}


def _files(build: Path) -> list[str]:
    """Without what a file manager leaves in a folder."""
    paths = (path for path in build.rglob("[!.]*") if path.is_file() and path.name != "Thumbs.db")
    return sorted(name for path in paths if (name := path.relative_to(build).as_posix()) != CHECKSUMS)


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def _checksum_of(seen: dict[str, list[str]]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(seen, sort_keys=True).encode())
