"""A list or a card as one element: escaped HTML from a template in assets/templates.

Streamlit redraws each of its own elements separately, which is too slow for a list of products.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from threading import RLock
from typing import Any

import streamlit as st

from prodsim_core.catalog.cells.currencies import money
from prodsim_core.methods.registry import method_entry
from prodsim_core.pictures.thumbnails import thumbnail_address
from prodsim_core.runtime.resources import ASSETS
from prodsim_core.runtime.templates import TEMPLATES
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.streamlit_internals import StopException

TEMPLATES.globals["entry"] = method_entry
TEMPLATES.filters["money"] = money
TEMPLATES.filters["thumbnail"] = thumbnail_address
TEMPLATES.tests["web_link"] = lambda link: str(link).lower().startswith(("https://", "http://"))


@cache
def _component(styles: tuple[str, ...]) -> Any:
    return st.components.v2.component(
        f"prodsim_{'_'.join(styles)}",
        html="<div class='root'></div>",
        css="\n".join((ASSETS / "styles" / f"{name}.css").read_text(encoding="utf-8") for name in styles),
        js=(ASSETS / "scripts" / "actions.js").read_text(encoding="utf-8"),
    )


@dataclass
class _Inbox:
    """The browser sends an action until it is confirmed; this passes each one on once, in order."""

    confirmed: dict[str, int] = field(default_factory=dict)
    """Sender -> the number of its last action that was handled."""
    _lock: RLock = field(default_factory=RLock)

    def receive(self, message: dict[str, Any], on_action: Callable[[str, str], None]) -> None:
        sender = str(message["sender"])
        with self._lock:  # A run that was told to stop goes on for a moment beside the next one.
            for event in message["actions"]:
                last = self.confirmed.get(sender, 0)
                if event["number"] <= last:
                    continue
                handled = event["number"]
                try:
                    with friendly_errors():
                        on_action(str(event["action"]), str(event["value"]))
                except StopException:  # Another widget cut it short, so it must come again.
                    handled = last
                    raise
                finally:
                    self.confirmed = {sender: handled}


def show_html(
    template: str, key: str, on_action: Callable[[str, str], None] | None = None, **context: object
) -> None:
    """Show templates/NAME.html, styled by styles/base.css and, if there is one, styles/NAME.css.

    A click on an element with `data-action` and `data-value`, or the key named in its `data-key`, calls
    `on_action(action, value)` before the next run, once and in order. Quick clicks may all arrive before it,
    and a call that another widget cuts short is made again. Both strings come from the browser: check them.
    """
    inbox = st.session_state.setdefault(f"inbox-{key}", _Inbox())

    def acted() -> None:
        if message := st.session_state[key].get("actions"):
            inbox.receive(message, on_action or (lambda action, value: None))

    styles = ("base", template) if (ASSETS / "styles" / f"{template}.css").exists() else ("base",)
    html = TEMPLATES.get_template(f"{template}.html").render(context)
    _component(styles)(key=key, data={"html": html, "confirmed": inbox.confirmed}, on_actions_change=acted)
