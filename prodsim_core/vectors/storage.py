"""Named dense and sparse matrices as .npy files: written in chunks, read memory-mapped."""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy
from scipy.sparse import csr_array, issparse

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.vectors.encoding import Encoding, Matrix

_LISTING = "parts.json"
_MOST_ENTRIES = np.iinfo(np.int32).max


class _GrowingArray:
    """NumPy pads a header so that the first axis can grow in place, which lets rows be appended."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.length = 0

    def append(self, rows: np.ndarray) -> None:
        self.length += len(rows)
        shape = (self.length, *rows.shape[1:])
        self.file.seek(0)
        npy.write_array_header_1_0(
            self.file, {"descr": rows.dtype.str, "fortran_order": False, "shape": shape}
        )
        self.file.seek(0, 2)
        self.file.write(np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data)


def save_parts(folder: Path, chunks: Iterable[Mapping[str, Matrix]]) -> None:
    """Each chunk holds the next rows of every part."""
    folder.mkdir(parents=True, exist_ok=True)
    sparse_widths: dict[str, int | None] = {}
    arrays: dict[str, _GrowingArray] = {}
    with ExitStack() as files:

        def array(name: str) -> _GrowingArray:
            if name not in arrays:
                arrays[name] = _GrowingArray(files.enter_context((folder / f"{name}.npy").open("wb")))
            return arrays[name]

        for chunk in chunks:
            for name, part in chunk.items():
                sparse_widths[name] = int(part.shape[1]) if issparse(part) else None
                if not issparse(part):
                    array(name).append(part)
                    continue
                data, offsets = array(f"{name}.data"), array(f"{name}.indptr")
                if data.length + part.nnz > _MOST_ENTRIES:
                    raise ProdsimError(
                        "The sparse vectors pass 2 billion entries. Build on a part of the catalog."
                    )
                offsets.append(part.indptr[1 if offsets.length else 0 :].astype(np.int32) + data.length)
                array(f"{name}.indices").append(part.indices.astype(np.int32, copy=False))
                data.append(part.data)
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
