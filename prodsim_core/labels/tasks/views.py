"""A task as one labeler sees it: left and right, and nothing of where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.storage.records import shown_products
from prodsim_core.labels.storage.schema import answers, tasks
from prodsim_core.labels.tasks.content import DERIVED, SIDES, VOLUNTEERED, Product, other_side
from prodsim_core.labels.tasks.kinds import TASK_KINDS, TaskKind
from prodsim_core.runtime.errors import unknown_choice


@dataclass(frozen=True)
class Task:
    """One question, as one labeler sees it."""

    id: int
    kind: TaskKind
    anchor: Product
    """Empty in a kind that has none."""
    left: Product
    right: Product
    answer: str | None
    """The labeler's own: "left", "right", or another of the kind's choices."""
    is_practice: bool
    is_volunteered: bool
    """The labeler composed it, or made it by correcting a ranking."""
    expected: str | None
    """The known answer of a practice task, once that is answered."""
    is_derived: bool
    """That known answer was worked out from the catalog."""


OWN_ROWS = (
    sql.select(
        *tasks.c["id", "kind", "anchor", "first", "second", "stream", "ruling", "ruled_by", "free"],
        *answers.c["left_side", "choice", "shown_at"],
    )
    .join_from(answers, tasks)
    .where(answers.c.labeler_id == sql.bindparam("labeler"))
)


def as_tasks(connection: Connection, rows: Sequence[sql.Row]) -> list[Task]:
    """`rows` come from `OWN_ROWS`."""
    shown = shown_products(connection, rows)
    seen = []
    for row in rows:
        left = row.left_side or SIDES[0]
        is_practice = row.stream == "practice"
        seen.append(
            Task(
                id=row.id,
                kind=TASK_KINDS[row.kind],
                anchor=shown[row.anchor],
                left=shown[getattr(row, left)],
                right=shown[getattr(row, other_side(left))],
                answer=button_of(row.choice, left),
                is_practice=is_practice,
                is_volunteered=row.stream in VOLUNTEERED,
                expected=button_of(row.ruling, left) if is_practice and row.choice else None,
                is_derived=is_practice and row.ruled_by == DERIVED,
            )
        )
    return seen


def choice_of(button: str, row: sql.Row) -> str:
    """What the button means in a row of `OWN_ROWS`."""
    choices = {
        button_of(choice, row.left_side or SIDES[0]) or "": choice for choice in TASK_KINDS[row.kind].choices
    }
    if button not in choices:
        raise unknown_choice("answer", button, choices)
    return choices[button]


def button_of(choice: str | None, left_side: str) -> str | None:
    return ("left" if choice == left_side else "right") if choice in SIDES else choice
