"""What a later file changes in a catalog. It changes only what it speaks of."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.attributes import as_text
from prodsim_core.catalog.formats.table import sample_of
from prodsim_core.catalog.identity import are_alike
from prodsim_core.catalog.lasting_ids import are_made, family_of, lasting_ids
from prodsim_core.catalog.schema import (
    CATEGORY_LEVELS,
    STANDARD_COLUMNS,
    VARIANTS,
    as_products,
    is_blank,
    other_columns,
)
from prodsim_core.catalog.variants.storage import with_variants
from prodsim_core.catalog.variants.updates import (
    named_by_keys,
    revised_variants,
    shared_titles,
    under_our_headers,
)
from prodsim_core.runtime.errors import ProdsimError

_RENUMBERED_FROM = 20
_FEWEST_TO_DOUBT, _LARGE_SHARE = 10, 0.3
_SAMPLE = 1_000


@dataclass(frozen=True)
class Changes:
    """How many products an update adds, changes, removes and leaves as they are."""

    added: int
    changed: int
    removed: int
    unchanged: int

    def __str__(self) -> str:
        return (
            f"{self.added:,} added, {self.changed:,} changed, {self.removed:,} removed, "
            f"{self.unchanged:,} unchanged"
        )


@dataclass(frozen=True)
class Revision:
    catalog: Catalog
    """The products as they will be, with the account of how the file was read."""
    old_rows: np.ndarray
    """Each product's row in the old catalog, or -1."""
    unchanged: np.ndarray
    missing: int
    """How many of the old products the file lacks."""
    changes: Changes
    doubt: str
    """Why it needs a second yes, or ""."""


def stated_columns(file: Catalog) -> dict[str, bool]:
    """`file.stated`; a table that was made by hand speaks of the columns that it fills."""
    products = file.products.drop(columns=[*CATEGORY_LEVELS, VARIANTS], errors="ignore")
    filled = {name: True for name in products if not is_blank(products[name]).all()}
    return filled | {name: clears for name, clears in (file.stated or {}).items() if name in products}


def concerned(ids: pd.Series, titles: pd.Series, file: Catalog, has_variants: bool) -> np.ndarray | None:
    """The rows that a file with ids could change or be taken for, and a sample. None if that could be any."""
    theirs, sample = family_of(file.products["id"]), ids[:_SAMPLE]
    if "id" not in (file.stated or ["id"]) or are_made(theirs).any() or are_made(family_of(sample)).any():
        return None
    if has_variants and not theirs.isin(ids[ids.isin(theirs)]).all():
        return None
    odd = ids[ids.str.contains("~", regex=False) | ids.str.startswith("0")]
    near = odd[family_of(odd).isin(theirs) | odd.str.lstrip("0").isin(file.products["id"])]
    named = ids.isin(theirs) | titles.isin(file.products["title"])
    return np.unique(np.concatenate([sample.index, near.index, np.flatnonzero(named)]))


def revise(
    old: pd.DataFrame,
    columns: Mapping[str, str],
    former: pd.DataFrame,
    file: Catalog,
    keep_missing: bool,
    categories: list[str],
    listed: int,
) -> Revision:
    """`former` holds removed products whose ids are still theirs.

    If `keep_missing`, `old` may be just the `concerned` part of the `listed` products, which have these `categories`.
    """
    file = under_our_headers(replace(file, products=as_products(file.products)), old, columns)
    stated = stated_columns(file)
    if file.stated is not None and "id" not in file.stated:
        del stated["id"]
    keyed = named_by_keys(old, columns, file, "id" in stated)
    old, new = _with_one_set_of_columns(old, file.products)
    new["category"] = _spelt_as_in(set(categories), new["category"])
    known = with_former(old, former)
    ids = lasting_ids(
        new.drop(index=keyed.index), known[~known["id"].isin(keyed["id"])], stated, is_update=True
    )
    new["id"] = pd.concat([ids, keyed["id"]]) if len(keyed) else ids
    rows = pd.Index(old["id"]).get_indexer(pd.Index(new["id"]))
    variants = revised_variants(old, columns, file, rows, keep_missing)

    # A row that is only a variant says nothing of its product, and a key says only which product is meant.
    is_variant = keyed["is_variant"].reindex(new.index, fill_value=False).astype(bool)
    file, kept = _without_nameless(file, new, rows)
    kept &= ~new["id"][is_variant.sort_values(kind="stable").index].duplicated().sort_index().to_numpy()
    is_keyed = new.index.isin(keyed.index)[kept] & ("id" not in stated)
    new, rows, is_variant = new[kept].reset_index(drop=True), rows[kept], is_variant.to_numpy()[kept]
    before = old.take(rows).reset_index(drop=True)
    untitled, key = new["title"] == "", file.columns.get("sku") or file.columns.get("gtin")
    for name in new.columns.drop("id"):
        silent = (
            is_blank(new[name]) & (untitled | (not stated[name] and keep_missing)) if name in stated else True
        )
        new[name] = new[name].mask(
            (rows >= 0) & (silent | is_variant | (is_keyed & (name == key))), before[name]
        )
    if len(variants):
        variants["row"] = variants["row"].map(pd.Series(new.index, rows)[rows >= 0])
        new["title"] = shared_titles(new["title"], before["title"], variants)
        old, new = _with_one_set_of_columns(old, with_variants(new, {**file.columns, **columns}, variants))
        before = old.take(rows).reset_index(drop=True)
    new, before = as_products(new), as_products(before)
    same = (rows >= 0) & ((new == before) | (new.isna() & before.isna())).all(axis=1).to_numpy()

    missing = np.setdiff1d(np.arange(len(old)), rows)
    staying = missing if keep_missing else missing[_in_unread_rows(old["id"].take(missing), file)]
    if keep_missing:
        _refuse_new_numbering(old.take(missing), new[rows < 0], listed)
    old_rows = np.concatenate([rows, staying])
    # A partial file leaves the products in their order, by which ties are broken.
    place = np.where(old_rows >= 0, old_rows, len(old)) if keep_missing else np.zeros(len(old_rows))
    order = np.argsort(place, kind="stable")
    products = pd.concat([new, old.take(staying)], ignore_index=True).take(order).reset_index(drop=True)
    unchanged = np.concatenate([same, np.ones(len(staying), dtype=bool)])[order]
    changes = Changes(
        int((rows < 0).sum()),
        int(((rows >= 0) & ~same).sum()),
        len(missing) - len(staying),
        int(unchanged.sum()) + listed - len(old),
    )
    doubt = _if_unrelated(new[rows >= 0], before[rows >= 0]) or if_many_go(changes.removed, listed)
    if file.cut_off and changes.removed:
        doubt = f"The file seems to be cut off in its last row, and {changes.removed:,} products would be removed."
    return Revision(
        replace(file, products=products),
        old_rows[order],
        unchanged,
        len(missing) + listed - len(old),
        changes,
        doubt,
    )


def if_many_go(removed: int, listed: int) -> str:
    if removed < _FEWEST_TO_DOUBT or removed <= _LARGE_SHARE * listed:
        return ""
    return f"This removes {removed:,} of the catalog's {listed:,} products. The file may be only a part of the export."


def _if_unrelated(new: pd.DataFrame, before: pd.DataFrame) -> str:
    """Two shops number their products alike. A few titles may be rewritten, but hardly with all else."""
    new, before = sample_of(new), sample_of(before)
    is_alike = np.array(list(map(are_alike, new["title"], before["title"])), dtype=bool)
    others = ["price", "description", "brand", "category"]
    differs = (new[others].fillna(0) != before[others].fillna(0)).any(axis=1).to_numpy()
    strangers = np.flatnonzero(~is_alike & (differs | (len(new) >= _FEWEST_TO_DOUBT)))
    if 2 * len(strangers) <= len(new):
        return ""
    theirs, ours = new.iloc[strangers[0]], before.iloc[strangers[0]]
    return (
        f"The file seems to be of another catalog: its id '{ours['id']}' is '{theirs['title'][:60]}', and here it is "
        f"'{ours['title'][:60]}'."
    )


def with_lasting_ids(catalog: Catalog, known: pd.DataFrame) -> Catalog:
    """For a catalog that is built anew from a whole file."""
    ids = lasting_ids(catalog.products, known, catalog.products.columns.drop(list(CATEGORY_LEVELS)), False)
    return replace(catalog, products=catalog.products.assign(id=ids))


def with_former(products: pd.DataFrame, former: pd.DataFrame) -> pd.DataFrame:
    former = former[~former["id"].isin(products["id"])]
    if former.empty:
        return products
    return pd.concat(_with_one_set_of_columns(products, former), ignore_index=True)


def _with_one_set_of_columns(old: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A column holds numbers only as long as both have nothing else in it."""
    old, new = old.copy(deep=False), new.copy(deep=False)
    for name in dict.fromkeys(name for name in (*old, *new) if name not in STANDARD_COLUMNS):
        given = [side[name] for side in (old, new) if name in side]
        is_numeric = pd.api.types.is_numeric_dtype(given[0]) and (
            pd.api.types.is_numeric_dtype(given[-1])
            or pd.to_numeric(given[-1][~is_blank(given[-1])], errors="coerce").notna().all()
        )
        for side in old, new:
            cells = side.get(name, pd.Series(np.nan, index=side.index))
            side[name] = (
                pd.to_numeric(cells, errors="coerce").astype("float64") if is_numeric else as_text(cells)
            )
    old = old[[*STANDARD_COLUMNS, *other_columns(old), *[VARIANTS] * (VARIANTS in old)]]
    return old, new[old.columns]


def _spelt_as_in(paths: set[str], categories: pd.Series) -> pd.Series:
    """A few rows cannot show whether the slash in "Audio/Video" parts two levels; the catalog can."""

    def key(path: str) -> str:
        return re.sub(r"\s*[>/|;]\s*", ">", path)

    spelling = {key(path): path for path in sorted(paths)}
    respelt = {path: path if path in paths else spelling.get(key(path), path) for path in categories.unique()}
    return categories.map(respelt).astype("str")


def _without_nameless(file: Catalog, new: pd.DataFrame, rows: np.ndarray) -> tuple[Catalog, np.ndarray]:
    nameless = ((new["title"] == "") & (rows < 0)).to_numpy()
    if not nameless.any():
        return file, ~nameless
    example = new["id"][nameless].iloc[0]
    if nameless.all():
        raise ProdsimError(
            f"None of the file's ids, such as '{example}', is in the catalog, and a new product needs a title."
        )
    reason = "is not in the catalog, and has no title"
    left_out = pd.concat([file.left_out, new.loc[nameless, ["id"]].assign(reason=reason)], ignore_index=True)
    note = f"Left out {nameless.sum():,} rows, such as the id '{example}': each {reason}."
    return replace(file, left_out=left_out, notes=[*file.notes, note]), ~nameless


def _in_unread_rows(ids: pd.Series, file: Catalog) -> np.ndarray:
    """A product whose row is broken is not missing from the file."""
    unread = file.left_out.get("unparsed", ())
    return ids.isin(
        {cell.strip() for text in unread for cell in re.split(r'[,;|\t":]', str(text))}
    ).to_numpy()


def _refuse_new_numbering(missing: pd.DataFrame, added: pd.DataFrame, listed: int) -> None:
    again = added[added["title"].isin(missing["title"])]
    if len(again) >= max(min(_RENUMBERED_FROM, listed), listed / 2, 2):
        raise ProdsimError(
            f"{len(again):,} rows have a listed product's title under another id, such as '{again['id'].iloc[0]}', "
            "which would double the catalog. Name the right id column with --column id=HEADER, find the products "
            "by their titles with --column id=, or replace them with --remove-missing."
        )
