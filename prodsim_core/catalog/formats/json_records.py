"""JSON and JSON Lines."""

import json
from collections.abc import Collection, Iterator
from functools import partial
from typing import IO, Any

from prodsim_core.catalog import limits
from prodsim_core.catalog.columns.headers import KEYS, KNOWN, header_key
from prodsim_core.catalog.formats.nested import Node, read_objects
from prodsim_core.catalog.formats.source import Source
from prodsim_core.catalog.formats.table import BATCH_ROWS, BrokenRow, Table, TableBuilder
from prodsim_core.runtime.errors import ProdsimError

_FIELDS = {*KNOWN, *KEYS["products"]}


def read_json(source: Source, known: Collection[str]) -> Table:
    text = source.text()
    first_line = text.readline(limits.LINE_CHARACTERS)
    one_a_line = source.suffix in (".jsonl", ".ndjson") or (
        first_line.strip().startswith("{") and first_line.strip().endswith("}") and text.read(100).strip()
    )
    text.seek(0)
    if one_a_line and not first_line.startswith("["):
        builder = TableBuilder("line")
        return read_objects(_of_lines(text, builder, source), builder, known, source.notes)
    if source.size > limits.JSON_BYTES:
        raise limits.TooLarge(
            source.name, f"{limits.JSON_BYTES / 1e6:.0f} MB of JSON", "Export JSON Lines or CSV."
        )
    try:
        document = _parse(text.read(), source.name)
    except ValueError as error:
        raise ProdsimError(
            f"{source.name} is not valid JSON: {error}. Mend it there, or export it again."
        ) from error
    return read_objects(_objects(document, 0), TableBuilder("record"), known, source.notes)


def _parse(text: str, place: str) -> object:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise limits.too_deep(place) from None


def _of_lines(text: IO[str], builder: TableBuilder, source: Source) -> Iterator[Node]:
    for number, line in enumerate(iter(partial(text.readline, limits.LINE_CHARACTERS), ""), start=1):
        if len(line) == limits.LINE_CHARACTERS:
            raise limits.line_too_long(number)
        if number % BATCH_ROWS == 0:
            limits.check_shape(number, 0)
            source.report_progress()
        try:
            record = _parse(line, f"line {number}") if line.strip() else {}
        except ValueError:
            record = None
        if isinstance(record, dict):
            yield from _objects(record, number)
        else:
            builder.broken.append(
                BrokenRow(number, "is not valid JSON; write one object a line", line.strip())
            )


def _objects(
    value: Any,
    line: int,
    path: tuple[str, ...] = (),
    holders: tuple[dict[str, Any], ...] = (),
    depth: int = 0,
) -> Iterator[Node]:
    if depth > limits.NESTING:
        raise limits.too_deep(f"line {line}" if line else "the file")
    if isinstance(value, dict) and depth < 3 and not line:
        value = _as_list(value) or value
    if isinstance(value, list):
        for item in value:
            if isinstance(item, list | dict):
                yield from _objects(item, line, path, holders, depth + 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, list | dict):
                yield from _objects(item, line, (*path, key), (*holders, value), depth + 1)
        yield Node(path, value, line, holders)


def _as_list(value: dict[str, Any]) -> list[dict[str, Any]]:
    """For {"a1": {...}, "a2": {...}} and {"Cups": [{...}], "Hats": [{...}]}, whose objects begin alike."""
    firsts = [item[0] if isinstance(item, list) and item else item for item in value.values()]
    if not all(isinstance(item, dict) and item for item in firsts) or not _FIELDS.isdisjoint(
        map(header_key, value)
    ):
        return []
    if len({next(iter(item)) for item in firsts}) > len(firsts) / 2:
        return []
    return [
        {"category" if isinstance(items, list) else "id": key} | item
        for key, items in value.items()
        for item in (items if isinstance(items, list) else [items])
        if isinstance(item, dict)
    ]
