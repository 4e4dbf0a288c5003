"""The tour and the report of one build: `Workspace.tour`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from prodsim_core.evaluation.evaluator import Evaluator
from prodsim_core.labels.store import LabelStore
from prodsim_core.maps.maps import Maps
from prodsim_core.runtime.cache import Cache, Result
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.files import write_text
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.tour.scenes import Story
from prodsim_core.tour.views import SavedViews

_CACHE_VERSION = 2


class Tour:
    """The story that the Tour page and the report tell. It is computed once for a build and its labels."""

    def __init__(
        self,
        evaluator: Evaluator,
        maps: Maps,
        labels: LabelStore,
        views: SavedViews,
        workspace_folder: Path,
        read_only: bool,
    ) -> None:
        self._evaluator = evaluator
        self._maps = maps
        self._labels = labels
        self._views = views
        self._folder = workspace_folder
        self._read_only = read_only
        cache = Cache(workspace_folder / "cache" / "tour", _CACHE_VERSION, read_only)
        self._entry = cache.entry(maps.build.name, maps.build.manifest.created.isoformat())

    def prepared(self) -> Story | None:
        """The story as last prepared. It may predate the latest labels: see `is_up_to_date`."""
        result = self._entry.load()
        with suppress(ValueError):
            return Story.model_validate_json(result.summary["story"]) if result else None
        return None

    def is_up_to_date(self, story: Story) -> bool:
        return story.labels_revision == self._labels.revision()

    def prepare(self, progress: Progress = silent, pass_over: Sequence[str] = ()) -> Story:
        """Compute all that the tour shows, unless that is done and the labels have not changed since.

        Examples with a title in `pass_over` are replaced, for good.
        """
        story = self.prepared()
        if story and self.is_up_to_date(story) and not pass_over:
            return story
        from prodsim_core.tour.map_scenes import default_map_scenes
        from prodsim_core.tour.story import compose_story

        passed_over = list(dict.fromkeys([*self._passed_over(), *pass_over]))
        if pass_over and not self._read_only:
            write_text(self._folder / "tour.json", json.dumps({"passed_over": passed_over}))
        pictures = story.pictures if story else default_map_scenes(self._maps, progress)
        story = compose_story(self._evaluator, pictures, passed_over, progress)
        self._entry.save(Result(summary={"story": story.model_dump_json()}))
        return story

    def report_html(self, progress: Progress = silent) -> str:
        from prodsim_core.tour.report import render_report

        return render_report(self._maps.build, self.prepare(progress), self._views.all())

    def write_report(self, out: Path, progress: Progress = silent) -> Path:
        if out.suffix.lower() not in (".html", ".htm"):
            raise ProdsimError(f"The report is a web page: end its name with .html, not '{out.name}'.")
        html = self.report_html(progress)
        try:
            write_text(out, html)
        except OSError as error:
            raise ProdsimError(
                f"Cannot write {out}: {error.strerror or error}. Choose another place."
            ) from error
        return out

    def _passed_over(self) -> list[str]:
        """A presenter's choice, so it outlives the cache. Version 0.1 kept it with each build's story."""
        titles: list[str] = []
        for path in (self._folder / "tour.json", *sorted(self._folder.glob("cache/*/tour.json"))):
            with suppress(OSError, ValueError, KeyError):
                titles += json.loads(path.read_bytes())["passed_over"]
        return titles
