"""How long work reports itself; the core never prints."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the stage in plain words and the share of that stage done, from 0 to 1."""


def silent(stage: str, done: float) -> None:
    pass
