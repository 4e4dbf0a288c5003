"""The pictures that come with a catalog file. A path cannot leave the file's folder or zip."""

import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unicodedata import normalize

from prodsim_core.catalog.formats.source import tables_in
from prodsim_core.pictures.decoder import MOST_BYTES, NoPicture, within_limit

_NAMED_IN_UTF_8 = 0x800
Read = Callable[[str], bytes]
_OUTSIDE, _MISSING = "lies outside the catalog's folder", "is not beside the catalog file"


@contextmanager
def files_beside(catalog_file: Path | None) -> Iterator[Read]:
    """What reads a path from the catalog. Without a file, paths start from the working folder."""
    if catalog_file and catalog_file.suffix.lower() == ".zip" and zipfile.is_zipfile(catalog_file):
        with zipfile.ZipFile(catalog_file) as archive:
            yield _in_archive(archive)
    else:
        folder = (
            catalog_file if catalog_file and catalog_file.is_dir() else (catalog_file or Path("_")).parent
        )
        yield lambda path: _in_folder(folder.resolve(), path)


def read_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise NoPicture(_MISSING)
        with path.open("rb") as file:
            return within_limit(file.read(MOST_BYTES + 1))
    except OSError as error:
        raise NoPicture(f"cannot be read: {error.strerror}") from None


def _in_folder(folder: Path, path: str) -> bytes:
    # Judged by its text first: on Windows, merely resolving the path of a share would call that machine.
    if not (joined := folder / posixpath.normpath(path.replace("\\", "/"))).is_relative_to(folder):
        raise NoPicture(_OUTSIDE)
    try:
        # A Mac writes "ö" as two characters, and most other systems as one.
        spellings = (folder / normalize(form, str(joined.relative_to(folder))) for form in ("NFC", "NFD"))
        found = next(filter(Path.exists, (joined, *spellings)), joined).resolve()
    except (OSError, ValueError, RuntimeError):
        raise NoPicture(_MISSING) from None
    if not found.is_relative_to(folder):
        raise NoPicture(_OUTSIDE)
    return read_file(found)


def _in_archive(archive: zipfile.ZipFile) -> Read:
    folder = next((posixpath.dirname(_name_of(table)) for table in tables_in(archive)), "")
    members = {_name_of(member): member for member in archive.infolist()}
    members = {name.casefold(): member for name, member in members.items()} | members

    def read(path: str) -> bytes:
        name = posixpath.normpath(posixpath.join(folder, normalize("NFC", path).replace("\\", "/")))
        if name.startswith(("../", "/")):
            raise NoPicture(_OUTSIDE)
        if not (member := members.get(name) or members.get(name.casefold())):
            raise NoPicture("is not in the zip")
        try:
            with archive.open(member) as file:
                return within_limit(file.read(MOST_BYTES + 1))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
            raise NoPicture("cannot be unpacked") from None

    return read


def _name_of(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _NAMED_IN_UTF_8:
        with suppress(UnicodeError):  # A Mac writes UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return normalize("NFC", name).replace("\\", "/")
