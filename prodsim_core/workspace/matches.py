"""What `Workspace.match` found, and people's answers about it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.notebook import table_html
from prodsim_core.labels.pairs import PairAnswers
from prodsim_core.matching.decisions import ANSWERED, DIFFERENT, REVIEW, SAME
from prodsim_core.matching.differences import SideBySide
from prodsim_core.matching.teaching import most_instructive
from prodsim_core.runtime.errors import ProdsimError

_COLUMNS = [
    *("query_id", "query_title", "rank", "id", "title", "score", "brand", "category", "query_price", "price"),
    *("price_gap", "price_gap_percent", "estimate", "low", "high", "note"),
    *("probability", "decision", "reason", "variant", "unit_price_gap_percent"),
]


@dataclass(frozen=True)
class MatchSummary:
    """Counts of the file's products, each by the decision on its best match."""

    same: int
    review: int
    not_sold: int
    variants: int
    """Of those not sold, how many the catalog has in another size or colour."""
    dearer: int
    """How many cost more in the catalog than in the file: the same products, and other sizes by the unit."""
    cheaper: int
    priced: int
    per_unit: int
    our_price_percent: float
    """How far the catalog's price is above the file's, as a median. NaN where none can be compared."""

    @property
    def prices(self) -> str:
        """The price comparison in words, or ""."""
        if not self.priced:
            return ""
        gap = self.our_price_percent
        usual = f"{abs(gap):.1f}% {'dearer' if gap > 0 else 'cheaper'}" if gap else "level"
        per_unit = f" Other sizes are compared per unit ({self.per_unit:,})." if self.per_unit else ""
        return (
            f"Of {self.priced:,} with both prices, we are dearer on {self.dearer:,} and cheaper on "
            f"{self.cheaper:,}. At the median we are {usual}.{per_unit}"
        )

    def __str__(self) -> str:
        variants = f" ({self.variants:,} of them in another size or colour only)" if self.variants else ""
        counts = (
            f"Same product: {self.same:,}. To review: {self.review:,}. Not sold: {self.not_sold:,}{variants}."
        )
        return f"{counts} {self.prices}".strip()


@dataclass(frozen=True, eq=False)
class Matches:
    """The matches as `table`, their `summary`, and a `queue` of those that a person should look at."""

    _judged: pd.DataFrame = field(repr=False)
    listings: pd.DataFrame = field(repr=False)
    """The products that were asked about, as a clean table."""
    notes: list[str]
    _build: Build = field(repr=False)
    _answers: PairAnswers = field(repr=False)
    _answered: dict[tuple[int, int], str] = field(default_factory=dict, repr=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a match, by product and then best first. A product without a match has one row, with a `note`."""
        return self._rows[[name for name in _COLUMNS if name in self._rows]].reset_index(drop=True)

    @property
    def products(self) -> int:
        return len(self.listings)

    @property
    def unmatched(self) -> int:
        """How many have no candidate at all."""
        return int((self._judged["right"] < 0).sum())

    @cached_property
    def best(self) -> pd.DataFrame:
        """For each product, its likeliest row of `table`. The index has the keys for `pair` and `answer`."""
        return self._best[list(self.table)]

    @cached_property
    def summary(self) -> MatchSummary:
        best = self._best
        same, absent = best["decision"] == SAME, best["decision"] == DIFFERENT
        gaps = best.reindex(columns=["price_gap_percent", "unit_price_gap_percent"])
        per_unit = gaps["unit_price_gap_percent"][absent].dropna()
        ours = 100 * (1 / (1 + pd.concat([gaps["price_gap_percent"][same].dropna(), per_unit]) / 100) - 1)
        counts = same, ~same & ~absent, absent, absent & best["variant"], ours > 0, ours < 0, ours.notna()
        median = round(float(ours.median()), 1) if len(ours) else np.nan
        return MatchSummary(*(int(flags.sum()) for flags in counts), len(per_unit), median)  # type: ignore[call-arg]

    @cached_property
    def queue(self) -> list[int]:
        """The matches to review, as keys for `pair` and `answer`. Those that teach most come first."""
        doubtful = self._best[(self._best["decision"] == REVIEW) & (self._best["answer"] == "")]
        return most_instructive(
            doubtful.assign(probability=doubtful["probability"].clip(0.01, 0.99))
        ).index.tolist()

    def pair(self, key: int) -> SideBySide:
        """The file's listing and the catalog's."""
        row = self._rows.loc[key]
        if row["right"] < 0:
            raise ProdsimError("That product has no match to look at.")
        ours = self._build.take([row["right"]]).iloc[0]
        return SideBySide(self.listings.iloc[row["left"]], ours, row["probability"], row["reason"])

    def answer(self, key: int, answer: str | None, person: str = "") -> "Matches":
        """Store "same", "different" or "unsure"; None takes the answer back. Gives the matches as they are then."""
        pair = self.pair(key)
        self._answers.record(pair.left, pair.right, answer, person)
        return self.with_answers()

    def with_answers(self) -> "Matches":
        """With the answers that the label store has now. Nothing is searched again."""
        said = self._answers.about(self._build, self.listings)
        answered = {(left, right): answer for left, right, answer in said.itertuples(index=False)}
        return self if answered == self._answered else replace(self, _answered=answered)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        rows = self._judged.copy()
        pairs = zip(rows["left"].tolist(), rows["right"].tolist(), strict=True)
        rows["answer"] = pd.array([self._answered.get(pair, "") for pair in pairs], dtype="str")
        judgement = ["probability", "decision", "reason"]
        rows.loc[rows["reason"].str.startswith(ANSWERED), judgement] = [
            0.5,
            REVIEW,
            "the answer was taken back",
        ]
        for answer in (SAME, DIFFERENT):
            rows.loc[rows["answer"] == answer, judgement] = [
                float(answer == SAME),
                answer,
                f"{ANSWERED} {answer}",
            ]
        rows["variant"] &= rows["answer"] != SAME
        # A confirmed match moves up and a refused one down; the others keep their order.
        standing = (rows["answer"] == DIFFERENT).astype(int) - (rows["answer"] == SAME)
        rows = rows.iloc[np.lexsort((standing, rows["left"]))]
        return rows.assign(rank=self._judged["rank"].array)

    @cached_property
    def _best(self) -> pd.DataFrame:
        strength = self._rows["decision"].map({SAME: 0, REVIEW: 1, DIFFERENT: 2}).to_numpy()
        return self._rows.iloc[np.lexsort((strength, self._rows["left"]))].drop_duplicates("left")

    def _repr_html_(self) -> str:
        return table_html(self.table, str(self.summary), *self.notes)
