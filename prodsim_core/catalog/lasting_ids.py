"""Ids that stay with their products from one file of a catalog to the next.

A shop's own unique id needs no help. One that repeats (`ID`, `ID~2`) or was made from the product's text depends on the
rest of the file, so those rows are paired with the known products by what they say.
"""

from collections.abc import Collection
from itertools import count

import numpy as np
import pandas as pd
from rapidfuzz.fuzz import token_set_ratio

from prodsim_core.catalog.identity import IDENTIFYING
from prodsim_core.runtime.errors import ProdsimError

_NUMBER_AFTER = r"~+[0-9]+$"
_MADE = r"p[0-9a-f]{12}"
_RETITLED = 75
_LARGEST_RETITLED_FAMILY = 50


def family_of(ids: pd.Series) -> pd.Series:
    """The id as the file gave it."""
    return ids.str.replace(_NUMBER_AFTER, "", regex=True)


def are_made(families: pd.Series) -> pd.Series:
    """Whether each id was made from a product's text."""
    return families.str.fullmatch(_MADE)


def is_borrowed(ids: pd.Series) -> pd.Series:
    """Whether an id would pass to another product if it were forgotten."""
    families = family_of(ids)
    return families.duplicated(keep=False) | (families != ids)


def lasting_ids(
    new: pd.DataFrame, known: pd.DataFrame, stated: Collection[str], is_update: bool
) -> pd.Series:
    """`new`'s ids, with those of the `known` products that its rows are. Only `stated` columns are compared."""
    ours, theirs = family_of(known["id"]), family_of(new["id"])
    alone = new["id"].isin(known["id"][~ours.duplicated(keep=False)]) & ~theirs.duplicated(keep=False)
    # If the catalog was built without ids, the ones that an update brings say nothing about who is who.
    by_text = is_update and bool(are_made(ours).mean() > 0.5)
    made = are_made(theirs) | (by_text & ~theirs.isin(ours))
    if not set(IDENTIFYING) <= {*stated, *(name for name in IDENTIFYING if (known[name] == "").all())}:
        alone &= ~made | ("id" in stated)  # An id made from part of the text proves nothing.
    free = known[~known["id"].isin(new["id"][alone])].sort_values("id")
    pairing = _Pairing(new["id"].where(alone), stated, known["title"].is_unique)

    repeated = ~alone & ~made & theirs.isin(ours)
    pairing.by_cells(new[repeated].assign(family=theirs), free.assign(family=ours))
    pairing.by_likeness(new[repeated].assign(family=theirs), free.assign(family=ours))
    unnamed = free if "id" not in stated else free[are_made(ours[free.index])]
    pairing.by_cells(new[~alone & made].assign(family=""), unnamed.assign(family=""))
    pairing.by_spelling(new[~alone & ~made], free)
    only_row = repeated & ~theirs.duplicated(keep=False) & new["id"].isin(free["id"])
    pairing.accept(pairing.open_rows(new[only_row])["id"])
    if "title" not in stated and len(twice := pairing.open_rows(new[repeated])):
        raise ProdsimError(
            f"The id '{theirs[twice.index[0]]}' is in the file more than once, with different values. "
            "Keep one row for it, or add the titles."
        )
    return pairing.with_new_ids(new["id"], known["id"])


class _Pairing:
    def __init__(self, ids: pd.Series, stated: Collection[str], titles_are_unique: bool) -> None:
        self.ids, self.stated, self.titles_are_unique = ids, stated, titles_are_unique

    def open_rows(self, new: pd.DataFrame) -> pd.DataFrame:
        return new[self.ids[new.index].isna()]

    def accept(self, ids: pd.Series) -> None:
        ids = ids[~ids.isin(self.ids) & ~ids.duplicated() & ~ids.index.duplicated()]
        self.ids[ids.index] = ids

    def by_cells(self, new: pd.DataFrame, known: pd.DataFrame) -> None:
        """On all the cells, then on fewer and fewer while that leaves no doubt."""
        if new.empty:
            return
        known = known[known["family"].isin(new["family"])]
        titles = new["title"]
        new, known = (side.assign(title=side["title"].str.lower()) for side in (new, known))
        text = [name for name in IDENTIFYING if name in self.stated]
        every = [
            name
            for name in self.stated
            if name != "id" and name in known and known[name].dtype == new[name].dtype
        ]
        whole = all(name in text or (known[name] == "").all() for name in IDENTIFYING)
        self._join(new, known, every, in_turn=True)
        if "title" in text:
            self._join(new, known, text, in_turn=whole)
            # Where sellers share titles, a title alone does not make a row an edit of a known product.
            for edited in ("category", "brand", "description"):
                prices = ["price"] * (edited == "description" and "price" in self.stated)
                self._join(new, known, [name for name in text if name != edited] + prices, in_turn=False)
            if self.titles_are_unique:
                self._join(new, known, ["title"], in_turn=False)
            doubtful = (
                self.open_rows(new).assign(shown=titles).merge(self._unclaimed(known), on=["family", *text])
            )
            if len(doubtful):
                raise ProdsimError(
                    f"Several products are called '{doubtful['shown'].iloc[0]}', and the file does not say which "
                    "it means. Add their ids, or all the columns that the catalog was built from."
                )

    def by_likeness(self, new: pd.DataFrame, known: pd.DataFrame) -> None:
        """Within a family, a title that was edited."""
        new, known = self.open_rows(new), self._unclaimed(known[known["family"].isin(new["family"])])
        small = known[known.groupby("family")["id"].transform("size") <= _LARGEST_RETITLED_FAMILY]
        pairs = (
            new[["family", "title"]]
            .reset_index(names="row")
            .merge(small[["family", "title", "id"]], on="family")
        )
        likeness = np.array(
            list(map(token_set_ratio, pairs["title_x"].str.lower(), pairs["title_y"].str.lower()))
        )
        best = pairs.assign(likeness=likeness)[likeness >= _RETITLED].sort_values("likeness", ascending=False)
        self.accept(best.drop_duplicates("row").set_index("row")["id"])

    def by_spelling(self, new: pd.DataFrame, known: pd.DataFrame) -> None:
        """A spreadsheet saves the id 00123 as 123."""
        if (new := self.open_rows(new)).empty:
            return
        known = known.assign(family=known["id"].str.lstrip("0"))
        self._join(new.assign(family=new["id"]), known, ["title"] * ("title" in self.stated), in_turn=False)

    def with_new_ids(self, wished: pd.Series, used: pd.Series) -> pd.Series:
        """A new product keeps its id unless another has had it; then it gets the family's next number."""
        clashing = self.ids.isna() & wished.isin(used)
        ids = self.ids.fillna(wished)
        if clashing.any():
            taken = {*used, *ids[~clashing]}
            numbers: dict[str, count[int]] = {}
            fresh = []
            for family in family_of(wished[clashing]):
                numbered = (f"{family}~{number}" for number in numbers.setdefault(family, count(2)))
                fresh.append(next(one for one in numbered if one not in taken))
            ids[clashing] = fresh
        return ids

    def _unclaimed(self, known: pd.DataFrame) -> pd.DataFrame:
        return known[~known["id"].isin(self.ids)]

    def _join(self, new: pd.DataFrame, known: pd.DataFrame, columns: list[str], in_turn: bool) -> None:
        """Rows that `columns` cannot tell apart are paired in turn, or else not at all."""
        keys = ["family", *columns]
        sides = []
        for side in self.open_rows(new).sort_values("id"), self._unclaimed(known):
            side = side if in_turn else side.drop_duplicates(keys, keep=False)
            named = side[keys].set_axis(range(len(keys)), axis="columns")
            sides.append(named.assign(turn=side.groupby(keys, dropna=False).cumcount()))
        pairs = sides[0].reset_index(names="row").merge(sides[1].assign(id=known["id"]))
        self.accept(pairs.set_index("row")["id"])
