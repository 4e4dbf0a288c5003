"""Sign-in, roles and read-only. `--url` says that the app is shared, while it still listens on loopback only."""

import re
import shutil
import sys

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.browser import free_port, running, serving
from prodsim_core.access.roster import Roster
from prodsim_core.runtime.resources import APP_FOLDER

PAGES = sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))
DOOR = "Open your personal invite link"
REMEMBERED = "document.cookie.includes('prodsim_invite')"


@pytest.fixture(scope="module")
def shared(built_folder, tmp_path_factory):
    folder = shutil.copytree(built_folder, tmp_path_factory.mktemp("shared") / "workspace")
    port = free_port()
    with serving(folder, "--url", f"http://127.0.0.1:{port}", port=port) as server:
        yield server, Roster(folder)


def visit_each(page, url, names):
    for name in names:
        page.goto(f"{url}/{name}?q=speaker")
        yield name


def test_every_page_asks_for_sign_in_from_the_first_request(shared, page):
    for _ in visit_each(page, shared[0].url, [*PAGES, ""]):
        expect(page.get_by_text(DOOR)).to_be_visible()
        expect(page.locator(".root")).to_have_count(0)


def test_the_first_lead_invites_a_labeler_and_revokes_them(shared, page, browser):
    server, _ = shared
    page.goto(re.search(r"first lead's link: (\S+)", server.log.read_text())[1])
    expect(page.get_by_text("Signed in as lead")).to_be_visible()
    assert "invite" not in page.url
    page.wait_for_function(REMEMBERED)
    page.goto(f"{server.url}/team")
    page.get_by_role("textbox", name="Name").fill("labeler-1")
    page.get_by_role("button", name="Make an invite link").click()
    link = page.get_by_test_id("stCode").inner_text().strip()
    with browser.new_context() as elsewhere:
        labeler = elsewhere.new_page()
        labeler.goto(link)
        expect(labeler.get_by_text(re.compile(r"Signed in as labeler.*\(labeler\)"))).to_be_visible()
        labeler.wait_for_function(REMEMBERED)
        for _ in visit_each(labeler, server.url, ["catalog", "campaign", "team"]):
            expect(labeler.get_by_text("This page is for leads")).to_be_visible()
        page.get_by_role("button", name="Revoke labeler-1").click()
        expect(page.get_by_role("button", name="Revoke labeler-1")).to_have_count(0)
        labeler.goto(link)
        expect(labeler.get_by_text(DOOR)).to_be_visible()


def test_a_viewer_browses_but_cannot_label_and_can_sign_out(shared, page):
    server, roster = shared
    token = roster.invite("viewer-1", "viewer")
    assert token not in roster.path.read_text()
    page.goto(f"{server.url}/explore?q=speaker&invite={token}")
    expect(page.locator("section button.title")).to_have_count(12)
    expect(page.locator(".correct")).to_have_count(0)
    page.wait_for_function(REMEMBERED)
    page.goto(f"{server.url}/label")
    expect(page.get_by_text("This page is for labelers")).to_be_visible()
    page.goto(server.url)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text(DOOR)).to_be_visible()
    page.wait_for_function(f"!{REMEMBERED}")


def test_read_only_writes_nothing_on_any_page(workspace, page):
    def files():
        return {path: path.stat().st_mtime_ns for path in workspace.folder.rglob("*")}

    before = files()
    with serving(workspace.folder, "--read-only") as server:
        for name in visit_each(page, server.url, PAGES):
            page.wait_for_selector("[data-test-script-state=notRunning] :is(h1, .root)")
            expect(page.get_by_test_id("stException")).to_have_count(0)
            if name in ("label", "catalog", "team"):
                expect(page.get_by_text("This app is read-only")).to_be_visible()
    assert files() == before


def test_streamlit_run_is_private_by_default_and_guarded_behind_a_proxy(workspace, page):
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(APP_FOLDER / "app.py"), f"--server.port={port}"]
    settings = {"PRODSIM_WORKSPACE": str(workspace.folder), "STREAMLIT_SERVER_HEADLESS": "true"}
    with running(command, port, settings) as server:
        listening = psutil.Process(server.process.pid).net_connections()
        assert {one.laddr.ip for one in listening if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        page.set_extra_http_headers({"X-Forwarded-For": "127.0.0.1"})
        page.goto(f"{server.url}/explore?q=speaker")
        expect(page.get_by_text(DOOR)).to_be_visible()
        page.set_extra_http_headers({})
        page.reload()
        expect(page.locator("section button.title")).to_have_count(12)
        assert "The first lead's link" in server.log.read_text()
