"""Catalog text and the core's messages in Streamlit's own elements."""

import re

from prodsim_core.runtime.errors import ProdsimError

_MARKUP = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds addresses, emoji codes and arrows after escapes are resolved; an invisible joiner breaks them up.
_SHORTCUT = re.compile(r"(?<=[:@<>\-])(?=\S)|(?<=www)(?=\.)", re.IGNORECASE)
_CONTROLS = {
    "--ids": "“Ids, typed queries and distance”",
    "--remove-missing": "“Remove the products that the file lacks”",
    "--yes": "“Yes, do it anyway”",
    "--methods": "“Compare the pictures too” on the Catalog page",
}
_OPTION = re.compile(
    r"--column (?P<role>\w+)=(?P<value>HEADER|[.,](?!\S)(?<=decimal=.)|\w*)"
    r"|(?P<other>--(?:ids|remove-missing|yes)|--methods \S*\w)"
)


def plain(text: object) -> str:
    """Text that stays text in a label, caption, heading or message, all of which render Markdown."""
    words = for_page(getattr(text, "cause", text)) if isinstance(text, ProdsimError) else str(text)
    return _MARKUP.sub(r"\\\g<0>", _SHORTCUT.sub("\u2060", " ".join(words.split())))


def for_page(message: object) -> str:
    """The core's messages and notes name the command's options. This names each one's control instead."""

    def control(option: re.Match[str]) -> str:
        if option["other"]:
            return _CONTROLS[option["other"].split()[0]]
        label = "Decimal mark" if option["role"] == "decimal" else option["role"].capitalize()
        return f"“{label}” under Check the columns" if option["value"] else f"an empty “{label}”"

    return _OPTION.sub(control, str(message))
