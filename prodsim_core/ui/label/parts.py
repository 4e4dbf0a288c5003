"""What the views of the Label and Campaign pages share."""

from collections.abc import Callable, Mapping

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import url
from prodsim_core.ui.html import show_html
from prodsim_core.ui.visit import Visit


def show_part(
    visit: Visit, part: str, on_action: Callable[[str, str], None], key: str = "", **context: object
) -> None:
    """Show templates/PART.html with the labelling styles."""
    currency = visit.workspace.current.manifest.catalog.currency
    show_html("label", key or part, on_action, part=part, currency=currency, **context)


def show_tabs(
    visit: Visit, parameter: str, tabs: Mapping[str, str], default: str, keyed: bool = False
) -> str:
    """Gives the open tab. Streamlit's own tabs would keep the arrow keys, which answer tasks."""
    current: str = url.value(url.choice(parameter, list(tabs), default))
    show_part(
        visit,
        "label_tabs",
        lambda _, tab: url.change({parameter: tab}),
        key=f"tabs-{parameter}",
        tabs=tabs,
        current=current,
        keyed=keyed,
    )
    return current


def as_number(value: str) -> int:
    """A task's number or a row, as the browser sent it."""
    if not (value.isascii() and value.isdigit() and len(value) < 10):
        raise ProdsimError("That click was not understood. Refresh the page.")
    return int(value)
