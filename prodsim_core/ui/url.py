"""Widgets whose values live in the URL, so that a refresh, the back button or a shared link restores the view.

Streamlit's own binding stores a choice's label instead of its value, and cannot be set from a click.
Spread the result into the widget: `st.selectbox("Method", names, **url.choice("m", names))`.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import streamlit as st

from prodsim_core.ui.text import plain


def text(name: str, clears: Sequence[str] = ()) -> dict[str, Any]:
    """Typing removes the parameters that it `clears`."""
    given = st.query_params.get(name, "")
    # Sending the text on every run would overwrite what is being typed, so it travels as the default instead.
    return _bind(name, given, "", clears, resend=False) | {"value": given}


def choice(name: str, options: Sequence[Any], default: Any = ..., noun: str = "") -> dict[str, Any]:
    """By default the first option. With a `noun`, a link to an option that is gone says so."""
    default = options[0] if default is ... else default
    given = st.query_params.get(name)
    if noun and given and given not in map(str, options):
        st.toast(
            plain(f"There is no {noun} '{given[:80]}' any more."), icon=":material/history:", duration="long"
        )
        change({name: None})
    return _bind(name, next((option for option in options if str(option) == given), default), default)


def choices(
    name: str, options: Collection[str], default: Sequence[str] = (), most: int | None = None
) -> dict[str, Any]:
    given = st.query_params.get_all(name)
    valid = [value for value in dict.fromkeys(given) if value and value in options]
    return _bind(name, valid[:most] if valid or given == [""] else list(default), list(default))


def entries(name: str) -> dict[str, Any]:
    """For a multiselect that takes any text."""
    return choices(name, st.query_params.get_all(name))


def flag(name: str, default: bool = False) -> dict[str, Any]:
    return _bind(name, {"1": True, "0": False}.get(st.query_params.get(name, ""), default), default)


def number(name: str, default: float | None, low: float = 0, high: float = 1e15) -> dict[str, Any]:
    return _bind(name, read_number(name, default, low, high), default)


def read_number(name: str, default: float | None, low: float = 0, high: float = 1e15) -> Any:
    try:
        value: float | None = float(st.query_params.get(name, ""))
    except ValueError:
        value = default
    if value is None or not math.isfinite(value) or not low <= value <= high:
        value = default
    return int(value) if isinstance(default, int) and value is not None else value


def change(values: Mapping[str, object]) -> None:
    """Set parameters in one step of the browser's history. None removes one."""
    merged: dict[str, Any] = parameters() | dict(values)
    st.query_params.from_dict({name: value for name, value in merged.items() if value is not None})


def parameters() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _bind(
    name: str, value: object, default: object, clears: Sequence[str] = (), resend: bool = True
) -> dict[str, Any]:
    key = f"url-{name}"
    # A widget that the browser was still loading during the last run has missed its value.
    if resend or st.session_state.get(key, ...) != value:
        st.session_state[key] = value

    def store() -> None:
        chosen = st.session_state[key]
        written = int(chosen) if isinstance(chosen, bool) else "" if chosen == [] else chosen
        change(dict.fromkeys(clears) | {name: None if chosen == default else written})

    return {"key": key, "on_change": store}


def value(binding: Mapping[str, Any]) -> Any:
    """What the widget holds, without drawing it."""
    return st.session_state[binding["key"]]
