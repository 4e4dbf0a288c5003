"""Nested data, from JSON or XML: which of its objects are the products, and the cells of each."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from math import log10
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prodsim_core.catalog import limits
from prodsim_core.catalog.columns.headers import (
    KEYS,
    KNOWN,
    NAMES,
    NESTED,
    has_stem,
    header_key,
    named,
    naming,
)
from prodsim_core.catalog.formats.record_cells import WRAPPERS, as_pair, flatten, holds_variants
from prodsim_core.catalog.formats.table import BATCH_ROWS, Table, TableBuilder
from prodsim_core.catalog.schema import STANDARD_COLUMNS
from prodsim_core.runtime.errors import ProdsimError

Record = dict[str, Any]
# A variant or a category has a name and an id too, but seldom the others.
_WEIGHTS = {
    "title": 1,
    "id": 1,
    "image": 1,
    "gtin": 1,
    "description": 2,
    "brand": 2,
    "category": 2,
    "price": 2,
}
_ENOUGH_TO_TELL, _SAMPLE, _SURE_FROM = 200, 20, 9


class Node(NamedTuple):
    """An object of the document, once it is whole."""

    path: tuple[str, ...]
    fields: Record
    line: int
    """0 where the document has no lines to speak of."""
    holders: Sequence[Record]
    """The objects around it, one for each step of the path and outermost first, as far as they are known."""


def read_objects(
    objects: Iterable[Node], builder: TableBuilder, known: Collection[str], notes: list[str]
) -> Table:
    """Once the kind of object that is the product is clear, each is turned into cells and forgotten."""
    kinds: dict[tuple[str, ...], list[Node]] = {}
    chosen: tuple[str, ...] | None = None
    batch: list[Node] = []
    for found in objects:
        path = _kind_at(found.path)
        if not found.fields or not found.fields.keys().isdisjoint(WRAPPERS):
            continue
        if chosen is None:
            kinds.setdefault(path, []).append(found)
            limits.check_shape(len(kinds[path]), len(kinds) // 10)
            if len(kinds[path]) == _ENOUGH_TO_TELL:
                best = max(_merit(*kind, known) for kind in kinds.items())
                if _merit(path, kinds[path], known) >= max(best, (True, _SURE_FROM if path else 0)):
                    chosen, batch = path, kinds.pop(path)
        elif _is_of_kind(path, chosen):
            batch.append(found)
        elif path[: len(chosen)] != chosen:
            kinds.setdefault(path, []).append(found)
        if len(batch) >= BATCH_ROWS:
            batch = _add(batch, builder)
    if chosen is None and kinds:
        chosen = max(sorted(kinds, key=len), key=lambda path: _merit(path, kinds[path], known))
        _require_most(chosen, kinds)
        batch = [one for path in list(kinds) if _is_of_kind(path, chosen) for one in kinds.pop(path)]
    _add(batch, builder)
    outside = [one for path, each in kinds.items() if path[: len(chosen or ())] != chosen for one in each]
    return _with_category_names(builder.finish(notes), outside)


@lru_cache(1_000)
def _kind_at(path: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(step.rstrip("0123456789") for step in path if step not in WRAPPERS)


def _require_most(chosen: tuple[str, ...], kinds: dict[tuple[str, ...], list[Node]]) -> None:
    """A product or two beside many other things with names and prices is a misreading."""
    for path, objects in kinds.items() if len(kinds[chosen]) < 3 else ():
        is_variant = not set(map(header_key, path[len(chosen) :])).isdisjoint(KEYS["variants"])
        is_many = len(objects) > _SAMPLE and not is_variant and not _is_of_kind(path, chosen)
        if is_many and all(named(role, objects[0].fields) for role in ("title", "price")):
            raise ProdsimError(
                f"Cannot tell which are the products: the {len(objects):,} of '{'.'.join(path)}', or the "
                f"{len(kinds[chosen])} of '{'.'.join(chosen) or 'the top level'}'. Export only the products."
            )


def _is_of_kind(path: tuple[str, ...], chosen: tuple[str, ...]) -> bool:
    """Products may stand in groups of several depths."""
    beside = (
        path[-1:] == chosen[-1:] and path[: len(chosen)] != chosen and not has_stem(" ".join(path), "aside")
    )
    return path == chosen or (beside and header_key(path[-1]) in NAMES["products"][0])


def _merit(path: tuple[str, ...], objects: list[Node], known: Collection[str]) -> tuple[bool, float]:
    """Whether these could be the records at all, and how like them they are."""
    name = header_key(path[-1]) if path else "items"
    samples = [found.fields for found in objects[:: len(objects) // _SAMPLE + 1]]
    many = 2 * (len(objects) > 1) + 1.5 * log10(len(objects))
    if not KNOWN.issubset(known):
        return True, len(
            {header_key(key) for fields in samples for key in fields}.intersection(known)
        ) + many / 100
    # What it holds deeper down, or in lists of its own, may be what the products say.
    headers = {header for fields in samples for header in flatten(fields, shallow=True)}
    roles = {role for role in _WEIGHTS if named(role, headers)}
    given = any(header_key(header) in known and header_key(header) not in KNOWN for header in headers)
    is_other = has_stem("".join(path[-1:]), "category", "brand", "image") and not {"title", "price"} <= roles
    is_other = is_other or any(has_stem(step, "aside") and step.lower() != "shop" for step in path[-2:])
    by_name = next((2 - group for group, keys in enumerate(NAMES["products"]) if name in keys), 0)
    could_be = bool(roles - {"image"} or given) and not is_other and not _are_parts(path, objects[:_SAMPLE])
    return could_be, sum(_WEIGHTS[role] for role in roles) + by_name + many + 2 * given


def _are_parts(path: tuple[str, ...], objects: list[Node]) -> bool:
    """Whether they are a product's attributes or variants. "items" are variants if they repeat their holders' names."""
    if all(
        len(one.fields) < 5 and as_pair(one.fields, "") and not named("price", one.fields) for one in objects
    ):
        return True
    steps = {header_key(step) for step in path} & set(KEYS["variants"])
    pairs = [(_name_of(one.fields), _holders_name(one)) for one in objects]
    if any("varia" in step for step in steps) or not steps or len({above for _, above in pairs}) < 2:
        return any("varia" in step for step in steps)
    shortest = 1 if "products" in steps else 4
    repeats = sum(len(own) < shortest or above in own for own, above in pairs)
    return not steps <= set(KEYS["products"]) or 2 * repeats > len(pairs)


def _add(batch: list[Node], builder: TableBuilder) -> list[Node]:
    groups = list(map(_group_of, batch))
    if not any(groups) and len({id(found.holders[-1]) for found in batch if found.holders}) > 1:
        holders = list(map(_holders_name, batch))
        groups = holders if len(set(holders)) > 1 else groups
    records = [flatten(found.fields, builder.stored_as_numbers) for found in batch]
    for found, cells, group in zip(batch, records, groups, strict=True):
        if group and not named("category", cells, NESTED):
            cells["category"] = group
        found.fields.clear()
    builder.add_records([found.line or builder.rows + place for place, found in enumerate(batch, 1)], records)
    return []


def _holders_name(found: Node) -> str:
    return next(filter(None, map(_name_of, found.holders[::-1])), "")


def _name_of(fields: Record) -> str:
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    names = [key for key in texts if has_stem(key, "title")]
    return texts[names[0]].strip() if names else texts.get("", "").strip()


def _group_of(found: Node) -> str:
    """The names of the categories that an object stands in."""
    steps = zip(("", *found.path), found.holders, strict=False)
    return " > ".join(
        name for step, holder in steps if has_stem(step, "category") and (name := _name_of(holder))
    )


def _with_category_names(table: Table, outside: list[Node]) -> Table:
    """A feed may list its categories once, as a tree that the products point into."""
    paths: dict[str, str] = {}
    parents: dict[str, str] = {}
    for found in outside:
        keys = [key for key in found.fields if has_stem(key, "id") or naming("id", key)]
        own = [key for key in keys if "parent" not in key.lower()]
        if own and has_stem(" ".join(found.path[-2:]), "category") and (name := _name_of(found.fields)):
            paths[key := str(found.fields[own[0]])] = " > ".join(filter(None, [_group_of(found), name]))
            parents[key] = next((str(found.fields[other]) for other in keys if other not in own), "")

    def path(key: str, depth: int = 0) -> str:
        above = parents[key] in paths and depth < limits.NESTING
        return f"{path(parents[key], depth + 1)} > {paths[key]}" if above else paths[key]

    for header in [header for header in table.cells.columns if paths and has_stem(header, "category")]:
        keys = table.cells[header].str.replace(r'^\["?([^",\]]*).*', r"\1", regex=True)
        if (names := keys.map({key: path(key) for key in paths})).notna().any():
            cells = table.cells.drop(columns=header)
            own = cells.get("category", "")
            return replace(table, cells=cells.assign(category=names.astype("str").fillna(own)))
    return table


def with_variant_rows(table: Table) -> Table:
    """A cell that lists a product's variants becomes a row for each below it, with headers such as "variants.price"."""
    if set(STANDARD_COLUMNS) <= set(table.cells.columns):
        return table  # Our own export, whose variants are in their stored shape.
    for header in [h for h in table.cells.columns if header_key(h.rpartition(".")[2]) in KEYS["variants"]]:
        lists = [_objects_in(cell) for cell in table.cells[header].tolist()]
        if not any(holds_variants(header, each) for each in filter(None, lists)):
            continue
        builder, nested = TableBuilder(table.unit), f"{header}."
        places = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        records = [flatten(one, builder.stored_as_numbers, of_variant=True) for each in lists for one in each]
        builder.add_records(places.tolist(), records)
        rows = builder.finish([]).cells.add_prefix(nested)
        cells = pd.concat([table.cells.drop(columns=header).reset_index(drop=True), rows]).sort_index(
            kind="stable"
        )
        numbers = table.stored_as_numbers | {nested + name for name in builder.stored_as_numbers}
        cells = cells.fillna("").set_axis(table.cells.index[cells.index])
        return replace(table, cells=cells, nested=nested, stored_as_numbers=numbers)
    return table


def _objects_in(cell: str) -> list[Record]:
    try:
        return [one for one in json.loads(cell) if isinstance(one, dict)] if cell.startswith("[{") else []
    except (ValueError, RecursionError):
        return []
