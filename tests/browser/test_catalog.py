import io
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from benchmarks.browser import serving
from tests.catalog.test_formats import zipped

MESSY = (
    "Spring export\n\nsku;name;title;Preis\n"
    + "".join(
        f"00{number};internal {number};{colour} {thing};{number + 5},50 €\n"
        for number, (colour, thing) in enumerate(
            (colour, thing)
            for colour in ("Red", "Blue", "Green")
            for thing in ("teapot", "umbrella", "hammock")
        )
    )
    + "099;no title;;1,00 €\n"
)


def upload(page, text, name="spring.csv"):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def test_from_upload_to_neighbours_and_back(app, page):
    first = app.workspace.current.name
    page.goto(f"{app.url}/catalog")
    upload(page, MESSY)
    choose(page, "Which column holds the title?", "title")
    expect(page.get_by_text("Read 10 rows: 9 products, 1 left out.")).to_be_visible()
    choose(page, "Brand", "name")
    page.wait_for_url("**brand=name*")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the left-out rows").click()
    assert '13,"has no title","099"' in Path(download.value.path()).read_text()

    # The URL holds the upload and the choices.
    page.goto(f"{page.url}&m=tfidf")
    expect(page.get_by_text("Takes ")).to_be_visible()
    page.get_by_role("button", name="Build", exact=True).click()
    page.wait_for_url("**view=builds*")
    page.goto("about:blank")
    page.goto(f"{app.url}/catalog?view=builds")
    expect(page.get_by_text("Built 9 products")).to_be_visible()
    second = app.workspace.current.name
    assert app.workspace.current.products["brand"][0] == "internal 0"

    page.goto(f"{app.url}/explore?id=000")
    expect(page.get_by_text("Blue teapot").first).to_be_visible()

    page.goto(f"{app.url}/catalog?view=builds")
    page.locator(f".st-key-use-{first} button:visible").click()
    page.locator(f".st-key-build-{second}").get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete this build").click()
    expect(page.get_by_role("heading", name="spring")).to_have_count(0)
    assert app.workspace.builds()["build"].tolist() == [first]


def test_a_cancelled_build_changes_nothing_and_an_update_adds(app, page, catalog_file):
    before = app.workspace.current
    page.goto(f"{app.url}/catalog")
    upload(page, catalog_file.read_text(encoding="utf-8") + "new-1,Walnut turntable,,,,80,New,Buyer pays\n")
    page.get_by_text("Choose the methods yourself").click()
    page.get_by_text("Article: the published sizes").click()
    page.wait_for_url("**preset=article*")
    page.get_by_role("button", name="Build", exact=True).click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The build was cancelled")).to_be_visible()
    assert app.workspace.current.name == before.name

    page.get_by_text("Add a file").click()
    expect(page.get_by_text("This update adds 1, changes 0 and removes 0")).to_be_visible()
    page.get_by_role("button", name="Update", exact=True).click()
    expect(page.get_by_text("1 added, 0 changed, 0 removed").first).to_be_visible()
    assert len(app.workspace.current) == len(before) + 1


def test_ids_and_prices_alone_update_the_catalog(app, page):
    before = app.workspace.current.products
    page.goto(f"{app.url}/catalog")
    upload(page, f"id,price\n{before['id'][0]},12345\n", "prices.csv")
    expect(page.get_by_text("This update adds 0, changes 1 and removes 0")).to_be_visible()
    page.get_by_text(f"Remove the {len(before) - 1} that").click()
    expect(page.get_by_text(f"and removes {len(before) - 1} of")).to_be_visible()
    page.get_by_text(f"Remove the {len(before) - 1} that").click()
    expect(page.get_by_text("removes 0 of")).to_be_visible()
    page.get_by_role("button", name="Update", exact=True).click()
    expect(page.get_by_text("Updated: 0 added, 1 changed").first).to_be_visible()
    assert app.workspace.current.products.drop(columns="price").equals(before.drop(columns="price"))


def test_an_encoding_and_rates_are_chosen_on_the_page(app, page):
    page.goto(f"{app.url}/catalog")
    content = "title,price\nŁódź,5 EUR\nCap,10 USD\n".encode("cp1250")
    page.locator("input[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_role("button", name="Letters or prices look wrong?").click()
    page.get_by_role("combobox", name="text encoding").fill("cp1250")
    page.get_by_role("option", name="cp1250").click()
    page.wait_for_url("**encoding=cp1250*")
    page.keyboard.press("Escape")
    page.get_by_label("worth in yours").fill("USD=0.9")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Prices converted (USD at 0.9): 1.")).to_be_visible()


def test_a_zips_table_is_chosen_and_a_large_loss_needs_a_second_yes(app, page):
    few = app.workspace.current.products[["id", "title"]][:5].to_csv(index=False)
    page.goto(f"{app.url}/catalog")
    page.locator("input[type=file]").set_input_files(
        {
            "name": "a.zip",
            "mimeType": "application/zip",
            "buffer": zipped({"few.csv": few, "orders.csv": "x"}),
        }
    )
    choose(page, "Which file holds the products?", "few.csv")
    expect(page.get_by_text(f"This removes {len(app.workspace.current) - 5} of")).to_be_visible()
    expect(page.get_by_role("button", name="Build", exact=True)).to_be_disabled()
    page.get_by_text("Yes, do it anyway").click()
    expect(page.get_by_role("button", name="Build", exact=True)).to_be_enabled()


def test_uploaded_vectors_become_a_method_and_are_removed(app, page):
    build, saved = app.workspace.current, io.BytesIO()
    np.savez(
        saved, ids=build.products["id"].to_numpy(dtype=str), vectors=build.encoding("concat-layer").vectors
    )
    page.goto(f"{app.url}/catalog?view=own")
    page.get_by_role("textbox", name="Name").fill("ours")
    page.locator("input[type=file]").first.set_input_files(
        {"name": "ours.npz", "mimeType": "application/zip", "buffer": saved.getvalue()}
    )
    expect(page.get_by_text("ours.npz")).to_be_visible()
    page.wait_for_load_state("networkidle")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("link", name="Compare it")).to_be_visible()
    assert "ours" in app.workspace.current.methods
    page.get_by_role("button", name="Remove").last.click()
    expect(page.get_by_text("Nothing yet.")).to_be_visible()


def test_the_url_cannot_name_a_file_and_a_bad_file_gets_a_message(app, page, catalog_file):
    page.goto(f"{app.url}/catalog?upload={catalog_file.parent}")
    expect(page.get_by_text("no longer stored")).to_be_visible()
    upload(page, "title,price\n")
    expect(page.get_by_text("has no products")).to_be_visible()


def test_a_read_only_app_takes_no_upload(built_folder, page):
    with serving(built_folder, "--read-only") as server:
        page.goto(f"{server.url}/catalog")
        expect(page.get_by_text("This app is read-only")).to_be_visible()
        expect(page.locator("input[type=file]")).to_have_count(0)
