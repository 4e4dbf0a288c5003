"""A file's bytes and text, out of whatever it was packed in."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

import numpy as np
import pyarrow as pa

from prodsim_core.catalog import limits
from prodsim_core.catalog.columns.choice import ColumnChoiceNeeded, listed
from prodsim_core.catalog.schema import PICTURE_SUFFIXES
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.progress import Progress

CHUNK = 1 << 20
READING = "Reading the file"
_PACKING_DEPTH = 2
_ENOUGH_UTF8 = 200_000
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859-2", "koi8-r", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)


@dataclass
class Source:
    stream: IO[bytes]
    name: str
    size: int
    progress: Progress
    notes: list[str] = field(default_factory=list)
    encoding: str = ""
    """The user's choice; without one it is detected."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def head(self, size: int) -> bytes:
        self.stream.seek(0)
        head = self.stream.read(size)
        self.stream.seek(0)
        return head

    def chunks(self) -> Iterator[bytes]:
        self.stream.seek(0)
        return iter(partial(self.stream.read, CHUNK), b"")

    def report_progress(self) -> None:
        self.progress(READING, self.stream.tell() / self.size)

    def text(self) -> io.TextIOWrapper:
        """Every kind of line end reads as a newline."""
        encoding = self._encoding_of(self.head(self.size))
        return io.TextIOWrapper(self.stream, encoding)

    def utf8(self) -> bytes:
        """The whole of `text`, which is seldom more than the file's own bytes."""
        content = self.head(self.size)
        encoding = self._encoding_of(content)
        if encoding != "utf-8" or not _is_utf8(content):
            content = content.decode(encoding).encode()
        return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content

    def _encoding_of(self, content: bytes) -> str:
        import chardet

        if self.encoding:
            try:
                return io.TextIOWrapper(io.BytesIO(), self.encoding).encoding
            except LookupError:
                raise unknown_choice("encoding", self.encoding, ENCODINGS) from None
        # Arrow checks UTF-8 ten times as fast, and of such a file the start tells the rest: a BOM, or no text.
        looked_at = _ENOUGH_UTF8 if _is_utf8(content) else len(content)
        found = chardet.detect(content, max_bytes=looked_at, include_encodings=ENCODINGS, compat_names=False)
        if (encoding := found["encoding"]) is None:
            raise ProdsimError(
                f"{self.name} is not a table. Use CSV, TSV, xlsx, JSON, JSON Lines, XML or Parquet."
            )
        if not encoding.startswith(("utf", "ascii")):
            self.notes.append(
                f"The text is not UTF-8 and was read as {encoding}. If letters look wrong, choose another encoding."
            )
        return "utf-8" if encoding == "ascii" else encoding


def pieces(content: bytes, offsets: np.ndarray) -> pa.Array:
    """The texts between these offsets, with nothing copied."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(content))


def _is_utf8(content: bytes) -> bool:
    try:
        pieces(content, np.array([0, len(content)], dtype=np.int64)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


@contextmanager
def open_source(path: Path, progress: Progress, member: str = "") -> Iterator[Source]:
    """Gzip and zip are recognised by content, and nothing is unpacked to disk."""
    with ExitStack() as stack:
        source = Source(stack.enter_context(path.open("rb")), path.name, path.stat().st_size, progress)
        for _ in range(_PACKING_DEPTH + 1):
            limits.check_bytes(f"The size of {source.name}", source.size, limits.FILE_BYTES)
            if source.size == 0:
                raise ProdsimError(f"{source.name} is empty. Export it again.")
            if source.head(2) == b"\x1f\x8b":
                source = _gunzip(source)
            elif source.head(4) in (b"PK\x03\x04", b"PK\x05\x06") and not is_workbook(source):
                source = _member(source, member)
            else:
                yield source
                return
            stack.enter_context(source.stream)
        raise limits.TooLarge(path.name, f"{_PACKING_DEPTH} archives within each other", "Unpack it first.")


def is_workbook(source: Source) -> bool:
    return source.head(2) == b"PK" and "xl/workbook.xml" in zipfile.ZipFile(source.stream).namelist()


def _gunzip(packed: Source) -> Source:
    name = packed.name[:-3] if packed.suffix == ".gz" else packed.name
    source = Source(
        cast(IO[bytes], gzip.GzipFile(fileobj=packed.stream, mode="rb")), name, 0, packed.progress
    )
    # Gzip does not record its true size, so it is counted before anything is kept.
    for chunk in source.chunks():
        source.size += len(chunk)
        limits.check_bytes(f"The unpacked size of {packed.name}", source.size, limits.FILE_BYTES)
    return source


def tables_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Its files but for pictures, notes and what a file manager adds."""
    paths = {member: PurePosixPath(member.filename.lower()) for member in archive.infolist()}
    return [
        member
        for member, path in paths.items()
        if not member.is_dir()
        and not path.name.startswith((".", "readme", "licen", "thumbs.db", "desktop.ini"))
        and path.suffix[1:] not in PICTURE_SUFFIXES
    ]


def _member(packed: Source, chosen: str) -> Source:
    archive = zipfile.ZipFile(packed.stream)
    tables = tables_in(archive)
    if not tables:
        raise ProdsimError(
            f"{packed.name} holds no table. Put the catalog file into it, beside any pictures."
        )
    if len(tables := [table for table in tables if table.filename == chosen] or tables) > 1:
        names = [table.filename for table in tables]
        raise ColumnChoiceNeeded(f"{packed.name} holds several files: {listed(names)}.", "table", names)
    (member,) = tables
    if member.flag_bits & 1:
        raise ProdsimError(f"{packed.name} has a password. Unpack it first.")
    limits.check_bytes(f"The unpacked size of {packed.name}", member.file_size, limits.FILE_BYTES)
    return Source(
        archive.open(member), PurePosixPath(member.filename).name, member.file_size, packed.progress
    )
