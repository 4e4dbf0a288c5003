"""Options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core import Workspace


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
RateOption = Annotated[
    list[str] | None,
    typer.Option(
        "--rate", metavar="CURRENCY=WORTH", help="Convert prices in another currency, as in USD=0.92."
    ),
]
EncodingOption = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="The file's text encoding, as in cp1250.")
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
    Path | None,
    typer.Option(
        "--vectors", metavar="FILE", help="Your own vectors: .npy, .npz, or a table with id and vector."
    ),
]
IdsOption = Annotated[
    Path | None, typer.Option("--ids", metavar="FILE", help="The id of each vector: a table, or one a line.")
]
PairsOption = Annotated[
    Path | None,
    typer.Option("--pairs", metavar="FILE", help="Same product or not: ids in left, right, and same."),
]
JudgmentsOption = Annotated[
    Path | None,
    typer.Option("--judgments", metavar="FILE", help="Rated results: query or query_id, id, relevance."),
]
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


def reading_choices(column: list[str] | None, rate: list[str] | None, encoding: str | None) -> dict[str, str]:
    """What `read_catalog` takes as `columns`."""
    others = {"rates": " ".join(rate or ()), "encoding": encoding or ""}
    return assignments("--column", column) | {name: text for name, text in others.items() if text}
