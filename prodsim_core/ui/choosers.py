"""Widgets that choose one option, and keep it in the URL."""

from collections.abc import Iterable, Mapping
from typing import Any

import streamlit as st

from prodsim_core.methods.registry import method_label
from prodsim_core.ui import url

LABELLED: dict[str, Any] = {"label_visibility": "visible"}


def select(
    label: str,
    parameter: str,
    options: Mapping[Any, str],
    width: int,
    default: Any = ...,
    clears: url.Clears = (),
    **more: Any,
) -> Any:
    """`options` gives each one's label. The box's own is hidden, unless `more` has `LABELLED`."""
    more = {
        "label_visibility": "collapsed",
        **more,
        **url.choice(parameter, list(options), default, clears=clears),
    }
    return st.selectbox(label, list(options), format_func=options.__getitem__, width=width, **more)


def segments(
    label: str,
    parameter: str,
    options: Mapping[str, str],
    default: Any = ...,
    clears: url.Clears = (),
    **more: Any,
) -> Any:
    """The same as a row of buttons."""
    more = {
        "label_visibility": "collapsed",
        **more,
        **url.choice(parameter, list(options), default, clears=clears),
    }
    return st.segmented_control(label, list(options), format_func=options.__getitem__, required=True, **more)


def method_labels(names: Iterable[str]) -> dict[str, str]:
    return {name: method_label(name) for name in names}
