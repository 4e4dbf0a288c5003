"""Errors that are the user's to mend; the command and the app show them without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class ProdsimError(Exception):
    """The message names the cause and what to do."""


class CannotTrain(ProdsimError):
    """The catalog lacks what a method needs. The build leaves that method out and goes on."""


class CannotRepresent(ProdsimError):
    """A method has no vector for this query. The other methods still answer."""


class UnknownProduct(ProdsimError):
    """The build has no product with this id."""


class MissingExtra(ProdsimError):
    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f"{purpose} needs the '{extra}' extra. In prodsim's folder, run: pip install \".[{extra}]\""
        )


def unknown_choice(kind: str, given: str, choices: Iterable[str]) -> ProdsimError:
    return ProdsimError(f"There is no {kind} '{given}'. Choose from: {', '.join(choices)}.")


def require_writable(read_only: bool) -> None:
    if read_only:
        raise ProdsimError("This workspace is open read-only, so nothing can be changed.")


@contextmanager
def loading_model(kind: str, suitable: str, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub client and each model family raise their own kinds.
        cause = str(error).strip().partition("\n")[0]
        raise ProdsimError(
            f"Cannot load the {kind} '{name}'. Give the hub name or the folder of {suitable} "
            f"that brings no code of its own. The cause: {cause}"
        ) from error
