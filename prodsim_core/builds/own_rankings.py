"""Reading the results of a user's own search engine or recommender."""

import re
from pathlib import Path

import pandas as pd

from prodsim_core.catalog.formats.any_file import TableSource, read_table, source_name
from prodsim_core.runtime.errors import ProdsimError

_TREC_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\s*\S+\s+(?:Q0|0)\s+\S+\s+\d+\s+[-+.\deE]+\s+\S+\s*")
_TREC_COLUMNS = ["query_id", "iteration", "id", "rank", "score", "run"]


def read_rankings(source: TableSource, topics: TableSource | None = None) -> pd.DataFrame:
    """`query_id, query, id, rank`, indexed by line. `topics` gives the text of each `query_id` that is no product."""
    file = source_name(source)
    cells = _trec_run(source)
    if cells is None:
        cells = read_table(source, required=("id",), optional=("query_id", "query", "rank", "score"))
    order = next((name for name in ("rank", "score") if name in cells), None)
    if order is None or not {"query_id", "query"} & set(cells) or cells.empty:
        raise ProdsimError(f"{file} needs rows with the columns query_id or query, id, and rank or score.")
    table = cells.reindex(columns=["query_id", "query", "id"], fill_value="").apply(
        lambda column: column.str.strip()
    )
    if topics is not None:
        texts = read_table(topics, required=("query_id", "query")).drop_duplicates("query_id")
        table["query"] = table["query_id"].map(texts.set_index("query_id")["query"]).fillna("")
    table["query_id"] = table["query_id"].where(table["query"] == "", "")
    places = pd.to_numeric(cells[order].str.replace(",", "."), errors="coerce")
    faults = {
        f"the {order} is not a number": places.isna(),
        "the query is empty": (table["query_id"] == "") & (table["query"] == ""),
        "this query lists this id a second time": table.duplicated(),
    }
    for fault, wrong in faults.items():
        if wrong.any():
            raise ProdsimError(f"{file}, line {wrong.idxmax()}: {fault}.")
    table = table[table["id"] != table["query_id"]]
    by_query = places[table.index].groupby([table["query_id"], table["query"]])
    return table.assign(rank=by_query.rank(method="first", ascending=order == "rank"))


def _trec_run(source: TableSource) -> pd.DataFrame | None:
    """Its order is by score, as trec_eval reads it."""
    if isinstance(source, pd.DataFrame) or not (path := Path(source).expanduser()).is_file():
        return None
    with path.open("rb") as file:
        if not _TREC_LINE.fullmatch(file.readline(1_000)):
            return None
    try:
        run = pd.read_csv(
            path, sep=r"\s+", names=_TREC_COLUMNS, dtype="str", na_filter=False, encoding="utf-8-sig"
        )
    except ValueError as error:
        raise ProdsimError(f"Cannot read {path.name} as a TREC run: {str(error).strip()}") from None
    run = run.set_axis(run.index + 1).sort_values(
        "rank", key=lambda ranks: pd.to_numeric(ranks, errors="coerce")
    )
    return run.drop(columns="rank")
