from prodsim_core.ui.label.start import show_labelling
from prodsim_core.ui.shell import start_page

show_labelling(start_page("label"))
