"""What a team keeps for one catalog, such as its rules for lists. It outlives its builds."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from prodsim_core.builds.build import Build
from prodsim_core.indexes.filters import Filter
from prodsim_core.runtime.errors import ProdsimError, require_writable, unknown_choice
from prodsim_core.runtime.files import write_text
from prodsim_core.runtime.names import checked_name
from prodsim_core.search.lists import Lister, check_weights
from prodsim_core.search.query import listed_query
from prodsim_core.search.rules import Rules

_MOST_UNDONE = 100


def catalog_path(workspace_folder: Path, catalog_id: str, kind: str) -> Path:
    """Where a workspace keeps one kind of thing for this catalog."""
    catalog = hashlib.sha256(catalog_id.encode()).hexdigest()[:16]
    return workspace_folder / "catalogs" / f"{kind}-{catalog}"


class Document:
    """A JSON file that several processes read and change."""

    def __init__(self, workspace_folder: Path, build: Build, kind: str, read_only: bool) -> None:
        self._path = catalog_path(workspace_folder, build.manifest.catalog.id, kind).with_suffix(".json")
        self._kind, self._read_only = kind, read_only
        self._last: tuple[bytes, dict[str, Any]] = b"{}", {}

    def read(self) -> dict[str, Any]:
        """The same object for as long as the file stays the same, so it must not be changed."""
        try:
            last, written = self._last, self._path.read_bytes()
            if written != last[0]:
                last = self._last = written, dict(json.loads(written))
            return last[1]
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise ProdsimError(
                f"Cannot read the {self._kind} in {self._path} ({error}). Mend or restore it."
            ) from None

    @contextmanager
    def changing(self) -> Iterator[dict[str, Any]]:
        require_writable(self._read_only)
        self._path.parent.mkdir(exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            yield (content := deepcopy(self.read()))
            write_text(self._path, json.dumps(content, indent=1, ensure_ascii=False))


class RulesChange(NamedTuple):
    name: str
    action: str
    """One of saving, replacing and deleting."""


class SavedRules:
    """Rules for lists, by name: `Workspace.rules`."""

    def __init__(self, workspace_folder: Path, build: Build, read_only: bool) -> None:
        self._build = build
        self._saved = Document(workspace_folder, build, "rules", read_only)
        self._history = Document(workspace_folder, build, "earlier-rules", read_only)
        self._parsed: dict[str, tuple[object, Rules]] = {}

    def names(self) -> list[str]:
        return sorted(self._saved.read())

    def get(self, name: str) -> Rules:
        saved = self._saved.read()
        if name not in saved:
            raise unknown_choice("set of rules", name, sorted(saved) or ["none is saved yet"])
        if name not in self._parsed or self._parsed[name][0] is not saved[name]:
            self._parsed[name] = saved[name], Rules.of(saved[name])
        return self._parsed[name][1]

    def combined(self, *parts: Filter | str | None) -> Rules:
        """An unknown brand or category is refused, except in saved rules, which must outlast an update."""
        rules = Rules()
        for part in parts:
            if isinstance(part, Filter):
                part.select(self._build.facets)
            rules = rules.combined(self.get(part) if isinstance(part, str) else part)
        return rules

    def save(self, name: str, rules: Rules) -> None:
        """It replaces any of this name. Rules that do not fit the catalog are refused."""
        build, name = self._build, checked_name(name, "set of rules")
        rules, before = Rules.of(Rules().combined(rules).stated), Rules.of(self._saved.read().get(name, {}))
        method = build.entry(rules.method or build.default_method).name
        check_weights(build, rules, [method])
        Lister.of(build, rules)
        # What was saved before may name a product or a brand that is out of the catalog for now.
        categories, brands = {*rules.categories} - {*before.categories}, {*rules.brands} - {*before.brands}
        Rules(sorted(categories), sorted(brands)).select(build.facets)
        for id in sorted(_paired_ids(rules) - _paired_ids(before)):
            listed_query(build, id)
        if rules != before or name not in self.names():
            self._change(name, rules.stated)

    def delete(self, name: str) -> None:
        self.get(name)
        self._change(name, None)

    @property
    def last_change(self) -> RulesChange | None:
        """What `undo` would take back."""
        changes = self._history.read().get("changes")
        return RulesChange(changes[-1]["name"], changes[-1]["action"]) if changes else None

    def undo(self, name: str | None = None) -> RulesChange:
        """Take back the last change to the rules of this name, or to any."""
        with self._history.changing() as history, self._saved.changing() as saved:
            changes = history.get("changes", [])
            places = [place for place, change in enumerate(changes) if name in (None, change["name"])]
            if not places:
                raise ProdsimError("There is no change to take back.")
            change = changes.pop(places[-1])
            _put(saved, change["name"], change["before"])
        return RulesChange(change["name"], change["action"])

    def _change(self, name: str, stated: dict[str, Any] | None) -> None:
        with self._history.changing() as history, self._saved.changing() as saved:
            action = "deleting" if stated is None else "replacing" if name in saved else "saving"
            change = {"name": name, "action": action, "before": saved.get(name)}
            history["changes"] = [*history.get("changes", []), change][-_MOST_UNDONE:]
            _put(saved, name, stated)


def _put(saved: dict[str, Any], name: str, stated: dict[str, Any] | None) -> None:
    if stated is None:
        saved.pop(name, None)
    else:
        saved[name] = stated


def _paired_ids(rules: Rules) -> set[str]:
    return {id for pair in (*rules.pinned, *rules.banned) for id in pair}
