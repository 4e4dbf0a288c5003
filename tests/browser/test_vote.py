from playwright.sync_api import expect

from prodsim_core.methods.registry import METHODS


def test_the_room_votes_blind_then_sees_names_and_tally_and_no_label_is_made(page, app):
    page.goto(f"{app.url}/vote")
    headings = page.locator(".panel h3")
    for played in (1, 2):
        expect(headings).to_have_text(["A", "B"])
        shown = page.locator(".showdown").inner_html() + page.locator(".vote").inner_html()
        assert not any(entry.label in shown or entry.name in shown for entry in METHODS.values())
        lists = page.locator(".panel ol").all_inner_texts()
        page.keyboard.press("b")
        page.keyboard.press("b")
        expect(headings.last).to_contain_text("B · ")
        winner = headings.last.inner_text().removeprefix("B · ")
        page.reload()
        expect(page.get_by_role("heading", name=f"The room chose B: {winner}")).to_be_visible()
        expect(page.locator(".tally li", has_text=winner).first).to_contain_text("won")
        assert page.locator(".panel ol").all_inner_texts() == lists and page.url.count("v=") == played
        page.keyboard.press("n")
    assert app.workspace.labels.revision() == ""
