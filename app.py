"""The app's entry: the server, navigation and the home page."""

import streamlit as st
from starlette.middleware import Middleware

from prodsim_core.ui import home as overview
from prodsim_core.ui.gate import Gate
from prodsim_core.ui.map.windows import MapServer
from prodsim_core.ui.query_box import show_examples
from prodsim_core.ui.server import lifespan
from prodsim_core.ui.shell import require_build, run_app, start_page
from prodsim_core.ui.sign_in import show_account
from prodsim_core.ui.thumbnails import ThumbnailServer


def home() -> None:
    visit = start_page("home")
    st.title("Which products are alike?", anchor=False)
    st.write(
        "prodsim learns several ways of comparing products from your own catalog. Browse their neighbours, "
        "compare them side by side, let your team judge them, and see which one is right most often."
    )
    if visit.person:
        show_account(visit.person, visit.role)
    require_build(visit)
    build = visit.workspace.current
    overview.show_catalog(build)
    st.subheader("Try one", anchor=False)
    show_examples(build, "compare")
    st.subheader("The methods", anchor=False)
    overview.show_methods(build)
    overview.show_training(build)


def main() -> None:
    run_app(home)


if __name__ == "__main__":  # As Streamlit's AppTest runs it. The server imports it.
    main()
else:
    middleware = [Middleware(Gate), Middleware(ThumbnailServer), Middleware(MapServer)]
    app = st.App(main, middleware=middleware, lifespan=lifespan)
