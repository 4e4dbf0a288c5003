"""Installs prodsim into .venv, then opens the demo. `python run.py test [--all]` runs the tests instead."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def python(*arguments: str, timeout: float | None = None) -> bool:
    try:
        return subprocess.run([PYTHON, *arguments], cwd=ROOT, timeout=timeout).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def pinned(package: str, requirements: str) -> str:
    lines = (ROOT / requirements).read_text(encoding="utf-8").splitlines()
    return next(line.partition(";")[0] for line in lines if line.startswith(f"{package}=="))


def install_torch_for_the_cpu() -> None:
    """On Linux the usual wheel brings several GB of CUDA. A package source that the user has set is respected."""
    own_source = {"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"} & set(os.environ)
    if sys.platform != "linux" or shutil.which("nvidia-smi") or own_source:
        return
    torch = pinned("torch", "requirements.txt")
    python("-m", "pip", "install", "--quiet", pinned("uv", "requirements-dev.txt"))
    if not python(
        "-m", "uv", "pip", "install", "--python", str(PYTHON), "--torch-backend", "cpu", "--no-deps", torch
    ):
        print("PyTorch's CPU build could not be fetched, so the larger one with CUDA is installed.")


def install(requirements: str, *more: str) -> None:
    stamp = VENV / f"installed-{requirements}"
    wanted = (ROOT / requirements).read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
        install_torch_for_the_cpu()
    if not python("-m", "pip", "install", "--requirement", requirements, *more):
        sys.exit("The installation failed. The lines above say why.")
    if "--editable" in more:
        python("-m", "prodsim_core.cli", "warm-up")
    stamp.write_bytes(wanted)


def fetch_a_browser() -> None:
    has_one = "from benchmarks.browser import has_chromium; raise SystemExit(not has_chromium())"
    if not python("-c", has_one):
        python("-m", "playwright", "install", "chromium", timeout=300)


def run_tests(*arguments: str) -> bool:
    if "--all" in arguments:
        fetch_a_browser()
        chosen = [argument for argument in arguments if argument != "--all"]
    else:
        chosen = ["--quick", *arguments]
    return python(
        "-m", "pytest", "--numprocesses", "2", "--dist", "loadfile", "--no-loadscope-reorder", *chosen
    )


def main(task: str = "demo", *arguments: str) -> None:
    if task not in ("demo", "test", "install"):
        sys.exit("Run `python run.py`, `python run.py test [--all]` or `python run.py install`.")
    install("requirements.txt", "--editable", ".")
    if task == "demo":
        sys.exit(not python("-m", "prodsim_core.cli", "demo", *arguments))
    install("requirements-dev.txt")
    if task == "test":
        sys.exit(not run_tests(*arguments))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
