"""The kinds of labelling task. A new kind is one entry in `TASK_KINDS`, and a function that makes its tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.labels.tasks.content import (
    DIFFERENT,
    GRADES,
    NO_SIDE,
    PAIR,
    RATING,
    SAME,
    SIDES,
    TRIPLET,
    UNSURE,
    TaskContent,
)
from prodsim_core.labels.tasks.pairs import generate_pairs
from prodsim_core.labels.tasks.ratings import generate_ratings
from prodsim_core.labels.tasks.triplets import Slot, generate_triplets


class AnswerButton(NamedTuple):
    choice: str
    """Stored with each answer. No two kinds share one."""
    label: str
    keys: str


@dataclass(frozen=True)
class TaskKind:
    """Every task shows two products, in shuffled order."""

    title: str
    question: str
    plural: str
    unit: str
    """What a campaign's target counts."""
    scored_as: str
    """The argument by which `Workspace.evaluate` takes labels of this kind."""
    origin: str
    """How its representative tasks come about."""
    guidelines: str
    has_anchor: bool
    """A third product stands above the two, and picking one of them is an answer."""
    decisive: tuple[str, ...]
    """The choices that give a label. A task that ends with another is replaced."""
    buttons: tuple[AnswerButton, ...]
    generate: Callable[[Build, Sequence[Slot], np.random.Generator], list[TaskContent]]
    derived_checks: str
    """How their known answers come about."""
    has_query: bool = False
    """One of the two is a shopper's query, and not a product."""

    @property
    def choices(self) -> tuple[str, ...]:
        return (*(SIDES if self.has_anchor else ()), *(button.choice for button in self.buttons))

    def label_of(self, answer: str) -> str:
        return next((button.label for button in self.buttons if button.choice == answer), answer.capitalize())


TASK_KINDS = {
    TRIPLET: TaskKind(
        title="Which is closer?",
        question="Anchor: which one below is closer to it?",
        plural="triplets",
        unit="triplets",
        scored_as="triplets",
        origin="Generated, equally from each family of methods. They give the headline accuracy.",
        guidelines="""\
A shopper wants the anchor, and it is sold out. Which candidate would you offer instead?
The kind of product matters most, then its use and who it is for, then model and brand. Colour and price matter least.
Equally close: both would do as well. Neither: neither has anything to do with the anchor.
Bad listing: you cannot tell what one of the three is. Skip: someone else should decide.""",
        has_anchor=True,
        decisive=SIDES,
        buttons=tuple(map(AnswerButton, NO_SIDE, ("Equally close", "Neither", "Bad listing"), "ENB")),
        generate=generate_triplets,
        derived_checks="One is a near neighbour of the anchor in the catalog, and the other comes from far away.",
    ),
    PAIR: TaskKind(
        title="Same product?",
        question="Are these two the same product?",
        plural="pairs",
        unit="pairs",
        scored_as="pairs",
        origin="Near neighbours in the catalog that prodsim is in doubt about.",
        guidelines="""\
A shopper orders one and receives the other. Did they get what they ordered?
Another size, colour, pack count or model is a different product. Wording and price do not matter.
Not sure: the listings do not say enough. Skip: someone else should decide.""",
        has_anchor=False,
        decisive=(SAME, DIFFERENT),
        buttons=(
            AnswerButton(SAME, "Same", "Y 1"),
            AnswerButton(DIFFERENT, "Different", "N 2"),
            AnswerButton(UNSURE, "Not sure", "M 3"),
        ),
        generate=generate_pairs,
        derived_checks="These are either one listing shown twice, or two that are far apart in the catalog.",
    ),
    RATING: TaskKind(
        title="Rate search results",
        question="How well does the product answer the search?",
        plural="ratings",
        unit="searches",
        scored_as="judgments",
        origin="Each search's first results, from one method of every family.",
        guidelines="""\
Perfect: it is what the shopper asked for. Good: the right kind of thing, but a detail is off.
Partly: related, such as an accessory for it. Irrelevant: the shopper would not want it.
Unclear search: you cannot tell what was meant. Skip: someone else should decide.""",
        has_anchor=False,
        decisive=tuple(GRADES),
        buttons=(
            *(AnswerButton(grade, grade.capitalize(), str(relevance)) for grade, relevance in GRADES.items()),
            AnswerButton("unclear", "Unclear search", "M"),
        ),
        generate=generate_ratings,
        derived_checks="These show a product for its own title, or for one that shares no word with it.",
        has_query=True,
    ),
}

CHOICES = tuple(choice for kind in TASK_KINDS.values() for choice in kind.choices)
DECISIVE = tuple(choice for kind in TASK_KINDS.values() for choice in kind.decisive)
INDECISIVE = tuple(choice for choice in CHOICES if choice not in DECISIVE)
