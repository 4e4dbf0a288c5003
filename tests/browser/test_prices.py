"""The Match page, and the price panel in Explore."""

import re

import pandas as pd
from playwright.sync_api import expect

from prodsim_core.catalog.cells.currencies import money


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def test_a_pasted_list_is_matched_downloaded_and_kept_in_the_url(app, page):
    lines = f"{app.workspace.current.products['id'][3]}\nbluetooth speaker\nᚠᚢᚦ"
    page.goto(f"{app.url}/match?k=2&estimates=1")
    page.get_by_label("One product a line").fill(lines)
    page.get_by_role("button", name="Find matches").click()
    expect(page.get_by_text("1 to 3 of 3")).to_be_visible()
    page.reload()
    table = pd.read_csv(downloaded(page, "Download CSV"))
    expected = app.workspace.match(lines, k=2, estimates=True).table
    assert table["id"].dropna().tolist() == expected["id"].dropna().tolist()
    assert table["estimate"].equals(expected["estimate"])


def test_an_uploaded_catalog_gets_price_gaps_as_a_spreadsheet(app, page):
    page.goto(f"{app.url}/match?from=file&k=1")
    products = app.workspace.current.products.query("price > 20")[:2]
    what, price = products["title"], products["price"] + [1, -1]
    content = (
        pd.DataFrame({"what": what, "where": what.array[::-1], "price": price}).to_csv(index=False).encode()
    )
    page.locator("input[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_role("combobox", name="Which column holds the title?").click()
    page.get_by_role("option", name="what").click()
    expect(page.get_by_text("1 to 2 of 2")).to_be_visible()
    table = pd.read_excel(downloaded(page, "Download Excel"), engine="calamine")
    assert table["price_gap"].tolist() == [1, -1]


def test_doubtful_pairs_are_answered_by_keyboard_and_the_answers_outlive_the_file(app, page):
    titles = app.workspace.current.products["title"][:60]
    offers = pd.DataFrame({"title": [" ".join(title.split()[:-1]) or title for title in titles]})
    file = {"name": "offers.csv", "mimeType": "text/csv", "buffer": offers.to_csv(index=False).encode()}
    page.goto(f"{app.url}/match?from=file&show=review")
    page.locator("input[type=file]").set_input_files(file)
    for key, answered in (("y", 1), ("n", 2), ("u", 1)):
        expect(page.get_by_role("region", name="Review")).to_be_visible()
        page.keyboard.press(key)
        expect(page.get_by_text(f"to review · {answered} answered")).to_be_visible()
    assert app.workspace.match(offers.iloc[::-1]).review.history["answer"].tolist() == ["same"]
    assert pd.read_csv(downloaded(page, "Download CSV"))["reason"].str.startswith("answered").any()

    page.get_by_role("link", name="Explore").click()
    page.wait_for_url("**/explore*")
    page.go_back()
    page.get_by_role("radio", name="All", exact=True).click()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("26 to 50 of 60")).to_be_attached()
    expect(page.get_by_role("columnheader", name="Their listing")).to_be_in_viewport()
    page.get_by_role("radio", name="Same", exact=True).click()
    expect(page.get_by_text(re.compile("^1 to "))).to_be_attached()
    assert set(pd.read_csv(downloaded(page, "Download CSV"))["decision"]) == {"same"}

    row = page.get_by_role("row").nth(2)
    ours = row.locator("td").nth(1).inner_text()
    row.get_by_role("button", name="Not the same").click()
    expect(row.get_by_role("button", name="Undo")).to_be_visible()
    assert row.locator("td").nth(1).inner_text() == ours
    page.get_by_role("radio", name="Answers").click()
    expect(page.get_by_text("1 to 2 of 2")).to_be_visible()
    page.get_by_role("button", name="Undo").first.click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("button", name="Undo")).to_have_count(2)


def test_explore_estimates_a_price_and_walks_to_a_comparable(app, page):
    estimate = app.workspace.prices.estimate(app.workspace.query("bluetooth speaker"))
    page.goto(f"{app.url}/explore?q=bluetooth+speaker")
    page.get_by_text("Estimate the price").click()
    panel = page.get_by_role("region", name="Price estimate")
    expect(panel.locator(".amount")).to_have_text(money(estimate.estimate, "$"))
    panel.locator("button.title").first.click()
    expect(page).to_have_url(re.compile(f"id={estimate.comparables['id'][0]}"))
    expect(panel).to_contain_text("its relistings are left out")
