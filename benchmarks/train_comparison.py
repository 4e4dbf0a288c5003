"""Train the weights in assets/comparison: python -m benchmarks.train_comparison DATA_FOLDER"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from benchmarks.examples import GENERATED, Example, all_examples
from benchmarks.match_sets import SHOPS
from prodsim_core.comparison.alignment import FOUND, WORD_COLUMNS
from prodsim_core.comparison.evidence import Evidence, gather_evidence
from prodsim_core.comparison.lessons import Lesson, WordLessons
from prodsim_core.comparison.network import PAIR_UNITS, SHIPPED, SUM_SCALE, WORD_UNITS, Network
from prodsim_core.comparison.rivals import HOPELESS, RivalEvidence
from prodsim_core.comparison.rounds import Round, conflicting, evidence_of
from prodsim_core.features.statements import CONFLICT, FACTS
from prodsim_core.vectors.postings import spans

LIST, LISTS_AN_EXAMPLE, LISTS_A_STEP = 8, 1_500, 96
FIRST_STEPS, STEPS, RIVAL_STEPS, RIVAL_BATCH, RIVAL_UNITS = 300, 5_000, 1_200, 2_048, 48
DECAY, DROPOUT, LISTWISE, BY_WORDS = 0.1, 0.1, 0.5, 0.15
ONE_TEMPLATE = 1.5
SHOP_SHARE, GENERATED_SHARE, RANKING_SHARE = 1.5, 0.7, 1.3


@dataclass(frozen=True)
class Lists:
    """Listings, each with `LIST` of its pairs."""

    evidence: Evidence
    same: np.ndarray
    weights: np.ndarray
    """1, or 0 for a pair that fills up a list or is not taught."""
    chances: np.ndarray
    """Of each list to be drawn."""


def taught(example: Example, places: np.ndarray, found: np.ndarray, facts: np.ndarray) -> np.ndarray:
    """Whether each label is one to learn from.

    PriceRunner counts a product's colours as one product. A shop sells one product under two barcodes, and no set
    labels the relistings within one shop, so listings that differ in nothing are never taught to be two products.
    """
    survey, same = example.survey, example.same[places]
    sides, parts = np.column_stack([survey.left[places], survey.right[places]]), survey.listings.parts
    alike = (np.bitwise_count(found) == np.diff(parts["words"].indptr)[sides]).all(axis=1) & ~conflicting(
        facts
    )
    alike &= np.equal(*np.nan_to_num(parts["log_price"][:, 0])[sides].T) | survey.across[places]
    coloured = (example.source == "pricerunner") & (facts[:, list(FACTS).index("colour")] == CONFLICT)
    return np.where(same, ~coloured, ~alike | (example.source in GENERATED))


def lists_of(example: Example, lesson: Lesson, share: float, seed: int, ranking: bool = False) -> Lists:
    """For the `ranking` they have no more of the lesson than a build keeps."""
    survey, rng = example.survey, np.random.default_rng(seed)
    # The nearest are all taken, and the rest of a list is drawn from the others.
    places = replace(survey, found=survey.across | ~survey.foreign.any()).best(survey.overlap, 3 * LIST)
    asking = np.flatnonzero((places[:, 0] >= 0) & (survey.foreign | ~survey.foreign.any()))
    places = places[rng.permutation(asking)[:LISTS_AN_EXAMPLE]]
    kept = (np.arange(3 * LIST) < LIST // 2) | example.same[places] & (rng.random(places.shape) < 0.7)
    chosen = np.argsort(np.where(places >= 0, np.where(kept, 0, 1 + rng.random(places.shape)), 3), axis=1)[
        :, :LIST
    ]
    places = np.take_along_axis(places, chosen, axis=1).ravel()
    if ranking:
        kept = (
            None if survey.foreign.any() else WordLessons.of(survey, lesson.wording).wording(survey.listings)
        )
        pairs = survey.left[places], survey.right[places], survey.overlap[places]
        evidence = gather_evidence(survey.listings, *pairs, kept)
    else:
        evidence = evidence_of(survey, lesson, places)
    same, weights = (
        example.same[places],
        (places >= 0) & taught(example, places, evidence.found, evidence.facts),
    )
    count = len(places) // LIST
    return Lists(evidence, same, weights.astype(np.float32), np.full(count, share / count))


def joined(parts: Sequence[Lists]) -> Lists:
    each = [part.evidence for part in parts]
    offsets = np.r_[0, np.cumsum(np.concatenate([np.diff(part.offsets) for part in each]))]
    tables = {
        name: np.concatenate([getattr(part, name) for part in each]) for name in ("words", "sides", "both")
    }
    others = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("same", "weights", "chances")
    )
    return Lists(replace(each[0], offsets=offsets, **tables), *others)


def shares(examples: Sequence[Example]) -> np.ndarray:
    """Each source has its share, and within it a larger example counts somewhat more."""
    sizes, totals = np.array([min(len(each.survey), 30_000) ** 0.5 for each in examples]), Counter[str]()
    for each, size in zip(examples, sizes, strict=True):
        totals[each.source] += size
    sizes *= [ONE_TEMPLATE if each.one_template else 1 for each in examples]
    wanted = [
        GENERATED_SHARE if each.source in GENERATED else SHOP_SHARE if each.source in SHOPS else 1
        for each in examples
    ]
    return sizes * wanted / [totals[each.source] for each in examples]


def optimise(layers: torch.nn.Module, steps: int, loss: Callable[[], torch.Tensor]) -> None:
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()


def linear(**sizes: tuple[int, int]) -> torch.nn.ModuleDict:
    return torch.nn.ModuleDict({name: torch.nn.Linear(*size) for name, size in sizes.items()})


def arrays(layers: torch.nn.ModuleDict) -> dict[str, np.ndarray]:
    return {
        name: torch.vstack([layer.weight.T, layer.bias]).detach().numpy().copy()
        for name, layer in layers.items()
    }


def either_order(layers: torch.nn.ModuleDict, both: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
    """`sides` is pairs × 2 × columns."""
    first, second = layers["side"](sides).chunk(2, dim=2)
    units = (layers["both"](both)[:, None] + first + second.flip(1)).relu().sum(dim=1)
    return layers["out"](dropout(units, DROPOUT))[:, 0]


def train_pairs(lists: Lists, steps: int, layers: torch.nn.ModuleDict) -> dict[str, np.ndarray]:
    evidence, rng = lists.evidence, np.random.default_rng(0)
    batches = iter(
        rng.choice(len(lists.chances), (steps, LISTS_A_STEP), p=lists.chances / lists.chances.sum())
    )

    def loss() -> torch.Tensor:
        pairs = (next(batches)[:, None] * LIST + np.arange(LIST)).ravel()
        titles = (2 * pairs[:, None] + np.arange(2)).ravel()
        lengths = evidence.offsets[titles + 1] - evidence.offsets[titles]
        table = evidence.words[spans(evidence.offsets[titles], lengths)]
        words, owners = (
            torch.from_numpy(table) / 255,
            torch.from_numpy(np.repeat(np.arange(len(titles)), lengths)),
        )
        units = torch.lerp(layers["lacking"](words), layers["found"](words), words[:, FOUND, None]).relu()
        sums = torch.zeros(len(titles), WORD_UNITS).index_add(0, owners, units) * SUM_SCALE
        bounds = torch.from_numpy(np.cumsum(lengths) - lengths)
        largest = torch.nn.functional.embedding_bag(torch.arange(len(units)), units, bounds, mode="max")
        pooled = torch.hstack([sums, largest]).view(len(pairs), 2, -1)
        sides = torch.cat([pooled, torch.from_numpy(evidence.sides[pairs])], dim=2)
        log_odds = either_order(layers, torch.from_numpy(evidence.both[pairs]), sides)
        by_words = layers["weight"](sums.view(len(pairs), 2, -1).sum(dim=1) / SUM_SCALE)[:, 0]
        same, weights = (torch.from_numpy(each[pairs]).float() for each in (lists.same, lists.weights))
        ranked = (log_odds - 50 * (1 - weights)).view(-1, LIST)
        wanted = (same * weights).view(-1, LIST)
        first = ranked.logsumexp(1) - (ranked - 50 * (1 - wanted)).logsumexp(1)
        each_pair = [binary_cross_entropy_with_logits(odds, same, weights) for odds in (log_odds, by_words)]
        return each_pair[0] + BY_WORDS * each_pair[1] + LISTWISE * (first * wanted.amax(1)).mean()

    optimise(layers, steps, loss)
    trained = arrays(layers)
    word = np.stack([trained.pop("lacking"), trained.pop("found")])
    return trained | {
        "word": word,
        "weight": trained["weight"][:-1, 0].copy(),
        "out": trained["out"][:, 0].copy(),
    }


def train_rivals(examples: Sequence[Example], rounds: Sequence[Round], steps: int) -> dict[str, np.ndarray]:
    rng, columns = np.random.default_rng(0), []
    for example, share, compared in zip(examples, shares(examples), rounds, strict=True):
        survey, alone = compared.survey, compared.alone
        places = np.flatnonzero((alone > HOPELESS) & (survey.across | ~survey.foreign.any()))
        places = places[taught(example, places, compared.found[places], compared.facts[places])]
        both, sides = RivalEvidence.of(survey, alone, alone, compared.conflict).about(places)
        chances = np.full(len(places), share / max(len(places), 200))
        columns.append((both, sides.swapaxes(0, 1), example.same[places].astype(np.float32), chances))
    *tables, chances = map(np.concatenate, zip(*columns, strict=True))
    both, sides, same = map(torch.from_numpy, tables)
    layers = linear(
        both=(both.shape[1], RIVAL_UNITS), side=(sides.shape[2], 2 * RIVAL_UNITS), out=(RIVAL_UNITS, 1)
    )
    batches = iter(torch.from_numpy(rng.choice(len(same), (steps, RIVAL_BATCH), p=chances / chances.sum())))

    def loss() -> torch.Tensor:
        rows = next(batches)
        log_odds = 4 * both[rows, 0] + either_order(layers, both[rows], sides[rows])
        return binary_cross_entropy_with_logits(log_odds, same[rows])

    optimise(layers, steps, loss)
    return {f"rivals.{name}": weights for name, weights in arrays(layers).items()}


def train(examples: Sequence[Example]) -> Network:
    """A first network labels the examples' twins, and the final one also sees what those twins teach."""
    torch.manual_seed(0)
    first = [Lesson.first(each.survey) for each in examples]
    weighted = list(zip(examples, shares(examples), strict=True))
    unlearnt = [
        lists_of(each, lesson, share / 3, 0) for (each, share), lesson in zip(weighted, first, strict=True)
    ]
    layers = linear(
        lacking=(WORD_COLUMNS, WORD_UNITS),
        found=(WORD_COLUMNS, WORD_UNITS),
        weight=(WORD_UNITS, 1),
        side=(2 * WORD_UNITS + unlearnt[0].evidence.sides.shape[2], 2 * PAIR_UNITS),
        both=(unlearnt[0].evidence.both.shape[1], PAIR_UNITS),
        out=(PAIR_UNITS, 1),
    )

    def rounds(weights: dict[str, np.ndarray], lessons: list[Lesson]) -> list[Round]:
        return [
            Round.of(each.survey, lesson, Network(weights))
            for each, lesson in zip(examples, lessons, strict=True)
        ]

    weights = train_pairs(joined(unlearnt), FIRST_STEPS, layers)
    compared = rounds(weights, first)
    scout = Network(weights | train_rivals(examples, compared, RIVAL_STEPS // 3))
    learnt = [each.teaches(expit(each.among_rivals(scout, each.alone))) for each in compared]
    lists = list(unlearnt)
    for (each, share), lesson in zip(weighted, learnt, strict=True):
        lists.append(lists_of(each, lesson, share, 1))
        if not each.one_template:
            ranked = share * RANKING_SHARE / (1 + each.survey.foreign.any())
            lists.append(lists_of(each, lesson, ranked, 2, ranking=True))
    weights = train_pairs(joined(lists), STEPS, layers)
    return Network(weights | train_rivals(examples, rounds(weights, learnt), RIVAL_STEPS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    train(list(all_examples(parser.parse_args().data))).save(SHIPPED)


if __name__ == "__main__":
    main()
