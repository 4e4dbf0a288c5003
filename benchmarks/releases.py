"""The slowest commands, in this code and in an earlier release's, one after the other.

python -m benchmarks.releases CATALOG EARLIER_CHECKOUT
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scale import run_command, write_changes
from prodsim_core import Workspace


def compare(catalog: Path, earlier: Path, scratch: Path) -> None:
    checkouts = {"this": Path(__file__).parent.parent, "earlier": earlier}

    def run(label: str, *arguments: object, names: Iterable[str] = checkouts) -> None:
        for name in names:
            spent = run_command(*arguments, "-w", scratch / name, checkout=checkouts[name])
            print(f"{label}, {name}: {spent}", flush=True)

    run("build", "build", catalog)
    for kind in ("categories", "prices"):
        run(kind, "insights", kind)
    run("duplicates", "duplicates", names=["this"])  # The earlier release takes far longer.
    for label, arguments in write_changes(Workspace(scratch / "this").current, scratch).items():
        run(label, *arguments)
        if arguments[0] == "update":
            for command in (("insights", "categories"), ("insights", "prices"), ("duplicates",)):
                run(f"{command[-1]} after it", *command, names=["this"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument(
        "earlier", type=Path, help="A checkout of the release. It runs on this Python's packages."
    )
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        compare(given.catalog.resolve(), given.earlier, Path(folder))
