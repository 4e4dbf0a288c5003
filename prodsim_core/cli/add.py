from pathlib import Path
from typing import Annotated, Literal

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call your method.")],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    vectors: options.VectorsOption = None,
    ids: options.IdsOption = None,
    rankings: Annotated[
        Path | None, options.file("With query_id or query, id, and rank or score; or a TREC run.")
    ] = None,
    queries: Annotated[
        Path | None, options.file("Vectors of typed queries; for rankings, the query of each query_id.")
    ] = None,
    metric: Annotated[
        Literal["cosine", "dot", "euclidean"], typer.Option(help="How vectors are compared.")
    ] = "cosine",
    remove: Annotated[bool, typer.Option("--remove", help="Remove the method instead.")] = False,
    index: options.IndexOption = None,
) -> None:
    """Make your own vectors or rankings a method. A name that is in use is replaced."""
    opened = options.open_workspace(workspace, index=index)
    with progress_bars() as progress:
        if remove:
            opened.remove(name, progress)
            done: object = f"Removed '{name}'."
        else:
            given = {"vectors": vectors, "rankings": rankings, "ids": ids, "queries": queries}
            done = opened.add(name, metric=metric, progress=progress, **given)
    note(str(done))
