import pandas as pd
import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module", autouse=True)
def slipped_prices(app):
    products = app.workspace.current.products.query("price > 0")[::60]
    slipped = products[["id", "title"]].assign(price=products["price"] * 100)
    copies = pd.DataFrame({"id": list("xyz"), "title": "Wexford WX-4471B oak rain barrel", "price": 90})
    app.workspace.update(pd.concat([slipped, copies]))


def test_an_accepted_finding_is_kept_and_downloads_as_a_correction(page, app):
    first = app.workspace.insights.odd_prices().table.iloc[0]
    page.goto(f"{app.url}/insights?list=prices")
    page.get_by_role("button", name="Accept", exact=True).first.click()
    expect(page.get_by_role("button", name="Undo")).to_have_count(1)

    page.goto(f"{app.url}/insights?list=prices&show=accepted")
    expect(page.locator("tr.accepted")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("button", name="This list").click()
    assert pd.read_csv(download.value.path())["id"].tolist() == [first["id"]]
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


def test_every_quick_click_is_delivered_once_and_in_order(page, app):
    page.goto(f"{app.url}/insights?list=duplicates")
    expect(page.get_by_role("button", name="Accept", exact=True).nth(7)).to_be_visible()
    clicked = page.locator("table").evaluate("""async (table) => {
        const root = table.getRootNode(), clicked = [];
        for (const [place, pause] of [0, 0, 5, 10, 20, 40, 80, 0].entries()) {
            const button = root.querySelectorAll("td.decision")[place].querySelector("button");
            clicked.push(button.dataset.value);
            button.click();
            if (pause) await new Promise((resolve) => setTimeout(resolve, pause));
        }
        return clicked;
    }""")
    expect(page.get_by_role("button", name="Undo")).to_have_count(8, timeout=20_000)
    table = app.workspace.insights.duplicates().table
    corrections = app.workspace.insights.corrections().query("field == 'duplicate_of'")
    assert corrections.merge(table, on="id")["finding"].unique().tolist() == clicked


def test_accept_follows_what_was_chosen_in_a_closed_group_and_a_split_can_be_undone(page, app):
    def merged():
        corrections = app.workspace.insights.corrections()
        return corrections[corrections["id"].isin(ids)][["id", "suggested"]].to_numpy().tolist()

    page.goto(f"{app.url}/insights?list=duplicates&sort=-listings")
    row = page.get_by_role("row").nth(1)
    row.get_by_role("button", name="Open").click()
    expect(row.get_by_role("button", name="Keep").nth(2)).to_be_visible()
    ids = row.get_by_role("button", name="Keep").evaluate_all("all => all.map((one) => one.dataset.value)")
    row.get_by_role("button", name="Keep").nth(1).click()
    row.get_by_role("button", name="Not the same").last.click()
    row.get_by_role("button", name="Close").click()
    expect(row.locator(".chip")).to_have_text(["Keep", "Not the same"])
    row.get_by_role("button", name="Accept").click()
    expect(page.locator("tr.split")).to_have_count(1)
    assert merged() == [[id, ids[1]] for id in ids[:-1] if id != ids[1]]
    page.locator("tr.split").get_by_role("button", name="Undo").click()
    expect(page.locator("tr.split")).to_have_count(0)
    assert app.workspace.insights.review().history.empty


def test_a_click_survives_a_redraw_between_press_and_release(page, app):
    page.goto(f"{app.url}/insights?list=prices")
    dismiss = page.get_by_role("button", name="Dismiss", exact=True)
    dismiss.nth(1).hover()
    page.mouse.down()
    dismiss.first.dispatch_event("click")
    page.wait_for_timeout(1500)
    page.mouse.up()
    expect(page.locator("tr.dismissed")).to_have_count(2, timeout=20_000)
