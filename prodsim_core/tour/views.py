"""Views that a presenter saved for the tour: snapshots that outlive the build, one JSON file each."""

import hashlib
import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.files import write_text
from prodsim_core.tour.scenes import MapScene, Showdown

MOST_VIEWS = 50
LONGEST_HEADING = 80


class SavedView(BaseModel):
    format: int = 1
    page: str
    parameters: dict[str, list[str]]
    """The page's URL parameters, to open it live."""
    catalog: str
    saved: datetime
    heading: str = ""
    showdown: Showdown | None = None
    picture: MapScene | None = None

    @property
    def key(self) -> str:
        """Saving the same view again replaces it."""
        identity = json.dumps([self.catalog, self.page, self.parameters], sort_keys=True)
        return hashlib.sha256(identity.encode()).hexdigest()[:16]


class SavedViews:
    """Those of one catalog: a workspace may hold builds of several."""

    def __init__(self, folder: Path, catalog: str, read_only: bool) -> None:
        self._folder = folder
        self._catalog = catalog
        self._read_only = read_only

    def all(self) -> list[SavedView]:
        """Oldest first. A damaged file is passed over, and left where it is."""
        views = []
        for path in self._folder.glob("[!.]*.json"):
            with suppress(OSError, ValueError):
                views.append(_read(path, path.stat().st_mtime_ns))
        return sorted((view for view in views if view.catalog == self._catalog), key=lambda view: view.saved)

    def save(
        self,
        page: str,
        parameters: dict[str, list[str]],
        showdown: Showdown | None = None,
        picture: MapScene | None = None,
    ) -> SavedView:
        view = SavedView(
            page=page,
            parameters=parameters,
            catalog=self._catalog,
            saved=datetime.now(UTC),
            showdown=showdown,
            picture=picture,
        )
        existing = {old.key: old for old in self.all()}
        if old := existing.get(view.key):
            view = view.model_copy(update={"heading": old.heading, "saved": old.saved})
        elif len(existing) >= MOST_VIEWS:
            raise ProdsimError(
                f"The tour holds {MOST_VIEWS} saved views already. Remove one on the Tour page."
            )
        self._write(view)
        return view

    def rename(self, view: SavedView, heading: str) -> None:
        self._write(view.model_copy(update={"heading": heading.strip()[:LONGEST_HEADING]}))

    def remove(self, view: SavedView) -> None:
        require_writable(self._read_only)
        (self._folder / f"{view.key}.json").unlink(missing_ok=True)

    def _write(self, view: SavedView) -> None:
        require_writable(self._read_only)
        write_text(self._folder / f"{view.key}.json", view.model_dump_json())


@lru_cache(maxsize=2 * MOST_VIEWS)
def _read(path: Path, changed: int) -> SavedView:
    return SavedView.model_validate_json(path.read_bytes())
