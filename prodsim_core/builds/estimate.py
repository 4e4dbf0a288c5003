"""How long a build will take: a rule from timed builds, scaled by how fast this workspace's own builds were."""

from collections.abc import Iterable, Sequence
from statistics import median

from prodsim_core.builds.manifest import Manifest
from prodsim_core.methods.entry import Cost
from prodsim_core.methods.registry import METHODS

_START_SECONDS = 3
_CATALOG = Cost(1, 0.75)
_EACH_METHOD = Cost(0.15, 0.85)
_ARTICLE_NETWORK = Cost(110, 0.9)


def estimate_seconds(
    products: int, methods: Sequence[str], preset: str, earlier: Iterable[Manifest] = ()
) -> float:
    paces = [
        manifest.seconds
        / _rule(manifest.catalog.products, list(manifest.methods), manifest.settings.get("preset", ""))
        for manifest in earlier
        if manifest.origin == "trained" and all(map(_cost, manifest.methods))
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


def _cost(name: str) -> Cost | None:
    return METHODS[name].cost if name in METHODS else None


def _rule(products: int, methods: Sequence[str], preset: str) -> float:
    models = {cost.shared_model or name: cost for name in methods if (cost := _cost(name))}
    if preset == "article" and "network" in models:
        models["network"] = _ARTICLE_NETWORK
    costs = [_CATALOG, *[_EACH_METHOD] * len(methods), *models.values()]
    return _START_SECONDS + sum(cost.seconds(products) for cost in costs)
