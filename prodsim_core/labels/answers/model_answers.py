"""What language models have answered: `LabelStore.model_answers`."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from threading import Lock
from typing import NamedTuple

import pandas as pd
import sqlalchemy as sql

from prodsim_core.judges.questions import JudgeName
from prodsim_core.labels.storage.database import Database
from prodsim_core.labels.storage.records import KEYS, PLACES, insert_new, rows_with
from prodsim_core.labels.storage.schema import model_answers
from prodsim_core.labels.tasks.content import TaskContent, digest

_RUSH_SECONDS = 0.05


class ModelAnswer(NamedTuple):
    model: str
    prompt: str
    question: str
    kind: str
    listings: str
    choice: str
    left_side: str
    answered_at: float


def under_guidelines(guidelines: str, judge: JudgeName) -> JudgeName:
    """Other guidelines make another prompt."""
    return judge._replace(prompt_version=f"{judge.prompt_version}-{digest(guidelines)[:8]}")


def question_key(content: TaskContent) -> str:
    """The same in every campaign, and in a review."""
    return digest(content.key)


class ModelAnswers:
    """Model-labelled. They are never counted as a person's, and never shown to a labeler."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def recording(self, respondent: JudgeName) -> Iterator[Callable[[TaskContent, str, str], None]]:
        """Gives a function of a task, the choice and the left side. Answers that come in a rush share a transaction."""
        rows: list[ModelAnswer] = []
        lock, due = Lock(), 0.0

        def write() -> None:
            nonlocal due
            if rows:
                with self._database.writing() as connection:
                    insert_new(connection, model_answers, [row._asdict() for row in rows])
            rows.clear()
            due = time.monotonic() + _RUSH_SECONDS

        def record(content: TaskContent, choice: str, left_side: str) -> None:
            listings = json.dumps([product[:2] for product in content.in_stored_order.products])
            about = question_key(content), content.kind, listings
            with lock:
                rows.append(ModelAnswer(*respondent, *about, choice, left_side, time.time()))
                if time.monotonic() > due:
                    write()

        try:
            yield record
        finally:
            write()

    def choices(self, respondent: JudgeName, questions: Sequence[str]) -> dict[str, str]:
        """By question, for those that it has answered."""
        query = sql.select(*model_answers.c["question", "choice"])
        query = query.filter_by(model=respondent.model, prompt=respondent.prompt_version)
        with self._database.reading() as connection:
            found = rows_with(connection, query.where(model_answers.c.question.in_(KEYS)), questions)
            return {row.question: row.choice for row in found}

    def respondents(self, kind: str) -> list[JudgeName]:
        """Those that have answered tasks of this kind, the latest first."""
        own = model_answers.c["model", "prompt"]
        query = sql.select(*own).where(model_answers.c.kind == kind).group_by(*own)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(sql.func.max(model_answers.c.answered_at).desc()))
            return [JudgeName(*row) for row in rows]

    def __len__(self) -> int:
        """Answers are only ever added, so this tells whether there are new ones."""
        with self._database.reading() as connection:
            return connection.scalar(sql.select(sql.func.count()).select_from(model_answers)) or 0

    def rows(self) -> list[ModelAnswer]:
        query = model_answers.select().order_by(*model_answers.c["answered_at", "question"])
        with self._database.reading() as connection:
            return [ModelAnswer(*row) for row in connection.execute(query)]

    def table(self) -> pd.DataFrame:
        """`model, prompt_version, kind, answer`, and the title and id of the `anchor`, the `first` and the `second`."""
        about = ["model", "prompt_version", "kind", "answer"]
        rows = [
            (row.model, row.prompt, row.kind, row.choice, *chain.from_iterable(json.loads(row.listings)))
            for row in self.rows()
        ]
        shown = [name for place in PLACES for name in (f"{place}_id", place)]
        return pd.DataFrame(rows, columns=about + shown, dtype="str")
