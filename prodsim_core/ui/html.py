"""A list or a card as one element: escaped HTML from a template in assets/templates.

Streamlit redraws each of its own elements separately, which is too slow for a list of products.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from prodsim_core.catalog.money import money
from prodsim_core.runtime.resources import ASSETS
from prodsim_core.ui.shell import friendly_errors

_templates = Environment(
    loader=FileSystemLoader(ASSETS / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["money"] = money
_templates.filters["thousands"] = "{:,}".format
_templates.tests["web_link"] = lambda link: str(link).lower().startswith(("https://", "http://"))


@cache
def _component(styles: tuple[str, ...]) -> Any:
    return st.components.v2.component(
        f"prodsim_{'_'.join(styles)}",
        html="<div class='root'></div>",
        css="\n".join((ASSETS / "styles" / f"{name}.css").read_text(encoding="utf-8") for name in styles),
        js=(ASSETS / "scripts" / "actions.js").read_text(encoding="utf-8"),
    )


def show_html(
    template: str, key: str, on_action: Callable[[str, str], None] | None = None, **context: object
) -> None:
    """Show templates/NAME.html, styled by styles/base.css and, if there is one, styles/NAME.css.

    A click on an element with `data-action` and `data-value`, or the key named in its `data-key`, calls
    `on_action(action, value)` before the next run. Both strings come from the browser: check them.
    """

    @friendly_errors()
    def acted() -> None:
        event = st.session_state[key].get("action")
        if on_action and event:
            on_action(str(event["action"]), str(event["value"]))

    styles = ("base", template) if (ASSETS / "styles" / f"{template}.css").exists() else ("base",)
    html = _templates.get_template(f"{template}.html").render(context)
    _component(styles)(key=key, data={"html": html}, on_action_change=acted)
