"""Putting tasks to a judge: up to a cap, never twice, and with each answer on disk as it comes."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from prodsim_core.judges.chat import ChatJudge
from prodsim_core.judges.evidence import weigh, worth_asking
from prodsim_core.judges.questions import Judge, JudgeName, NoAnswer, Question, name_of
from prodsim_core.labels.answers.model_answers import ModelAnswers, question_key, under_guidelines
from prodsim_core.labels.tasks.content import (
    DIFFERENT,
    GRADES,
    RATING,
    REVIEW,
    SAME,
    SIDES,
    UNSURE,
    TaskContent,
    other_side,
    snapshots,
)
from prodsim_core.labels.tasks.kinds import TASK_KINDS
from prodsim_core.labels.tasks.views import button_of
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress

_MOST_ERRORS_IN_A_ROW, _MOST_REFUSALS_IN_A_ROW = 5, 25


@dataclass(frozen=True)
class SecondOpinion:
    """One entry a pair."""

    probability: np.ndarray
    evidence: np.ndarray
    """What the answer added to the log-odds."""
    answers: np.ndarray
    """The judge's "same", "different" or "unsure"; "" where it was not asked or gave no answer."""
    notes: list[str]


class Examiner:
    """One call's use of a judge. Stored answers count toward the cap, so a repeated call sends nothing new."""

    def __init__(
        self, judge: Judge, ask: int, stored: ModelAnswers, pair_guidelines: str, progress: Progress
    ) -> None:
        self.name = name_of(judge)
        self.questions_left = ask
        self._judge = judge
        self._stored = stored
        self._pair_guidelines = pair_guidelines
        self._progress = progress
        self._counts: Counter[str] = Counter()
        self._last_failure: Exception | None = None

    def answers(self, contents: Sequence[TaskContent], guidelines: str) -> list[str]:
        """Each task's choice, as it is stored; "" past the cap, and where the judge gave none."""
        keys = list(map(question_key, contents))
        put = dict(islice(dict(zip(keys, contents, strict=True)).items(), self.questions_left))
        self.questions_left -= len(put)
        respondent = under_guidelines(guidelines, self.name)
        earlier = self._stored.choices(respondent, list(put))
        self._send([content for key, content in put.items() if key not in earlier], respondent, guidelines)
        said = self._stored.choices(respondent, list(put))
        if not said and not isinstance(self._last_failure, NoAnswer | None):
            raise ProdsimError(f"Cannot ask {self.name.model}: {self._cause}.") from self._last_failure
        self._counts.update(answered=len(said), earlier=len(earlier), missing=len(put) - len(said))
        return [said.get(key, "") for key in keys]

    def second_opinion(
        self,
        probability: np.ndarray,
        listings_of: Callable[[np.ndarray], tuple[pd.DataFrame, pd.DataFrame]],
    ) -> SecondOpinion:
        """Ask about the pairs whose `probability` of being the same is nearest a half, and weigh the answers.

        `listings_of` gives the two product tables for some places. A pair that people settled has 0 or 1, and keeps it.
        """
        doubtful, checks = worth_asking(probability, self.questions_left)
        asked = np.concatenate([checks, doubtful])
        sides = zip(*map(snapshots, listings_of(asked)), strict=True)
        answers = np.full(len(probability), "", dtype=object)
        answers[asked] = self.answers(
            [TaskContent.pair(one, other, REVIEW) for one, other in sides], self._pair_guidelines
        )
        sure = np.flatnonzero((answers == SAME) | (answers == DIFFERENT))
        evidence, weighed = np.zeros(len(probability)), probability.astype(np.float64)
        evidence[sure], reliability = weigh(weighed[sure], answers[sure] == SAME, np.isin(sure, checks))
        moved = np.flatnonzero(evidence)
        weighed[moved] = expit(logit(weighed[moved]) + evidence[moved])
        verdict = (
            f"Of such doubtful pairs, it calls about {reliability.finds:.0%} of the true matches the same, and "
            f"{reliability.false_alarms:.0%} of the others. Its answers were weighed by that."
            if reliability.beats_chance
            else "As far as its answers show, it is no better than chance, so they changed nothing."
        )
        return SecondOpinion(weighed, evidence, answers, [self.account, verdict])

    @property
    def account(self) -> str:
        """What came of the questions so far."""
        answered, earlier, missing = (self._counts[name] for name in ("answered", "earlier", "missing"))
        text = f"The model {self.name.model} answered {answered:,} of {answered + missing:,} questions"
        text += f", {earlier:,} of them on an earlier run." if earlier else "."
        return (
            f"{text} Asking again carries on with the others. The last failure: {self._cause}."
            if missing
            else text
        )

    def _send(self, contents: list[TaskContent], respondent: JudgeName, guidelines: str) -> None:
        def ask(content: TaskContent) -> Exception | None:
            # By the digest, so that the same inputs give the same answers.
            left = SIDES[content.kind != RATING and int(question_key(content), 16) % 2]
            try:
                choice = _choice(self._judge(_question(content, left, guidelines)), content.kind, left)
            except Exception as error:  # A user's own client raises its own kinds.
                return error
            record(content, choice, left)
            return None

        stage, in_a_row = f"Asking {self.name.model} {len(contents):,} questions", 0
        if contents:
            self._progress(stage, 0)
        at_once = self._judge.at_once if isinstance(self._judge, ChatJudge) else 1
        with (
            self._stored.recording(respondent) as record,
            closing(_as_they_come(ask, contents, at_once)) as outcomes,
        ):
            for done, error in enumerate(outcomes, 1):
                self._progress(stage, done / len(contents))
                in_a_row = in_a_row + 1 if error else 0
                self._last_failure = error or self._last_failure
                if isinstance(error, ProdsimError) and not isinstance(error, NoAnswer):
                    raise error
                if in_a_row >= (
                    _MOST_REFUSALS_IN_A_ROW if isinstance(error, NoAnswer) else _MOST_ERRORS_IN_A_ROW
                ):
                    return

    @property
    def _cause(self) -> str:
        return str(self._last_failure).rstrip(".") or type(self._last_failure).__name__


def _as_they_come(
    ask: Callable[[TaskContent], Exception | None], contents: list[TaskContent], at_once: int
) -> Generator[Exception | None, None, None]:
    """Once it is closed nothing more is sent, and the questions under way are waited for."""
    if at_once <= 1:  # A user's function may not be safe in another thread.
        yield from map(ask, contents)
        return
    waiting = iter(contents)
    under_way: set[Future[Exception | None]] = set()
    with ThreadPoolExecutor(at_once) as pool:
        while under_way := under_way | {
            pool.submit(ask, one) for one in islice(waiting, at_once - len(under_way))
        }:
            done, under_way = wait(under_way, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)


def _question(content: TaskContent, left: str, guidelines: str) -> Question:
    stored = content.in_stored_order
    shown = (stored.anchor, getattr(stored, left), getattr(stored, other_side(left)))
    listings = shown if TASK_KINDS[content.kind].has_anchor else shown[1:]
    return Question(content.kind, tuple(listing._asdict() for listing in listings), guidelines)


def _choice(answer: object, kind: str, left: str) -> str:
    if answer is None:
        return UNSURE
    if kind == RATING and isinstance(answer, Real) and 0 <= float(answer) <= max(GRADES.values()):
        return list(GRADES)[round(float(answer))]
    choices = {button_of(choice, left): choice for choice in TASK_KINDS[kind].decisive}
    if isinstance(answer, str) and answer.strip().lower() in choices:
        return choices[answer.strip().lower()]
    allowed = "a number from 0 to 3" if kind == RATING else " or ".join(map(repr, choices))
    raise NoAnswer(f"its answer was not {allowed}")
