"""Putting a build's story together."""

from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.evaluation.caveats import caveats
from prodsim_core.evaluation.evaluator import Evaluator
from prodsim_core.evaluation.triplet_scores import Evaluation, headline_stream
from prodsim_core.evaluation.triplets import NothingToScore
from prodsim_core.features.text import words
from prodsim_core.runtime.progress import Progress
from prodsim_core.tour.audience import Audience
from prodsim_core.tour.cases import CaseFinder
from prodsim_core.tour.scenes import Conclusion, MapScene, Story, VoteQuestion
from prodsim_core.tour.trials import run_trials

_LABELS_FOR_A_CONCLUSION = 50
_READABLE_LENGTH = 20, 60
_WORTH_OF_A_NAME = 0.15
_STEM = 4


def compose_story(
    evaluator: Evaluator, pictures: list[MapScene], audience: Audience, progress: Progress
) -> Story:
    build = evaluator.build
    revision = evaluator.labels.revision()
    evaluation = _evaluation(evaluator, progress)
    trials = run_trials(audience, progress)
    finder = CaseFinder(trials)
    return Story(
        prepared=datetime.now(UTC),
        build=build.name,
        catalog=build.manifest.catalog,
        methods=build.methods,
        labels_revision=revision,
        question=_question(evaluation, audience) if evaluation else None,
        side_by_side=finder.side_by_side(evaluation.methods if evaluation else build.methods),
        judged_by=trials.judged_by,
        cases=finder.cases(),
        pictures=pictures,
        conclusion=_conclusion(evaluator, evaluation) if evaluation else None,
        categories=sum(map(bool, build.facets.categories)),
        chosen_categories=list(audience.categories),
    )


def _evaluation(evaluator: Evaluator, progress: Progress) -> Evaluation | None:
    """A few trial labels should not displace thousands of derived triplets."""
    labelled = evaluator.labelled()
    usable = int((labelled.stream == headline_stream(labelled)).sum())
    if usable < _LABELS_FOR_A_CONCLUSION:
        with suppress(NothingToScore):
            return evaluator.score(evaluator.derived, progress=progress)
    return evaluator.score(labelled, progress=progress) if usable else None


def _conclusion(evaluator: Evaluator, evaluation: Evaluation) -> Conclusion:
    return Conclusion(
        basis=evaluation.basis,
        derived=evaluation.triplets.origin == "derived",
        caveats=caveats(evaluator.build, evaluation),
        board=evaluation.board,
    )


def _question(evaluation: Evaluation, audience: Audience) -> VoteQuestion:
    """One that a room will get right although its titles share no word: they name their kind, and methods agree."""
    triplets = evaluation.triplets
    lengths = np.array(list(map(len, triplets.titles)))[triplets.members]
    readable = ((lengths >= _READABLE_LENGTH[0]) & (lengths <= _READABLE_LENGTH[1])).all(axis=1)
    margins = np.mean([np.nan_to_num(own[:, 0] - own[:, 1]) for own in evaluation.scores.values()], axis=0)
    named = [
        sum(_names_its_kind(triplets.titles[member], category) for member in members[:2])
        for members, category in zip(triplets.members.tolist(), triplets.category, strict=True)
    ]
    filed = dict(zip(np.array(triplets.titles)[triplets.members[:, 0]], triplets.category, strict=True))
    products = pd.DataFrame(
        {"title": triplets.titles, "category": [filed.get(title, "") for title in triplets.titles]}
    )
    objections = audience.objections_to_asking(products)[triplets.members[:, 0]]
    objections += audience.objections_to_showing(products)[triplets.members[:, 1:]].max(axis=1)
    merit = margins + np.array(named) * _WORTH_OF_A_NAME
    best = np.lexsort((merit, readable, ~triplets.shares_words, evaluation.chosen, -objections))[-1]
    anchor, positive, negative = (triplets.titles[member] for member in triplets.members[best])
    return VoteQuestion(anchor=anchor, candidates=[negative, positive])


def _names_its_kind(title: str, category: str) -> bool:
    stems = {word[:_STEM] for word in words(category.rpartition(CATEGORY_SEPARATOR)[2]) if len(word) >= _STEM}
    return any(word[:_STEM] in stems for word in words(title))
