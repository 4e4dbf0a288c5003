"""Catalog text in Streamlit's own elements."""

import re

_MARKUP = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds addresses, emoji codes and arrows after escapes are resolved; an invisible joiner breaks them up.
_SHORTCUT = re.compile(r"(?<=[:@<>\-])(?=\S)|(?<=www)(?=\.)", re.IGNORECASE)


def plain(text: object) -> str:
    """Text that stays text in a label, caption, heading or message, all of which render Markdown."""
    return _MARKUP.sub(r"\\\g<0>", _SHORTCUT.sub("\u2060", " ".join(str(text).split())))
