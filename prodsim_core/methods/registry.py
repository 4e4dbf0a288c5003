"""The methods known to this process: prodsim's own, installed packages', and those given to `register`."""

import base64
import inspect
import pickle
import re
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, TypeVar

from prodsim_core.methods.built_in import BUILT_IN
from prodsim_core.methods.entry import MethodEntry
from prodsim_core.runtime import inheritance
from prodsim_core.runtime.errors import ProdsimError, unknown_choice

if TYPE_CHECKING:
    from prodsim_core.methods.contract import Method

M = TypeVar("M", bound="type[Method]")
LARGE_CATALOG = 100_000
ENTRY_POINTS = "prodsim.methods"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_BUILT = ("always", "unless large", "on request")
_DECLARED = [field.name for field in fields(MethodEntry) if field.name != "implementation"]


class _Registry(Mapping[str, MethodEntry]):
    """Entry points are read at the first look-up, as a package's module may itself import this one."""

    def __init__(self) -> None:
        self.added: dict[str, MethodEntry] = {}
        self._installed: dict[str, MethodEntry] | None = None
        self._lock = threading.RLock()

    def _entries(self) -> dict[str, MethodEntry]:
        with self._lock:
            if self._installed is None:
                self._installed = {}
                for point in entry_points(group=ENTRY_POINTS):
                    try:
                        self._installed[point.name] = _entry_of(point.load(), {"name": point.name})
                    except Exception as error:  # Another package's fault must not stop prodsim.
                        warnings.warn(f"The method '{point.name}' cannot be loaded: {error}", stacklevel=1)
        return {entry.name: entry for entry in BUILT_IN} | self._installed | self.added

    def __getitem__(self, name: str) -> MethodEntry:
        return self._entries()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __len__(self) -> int:
        return len(self._entries())


METHODS = _Registry()


def register(method_class: M, name: str | None = None, **declared: Any) -> M:
    """Make your own `Method` class available to builds. It also works as a decorator.

    The name defaults to the class's, as in `my-method` for `MyMethod`. Any other field of `MethodEntry`, such
    as `label` or `built`, may be a keyword here or an attribute of the class.
    """
    entry = _entry_of(method_class, declared | ({"name": name} if name is not None else {}))
    METHODS.added[entry.name] = entry
    inheritance.senders[f"{__name__}:_adopt"] = _added_for_workers
    return method_class


def _entry_of(method_class: Any, declared: dict[str, Any]) -> MethodEntry:
    from prodsim_core.methods.contract import Method

    if not (inspect.isclass(method_class) and issubclass(method_class, Method)):
        raise ProdsimError(f"A method must be a subclass of Method, which {method_class!r} is not.")
    if missing := sorted(method_class.__abstractmethods__):
        raise ProdsimError(f"{method_class.__name__} must define: {', '.join(missing)}.")
    for key in declared.keys() - _DECLARED:
        raise unknown_choice("declaration", key, _DECLARED)
    declared = {key: getattr(method_class, key) for key in _DECLARED if hasattr(method_class, key)} | declared
    name = declared.get("name", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", method_class.__name__).lower())
    check_name(name)
    if declared.get("built", "always") not in _BUILT:
        raise unknown_choice("value of built", declared["built"], _BUILT)
    defaults = {
        "name": name,
        "label": re.sub("[-_]", " ", name).capitalize(),
        "summary": (method_class.__doc__ or "A method of your own.").strip().partition("\n")[0],
        "family": name,
        "reweightable": method_class.blocks is not Method.blocks,
        "explains": method_class.explain is not Method.explain,
    }
    return MethodEntry(implementation=method_class, **defaults | declared)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ProdsimError(f"A method's name has up to 40 small letters, digits, - and _, unlike '{name}'.")
    if any(entry.name == name for entry in BUILT_IN):
        raise ProdsimError(f"'{name}' is one of prodsim's own methods. Choose another name.")


def _added_for_workers() -> str:
    """A class from a script or a notebook cannot be imported there, so it travels by value."""
    import cloudpickle

    entries = []
    for entry in METHODS.added.values():
        with suppress(TypeError, pickle.PicklingError):  # The worker then reports it as not registered.
            entries.append(cloudpickle.dumps(entry))
    return base64.b64encode(pickle.dumps((sys.path, entries))).decode()


def _adopt(sent: str) -> None:
    paths, entries = pickle.loads(base64.b64decode(sent))
    sys.path.extend(path for path in paths if path not in sys.path)
    for pickled in entries:
        with suppress(ImportError, AttributeError):
            entry = pickle.loads(pickled)
            METHODS.added[entry.name] = entry
    inheritance.senders[f"{__name__}:_adopt"] = _added_for_workers


def registered(name: str) -> MethodEntry:
    if name not in METHODS:
        raise unknown_choice("method", name, METHODS)
    return METHODS[name]


def method_entry(name: str) -> MethodEntry:
    """Of a method that a build ranks by, or a label, vote or view names: if not registered, it is a user's own."""
    return METHODS.get(name) or supplied_entry(name)


def method_label(name: str) -> str:
    return method_entry(name).label


def supplied_entry(name: str, kind: str = "") -> MethodEntry:
    """`kind` is "vectors" or "rankings", where the build that says which is at hand."""
    summary, implementation = f"Your own {kind or 'vectors or rankings'}.", f"supplied:Own{kind.title()}"
    return MethodEntry(
        name,
        name,
        summary,
        name,
        implementation,
        "on request",
        supplied=True,
        explains=False,
        pricing_rank=1_000,
    )


def method_names(methods: str | Sequence[str] | None) -> list[str]:
    """One name, several, or several with commas between them."""
    given = [methods] if isinstance(methods, str) else methods or ()
    return [name.strip().lower() for names in given for name in names.split(",") if name.strip()]


def not_registered(name: str) -> str:
    """What to say of a build's method whose class this process lacks."""
    return (
        f"This build has the method '{name}', which is not registered here. Its files are kept. "
        "To use it, install its package or call prodsim_core.register with its class."
    )


def default_methods(products: int) -> list[str]:
    wanted = ("always",) if products > LARGE_CATALOG else ("always", "unless large")
    return [name for name, entry in METHODS.items() if entry.built in wanted]


def reads_pictures(names: Iterable[str]) -> bool:
    return any(method_entry(name).reads_pictures for name in names)
