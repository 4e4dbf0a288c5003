from functools import partial

from prodsim_core.ui.catalog import builds, job, own, review, start, update, upload
from prodsim_core.ui.choosers import segments
from prodsim_core.ui.shell import start_page

VIEWS = {
    "add": ":material/upload: Add a file",
    "builds": ":material/history: Catalogs and builds",
    "own": ":material/add_box: Your vectors and rankings",
}

visit = start_page("catalog")
job.show_job(visit.workspace)
view = segments("View", "view", VIEWS)
if view == "builds":
    builds.show_builds(visit.workspace)
elif view == "own":
    own.show_own_methods(visit.workspace)
elif file := upload.chosen_file(visit.workspace):
    catalog = review.show_review(file, partial(update.can_update, visit.workspace, file))
    start.show_start(visit.workspace, file, catalog)
