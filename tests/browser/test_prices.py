"""The Match page, and the price panel in Explore."""

import re

import pandas as pd
from playwright.sync_api import expect

from prodsim_core.catalog.money import money


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def test_a_pasted_list_is_matched_downloaded_and_kept_in_the_url(app, page):
    lines = f"{app.workspace.current.products['id'][3]}\nbluetooth speaker\nᚠᚢᚦ"
    page.goto(f"{app.url}/match?k=2")
    page.get_by_label("One product a line").fill(lines)
    page.get_by_role("button", name="Find matches").click()
    expect(page.get_by_text("1 to 3 of 3")).to_be_visible()
    page.reload()
    table = pd.read_csv(downloaded(page, "Download CSV"))
    expected = app.workspace.match(lines, k=2).table
    assert table["id"].dropna().tolist() == expected["id"].dropna().tolist()
    assert table["estimate"].equals(expected["estimate"])


def test_an_uploaded_catalog_gets_price_gaps_as_a_spreadsheet(app, page):
    page.goto(f"{app.url}/match?from=file&k=1")
    content = b"what;where;price\nbluetooth speaker;main hall;1000\nblack leggings;back room;1\n"
    page.locator("input[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_role("combobox", name="Which column holds the title?").click()
    page.get_by_role("option", name="what").click()
    expect(page.get_by_text("1 to 2 of 2")).to_be_visible()
    table = pd.read_excel(downloaded(page, "Download Excel"), engine="calamine")
    assert (table["price_gap"] > 0).tolist() == [True, False]


def test_doubtful_pairs_are_answered_by_keyboard_and_the_answers_outlive_the_file(app, page):
    titles = app.workspace.current.products["title"][:200]
    offers = pd.DataFrame({"title": [" ".join(title.split()[:-1]) or title for title in titles]})
    doubtful = len(app.workspace.match(offers).queue)
    file = {"name": "offers.csv", "mimeType": "text/csv", "buffer": offers.to_csv(index=False).encode()}
    page.goto(f"{app.url}/match?from=file&show=review")
    page.locator("input[type=file]").set_input_files(file)
    for key, answered in (("y", 1), ("n", 2), ("u", 1)):
        expect(page.get_by_role("region", name="Review")).to_be_visible()
        page.keyboard.press(key)
        expect(page.get_by_text(f"to review · {answered} answered")).to_be_visible()
    assert len(app.workspace.match(offers.iloc[::-1]).queue) < doubtful
    assert pd.read_csv(downloaded(page, "Download CSV"))["reason"].str.startswith("answered").any()


def test_explore_estimates_a_price_and_walks_to_a_comparable(app, page):
    estimate = app.workspace.prices.estimate(app.workspace.query("bluetooth speaker"))
    page.goto(f"{app.url}/explore?q=bluetooth+speaker")
    page.get_by_text("Estimate the price").click()
    panel = page.get_by_role("region", name="Price estimate")
    expect(panel.locator(".amount")).to_have_text(money(estimate.estimate, "$"))
    panel.locator("button.title").first.click()
    expect(page).to_have_url(re.compile(f"id={estimate.comparables['id'][0]}"))
    expect(panel).to_contain_text("its relistings are left out")
