"""The synonyms that a team keeps for one catalog."""

from collections.abc import Iterable
from pathlib import Path

from prodsim_core.builds.build import Build
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.saved import Document

_MOST_SYNONYMS = 5_000


class SavedSynonyms:
    """Groups of words that a shopper may use for each other: `Workspace.synonyms`."""

    def __init__(self, workspace_folder: Path, build: Build, read_only: bool) -> None:
        self._saved = Document(workspace_folder, build, "synonyms", read_only)

    def all(self) -> list[list[str]]:
        return list(self._saved.read().get("groups", []))

    def add(self, words: str | Iterable[str]) -> None:
        """Several words or phrases, or one text with commas between them."""
        self.change(add=[words])

    def remove(self, words: str | Iterable[str]) -> None:
        """Remove the group of just these words; or, given one word, the groups that have it."""
        unwanted = _group(words)
        groups = [
            group
            for group in self.all()
            if set(group) == set(unwanted) or unwanted in ([word] for word in group)
        ]
        if not groups:
            named = "has" if len(unwanted) < 2 else "is"
            raise ProdsimError(f"No group of synonyms {named} “{', '.join(unwanted)}”.")
        self.change(remove=groups)

    def change(
        self, remove: Iterable[str | Iterable[str]] = (), add: Iterable[str | Iterable[str]] = ()
    ) -> None:
        """Swap some whole groups for others, all or none. The other groups stay."""
        unwanted, wanted = {frozenset(_group(words)) for words in remove}, list(map(_group, add))
        if lone := [group for group in wanted if len(group) < 2]:
            raise ProdsimError(
                f"“{''.join(lone[0])}” is no group. Synonyms are two words or more, with commas between them, "
                "as in: sofa, couch"
            )
        with self._saved.changing() as saved:
            kept = [group for group in saved.get("groups", []) if frozenset(group) not in unwanted]
            groups = {frozenset(group): group for group in kept + wanted}
            if len(groups) > _MOST_SYNONYMS:
                raise ProdsimError(f"A catalog keeps at most {_MOST_SYNONYMS:,} groups of synonyms.")
            saved["groups"] = list(groups.values())


def _group(words: str | Iterable[str]) -> list[str]:
    given = words.split(",") if isinstance(words, str) else words
    return list(dict.fromkeys(" ".join(word.lower().split()) for word in given if word.strip()))
