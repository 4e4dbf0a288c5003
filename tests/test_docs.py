"""The manual's examples run, in page order: every Python block, and every `prodsim` line of a bash block."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from prodsim_core import Settings, Workspace

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield language, code
        else:
            lines = code.replace("\\\n", " ").splitlines()
            yield from ((language, line) for line in lines if line.startswith("prodsim "))


@pytest.mark.slow("the manual's examples")
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_examples_run(page, workspace, catalog_file, prodsim, monkeypatch):
    monkeypatch.chdir(workspace.folder.parent)
    shutil.copy(catalog_file, "catalog.csv")
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            ran = prodsim(*shlex.split(code, comments=True)[1:])
            assert ran.code == 0, f"{code}\n{ran.err}"


@pytest.mark.slow("the manual's examples")
def test_the_settings_file_builds(catalog, tmp_path):
    (written,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/methods.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "settings.toml").write_text(written)
    settings = Settings.from_toml(tmp_path / "settings.toml")
    Workspace(tmp_path / "shop").build(catalog.products[:100], methods=["concat-layer"], settings=settings)
    assert len(Workspace(tmp_path / "shop").similar("speaker", methods=["concat-layer"]).table)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
