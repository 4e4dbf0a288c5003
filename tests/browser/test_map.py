import re

import pandas as pd
from playwright.sync_api import expect

from prodsim_core.maps.product_map import side_by_side

PAGE = "/map?m=cbow-avg&beside=cbow-wc&category="
DRAWN = ".map-chart[aria-busy=false][data-points]"
DOTS = """chart => ["x", "x2"].map(axis => chart.data
    .filter(trace => trace.xaxis === axis && trace.name !== "pin").flatMap(trace => trace.x).length)"""


def open_map(page, app):
    """The first map's products, with their places on the screen worked out from the stored coordinates."""
    page.goto(app.url + PAGE)
    expect(page.get_by_text("neighbours kept")).to_have_count(2)
    expect(page.locator(DRAWN)).not_to_contain_text("first look")
    frame = page.locator(".nsewdrag[data-subplot=xy]").bounding_box()
    shown = app.workspace.maps.get(side_by_side(["cbow-avg", "cbow-wc"])[0])
    x, y = shown.spots[:, shown.rows.argsort()]
    return frame, shown.table.assign(
        across=frame["x"] + x * frame["width"], down=frame["y"] + (1 - y) * frame["height"]
    )


def clear_line(pixels, near):
    """A whole pixel that no point lies on, so that rounding cannot decide what is inside."""
    return max(range(int(near) - 25, int(near) + 25), key=lambda line: (pixels - line).abs().min())


def test_a_lasso_returns_exactly_the_products_inside_it(page, app):
    frame, points = open_map(page, app)
    left, right = (clear_line(points["across"], frame["x"] + share * frame["width"]) for share in (0.2, 0.7))
    top, bottom = (clear_line(points["down"], frame["y"] + share * frame["height"]) for share in (0.2, 0.7))
    inside = points[points["across"].between(left, right) & points["down"].between(top, bottom)]
    assert inside["category"].nunique() > 5
    page.get_by_role("button", name="Select", exact=True).click()
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in (right, top), (right, bottom), (left, bottom):
        page.mouse.move(*corner)
        page.wait_for_timeout(150)
    page.mouse.up()

    expect(page.get_by_role("heading", name=f"{len(inside)} selected")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the selection").click()
    assert pd.read_csv(download.value.path(), dtype=str)["id"].tolist() == inside["id"].tolist()
    assert page.locator(DRAWN).evaluate(DOTS) == [len(inside)] * 2

    page.keyboard.press("Escape")
    expect(page.get_by_text("Each dot is a product")).to_be_visible()
    expect(page.locator(".map-chart image")).to_have_count(0)


def test_hover_click_zoom_and_search(page, app):
    _, points = open_map(page, app)
    gaps = [
        ((points[["across", "down"]] - point) ** 2).sum(axis=1).nsmallest(2).max()
        for point in points[["across", "down"]].to_numpy()
    ]
    loner = points.iloc[pd.Series(gaps).argmax()]
    spot = float(loner["across"]), float(loner["down"])
    page.mouse.move(*spot)
    expect(page.locator(".map-hover")).to_contain_text(loner["title"][:30])
    page.mouse.click(*spot)
    expect(page.get_by_text("Nearest on this map", exact=True)).to_have_count(2)
    assert f"id={loner['id']}" in page.url

    for _ in range(4):
        page.get_by_label("Zoom in").click()
    expect(page.locator(DRAWN).get_by_text(loner["title"][:20]).first).to_be_visible()
    assert 0 < min(counts := page.locator(DRAWN).evaluate(DOTS)) <= max(counts) < 60
    page.get_by_role("button", name="Whole map").click()
    expect(page.locator(DRAWN)).to_have_attribute("data-points", f"{len(points)} {len(points)}")
    page.mouse.move(*spot)
    page.mouse.wheel(0, -300)
    expect(page.locator(DRAWN)).not_to_have_attribute("data-points", re.compile(str(len(points))))

    page.get_by_label("Find on the map").fill(points["title"].iloc[0] + " new")
    expect(page.get_by_text("Placed among its nearest on this map")).to_have_count(2)
    expect(page.locator(".map-chart .js-line").first).to_be_attached()
    page.locator("section[data-method=cbow-wc]").get_by_role("button", name="Explore").click()
    page.wait_for_url("**/explore?*m=cbow-wc*")
