"""Named dense and sparse matrices as .npy files: written in chunks, read memory-mapped."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from scipy.sparse import csr_array, issparse

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.files import share_file
from prodsim_core.vectors.encoding import Encoding, Matrix

_LISTING = "parts.json"
_MOST_ENTRIES = np.iinfo(np.int32).max


class _GrowingArray:
    """NumPy pads a header so that the first axis can grow in place, which lets rows be appended."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.length = 0
        self._first: np.ndarray | None = None

    def append(self, rows: np.ndarray) -> None:
        if self._first is not None:
            self._write(self._first)
            self._first = None
        self.length += len(rows)
        if self.length == len(rows) and _file_of(rows):
            self._first = rows
        else:
            self._write(rows)

    def finish(self) -> None:
        """An array that is another build's file, whole and unchanged, is shared with it."""
        if self._first is not None:
            share_file(str(_file_of(self._first)), str(self.path))

    def _write(self, rows: np.ndarray) -> None:
        header = {"descr": rows.dtype.str, "fortran_order": False, "shape": (self.length, *rows.shape[1:])}
        with self.path.open("r+b" if self.length > len(rows) else "wb") as file:
            npy.write_array_header_1_0(file, header)
            file.seek(0, 2)
            file.write(np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data)


def _file_of(array: np.ndarray) -> Path | None:
    """The file that `load_parts` mapped it from."""
    mapped: object = array
    while isinstance(mapped, np.ndarray) and not isinstance(mapped, np.memmap):
        mapped = mapped.base
    if not isinstance(mapped, np.memmap) or mapped.__array_interface__ != array.__array_interface__:
        return None
    path = Path(str(mapped.filename))
    return path if path.with_name(_LISTING).exists() and len(array) else None


def save_parts(folder: Path, chunks: Iterable[Mapping[str, Matrix]]) -> None:
    """Each chunk holds the next rows of every part."""
    folder.mkdir(parents=True, exist_ok=True)
    sparse_widths: dict[str, int | None] = {}
    arrays: dict[str, _GrowingArray] = {}

    def array(name: str) -> _GrowingArray:
        if name not in arrays:
            arrays[name] = _GrowingArray(folder / f"{name}.npy")
        return arrays[name]

    for chunk in chunks:
        for name, part in chunk.items():
            sparse_widths[name] = (
                max(int(part.shape[1]), sparse_widths.get(name) or 0) if issparse(part) else None
            )
            if not issparse(part):
                array(name).append(part)
                continue
            data, offsets = array(f"{name}.data"), array(f"{name}.indptr")
            if data.length + part.nnz > _MOST_ENTRIES:
                raise ProdsimError(
                    "The sparse vectors of one shard pass 2 billion entries. Shorten the titles."
                )
            starts = part.indptr.astype(np.int32, copy=False)
            offsets.append(starts[1:] + data.length if offsets.length else starts)
            array(f"{name}.indices").append(part.indices.astype(np.int32, copy=False))
            data.append(part.data)
    for each in arrays.values():
        each.finish()
    (folder / _LISTING).write_text(json.dumps(sparse_widths), encoding="utf-8")


def load_parts(folder: Path) -> dict[str, Matrix]:
    def mapped(name: str) -> np.ndarray:
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

    def sparse(name: str, width: int) -> Matrix:
        offsets = mapped(f"{name}.indptr")
        entries = (mapped(f"{name}.data"), mapped(f"{name}.indices"), offsets)
        return csr_array(entries, shape=(len(offsets) - 1, width))

    listing = json.loads((folder / _LISTING).read_text(encoding="utf-8"))
    return {name: mapped(name) if width is None else sparse(name, width) for name, width in listing.items()}


def save_encoding(folder: Path, chunks: Iterable[Encoding]) -> None:
    save_parts(folder, ({"known": chunk.known, **chunk.parts} for chunk in chunks))


def load_encoding(folder: Path) -> Encoding:
    parts = load_parts(folder)
    return Encoding(parts.pop("known"), parts)
