"""The blind vote. It is a game for a room: nothing here reads or writes a label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from prodsim_core.builds.build import Build
from prodsim_core.methods.registry import METHODS
from prodsim_core.querying.comparison import Comparison, compare
from prodsim_core.querying.query import Query, listed_query
from prodsim_core.querying.rules import Rules
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.tour.scenes import FITS_A_SLIDE, Showdown

VOTE_CHOICES = ("a", "b", "tie")
_TRIES = 8
_MOST_SHARED = 2
_LONGEST_QUERY = 90


@dataclass(frozen=True)
class Vote:
    a: str
    b: str
    choice: str

    def __str__(self) -> str:
        return f"{self.a}.{self.b}.{self.choice}"


@dataclass
class VoteCount:
    method: str
    won: int = 0
    tied: int = 0
    lost: int = 0


def read_votes(texts: Iterable[str]) -> list[Vote]:
    """From `str(vote)`; anything else is passed over."""
    votes = [Vote(*parts) for text in texts if len(parts := text.split(".")) == 3]
    return [vote for vote in votes if vote.a in METHODS and vote.b in METHODS and vote.choice in VOTE_CHOICES]


def tally(votes: Iterable[Vote]) -> list[VoteCount]:
    """Best first."""
    scores: dict[str, VoteCount] = {}
    for vote in votes:
        for side, method in ("a", vote.a), ("b", vote.b):
            score = scores.setdefault(method, VoteCount(method))
            score.won += vote.choice == side
            score.tied += vote.choice == "tie"
            score.lost += vote.choice not in (side, "tie")
    return sorted(scores.values(), key=lambda score: (score.lost - score.won, -score.won))


def draw_ballot(build: Build, seed: str, methods: Sequence[str], query: Query | None = None) -> Showdown:
    """Two of the methods, on random sides. Without a query, a product on which their lists differ."""
    if len(set(methods)) < 2:
        raise ProdsimError("A vote needs two methods.")
    random = Random(seed)
    pair = random.sample(sorted(set(methods)), 2)
    rules = Rules(k=FITS_A_SLIDE, collapse=True)
    currency = build.manifest.catalog.currency
    if query:
        return _unnamed(Showdown.of(compare(build, query, pair, rules), currency))
    rows = [random.randrange(len(build)) for _ in range(_TRIES)]
    products = build.take(rows)
    tried = []
    for place in (products["title"].str.len() > _LONGEST_QUERY).argsort(kind="stable"):
        tried.append(compare(build, listed_query(build, products["id"][place]), pair, rules))
        if _shared(tried[-1]) <= _MOST_SHARED:
            break
    return _unnamed(Showdown.of(min(tried, key=_shared), currency))


def _shared(comparison: Comparison) -> int:
    return comparison.overlaps[0].shared if comparison.overlaps else FITS_A_SLIDE + 1


def _unnamed(ballot: Showdown) -> Showdown:
    """The reason for an empty list would name its method."""
    for column in ballot.columns:
        column.reason = "" if column.hits else "This one finds nothing."
    return ballot
