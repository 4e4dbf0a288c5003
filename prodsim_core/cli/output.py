"""Results go to standard output; progress and notes to standard error."""

import re
import sys
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from prodsim_core.cli.options import Format, open_workspace
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

# A title could otherwise send the terminal commands.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_UNLIMITED_WIDTH = 100_000
_WRAPPED_UP_TO, _WIDEST_PADDING = 500, 80


def note(*lines: str) -> None:
    for text in lines:
        print(_CONTROL.sub(" ", text), file=sys.stderr, flush=True)


def check_outputs(
    outputs: Sequence[Path | None], inputs: Sequence[Path | None] = (), workspace: Path | None = None
) -> None:
    """Call before long work, so that a wrong name, or one that would overwrite something, fails at once."""
    from prodsim_core.catalog.exports import format_of

    taken = [(path, "which is being read") for path in inputs if path]
    for out in filter(None, outputs):
        format_of(out)
        for path, why in taken:
            if out.resolve().is_relative_to(path.resolve()) or (
                out.exists() and path.exists() and out.samefile(path)
            ):
                raise ProdsimError(f"That would overwrite {path}, {why}. Choose another name.")
        if workspace:
            open_workspace(workspace).check_output(out)
        taken.append((out, "which another result goes to"))


def show_rows(rows: "pd.DataFrame", format: Format, out: Path | None = None) -> None:
    from prodsim_core.catalog.exports import table_bytes, write_table

    if out is not None:
        write_table(rows, out)
        note(f"Wrote {len(rows):,} rows to {out}.")
    elif format is Format.table:
        _print_table(rows)
    else:
        content = table_bytes(rows, "csv" if format is Format.csv else "json")
        sys.stdout.buffer.write(content.rstrip(b"\n") + b"\n")


def _print_table(rows: "pd.DataFrame") -> None:
    if rows.empty:
        return
    cells = rows.apply(_as_text)
    cells = cells.loc[:, (cells != "").any()]
    numeric = [name for name, column in rows.items() if column.dtype.kind in "fiu"]
    if len(rows) <= _WRAPPED_UP_TO:
        _print_wrapped(cells, numeric)
    else:
        _print_lines(cells, numeric)


def _as_text(column: "pd.Series") -> "pd.Series":
    if column.dtype.kind == "f":
        decimals = 0 if (column.dropna() % 1 == 0).all() else 3 if column.abs().max() <= 1.001 else 2
        column = column.map(f"{{:,.{decimals}f}}".format, na_action="ignore")
    return column.astype("str").fillna("").str.replace(_CONTROL.pattern, " ", regex=True)


def _print_wrapped(cells: "pd.DataFrame", numeric: list[Hashable]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, header_style="bold", pad_edge=False)
    for name, column in cells.items():
        short = bool(column.str.len().max() <= 20)
        table.add_column(Text(str(name)), justify="right" if name in numeric else "left", no_wrap=short)
    for row in cells.itertuples(index=False):
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH).print(table)


def _print_lines(cells: "pd.DataFrame", numeric: list[Hashable]) -> None:
    """A line for each row. Fitting cells to the terminal takes a second for each thousand rows."""
    fields = []
    for name, column in cells.items():
        width = min(max(column.str.len().max(), len(str(name))), _WIDEST_PADDING)
        fields.append(f"{{:{'>' if name in numeric else '<'}{width}}}")
    line = "  ".join(fields)
    for row in chain([cells.columns], cells.itertuples(index=False)):
        print(line.format(*row).replace("\n", " ").rstrip())


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage on a terminal; elsewhere a line for each."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(
        *columns, console=console, disable=not console.is_terminal, redirect_stdout=False
    ) as shown:

        def report(stage: str, done: float) -> None:
            if stage not in tasks:
                if tasks:
                    shown.update(next(reversed(tasks.values())), completed=1)
                tasks[stage] = shown.add_task(stage, total=1)
                if not console.is_terminal:
                    note(f"{stage}...")
            shown.update(tasks[stage], completed=done)

        yield report
        for task in tasks.values():
            shown.update(task, completed=1)
