"""One nested record -> its cells, under headers such as "brand.name". No two fields are ever joined."""

from typing import Any

from prodsim_core.catalog.columns.headers import KEYS, NESTED, has_stem, header_key, named, naming
from prodsim_core.catalog.formats.table import cell_text

WRAPPERS = ("edges", "node", "nodes")
_OWN_VALUE = ("", "value", "content", "href", "#text")
"""An object's field that is the object's value, as the text of an XML element with attributes is."""
_MINOR_UNITS = ("fractionDigits", "currency_minor_unit")


class Repeated(list[Any]):
    """XML elements of one name."""


def flatten(
    record: dict[str, Any], numbers: set[str] | None = None, of_variant: bool = False, shallow: bool = False
) -> dict[str, str]:
    """Lists of variants, categories and plain values stay JSON. Of any other list the first counts.

    The headers of fractional numbers are added to `numbers`. `shallow` looks into no list, and only one level down.
    """
    cells: dict[str, str] = {}
    attributes: dict[str, str] = {}

    def add(header: str, value: object, depth: int) -> None:
        value = _unwrapped(header, value)
        items = value if isinstance(value, list) else [value]
        objects = [item for item in items if isinstance(item, dict)]
        if not objects:
            if isinstance(value, float) and numbers is not None:
                numbers.add(header)
            is_first = (isinstance(value, Repeated) and not depth and not of_variant) or (
                items and has_stem(header, "gtin", "title", "description", "price")
            )
            cells[header] = (
                " / ".join(map(cell_text, items))
                if of_variant
                else cell_text(items[0] if is_first else value if items else "")
            )
        elif all(pairs := [as_pair(item, header) for item in objects]) and not (
            naming("category", header) or naming("brand", header) or header_key(header) in KEYS["variants"]
        ):
            for name, text in filter(None, pairs):
                attributes.setdefault(f"option {name}" if of_variant else name, text)
        elif shallow and (depth or isinstance(value, list) or header_key(header) in KEYS["products"]):
            cells[header] = ""
        elif not of_variant and holds_variants(header, objects):
            cells[header] = cell_text(objects)
        elif isinstance(value, list) and naming("category", header):
            cells[header] = cell_text([_as_level(item) for item in value])
        elif of_variant and all(len(item) == 1 for item in objects) and len(objects) > 1:
            add(header, [next(iter(item.values())) for item in objects], depth)
        else:
            fields(
                f"{header}.",
                _unwrapped(header, items[0]) if isinstance(items[0], dict) else {"": items[0]},
                depth + 1,
            )

    def fields(prefix: str, values: dict[str, Any], depth: int) -> None:
        own = next((key for key in _OWN_VALUE if key in values), None) if prefix else None
        if isinstance(values.get("variants"), list) and "masterVariant" in values:
            values = values | {
                "variants": [values["masterVariant"], *values["variants"]],
                "masterVariant": None,
            }
        for key, value in _in_whole_units(values).items():
            header = prefix[:-1] if key == own else prefix + key
            if isinstance(value, str):
                cells[header] = value
            elif key:
                add(header, value, depth)

    fields("", record, 0)
    cells.pop("", None)
    if cells.get("type") == "vendor.model":  # Yandex
        cells.setdefault("name", " ".join(cells.get(part, "") for part in ("typePrefix", "vendor", "model")))
    for name, text in attributes.items():
        roles = [role for role in ("id", "title", "price") if header_key(name) in KEYS[role]]
        is_taken = name in cells or any(named(role, cells) for role in roles)
        cells[f"attribute {name}" if is_taken else name] = text
    return cells


def holds_variants(header: str, objects: list[dict[str, Any]]) -> bool:
    if header_key(header.rpartition(".")[2]) not in KEYS["variants"] or has_stem(
        header, "aside", "description"
    ):
        return False
    headers = flatten(objects[0], of_variant=True)
    return any(named(role, headers, NESTED) for role in ("price", "sku", "gtin")) or "options" in headers


def _unwrapped(header: str, value: Any) -> Any:
    """Without GraphQL's edges and nodes, and XML's <images><image>."""
    if isinstance(value, list):
        return type(value)(_unwrapped("", item) for item in value)
    for key, inner in value.items() if isinstance(value, dict) else ():
        name, singular = header.rpartition(".")[2].lower(), key.lower()
        is_plural = (
            len(key) > 3 and name != singular and name.startswith(singular[:-1]) and len(name) < len(key) + 3
        )
        if key in WRAPPERS or (is_plural and (len(value) == 1 or not isinstance(inner, str))):
            inner = _unwrapped(header, inner)
            return list(inner) if isinstance(inner, Repeated) else inner
    return value


def _as_level(item: Any) -> Any:
    return item.get("") or item if isinstance(item, dict) else item


def as_pair(item: dict[str, Any], header: str) -> tuple[str, str] | None:
    """From {"name": "Colour", "value": "Red"} or <param name="Colour">Red</param>."""
    keys = {header_key(key): value for key, value in item.items()}
    if keys.keys().isdisjoint(KEYS["attribute_name"]):
        return None
    name = next((keys[key] for key in KEYS["attribute_name"] if isinstance(keys.get(key), str)), None)
    value = next((keys[key] for key in (*KEYS["attribute_value"], "") if key in keys), None)
    if not name or value is None or naming("price", header):
        return None
    return name, ", ".join(map(cell_text, value)) if isinstance(value, list) else cell_text(value)


def _in_whole_units(values: dict[str, Any]) -> dict[str, Any]:
    """Some services count money in cents, and say so beside it."""
    if values.keys().isdisjoint((*_MINOR_UNITS, "divisor")):
        return values
    digits = next((values[key] for key in _MINOR_UNITS if key in values), None)
    divisor = values.get("divisor", 10**digits if isinstance(digits, int) and digits < 5 else None)
    if not isinstance(divisor, int) or divisor < 1:
        return values
    return {
        key: int(value) / divisor
        if str(value).isdecimal() and ("amount" in key.lower() or "price" in key)
        else value
        for key, value in values.items()
        if key not in (*_MINOR_UNITS, "divisor")
    }
