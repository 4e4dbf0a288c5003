"""The tour and the report of the current build."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

from prodsim_core.builds.build import Build
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.files import write_text
from prodsim_core.runtime.jobs import Job
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.tour.scenes import Story
from prodsim_core.tour.views import SavedViews
from prodsim_core.workspace.workspace import Workspace

_unstored: WeakKeyDictionary[Build, Story] = WeakKeyDictionary()
"""The stories of read-only workspaces."""


def prepared_tour(workspace: Workspace) -> Story | None:
    """It may predate the latest labels: see `is_up_to_date`."""
    if story := _unstored.get(workspace.current):
        return story
    with suppress(OSError, ValueError):
        path = _story_path(workspace, workspace.current)
        return _read(path, path.stat().st_mtime_ns)
    return None


def is_up_to_date(workspace: Workspace, story: Story) -> bool:
    return story.labels_revision == workspace.labels.revision()


def prepare_tour(workspace: Workspace, progress: Progress = silent, pass_over: Sequence[str] = ()) -> Story:
    """Compute all that the tour shows, unless that is done and the labels have not changed since.

    Examples with a title in `pass_over` are replaced, for good.
    """
    story = prepared_tour(workspace)
    if story and is_up_to_date(workspace, story) and not pass_over:
        return story
    from prodsim_core.tour.pictures import default_pictures
    from prodsim_core.tour.telling import tell_story

    evaluator = workspace.evaluator
    pictures = story.pictures if story else default_pictures(workspace.maps, progress)
    story = tell_story(evaluator, pictures, [*(story.passed_over if story else ()), *pass_over], progress)
    if workspace.read_only:
        _unstored[evaluator.build] = story
    else:
        write_text(_story_path(workspace, evaluator.build), story.model_dump_json())
    return story


def tour_job(workspace: Workspace) -> Job:
    return Job(workspace.folder / "jobs" / "tour.json")


def start_preparing_tour(workspace: Workspace, pass_over: Sequence[str] = ()) -> None:
    require_writable(workspace.read_only)
    tour_job(workspace).start(
        f"{__name__}:_prepare",
        folder=str(workspace.folder),
        labels=workspace.labels_url,
        pass_over=list(pass_over),
    )


def saved_views(workspace: Workspace) -> SavedViews:
    return SavedViews(
        workspace.folder / "views", workspace.current.manifest.catalog.name, workspace.read_only
    )


def report_html(workspace: Workspace, progress: Progress = silent) -> str:
    from prodsim_core.tour.report import render_report

    story = prepare_tour(workspace, progress)
    return render_report(workspace.current, story, saved_views(workspace).all())


def write_report(workspace: Workspace, out: Path, progress: Progress = silent) -> Path:
    if out.suffix.lower() not in (".html", ".htm"):
        raise ProdsimError(f"The report is a web page: end its name with .html, not '{out.name}'.")
    html = report_html(workspace, progress)
    try:
        write_text(out, html)
    except OSError as error:
        raise ProdsimError(f"Cannot write {out}: {error.strerror or error}. Choose another place.") from error
    return out


def _story_path(workspace: Workspace, build: Build) -> Path:
    return workspace.folder / "cache" / build.name / "tour.json"


@lru_cache(maxsize=2)
def _read(path: Path, changed: int) -> Story:
    return Story.model_validate_json(path.read_bytes())


def _prepare(folder: str, labels: str | None, pass_over: list[str], progress: Progress) -> None:
    prepare_tour(Workspace(folder, labels), progress, pass_over)
