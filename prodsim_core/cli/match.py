from pathlib import Path
from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.judge_options import AskOption, JudgeOption, JudgeUrlOption, chat_judge
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows
from prodsim_core.cli.price import read_and_report

PrecisionOption = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="How often 'same' should be right; 0.95 once there is an audit."),
]


@options.with_options(columns=options.reading_choices)
def command(
    columns: dict[str, str],
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A second catalog, a folder of photos, or with --lines a list."),
    ],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    lines: Annotated[
        bool, typer.Option("--lines", help="FILE has no header, and one listed id or any title a line.")
    ] = False,
    method: options.MethodOption = None,
    k: options.CountOption = 3,
    precision: PrecisionOption = None,
    estimates: Annotated[
        bool, typer.Option("--estimates", help="Fill in what each product would cost in the catalog.")
    ] = False,
    judge: JudgeOption = None,
    judge_url: JudgeUrlOption = None,
    ask: AskOption = None,
    labels: options.LabelsOption = None,
    ray: options.RayOption = None,
    index: options.IndexOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """For each product in a file: is it in the catalog, why, and at what price gap?"""
    from prodsim_core.search.outside import read_lines

    check_outputs([out], [file], workspace)
    opened = options.open_workspace(workspace, labels, index)
    wanted = (
        read_lines(file).splitlines()
        if lines
        else file
        if file.is_dir()
        else read_and_report(opened, file, columns)
    )
    model = chat_judge(judge, judge_url, ask)
    with progress_bars() as progress:
        matches = opened.match(
            wanted,
            method,
            k,
            columns=columns,
            precision=precision,
            estimates=estimates,
            judge=model,
            ask=ask,
            ray_address=ray,
            progress=progress,
        )
    note(str(matches.summary), *matches.notes)
    if matches.unmatched:
        note(f"Without a match: {matches.unmatched:,} of {matches.products:,}. Their rows say why.")
    show_rows(matches.table, format, out)
