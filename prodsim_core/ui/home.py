"""The home page's account of the catalog, the methods and their training."""

import pandas as pd
import streamlit as st

from prodsim_core import Build
from prodsim_core.methods.registry import not_registered
from prodsim_core.ui.html import show_html


def show_catalog(build: Build) -> None:
    facets = build.facets
    counts = {
        "products": len(build),
        "categories": sum(map(bool, facets.categories)),
        "brands": sum(map(bool, facets.brand_codes)),
        "methods" if len(build.methods) > 1 else "method": len(build.methods),
    }
    show_html("home", "catalog", part="catalog", manifest=build.manifest, counts=counts)


def show_methods(build: Build) -> None:
    show_html(
        "home",
        "methods",
        part="methods",
        manifest=build.manifest,
        built=build.methods,
        methods={name: build.entry(name) for name in build.methods},
        pools={name: build.entry(name).load_class().pool for name in build.methods},
        not_registered=not_registered,
    )


def show_training(build: Build) -> None:
    reports = [build.manifest.methods[name].training for name in build.methods]
    network = next((report for report in reports if report.curves), None)
    st.subheader("How it was trained", anchor=False)
    facts, chart = st.columns(2, gap="large") if network else (st.container(), None)
    with facts:
        show_html(
            "home",
            "training",
            part="training",
            manifest=build.manifest,
            held_out=int(build.held_out.sum()),
        )
    if network and chart:
        curves = pd.DataFrame({name: pd.Series(values) for name, values in network.curves.items()})
        curves.index += 1
        chart.caption("The network's error after each pass through the catalog. Lower is better.")
        chart.line_chart(curves, x_label="Pass", y_label="Error", height=260)
