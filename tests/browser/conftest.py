"""`page` is a fresh tab; `app` serves a copy of the small workspace to all the tests of one module."""

import os
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium, has_chromium, serving
from prodsim_core import Workspace

PATIENCE_MS = int(os.environ.get("PRODSIM_TEST_PATIENCE_MS", 60_000))
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    if not has_chromium() and not os.environ.get("CI"):
        pytest.skip("no browser: put chromium on the PATH, or run `python -m playwright install chromium`")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE_MS)
    tab = context.new_page()
    yield tab
    crashes = tab.get_by_test_id("stException").count()
    context.close()
    assert crashes == 0


@pytest.fixture(scope="module")
def app(built_folder, tmp_path_factory):
    folder = shutil.copytree(built_folder, tmp_path_factory.mktemp("app") / "workspace")
    with serving(folder) as server:
        yield SimpleNamespace(url=server.url, workspace=Workspace(folder), log=server.log)
