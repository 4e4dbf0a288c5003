"""Widgets whose values live in the URL, so that a refresh, the back button or a shared link restores the view.

Streamlit's own binding stores a choice's label instead of its value, and cannot be set from a click.
Spread the result into the widget: `st.selectbox("Method", names, **url.choice("m", names))`.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import streamlit as st

from prodsim_core.ui.text import plain

Clears = Sequence[str] | Callable[[Any], Sequence[str]]
"""The parameters that a change removes, or a function from the new value to them."""


def text(name: str, clears: Clears = ()) -> dict[str, Any]:
    """Typing removes the parameters that it `clears`."""
    given = st.query_params.get(name, "")
    # Sending the text on every run would overwrite what is being typed, so it travels as the default instead.
    return _bind(name, given, "", clears, resend=False) | {"value": given}


def choice(
    name: str, options: Sequence[Any], default: Any = ..., noun: str = "", clears: Clears = ()
) -> dict[str, Any]:
    """By default the first option. With a `noun`, a link to an option that is gone says so."""
    default = options[0] if default is ... else default
    given = st.query_params.get(name)
    if noun and given and given not in map(str, options):
        say_gone(noun, given)
        change({name: None})
    return _bind(name, next((option for option in options if str(option) == given), default), default, clears)


def choices(
    name: str, options: Collection[str], default: Sequence[str] = (), most: int | None = None, noun: str = ""
) -> dict[str, Any]:
    given = st.query_params.get_all(name)
    valid = [value for value in dict.fromkeys(given) if value and value in options]
    if noun and (gone := [value for value in given if value and value not in valid]):
        say_gone(noun, gone[0])
        change({name: valid or None})
    return _bind(name, valid[:most] if valid or given == [""] else list(default), list(default))


def say_gone(noun: str, given: str) -> None:
    st.toast(plain(f"There is no {noun} '{given[:80]}' here."), icon=":material/history:", duration="long")


def entries(name: str, default: Sequence[str] = ()) -> dict[str, Any]:
    """For a multiselect that takes any text."""
    return choices(name, st.query_params.get_all(name), default)


def flag(name: str, default: bool = False) -> dict[str, Any]:
    return _bind(name, {"1": True, "0": False}.get(st.query_params.get(name, ""), default), default)


def number(name: str, default: float | None, low: float = 0, high: float = 1e15) -> dict[str, Any]:
    return _bind(name, read_number(name, default, low, high), default)


def amount(name: str, default: float | None, low: float = 0) -> dict[str, Any]:
    """A number that can be emptied, also where it has a default."""
    default = None if default is None else float(default)
    return _bind(name, None if st.query_params.get(name) == "" else read_number(name, default, low), default)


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
    name: str, value: object, default: object, clears: Clears = (), resend: bool = True
) -> dict[str, Any]:
    key = f"url-{name}"
    # A widget that the browser was still loading during the last run has missed its value.
    if resend or st.session_state.get(key, ...) != value:
        st.session_state[key] = value

    def store() -> None:
        chosen = st.session_state[key]
        written = int(chosen) if isinstance(chosen, bool) else "" if chosen in ([], None) else chosen
        cleared = clears(chosen) if callable(clears) else clears
        change(dict.fromkeys(cleared) | {name: None if chosen == default else written})

    return {"key": key, "on_change": store}


def value(binding: Mapping[str, Any]) -> Any:
    """What the widget holds, without drawing it."""
    return st.session_state[binding["key"]]
