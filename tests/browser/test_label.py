import re

import pytest
from playwright.sync_api import expect

from benchmarks.browser import free_port, serving
from prodsim_core.access.roster import Roster
from prodsim_core.labels.campaigns import Plan
from tests.judges.conftest import chat_server  # noqa: F401


@pytest.fixture
def store(app):
    (app.workspace.folder / "labels.sqlite").unlink(missing_ok=True)
    return app.workspace.labels


def press(page, key):
    """Gives the task that the key was pressed on, once another one shows."""
    desk = page.locator(".desk")
    task = desk.get_attribute("data-task")
    page.keyboard.press(key)
    expect(desk).not_to_have_attribute("data-task", task)
    return task


def leaderboard(page, app):
    tab = page.context.new_page()
    tab.goto(f"{app.url}/evaluate?on=labels")
    text = tab.locator(".board tbody").inner_text()
    tab.close()
    return text


def test_label_by_keyboard_undo_refresh_and_see_the_leaderboard_move(page, app, store):
    page.goto(f"{app.url}/label")
    page.get_by_label("Your name").fill("labeler-1")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Start labelling").press("Enter")
    for number in range(1, Plan().practice + 1):
        expect(page.get_by_text(f"Practice {number} of")).to_be_visible()
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".feedback")).to_contain_text("one is closer")
        press(page, "Enter")

    desk = page.locator(".desk")
    assert not re.search("hybrid|tfidf|cbow|representative|derived", desk.inner_html())
    for key in ("ArrowLeft", "ArrowRight", "1", "2"):
        press(page, key)
    sides = page.locator(".candidate").all_inner_texts()
    regretted = press(page, "n")
    press(page, "u")
    page.reload()
    expect(desk).to_have_attribute("data-task", regretted)
    expect(page.locator(".own-count")).to_have_text("4")
    assert page.locator(".candidate").all_inner_texts() == sides
    assert set(store.consensus()["verdict"]) == {"closer"}

    before = leaderboard(page, app)
    for key in ("ArrowLeft", "s", "e", "ArrowRight", "ArrowLeft", "ArrowLeft"):
        press(page, key)
    assert leaderboard(page, app) != before

    # A held key repeats; only its first stroke may answer.
    page.keyboard.down("ArrowLeft")
    expect(page.locator(".own-count")).to_have_text("10")
    for _ in range(5):
        page.keyboard.down("ArrowLeft")
    page.keyboard.up("ArrowLeft")
    page.keyboard.press("h")
    expect(page.locator(".rows li")).to_have_count(10)
    page.locator(".rows li").first.get_by_role("button", name="Bad listing").click()
    expect(page.locator(".rows li").first.locator(".chosen")).to_have_text("Bad listing")
    assert store.history("labeler-1").latest(1)[0].answer == "bad"


def test_compose_by_keyboard_and_correct_a_ranking(page, app, store):
    products = app.workspace.current.take([0, 100, 200])
    page.goto(f"{app.url}/label?labeler=labeler-1&mode=compose")
    for place, product in enumerate(products.itertuples()):
        page.get_by_label("Search the catalog").fill(product.id)
        expect(page.locator(".result").first).to_contain_text(product.title)
        page.keyboard.press("Tab")
        page.keyboard.press("1")
        expect(page.locator(".slot").nth(place)).to_contain_text(product.title)
        expect(page.get_by_label("Search the catalog")).to_have_value("")
    expect(page.get_by_text(re.compile("No shared word|Shared words"))).to_be_visible()
    page.keyboard.press("s")
    expect(page.get_by_text("Saved.")).to_be_visible()

    page.goto(f"{app.url}/explore?id={products['id'][0]}")
    page.get_by_role("button", name="Closer than #1").first.click()
    expect(page.get_by_text("Saved as")).to_be_visible()
    composed, corrected = store.consensus().itertuples()
    assert [composed.anchor_id, composed.positive_id, composed.negative_id] == products["id"].tolist()
    assert [corrected.negative_id, corrected.positive_id] == app.workspace.similar(
        id=composed.anchor_id, k=2
    ).table["id"].tolist()
    assert (composed.stream, corrected.stream) == ("composed", "correction")


def test_a_lead_plans_settles_excludes_freezes_and_exports(page, app, store):
    hostile = "<img src=x> ![a](b) $x$"
    page.goto(f"{app.url}/campaign")
    page.get_by_label("Name", exact=True).fill(hostile)
    page.get_by_role("button", name="Start the campaign").click()
    expect(page.get_by_text("Nobody has answered yet")).to_be_visible()
    campaign = store.change_campaign(hostile, Plan(target=1, overlap_share=1, practice=0, gold_share=0))
    for name, button in ((hostile, "left"), ("labeler-2", "neither")):
        desk = store.desk(campaign, name)
        desk.answer(store.next_task(desk, app.workspace.current).id, button)

    page.get_by_role("button", name="Conflicts").click()
    expect(page.get_by_text("1 to settle")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    page.get_by_role("button", name="Progress").click()
    page.locator(".people tr", has_text=hostile).get_by_role("button", name="Exclude").click()
    expect(page.locator(".excluded")).to_contain_text(hostile)

    page.get_by_role("button", name="Test sets and files").click()
    page.get_by_label("Name of the test set").fill("Friday")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name=re.compile("Friday"))).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Raw answers, complete").click()
    upload = {"name": "answers.csv", "mimeType": "text/csv", "buffer": download.value.path().read_bytes()}
    page.locator("input[type=file]").set_input_files(upload)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Added 0 labels. Already there: 2.")).to_be_visible()
    assert store.consensus(test_set="Friday")["verdict"].tolist() == ["closer"]


def test_a_signed_in_person_is_the_labeler_whatever_the_url_says(page, workspace):
    campaign = workspace.labels.start_campaign("Spring", Plan(practice=0))
    port = free_port()
    with serving(workspace.folder, "--url", f"http://127.0.0.1:{port}", port=port) as server:
        token = Roster(workspace.folder).invite("labeler-1", "labeler")
        page.goto(f"{server.url}/label?labeler=lead&invite={token}")
        press(page, "ArrowLeft")
        expect(page.get_by_role("button", name="Change")).to_have_count(0)
        page.context.clear_cookies()
        page.goto(
            f"{server.url}/campaign?view=model&invite={Roster(workspace.folder).invite('lead-2', 'lead')}"
        )
        expect(page.get_by_text("Whoever runs this app can offer a language model")).to_be_visible()
    assert workspace.labels.oversight(campaign).quality().people["labeler"].tolist() == ["labeler-1"]


def test_quick_undos_take_back_the_last_answers(page, app, store):
    store.start_campaign("Spring", Plan(practice=0, gold_share=0))
    page.goto(f"{app.url}/label?labeler=labeler-1")
    answered = [press(page, "ArrowLeft") for _ in range(3)]
    store.start_campaign("Summer")
    page.reload()
    expect(page.locator(".own-count")).to_have_text("3")
    for key in ("ArrowDown", "ArrowRight", "u", "u"):
        page.keyboard.press(key)
    expect(page.locator(".desk")).to_have_attribute("data-task", answered[2])
    expect(page.locator(".notice")).to_contain_text("Took back your answer “Left”")
    assert store.consensus()["task"].astype("str").tolist() == answered[:2]

    for name in ("Summer", "Spring"):
        page.get_by_role("button", name=name).click()
        expect(page.locator(".desk")).to_contain_text(f"{name}:")
    assert press(page, "ArrowLeft") == answered[2]


def test_a_campaign_asks_whether_two_listings_are_the_same(page, app, store):
    page.goto(f"{app.url}/campaign")
    page.get_by_text("Same product?").click()
    expect(page.get_by_label("Target, in pairs")).to_be_visible()
    page.get_by_label("Practice tasks").fill("0")
    page.get_by_role("button", name="Start the campaign").dblclick(delay=30)
    expect(page.get_by_text("Nobody has answered yet")).to_be_visible()
    expect(page.get_by_text("Choose another name")).to_have_count(0)
    page.goto(f"{app.url}/label?labeler=labeler-1")
    for key in "ynm":
        press(page, key)
    assert [task.answer for task in store.history("labeler-1").latest(3)] == ["unsure", "different", "same"]


def test_an_older_plan_form_keeps_a_colleagues_changes(page, app, store):
    store.start_campaign("Spring")
    page.goto(f"{app.url}/campaign?view=plan")
    page.get_by_label("Practice tasks").fill("2")
    store.change_campaign("Spring", Plan(guidelines="Newer."), is_open=False)
    page.get_by_role("button", name="Save the plan").click()
    expect(page.get_by_label("Guidelines")).to_have_value("Newer.")
    assert (store.campaign("Spring").plan.practice, store.campaign("Spring").is_open) == (2, False)


def test_a_lead_has_a_model_rate_searches_and_is_led_to_its_verdict(page, app, store, chat_server):  # noqa: F811
    chat_server.reply = lambda request: "Good."
    store.start_campaign("Search", Plan(kind="rating", queries="speaker"))
    page.goto(f"{app.url}/campaign?view=model")
    page.get_by_label("Server").fill(chat_server.url)
    page.get_by_label("Model", exact=True).fill("tiny")
    expect(page.get_by_text("Up to 200 questions go to tiny")).to_be_visible()
    assert not chat_server.requests
    page.get_by_role("button", name="Ask the model").click()
    page.get_by_text("See which method is best").click()
    expect(page.get_by_text("No conclusion: only the model tiny has answered")).to_be_visible()
    expect(page.get_by_role("columnheader", name="nDCG@10").first).to_be_visible()
