"""Labels as rows to take away. `importing` reads them back."""

import pandas as pd
from sqlalchemy import Connection

from prodsim_core.labels.consensus import as_triplets, read_answers
from prodsim_core.labels.records import in_campaign
from prodsim_core.labels.triplets import CLOSER, SIDES, SKIP

# Keys of this store, which mean nothing elsewhere.
_INTERNAL = ["task", "frozen"]


def consensus_rows(consensus: pd.DataFrame) -> pd.DataFrame:
    """Every row can be trained on."""
    return (
        consensus[consensus["verdict"] == CLOSER].drop(columns=[*_INTERNAL, "verdict"]).reset_index(drop=True)
    )


def answer_rows(connection: Connection, campaign: str | None) -> pd.DataFrame:
    which = in_campaign(connection, campaign)
    given = read_answers(connection, which)
    given = given[given["choice"] != SKIP]
    positive = given["choice"].where(given["choice"].isin(SIDES), SIDES[0])

    def by_role(sides: pd.Series) -> pd.Series:
        return sides.mask(sides.isin(SIDES), "negative").mask(sides == positive, "positive").fillna("")

    rows = given[["task", "choice", "labeler", "excluded"]].assign(
        on_the_left=by_role(given["left_side"]),
        ruling=by_role(given["ruling"]),
        seconds=given["seconds"].round(2),
        answered_at=pd.to_datetime(given["answered_at"], unit="s", utc=True)
        .dt.strftime("%Y-%m-%dT%H:%M:%SZ")
        .fillna(""),
    )
    return as_triplets(connection, rows, which).drop(columns=_INTERNAL)
