"""Explore product similarity in an e-commerce catalog. Start from `Workspace`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prodsim_core.methods.settings import Settings
    from prodsim_core.runtime.errors import ProdsimError
    from prodsim_core.search.filters import Filter
    from prodsim_core.workspace.workspace import Workspace

__all__ = ["Filter", "ProdsimError", "Settings", "Workspace"]

_MODULES = {
    "Filter": "search.filters",
    "ProdsimError": "runtime.errors",
    "Settings": "methods.settings",
    "Workspace": "workspace.workspace",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `prodsim --help` does not wait for pandas."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_MODULES[name]}:{name}")
