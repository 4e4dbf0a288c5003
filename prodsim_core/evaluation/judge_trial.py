"""Trying a judge on labels that exist already."""

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.evaluation.judgments import Judgments
from prodsim_core.evaluation.triplets import Triplets
from prodsim_core.labels.answers.examiner import Examiner
from prodsim_core.labels.answers.model_labels import Agreement
from prodsim_core.labels.tasks.content import RATING, TRIPLET, Product, TaskContent, snapshots
from prodsim_core.labels.tasks.kinds import TASK_KINDS
from prodsim_core.runtime.errors import ProdsimError


def try_judge(examiner: Examiner | None, build: Build, labels: Triplets | Judgments | None) -> list[str]:
    """Notes on how often it agrees with a random few of the labels."""
    if examiner is None:
        return []
    if labels is None:
        raise ProdsimError("A model cannot be asked about groups. Give pairs, triplets or judgments.")
    return (
        _on_triplets(examiner, labels)
        if isinstance(labels, Triplets)
        else _on_judgments(examiner, build, labels)
    )


def _on_triplets(examiner: Examiner, triplets: Triplets) -> list[str]:
    shown = snapshots(triplets.products)
    members = triplets.members[_sample(examiner, len(triplets))].tolist()
    return _notes(examiner, TRIPLET, [TaskContent(shown[a], shown[p], shown[n], "") for a, p, n in members])


def _on_judgments(examiner: Examiner, build: Build, judgments: Judgments) -> list[str]:
    """A file has a scale of its own, whose upper half counts as relevant."""
    rated = [
        (one.name, row, gain) for one in judgments.queries if one.is_typed for row, gain in one.gains.items()
    ]
    gains = [gain for _, _, gain in rated] or [0]
    middle = (min(gains) + max(gains)) / 2
    rated = [rated[place] for place in _sample(examiner, len(rated))]
    contents = [
        TaskContent(
            Product(), Product(title=query), product, "", "", RATING, "good" if gain >= middle else "partly"
        )
        for (query, _, gain), product in zip(
            rated, snapshots(build.take([one[1] for one in rated])), strict=True
        )
    ]
    return _notes(examiner, RATING, contents)


def _sample(examiner: Examiner, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[: examiner.questions_left]


def _notes(examiner: Examiner, kind: str, contents: list[TaskContent]) -> list[str]:
    said = examiner.answers(contents, TASK_KINDS[kind].guidelines)
    found = Agreement.of(
        TASK_KINDS[kind], [content.as_stored(content.expected) for content in contents], said
    )
    unused = "Its answers are in no figure of the leaderboard, as these cases have labels already."
    return [examiner.account, found.sentence("these labels"), unused]
