"""The one reader of tables of labels, for importing, evaluating and tuning. It checks every row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, Json, TypeAdapter

from prodsim_core.builds.build import Build
from prodsim_core.catalog.formats.any_file import TableSource, read_table, source_name
from prodsim_core.labels.answers.consensus import PRODUCT_COLUMNS
from prodsim_core.labels.answers.decisions import DecisionRow
from prodsim_core.labels.answers.model_answers import ModelAnswer
from prodsim_core.labels.answers.rated_queries import HALF_RATED
from prodsim_core.labels.campaigns import MOST_PEOPLE_A_TASK
from prodsim_core.labels.files.cells import LabelCells
from prodsim_core.labels.tasks.content import (
    CHECKS,
    CLOSER,
    CONFLICT,
    DIFFERENT,
    GRADES,
    OTHER_RECORDS,
    PAIR,
    PAIR_COLUMNS,
    RATING,
    ROLES,
    SAME,
    SIDES,
    SKIP,
    STREAMS,
    TRIPLET,
    UNANSWERED,
)
from prodsim_core.labels.tasks.kinds import CHOICES, TASK_KINDS
from prodsim_core.runtime.errors import ProdsimError

MOST_ROWS = 500_000
_OF_ANSWER = ("verdict", "labeler", "excluded", "on_the_left", "seconds", "answered_at")
_OF_TASK = ("stream", "campaign", "source", "ruling", "ruled_by", "task_kind", "answers_wanted", "test_sets")
_HEADERS = (*ROLES, *_OF_ANSWER, *_OF_TASK, *PRODUCT_COLUMNS, *PAIR_COLUMNS.values(), "same", "category")
_OF_RATINGS = {"query": "positive", "id": "negative_id", "title": "negative"}
_WITHOUT_SIDES = [choice for choice in CHOICES if choice not in SIDES]


class Membership(BaseModel):
    """Of a task in a test set."""

    choice: Annotated[str, Field(pattern=f"^({'|'.join((*ROLES[1:], *_WITHOUT_SIDES))})$")]
    answers: Annotated[int, Field(ge=0, lt=2**31)]
    frozen_at: Annotated[float, Field(ge=0, lt=2**33)]
    """It tells apart two test sets of one name."""


class CampaignRecord(BaseModel):
    name: str
    plan: Json[dict[str, Any]]
    is_open: bool
    created_at: float


class OtherRecord(BaseModel):
    """Something that people made besides answers. One field is set."""

    campaign: CampaignRecord | None = None
    excluded: str | None = None
    decision: DecisionRow | None = None
    model_answer: ModelAnswer | None = None
    row: dict[str, str | bool | int | float] | None = None
    """A skip, or a task that nobody has answered."""


@dataclass(frozen=True)
class LabelFile:
    name: str
    unit: str
    """It stands before a row's number in messages."""
    rows: pd.DataFrame
    """Every column of the raw export, with defaults where the file has none."""
    records: Sequence[OtherRecord]
    has_streams: bool
    by_id: bool
    """The file named catalog products by id alone."""


def read_labels(source: TableSource, build: Build | None, any_stream: bool = False) -> LabelFile:
    """`build` resolves ids. With `any_stream`, a column `stream` that holds none of ours is ignored."""
    name = source_name(source)
    unit = f"{name}, {'row' if isinstance(source, pd.DataFrame) else 'line'}"
    table = read_table(source, optional=(*_HEADERS, *_OF_RATINGS, "relevance", "finished", OTHER_RECORDS))
    if len(table) > MOST_ROWS:
        raise ProdsimError(f"There are {len(table):,} rows, and {MOST_ROWS:,} can be read. Split the file.")
    cells = LabelCells(table, unit)
    if "anchor" not in table and {"left", "right", "same"} <= set(table):
        cells.refuse(cells.text("same") == "", "same", "is empty")
        verdict = cells.flag("same").map({True: SAME, False: DIFFERENT})
        table = table.rename(columns={new: old for old, new in PAIR_COLUMNS.items()})
        cells.table = table.assign(verdict=verdict, task_kind=PAIR)
    elif "anchor" not in table and {"query", "id", "relevance"} <= set(table):
        cells.table = _as_ratings(cells, build)
    elif missing := [role for role in ROLES if role not in table and f"{role}_id" not in table]:
        raise ProdsimError(
            f"Triplets need the columns anchor, positive and negative, and {name} has no {missing[0]}. "
            "Pairs need left, right and same; ratings need query, id and relevance. "
            f"Its columns are: {', '.join(table.columns[:30]) or 'none'}."
        )
    has_streams = bool(cells.text("stream").str.lower().isin((*STREAMS, *CHECKS)).any())
    if any_stream and not has_streams:
        cells.table = cells.table.drop(columns="stream", errors="ignore")
    records = _take_records(cells)
    by_id = cells.resolve_ids(build)
    return LabelFile(name, unit, _checked(cells), records, has_streams, by_id)


def _as_ratings(cells: LabelCells, build: Build | None) -> pd.DataFrame:
    grades = cells.number("relevance").map({number: grade for grade, number in GRADES.items()})
    cells.refuse(grades.isna(), "relevance", "is none of 0, 1, 2 and 3, which are the team's scale")
    for column in ("query", "id"):
        cells.refuse(cells.text(column) == "", column, "is empty")
    titles = cells.text("title")
    if build is not None:
        rows = build.rows_of(cells.text("id").tolist())
        titles = titles.mask(
            (titles == "") & (rows >= 0), build.column("title").take(rows.clip(0)).to_numpy()
        )
    cells.refuse(titles == "", "id", "is no id of this catalog")
    source = np.where(cells.flag("finished") | (cells.text("finished") == ""), "", HALF_RATED)
    rated = cells.table.assign(title=titles, verdict=grades, task_kind=RATING, source=source)
    return rated.rename(columns=_OF_RATINGS)


def _take_records(cells: LabelCells) -> list[OtherRecord]:
    """The rows among them join the table, under the number of the row that carried them."""
    if OTHER_RECORDS not in cells.table:
        return []
    lists = cells.json(OTHER_RECORDS, TypeAdapter(list[OtherRecord]))
    found = [
        (number, one) for number, some in zip(cells.table.index, lists, strict=True) for one in some or ()
    ]
    carried = [(number, record.row) for number, record in found if record.row]
    only_carries = (cells.text(OTHER_RECORDS) != "") & (cells.text("positive") == "")
    extra = pd.DataFrame([row for _, row in carried], [number for number, _ in carried], dtype="str")
    cells.table = pd.concat([cells.table[~only_carries], extra])
    return [record for _, record in found if not record.row]


def _checked(cells: LabelCells) -> pd.DataFrame:
    kind = cells.one_of("task_kind", TASK_KINDS, TRIPLET)
    verdict = cells.one_of("verdict", (CLOSER, *_WITHOUT_SIDES, CONFLICT, SKIP, UNANSWERED), CLOSER)
    ruling = cells.one_of("ruling", (*ROLES[1:], *_WITHOUT_SIDES), "")
    for name, own in TASK_KINDS.items():
        fitting = (
            *own.choices,
            *((CLOSER, *ROLES) if own.has_anchor else ()),
            CONFLICT,
            SKIP,
            UNANSWERED,
            "",
        )
        for column, said in (("verdict", verdict), ("ruling", ruling)):
            cells.refuse((kind == name) & ~said.isin(fitting), column, f"does not fit a {name}")
        for role in ROLES if own.has_anchor else ROLES[1:]:
            cells.refuse((kind == name) & (cells.text(role) == ""), role, "is empty")
    stream, campaign = cells.one_of("stream", (*STREAMS, *CHECKS), "imported"), cells.name("campaign")
    cells.refuse(stream.isin(CHECKS) & (campaign == ""), "stream", "is a check, so the row needs a campaign")
    columns = {
        **{name: cells.text(name) for name in (*ROLES, "source", "category")},
        **{name: (cells.number if name.endswith("_price") else cells.text)(name) for name in PRODUCT_COLUMNS},
        **{name: cells.name(name) for name in ("labeler", "ruled_by")},
        "task_kind": kind,
        "verdict": verdict,
        "ruling": ruling,
        "stream": stream,
        "campaign": campaign,
        "excluded": cells.flag("excluded"),
        "on_the_left": cells.one_of("on_the_left", ROLES[1:], ""),
        "seconds": cells.number("seconds"),
        "answered_at": cells.time("answered_at"),
        "answers_wanted": cells.number("answers_wanted")
        .fillna(0)
        .clip(0, MOST_PEOPLE_A_TASK)
        .astype("int64"),
    }
    rows = pd.DataFrame({name: column.array for name, column in columns.items()}, cells.table.index)
    return rows.assign(
        test_sets=[sets or {} for sets in cells.json("test_sets", TypeAdapter(dict[str, Membership]))]
    )
