"""The rules and synonyms that a team keeps for one catalog. They outlive its builds."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from prodsim_core.builds.build import Build
from prodsim_core.querying.rules import Rules
from prodsim_core.runtime.errors import ProdsimError, require_writable, unknown_choice
from prodsim_core.runtime.files import write_text
from prodsim_core.runtime.names import checked_name

_MOST_SYNONYMS = 5_000


class _Document:
    def __init__(self, workspace_folder: Path, build: Build, read_only: bool) -> None:
        catalog = hashlib.sha256(build.manifest.catalog.id.encode()).hexdigest()[:16]
        self._path = workspace_folder / "catalogs" / f"{self._KIND}-{catalog}.json"
        self._build = build
        self._read_only = read_only

    _KIND: str

    def _read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise ProdsimError(
                f"Cannot read the {self._KIND} in {self._path} ({error}). Mend or restore it."
            ) from None

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        require_writable(self._read_only)
        self._path.parent.mkdir(exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            yield (content := self._read())
            write_text(self._path, json.dumps(content, indent=1, ensure_ascii=False))


class SavedRules(_Document):
    """Rules for lists, by name: `Workspace.rules`."""

    _KIND = "rules"

    def names(self) -> list[str]:
        return sorted(self._read())

    def get(self, name: str) -> Rules:
        saved = self._read()
        if name not in saved:
            raise unknown_choice("set of rules", name, sorted(saved) or ["none is saved yet"])
        return Rules.of(saved[name])

    def save(self, name: str, rules: Rules) -> None:
        """It replaces any of this name. Rules that do not fit the catalog are refused."""
        build, name, rules = self._build, checked_name(name, "set of rules"), Rules().combined(rules)
        fixed = Rules(rules.categories, rules.brands, rules.min_price, rules.max_price, where=rules.where)
        fixed.select(build.facets, build.take([0]).iloc[0], build.columns)
        for column in (*rules.same, *rules.other, *rules.at_most):
            build.columns.name(column)
        with self._changing() as saved:
            before = Rules.of(saved.get(name, {}))
            ids = sorted(
                {
                    id
                    for pair in {*rules.pinned, *rules.banned} - {*before.pinned, *before.banned}
                    for id in pair
                }
            )
            if missing := [id for id, row in zip(ids, build.rows_of(ids), strict=True) if row < 0]:
                raise ProdsimError(f"No product in this build has the id '{missing[0]}'.")
            saved[name] = rules.stated

    def delete(self, name: str) -> None:
        self.get(name)
        with self._changing() as saved:
            saved.pop(name, None)


class SavedSynonyms(_Document):
    """Groups of words that a shopper may use for each other: `Workspace.synonyms`."""

    _KIND = "synonyms"

    def all(self) -> list[list[str]]:
        return list(self._read().get("groups", []))

    def add(self, words: str | Iterable[str]) -> None:
        """Several words or phrases, or one text with commas between them."""
        group = _group(words)
        if len(group) < 2:
            raise ProdsimError("Synonyms are two words or more, with commas between them, as in: sofa, couch")
        with self._changing() as saved:
            groups = saved.setdefault("groups", [])
            if len(groups) >= _MOST_SYNONYMS:
                raise ProdsimError(f"A catalog keeps at most {_MOST_SYNONYMS:,} groups of synonyms.")
            groups += [] if set(group) in map(set, groups) else [group]

    def remove(self, words: str | Iterable[str]) -> None:
        """Remove the groups that have all of these."""
        unwanted = set(_group(words))
        with self._changing() as saved:
            kept = [group for group in saved.get("groups", []) if not unwanted or not unwanted <= set(group)]
            if len(kept) == len(saved.get("groups", [])):
                raise ProdsimError(f"No group of synonyms has {', '.join(sorted(unwanted)) or 'nothing'}.")
            saved["groups"] = kept


def _group(words: str | Iterable[str]) -> list[str]:
    given = words.split(",") if isinstance(words, str) else words
    return list(dict.fromkeys(" ".join(word.lower().split()) for word in given if word.strip()))
