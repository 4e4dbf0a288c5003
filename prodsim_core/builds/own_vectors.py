"""Reading a user's vectors. Whatever is wrong with them is said before anything is written."""

import re
import zipfile
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq
from numpy.lib.npyio import NpzFile

from prodsim_core.catalog.columns.headers import header_key
from prodsim_core.catalog.formats.any_file import TableSource, read_table
from prodsim_core.catalog.formats.table import cell_text
from prodsim_core.methods.contract import ROWS_AT_ONCE
from prodsim_core.runtime.errors import ProdsimError

VectorSource: TypeAlias = TableSource | np.ndarray
ID_NAMES = ("id", "ids", "productid", "itemid", "sku")
TEXT_NAMES = ("query", "queries", "text", "title")
_VECTOR_NAMES = ("vector", "vectors", "embedding", "embeddings", "emb", "vec", "values")
_NUMBERED = re.compile(r"(\D*)(\d+)")
_WIDEST = 16_384


def read_vectors(source: VectorSource, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """What else the source says of each row, as text under `header_key`s, and the matrix. `name` is for messages."""
    suffix = "" if isinstance(source, pd.DataFrame | np.ndarray) else Path(source).suffix.lower()
    try:
        if isinstance(source, np.ndarray):
            keys, matrix = pd.DataFrame(), source
        elif suffix in (".npy", ".npz"):
            keys, matrix = _of_arrays(np.load(Path(source).expanduser(), mmap_mode="r"), name)
        else:
            keys, matrix = _of_table(_table(source, suffix), name)
    except OSError as error:
        raise ProdsimError(f"Cannot read {source}: {error.strerror or error}.") from None
    except (ValueError, EOFError, zipfile.BadZipFile, pa.ArrowException) as error:
        if "pickle" in str(error) or "Python objects" in str(error):
            raise ProdsimError(
                f"{name} holds pickled Python objects, which could run code, or is no NumPy file. "
                "Save plain arrays: numbers for the vectors and strings for the ids."
            ) from None
        raise ProdsimError(f"Cannot read {name}: {str(error).partition(chr(10))[0]}") from None
    _check(matrix, name)
    return keys, matrix


def _check(matrix: np.ndarray, name: str) -> None:
    if (
        matrix.ndim != 2
        or matrix.dtype.kind not in "fiu"
        or not len(matrix)
        or not 1 < matrix.shape[1] <= _WIDEST
    ):
        raise ProdsimError(
            f"{name} must be a table of numbers, with a row for each product and 2 to {_WIDEST:,} columns. "
            f"It has the shape {matrix.shape} and holds {matrix.dtype}."
        )
    for start in range(0, len(matrix), ROWS_AT_ONCE):
        with np.errstate(over="ignore"):
            part = matrix[start : start + ROWS_AT_ONCE].astype(np.float32, copy=False)
            squares = np.einsum("ij,ij->i", part, part)
        for wrong, fault in (
            (~np.isfinite(squares), "holds NaN or an endless number"),
            (squares == 0, "is all zeros"),
        ):
            if wrong.any():
                raise ProdsimError(
                    f"In {name}, vector {start + wrong.argmax() + 1:,} {fault}. Leave such rows out."
                )


def _of_arrays(loaded: np.ndarray | NpzFile, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    if not isinstance(loaded, NpzFile):
        return pd.DataFrame(), loaded
    with loaded:
        arrays = {header_key(key): loaded[key] for key in loaded.files}
    matrices = [array for array in arrays.values() if array.ndim == 2]
    if len(matrices) != 1:
        raise ProdsimError(f"{name} must hold one matrix, and may hold 'ids'. It has: {', '.join(arrays)}.")
    others = {key: as_text(pd.Series(array.astype(str))) for key, array in arrays.items() if array.ndim == 1}
    return pd.DataFrame(others), matrices[0]


def _table(source: TableSource, suffix: str) -> pa.Table:
    if isinstance(source, pd.DataFrame):
        return pa.Table.from_pandas(
            source.rename(columns=str), preserve_index=None if source.index.name is None else True
        )
    if suffix == ".parquet":
        return pq.read_table(Path(source).expanduser())
    if suffix in (".jsonl", ".ndjson"):
        return pyarrow.json.read_json(Path(source).expanduser())
    if suffix == ".json":
        return _table(pd.read_json(Path(source).expanduser(), dtype=False), "")
    return _table(read_table(source, optional=("id", "query", *_VECTOR_NAMES)), "")


def _of_table(table: pa.Table, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    columns = {header_key(header): table[header] for header in table.column_names}
    lists = [
        key for key, column in columns.items() if key in _VECTOR_NAMES or pa.types.is_nested(column.type)
    ]
    lists = lists or [key for key in columns if len(table) and str(columns[key][0].as_py()).startswith("[")]
    if len(lists) == 1:
        return _others(columns, lists), _of_lists(columns[lists[0]], name)
    numbered = pd.DataFrame(
        [(key, *found.groups()) for key in columns if (found := _NUMBERED.fullmatch(key))]
    )
    if lists or len(numbered) < 2:
        raise ProdsimError(
            f"Cannot tell which column of {name} holds the vectors. Name it 'vector', or number the columns, as in "
            f"v0, v1 and so on. It has: {', '.join(table.column_names[:12])}."
        )
    ours = numbered[numbered[1] == numbered[1].mode()[0]].sort_values(
        2, key=lambda numbers: numbers.astype(int)
    )
    return _others(columns, list(ours[0])), np.column_stack(
        [_numbers(columns[key].to_pandas()) for key in ours[0]]
    )


def _numbers(cells: pd.Series) -> np.ndarray:
    pointed = cells.str.replace(",", ".") if cells.dtype == "str" else cells
    return pd.to_numeric(pointed, errors="coerce").to_numpy(np.float32)


def _of_lists(column: pa.ChunkedArray, name: str) -> np.ndarray:
    if not pa.types.is_nested(column.type):
        text = pc.utf8_trim(column.cast(pa.large_string()), "[](){} \n")
        column = pc.split_pattern_regex(text, r"[\s,;]+")
    widths = pc.list_value_length(column).fill_null(0).to_numpy()
    if len(widths) and (odd := widths != np.median(widths[:101]).astype(int)).any() and len(set(widths)) > 1:
        raise ProdsimError(
            f"In {name}, vector {odd.argmax() + 1:,} has {widths[odd.argmax()]} numbers, and others have "
            f"{widths[widths != widths[odd.argmax()]][0]}. All must be equally long."
        )
    numbers = pc.list_flatten(column)
    if not pa.types.is_floating(numbers.type) and pc.any(pc.equal(numbers.cast(pa.string()), "...")).as_py():
        raise ProdsimError(f"The vectors in {name} were cut short with '...' when saved. Save them as lists.")
    return np.asarray(
        numbers.cast(pa.float32(), safe=False).to_numpy().reshape(len(widths), widths.max(initial=0))
    )


def _others(columns: dict[str, pa.ChunkedArray], vectors: list[str]) -> pd.DataFrame:
    return pd.DataFrame({key: as_text(columns[key].to_pandas()) for key in columns if key not in vectors})


def keys_of(others: pd.DataFrame, products: pd.DataFrame) -> pd.DataFrame:
    """Each vector's `id` and `text`, as far as they are given. The id is whatever holds the products' ids."""
    named = [key for key in ID_NAMES if key in others]
    texts = next(({"text": others[key]} for key in TEXT_NAMES if key in others), {})
    counted = others.index.astype("str")
    candidates = [*named, *(key for key in others if key not in named and (others[key] != counted).any())]
    shares = {
        key: others[key][others[key] != ""].isin(products["id"]).mean()
        for key in candidates
        if others[key][others[key] != ""].is_unique
    }
    # Whole numbers may equal some ids by chance, while a few unknown ids are a mistake to report.
    found = max(
        (key for key in shares if shares[key] > 0.5), key=shares.__getitem__, default="".join(named[:1])
    )
    if found:
        return pd.DataFrame({"id": others[found], **texts})
    by_title = products.drop_duplicates("title", keep=False).set_index("title")["id"]
    titled = (others[key].map(by_title) for key in others if others[key].isin(products["title"]).mean() > 0.5)
    for ids in titled:
        if len(ids) != len(products) or (ids.notna() & (ids != products["id"].array)).any():
            return pd.DataFrame({"id": ids.astype("str").fillna(""), **texts})
    return pd.DataFrame(texts)


def as_text(cells: pd.Series) -> pd.Series:
    text = cells.map(cell_text, na_action="ignore") if cells.dtype.kind == "f" else cells
    return text.astype("str").fillna("").str.strip().reset_index(drop=True)
