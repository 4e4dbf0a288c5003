"""Storing checked labels, inside one transaction. What the store already knows adds nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.campaigns import Plan, insert_campaign, read_campaigns
from prodsim_core.labels.consensus import read_consensus
from prodsim_core.labels.label_files import Label
from prodsim_core.labels.records import (
    KEYS,
    enrol,
    find_labeler,
    insert_new,
    mark_changed,
    recount,
    rows_with,
    rule_unless_ruled,
    store_tasks,
)
from prodsim_core.labels.schema import answers, labelers, tasks
from prodsim_core.labels.triplets import CHECKS, CHOICES, CLOSER, ROLES, Product
from prodsim_core.runtime.errors import ProdsimError

_NOBODY = "imported"


@dataclass(frozen=True)
class Imported:
    added: int
    known: int
    differing: int
    """Rows where the store holds another answer by the same person; the store's is kept."""

    def __str__(self) -> str:
        parts = [f"Added {self.added:,} {'label' if self.added == 1 else 'labels'}."]
        if self.known:
            parts.append(f"Already there: {self.known:,}.")
        if self.differing:
            parts.append(f"Left out, as the same person has since answered otherwise: {self.differing:,}.")
        return " ".join(parts)


def store_labels(connection: Connection, given: Sequence[Label]) -> Imported:
    labels = _without_bare_copies(connection, given)
    task_ids = _store_triplets(connection, labels)
    merger = _Merger(connection, set(task_ids))
    for task, label in zip(task_ids, labels, strict=True):
        merger.merge(task, label)
    insert_new(connection, answers, merger.new_answers)
    rule_unless_ruled(connection, merger.new_rulings, _NOBODY)
    if merger.added or merger.new_rulings:
        recount(connection, set(task_ids))
        mark_changed(connection)
    return Imported(merger.added, len(given) - merger.added - merger.differing, merger.differing)


def _without_bare_copies(connection: Connection, labels: Sequence[Label]) -> list[Label]:
    """An export of titles alone must not come back as a second copy of the team's labels."""
    consensus = read_consensus(connection, None, None)
    titles = consensus.loc[consensus["verdict"] == CLOSER, list(ROLES)].to_numpy().tolist()
    settled = {tuple(Product(title=title).identity for title in three) for three in titles}
    return [
        label
        for label in labels
        if label.labeler
        or label.triplet.stream != "imported"
        or label.choice != label.triplet.as_stored("first")
        or tuple(product.identity for product in label.triplet.products) not in settled
    ]


def _store_triplets(connection: Connection, labels: Sequence[Label]) -> list[int]:
    campaigns = {campaign.name: campaign.id for campaign in read_campaigns(connection)}
    places: dict[str, list[int]] = {}
    for place, label in enumerate(labels):
        places.setdefault(label.campaign, []).append(place)
    task_ids = [0] * len(labels)
    for name, own in places.items():
        if name and name not in campaigns:
            campaigns[name] = insert_campaign(connection, name, Plan(), is_open=False).id
        stored = store_tasks(connection, [labels[place].triplet for place in own], campaigns.get(name))
        for place, task in zip(own, stored, strict=True):
            task_ids[place] = task
    return task_ids


class _Merger:
    def __init__(self, connection: Connection, task_ids: set[int]) -> None:
        self.connection = connection
        self.new_answers: list[dict[str, object]] = []
        self.new_rulings: dict[int, str] = {}
        self.added = self.differing = 0
        self._labelers: dict[str, int] = {}
        self._from_file: dict[tuple[int, int], Label] = {}
        self._choices: dict[int, dict[int, str | None]] = {task: {} for task in task_ids}
        query = sql.select(*answers.c["task_id", "labeler_id", "choice"]).where(answers.c.task_id.in_(KEYS))
        for task, labeler, choice in rows_with(connection, query, task_ids):
            self._choices[task][labeler] = choice
        ruled = sql.select(*tasks.c["id", "ruling"]).where(
            tasks.c.ruled_by.is_not(None), tasks.c.id.in_(KEYS)
        )
        self._rulings = {row.id: row.ruling for row in rows_with(connection, ruled, task_ids)}

    def merge(self, task: int, label: Label) -> None:
        is_new_check = label.triplet.stream in CHECKS and not label.labeler
        ruling = label.choice if is_new_check else label.ruling
        if ruling and task not in self._rulings:
            self._rulings[task] = self.new_rulings[task] = ruling
            self.added += is_new_check
        if is_new_check:
            return
        choices = self._choices[task]
        if label.labeler:
            labeler = self._labeler(label.labeler, label.excluded)
            earlier = self._from_file.setdefault((task, labeler), label)
            if earlier.choice != label.choice:
                raise ProdsimError(
                    f"In {label.place}, {label.labeler} answers otherwise than in {earlier.place}. "
                    "Remove one of the two. Nothing was imported."
                )
            if labeler in choices:
                self.differing += choices[labeler] != label.choice
                return
        elif label.choice in (self._rulings.get(task), *choices.values()):
            return
        else:
            # A row that contradicts another gets a stand-in of its own, and so reaches the lead as a conflict.
            names = (
                _NOBODY,
                *(f"{_NOBODY} {number}" for number in range(2, len(CHOICES) + len(choices) + 1)),
            )
            labeler = next(filter(lambda key: key not in choices, map(self._labeler, names)))
        choices[labeler] = label.choice
        kept = {name: getattr(label, name) for name in ("choice", "left_side", "seconds", "answered_at")}
        self.new_answers.append({"task_id": task, "labeler_id": labeler, **kept})
        self.added += 1

    def _labeler(self, name: str, excluded: bool = False) -> int:
        """A file can bring an excluded person, but cannot exclude one whom the store knows."""
        if name not in self._labelers:
            is_new = find_labeler(self.connection, name) is None
            self._labelers[name] = key = enrol(self.connection, name).id
            if is_new and excluded:
                self.connection.execute(labelers.update().where(labelers.c.id == key).values(excluded=True))
        return self._labelers[name]
