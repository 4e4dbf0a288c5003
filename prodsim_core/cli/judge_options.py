"""`--judge MODEL --judge-url URL --ask N`, for every command that can ask a language model."""

from typing import TYPE_CHECKING, Annotated

import typer

from prodsim_core.cli.output import note
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core import ChatJudge

JudgeOption = Annotated[
    str | None, typer.Option("--judge", metavar="MODEL", help="Ask this language model, at --judge-url.")
]
JudgeUrlOption = Annotated[
    str | None,
    typer.Option(
        "--judge-url",
        metavar="URL",
        envvar="PRODSIM_JUDGE_URL",
        help="A server with OpenAI's chat protocol. Its key goes in PRODSIM_JUDGE_KEY.",
    ),
]
AskOption = Annotated[
    int | None, typer.Option("--ask", metavar="N", min=0, help="At most this many questions; by default 200.")
]


def chat_judge(model: str | None, url: str | None, ask: int | None) -> "ChatJudge | None":
    """It says what will be sent."""
    if model is None and ask is None:
        return None
    if not (model and url):
        raise ProdsimError("To ask a language model, give both --judge MODEL and --judge-url URL.")
    from prodsim_core import ChatJudge
    from prodsim_core.judges.questions import DEFAULT_ASK

    judge = ChatJudge(model, url)
    note(judge.disclosure(DEFAULT_ASK if ask is None else ask))
    return judge
