from prodsim_core.cli import options
from prodsim_core.cli.insights import show_findings
from prodsim_core.cli.judge_options import AskOption, JudgeOption, JudgeUrlOption, chat_judge
from prodsim_core.cli.match import PrecisionOption
from prodsim_core.cli.output import check_outputs, progress_bars


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    precision: PrecisionOption = None,
    judge: JudgeOption = None,
    judge_url: JudgeUrlOption = None,
    ask: AskOption = None,
    labels: options.LabelsOption = None,
    ray: options.RayOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Groups of listings that are the same product, the surest first."""
    check_outputs([out], workspace=workspace)
    insights, model = options.open_workspace(workspace, labels).insights, chat_judge(judge, judge_url, ask)
    with progress_bars() as progress:
        findings = insights.duplicates(progress, ray, precision=precision, judge=model, ask=ask)
    show_findings(findings, format, out)
