"""A campaign's tasks with a model's answers beside people's, and how well the model does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.builds.build import Build
from prodsim_core.judges.questions import JudgeName
from prodsim_core.labels.answers.consensus import frame, verdicts, with_products
from prodsim_core.labels.answers.examiner import Examiner
from prodsim_core.labels.answers.model_answers import ModelAnswers, question_key, under_guidelines
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.storage.database import Database
from prodsim_core.labels.storage.schema import tasks
from prodsim_core.labels.tasks.content import (
    CHECKS,
    REPRESENTATIVE,
    ROLES,
    SIDES,
    TaskContent,
    products_of,
    snapshots,
)
from prodsim_core.labels.tasks.kinds import TaskKind
from prodsim_core.labels.tasks.supply import Supply
from prodsim_core.runtime.progress import Progress

_MOST_CHECKS = 20
_FEWEST_TO_TELL, _ENOUGH_OF_PEOPLE = 15, 30


@dataclass(frozen=True)
class Agreement:
    """Of a model with known answers, where both decided. Ratings count as relevant ("good" and up) or not."""

    agreed: int
    cases: int
    beats_chance: bool

    @classmethod
    def of(cls, kind: TaskKind, known: Sequence[str], said: Sequence[str]) -> "Agreement":
        """By Fisher's exact test, so that a model which always gives the commoner answer does not pass."""
        upper = kind.decisive[len(kind.decisive) // 2 :]
        both = [
            (one in upper, other in upper)
            for one, other in zip(known, said, strict=True)
            if one in kind.decisive and other in kind.decisive
        ]
        cases, true, called = len(both), sum(one for one, _ in both), sum(other for _, other in both)
        ways = (
            math.comb(true, hits) * math.comb(cases - true, called - hits)
            for hits in range(both.count((True, True)), called + 1)
        )
        luck = sum(ways) / math.comb(cases, called)
        return cls(sum(one == other for one, other in both), cases, bool(luck <= 0.05))

    @property
    def is_chance(self) -> bool:
        return not self.beats_chance and self.cases >= _FEWEST_TO_TELL

    def sentence(self, known: str) -> str:
        figures = f"It agrees with {known} in {self.agreed:,} of {self.cases:,} cases"
        if self.beats_chance:
            return f"{figures} ({self.agreed / self.cases:.0%})."
        return f"{figures}, which is {'no better than chance' if self.is_chance else 'too few to tell it from chance'}."


@dataclass(frozen=True, eq=False)
class ModelLabels:
    """Printed, it says what the model has answered and how far it can be trusted."""

    campaign: Campaign
    model: str
    tasks: pd.DataFrame
    """As `_read_tasks` gives them, and the `model`'s choice or ""."""
    account: str = ""
    """Of the asking, if there was any."""

    @cached_property
    def representative(self) -> pd.DataFrame:
        return self.tasks[self.tasks["stream"] == REPRESENTATIVE].reset_index(drop=True)

    @property
    def answered(self) -> int:
        return int((self.representative["model"] != "").sum())

    @cached_property
    def with_people(self) -> Agreement:
        return self._agreement(self.representative)

    @cached_property
    def with_checks(self) -> Agreement:
        return self._agreement(self.tasks[self.tasks["stream"].isin(CHECKS)])

    @property
    def is_chance(self) -> bool:
        """People's answers say, once there are enough; until then the checks do."""
        return (
            self.with_people if self.with_people.cases >= _ENOUGH_OF_PEOPLE else self.with_checks
        ).is_chance

    @property
    def notes(self) -> list[str]:
        tested = {"people": self.with_people, "the known answers of easy checks": self.with_checks}
        return [
            self.account or f"The model {self.model} has answered {self.answered:,} tasks.",
            *(found.sentence(known) for known, found in tested.items() if found.cases),
        ]

    def __str__(self) -> str:
        return " ".join(self.notes)

    def _agreement(self, rows: pd.DataFrame) -> Agreement:
        return Agreement.of(self.campaign.kind, rows["people"].tolist(), rows["model"].tolist())


def ask_about(
    database: Database, campaign: Campaign, build: Build, examiner: Examiner, progress: Progress
) -> ModelLabels:
    """First a few checks, which show up a model that guesses before any person has answered."""
    checks = min(examiner.questions_left // 4, _MOST_CHECKS)
    Supply(database, campaign, build).for_a_model(examiner.questions_left - checks, checks, progress)
    with database.reading() as connection:
        made = _read_tasks(connection, campaign)
    is_check, guidelines = made["stream"].isin(CHECKS), campaign.plan.guidelines
    in_use = made["content"][is_check & (made["people"] != "")].head(checks)
    examiner.answers([*in_use, *made["content"][~is_check]], guidelines)
    answered = _with_answers(database, made, under_guidelines(guidelines, examiner.name))
    return ModelLabels(campaign, examiner.name.model, answered, examiner.account)


def read_model_labels(database: Database, campaign: Campaign) -> dict[str, ModelLabels]:
    with database.reading() as connection:
        made = _read_tasks(connection, campaign)
    found: dict[str, ModelLabels] = {}
    for respondent in ModelAnswers(database).respondents(campaign.plan.kind):
        answered = _with_answers(database, made, respondent)
        if (answered["model"] != "").any():
            found.setdefault(respondent.model, ModelLabels(campaign, respondent.model, answered))
    return found | {"": ModelLabels(campaign, "", made.assign(model=""))}


def _with_answers(database: Database, made: pd.DataFrame, respondent: JudgeName) -> pd.DataFrame:
    questions = list(map(question_key, made["content"]))
    said = ModelAnswers(database).choices(respondent, questions)
    return made.assign(model=pd.array([said.get(question, "") for question in questions], dtype="str"))


def _read_tasks(connection: Connection, campaign: Campaign) -> pd.DataFrame:
    """The representative tasks and the checks, oldest first, as `consensus` would give them if all chose "first".

    `people` is the verdict, a check's known answer, or "". `content` is the task to ask.
    """
    own = (tasks.c.campaign_id == campaign.id) & tasks.c.stream.in_((REPRESENTATIVE, *CHECKS))
    found = verdicts(own)
    known = sql.case((tasks.c.stream.in_(CHECKS), tasks.c.ruling), else_=found.c.choice)
    query = sql.select(tasks.c.id.label("task"), sql.func.coalesce(known, "").label("people"))
    rows = frame(
        connection, query.outerjoin(found, found.c.task == tasks.c.id).where(own).order_by(tasks.c.id)
    )
    table = with_products(connection, rows.assign(choice=pd.array([SIDES[0]] * len(rows), dtype="str")), own)
    shown = zip(*(snapshots(products_of(table, role)) for role in ROLES), strict=True)
    contents = [
        TaskContent(anchor, first, second, REPRESENTATIVE, kind=campaign.plan.kind)
        for anchor, first, second in shown
    ]
    return table.assign(content=pd.Series(contents, dtype=object))
