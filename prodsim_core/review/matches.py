"""What `Workspace.match` found, and people's answers about it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.notebook import table_html
from prodsim_core.indexes.index import place_in_run
from prodsim_core.labels.answers.examiner import Examiner
from prodsim_core.labels.answers.pairs import decisive
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import UNSURE
from prodsim_core.matching.decisions import DIFFERENT, REVIEW, SAME
from prodsim_core.matching.differences import SideBySide
from prodsim_core.prices.estimator import AMOUNTS
from prodsim_core.review.audit import Audit
from prodsim_core.review.match_table import MatchRun, with_price_gaps
from prodsim_core.review.review import Review
from prodsim_core.runtime.progress import Progress, silent

_COLUMNS = [
    *("query_id", "query_title", "rank", "id", "title", "score", "brand", "category", "query_price", "price"),
    *("price_gap", "price_gap_percent", *AMOUNTS, "note"),
    *("probability", "decision", "reason", "variant", "unit_price_gap_percent", "answer"),
    *("query_sku", "query_options", "sku", "options"),
]
# Of fewer, one misread price or pack would be the median, or half of it.
_FEWEST_FOR_A_MEDIAN = 3


@dataclass(frozen=True)
class MatchSummary:
    """Counts of the file's products, each by the decision on its best match."""

    same: int
    review: int
    unsure: int
    """How many a person looked at, and could not tell."""
    not_sold: int
    variants: int
    """Of those not sold, how many the catalog has in another size or colour."""
    dearer: int
    """How many cost more in the catalog than in the file: the same products, and other sizes by the unit."""
    cheaper: int
    priced: int
    per_unit: int
    our_price_percent: float
    """How far the catalog's price is above the file's, as a median. NaN where fewer than three can be compared."""

    @property
    def prices(self) -> str:
        """The price comparison in words, or ""."""
        if not self.priced:
            return ""
        gap = self.our_price_percent
        usual = f"{abs(gap):.1f}% {'dearer' if gap > 0 else 'cheaper'}" if gap else "level"
        median = "" if np.isnan(gap) else f" At the median we are {usual}."
        per_unit = f" Other sizes are compared per unit ({self.per_unit:,})." if self.per_unit else ""
        return (
            f"Of {self.priced:,} with both prices, we are dearer on {self.dearer:,} and cheaper on "
            f"{self.cheaper:,}.{median}{per_unit}"
        )

    def __str__(self) -> str:
        unsure = f" Not sure: {self.unsure:,}." if self.unsure else ""
        variants = f" ({self.variants:,} of them in another size or colour only)" if self.variants else ""
        counts = (
            f"Same product: {self.same:,}. To review: {self.review:,}.{unsure} Not sold: {self.not_sold:,}"
        )
        return f"{counts}{variants}. {self.prices}".strip()


@dataclass(frozen=True, eq=False)
class Matches:
    """The matches as `table`, their `summary` and `audit`, and a `queue` of those that a person should look at."""

    review: Review
    _run: MatchRun = field(repr=False)
    _learnt_from: pd.DataFrame = field(repr=False)
    """The answers that the matcher had."""
    _described: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    _estimates: pd.DataFrame | None = field(default=None, repr=False)

    @classmethod
    def of(cls, run: MatchRun, labels: LabelStore, precision: float | None, progress: Progress) -> "Matches":
        said = labels.pairs.about(run.build, run.outside.products)
        judged = run.judged(decisive(said), progress)
        review = Review(judged, run.build, labels, run.outside, precision)
        return cls(review, run, said).with_review(review)

    @property
    def listings(self) -> pd.DataFrame:
        """The products that were asked about, as a clean table."""
        return self._run.outside.products

    @property
    def products(self) -> int:
        return len(self.listings)

    @property
    def unmatched(self) -> int:
        """How many have no candidate at all."""
        return int((self._best["right"] < 0).sum())

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a match, by product and then best first: k of them, and any others that were answered.

        A product without a match has one row, with a `note`.
        """
        pairs = self._ranked
        shown = (pairs["rank"].fillna(1) <= self._run.k) | (pairs["answer"] != "")
        return self.rows(pairs.index[shown]).reset_index(drop=True)

    def keys(self, outcome: str | None = None) -> pd.Index:
        """Of the rows of `best`; or of those that the summary counts as "same", "review", "unsure" or "different"."""
        return self._best.index if outcome is None else self._best.index[self._outcomes == outcome]

    def rows(self, keys: pd.Index) -> pd.DataFrame:
        """These pairs, with the columns of `table`."""
        rows = self._priced(self._ranked.loc[keys.intersection(self._ranked.index, sort=False)])
        if self._run.has_titles and self._run.build.facets.has_prices:
            estimates = (
                pd.DataFrame(columns=AMOUNTS, dtype=float) if self._estimates is None else self._estimates
            )
            rows[AMOUNTS] = estimates.reindex(rows["left"]).to_numpy()
        return rows[[name for name in _COLUMNS if name in rows and name not in self._left_out]]

    @cached_property
    def best(self) -> pd.DataFrame:
        """For each product, the row of `table` that decides. The index has the keys for `pair` and `answer`."""
        return self.rows(self._best.index)

    @cached_property
    def summary(self) -> MatchSummary:
        best = self._priced(self._best)
        same, doubtful, unsure, absent = (
            self._outcomes == name for name in (SAME, REVIEW, UNSURE, DIFFERENT)
        )
        gaps = best.reindex(columns=["price_gap_percent", "unit_price_gap_percent"])
        per_unit = gaps["unit_price_gap_percent"][absent].dropna()
        ours = 100 * (1 / (1 + pd.concat([gaps["price_gap_percent"][same].dropna(), per_unit]) / 100) - 1)
        return MatchSummary(
            same=int(same.sum()),
            review=int(doubtful.sum()),
            unsure=int(unsure.sum()),
            not_sold=int(absent.sum()),
            variants=int((absent & best["variant"]).sum()),
            dearer=int((ours > 0).sum()),
            cheaper=int((ours < 0).sum()),
            priced=len(ours),
            per_unit=len(per_unit),
            our_price_percent=round(float(ours.median()), 1) if len(ours) >= _FEWEST_FOR_A_MEDIAN else np.nan,
        )

    @property
    def audit(self) -> Audit | None:
        """How often `same` is right, and how much it finds. None until the queue's first answers are in."""
        return self.review.audit

    @property
    def notes(self) -> list[str]:
        run = self._run
        photos = run.wanted if isinstance(run.wanted, Catalog) and not run.has_titles else None
        notes = list(photos.picture_notes or ()) if photos else []
        notes += [f"{self._price_obstacle} There are no price gaps."] if self._price_obstacle else []
        notes += [run.prices.reason] if self._estimates is not None and run.prices.reason else []
        return notes + self.review.notes

    @property
    def queue(self) -> list[int]:
        """The keys to ask about: first a random sample for the audit, and then the doubtful matches."""
        return self.review.queue

    def pair(self, key: int) -> SideBySide:
        """The file's listing and the catalog's."""
        return self.review.pair(key)

    def answer(self, key: int, answer: str | None, person: str = "") -> "Matches":
        """Store "same", "different" or "unsure"; None takes the answer back. Gives the matches as they are then.

        The queue's last answer makes prodsim learn from them all, so that a new `match` has nothing to ask either.
        """
        answered = self.with_review(self.review.answer(key, answer, person))
        return answered.relearnt() if self.queue and not answered.queue else answered

    def with_answers(self) -> "Matches":
        """With the answers that the label store has now. Nothing is searched again."""
        review = self.review.refreshed()
        return self if review is self.review else self.with_review(review)

    @property
    def unlearnt(self) -> int:
        """How many answers were given, changed or taken back since the matcher last learnt."""
        sides = (said[["left", "right", "answer"]] for said in (self._learnt_from, self.review.said))
        changed = pd.concat(sides).drop_duplicates(keep=False)
        return len(changed[changed["answer"] != UNSURE].drop_duplicates(["left", "right"]))

    def relearnt(self, progress: Progress = silent) -> "Matches":
        """Matched again if there are new answers, from which the other decisions may gain."""
        if not self.unlearnt:
            return self
        said = self.review.said
        review = replace(self.review, judged=self._run.judged(decisive(said), progress))
        return Matches(review, self._run, said, _estimates=self._estimates).with_review(review)

    def with_precision(self, precision: float | None) -> "Matches":
        if precision == self.review.precision:
            return self
        return self.with_review(replace(self.review, precision=precision))

    def with_judge(self, examiner: Examiner | None) -> "Matches":
        """With a judge's answers as evidence. `LabelStore.examiner` makes the examiner."""
        return self.with_review(self.review.with_judge(examiner))

    def with_estimates(self, progress: Progress = silent) -> "Matches":
        """With `estimate`, `low` and `high` filled in: what each product would cost in the catalog."""
        run = self._run
        if self._estimates is not None or not run.has_titles:
            return self
        estimates = pd.DataFrame(columns=AMOUNTS, dtype=float)
        if not run.prices.reason:
            estimates = run.prices.table(self.listings, progress, run.outside.columns)[AMOUNTS]
        return replace(self, _estimates=estimates)

    def with_review(self, review: Review) -> "Matches":
        """With a later state of `review`."""
        pairs, described = review.decided.judged, self._described
        if len(new := pairs[~pairs.index.isin(described.index)]):
            described = pd.concat([described, self._run.described(review, new)])
        return replace(self, review=review, _described=described)

    @cached_property
    def _ranked(self) -> pd.DataFrame:
        """A confirmed match comes first. Among the matcher's own candidates, so does the stronger decision."""
        decided = self.review.decided
        standing = decided.standing > 0 if self._run.keeps_order else decided.standing
        pairs = decided.pairs.iloc[np.lexsort((standing, decided.pairs["right"] < 0, decided.pairs["left"]))]
        ranks = pd.Series(place_in_run(pairs["left"].to_numpy()) + 1, pairs.index, "Int64")
        pairs = pairs.assign(
            rank=ranks.mask(pairs["right"] < 0),
            score=pairs["score"].astype("float64").round(6),
            variant=pairs["variant"] & (pairs["answer"] != SAME),
        )
        return pairs[(pairs["right"] >= 0) | (ranks == 1)]

    @cached_property
    def _best(self) -> pd.DataFrame:
        pairs = self._ranked
        standing = pd.Series(self.review.decided.standing, self.review.decided.pairs.index)[pairs.index]
        return pairs.iloc[np.lexsort((standing, pairs["left"]))].drop_duplicates("left")

    @cached_property
    def _outcomes(self) -> pd.Series:
        return self._best["decision"].mask(self._best["answer"] == UNSURE, UNSURE)

    def _priced(self, pairs: pd.DataFrame) -> pd.DataFrame:
        rows = pairs.join(self._described)
        compared = not self._price_obstacle and not {"query_price", "price"} & self._left_out
        return with_price_gaps(rows) if compared else rows

    @cached_property
    def _left_out(self) -> set[str]:
        """The columns that would be empty throughout."""
        described = self._described
        filled = {
            "query_price": described["query_price"].notna().any(),
            "price": self._run.build.facets.has_prices,
            "unit_price_gap_percent": (described["times"].fillna(1) != 1).any(),
            **{
                name: described[name].fillna("").any()
                for name in ("query_sku", "query_options", "sku", "options")
            },
        }
        return {name for name, is_filled in filled.items() if not is_filled}

    @cached_property
    def _price_obstacle(self) -> str:
        judged = self.review.decided.judged
        return self._run.price_obstacle(self._described.loc[judged.index[judged["rank"] == 1]])

    def _repr_html_(self) -> str:
        return table_html(self.table, str(self.summary), *self.notes)
