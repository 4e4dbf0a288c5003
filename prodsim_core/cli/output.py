"""Results go to standard output; progress and notes to standard error."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if rows.empty:
        return
    table = Table(box=None, header_style="bold", pad_edge=False)
    columns = []
    for name, column in rows.items():
        if column.dtype.kind == "f":
            decimals = 0 if (column.dropna() % 1 == 0).all() else 3 if column.abs().max() <= 1.001 else 2
            column = column.map(f"{{:,.{decimals}f}}".format, na_action="ignore")
        cells = [Text(_CONTROL.sub(" ", cell)) for cell in column.astype("str").fillna("")]
        if any(cells):
            numeric = rows[name].dtype.kind in "fiu"
            short = max(map(len, cells)) <= 20
            table.add_column(Text(str(name)), justify="right" if numeric else "left", no_wrap=short)
            columns.append(cells)
    for cells_in_row in zip(*columns, strict=True):
        table.add_row(*cells_in_row)
    Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH).print(table)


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
