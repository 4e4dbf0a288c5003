import pandas as pd
from playwright.sync_api import expect

from prodsim_core.labels.tasks.content import ROLES


def test_a_lead_goes_from_derived_triplets_to_the_mistakes_of_one_category(page, app):
    page.goto(f"{app.url}/evaluate")
    expect(page.get_by_text("Derived, not labelled")).to_be_visible()
    expect(page.locator("tr[data-method]")).to_have_count(len(app.workspace.current.methods))
    expect(page.get_by_text("Hybrid learnt from the catalog's categories")).to_be_visible()
    page.get_by_text("By category", exact=True).click()
    page.locator("button[data-value^='tfidf ']").first.click()
    expect(page.get_by_text("TF-IDF gets")).to_be_visible()
    page.reload()
    expect(page.get_by_text("TF-IDF gets")).to_be_visible()
    assert "in=" in page.url


def test_an_uploaded_file_is_scored_and_its_titles_stay_text(page, app, tmp_path):
    hostile = "<img src=x onerror=alert(1)> ![a](b.png) $x$"
    pd.DataFrame([(hostile, "lamp", "lamp")], columns=ROLES).to_csv(tmp_path / "mine.csv", index=False)
    page.goto(f"{app.url}/evaluate?on=file&view=mistakes")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(page.get_by_text("Measured on 1 triplet in mine.csv")).to_be_visible()
    expect(page.get_by_role("button", name=hostile)).to_be_visible()


def test_the_experiment_runs_in_the_background_and_shows_a_table_and_a_chart(page, app):
    page.goto(f"{app.url}/evaluate?on=derived&view=experiment")
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_text("of 6 pairings")).to_be_visible()
    expect(page.locator(".scatterlayer .trace")).to_have_count(4)


def test_the_tune_button_shows_before_and_after(page, app):
    products = (
        app.workspace.current.products.query("brand != ''").drop_duplicates("title").sort_values("brand")
    )
    titles = products["title"].to_numpy()
    rows = [(titles[at], titles[at + 1], titles[(at + 200) % len(titles)]) for at in range(0, 360, 3)]
    app.workspace.labels.import_file(pd.DataFrame(rows, columns=ROLES).assign(stream="representative"))
    page.goto(f"{app.url}/evaluate?view=tune")
    page.get_by_role("button", name="Tune on the team's 120 triplets").click()
    expect(page.get_by_text("none of whose products it saw")).to_be_visible()
    page.get_by_text("Leaderboard", exact=True).click()
    expect(page.locator("tr[data-method=tuned]")).to_contain_text("on ")
    page.get_by_text("By category", exact=True).click()
    expect(page.locator("td.heat small").first).to_contain_text("of")
    expect(page.locator("td.best small")).to_have_count(0)
