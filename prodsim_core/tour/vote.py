"""The blind vote. It is a game for a room: nothing here reads or writes a label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from random import Random

import numpy as np
import pandas as pd

from prodsim_core.maps.scope import in_categories
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.comparison import Comparison, compare
from prodsim_core.search.query import Query, listed_query
from prodsim_core.search.rules import Rules
from prodsim_core.tour.audience import Audience
from prodsim_core.tour.scenes import FITS_A_SLIDE, Showdown

VOTE_CHOICES = ("a", "b", "tie")
_DRAWN, _TRIES = 40, 8
_LISTS = Rules(k=FITS_A_SLIDE, collapse=True)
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


def read_votes(texts: Iterable[str], methods: Sequence[str]) -> list[Vote]:
    """From `str(vote)`; anything else is passed over."""
    votes = [Vote(*parts) for text in texts if len(parts := text.split(".")) == 3]
    return [vote for vote in votes if vote.a in methods and vote.b in methods and vote.choice in VOTE_CHOICES]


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


def draw_ballot(
    audience: Audience, seed: str, methods: Sequence[str], query: Query | None = None
) -> Showdown:
    """Two of the methods that both have an answer, on random sides. Without a query, a product on which they differ."""
    build, random = audience.build, Random(seed)
    shuffled = random.sample(sorted(set(methods)), len(set(methods)))
    ballots: list[tuple[int, Comparison]] = []
    for asked in [query] if query else _queries(audience, random):
        answering = (
            name for name in shuffled if len(compare(build, asked, [name], _LISTS).rankings[name].hits)
        )
        if len(pair := list(islice(answering, 2))) < 2:
            continue
        ballot = compare(build, asked, pair, _LISTS)
        hits = pd.concat([ranking.hits for ranking in ballot.rankings.values()])
        flaws = audience.objections_to_showing(hits).max() + max(0, ballot.overlaps[0].shared - _MOST_SHARED)
        ballots.append((flaws, ballot))
        if not flaws:
            break
    if not ballots:
        raise ProdsimError(
            "Fewer than two of the methods find anything here, so there is nothing to vote on."
        )
    return Showdown.of(min(ballots, key=itemgetter(0))[1], build.manifest.catalog.currency)


def _queries(audience: Audience, random: Random) -> Iterator[Query]:
    build = audience.build
    rows = np.flatnonzero(in_categories(build.facets, audience.categories))
    products = build.short_rows(rows[[random.randrange(len(rows)) for _ in range(_DRAWN)]])
    order = np.lexsort(
        (products["title"].str.len() > _LONGEST_QUERY, audience.objections_to_asking(products))
    )
    return (listed_query(build, product_id) for product_id in products["id"].take(order[:_TRIES]))
