"""JSON and JSON Lines. Nested objects become columns such as "brand.name"; lists stay JSON text."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice

from prodsim_core.catalog import limits
from prodsim_core.catalog.formats.source import Source, lines_of
from prodsim_core.catalog.formats.table import BATCH_ROWS, BrokenRow, Table, TableBuilder, cell_text
from prodsim_core.catalog.headers import NAMES, header_key
from prodsim_core.runtime.errors import ProdsimError

_LISTS_OF_OFFERS = ("variants", "offers")
_NO_LISTS_OF_PRODUCTS = {"variants", *NAMES["category"][0], *NAMES["image"][0]}


def read_json(source: Source) -> Table:
    text = source.text
    first_line = text.readline(limits.LINE_CHARACTERS)
    one_a_line = source.suffix in (".jsonl", ".ndjson") or (
        first_line.strip().startswith("{") and first_line.strip().endswith("}") and text.read(100).strip()
    )
    text.seek(0)
    if one_a_line and not first_line.startswith("["):
        builder = TableBuilder("line")
        return _collect(_line_records(lines_of(text), builder), builder, source)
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
    return _collect(enumerate(_records_in(document), start=1), TableBuilder("record"), source)


def _parse(text: str, place: str) -> object:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise limits.too_deep(place) from None


def _line_records(lines: Iterable[str], builder: TableBuilder) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(lines, start=1):
        limits.check_shape(number, 0)
        if line.strip():
            try:
                yield number, _parse(line, f"line {number}")
            except ValueError:
                builder.broken.append(
                    BrokenRow(number, "is not valid JSON; write one object a line", line.strip())
                )


def _records_in(document: object, depth: int = 0) -> list[object]:
    """The list itself, or the longest list of objects within a wrapper such as {"products": [...]}."""
    if depth > limits.NESTING:
        raise limits.too_deep("the file")
    if isinstance(document, list):
        return document if depth == 0 or any(isinstance(item, dict) for item in document) else []
    if not isinstance(document, dict):
        return []
    values = (value for key, value in document.items() if header_key(key) not in _NO_LISTS_OF_PRODUCTS)
    inner = max((_records_in(value, depth + 1) for value in values), key=len, default=[])
    if inner or depth > 0:
        return inner
    keyed_by_id = all(isinstance(value, dict) for value in document.values())
    return [{"id": key} | value for key, value in document.items()] if keyed_by_id else [document]


def _collect(numbered: Iterator[tuple[int, object]], builder: TableBuilder, source: Source) -> Table:
    while batch := list(islice(numbered, BATCH_ROWS)):
        records = {}
        for number, record in batch:
            if isinstance(record, dict):
                records[number] = _flatten(record, builder, number)
            else:
                _check_depth(record, builder, number, 0)
                builder.broken.append(BrokenRow(number, "is not a JSON object", cell_text(record)))
        builder.add_records(list(records), list(records.values()))
        source.report_progress()
    return builder.finish(source.notes)


def _flatten(record: dict[str, object], builder: TableBuilder, number: int) -> dict[str, str]:
    cells = {}

    def add(prefix: str, fields: dict[str, object], depth: int) -> None:
        for key, value in fields.items():
            if isinstance(value, str):
                cells[prefix + key] = value
                continue
            _check_depth(value, builder, number, depth)
            if key in _LISTS_OF_OFFERS and isinstance(value, list) and value:
                value = value[0]
            if isinstance(value, dict):
                add(f"{prefix}{key}.", value, depth + 1)
                continue
            if isinstance(value, float):
                builder.stored_as_numbers.add(prefix + key)
            cells[prefix + key] = "" if value == [] else cell_text(value)

    add("", record, 1)
    return cells


def _check_depth(value: object, builder: TableBuilder, number: int, depth: int) -> None:
    if isinstance(value, list | dict):
        if depth >= limits.NESTING:
            raise limits.too_deep(f"{builder.unit} {number}")
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, builder, number, depth + 1)
