import pandas as pd
from playwright.sync_api import expect

from prodsim_core.maps.product_map import side_by_side

PAGE = "/map?m=cbow-avg&beside=cbow-wc&category="
LIT = """(chart, axis) => chart.data.filter(trace => trace.xaxis === axis)
    .flatMap(trace => (trace.selectedpoints ?? []).map(place => trace.customdata[place]))"""


def open_map(page, app):
    """The first map's points, with their places on the screen worked out from the stored coordinates."""
    page.goto(app.url + PAGE)
    expect(page.get_by_text("neighbours kept")).to_have_count(2)
    chart = page.locator(".map-chart")
    expect(chart).not_to_contain_text("first look")
    page.wait_for_selector(".map-chart[data-points]")
    frame = chart.locator(".nsewdrag[data-subplot=xy]").bounding_box()
    (left, right), (bottom, top) = chart.evaluate("c => [c.layout.xaxis.range, c.layout.yaxis.range]")
    points = app.workspace.maps.get(side_by_side(["cbow-avg", "cbow-wc"])[0]).points
    return frame, points.assign(
        across=frame["x"] + (points["x"] - left) / (right - left) * frame["width"],
        down=frame["y"] + (top - points["y"]) / (top - bottom) * frame["height"],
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
    assert sorted(page.locator(".map-chart").evaluate(LIT, "x2")) == sorted(inside["id"])

    page.keyboard.press("Escape")
    expect(page.get_by_text("Each dot is a product")).to_be_visible()
    page.wait_for_function("document.querySelector('.map-chart').data.every(t => !t.selectedpoints)")


def test_hover_click_and_search(page, app):
    _, points = open_map(page, app)
    gaps = [
        ((points[["across", "down"]] - point) ** 2).sum(axis=1).nsmallest(2).max()
        for point in points[["across", "down"]].to_numpy()
    ]
    loner = points.iloc[pd.Series(gaps).argmax()]
    spot = float(loner["across"]), float(loner["down"])
    page.mouse.move(*spot)
    expect(page.locator(".map-chart .hovertext")).to_contain_text(loner["title"][:30])
    page.mouse.click(*spot)
    expect(page.get_by_text("Nearest on this map", exact=True)).to_have_count(2)
    assert f"id={loner['id']}" in page.url

    page.get_by_label("Find on the map").fill(points["title"].iloc[0] + " new")
    expect(page.get_by_text("Placed among its nearest on this map")).to_have_count(2)
    expect(page.locator(".map-chart .shapelayer path").first).to_be_attached()
    page.locator("section[data-method=cbow-wc]").get_by_role("button", name="Explore").click()
    page.wait_for_url("**/explore?*m=cbow-wc*")
