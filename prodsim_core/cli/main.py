"""The entry point."""

import gc
import sys
from importlib import import_module

import typer

from prodsim_core.cli.output import note
from prodsim_core.runtime.errors import ProdsimError

_COMMANDS = (
    *("demo", "inspect", "build", "update", "add", "builds", "index", "serve", "api", "invite"),
    *("similar", "neighbours", "rules", "synonyms", "map", "price", "match", "duplicates", "insights"),
    *("labels", "evaluate", "tune", "report", "warm-up"),
)

app = typer.Typer(
    help="Explore product similarity in an e-commerce catalog.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in _COMMANDS:
    command = import_module(f"prodsim_core.cli.{name.replace('-', '_')}").command
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)


def main() -> None:
    gc.set_threshold(100_000)  # Imports make many objects and little garbage, so look for it less often.
    # A terminal that cannot show a title's letters should still show the rest.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except ProdsimError as error:
        note(f"Error: {error}")
        sys.exit(1)
