"""A file's bytes and text, out of whatever it was packed in."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from prodsim_core.catalog import limits
from prodsim_core.catalog.columns.choice import ColumnChoiceNeeded, listed
from prodsim_core.catalog.schema import PICTURE_SUFFIXES
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.progress import Progress

CHUNK = 1 << 20
_PACKING_DEPTH = 2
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
        self.progress("Reading the file", self.stream.tell() / self.size)

    @cached_property
    def text(self) -> io.TextIOWrapper:
        """Every kind of line end reads as a newline."""
        import chardet

        encoding = (
            self.encoding
            or chardet.detect(
                self.head(self.size), max_bytes=self.size, include_encodings=ENCODINGS, compat_names=False
            )["encoding"]
        )
        if encoding is None:
            raise ProdsimError(
                f"{self.name} is not a table. Use CSV, TSV, xlsx, JSON, JSON Lines, XML or Parquet."
            )
        if not self.encoding and not encoding.startswith(("utf", "ascii")):
            self.notes.append(
                f"The text is not UTF-8 and was read as {encoding}. If letters look wrong, choose another encoding."
            )
        self.stream.seek(0)
        try:
            return io.TextIOWrapper(self.stream, encoding)
        except LookupError:
            raise unknown_choice("encoding", encoding, ENCODINGS) from None


def lines_of(text: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, limits.LINE_CHARACTERS), ""), start=1):
        if len(line) == limits.LINE_CHARACTERS:
            raise limits.line_too_long(number)
        yield line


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
