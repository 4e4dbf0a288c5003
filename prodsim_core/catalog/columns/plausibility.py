"""A reading whose result cannot be right stops, and names the columns to choose from."""

import pandas as pd

from prodsim_core.catalog.columns.choice import Choice, ColumnChoiceNeeded, listed

_ROUNDED = r"[0-9][.,][0-9]+E\+[0-9]{2}"
_AMOUNT = r"\D{0,3}[0-9., ]*[1-9][0-9., ]*\D{0,3}"
_FEW = 3


def require_titles(cells: pd.DataFrame, title: Choice, untitled: int) -> None:
    """`cells` are the rows that have a title."""
    if cells.empty or untitled > _FEW * max(len(cells), _FEW):
        cause = f"{'Most rows have no' if len(cells) else 'No row has a'} title in '{title}'."
        raise ColumnChoiceNeeded(cause, "title", list(cells.columns))


def require_whole_ids(cells: pd.DataFrame, ids: pd.Series) -> None:
    if len(rounded := ids[ids.str.fullmatch(_ROUNDED)]):
        raise ColumnChoiceNeeded(
            f"A spreadsheet has rounded the ids, as in '{rounded.iloc[0]}', so they no longer tell the products "
            "apart. Export the file again, or use another column as the id.",
            "id",
            [*cells.columns, ""],
        )


def require_a_price(cells: pd.DataFrame, price: Choice, prices: pd.Series) -> None:
    if prices.count() >= _FEW and prices.max() == 0:
        numeric = [
            header for header in cells.columns if cells[header][:100].str.fullmatch(_AMOUNT).mean() > 0.5
        ]
        others = f" There are numbers in {listed(numeric, cells)}." if numeric else ""
        raise ColumnChoiceNeeded(f"Every price in '{price}' is 0.{others}", "price", [*numeric, ""])
