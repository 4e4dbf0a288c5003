import streamlit as st

from prodsim_core.ui.map import chart, controls, view
from prodsim_core.ui.shell import start_page
from prodsim_core.ui.tour.examples import save_view_button

visit = start_page("map")
chart.preload_plotly()
maps = visit.workspace.maps

with st.container(horizontal=True, vertical_alignment="bottom"):
    choice = controls.choose_map(maps)
    view.search_box()

with st.container():
    shown = view.drawable(maps, choice.specs)
if not shown:
    st.stop()
drawn = view.show_maps(maps, shown, choice.colour)

if all(one.quality for one in shown):
    with st.container(horizontal=True, vertical_alignment="center"):
        view.show_exports(maps, shown)
        save_view_button(visit, "map", drawn)
