"""Any table file -> text cells."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from prodsim_core.errors import ProdsimError


def read_table(path: Path, required: Sequence[str] = (), optional: Sequence[str] = ()) -> pd.DataFrame:
    """Text cells ("" where empty), indexed by each row's line in the file."""
    if path.suffix == ".parquet":
        cells = pd.read_parquet(path).astype("str").fillna("")
    else:
        cells = pd.read_csv(path, sep="\t" if ".tsv" in path.suffixes else ",", dtype=str, na_filter=False)
    cells.index = pd.RangeIndex(2, len(cells) + 2, name="line")
    if missing := [name for name in required if name not in cells]:
        raise ProdsimError(f"{path.name} has no column named {', '.join(missing)}.")
    return cells
