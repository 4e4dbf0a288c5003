"""Adding a file's answers to the store's, so that each counts once in whatever form and order it comes.

A row without a name is kept under a stand-in. It may be a copy of a consensus, even one cut down to titles,
so it gives way to a fuller account of the same task, whether that came before it or comes later.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import NamedTuple

import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.storage.records import PLACES, enrol, insert_new
from prodsim_core.labels.storage.schema import answers, labelers, products, tasks
from prodsim_core.labels.tasks.assignment import forget
from prodsim_core.labels.tasks.content import CHECKS, SIDES, SKIP, STAND_IN, Product
from prodsim_core.labels.tasks.kinds import CHOICES
from prodsim_core.runtime.errors import ProdsimError

_is_stand_in = re.compile(rf"({STAND_IN}( \d+)?)?", re.IGNORECASE).fullmatch


@dataclass(frozen=True)
class Imported:
    """What an import did. Printed, it is a message for people."""

    added: int
    known: int
    differing: int
    """Rows that the store answers otherwise; the store's answer is kept."""
    replaced: int = 0
    """Earlier rows without a name, which the added ones now stand for."""
    others: int = 0
    """New rulings, checks, campaigns, frozen tasks, decisions on findings and models' answers."""

    def __str__(self) -> str:
        counts = {
            "Earlier copies that they replace": self.replaced,
            "Already there": self.known,
            "Left out, as they have since been answered otherwise": self.differing,
            "Rulings, plans, frozen tasks, decisions and models' answers added": self.others,
        }
        added = f"Added {self.added:,} {'label' if self.added == 1 else 'labels'}."
        return " ".join([added, *(f"{what}: {number:,}." for what, number in counts.items() if number)])


class FileAnswer(NamedTuple):
    place: str
    task: int
    labeler: str
    """Empty where the row names nobody."""
    choice: str
    left_side: str | None
    seconds: float | None
    answered_at: float | None


@dataclass(eq=False)
class _StoredTask:
    id: int
    ids: tuple[str, ...]
    titles: tuple[str, ...]
    stream: str
    in_campaign: bool
    ruling: str | None
    named: dict[int, str | None] = field(default_factory=dict)
    """Choices by labeler, with skips and held tasks."""
    unnamed: dict[int, str] = field(default_factory=dict)

    @property
    def has_named_answer(self) -> bool:
        return any(choice in CHOICES for choice in self.named.values())

    @property
    def is_loose(self) -> bool:
        """Nothing says where it came from."""
        return self.stream == "imported" and not self.in_campaign

    @property
    def fullness(self) -> tuple[bool, bool, bool]:
        return not self.is_loose, any(self.ids), self.has_named_answer

    @property
    def wording(self) -> tuple[str, ...]:
        return self.titles[0], *sorted(self.titles[1:])

    def says(self, choice: str, of: "_StoredTask") -> bool:
        """Whether anyone here made the choice that `choice` is in the task `of`."""
        said = (self.ruling, *self.named.values(), *self.unnamed.values())
        return of._meaning(choice) in map(self._meaning, said)

    def covers(self, other: "_StoredTask") -> bool:
        """Whether `other`, a task of the same wording, may be a cut-down copy of this one."""
        answered = self.has_named_answer or bool(self.unnamed)
        same_ids = not any(other.ids) or other.ids == self.ids
        fuller = other.is_loose and self.fullness > other.fullness
        return answered and same_ids and fuller and self.stream not in CHECKS

    def _meaning(self, choice: str | None) -> object:
        return ("closer", self.titles[1 + SIDES.index(choice)]) if choice in SIDES else choice


def merge_answers(connection: Connection, given: Sequence[FileAnswer]) -> Imported:
    merger = _Merger(connection)
    outcomes = Counter(merger.add_named(answer) for answer in given if not _is_stand_in(answer.labeler))
    merger.drop_summaries()
    unnamed = [answer for answer in given if _is_stand_in(answer.labeler) and answer.choice != SKIP]
    unnamed.sort(key=lambda answer: merger.tasks[answer.task].fullness, reverse=True)
    outcomes.update(map(merger.add_unnamed, unnamed))
    merger.drop_copies({answer.task for answer in given})
    insert_new(connection, answers, list(merger.new_rows.values()))
    return Imported(outcomes["added"], outcomes["known"], outcomes["differing"], merger.replaced)


class _Merger:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.tasks = _read_tasks(connection)
        self.new_rows: dict[tuple[int, int], dict[str, object]] = {}
        self.replaced = 0
        self._labeler = cache(lambda name: enrol(connection, name).id)
        self._from_file: dict[tuple[int, int], FileAnswer] = {}
        self._answered: set[_StoredTask] = set()
        self._alike: dict[tuple[str, ...], list[_StoredTask]] = {}
        for task in self.tasks.values():
            self._alike.setdefault(task.wording, []).append(task)

    def add_named(self, answer: FileAnswer) -> str:
        task, labeler = self.tasks[answer.task], self._labeler(answer.labeler)
        if answer.choice == SKIP:
            if labeler not in task.named:
                task.named[labeler] = SKIP
                self._add(answer, labeler)
            return SKIP
        earlier = self._from_file.setdefault((task.id, labeler), answer)
        if earlier.choice != answer.choice:
            raise ProdsimError(
                f"In {answer.place}, {answer.labeler} answers otherwise than in {earlier.place}. "
                "Remove one of the two."
            )
        if task.named.get(labeler) in CHOICES:
            return "known" if task.named[labeler] == answer.choice else "differing"
        if labeler in task.named:
            forget(self.connection, labeler, task.id)
        task.named[labeler] = answer.choice
        return self._add(answer, labeler)

    def add_unnamed(self, answer: FileAnswer) -> str:
        task = self.tasks[answer.task]
        fuller = [other for other in self._alike[task.wording] if other.covers(task)]
        own = [task] if task.unnamed or task.has_named_answer else []
        if any(other.says(answer.choice, task) for other in (*own, *fuller)):
            return "known"
        is_old_consensus = any(other.has_named_answer for other in (fuller if task.is_loose else own))
        if is_old_consensus and not answer.labeler:
            return "differing"
        # A row that contradicts another gets a stand-in of its own, and so reaches the lead as a conflict.
        names = (f"{STAND_IN} {number}" if number > 1 else STAND_IN for number in count(1))
        labeler = next(key for key in map(self._labeler, names) if key not in task.unnamed)
        task.unnamed[labeler] = answer.choice
        return self._add(answer, labeler)

    def drop_summaries(self) -> None:
        """Named answers replace the consensus that stood in for them."""
        for task in self._answered:
            for labeler, choice in list(task.unnamed.items()):
                if not task.is_loose or choice in (task.ruling, *task.named.values()):
                    self._drop(task, labeler)

    def drop_copies(self, in_file: set[int]) -> None:
        """People's own answers also replace a copy that says otherwise, as it is older or newer than they are."""
        for task in map(self.tasks.__getitem__, in_file):
            outranks = task in self._answered and task.has_named_answer and not task.is_loose
            for copy in filter(task.covers, self._alike[task.wording]):
                for labeler, choice in list(copy.unnamed.items()):
                    if (outranks and (copy.id, labeler) not in self.new_rows) or task.says(choice, copy):
                        self._drop(copy, labeler)

    def _add(self, answer: FileAnswer, labeler: int) -> str:
        kept = {name: getattr(answer, name) for name in ("choice", "left_side", "seconds", "answered_at")}
        self.new_rows[answer.task, labeler] = {"task_id": answer.task, "labeler_id": labeler, **kept}
        if answer.choice != SKIP:
            self._answered.add(self.tasks[answer.task])
        return "added"

    def _drop(self, task: _StoredTask, labeler: int) -> None:
        del task.unnamed[labeler]
        self.new_rows.pop((task.id, labeler), None)
        forget(self.connection, labeler, task.id)
        self.replaced += 1


def _read_tasks(connection: Connection) -> dict[int, _StoredTask]:
    listed = connection.execute(sql.select(*products.c["digest", "id", "title"]))
    shown = {key: Product(*fields).identity for key, *fields in listed}
    found = {}
    for row in connection.execute(sql.select(*tasks.c["id", "stream", "campaign_id", "ruling", *PLACES])):
        ids, titles = zip(*(shown[getattr(row, place)] for place in PLACES), strict=True)
        found[row.id] = _StoredTask(row.id, ids, titles, row.stream, row.campaign_id is not None, row.ruling)
    given = sql.select(*answers.c["task_id", "labeler_id", "choice"], labelers.c.name).join(labelers)
    for answer in connection.execute(given):
        task = found[answer.task_id]
        (task.unnamed if _is_stand_in(answer.name) else task.named)[answer.labeler_id] = answer.choice
    return found
