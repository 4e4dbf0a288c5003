"""Catalogs and supplier files of many shapes, cut from a set in which the listings of one product are known."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from benchmarks.quality import training_on
from prodsim_core.catalog.schema import as_products, from_titles
from prodsim_core.features.model_numbers import model_numbers
from prodsim_core.features.word_lists import fold
from prodsim_core.matching.sources import Listed, Outside, Sources
from prodsim_core.matching.survey import Survey, survey_catalog, survey_outside
from prodsim_core.matching.words import joined
from prodsim_core.methods.hybrid.matcher import Matchers
from prodsim_core.methods.hybrid.method import Hybrid
from prodsim_core.search.setup import open_searcher, write_indexes
from prodsim_core.vectors.storage import load_encoding, save_encoding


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
    listings: int = 2_600


SHAPES = (
    Shape(1, 99),
    Shape(1, 2),
    Shape(1, 3, titles_only=True),
    Shape(0.4, 4, model_column=True),
    Shape(0.8, 2, model_column=True),
    Shape(0.3, 2, titles_only=True),
    Shape(0.06, 2),
    Shape(0, 1, sold=0.65, offered=1),
    Shape(0, 1, sold=0.9, offered=0.8, offers=2, titles_only=True),
    Shape(0.2, 2, sold=0.35, offered=0.8, model_column=True),
    Shape(0.7, 3, sold=0.75, offered=0.5, offers=3),
    Shape(0.1, 2, sold=0.8, offered=0.15),
    Shape(0.4, 3, listings=40),
    Shape(0.2, 2, titles_only=True, listings=250),
    Shape(0.1, 2, sold=0.7, offered=0.6, listings=120),
)
# One shop's own catalog, in which few products are listed twice. The trades take turns.
OWN_SHAPES = tuple(
    Shape(twins, 3, titles_only=titles_only, listings=1_800)
    for twins, titles_only in ((0.01, False), (0.05, True), (0.15, False))
    for _ in range(4)
)


@dataclass(frozen=True)
class Lesson:
    ours: pd.DataFrame
    theirs: pd.DataFrame
    groups: np.ndarray
    """Of our listings, and then of theirs."""


def cut(products: pd.DataFrame, groups: np.ndarray, shape: Shape, seed: int, shuffled: bool = True) -> Lesson:
    """Products that follow each other in the alphabet are kept together, so that look-alikes stay as crowded."""
    rng = Random(seed)
    members = [list(rows) for rows in pd.Series(groups).groupby(groups).indices.values()]
    titles = products["title"].str.lower().tolist()
    members.sort(key=lambda rows: titles[rows[0]])
    start, ours, theirs = rng.randrange(len(members)), [], []
    for rows in members[start:] + members[:start]:
        if len(ours) + len(theirs) >= shape.listings:
            break
        rows = rng.sample(rows, len(rows)) if shuffled else rows[:1] + rng.sample(rows[1:], len(rows) - 1)
        if rng.random() < shape.offered and (len(rows) > 1 or rng.random() < 0.3):
            count = max(min(rng.randint(1, shape.offers), len(rows) - 1), 1)
            rows, theirs = rows[:-count], theirs + rows[-count:]
        if rng.random() < shape.sold:
            ours += rows[: shape.most if rng.random() < shape.twins else 1]
    rows = rng.sample(ours, len(ours)) + rng.sample(theirs, len(theirs))
    table = _with_model_column(products, groups, rng) if shape.model_column else products
    if shape.titles_only:
        table = table.assign(description="", brand="", category="", category_1="", price=np.nan)
    table = table.take(rows).reset_index(drop=True)
    return Lesson(table[: len(ours)], table[len(ours) :].reset_index(drop=True), groups[rows])


def with_strays(lessons: list[Lesson]) -> list[Lesson]:
    """The small catalogs, with a file that also offers short titles which are only spelt a little like theirs."""
    rng, found = Random(0), []
    for lesson in (lesson for lesson in lessons if len(lesson.ours) < 300):
        usable = (
            [word for word in title.split() if word.isalpha() and len(word) > 4]
            for title in lesson.ours["title"]
        )
        pairs = [rng.sample(words, 2) for words in usable if len(words) > 1]
        strays = from_titles(
            f"{one[: -rng.randint(1, 2)]} {other[rng.randint(1, 2) :]}" for one, other in pairs
        )
        unfilled = dict.fromkeys(lesson.theirs.columns.difference(strays.columns), "")
        theirs = as_products(pd.concat([lesson.theirs, strays.assign(**unfilled)]))
        found.append(Lesson(lesson.ours, theirs, np.r_[lesson.groups, -1 - np.arange(len(strays))]))
    return found


def _with_model_column(products: pd.DataFrame, groups: np.ndarray, rng: Random) -> pd.DataFrame:
    """A generated column, as untidy as shops keep it. Often the number leaves the title for the column."""
    titles, cells = products["title"].tolist(), [""] * len(products)
    codes = [[code for code in model_numbers(fold(title)) if len(code) > 4] for title in titles]
    holders = Counter(code for found in codes for code in found)
    model = ""
    for rows in sorted(
        pd.Series(groups).groupby(groups).indices.values(), key=lambda rows: titles[rows[0]].lower()
    ):
        counts = Counter(code for row in rows for code in codes[row])
        # Without a number of its own, a product gets one like its neighbour's, and now and then the very same.
        invented = f"{model[:-2] if rng.random() < 0.5 else rng.randint(100, 9999)}{rng.randint(100, 199)}"[
            -9:
        ]
        invented = model if rng.random() < 0.03 else invented
        model = max(counts, key=lambda code: counts[code] ** 2 / holders[code], default=invented)
        for row in rows:
            forms = [model, "", f"{model}{rng.choice('abnx')}", model[2:], str(rng.randint(10**4, 10**7))]
            cells[row] = rng.choices(forms, [72, 15, 4, 3, 6])[0]
            if rng.random() < 0.5:
                titles[row] = (
                    " ".join(run for run in titles[row].split() if joined(fold(run)) != model) or titles[row]
                )
    return products.assign(title=pd.array(titles, dtype="str"), MPN=pd.array(cells, dtype="str"))


@contextmanager
def listed_of(products: pd.DataFrame, matchers: Matchers) -> Iterator[Listed]:
    """A catalog under a `hybrid` that has these matchers."""
    method = Hybrid.fit(training_on(products), matchers)[0]
    with tempfile.TemporaryDirectory() as scratch:
        save_encoding(Path(scratch, "vectors"), method.encode_catalog(products))
        stored = load_encoding(Path(scratch, "vectors"))
        effort = write_indexes(Path(scratch, "index"), method, stored).effort
        searcher = open_searcher(Path(scratch, "index"), method, stored, effort)
        yield Listed(
            lambda rows: products.take(rows).reset_index(drop=True),
            products["title"],
            columns_of(products),
            searcher,
            "hybrid",
        )


def columns_of(products: pd.DataFrame) -> dict[str, str]:
    return {
        role: header
        for role, header in (("model", "MPN"), ("quantity", "Net quantity"))
        if header in products
    }


def survey_of(lesson: Lesson, listed: Listed) -> Survey:
    """Besides what a search finds, it has random pairs and twins that the search missed: people ask about those too."""
    rng = np.random.default_rng(0)
    asking = np.arange(len(listed) if len(lesson.theirs) else 0, len(lesson.groups))
    twin = pd.Series(np.arange(len(listed))).groupby(lesson.groups[: len(listed)]).first()
    twins = twin.reindex(lesson.groups[asking], fill_value=-1).to_numpy()
    left, right = np.tile(asking, 2), np.r_[twins, rng.integers(len(listed), size=len(asking))]
    asked = (left != right) & (right >= 0) & (rng.random(len(left)) < 0.3)
    if len(lesson.theirs):
        sources = Sources(listed, Outside(lesson.theirs, columns_of(lesson.theirs)))
        return survey_outside(sources, (left[asked], right[asked]))
    return survey_catalog(Sources(listed), (left[asked], right[asked]), whole=True)
