"""Which tests run, in what order, and what is prepared once for all of xdist's workers."""

import compileall
import gc
import os
import tempfile
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LEFT_OUT = "`python run.py test --all` adds "
THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that are marked slow")


def has_workers(config):
    return bool(getattr(config.option, "numprocesses", None)) and not hasattr(config, "workerinput")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow(what): left out by --quick, which then names `what`")
    if has_workers(config):
        # Each worker fills a core, so a library's further threads would only spin.
        os.environ |= dict.fromkeys(THREAD_COUNTS, "1")
        scratch = tempfile.TemporaryDirectory(prefix="prodsim-tests-", ignore_cleanup_errors=True)
        config.add_cleanup(scratch.cleanup)
        os.environ.setdefault("PRODSIM_TEST_WORKSPACE", scratch.name)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """While the workers collect, compile and build here what each of them would otherwise do for itself."""
    if not has_workers(session.config):
        return
    from prodsim_core.runtime.progress import silent
    from prodsim_core.workspace.demo import warm_up
    from tests.conftest import build_once, generated_catalog

    compileall.compile_dir(ROOT / "prodsim_core", quiet=2)
    warm_up(silent)
    build_once(generated_catalog(), Path(os.environ["PRODSIM_TEST_WORKSPACE"]))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The imported libraries stay to the end, so the garbage collector need not walk them again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker(pytest.mark.slow("the browser"))
        if "picture_model" in item.fixturenames:
            item.add_marker(pytest.mark.slow("pretrained models"))
        if config.option.quick and (mark := item.get_closest_marker("slow")):
            item.add_marker(pytest.mark.skip(LEFT_OUT + mark.args[0]), append=False)
    # The long files go first, so that no worker is left alone with one at the end.
    first = {"browser": 0, "tests": 0, "workspace": 1, "methods": 1}
    items.sort(key=lambda item: first.get(item.path.parent.name, 2))


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"Not run: {count}. {reason.removeprefix('Skipped: ')}", yellow=True)
