"""The HTML templates in assets/templates and assets/report. They escape all that they are given."""

import json

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from prodsim_core.runtime.resources import ASSETS

TEMPLATES = Environment(
    loader=FileSystemLoader([ASSETS / "templates", ASSETS / "report"]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["thousands"] = "{:,}".format


def _json_objects(text: object) -> list[dict[str, object]]:
    try:
        return [one for one in json.loads(str(text)) if isinstance(one, dict)]
    except (ValueError, TypeError):
        return []


TEMPLATES.filters["json_objects"] = _json_objects
