"""Composing: search for an anchor, a positive and a negative."""

from functools import partial

import streamlit as st

from prodsim_core import Build
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.tasks.content import CHECKS, ROLES, Product, TaskContent, shared_words, snapshots
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.lookup import find_rows
from prodsim_core.ui import url
from prodsim_core.ui.label.parts import show_part
from prodsim_core.ui.visit import Visit, writer

_RESULTS = 9
_SEARCHED = 200
_PROMPTS = {
    "anchor": "Search for the anchor: any product to compare with",
    "positive": "Search for the positive: a product that is close to the anchor",
    "negative": "Search for the negative: a product that is further from the anchor",
}


def show_compose(visit: Visit, name: str, campaign: Campaign | None) -> None:
    build = visit.workspace.current
    chosen = _chosen(build)
    wanted = next((role for role in ROLES if role not in chosen), None)
    titles = [product.title for product in chosen.values()]
    shared = sorted(shared_words(*titles))
    apart = url.value(url.flag("apart", _is_strict(campaign)))
    act = partial(_act, name, campaign)
    show_part(
        visit,
        "label_compose",
        act,
        chosen=chosen,
        wanted=wanted,
        shared=shared,
        apart=apart,
        rule_share=campaign.plan.no_shared_word_share if campaign else None,
        may_add_checks=campaign is not None and visit.may_write("lead"),
    )
    # Always drawn, so that the keyboard finds it again from one product to the next.
    text = st.text_input(
        "Search the catalog",
        placeholder=_PROMPTS[wanted] if wanted else "Search to replace the negative",
        label_visibility="collapsed",
        icon=":material/search:",
        live=True,
        max_chars=200,
        **url.text("q"),
    )
    if text.strip():
        others = [product.title for role, product in chosen.items() if role != (wanted or ROLES[-1])]
        found = [
            (product, sorted(shared_words(" ".join(others), product.title)))
            for product in snapshots(
                build.take(find_rows(build, text, _SEARCHED if apart else _RESULTS + len(ROLES)))
            )
            if product not in chosen.values()
        ]
        found = [(product, words) for product, words in found if not (apart and words)]
        show_part(visit, "label_search", act, found=found[:_RESULTS], role=wanted or ROLES[-1], apart=apart)


def _is_strict(campaign: Campaign | None) -> bool:
    return campaign is not None and campaign.plan.no_shared_word_share == 1


def _chosen(build: Build) -> dict[str, Product]:
    named = {role: st.query_params[role] for role in ROLES if role in st.query_params}
    rows = {role: row for role, row in zip(named, build.rows_of(named.values()), strict=True) if row >= 0}
    return dict(zip(rows, snapshots(build.take(list(rows.values()))), strict=True))


def _act(name: str, campaign: Campaign | None, action: str, value: str) -> None:
    if action in (*ROLES, "apart"):
        url.change({action: value or None} | ({"q": None} if action in ROLES else {}))
        return
    visit = writer("lead" if value in CHECKS else "labeler")
    chosen = _chosen(visit.workspace.current)
    if len(chosen) < len(ROLES):  # A second click on Save.
        return
    stream = value if value in CHECKS else "composed"
    triplet = TaskContent(chosen["anchor"], chosen["positive"], chosen["negative"], stream)
    if stream in CHECKS:
        visit.workspace.labels.oversight(campaign).add_check(triplet, name)
    elif _is_strict(campaign) and not triplet.no_shared_word:
        raise ProdsimError("This campaign takes only triplets whose titles share no word.")
    else:
        visit.workspace.labels.history(name).add(triplet, campaign)
    url.change(dict.fromkeys((*ROLES, "q")))
    st.toast(
        "Saved. Compose another, or find it under History."
        if stream == "composed"
        else f"Saved as a {stream} task.",
        icon=":material/check:",
    )
