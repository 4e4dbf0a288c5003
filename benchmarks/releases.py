"""The slowest commands, in this code and in an earlier release's, one after the other.

python -m benchmarks.releases CATALOG EARLIER_CHECKOUT
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scale import run_command, write_changes
from prodsim_core import Workspace


def compare(catalog: Path, earlier: Path, scratch: Path) -> None:
    checkouts = {"this": Path(__file__).parent.parent, "earlier": earlier}

    def run_both(label: str, *arguments: object) -> None:
        for name, checkout in checkouts.items():
            spent = run_command(*arguments, "-w", scratch / name, checkout=checkout)
            print(f"{label}, {name}: {spent}", flush=True)

    run_both("build", "build", catalog)
    for kind in ("categories", "prices"):
        run_both(kind, "insights", kind)
    for label, arguments in write_changes(Workspace(scratch / "this").current, scratch).items():
        run_both(label, *arguments)
        if arguments[0] == "update":
            for kind in ("categories", "prices"):
                print(f"{kind} after it:", run_command("insights", kind, "-w", scratch / "this"), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument(
        "earlier", type=Path, help="A checkout of the release. It runs on this Python's packages."
    )
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        compare(given.catalog.resolve(), given.earlier, Path(folder))
