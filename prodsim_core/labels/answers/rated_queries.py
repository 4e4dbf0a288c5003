"""How far each search of a campaign of ratings has come. Only one that is rated whole can be scored."""

import numpy as np
import pandas as pd
import sqlalchemy as sql
from sqlalchemy import Connection

from prodsim_core.labels.answers.consensus import frame, verdicts
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.storage.records import IN_RESERVE, Condition
from prodsim_core.labels.storage.schema import products, tasks
from prodsim_core.labels.tasks.content import CHECKS, CONFLICT, GRADES, RATING, digest

RATED, UNCLEAR, UNDER_WAY, NOT_ASKED = "rated", "unclear", "under way", "not asked"
HALF_RATED = "half rated"
"""The source of an imported rating whose search was not finished. A later file may bring the rest."""


def in_asking_order(campaign: Campaign) -> list[str]:
    """Shuffled, so that the first few are a fair sample even of a list that is sorted by popularity."""
    return sorted(set(campaign.plan.queries), key=digest)


def as_ratings(tasks: pd.DataFrame, choices: pd.Series) -> pd.DataFrame:
    """`query, id, relevance, title`. The query has no id, so it is stored first."""
    rated = {"query": tasks["positive"], "id": tasks["negative_id"], "relevance": choices.map(GRADES)}
    return pd.DataFrame(rated | {"title": tasks["negative"]})


def rating_tasks(connection: Connection, which: Condition) -> pd.DataFrame:
    """`task, query, in_reserve, state`, oldest first. The state is that of the task's search in its campaign."""
    own = which & (tasks.c.kind == RATING) & tasks.c.stream.not_in(CHECKS)
    found = verdicts(own)
    # The query has no id, so it is stored first.
    query = sql.select(
        tasks.c.id.label("task"),
        sql.func.coalesce(tasks.c.campaign_id, 0).label("campaign"),
        products.c.title.label("query"),
        IN_RESERVE.label("in_reserve"),
        (tasks.c.source == HALF_RATED).label(HALF_RATED),
        found.c.choice,
    ).select_from(
        tasks.join(products, products.c.digest == tasks.c.first).outerjoin(found, found.c.task == tasks.c.id)
    )
    rows = frame(connection, query.where(own).order_by(tasks.c.id))
    choice = rows.pop("choice")
    flags = {
        NOT_ASKED: rows["in_reserve"],
        UNDER_WAY: choice.isna() & ~rows["in_reserve"],
        CONFLICT: choice == CONFLICT,
        UNCLEAR: choice.notna() & ~choice.isin(GRADES),
    }
    groups = [rows.pop("campaign"), rows["query"]]
    shares = pd.DataFrame(flags | {HALF_RATED: rows.pop(HALF_RATED)}).groupby(groups).transform("mean")
    is_under_way = (shares[UNDER_WAY] > 0) | (shares[HALF_RATED] == 1)
    tests = [shares[NOT_ASKED] == 1, is_under_way, shares[CONFLICT] > 0, shares[UNCLEAR] > 0.5]
    return rows.assign(state=np.select(tests, list(flags), RATED))


def query_states(connection: Connection, campaign: Campaign) -> pd.Series:
    """By search: "rated", "unclear", "conflict", "under way" or "not asked"."""
    made = rating_tasks(connection, tasks.c.campaign_id == campaign.id)
    asked = made[made["state"] != NOT_ASKED]
    states = dict.fromkeys(campaign.plan.queries, NOT_ASKED) | dict(
        zip(asked["query"], asked["state"], strict=True)
    )
    return pd.Series(states, dtype="str")
