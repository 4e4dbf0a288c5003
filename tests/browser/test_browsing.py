"""Home, Explore and Compare."""

import re
import sqlite3
from contextlib import closing
from urllib.parse import parse_qs, urlencode, urlsplit

import pandas as pd
from playwright.sync_api import expect

from benchmarks.browser import free_port, serving
from prodsim_core import Filter, Rules


def titles(page, method=None):
    section = f"section[data-method='{method}']" if method else "section[data-method]"
    return page.locator(f"{section} button.title")


def expected(app, method, **query):
    return app.workspace.similar(methods=[method], **query).table["title"].tolist()


def test_a_deep_link_to_a_fresh_server_restores_the_view(app, page):
    outside = []
    page.on(
        "request",
        lambda request: request.url.removeprefix("blob:").startswith(app.url) or outside.append(request.url),
    )
    page.goto(f"{app.url}/explore?q=bluetooth+speaker&m=tfidf&k=5&max_price=60&view=table")
    wanted = expected(app, "tfidf", text="bluetooth speaker", k=5, filter=Filter(max_price=60))
    expect(titles(page)).to_have_text(wanted)
    expect(page.locator("section table")).to_be_visible()
    expect(page.get_by_role("link", name="Home")).to_be_visible()
    assert outside == []


def test_home_shows_the_catalog_and_opens_an_example(app, page):
    page.goto(app.url)
    expect(page.get_by_text("Generated data")).to_be_visible()
    expect(page.get_by_role("heading", name="The methods")).to_be_visible()
    page.get_by_text("misspelt").click()
    expect(page).to_have_url(re.compile("/compare"))
    expect(page.locator("section[data-method='word-embedding']")).to_contain_text("cannot answer")
    expect(titles(page, "concat-layer")).to_have_count(10)


def test_type_pick_walk_go_back_and_download(app, page):
    page.goto(f"{app.url}/explore")
    page.get_by_role("textbox", name="Product").press_sequentially("speak")
    suggestion = page.locator(".suggestions button").first
    picked = suggestion.get_attribute("data-value")
    suggestion.click()
    expect(titles(page)).to_have_text(expected(app, "hybrid", id=picked))
    neighbour = titles(page).nth(3).get_attribute("data-value")
    titles(page).nth(3).click()
    expect(page.locator(".query")).to_contain_text(f"id {neighbour}")
    page.go_back()
    expect(page.locator(".query")).to_contain_text(f"id {picked}")
    page.get_by_text("Why this match").first.click()
    expect(page.get_by_text("What each word added").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").first.click()
    assert pd.read_csv(download.value.path())["title"].tolist() == expected(app, "hybrid", id=picked)


def test_a_filter_reaches_the_url_and_the_results(app, page):
    product = app.workspace.current.products.query("brand != ''").iloc[0]
    page.goto(f"{app.url}/explore?id={product['id']}&m=cbow-wc")
    page.get_by_role("button", name="Filters").click()
    page.get_by_text("Another brand").click()
    wanted = expected(app, "cbow-wc", id=product["id"], filter=Filter(other_brand=True))
    expect(titles(page)).to_have_text(wanted)
    expect(page.get_by_text("Same category")).to_be_visible()
    page.reload()
    expect(titles(page)).to_have_text(wanted)
    page.get_by_test_id("stTopNavLink").filter(has_text="Compare").first.click()
    expect(page.locator("section[data-method]")).to_have_count(2)
    expect(page).to_have_url(re.compile(f"/compare.*id={product['id']}.*other_brand=1"))
    page.get_by_role("button", name="Clear", exact=True).click()
    expect(page).to_have_url(re.compile(f"id={product['id']}$"))


def test_a_typed_id_is_that_product_and_cannot_be_described(app, page):
    product_id = app.workspace.current.products["id"][5]
    page.goto(f"{app.url}/explore?q={product_id}")
    expect(titles(page)).to_have_text(expected(app, "hybrid", id=product_id))
    expect(page.get_by_role("button", name="Describe").first).to_be_disabled()
    page.get_by_role("button", name="Search titles for").click()
    expect(page.get_by_text("Results for")).to_be_visible()
    expect(page.locator(".suggestions button").first).to_contain_text(f"id {product_id}")


def test_rules_saved_in_explore_give_every_list(app, page):
    product_id = app.workspace.current.products.query("brand == ''")["id"].iloc[0]
    view = "m=concat-layer&w_category=0&collapse=1&k=5&other_brand=1&where=price>20&cap_by=brand&cap=1"
    page.goto(f"{app.url}/explore?id={product_id}&{view}")
    expect(page.get_by_text("The query has no brand")).to_be_visible()
    shown = titles(page).all_text_contents()
    page.get_by_role("button", name="Filters").click()
    page.get_by_role("tab", name="Saved rules").click()
    page.get_by_label("Save all that is on now as").fill("Shop front")
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url("**rules=Shop*")
    ranked = {"method": "concat-layer", "weights": {"category": 0}, "collapse": True, "k": 5}
    saved = Rules(other_brand=True, where="price>20", at_most={"brand": 1}, **ranked)
    assert app.workspace.rules.get("Shop front") == saved
    page.goto(f"{app.url}/lists?rules=Shop+front")
    page.get_by_role("button", name="Make the lists").click()
    expect(page.get_by_text("Never recommended:")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="A row a neighbour").click()
    own = pd.read_csv(download.value.path(), dtype=str).query("query_id == @product_id")
    assert app.workspace.current.products.set_index("id")["title"][own["id"]].tolist() == shown


def test_chosen_rules_fill_the_controls_and_saving_them_can_be_undone(app, page):
    saved, product_id = app.workspace.rules, app.workspace.current.products["id"][5]
    first, second = Rules(min_price=5), Rules(same_category=True, max_price=900, method="tfidf", k=4)
    saved.save("First", first)
    saved.save("Second", second)
    page.goto(f"{app.url}/explore?id={product_id}&rules=First&one_variant=1")
    page.get_by_role("button", name="Filters").click()
    page.get_by_role("tab", name="Saved rules").click()
    page.get_by_role("combobox", name="Use saved rules").fill("Second")
    page.get_by_role("option", name="Second").click()
    expect(titles(page)).to_have_text(expected(app, "tfidf", id=product_id, rules="Second"))
    page.get_by_role("tab", name="Products").click()
    page.get_by_text("Same category", exact=True).click()
    page.wait_for_url("**same_category=0*")
    page.get_by_label("Price up to").fill("")
    page.get_by_label("Price up to").press("Enter")
    expect(page.get_by_text("changed: no filter")).to_be_visible()
    page.get_by_role("tab", name="Saved rules").click()
    page.get_by_role("button", name="Save", exact=True).click()
    undo = page.get_by_role("button", name="Undo replacing “Second”")
    expect(undo).to_be_visible()
    assert (saved.get("First"), saved.get("Second")) == (first, Rules(method="tfidf", k=4))
    undo.click()
    expect(page.get_by_text("“Second”: max price 900; same category")).to_be_visible()
    assert saved.get("Second") == second


def test_a_described_product_is_found_by_its_category(app, page):
    page.goto(f"{app.url}/compare?q=speacker")
    page.get_by_role("button", name="Describe").click()
    category = next(path for path in app.workspace.current.facets.branches if path.endswith("Speakers"))
    page.get_by_role("combobox", name="Category").fill(category)
    page.get_by_role("option", name=category).first.click()
    wanted = expected(app, "concat-layer", text="speacker", fields={"category": category})
    expect(titles(page, "concat-layer")).to_have_text(wanted)
    expect(page.locator("section[data-method='word-embedding']")).to_contain_text("cannot answer")
    page.keyboard.press("Escape")
    page.get_by_role("textbox", name="Product").fill("speakers")
    expect(page).to_have_url(re.compile("q=speakers&f_category="))
    page.get_by_role("textbox", name="Product").fill("leggings")
    expect(page).to_have_url(re.compile("q=leggings$"))


def test_only_the_methods_that_mended_a_typo_say_so(app, page):
    page.goto(f"{app.url}/compare?q=speacker&m=hybrid&m=tfidf")
    expect(page.locator("section[data-method='hybrid']")).to_contain_text("Read as “speaker”")
    expect(page.locator(".line .title")).to_have_text("speacker")


def test_compare_marks_shared_products_and_sliders_re_rank(app, page):
    def ranked(product_id, **weights):
        return expected(app, "concat-layer", id=product_id, weights=weights)

    product_id = next(
        one for one in app.workspace.current.column("id") if ranked(one, category=0) != ranked(one)
    )
    page.goto(f"{app.url}/compare?id={product_id}")
    both = ["word-embedding", "concat-layer"]
    (overlap,) = app.workspace.similar(id=product_id, methods=both).overlaps
    expect(page.locator(".overlaps")).to_contain_text(f"{overlap.shared} of 10")
    expect(page.locator("li.shared")).to_have_count(2 * overlap.shared)
    page.get_by_text("Reweight the concatenated layer").click()
    page.get_by_role("slider", name="Category").press("Home")
    expect(titles(page, "concat-layer")).to_have_text(ranked(product_id, category=0))
    assert parse_qs(urlsplit(page.url).query)["w_category"] == ["0.0"]


def test_one_click_turns_a_wrong_ranking_into_a_triplet(app, page):
    product = app.workspace.current.products.iloc[7]
    page.goto(f"{app.url}/explore?id={product['id']}&m=tfidf")
    first, second = expected(app, "tfidf", id=product["id"])[:2]
    page.get_by_role("button", name="Closer than #1", exact=False).first.click()
    expect(page.get_by_test_id("stToast")).to_be_visible()
    triplets = app.workspace.labels.consensus()[["anchor", "positive", "negative", "stream"]]
    assert triplets.values.tolist() == [[product["title"], second, first, "correction"]]


def test_a_slow_click_is_not_sent_again_while_the_app_works_on_it(app, page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: frames.append(frame)))
    page.clock.install()
    page.goto(f"{app.url}/explore?id={app.workspace.current.products['id'][8]}&m=tfidf")
    page.get_by_role("button", name="Closer than #1").first.click()  # This one makes the label store.
    expect(page.get_by_test_id("stToast")).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    frames.clear()
    with closing(sqlite3.connect(app.workspace.folder / "labels.sqlite")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        page.get_by_role("button", name="Closer than #2").click()
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "running")
        page.clock.run_for(10_000)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stToast").first).to_be_visible()
    assert sum(b'"sender"' in frame for frame in frames) == 1


def test_a_broken_url_gives_a_message_or_the_default(app, page):
    nonsense = {"q": "speaker", "m": "nope", "k": "-4", "min_price": "nan", "brand": "?", "view": "3"}
    page.goto(f"{app.url}/explore?{urlencode(nonsense)}")
    expect(page.get_by_text("There is no brand '?'")).to_be_visible()
    expect(titles(page)).to_have_count(10)
    page.goto(f"{app.url}/compare?id=gone")
    expect(page.get_by_text("is not in the catalog any more")).to_be_visible()
    page.goto(f"{app.url}/lists?since=20200101-000000")
    expect(page.get_by_text("There is no build")).to_be_visible()


def test_a_tab_left_open_over_a_restart_goes_on(built_folder, page):
    port = free_port()
    with serving(built_folder, "--read-only", port=port) as server:
        page.goto(f"{server.url}/explore?q=speaker")
        expect(titles(page)).to_have_count(10)
    with serving(built_folder, "--read-only", port=port):
        expect(page.get_by_role("textbox", name="Product")).to_be_enabled()
        expect(page.locator("[data-test-connection-state=CONNECTED]")).to_have_count(1)
        neighbour = titles(page).nth(2).get_attribute("data-value")
        titles(page).nth(2).click()
        expect(page.locator(".query")).to_contain_text(f"id {neighbour}")
