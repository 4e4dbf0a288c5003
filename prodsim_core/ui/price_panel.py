"""A product's price estimate, its range and the listings behind it."""

import math

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.search.query import Query
from prodsim_core.ui import url
from prodsim_core.ui.html import show_html
from prodsim_core.ui.job_progress import follow
from prodsim_core.ui.query_box import walk_to
from prodsim_core.ui.text import plain

_SHOWN = 5


def price_panel(workspace: Workspace, query: Query) -> None:
    """Behind a switch, as it costs a second search. Draws nothing for a catalog without prices."""
    build = workspace.current
    if (
        query.is_photo
        or not build.facets.has_prices
        or not st.toggle("Estimate the price", **url.flag("estimate"))
    ):
        return
    if reason := workspace.prices.reason:
        st.info(plain(reason), icon=":material/sell:")
        return
    if not workspace.prices.is_learnt:
        follow(workspace.prices.job, workspace.prices.start)
        return
    estimate = workspace.prices.estimate(query)
    if estimate.comparables.empty:
        st.info("No priced listing resembles this product, so there is no estimate.", icon=":material/sell:")
        return
    price = query.product["price"] if query.product["price"] > 0 else None
    marked = [estimate.low, estimate.high, *estimate.comparables["scaled_price"], *filter(None, [price])]
    left, right = math.log(min(marked)) - 0.1, math.log(max(marked)) + 0.1
    show_html(
        "price",
        "price",
        lambda action, product_id: walk_to(product_id),
        estimate=estimate,
        comparables=estimate.comparables.to_dict("records"),
        shown=_SHOWN,
        price=price,
        listed=query.listed,
        place=lambda amount: round(100 * (math.log(amount) - left) / (right - left), 1),
        currency=build.manifest.catalog.currency,
    )
