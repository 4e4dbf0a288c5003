from prodsim_core.ui.label_start import show_labelling
from prodsim_core.ui.shell import start_page

show_labelling(start_page("label"))
