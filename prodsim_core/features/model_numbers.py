"""Model and part numbers, written without separators, so that `KX-TG4323B` equals `kxtg4323b`."""

import re
from functools import lru_cache

from prodsim_core.features.quantities import is_quantity

_RUN = re.compile(r"(?<![a-z0-9])[a-z0-9./-]*[0-9][a-z0-9./-]*")
_NOT_PLAIN = re.compile(r"[\W_]")
_NO_MODEL = re.compile(
    r"\d+(?:st|nd|rd|th|p|bit|x\d+)|(?:19|20)\d\d|\d+[.,]\d+|\d{1,3}(?:[/-]\d{1,3})+[a-z]*"
)
_SHORTEST, _SHORTEST_OF_DIGITS, _LONGEST = 3, 4, 30


def model_numbers(folded: str) -> list[str]:
    """Those in a text from `fold`, in its order. Amounts such as "500ml" are none."""
    return list(dict.fromkeys(code for run in _RUN.findall(folded) for code in _codes_of_run(run)))


def stated_model(folded: str) -> str:
    """A model column's cell, or "" for one that is too short to mean anything, such as "n/a"."""
    code = _NOT_PLAIN.sub("", folded.removesuffix(".0")).lstrip("0")
    return code if _SHORTEST <= len(code) <= _LONGEST else ""


@lru_cache(maxsize=200_000)
def _codes_of_run(run: str) -> tuple[str, ...]:
    run = run.strip("./-")
    parts = run.split("/")
    # A slash parts a list ("4GB/GDDR6/HDMI"), or stands before a short ending ("MB111LL/A").
    if len(parts) > 2 or (len(parts) == 2 and len(parts[1]) > 3):
        return tuple(code for part in parts for code in _codes_of_run(part))
    code = _NOT_PLAIN.sub("", run)
    shortest = _SHORTEST_OF_DIGITS if code.isdigit() else _SHORTEST
    if (
        not shortest <= len(code) <= _LONGEST
        or code.isalpha()
        or _NO_MODEL.fullmatch(run)
        or is_quantity(run)
    ):
        return ()
    return (code,)
