"""What language models have answered: `LabelStore.model_answers`."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sql

from prodsim_core.judges.questions import JudgeName
from prodsim_core.labels.database import Database
from prodsim_core.labels.records import KEYS, insert_new, rows_with
from prodsim_core.labels.schema import model_answers
from prodsim_core.labels.triplets import TaskContent, digest


class ModelAnswer(NamedTuple):
    model: str
    prompt: str
    question: str
    kind: str
    listings: str
    choice: str
    left_side: str
    answered_at: float


class Respondent(NamedTuple):
    """A model under one prompt. Other guidelines make another prompt."""

    model: str
    prompt: str

    @classmethod
    def of(cls, name: JudgeName, guidelines: str) -> "Respondent":
        return cls(name.model, f"{name.prompt_version}-{digest(guidelines)[:8]}")


def question_key(content: TaskContent) -> str:
    """The same in every campaign, and in a review."""
    return digest(content.key)


class ModelAnswers:
    """Model-labelled. They are never counted as a person's, and never shown to a labeler."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, respondent: Respondent, content: TaskContent, choice: str, left_side: str) -> None:
        listings = json.dumps([product[:2] for product in content.in_stored_order.products])
        row = ModelAnswer(
            *respondent, question_key(content), content.kind, listings, choice, left_side, time.time()
        )
        with self._database.writing() as connection:
            insert_new(connection, model_answers, [row._asdict()])

    def choices(self, respondent: Respondent, questions: Sequence[str]) -> dict[str, str]:
        """By question, for those that it has answered."""
        query = sql.select(*model_answers.c["question", "choice"]).filter_by(**respondent._asdict())
        with self._database.reading() as connection:
            found = rows_with(connection, query.where(model_answers.c.question.in_(KEYS)), questions)
            return {row.question: row.choice for row in found}
