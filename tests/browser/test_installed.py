"""Installed from a git URL, which goes through a wheel, and run outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.browser import free_port, running

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not os.environ.get("CI"), reason="it installs the last commit: set CI=true to run it")
def test_the_demo_and_every_page_work(page, tmp_path, monkeypatch):
    target, port = tmp_path / "site", free_port()
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target]
    subprocess.run([*pip, f"git+{ROOT.as_uri()}"], check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(target))
    script = "from prodsim_core.runtime.resources import ASSETS; print(ASSETS)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).startswith(str(target))
    demo = [
        sys.executable,
        "-m",
        "prodsim_core.cli",
        "demo",
        "-w",
        "demo",
        "--no-browser",
        "--port",
        str(port),
    ]
    subprocess.run([*demo, "--build-only"], check=True)
    with running(demo, port) as server:
        for name in ("", *(path.stem for path in (ROOT / "pages").glob("*.py"))):
            page.goto(f"{server.url}/{name}")
            expect(page.get_by_test_id("stMain").get_by_role("heading").first).to_be_visible()
            expect(page.get_by_test_id("stException")).to_have_count(0)
        assert "Traceback" not in server.log.read_text()
