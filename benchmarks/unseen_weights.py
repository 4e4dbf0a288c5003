"""The comparison's weights, trained without the set that they are about to be measured on."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

from prodsim_core.comparison import network

CACHE = Path(tempfile.gettempdir(), "prodsim-weights")
# Each leaves out one language and some of the English sets.
FOLDS = (("ar_grocery", "wdc"), ("br_pharmacy", "pricerunner"), ("hr_grocery", "abt_buy", "amazon_google"))


@cache
def _examples(data: Path) -> list:
    from benchmarks.examples import all_examples

    return list(all_examples(data))


@contextmanager
def weights_without(data: Path, name: str, folder: Path) -> Iterator[None]:
    """A build that is made meanwhile gets them in place of the shipped ones."""
    left_out = next(fold for fold in FOLDS if name in fold)
    path = folder / f"without-{left_out[0]}" / network.SHIPPED.name
    if not path.exists():
        from benchmarks.train_comparison import train

        trained = train([example for example in _examples(data) if example.source not in left_out])
        path.parent.mkdir(parents=True, exist_ok=True)
        trained.save(path)
    with patch.object(network, "SHIPPED", path):
        yield
