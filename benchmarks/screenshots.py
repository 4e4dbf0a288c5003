"""The manual's screenshots, from the generated demo: python -m benchmarks.screenshots"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect

from benchmarks.browser import chromium, serving
from prodsim_core import Workspace
from prodsim_core.demo.generate import generate_catalog

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def save(page: Page, name: str, shown: str) -> None:
    expect(page.get_by_text(shown).first).to_be_visible(timeout=120_000)
    page.mouse.move(0, 0)
    page.wait_for_timeout(1_500)
    Image.open(io.BytesIO(page.screenshot())).quantize(128).save(IMAGES / f"{name}.png", optimize=True)


def main(folder: Path) -> None:
    products = generate_catalog(4_400, seed=5).products[
        ["id", "title", "description", "brand", "category", "price"]
    ]
    Workspace(folder).build(products[:4_000], name="Generated shop")
    offers = products[4_000:].to_csv(index=False).encode()
    with serving(folder) as server, chromium() as browser:
        page = browser.new_context(viewport={"width": 1280, "height": 720}).new_page()
        page.goto(f"{server.url}/compare?q=bluetooth+speaker&m=hybrid&m=concat-layer")
        save(page, "compare", "Why this match")
        page.goto(f"{server.url}/evaluate")
        save(page, "evaluate", "Derived, not labelled")
        page.goto(f"{server.url}/match?from=file")
        page.locator("input[type=file]").set_input_files(
            {"name": "offers.csv", "mimeType": "text/csv", "buffer": offers}
        )
        save(page, "match", "Our closest listing")
        page.get_by_role("radio", name="Review").click()
        save(page, "review", "Same product?")
        page.goto(f"{server.url}/label")
        page.get_by_role("textbox").fill("labeler-1")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Start labelling").click()
        save(page, "label", "Equally close")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
