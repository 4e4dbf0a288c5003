"""The script that reports clicks and keys, called in the orders in which Streamlit calls it."""

import pytest
from playwright.sync_api import expect

from prodsim_core.runtime.resources import ASSETS


@pytest.fixture
def shown(page):
    """`show(text)` draws a button and gives that drawing's cleanup. `sent` has the last message's actions."""
    page.set_content("<main><div class='root'></div></main>")
    page.evaluate(
        """async (script) => {
          const module = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
          window.sent = [];
          window.show = (text) => module.default({
            data: { html: `<button data-action="${text}" data-key="k">${text}</button>`, confirmed: {} },
            parentElement: document.querySelector("main"),
            setTriggerValue: (_, message) => (window.sent = message.actions.map((each) => each.action)),
          });
        }""",
        (ASSETS / "scripts" / "actions.js").read_text(encoding="utf-8"),
    )
    return page


def test_the_late_cleanup_of_an_overtaken_drawing_loses_no_click(shown):
    shown.evaluate("() => { window.cleanUp = show('first'); }")
    shown.get_by_role("button").hover()
    shown.mouse.down()
    shown.evaluate("() => { show('second'); cleanUp(); }")
    shown.mouse.up()
    expect(shown.get_by_role("button")).to_have_text("second", timeout=5000)
    assert shown.evaluate("sent") == ["first"]


def test_an_element_that_left_the_page_takes_no_keys(shown):
    shown.evaluate(
        "() => { const cleanUp = show('first'); document.querySelector('main').remove(); cleanUp(); }"
    )
    shown.keyboard.press("k")
    assert shown.evaluate("sent") == []
