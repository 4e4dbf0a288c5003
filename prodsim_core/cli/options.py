"""Options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core.workspace.workspace import Workspace


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


DEFAULT_WORKSPACE = Path("workspace")

WorkspaceOption = Annotated[
    Path,
    typer.Option(
        "-w", "--workspace", metavar="DIR", envvar="PRODSIM_WORKSPACE", help="The workspace folder."
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="Write a .csv, .json, .jsonl, .xlsx or .parquet file."),
]
MethodOption = Annotated[
    str | None, typer.Option("-m", "--method", metavar="NAME", help="By default the build's first: hybrid.")
]
CountOption = Annotated[int, typer.Option("-k", min=1, help="How many neighbours.")]
CatalogArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="A catalog file, or a folder of Parquet files.")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=HEADER", help="Say which column is which, as in title=nama."),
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
RayOption = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Encode the products on this Ray cluster.")
]


def open_workspace(folder: Path, labels: str | None = None, index: str | None = None) -> "Workspace":
    from prodsim_core.workspace.workspace import Workspace

    return Workspace(folder, labels, index)


def assignments(option: str, given: list[str] | None) -> dict[str, str]:
    """["a=b"] -> {"a": "b"}"""
    pairs = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise ProdsimError(f"{option} takes NAME=VALUE, not '{text}'.")
        pairs[name.strip()] = value.strip()
    return pairs
