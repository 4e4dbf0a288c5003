import streamlit as st

from prodsim_core.ui import evaluate_results, evaluate_sources, evaluate_training, tour_report, url
from prodsim_core.ui.shell import start_page

VIEWS = {
    "board": ("Leaderboard", evaluate_results.show_leaderboard),
    "kind": ("By kind", evaluate_results.show_kinds),
    "category": ("By category", evaluate_results.show_categories),
    "mistakes": ("Mistakes", evaluate_results.show_mistakes),
    "tune": ("Tune", evaluate_training.show_tuning),
    "experiment": ("Word2vec experiment", evaluate_training.show_experiment),
}

visit = start_page("evaluate")

bar = st.container(horizontal=True, vertical_alignment="center")
with bar:
    source = evaluate_sources.choose_source(visit)
if source == evaluate_sources.GROUPS:
    evaluate_results.show_retrieval(evaluate_sources.uploaded_groups(visit))
    st.stop()

evaluation = evaluate_sources.evaluation_of(visit, source)
with bar:
    evaluation = evaluate_sources.choose_stream(evaluation)
    st.space("stretch")
    tour_report.report_button(visit)

evaluate_results.show_verdict(evaluation)
view = st.segmented_control(
    "View",
    list(VIEWS),
    format_func=lambda name: VIEWS[name][0],
    required=True,
    label_visibility="collapsed",
    **url.choice("view", list(VIEWS)),
)
VIEWS[view][1](visit, evaluation)
