"""Triplets from the team's labels and from a user's file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.evaluation.triplets import Origin, Triplets
from prodsim_core.labels.answers.consensus import PRODUCT_COLUMNS
from prodsim_core.labels.files.imports import consensus_of
from prodsim_core.labels.files.reader import LabelFile, read_labels
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import CHECKS, CLOSER, ROLES, SKIP, TRIPLET, UNANSWERED, products_of
from prodsim_core.runtime.errors import ProdsimError


def labelled_triplets(build: Build, consensus: pd.DataFrame, name: str = "labelled by the team") -> Triplets:
    return _decided(build, consensus, "labels", name)


def team_triplets(
    build: Build, labels: LabelStore, campaign: str | None = None, test_set: str | None = None
) -> Triplets:
    consensus = labels.consensus(campaign, test_set)
    if test_set is not None:
        return labelled_triplets(build, consensus, f"of the test set “{test_set}”")
    if campaign is not None:
        return labelled_triplets(build, consensus, f"of the campaign “{campaign}”")
    return labelled_triplets(build, consensus)


def read_triplets(build: Build, source: TableSource) -> Triplets:
    """From a file or a DataFrame. Titles are encoded alone; ids and exports stand for catalog products."""
    return file_triplets(build, read_labels(source, build, any_stream=True))


def file_triplets(build: Build, file: LabelFile) -> Triplets:
    table = file.rows
    if file.has_streams and (table["labeler"] != "").any():
        table = consensus_of(file).assign(category="")
    else:
        counts = (table["task_kind"] == TRIPLET) & ~table["stream"].isin(CHECKS) & ~table["excluded"]
        table = table[counts & ~table["verdict"].isin((SKIP, UNANSWERED))]
    category = table["category"].mask(table["category"] == "", table["anchor_category"])
    if not file.has_streams:
        table = table.drop(columns=[] if file.by_id else PRODUCT_COLUMNS).assign(stream="file")
    triplets = _decided(build, table, "file", f"in {file.name}")
    if not len(triplets):
        raise ProdsimError(f"There are no triplets in {file.name}.")
    return replace(triplets, category=category[table["verdict"] == CLOSER].to_numpy(dtype=object))


def frozen_triplets(build: Build, labels: LabelStore, file: LabelFile | None = None) -> Triplets:
    """What must never be tuned on: the store's test sets, and those that an export says it holds."""
    tables = [labels.frozen_triplets()]
    if file is not None:
        rows = file.rows
        tables.append(rows[rows["test_sets"].map(bool).astype(bool) & (rows["task_kind"] == TRIPLET)])
    frozen = pd.concat([table[[*ROLES, "stream", *PRODUCT_COLUMNS]] for table in tables], ignore_index=True)
    return labelled_triplets(build, frozen.assign(verdict=CLOSER))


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
    """A product that was removed or retitled, or whose id another has taken, is scored as the labeler saw it."""
    if not (products["id"] != "").any():
        return np.full(len(products), -1)
    rows = build.rows_of(products["id"].tolist())
    title, brand = (build.column(name).take(rows).to_numpy() for name in ("title", "brand"))
    shown_brand = products["brand"].to_numpy()
    same_brand = (brand == shown_brand) | (brand == "") | (shown_brand == "")
    return np.where((title == products["title"].to_numpy()) & same_brand, rows, -1)
