"""Catalogs and supplier files of many shapes, cut from sets in which the listings of one product are known."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from benchmarks.generated_offers import generated_offers
from benchmarks.generated_shops import generated_shops
from benchmarks.match_sets import MATCH_SETS, SHOPS, MatchSet, TwoShops, mistyped
from prodsim_core.catalog.schema import as_products, from_titles
from prodsim_core.comparison.shop import Shop, Texts
from prodsim_core.comparison.survey import Survey, pair_codes
from prodsim_core.features.reading import Reader
from prodsim_core.matching.look_alikes import (
    NEAREST_FOR_FILE,
    NEAREST_IN_CATALOG,
    look_alikes,
    search_in_memory,
)
from prodsim_core.vectors.encoding import stacked

GENERATED = OFFERS, OWN_SHOPS = "generated offers", "generated shops"
_SPARSE = (200, 1_000)


@dataclass(frozen=True)
class Shape:
    twins: float
    """The share of the products that the catalog lists more than once."""
    most: int
    """The most listings of one product in the catalog."""
    sold: float = 1
    """The share of the products that the catalog lists at all."""
    offered: float = 0
    """The share that a file from outside offers."""
    offers: int = 1
    titles_only: bool = False
    model_column: bool = False
    listings: int = 2_000


SHAPES = (
    Shape(1, 99, listings=3_000),
    Shape(1, 99, titles_only=True, listings=3_000),
    Shape(0.8, 2, model_column=True),
    Shape(0.3, 3, titles_only=True),
    Shape(0, 1, sold=0.65, offered=1),
    Shape(0, 1, sold=0.9, offered=0.8, offers=2, titles_only=True),
    Shape(0.2, 2, sold=0.35, offered=0.8, model_column=True),
    Shape(0.7, 3, sold=0.75, offered=0.5, offers=3),
    Shape(0.1, 2, sold=0.7, offered=0.02),
    Shape(0.4, 3, listings=40),
    Shape(0.2, 2, titles_only=True, listings=250),
    Shape(0.1, 2, sold=0.7, offered=0.6, listings=120),
)
# Generated shops, in which few products are listed twice. The four trades take turns.
OWN_SHAPES = (
    *(Shape(twins, 3, titles_only=twins == 0.1, listings=1_000) for twins in (0.03, 0.1) for _ in range(4)),
    *[Shape(0.1, 2, sold=0.7, offered=0.4, listings=1_000)] * 4,
    *[Shape(0.2, 2, sold=0.7, offered=0.1, listings=150)] * 4,
)


@dataclass(frozen=True)
class Example:
    source: str
    survey: Survey
    same: np.ndarray
    """For each of the survey's pairs."""
    one_template: bool
    """Whether it is one shop's own catalog, and was not worded by several."""


def survey_of(ours: pd.DataFrame, theirs: pd.DataFrame, asked: np.ndarray) -> Survey:
    """Their listings follow ours."""
    reader = Reader.fit(ours, {})
    shop = Shop.fit(Texts.in_batches(reader, ours), reader)
    listings = queries = shop.encode(ours)
    search, rows, first = search_in_memory(listings), np.arange(len(ours)), 0
    if len(theirs):
        queries, rows = shop.encode(theirs, shop.reader.for_file(theirs, {})), np.full(len(theirs), -1)
        first = len(ours)
    near = look_alikes(search, listings, queries, rows, NEAREST_FOR_FILE if first else NEAREST_IN_CATALOG)
    listings = stacked([listings, queries]) if first else listings
    foreign = np.arange(len(listings)) >= len(ours)
    return Survey.of(listings, foreign, pair_codes(near.query_rows + first, near.rows), asked)


def example(
    source: str, ours: pd.DataFrame, theirs: pd.DataFrame, groups: np.ndarray, own: bool = False
) -> Example:
    """Besides what a search finds, it has random pairs and twins that the search missed: people ask about those too."""
    rng = np.random.default_rng(0)
    asking = np.arange(len(ours) if len(theirs) else 0, len(groups))
    twin = pd.Series(np.arange(len(ours))).groupby(groups[: len(ours)]).first()
    twins = twin.reindex(groups[asking], fill_value=-1).to_numpy()
    left, right = np.tile(asking, 2), np.r_[twins, rng.integers(len(ours), size=len(asking))]
    asked = (left != right) & (right >= 0) & (rng.random(len(left)) < 0.3)
    survey = survey_of(as_products(ours), as_products(theirs), pair_codes(left[asked], right[asked]))
    return Example(source, survey, groups[survey.left] == groups[survey.right], own)


def cut(
    source: str, products: pd.DataFrame, groups: np.ndarray, shape: Shape, seed: int, own: bool = False
) -> Example:
    """Products that follow each other in the alphabet are kept together, so that look-alikes stay as crowded.

    In a shop's `own` catalog, a product's first listing follows the shop's template.
    """
    rng = Random(seed)
    members = [list(rows) for rows in pd.Series(groups).groupby(groups).indices.values()]
    titles = products["title"].str.lower().tolist()
    members.sort(key=lambda rows: titles[rows[0]])
    start, ours, theirs = rng.randrange(len(members)), [], []
    for rows in members[start:] + members[:start]:
        if len(ours) + len(theirs) >= shape.listings:
            break
        rows = rows[:1] + rng.sample(rows[1:], len(rows) - 1) if own else rng.sample(rows, len(rows))
        if rng.random() < shape.offered and (len(rows) > 1 or rng.random() < 0.3):
            count = max(min(rng.randint(1, shape.offers), len(rows) - 1), 1)
            rows, theirs = rows[:-count], theirs + rows[-count:]
        if rng.random() < shape.sold:
            ours += rows[: shape.most if rng.random() < shape.twins else 1]
    rows = rng.sample(ours, len(ours)) + rng.sample(theirs, len(theirs))
    table = _with_model_column(products, groups, rng) if shape.model_column else products
    table = (from_titles(table["title"]) if shape.titles_only else table).take(rows)
    return example(source, table[: len(ours)], table[len(ours) :], groups[rows], own and not theirs)


def _with_model_column(products: pd.DataFrame, groups: np.ndarray, rng: Random) -> pd.DataFrame:
    """A generated column, as untidy as shops keep it. Often the number leaves the title for the column."""
    titles, cells = products["title"].tolist(), [""] * len(products)
    found = products["title"].str.lower().str.findall(r"(?<!\S)(?=\S*\d)(?=[a-z])\S{5,}").tolist()
    holders = Counter(code for codes in found for code in codes)
    model, members = "", pd.Series(groups).groupby(groups).indices.values()
    for rows in sorted(members, key=lambda rows: titles[rows[0]].lower()):
        counts = Counter(code for row in rows for code in found[row])
        # Without a number of its own, a product gets one like its neighbour's, and now and then the very same.
        invented = f"{model[:-2] if rng.random() < 0.5 else rng.randint(100, 9999)}{rng.randint(100, 199)}"
        invented = model if rng.random() < 0.03 else invented[-9:]
        model = max(counts, key=lambda code: counts[code] ** 2 / holders[code], default=invented)
        for row in rows:
            forms = [model, "", f"{model}{rng.choice('abnx')}", model[2:], str(rng.randint(10**4, 10**7))]
            cells[row] = rng.choices(forms, [72, 15, 4, 3, 6])[0]
            if rng.random() < 0.5:
                titles[row] = (
                    " ".join(run for run in titles[row].split() if run.lower() != model) or titles[row]
                )
    return products.assign(title=pd.array(titles, dtype="str"), MPN=pd.array(cells, dtype="str"))


def _of_shops(name: str, shops: TwoShops) -> Iterator[Example]:
    """The two files as they are, bare, the other way round and in part; and catalogs with few twins or none."""
    ours, theirs, rng = shops.ours, shops.theirs, np.random.default_rng(0)
    groups = np.r_[np.arange(len(ours)), np.where(shops.truth >= 0, shops.truth, -1 - np.arange(len(theirs)))]
    both = as_products(pd.concat([ours, theirs]))
    bare, our_rows, their_rows = from_titles(both["title"]), *np.split(np.arange(len(both)), [len(ours)])

    def of(table: pd.DataFrame, catalog: np.ndarray, file: np.ndarray, own: bool = False) -> Example:
        return example(name, table.take(catalog), table.take(file), groups[np.r_[catalog, file]], own)

    sold = rng.permutation(shops.truth[shops.truth >= 0])
    yield example(name, ours, theirs, groups)
    yield from (_sparse(name, both, groups, rows) for rows in _SPARSE)
    yield of(bare, our_rows, their_rows[:1_500])
    yield of(both, their_rows, np.unique(np.r_[sold[:800], rng.choice(our_rows, 800)]))
    yield of(both, our_rows, their_rows[-250:])
    alphabet = np.argsort(both["title"].str.lower().to_numpy())
    for part, rows in enumerate(np.array_split(alphabet[alphabet < len(ours)], 8)[::2]):
        twins = their_rows[np.isin(shops.truth, rows)]
        added = twins[: len(twins) * max(part - 1, 0) // 2]
        yield of(bare if part % 2 else both, np.r_[rows, added], rows[:0], own=True)
    yield of(both, their_rows[:1_500], their_rows[:0], own=True)
    yield of(
        bare,
        np.r_[sold[:800], their_rows[np.isin(shops.truth, sold[:800])], their_rows[shops.truth < 0][:300]],
        sold[:0],
    )


def _hasty(name: str, known: MatchSet) -> Iterator[Example]:
    """Mistyped titles; and, against a small catalog, short ones that are only spelt a little like its own."""
    rng = np.random.default_rng(0)
    rows = np.argsort(known.products["title"].to_numpy())[:2_000]
    ours, asked = known.products.take(rows), rng.choice(rows, 200)
    theirs = from_titles(mistyped(mistyped(title, rng), rng) for title in known.products["title"].take(asked))
    yield example(name, ours, theirs, known.groups[np.r_[rows, asked]])
    few = known.products.sample(150, random_state=0)
    words = [found for found in few["title"].str.findall(r"[a-zA-Z]{6,}") if len(found) > 1]
    strays = from_titles(f"{found[0][:-2]} {found[-1][1:]}" for found in words)
    yield example(name, few, strays, np.r_[known.groups[few.index], -1 - np.arange(len(strays))])


def _sparse(name: str, products: pd.DataFrame, groups: np.ndarray, rows: int) -> Example:
    """A small catalog from all over a large one, so that most of a file has nothing like it there."""
    rng = np.random.default_rng(rows)
    order = rng.permutation(len(products))
    ours = order[np.sort(np.unique(groups[order], return_index=True)[1])][:rows]
    others = order[~np.isin(order, ours)]
    theirs = np.union1d(others[np.isin(groups[others], groups[ours])][: rows // 4], others[:300])
    table = from_titles(products["title"]) if rows < 300 else products
    return example(name, table.take(ours), table.take(theirs), groups[np.r_[ours, theirs]])


def _with_gadgets(
    products: pd.DataFrame, groups: np.ndarray, offers: pd.DataFrame, gadgets: np.ndarray, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """A few of a shop's listings came from suppliers, who each word them their own way."""
    taken = (gadgets // 150 == seed % 8) & (np.arange(len(gadgets)) % 6 < 2)
    table = as_products(pd.concat([products, offers[taken]])).fillna({"Net quantity": ""})
    return table, np.r_[groups, groups.max() + 1 + gadgets[taken]]


def all_examples(data: Path) -> Iterator[Example]:
    for name in SHOPS:
        yield from _of_shops(name, TwoShops.read(data / "shops" / name))
    for name in MATCH_SETS:
        known = MatchSet.read(data, name, "catalog.csv")
        yield from _hasty(name, known)
        yield _sparse(name, known.products, known.groups, _SPARSE[0])
        for seed, shape in enumerate(SHAPES):
            yield cut(name, known.products, known.groups, shape, seed)
    offers = generated_offers(0)
    for seed, shape in enumerate(SHAPES):
        yield cut(OFFERS, *offers, shape, seed)
    for seed in range(4):
        yield _sparse(OWN_SHOPS, *generated_shops(seed, 1_100), _SPARSE[seed % 2])
    for seed, shape in enumerate(OWN_SHAPES):
        yield cut(
            OWN_SHOPS, *_with_gadgets(*generated_shops(seed, 1_100), *offers, seed), shape, seed, own=True
        )
