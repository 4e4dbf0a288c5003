"""Pairs that are known to be the same product or not, from a file or from the team's answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.formats.any_file import TableSource, read_table, source_name
from prodsim_core.catalog.schema import as_products
from prodsim_core.features.text import title_key
from prodsim_core.labels.answers.pairs import listed_rows
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import UNSURE, Product, digest, snapshots
from prodsim_core.matching.answers import Answers
from prodsim_core.matching.sources import Outside
from prodsim_core.runtime.errors import ProdsimError

_SIDES = ("left", "right")
_OF_MATCHES = {"query_id": "left", "id": "right", "query_title": "left_title", "query_price": "left_price"}
_ANSWERS = dict.fromkeys(("1", "1.0", "true", "yes", "y", "same"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "n", "different"), False
)


@dataclass(frozen=True)
class KnownPairs:
    """Aligned by pair. The right listing is in the catalog; the left one may be from outside."""

    left: pd.DataFrame
    right: pd.DataFrame
    rows: np.ndarray
    """Pairs × the two listings' catalog rows, or -1."""
    same: np.ndarray
    numbers: np.ndarray
    """Each pair's place in its source, from 0."""
    name: str
    """Where they come from, to follow "500 pairs"."""
    left_out: int
    """Pairs of which the catalog has neither listing any more."""
    theirs: Catalog | None = None
    """The other shop's whole file, if the left listings come from one."""

    def __len__(self) -> int:
        return len(self.same)

    @property
    def keys(self) -> list[str]:
        """Equal for the same two titles, in either order."""
        titles = zip(self.left["title"].tolist(), self.right["title"].tolist(), strict=True)
        return [digest(sorted(map(title_key, pair)))[:12] for pair in titles]

    def take(self, which: np.ndarray) -> "KnownPairs":
        left, right = (side[which].reset_index(drop=True) for side in (self.left, self.right))
        arrays = {name: getattr(self, name)[which] for name in ("rows", "same", "numbers")}
        return replace(self, left=left, right=right, **arrays)

    def questions(self) -> Iterator[tuple[np.ndarray, Answers]]:
        """The places of the pairs within the catalog, and of those with an outside listing, each for the matcher."""
        if len(within := np.flatnonzero(self.rows[:, 0] >= 0)):
            yield within, Answers(self.rows[within, 0], self.rows[within, 1], self.same[within])
        if len(across := np.flatnonzero(self.rows[:, 0] < 0)):
            listings = self.left.take(across)
            if self.theirs:
                outside = Outside(self.theirs.products, self.theirs.columns)
                codes = pd.Index(outside.products["id"]).get_indexer(listings["id"])
            else:
                codes = listings.groupby(["id", "title", "brand"], sort=False).ngroup().to_numpy()
                outside = Outside(
                    listings.take(np.unique(codes, return_index=True)[1]).reset_index(drop=True)
                )
            yield across, Answers(codes, self.rows[across, 1], self.same[across], outside)


def read_pairs(build: Build, source: TableSource, theirs: Catalog | None = None) -> KnownPairs:
    """`left, right, same`, in ids. The left ones are those of `theirs`, if it is given.

    An export of pairs also holds each listing, and so does Match's table, so one of the two may be from outside.
    """
    cells, file = _cells(source), source_name(source)
    if cells.empty:
        raise ProdsimError(f"There are no pairs in {file}.")
    same = cells["same"].str.strip().str.lower().map(_ANSWERS)
    if same.isna().any():
        line = same.isna().idxmax()
        raise ProdsimError(f"{file}, line {line}: 'same' must be 1 or 0, not '{cells['same'][line]}'.")
    said, right = same.to_numpy(dtype=bool), _listings(build, cells, "right", file)
    if theirs is None:
        if "left_title" not in cells and (build.rows_of(cells["left"].str.strip().tolist()) < 0).all():
            raise ProdsimError(
                f"None of the left ids in {file} is in this build. If they are another shop's, give its file too, "
                "with --theirs."
            )
        return known_pairs(build, _listings(build, cells, "left", file), right, said, f"in {file}")
    ids = cells["left"].str.strip()
    rows = _found(
        pd.Index(theirs.products["id"]).get_indexer(ids), ids, theirs.products, file, "the other shop's file"
    )
    ours = listed_rows(build, snapshots(right))
    places = np.column_stack([np.full(len(ours), -1), ours])
    left = as_products(theirs.products.take(rows))
    pairs = KnownPairs(
        left,
        as_products(right),
        places,
        said,
        np.arange(len(said)),
        f"in {file}",
        int(np.sum(ours < 0)),
        theirs,
    )
    return pairs.take(ours >= 0)


def answered_pairs(
    build: Build, labels: LabelStore, campaign: str | None = None, test_set: str | None = None
) -> KnownPairs:
    settled = labels.pairs.settled(campaign, test_set)
    left, right = labels.pairs.listings(settled)
    return known_pairs(build, left, right, settled["same"].to_numpy(dtype=bool), "answered by the team")


def _listings(build: Build, cells: pd.DataFrame, side: str, file: str) -> pd.DataFrame:
    ids = cells[side].str.strip()
    if f"{side}_title" in cells:
        fields = {name: cells[f"{side}_{name}"] for name in Product._fields if f"{side}_{name}" in cells}
        prices = pd.to_numeric(fields.pop("price", pd.Series(np.nan, ids.index)), errors="coerce")
        return as_products(pd.DataFrame({**fields, "id": ids, "price": prices}))
    return build.take(_found(build.rows_of(ids.tolist()), ids, build.take([0]), file, "this build"))


def _found(rows: np.ndarray, ids: pd.Series, examples: pd.DataFrame, file: str, place: str) -> np.ndarray:
    if (rows < 0).any():
        line = ids.index[(rows < 0).argmax()]
        raise ProdsimError(
            f"{file}, line {line}: no product in {place} has the id '{ids[line]}'. "
            f"Its ids look like '{examples['id'].iloc[0]}'."
        )
    return rows


def _cells(source: TableSource) -> pd.DataFrame:
    """Of Match's table, the rows where someone has filled in a column `same`, or else its answered ones."""
    cells = read_table(source, optional=("same", "answer", *_OF_MATCHES))
    if not {"query_id", "id"} <= set(cells) or not {"same", "answer"} & set(cells):
        return read_table(source, required=(*_SIDES, "same"))
    said = cells["same" if "same" in cells else "answer"].str.strip()
    return cells.rename(columns=_OF_MATCHES).assign(same=said)[~said.isin(("", UNSURE)) & (cells["id"] != "")]


def known_pairs(
    build: Build, left: pd.DataFrame, right: pd.DataFrame, same: np.ndarray, name: str
) -> KnownPairs:
    """Of listings as they were shown. One that the catalog lacks goes to the left."""
    both = pd.concat([left, right], ignore_index=True)
    rows = listed_rows(build, snapshots(both))
    places = np.arange(len(both)).reshape(2, -1).T
    places = np.where((rows[places[:, 1]] < 0)[:, None], places[:, ::-1], places)
    kept = np.flatnonzero(rows[places[:, 1]] >= 0)
    left, right = (as_products(both.take(side)) for side in places[kept].T)
    return KnownPairs(left, right, rows[places[kept]], same[kept], kept, name, len(same) - len(kept))
