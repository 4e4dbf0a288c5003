from prodsim_core.ui import tour_presenter, tour_slides
from prodsim_core.ui.shell import start_page

visit = start_page("tour", heading=False)
story = tour_presenter.story_when_ready(visit)
slide = tour_slides.show_tour(visit, story)
tour_presenter.show_tools(visit, story, slide)
