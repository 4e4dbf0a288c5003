"""The tour and the report of one build: `Workspace.tour`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from prodsim_core.evaluation.evaluator import Evaluator
from prodsim_core.indexes.filters import find_category
from prodsim_core.labels.store import LabelStore
from prodsim_core.maps.maps import Maps
from prodsim_core.runtime.cache import Cache, Result
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.files import write_text
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.tour.audience import Audience
from prodsim_core.tour.scenes import Story
from prodsim_core.tour.views import SavedViews

_CACHE_VERSION = 2


class _TourChoices(BaseModel):
    passed_over: list[str] = []
    categories: dict[str, list[str]] = {}
    """By catalog."""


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

    @property
    def audience(self) -> Audience:
        """What the presenter has chosen to show and to pass over, for the vote too."""
        build, choices = self._maps.build, self._choices()
        chosen = choices.categories.get(build.manifest.catalog.id, [])
        return Audience(
            build, [path for path in chosen if path in build.facets.branches], choices.passed_over
        )

    def prepare(
        self,
        progress: Progress = silent,
        pass_over: Sequence[str] = (),
        categories: Sequence[str] | None = None,
    ) -> Story:
        """Compute all that the tour shows, unless that is done and the labels have not changed since.

        Examples with a title in `pass_over` are replaced, for good. Examples and maps come from `categories`
        from now on; an empty list means any.
        """
        if pass_over or categories is not None:
            self._choose(pass_over, categories)
        story, audience = self.prepared(), self.audience
        if story and story.chosen_categories != audience.categories:
            story = None
        if story and self.is_up_to_date(story) and not pass_over:
            return story
        from prodsim_core.tour.map_scenes import default_map_scenes
        from prodsim_core.tour.story import compose_story

        pictures = (
            story.pictures if story else default_map_scenes(self._maps, audience.map_categories, progress)
        )
        story = compose_story(self._evaluator, pictures, audience, progress)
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

    def _choose(self, pass_over: Sequence[str], categories: Sequence[str] | None) -> None:
        require_writable(self._read_only)
        build, choices = self._maps.build, self._choices()
        choices.passed_over = list(dict.fromkeys([*choices.passed_over, *pass_over]))
        if categories is not None:
            given = [categories] if isinstance(categories, str) else categories
            paths = {find_category(build.facets, category) for category in given if category}
            choices.categories[build.manifest.catalog.id] = sorted(paths)
        write_text(self._folder / "tour.json", choices.model_dump_json())

    def _choices(self) -> _TourChoices:
        """They outlive the cache. Version 0.1 kept the titles with each build's story."""
        choices = _TourChoices()
        for path in (*sorted(self._folder.glob("cache/*/tour.json")), self._folder / "tour.json"):
            with suppress(OSError, ValueError):
                stored = _TourChoices.model_validate_json(path.read_bytes())
                choices = _TourChoices(
                    passed_over=choices.passed_over + stored.passed_over, categories=stored.categories
                )
        return choices
