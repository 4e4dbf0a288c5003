import streamlit as st

from prodsim_core.ui.choosers import segments
from prodsim_core.ui.evaluate import results, sources, training
from prodsim_core.ui.shell import start_page
from prodsim_core.ui.tour import report

VIEWS = {
    "board": ("Leaderboard", results.show_leaderboard),
    "kind": ("By kind", results.show_kinds),
    "category": ("By category", results.show_categories),
    "mistakes": ("Mistakes", results.show_mistakes),
    "tune": ("Tune", training.show_tuning),
    "experiment": ("Word2vec experiment", training.show_experiment),
}

visit = start_page("evaluate")

bar = st.container(horizontal=True, vertical_alignment="center")
with bar:
    source = sources.choose_source(visit)
scored = sources.score(visit, source)
if scored.triplets is None:
    results.show_other(scored)
    st.stop()

with bar:
    evaluation = sources.choose_stream(scored.triplets)
    st.space("stretch")
    report.report_button(visit)

results.show_conclusion(scored, evaluation)
view = segments("View", "view", {name: label for name, (label, _) in VIEWS.items()})
VIEWS[view][1](visit, evaluation)
