"""The story as one HTML file that needs nothing else."""

from collections.abc import Sequence
from importlib.metadata import version

from prodsim_core.builds.build import Build
from prodsim_core.methods.registry import method_entry
from prodsim_core.runtime.resources import ASSETS
from prodsim_core.runtime.templates import TEMPLATES
from prodsim_core.tour.scenes import Story
from prodsim_core.tour.views import SavedView

_STYLES = ("styles/base.css", "styles/leaderboard.css", "styles/showdown.css", "report/report.css")


def render_report(build: Build, story: Story, views: Sequence[SavedView]) -> str:
    from plotly.offline import get_plotlyjs

    pictures = [*story.pictures, *(view.picture for view in views if view.picture)]
    page = TEMPLATES.get_template("report.html").render(
        story=story,
        views=views,
        entry=method_entry,
        manifest=build.manifest,
        held_out=int(build.held_out.sum()),
        version=version("prodsim"),
        styles="\n".join((ASSETS / name).read_text(encoding="utf-8") for name in _STYLES),
        plotly=get_plotlyjs() if pictures else "",
        script=(ASSETS / "report" / "report.js").read_text(encoding="utf-8"),
    )
    return build.thumbnails.inlined(page)
