from prodsim_core.ui.shell import start_page
from prodsim_core.ui.tour import vote_room

visit = start_page("vote", heading=False)
vote_room.show_vote(visit.workspace)
