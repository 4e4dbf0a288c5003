import streamlit as st

from prodsim_core.story.pictures import MapView
from prodsim_core.ui import map_chart, map_controls, map_view
from prodsim_core.ui.shell import start_page
from prodsim_core.ui.tour_examples import save_view_button

visit = start_page("map")
map_chart.preload_plotly()
maps = visit.workspace.maps

with st.container(horizontal=True, vertical_alignment="bottom"):
    choice = map_controls.choose_map(maps)
    map_view.search_box()

with st.container():
    shown = map_view.drawable(maps, choice.specs)
if not shown:
    st.stop()
map_view.show_maps(maps, shown, choice.colour)

if all(one.quality for one in shown):
    with st.container(horizontal=True, vertical_alignment="center"):
        map_view.show_exports(maps, shown)
        save_view_button(visit, "map", MapView(shown, choice.colour))
