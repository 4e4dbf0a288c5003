"""Triplets from the team's labels and from a user's file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.tables import read_table
from prodsim_core.evaluation.triplets import Origin, Triplets
from prodsim_core.labels.triplets import CHECKS, CLOSER, CONFLICT, NO_SIDE, ROLES, STREAMS, products_of
from prodsim_core.runtime.errors import ProdsimError

_ID_COLUMNS = [f"{role}_id" for role in ROLES]


def labelled_triplets(build: Build, consensus: pd.DataFrame, name: str = "labelled by the team") -> Triplets:
    return _decided(build, consensus, "labels", name)


def read_triplets(build: Build, path: Path) -> Triplets:
    """Titles, encoded alone. An export of the label store also brings its ids, streams and verdicts."""
    optional = ["category", "anchor_category", "stream", "verdict", *_ID_COLUMNS]
    cells = read_table(path, required=ROLES, optional=optional)
    table = pd.DataFrame({name: cells[name].str.strip() for name in [*ROLES, *optional] if name in cells})
    for role in ROLES:
        if (empty := table[role] == "").any():
            raise ProdsimError(f"{path.name}, line {empty.idxmax()}: the {role} is empty.")
    if "stream" not in table or not table["stream"].isin([*STREAMS, *CHECKS]).all():
        table = table.drop(columns=_ID_COLUMNS, errors="ignore").assign(stream="file")
    if "verdict" not in table or not table["verdict"].isin([CLOSER, CONFLICT, *NO_SIDE]).all():
        table["verdict"] = CLOSER
    table = table[~table["stream"].isin(CHECKS)]
    shown_category = table.pop("anchor_category") if "anchor_category" in table else None
    triplets = _decided(build, table, "file", f"in {path.name}")
    if not len(triplets):
        raise ProdsimError(f"{path.name} holds no triplets.")
    category = table.get("category", shown_category)
    if category is None:
        return triplets
    return replace(triplets, category=category[table["verdict"] == CLOSER].to_numpy(dtype=object))


def _decided(build: Build, table: pd.DataFrame, origin: Origin, name: str) -> Triplets:
    verdicts = table["verdict"]
    undecided = {
        str(verdict): count for verdict, count in verdicts[verdicts != CLOSER].value_counts().items()
    }
    table = table[verdicts == CLOSER]
    sides = pd.concat([products_of(table, role) for role in ROLES], ignore_index=True)
    codes = sides.groupby(["id", "title", "brand", "category"], sort=False).ngroup().to_numpy()
    products = sides.take(np.unique(codes, return_index=True)[1]).reset_index(drop=True)
    return Triplets(
        products,
        _listed_rows(build, products),
        codes.reshape(3, -1).T.copy(),
        sides["category"].to_numpy(dtype=object)[: len(table)],
        table["stream"].to_numpy(dtype=object),
        origin,
        name,
        undecided,
    )


def _listed_rows(build: Build, products: pd.DataFrame) -> np.ndarray:
    """A product that was removed or retitled since is scored as the labeler saw it."""
    if not (products["id"] != "").any():
        return np.full(len(products), -1)
    rows = build.rows_of(products["id"].tolist())
    same_title = build.column("title").take(rows).to_numpy() == products["title"].to_numpy()
    return np.where(same_title, rows, -1)
