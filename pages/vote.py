from prodsim_core.ui import vote_room
from prodsim_core.ui.shell import start_page

visit = start_page("vote", heading=False)
vote_room.show_vote(visit.workspace.current)
