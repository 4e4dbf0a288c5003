"""How long a build will take: a rule from timed builds, scaled by how fast this workspace's own builds were."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from prodsim_core.builds.manifest import Manifest
from prodsim_core.methods.registry import METHODS


@dataclass(frozen=True)
class _Cost:
    """Seconds on 2 cores. Larger catalogs get fewer passes, so time grows more slowly than size."""

    for_10k: float
    growth: float

    def seconds(self, products: int) -> float:
        return self.for_10k * (products / 10_000) ** self.growth


_START_SECONDS = 3
_CATALOG_AND_PRICES = _Cost(9, 0.62)
_EACH_METHOD = _Cost(0.15, 1.05)
_TRAINING = {
    "hybrid": _Cost(2.5, 0.85),
    "network": _Cost(7, 0.62),
    "article": _Cost(110, 0.9),
    "cbow": _Cost(2, 0.55),
    "sg": _Cost(3, 0.4),
}


def estimate_seconds(
    products: int, methods: Sequence[str], preset: str, earlier: Iterable[Manifest] = ()
) -> float:
    paces = [
        manifest.seconds
        / _rule(manifest.catalog.products, list(manifest.methods), manifest.settings.get("preset", ""))
        for manifest in earlier
        if manifest.origin == "trained" and "pretrained" not in manifest.methods
    ]
    # The rule keeps a vote, as one odd build (resumed, or tiny) says little about the next.
    return _rule(products, methods, preset) * median([1.0, *paces])


def in_words(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    if seconds < 90:
        return "about a minute"
    return (
        f"about {round(seconds / 60)} minutes" if seconds < 5400 else f"about {round(seconds / 3600)} hours"
    )


def _rule(products: int, methods: Sequence[str], preset: str) -> float:
    """Methods that share a model train it once."""
    network = "article" if preset == "article" else "network"
    models = {
        network if name in METHODS and METHODS[name].family == "network" else name.partition("-")[0]
        for name in methods
    }
    costs = [
        _CATALOG_AND_PRICES,
        *[_EACH_METHOD] * len(methods),
        *(_TRAINING[model] for model in models & _TRAINING.keys()),
    ]
    return _START_SECONDS + sum(cost.seconds(products) for cost in costs)
