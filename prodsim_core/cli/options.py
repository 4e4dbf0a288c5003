"""Options that several commands take."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core import Workspace


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


DEFAULT_WORKSPACE = Path("workspace")


def file(help: str, *names: str) -> Any:
    return typer.Option(*names, metavar="FILE", help=help)


def named(help: str, *names: str) -> Any:
    return typer.Option(*names, metavar="NAME", help=help)


def with_options(**groups: Callable[..., object]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command each group's options in the place of the parameter that receives what the group returns."""
    options = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            made = {name: groups[name](**{key: given.pop(key) for key in options[name]}) for name in groups}
            command(**made, **given)

        own = [one for name, one in inspect.signature(command).parameters.items() if name not in groups]
        parameters = [*own, *(one for group in options.values() for one in group.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


WorkspaceOption = Annotated[
    Path,
    typer.Option(
        "-w", "--workspace", metavar="DIR", envvar="PRODSIM_WORKSPACE", help="The workspace folder."
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
OutOption = Annotated[Path | None, file("Write a .csv, .json, .jsonl, .xlsx or .parquet file.", "--out")]
MethodOption = Annotated[str | None, named("By default the build's first: hybrid.", "-m", "--method")]
CountOption = Annotated[int, typer.Option("-k", min=1, help="How many neighbours.")]
CatalogArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="A catalog file, or a folder of Parquet files.")
]
LabelsOption = Annotated[
    str | None,
    typer.Option(
        "--labels", metavar="URL", envvar="PRODSIM_LABELS", help="Keep labels in this PostgreSQL database."
    ),
]
IndexOption = Annotated[
    str | None,
    typer.Option("--index", metavar="URI", envvar="PRODSIM_INDEX", help="Search vectors in this Milvus."),
]
VectorsOption = Annotated[
    Path | None, file("Your own vectors: .npy, .npz, or a table with id and vector.", "--vectors")
]
IdsOption = Annotated[Path | None, file("The id of each vector: a table, or one a line.", "--ids")]
PairsOption = Annotated[Path | None, file("Same product or not: ids in left, right, and same.", "--pairs")]
JudgmentsOption = Annotated[
    Path | None, file("Rated results: query or query_id, id, relevance.", "--judgments")
]
TheirsOption = Annotated[Path | None, file("The other shop's catalog, whose ids --pairs names.")]
CampaignOption = Annotated[str | None, named("Only this campaign's labels.")]
TestSetOption = Annotated[str | None, named("Only this frozen test set.")]
AnswersOption = Annotated[bool, typer.Option("--answers", help="As --pairs, with the team's own answers.")]
RatingsOption = Annotated[
    bool, typer.Option("--ratings", help="As --judgments, with the team's own ratings.")
]
RayOption = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Spread the work over this Ray cluster.")
]


def _upgrading(stage: str, done: float) -> None:
    """An older build is upgraded whenever it is first needed, perhaps under another job's progress bars."""
    from prodsim_core.cli.output import note

    if not done:
        note(f"{stage}...")


def open_workspace(folder: Path, labels: str | None = None, index: str | None = None) -> "Workspace":
    from prodsim_core import Workspace

    return Workspace(folder, labels, index, progress=_upgrading)


def assignments(option: str, given: list[str] | None) -> dict[str, str]:
    """["a=b"] -> {"a": "b"}"""
    pairs = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise ProdsimError(f"{option} takes NAME=VALUE, not '{text}'.")
        pairs[name.strip()] = value.strip()
    return pairs


def reading_choices(
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=HEADER", help="Say which column is which, as in title=nama."),
    ] = None,
    rate: Annotated[
        list[str] | None,
        typer.Option(metavar="CURRENCY=WORTH", help="Convert prices in another currency, as in USD=0.92."),
    ] = None,
    encoding: Annotated[str | None, named("The file's text encoding, as in cp1250.")] = None,
) -> dict[str, str]:
    """What `read_catalog` takes as `columns`."""
    others = {"rates": " ".join(rate or ()), "encoding": encoding or ""}
    return assignments("--column", column) | {name: text for name, text in others.items() if text}
