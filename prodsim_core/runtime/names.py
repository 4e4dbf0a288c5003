"""The names that people give to what they make."""

from prodsim_core.runtime.errors import ProdsimError

LONGEST_NAME = 100


def checked_name(name: str, kind: str) -> str:
    name = " ".join(name.replace("\0", "").split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise ProdsimError(f"A {kind} needs a name of 1 to {LONGEST_NAME} characters.")
    return name
