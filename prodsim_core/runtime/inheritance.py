"""What a worker process must learn from the process that hands it a job. It travels by pipe, never by file."""

from collections.abc import Callable
from pkgutil import resolve_name

senders: dict[str, Callable[[], str]] = {}
"""The "module:function" that a worker calls -> what makes its argument here."""


def to_send() -> dict[str, str]:
    return {receiver: make() for receiver, make in senders.items()}


def receive(sent: dict[str, str]) -> None:
    for receiver, argument in sent.items():
        resolve_name(receiver)(argument)
