"""Sign-in, roles and read-only. `--url` says that the app is shared, while it still listens on loopback only."""

import os
import re
import shutil
import sys
from codecs import BOM_UTF8
from contextlib import closing
from http.client import HTTPConnection

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.browser import free_port, running, serving
from prodsim_core.access.roster import Roster
from prodsim_core.runtime.resources import APP_FOLDER
from tests.browser.provider import provider

PAGES = sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))
STREAMLIT_RUN = [
    sys.executable,
    "-m",
    "streamlit",
    "run",
    str(APP_FOLDER / "app.py"),
    "--server.headless=true",
]
DOOR = "Open your personal invite link"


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
    refused = []
    page.on("response", lambda response: response.status == 403 and refused.append(response.url))
    for _ in visit_each(page, shared[0].url, [*PAGES, ""]):
        expect(page.get_by_text(DOOR)).to_be_visible()
        expect(page.locator(".root")).to_have_count(0)
    assert not refused


def test_the_first_lead_invites_a_labeler_and_revokes_them(shared, page, browser):
    server, roster = shared
    page.goto(re.search(r"first lead's link: (\S+)", server.log.read_text())[1])
    expect(page.get_by_text("Signed in as lead")).to_be_visible()
    assert "invite" not in page.url
    page.goto(f"{server.url}/team")
    page.get_by_role("textbox", name="Name").fill("labeler-1")
    page.get_by_role("button", name="Make an invite link").click()
    link = page.get_by_test_id("stCode").inner_text().strip()
    with browser.new_context() as elsewhere:
        labeler = elsewhere.new_page()
        labeler.goto(link)
        expect(labeler.get_by_text(re.compile(r"Signed in as labeler.*\(labeler\)"))).to_be_visible()
        for _ in visit_each(labeler, server.url, ["catalog", "campaign", "team"]):
            expect(labeler.get_by_text("This page is for leads")).to_be_visible()
        page.get_by_label("Role of labeler-1").get_by_role("button", name="lead").click()
        expect(page.get_by_label("Role of labeler-1").get_by_role("button", pressed=True)).to_have_text(
            "lead"
        )
        assert roster.by_invite(link.partition("=")[2]).role == "lead"
        page.get_by_role("button", name="Revoke labeler-1").click()
        expect(page.get_by_text("Shut them out?")).to_be_visible()
        assert roster.by_address("labeler-1")
        page.get_by_role("button", name="Yes, revoke").click()
        expect(page.get_by_label("Role of labeler-1")).to_have_count(0)
        labeler.goto(link)
        expect(labeler.get_by_text(DOOR)).to_be_visible()


def test_a_viewer_browses_but_cannot_label(shared, page):
    server, roster = shared
    token = roster.invite("viewer-1", "viewer")
    assert token not in roster.path.read_text()
    page.goto(f"{server.url}/explore?q=speaker&invite={token}")
    expect(page.locator("section button.title")).to_have_count(10)
    expect(page.locator(".correct")).to_have_count(0)
    page.goto(f"{server.url}/label")
    expect(page.get_by_text("This page is for labelers")).to_be_visible()


def test_signing_out_ends_every_tab_of_that_browser_alone(shared, page, browser):
    server, roster = shared
    link = f"{server.url}/?invite={roster.invite('viewer-2', 'viewer')}"
    page.goto(link)
    expect(page.get_by_text("Signed in as viewer")).to_be_visible()
    assert "prodsim_invite" not in page.evaluate("document.cookie")
    tab = page.context.new_page()
    tab.goto(f"{server.url}/explore?q=speaker")
    expect(tab.locator("section button.title")).to_have_count(10)
    with browser.new_context() as elsewhere:
        elsewhere.request.get(link)
        page.get_by_role("button", name="Sign out").click()
        for each in (page, tab):
            expect(each.get_by_text(DOOR)).to_be_visible()
        assert not [cookie for cookie in page.context.cookies() if "prodsim" in cookie["name"]]
        assert elsewhere.request.get(f"{server.url}/_stcore/metrics").ok
    page.goto(link)
    expect(page.get_by_text("Signed in as viewer")).to_be_visible()


def test_a_lead_stays_a_lead_on_someone_elses_link(shared, page):
    server, roster = shared
    page.request.get(f"{server.url}/?invite={roster.invite('lead-2', 'lead')}")
    token = roster.invite("labeler-2", "labeler")
    page.goto(f"{server.url}/team?invite={token}")
    expect(page.get_by_text("You are still signed in as lead")).to_be_visible()
    assert "prodsim_invite" not in page.evaluate("document.cookie") and roster.by_invite(token)
    page.get_by_role("button", name="New link for labeler-2").click()
    page.get_by_role("button", name="Yes, make a new link").click()
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name="Copy the link").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert roster.by_invite(copied.partition("=")[2]).name == "labeler-2" and not roster.by_invite(token)


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").first.click()
    return download.value


def test_only_members_download_and_a_revoked_tab_ends_at_its_next_click(shared, page):
    server, roster = shared
    page.goto(f"{server.url}/explore?q=speaker&invite={roster.invite('viewer-3', 'viewer')}")
    address = downloaded(page).url
    assert page.request.get(address).headers["cache-control"] == "no-store"
    assert page.request.get(address).ok and httpx.get(address, trust_env=False).status_code == 403
    thumbnail = f"{server.url}/thumbnails/{'0' * 32}.jpg"
    assert (
        page.request.get(thumbnail).status == 404 and httpx.get(thumbnail, trust_env=False).status_code == 403
    )
    roster.revoke("viewer-3")
    assert page.request.get(address).status == 403
    page.locator("section button.title").first.click()
    expect(page.get_by_text(DOOR)).to_be_visible()


def test_an_upload_is_refused_before_it_is_read_unless_its_sender_may_send_it(shared):
    server, roster = shared

    def answer(role, megabytes):
        token = roster.invite(f"sender-{role}-{megabytes}", role) if role else ""
        cookie = f"prodsim_invite_{server.url.rpartition(':')[2]}={token}"
        with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=30)) as connection:
            headers = {"Content-Length": str(megabytes * 2**20), "Cookie": cookie}
            connection.request("PUT", "/_stcore/upload_file/session/file", headers=headers)
            return connection.getresponse().read().decode()

    assert answer(None, 1) == "Sign in first."
    assert "Only a lead" in answer("viewer", 600)
    # These two get as far as Streamlit's own check.
    assert "XSRF" in answer("viewer", 1) and "XSRF" in answer("lead", 600)


def test_the_manuals_nginx_block_carries_sign_in_pages_uploads_and_downloads(workspace, page, tmp_path):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if nginx is None and not os.environ.get("CI"):
        pytest.skip("no proxy: install nginx")
    port, front = free_port(), free_port()
    manual = (APP_FOLDER / "docs" / "sharing.md").read_text(encoding="utf-8")
    block = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1].replace("8501", str(port))
    scratch = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{front}; {block} }} }}"
    )
    public = f"http://shop.localhost:{front}"
    token = Roster(workspace.folder).invite("viewer-1", "viewer")
    with (
        serving(workspace.folder, "--url", public, port=port),
        running([nginx, "-p", str(tmp_path), "-c", "nginx.conf", "-e", "stderr"], front),
    ):
        page.goto(f"{public}/match?from=file&invite={token}")
        title = workspace.current.column("title")[0]
        file = {"name": "list.csv", "mimeType": "text/csv", "buffer": f'title\n"{title} café"\n'.encode()}
        page.locator("input[type=file]").set_input_files(file)
        content = downloaded(page).path().read_bytes()
        assert content.startswith(BOM_UTF8) and "café".encode() in content
        assert page.url.startswith(public)


def test_oidc_from_the_door_to_signing_out(workspace, page, tmp_path):
    Roster(workspace.folder).invite("lead@example.com", "lead")
    address = {"email": "lead@example.com"}
    users = {"unproven": address, "proven": address | {"email_verified": True}}
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with provider(users) as metadata:
        (tmp_path / "secrets.toml").write_text(
            f'[auth]\nredirect_uri = "{url}/oauth2callback"\ncookie_secret = "{"s" * 32}"\n'
            'client_id = "prodsim"\nclient_secret = "secret"\n'
            f'server_metadata_url = "{metadata}"'
        )
        command = [*STREAMLIT_RUN, f"--server.port={port}", f"--secrets.files={tmp_path / 'secrets.toml'}"]
        with running(command, port, {"PRODSIM_WORKSPACE": str(workspace.folder), "PRODSIM_URL": url}):

            def sign_in(user):
                page.context.clear_cookies()
                page.goto(url)
                page.get_by_role("button", name="Sign in").click()
                page.get_by_role("link", name=user, exact=True).click()

            sign_in("unproven")
            expect(page.get_by_text("has not confirmed")).to_be_visible()
            assert page.request.get(f"{url}/_stcore/metrics").status == 403
            sign_in("proven")
            expect(page.get_by_text("Signed in as lead")).to_be_visible()
            tab = page.context.new_page()
            tab.goto(f"{url}/explore?q=speaker")
            address = downloaded(tab).url
            assert page.request.get(address).ok
            page.get_by_role("button", name="Sign out").click()
            expect(page.get_by_role("button", name="Sign in")).to_be_visible()
            assert page.request.get(address).status == 403
            expect(tab.get_by_role("button", name="Sign in")).to_be_visible()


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
    settings = {"PRODSIM_WORKSPACE": str(workspace.folder)}
    with running([*STREAMLIT_RUN, f"--server.port={port}"], port, settings) as server:
        listening = psutil.Process(server.process.pid).net_connections()
        assert {one.laddr.ip for one in listening if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        page.set_extra_http_headers({"X-Forwarded-For": "127.0.0.1"})
        page.goto(f"{server.url}/explore?q=speaker")
        expect(page.get_by_text(DOOR)).to_be_visible()
        page.set_extra_http_headers({})
        page.reload()
        expect(page.locator("section button.title")).to_have_count(10)
        assert "The first lead's link" in server.log.read_text()
