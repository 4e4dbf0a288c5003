from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars

if TYPE_CHECKING:
    from prodsim_core import Build


@options.with_options(columns=options.reading_choices)
def command(
    columns: dict[str, str],
    file: options.CatalogArgument,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    methods: Annotated[str | None, typer.Option(metavar="A,B", help="Only these methods.")] = None,
    name: Annotated[
        str | None, options.named("What to call the catalog, or which to continue.", "--name")
    ] = None,
    separate: Annotated[
        bool, typer.Option("--separate", help="Start a new catalog, even if one here has the same products.")
    ] = False,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What the network learns; by default the price.")
    ] = None,
    preset: Annotated[
        Literal["fast", "article"] | None, typer.Option(help="The network's size; by default fast.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**31 - 1, help="By default 0.")] = None,
    config: Annotated[Path | None, options.file("Settings in TOML.", "--settings")] = None,
    model: Annotated[str | None, options.named("Also build 'pretrained' with this model or folder.")] = None,
    picture_model: Annotated[
        str | None, options.named("Also build 'picture' with this model or folder.")
    ] = None,
    vectors: options.VectorsOption = None,
    ids: options.IdsOption = None,
    language: Annotated[
        str | None, options.named("The listings' language, such as nl; by default found from the titles.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Go on even if the file lacks a large share of the catalog.")
    ] = False,
    ray: options.RayOption = None,
    index: options.IndexOption = None,
) -> None:
    """Train on a catalog and store a build."""
    from prodsim_core import Settings

    settings = Settings.from_toml(config) if config else Settings()
    with progress_bars() as progress:
        build = options.open_workspace(workspace, index=index).build(
            file,
            methods=methods,
            name=name,
            separate=separate,
            columns=columns | ({"language": language} if language else {}),
            target=target,
            preset=preset,
            seed=seed,
            model=model,
            picture_model=picture_model,
            vectors=vectors and (vectors, ids),
            confirm=yes,
            settings=settings,
            ray_address=ray,
            progress=progress,
        )
    summarise(build)
    note(f"Open it with: prodsim serve -w {workspace}")


def summarise(build: "Build") -> None:
    manifest, catalog = build.manifest, build.manifest.catalog
    note(
        f"Read {catalog.rows_read:,} rows: {catalog.products:,} products, {catalog.rows_left_out:,} left out."
    )
    for text in manifest.notes:
        note(f"  {text}")
    for name, value in manifest.figures.items():
        note(f"  {name}: {value:.3f}")
    for name, record in manifest.methods.items():
        if record.search.effort is not None or record.search.recall < 1:
            note(f"  {name}: {record.search.describe(build.method(name).pool)}")
    for name, reason in manifest.left_out.items():
        note(f"Left out {name}: {reason}")
    note(f"Built {', '.join(build.methods)} in {manifest.seconds:.0f} s.")
