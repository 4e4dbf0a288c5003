"""Thumbnails, search by photo and the map of pictures."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.browser import serving
from prodsim_core import Workspace
from tests.drawing import drawn, saved, write_shop


@pytest.fixture(scope="module")
def url(picture_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictured")
    archive = shutil.make_archive(folder / "shop", "zip", write_shop(folder / "shop").parent)
    Workspace(folder / "workspace").build(Path(archive), methods="hybrid", picture_model=picture_model)
    with serving(folder / "workspace") as server:
        yield server.url


def test_a_dropped_photo_finds_its_product_and_cards_show_thumbnails(url, page):
    page.goto(f"{url}/explore")
    page.get_by_role("button", name="Photo").click()
    photo = {"name": "a.png", "mimeType": "image/png", "buffer": saved(drawn("blue", 2), "PNG")}
    page.locator("input[type=file]").set_input_files(photo)
    first = page.locator("[data-method=picture] .card").first
    expect(first.locator("[data-action=walk]")).to_have_attribute("data-value", "blue-2")
    expect(first.locator("img")).to_have_js_property("naturalWidth", 240)
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_text("Type above, or start from one of these.")).to_be_visible()


def test_the_map_shows_pictures_in_place_of_dots_and_on_hover(url, page):
    page.goto(f"{url}/map?m=picture&beside=none")
    page.get_by_text("Show pictures").click()
    expect(page.locator(".map-chart image").first).to_have_attribute("href", re.compile("^thumbnails/"))
    expect(page.get_by_text("first look")).to_have_count(0)
    page.locator(".map-chart image").first.hover(force=True)
    expect(page.locator(".map-hover img")).to_be_visible()
