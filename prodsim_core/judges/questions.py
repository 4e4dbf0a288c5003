"""What a judge is asked, and the name under which its answers are kept."""

import hashlib
import inspect
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from prodsim_core.runtime.errors import ProdsimError

DEFAULT_ASK = 200


@dataclass(frozen=True)
class Question:
    """One task, as a judge sees it. The two sides of a pair or a triplet are shuffled.

    | `kind`    | `listings`                           | answer                                |
    |-----------|--------------------------------------|---------------------------------------|
    | "pair"    | the two listings                     | "same" or "different"                 |
    | "triplet" | the anchor, the left and the right   | "left" or "right"                     |
    | "rating"  | the search (as a title), the product | from 0 (irrelevant) to 3 (perfect)    |

    None means "not sure". A listing has `id`, `title`, `brand`, `category`, `price`, `description` and `image`.
    """

    kind: str
    listings: tuple[dict[str, Any], ...]
    guidelines: str = ""

    @property
    def query(self) -> str:
        """What the shopper typed, in a rating."""
        return str(self.listings[0]["title"]) if self.kind == "rating" else ""


Judge: TypeAlias = Callable[[Question], str | float | None]


class NoAnswer(ProdsimError):
    """A refusal, or a reply that is none of the answers. Nothing is stored."""


class JudgeName(NamedTuple):
    model: str
    prompt_version: str


# A judge that counts its calls changes as it works, so each keeps the name that it had at first.
_named: deque[tuple[Judge, JudgeName]] = deque(maxlen=64)


def name_of(judge: Judge) -> JudgeName:
    """Its own `model` and `prompt_version`; or else its name, and a digest of its code and plain settings.

    So two lambdas, or a function before and after its prompt was edited, never share answers.
    """
    if hasattr(judge, "model") and hasattr(judge, "prompt_version"):
        return JudgeName(str(judge.model), str(judge.prompt_version))
    for known, name in list(_named):
        if known is judge or (inspect.ismethod(judge) and known == judge):
            return name
    own = judge.func if isinstance(judge, partial) else judge
    version = hashlib.sha256(repr(list(_make_up(judge, depth=5))).encode()).hexdigest()[:8]
    name = JudgeName(getattr(own, "__name__", type(own).__name__), version)
    _named.append((judge, name))
    return name


def _make_up(value: object, depth: int) -> Iterator[object]:
    """Lists, sets and dicts are left out: they are usually a judge's log or cache."""
    parts: list[object] = []
    if isinstance(value, str | bytes | int | float | None):
        yield value
    elif isinstance(value, tuple):
        parts = list(value)
    elif inspect.iscode(value):
        parts = [value.co_code, *value.co_names, *value.co_consts]
    elif inspect.isfunction(value):
        outer = inspect.getclosurevars(value)
        used = sorted({**outer.globals, **outer.nonlocals, **(value.__kwdefaults__ or {})}.items())
        parts = [value.__code__, *(value.__defaults__ or ()), *(part for _, part in used)]
    elif isinstance(value, partial):
        parts = [value.func, *value.args, *value.keywords.values()]
    elif inspect.ismethod(value):
        parts = [value.__func__, *getattr(value.__self__, "__dict__", {}).values()]
    elif callable(value) and not inspect.isclass(value):
        parts = [type(value).__call__, *getattr(value, "__dict__", {}).values()]
    for part in parts if depth else ():
        yield from _make_up(part, depth - 1)
