from playwright.sync_api import expect

from prodsim_core import Workspace
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import as_products
from prodsim_core.tour.scenes import Showdown

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(2)</script>",
    "![a](pixel.png) $x$ =cmd()",
    "'; DROP TABLE labels; -- <!--",
]


def test_the_report_opens_offline_and_titles_stay_text(page, prodsim, catalog, tmp_path):
    products = (
        catalog.products.sort_values("category").head(240)[["id", "title", "category"]].reset_index(drop=True)
    )
    products["title"] = [f"{HOSTILE[row % 4]} {title}" for row, title in enumerate(products["title"])]
    products["category"] = "<b onmouseover=alert(3)>" + products["category"]
    workspace = Workspace(tmp_path / "workspace")
    workspace.build(Catalog(as_products(products), name=HOSTILE[1]), methods=["tfidf", "cbow-wc"])
    for text in HOSTILE:
        workspace.views.save("explore", {"q": [text]}, Showdown.of(workspace.similar(text), ""))
    report = tmp_path / "report.html"
    assert prodsim("report", "-w", workspace.folder, "--out", report).code == 0

    requests, trouble = [], []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.goto(report.as_uri())
    expect(page.locator("#conclusion h2")).to_have_text(workspace.evaluate().conclusion)
    expect(page.locator("tr[data-method]")).to_have_count(2)
    for text in HOSTILE:
        expect(page.get_by_text(text, exact=True)).to_be_visible()
    page.locator(".map").first.scroll_into_view_if_needed()
    page.locator(".map .point").first.hover(force=True)
    hover = page.locator(".hovertext").text_content()
    assert any(hover.startswith(text) for text in HOSTILE), hover
    assert page.locator("body img, [onmouseover]").count() == 0
    assert requests == [report.as_uri()] and trouble == []
