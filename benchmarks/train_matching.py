"""Train the weights in assets/matching: python -m benchmarks.train_matching DATA_FOLDER"""

import argparse
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from benchmarks.match_sets import MATCH_SETS, MatchSet
from benchmarks.matching_lessons import OWN_SHAPES, SHAPES, Lesson, cut, listed_of, survey_of, with_strays
from benchmarks.matching_offers import generated_offers
from benchmarks.matching_shops import generated_shops
from benchmarks.quality import matchers_without
from prodsim_core.matching.context import Context, Graph, gather_context
from prodsim_core.matching.evidence import COLUMNS, SCORE_COLUMNS, Evidence
from prodsim_core.matching.networks import ROUNDS, SHIPPED, Networks, round_columns
from prodsim_core.matching.survey import Survey
from prodsim_core.matching.word_evidence import WordEvidence
from prodsim_core.methods.hybrid.matcher import Matchers

WORD_UNITS, TITLE_UNITS, HIDDEN, ROUND_HIDDEN = 32, 16, 64, 32
STEPS, ROUND_STEPS, BATCH, MEMBERS = 700, 500, 384, 2
DECAY, DROPOUT, WITHOUT_SCORE = 0.2, 0.1, 0.3
GENERATED_OFFERS, GENERATED_SHOPS = 0.5, 0.3
MADE_TO_CONFLICT = 0.12
_DECISIVE = (
    *(f"{kind} conflicts" for kind in ("contents", "capacity", "length", "pack", "colour", "fit", "edition")),
    "other brand",
)
_OTHER_BRAND = {"same brand": 0, "least brand in other": 0, "most brand in other": 0}
_OTHER_BRAND |= {"least brand not in other": 1, "most brand not in other": 1}
_DOUBTED = ("colour conflicts", "same title", "least words")


@dataclass(frozen=True)
class Taught:
    graph: Graph
    evidence: Evidence
    same: np.ndarray
    weight: float = 1
    generated: bool = False

    @property
    def doubtful(self) -> np.ndarray:
        """Labels that are not taught.

        PriceRunner counts a product's colours as one product, and no set labels the relistings within one shop.
        """
        colours, title, words = (self.evidence.table[:, COLUMNS.index(name)] for name in _DOUBTED)
        return np.where(self.same, colours > 0, (title > 0) & (words > np.log(6) / 3)) & (not self.generated)


def word_rows(lengths: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def taught_of(survey: Survey, groups: np.ndarray) -> Taught:
    graph = survey.graph
    chunks = [(chunk.places, chunk.evidence()) for chunk in survey.chunks(np.arange(len(graph.left)))]
    order = np.argsort(np.concatenate([places for places, _ in chunks]))
    evidence = joined([each for _, each in chunks])
    return Taught(
        graph, take(evidence, order, starts_of(evidence)), groups[graph.left] == groups[graph.right]
    )


def joined(parts: Sequence[Evidence]) -> Evidence:
    middles = [part.words.lengths[: len(part.table)].sum() for part in parts]
    halves = [np.split(part.words.table, [middle]) for part, middle in zip(parts, middles, strict=True)]
    words = np.concatenate([half[side] for side in (0, 1) for half in halves])
    lengths = np.hstack([part.words.lengths.reshape(2, -1) for part in parts]).ravel()
    return Evidence(np.concatenate([part.table for part in parts]), WordEvidence(words, lengths))


def starts_of(evidence: Evidence) -> np.ndarray:
    return np.cumsum(evidence.words.lengths) - evidence.words.lengths


def take(evidence: Evidence, pairs: np.ndarray, starts: np.ndarray) -> Evidence:
    titles = np.r_[pairs, pairs + len(evidence.table)]
    lengths = evidence.words.lengths[titles]
    return Evidence(
        evidence.table[pairs], WordEvidence(evidence.words.table[word_rows(lengths, starts[titles])], lengths)
    )


class Layers(torch.nn.ModuleDict):
    def __init__(self, **sizes: tuple[int, int]) -> None:
        super().__init__({name: torch.nn.Linear(*size) for name, size in sizes.items()})

    def judge(self, both: torch.Tensor, sides: Sequence[torch.Tensor]) -> torch.Tensor:
        hidden = sum(self["hidden"](torch.hstack([both, *order])).relu() for order in (sides, sides[::-1]))
        return self["out"](dropout(hidden, DROPOUT))[:, 0]


def optimise(layers: Layers, steps: int, loss: Callable[[], torch.Tensor]) -> Layers:
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()
    return layers


def batches(
    taught: Sequence[Taught], hard: np.ndarray, size: int, seed: int
) -> Callable[[], tuple[np.ndarray, torch.Tensor]]:
    """Draws pairs and their weights. `hard` pairs are drawn more often and weigh less, which saves most of the time."""
    rng = np.random.default_rng(seed)
    shares = np.concatenate([np.full(len(each.same), each.weight / len(each.same) ** 0.5) for each in taught])
    shares *= ~np.concatenate([each.doubtful for each in taught])
    eagerness = np.where(hard, 1, 0.2)
    bounds = np.cumsum(shares * eagerness)

    def draw() -> tuple[np.ndarray, torch.Tensor]:
        pairs = np.searchsorted(bounds, np.sort(rng.random(size)) * bounds[-1])
        return pairs, torch.tensor(1 / eagerness[pairs], dtype=torch.float32)

    return draw


def with_conflicts(table: torch.Tensor, same: torch.Tensor) -> None:
    """Turn some twins into look-alikes that differ in one stated attribute. The public sets have too few such."""
    rows = torch.nonzero((same > 0) & (torch.rand(len(same)) < MADE_TO_CONFLICT))[:, 0]
    kinds = torch.tensor([COLUMNS.index(name) for name in _DECISIVE])[
        torch.randint(len(_DECISIVE), (len(rows),))
    ]
    table[rows, kinds], same[rows] = 1, 0
    brands = kinds == COLUMNS.index("other brand")
    table[rows[~brands], COLUMNS.index("conflict")] = 1
    for name, value in _OTHER_BRAND.items():
        table[rows[brands], COLUMNS.index(name)] = value


def train_alone(taught: Sequence[Taught], evidence: Evidence, seed: int) -> Layers:
    torch.manual_seed(seed)
    same, starts = np.concatenate([each.same for each in taught]), starts_of(evidence)
    draw = batches(taught, same | (evidence.table[:, 1] > 0.55), BATCH, seed)
    layers = Layers(
        word1=(evidence.words.table.shape[1], WORD_UNITS),
        word2=(WORD_UNITS, TITLE_UNITS),
        hidden=(evidence.table.shape[1] + 4 * TITLE_UNITS, HIDDEN),
        out=(HIDDEN, 1),
    )

    def loss() -> torch.Tensor:
        pairs, weights = draw()
        batch = take(evidence, pairs, starts)
        both, lengths = torch.from_numpy(batch.table), torch.from_numpy(batch.words.lengths)
        truth = torch.from_numpy(same[pairs]).float()
        with_conflicts(both, truth)
        both[:, SCORE_COLUMNS] *= torch.rand(len(both), 1) > WITHOUT_SCORE
        words = layers["word2"](layers["word1"](torch.from_numpy(batch.words.table) / 255).relu()).relu()
        sums = torch.zeros(len(lengths), TITLE_UNITS).index_add(0, torch.repeat_interleave(lengths), words)
        titles = torch.hstack([sums.log1p(), sums / (lengths[:, None] + 1)])
        return binary_cross_entropy_with_logits(layers.judge(both, titles.chunk(2)), truth, weights)

    return optimise(layers, STEPS, loss)


def train_round(taught: Sequence[Taught], contexts: Sequence[Context], seed: int) -> Layers:
    torch.manual_seed(seed)
    same = np.concatenate([each.same for each in taught])
    both = torch.from_numpy(np.concatenate([context.both for context in contexts]))
    sides = torch.from_numpy(np.concatenate([context.sides for context in contexts], axis=1))
    draw = batches(taught, same | (both[:, 1] > 0.03).numpy(), 2 * BATCH, seed)
    layers = Layers(hidden=(both.shape[1] + 2 * sides.shape[2], ROUND_HIDDEN), out=(ROUND_HIDDEN, 1))

    def loss() -> torch.Tensor:
        pairs, weights = draw()
        odds = 4 * both[pairs, 0] + layers.judge(both[pairs], list(sides[:, pairs]))
        return binary_cross_entropy_with_logits(odds, torch.from_numpy(same[pairs]).float(), weights)

    return optimise(layers, ROUND_STEPS, loss)


def weights_of(name: str, members: Sequence[Layers]) -> dict[str, np.ndarray]:
    weights = {}
    for layer in members[0]:
        weights[f"{name}.{layer}"] = np.stack(
            [each[layer].weight.detach().numpy().T for each in members]
        ).copy()
        weights[f"{name}.{layer}.bias"] = np.stack([each[layer].bias.detach().numpy() for each in members])
    return weights


def train_networks(taught: Sequence[Taught]) -> Networks:
    evidence = joined([each.evidence for each in taught])
    weights = weights_of("alone", [train_alone(taught, evidence, seed) for seed in range(MEMBERS)])
    log_odds = [Networks(weights).alone(each.evidence) for each in taught]
    own = [round_columns(each.evidence.table, odds) for each, odds in zip(taught, log_odds, strict=True)]
    for number in range(ROUNDS):
        contexts = [
            list(gather_context(each.graph, *rest)) for each, *rest in zip(taught, log_odds, own, strict=True)
        ]
        weights |= weights_of(
            f"round{number}", [train_round(taught, list(chain(*contexts)), seed) for seed in range(MEMBERS)]
        )
        log_odds = [Networks(weights).among_rivals(number, context) for context in contexts]
    return Networks(weights)


def taught_by(
    lessons: Iterable[Lesson], matchers: Matchers, weight: float = 1, generated: bool = False
) -> list[Taught]:
    taught = []
    for lesson in lessons:
        with listed_of(lesson.ours, matchers) as listed:
            taught.append(
                replace(
                    taught_of(survey_of(lesson, listed), lesson.groups), weight=weight, generated=generated
                )
            )
    return taught


def all_taught(data: Path, cache: Path) -> dict[str, list[Taught]]:
    """By set. Each is scored by a `hybrid` that has not seen it, as a user's catalog is."""
    taught = {}
    for name in MATCH_SETS:
        known = MatchSet.read(data, name, "catalog.csv")
        lessons = [cut(known.products, known.groups, shape, seed) for seed, shape in enumerate(SHAPES)]
        lessons += with_strays(lessons)
        taught[name] = taught_by(lessons, matchers_without(data, name, cache))
    matchers = matchers_without(data, "wdc", cache)
    shops = (
        cut(*generated_shops(seed), shape, seed, False) for seed, shape in enumerate(OWN_SHAPES + SHAPES)
    )
    offers = (cut(*generated_offers(seed), shape, seed) for seed, shape in enumerate(SHAPES))
    return taught | {
        "generated": taught_by(offers, matchers, GENERATED_OFFERS, True)
        + taught_by(shops, matchers, GENERATED_SHOPS, True)
    }


def train_without(taught: dict[str, list[Taught]], left_out: str = "") -> Networks:
    return train_networks([each for name, lessons in taught.items() if name != left_out for each in lessons])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "prodsim-matchers"))
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    train_without(all_taught(arguments.data, arguments.cache)).save(arguments.out)


if __name__ == "__main__":
    main()
