"""Train the matchers that ship in assets/hybrid: python -m benchmarks.train_hybrid DATA_FOLDER"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.match_sets import MATCH_SETS, MatchSet, mistyped
from prodsim_core.methods.hybrid.evidence import gather_evidence
from prodsim_core.methods.hybrid.matcher import SHIPPED, Matcher, Matchers, sides_swapped
from prodsim_core.methods.hybrid.titles import TitleEncoder, distinct_titles
from prodsim_core.methods.hybrid.word_statistics import with_contrast, with_steadiness
from prodsim_core.runtime.progress import silent
from prodsim_core.vectors.encoding import Pairs
from prodsim_core.vectors.postings import Postings

NEAREST, FARTHER, POOL = 13, 3, 60
HIDDEN, STEPS, LISTS_A_STEP, MEMBERS = 24, 500, 96, 4
DROPOUT, CALIBRATION = 0.15, 0.3


@dataclass(frozen=True)
class Lesson:
    """A catalog, and queries that each have a list of candidates from it."""

    encoder: TitleEncoder
    distinct: list[str]
    titles: list[str]
    queries: np.ndarray
    candidates: np.ndarray
    same: np.ndarray
    weight: float


@dataclass(frozen=True)
class Lists:
    columns: dict[str, list[str]]
    evidence: np.ndarray
    """Queries × candidates × columns."""
    same: np.ndarray
    weight: float


def lesson(titles: list[str], groups: np.ndarray, listed: int, queries: int, weight: float) -> Lesson:
    """The first `listed` titles are the catalog, and the first `queries` ask."""
    rng = np.random.default_rng(0)
    distinct = distinct_titles(titles[:listed])
    encoder = with_steadiness(TitleEncoder.fit(distinct, silent))
    encoding = encoder.encode(titles)
    vectors, places = encoding.parts["sparse"], encoding.parts["places"][:, 0]
    rows, found = Postings.of(vectors[:listed]).top(vectors[:queries], POOL)
    # The score ranks a repeat of the title first by rule, so there is nothing to learn from one.
    rows, found = rows[places[rows] != places[found]], found[places[rows] != places[found]]
    asked, firsts, counts = np.unique(rows, return_index=True, return_counts=True)
    asked, firsts, counts = (values[counts > NEAREST] for values in (asked, firsts, counts))
    farther = rng.integers(NEAREST, counts[:, None], (len(asked), FARTHER))
    candidates = found[firsts[:, None] + np.hstack([np.tile(np.arange(NEAREST), (len(asked), 1)), farther])]
    return Lesson(
        encoder, distinct, titles, asked, candidates, groups[candidates] == groups[asked, None], weight
    )


@cache
def lessons(data: Path, name: str) -> list[Lesson]:
    """The whole set; and parts of it, for smaller catalogs, fewer twins and hasty queries from outside."""
    match_set = MatchSet.read(data, name)
    rng = np.random.default_rng(0)
    order = rng.permutation(len(match_set.groups))
    titles, groups = match_set.products["title"].take(order).tolist(), match_set.groups[order]
    part = min(len(titles) // 2, 5_000)
    outside = [
        mistyped(mistyped(title, rng), rng) if rng.random() < 0.6 else title
        for title in titles[part : 2 * part]
    ]
    # Whole groups, or a catalog this small would hold no twins.
    few = np.flatnonzero(groups % (len(titles) // 400) == 0)
    return [
        lesson(titles, groups, len(titles), 8_000, 0.6),
        lesson(titles[:part] + outside, groups, part, 2 * part, 0.35),
        lesson([titles[row] for row in few], groups[few], len(few), len(few), 0.05),
    ]


def lists_of(taught: Lesson, first_pass: Matcher | None) -> Lists:
    encoder = with_contrast(taught.encoder, taught.distinct, first_pass) if first_pass else taught.encoder
    encoding = encoder.encode(taught.titles)
    queries = np.repeat(taught.queries, taught.candidates.shape[1])
    pairs = Pairs(encoding, queries, encoding, taught.candidates.ravel())
    chunks = [
        gather_evidence(pairs.take(slice(start, start + 2_048)), encoder.lexicon)
        for start in range(0, len(pairs), 2_048)
    ]
    columns = {"both": list(chunks[0].both), "each": list(chunks[0].query)}
    evidence = np.concatenate([chunk.table(columns) for chunk in chunks])
    return Lists(columns, evidence.reshape(*taught.same.shape, -1), taught.same, taught.weight)


def train_member(taught: Sequence[Lists], seed: int) -> dict[str, np.ndarray]:
    """Ranks a twin first within each list, and gives honest odds across lists."""
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    swapped = sides_swapped(taught[0].columns)
    sample = np.concatenate([lists.evidence[:300].reshape(-1, len(swapped)) for lists in taught])
    sample = np.concatenate([sample, sample[:, swapped]])
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + 0.05
    hidden = torch.randn(len(mean), HIDDEN, generator=generator) * 0.05
    output = torch.randn(HIDDEN, generator=generator) * 0.1
    hidden_bias, linear, bias = torch.zeros(HIDDEN), torch.zeros(len(mean)), torch.zeros(1)
    parameters = [tensor.requires_grad_() for tensor in (hidden, hidden_bias, output, linear, bias)]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=STEPS, pct_start=0.1)
    weights = np.array([lists.weight for lists in taught])
    for _ in range(STEPS):
        counts = rng.multinomial(LISTS_A_STEP, weights / weights.sum())
        drawn = [
            (lists, rng.integers(len(lists.same), size=n)) for lists, n in zip(taught, counts, strict=True)
        ]
        inputs = np.concatenate([lists.evidence[rows] for lists, rows in drawn]) - mean
        inputs *= (rng.random((len(inputs), 1, len(mean))) > DROPOUT) / (1 - DROPOUT) / spread
        table = torch.from_numpy(inputs)
        same = torch.from_numpy(np.concatenate([lists.same[rows] for lists, rows in drawn]))
        units = (table @ hidden + hidden_bias).relu() + (table @ hidden[swapped] + hidden_bias).relu()
        odds = units @ output + table @ (linear + linear[swapped]) + bias
        ranking = odds.logsumexp(1) - odds.masked_fill(~same, -1e4).logsumexp(1)
        calibration = binary_cross_entropy_with_logits(odds, same.float(), reduction="none").sum(1)
        optimiser.zero_grad()
        (ranking[same.any(1)].mean() + CALIBRATION * calibration.mean()).backward()
        optimiser.step()
        schedule.step()
    first, first_bias, last, direct, offset = (tensor.detach().numpy() for tensor in parameters)
    return {  # With the standardising folded in.
        "hidden": first / spread[:, None],
        "hidden_bias": first_bias - (mean / spread) @ first,
        "output": last,
        "linear": direct / spread,
        "bias": offset - 2 * (mean / spread) @ direct,
    }


def train_matcher(taught: Sequence[Lists], members: int) -> Matcher:
    """Several networks averaged, written as one wider network."""
    trained = [train_member(taught, seed) for seed in range(members)]
    weights = {
        name: np.hstack([each[name] for each in trained]) for name in ("hidden", "hidden_bias", "output")
    }
    weights["output"] /= members
    weights |= {name: np.mean([each[name] for each in trained], axis=0) for name in ("linear", "bias")}
    return Matcher(taught[0].columns, weights)


def train_matchers(data: Path, sets: Sequence[str]) -> Matchers:
    taught = [each for name in sets for each in lessons(data, name)]
    first_pass = train_matcher([lists_of(each, None) for each in taught], 1)
    return Matchers(first_pass, train_matcher([lists_of(each, first_pass) for each in taught], MEMBERS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    train_matchers(arguments.data, MATCH_SETS).save(arguments.out)


if __name__ == "__main__":
    main()
