"""The HTML templates in assets/templates and assets/report. They escape all that they are given."""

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
