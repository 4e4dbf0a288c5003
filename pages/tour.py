from prodsim_core.ui.shell import start_page
from prodsim_core.ui.tour import presenter, slides

visit = start_page("tour", heading=False)
story = presenter.story_when_ready(visit)
slide = slides.show_tour(visit, story)
presenter.show_tools(visit, story, slide)
