"""What a campaign asks for."""

import time
from dataclasses import dataclass
from typing import Annotated

import sqlalchemy as sql
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Connection

from prodsim_core.labels.storage.schema import campaigns
from prodsim_core.labels.tasks.content import TRIPLET
from prodsim_core.labels.tasks.kinds import TASK_KINDS, TaskKind
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.names import checked_name

Share = Annotated[float, Field(ge=0, le=1)]
MOST_TRIPLETS = 1_000_000
MOST_PEOPLE_A_TASK = 10
MOST_PRACTICE = 30
MOST_QUERIES = 500
LARGEST_GOLD_SHARE = 0.5
LONGEST_GUIDELINES = 10_000
UNPLANNED = 0.0
"""The `created_at` of a campaign whose plan an import had to make up."""


class Plan(BaseModel, frozen=True):
    """What a campaign asks, of how many people, and with which checks."""

    # Stored as JSON: give a new field a default, and never rename one.
    kind: str = Field(TRIPLET, pattern=f"^({'|'.join(TASK_KINDS)})$")
    """A "triplet" asks which product is closer, a "pair" whether two are the same, and a "rating" how well a product
    answers one of the `queries`."""
    queries: tuple[Annotated[str, Field(min_length=1, max_length=200)], ...] = Field(
        (), max_length=MOST_QUERIES
    )
    target: int = Field(1000, ge=1, le=MOST_TRIPLETS)
    """How many labels people are to give; a task that ends without one is replaced. Ratings count whole queries."""
    overlap_share: Share = 0.1
    people_a_task: int = Field(3, ge=2, le=MOST_PEOPLE_A_TASK)
    """How many answer each task of the overlap share."""
    no_shared_word_share: Share = 0.5
    disagreement_share: Share = 0.1
    gold_share: float = Field(0.05, ge=0, le=LARGEST_GOLD_SHARE)
    practice: int = Field(5, ge=0, le=MOST_PRACTICE)
    guidelines: str = Field(TASK_KINDS[TRIPLET].guidelines, max_length=LONGEST_GUIDELINES)

    def __init__(self, **settings: object) -> None:
        if kind := TASK_KINDS.get(str(settings.get("kind"))):
            settings.setdefault("guidelines", kind.guidelines)
        if isinstance(lines := settings.get("queries"), str):
            settings["queries"] = list(dict.fromkeys(filter(None, map(str.strip, lines.splitlines()))))
        try:
            super().__init__(**settings)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ProdsimError(f"The campaign's {fault['loc'][0]} is not valid. {fault['msg']}.") from None


@dataclass(frozen=True)
class Campaign:
    """A named round of labelling."""

    id: int
    name: str
    plan: Plan
    is_open: bool

    @property
    def kind(self) -> TaskKind:
        return TASK_KINDS[self.plan.kind]

    @property
    def goal(self) -> int:
        """The target, as far as there are queries for it."""
        return min(self.plan.target, len(self.plan.queries) or self.plan.target)


def read_campaigns(connection: Connection) -> list[Campaign]:
    rows = connection.execute(campaigns.select().order_by(campaigns.c.id.desc()))
    return [Campaign(row.id, row.name, Plan.model_validate_json(row.plan), row.is_open) for row in rows]


def update_campaign(connection: Connection, was: Campaign, plan: Plan, is_open: bool) -> Campaign:
    """Store what differs from `was`, so that a colleague's newer changes stay."""
    now = next(campaign for campaign in read_campaigns(connection) if campaign.id == was.id)
    if plan.kind != now.plan.kind:
        raise ProdsimError("A campaign keeps its kind of task. Start another one.")
    changes = {name: value for name, value in plan if value != getattr(was.plan, name)}
    for name, value in changes.items():
        if getattr(now.plan, name) not in (value, getattr(was.plan, name)):
            raise ProdsimError(
                f"Someone else has changed the {name.replace('_', ' ')} meanwhile, so nothing was saved. "
                "Look at theirs, and make your change again."
            )
    plan = now.plan.model_copy(update=changes)
    is_open = now.is_open if is_open == was.is_open else is_open
    _require_queries(plan, is_open)
    own = campaigns.update().where(campaigns.c.id == now.id)
    connection.execute(own.values(plan=plan.model_dump_json(), is_open=is_open))
    connection.execute(own.where(campaigns.c.created_at == UNPLANNED).values(created_at=time.time()))
    return Campaign(now.id, now.name, plan, is_open)


def _require_queries(plan: Plan, is_open: bool) -> None:
    if is_open and TASK_KINDS[plan.kind].has_query and not plan.queries:
        raise ProdsimError("A campaign of ratings needs the queries whose results are to be rated.")


def insert_campaign(
    connection: Connection, name: str, plan: Plan, is_open: bool, created_at: float
) -> Campaign:
    name = checked_name(name, "campaign")
    _require_queries(plan, is_open)
    if connection.scalar(sql.select(campaigns.c.id).where(campaigns.c.name == name)):
        raise ProdsimError(f"There is a campaign '{name}' already. Choose another name.")
    row = {"name": name, "plan": plan.model_dump_json(), "is_open": is_open, "created_at": created_at}
    new_id = connection.execute(campaigns.insert().values(row).returning(campaigns.c.id)).scalar_one()
    return Campaign(new_id, name, plan, is_open)
