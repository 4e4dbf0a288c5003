"""What a method declares about itself, so that no other code needs to know its name."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from prodsim_core.methods.contract import Method


@dataclass(frozen=True)
class Cost:
    """Seconds on 2 cores. Larger catalogs get fewer passes, so time grows more slowly than size."""

    for_10k: float
    growth: float = 1.0
    shared_model: str = ""
    """Methods that name the same model train it once."""

    def seconds(self, products: int) -> float:
        return self.for_10k * (products / 10_000) ** self.growth


@dataclass(frozen=True)
class MethodEntry:
    """A method's names and abilities. Reading them does not import the method."""

    name: str
    label: str
    summary: str
    family: str
    """Methods that work alike. Labelling tasks are drawn equally from each family."""
    implementation: "str | type[Method]"
    """The class, or "module:Class" inside `prodsim_core.methods`."""
    built: Literal["always", "unless large", "on request", "from labels"] = "unless large"
    """Which builds have it when no methods are named. "from labels" is made by `tune` alone."""
    adapts: str = ""
    """The method that one built from labels starts from."""
    cost: Cost | None = None
    """The time that it trains for; None where that cannot be foreseen."""
    reads_text: bool = True
    """It can answer for a typed title, or any other product that the catalog lacks."""
    reads_pictures: bool = False
    """It can answer for a photo. Asking for it fetches the catalog's linked pictures and loads the picture model."""
    answers_shoppers: bool = False
    """For a shopper's few words, the build's keyword search answers in its name."""
    supplied: bool = False
    """A user brought it. It is scored only where it has an answer."""
    reweightable: bool = False
    explains: bool = True
    baseline: bool = False
    """It stands for plain keyword search, against which the tour shows the default."""
    same_product_score: float | None = None
    """From this score up, two listings are more likely than not one product. None if it cannot tell."""
    pricing_rank: int = 100
    """Prices are estimated from the neighbours by the build's method with the lowest rank."""

    def load_class(self) -> "type[Method]":
        if not isinstance(self.implementation, str):
            return self.implementation
        method_class: type[Method] = resolve_name(f"prodsim_core.methods.{self.implementation}")
        return method_class
