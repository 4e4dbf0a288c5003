import pandas as pd
from playwright.sync_api import expect


def test_an_accepted_finding_is_kept_and_downloads_as_a_correction(page, app):
    first = app.workspace.insights.odd_prices().table.iloc[0]
    page.goto(f"{app.url}/insights?list=prices")
    page.get_by_role("button", name="Accept", exact=True).first.click()
    expect(page.get_by_role("button", name="Undo")).to_have_count(1)

    page.goto(f"{app.url}/insights?list=prices&show=accepted")
    expect(page.locator("tr.accepted")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("button", name="Corrections (1)").click()
    assert pd.read_csv(download.value.path())[["id", "field"]].to_numpy().tolist() == [[first["id"], "price"]]


def test_disagreements_sort_and_open_in_compare(page, app):
    page.goto(f"{app.url}/insights?list=disagreement&first=tfidf&second=cbow-wc")
    expect(page.locator(".histogram li")).to_have_count(11)
    page.get_by_role("button", name="Shared").click()
    expect(page.locator("th[aria-sort=descending]")).to_be_visible()
    most = app.workspace.insights.disagreement("tfidf", "cbow-wc").products["shared"].max()
    expect(page.locator("td.number").first).to_have_text(f"{most} of 10")
    page.locator("td .title").first.click()
    expect(page.get_by_text(f"share {most} of 10")).to_be_visible()
    assert "/compare" in page.url
