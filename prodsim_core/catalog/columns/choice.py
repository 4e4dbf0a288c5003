"""The columns chosen for a role, and the error for a choice that only the user can make."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import pandas as pd

from prodsim_core.runtime.errors import ProdsimError


class ColumnChoiceNeeded(ProdsimError):
    """Only the user can settle `role`, with one of `candidates`. `cause` is the message without the option."""

    def __init__(self, cause: str, role: str, candidates: Sequence[str]) -> None:
        options = [f"--column {shlex.quote(f'{role}={candidate}')}" for candidate in candidates]
        super().__init__(
            f"{cause} Choose with {' or '.join(options) if len(options) == 2 else f'--column {role}=HEADER'}"
        )
        self.cause = cause
        self.role = role
        self.candidates = list(candidates)


class ConfirmationNeeded(ProdsimError):
    """What was asked for would likely do harm. `confirm=True` does it all the same."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Nothing has changed. If it is what you want, confirm it with --yes.")


@dataclass(frozen=True)
class Choice:
    """The columns for one role: written "a + b" if they are joined, "a | b" if the first filled one counts."""

    headers: tuple[str, ...] = ()
    joined: bool = False
    why: str = field(default="", compare=False)
    """A sentence for the user, where other columns might have been taken."""

    def __str__(self) -> str:
        return (" + " if self.joined else " | ").join(self.headers)

    def text(self, cells: pd.DataFrame) -> pd.Series:
        if not self.headers:
            return pd.Series("", index=cells.index, dtype="str")
        columns = [cells[header] for header in self.headers]
        if self.joined:
            return reduce(lambda text, more: (text + " " + more).str.strip(), columns)
        return reduce(lambda text, fallback: text.where(text != "", fallback), columns)


def listed(headers: Sequence[str], cells: pd.DataFrame | None = None) -> str:
    """With `cells`, each has an example."""

    def example(header: str) -> str:
        return "" if cells is None else f" (such as {''.join(cells[header][cells[header] != ''][:1])[:40]})"

    return ", ".join(f"'{header[:60]}'{example(header)}" for header in headers[:60])
