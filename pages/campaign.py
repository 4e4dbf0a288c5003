from prodsim_core.ui.campaign.views import show_campaigns
from prodsim_core.ui.shell import start_page

show_campaigns(start_page("campaign"))
