"""Titles, brands, categories and headers that hold markup are shown as they were written."""

import re
from dataclasses import replace
from urllib.parse import quote

from playwright.sync_api import expect

from benchmarks.browser import serving
from prodsim_core import Workspace
from prodsim_core.catalog.schema import as_products
from prodsim_core.runtime.resources import APP_FOLDER

MARKUP = "<img src=/planted onerror=window.ran=1> ![x](/planted) [y](/planted) $x$ :red[z] :smile: =cmd() '; DROP--"
RENDERED = "img[src$='/planted'], a[href$='/planted'], .katex"


def test_markup_stays_text_on_every_page(catalog, page, tmp_path):
    products = catalog.products.head(300).copy()
    products["title"] = f"{MARKUP} " + products["title"]
    for column in ("brand", "description", "category"):
        products[column] += f" {MARKUP.replace('> ', '>')}"
    products["image"] = "javascript:window.ran=1"
    products = as_products(products.rename(columns={"condition": MARKUP}))
    workspace = Workspace(tmp_path)
    workspace.build(
        replace(catalog, products=products, name=MARKUP), methods=["hybrid", "tfidf", "concat-layer"]
    )
    workspace.maps.prepare_defaults()
    fetched = []
    page.on("request", lambda request: request.url.endswith("/planted") and fetched.append(request.url))
    with serving(tmp_path) as server:
        pages = [path.stem for path in (APP_FOLDER / "pages").glob("*.py")]
        for path in ["", *(f"{name}?q={quote(MARKUP)}" for name in pages), f"explore?id={quote(MARKUP)}"]:
            page.goto(f"{server.url}/{path}")
            page.wait_for_selector("[data-test-script-state=notRunning] :is(h1, .root)")
            if path == "" or path.startswith(("explore", "compare")):
                expect(
                    page.get_by_text(re.compile(r"!\[x\]\(/planted\).*\$x\$ :.?red\[z\] :.?smile:")).first
                ).to_be_visible()
            assert page.locator(RENDERED).evaluate_all("all => all.map(one => one.outerHTML)") == [], path
            expect(page.get_by_test_id("stException")).to_have_count(0)
            assert page.evaluate("window.ran") is None, path
    assert fetched == []
