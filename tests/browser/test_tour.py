from playwright.sync_api import expect

from prodsim_core.tour.slides import slides_of

OVERFLOW = "main => Math.max(main.scrollHeight - main.clientHeight, main.scrollWidth - main.clientWidth)"


def test_the_tour_prepares_itself_and_every_slide_fits_a_projector(page, app):
    page.goto(f"{app.url}/tour")
    opening = page.get_by_role("heading", name="Which products are alike?")
    opening.or_(page.get_by_role("alert")).wait_for(timeout=300_000)  # It draws six maps.
    expect(opening).to_be_visible(timeout=1)
    slides = slides_of(app.workspace.tour.prepared(), [])
    assert {slide.kind for slide in slides} == {"question", "showdown", "cases", "picture", "conclusion"}
    body = {"showdown": ".panels", "cases": ".rival", "picture": ".captions", "conclusion": ".board"}
    for number, slide in enumerate(slides[1:], start=2):
        page.keyboard.press("ArrowRight")
        expect(page.get_by_text(f"{number} / {len(slides)}", exact=True)).to_be_visible()
        expect(page.locator(body[slide.kind]).last).to_be_in_viewport(ratio=0.99)
        assert page.get_by_test_id("stMain").evaluate(OVERFLOW) <= 0, slide.heading
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert "How it was measured" in download.value.path().read_text(encoding="utf-8")


def test_a_saved_view_becomes_a_slide_that_can_be_named_and_removed(page, app):
    app.workspace.tour.prepare()
    page.goto(f"{app.url}/compare?q=wireless+speaker&m=tfidf&m=cbow-wc")
    page.get_by_role("button", name="Save for the tour").click()
    expect(page.get_by_text("It is now a slide")).to_be_visible()
    page.goto(f"{app.url}/tour?slide=999")
    expect(page.get_by_role("heading", name="The conclusion")).to_be_visible()
    page.keyboard.press("PageUp")
    expect(page.locator(".query")).to_have_text("wireless speaker")
    expect(page.locator(".panel h3")).to_have_text(["TF-IDF", "CBOW weighted"])
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Heading").fill("<b>Ours</b> $x$")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="<b>Ours</b> $x$")).to_be_visible()
    page.get_by_role("button", name="Remove from the tour").click()
    expect(page.get_by_role("heading", name="The conclusion")).to_be_visible()


def test_an_unwelcome_example_is_replaced_for_good(page, app):
    before = app.workspace.tour.prepare()
    for number, title in (1, before.question.anchor), (2, before.side_by_side.query.title):
        page.goto(f"{app.url}/tour?slide={number}")
        expect(page.get_by_text(title, exact=True)).to_be_visible()
        page.get_by_role("button", name="Another example").click()
        expect(page.get_by_text(title, exact=True)).to_have_count(0)
    after = app.workspace.tour.prepared()
    shown = {title for slide in slides_of(after, []) for title in slide.examples}
    assert shown and shown.isdisjoint([before.question.anchor, before.side_by_side.query.title])
