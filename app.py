"""The app's entry: navigation and the home page."""

from prodsim_core.ui.shell import run_app, start_page


def home() -> None:
    start_page("home")


run_app(home)
