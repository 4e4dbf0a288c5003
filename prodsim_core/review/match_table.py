"""A list's products against the catalog: the judged pairs, and what is said of them beside the decision."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import listed_neighbours, outside_neighbours
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.cells.currencies import on_one_scale
from prodsim_core.catalog.schema import VARIANTS
from prodsim_core.catalog.variants.storage import Variants, each_variant
from prodsim_core.features.facts import times
from prodsim_core.indexes.searcher import Neighbours
from prodsim_core.matching.answers import Answers
from prodsim_core.matching.decisions import DIFFERENT
from prodsim_core.matching.matcher import NO_CANDIDATE, Matcher
from prodsim_core.matching.sources import Outside
from prodsim_core.pictures.collection import photos_in
from prodsim_core.prices.estimator import Prices
from prodsim_core.review.review import Review
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.outside import Products, products_of_lines, read_wanted, read_with_pictures
from prodsim_core.search.query import require_photo_method

# The queue and the audit see this many candidates for each product, however few are shown.
_FEWEST_CANDIDATES = 3
_THEIRS, _OURS = ["id", "title", "price"], ["id", "title", "brand", "category", "price"]


@dataclass(frozen=True, eq=False)
class MatchRun:
    """`wanted` is a second catalog, or lines of ids and titles. A product given by id never matches itself."""

    matcher: Matcher
    prices: Prices
    wanted: Catalog | list[str]
    method: str
    k: int

    @property
    def build(self) -> Build:
        return self.prices.build

    @cached_property
    def outside(self) -> Outside:
        name = self.wanted.name if isinstance(self.wanted, Catalog) and self.wanted.file_names else ""
        return Outside(self._asked[0].products, self._asked[0].columns, name)

    @cached_property
    def has_titles(self) -> bool:
        return bool((self.outside.products["title"] != "").any())

    @property
    def keeps_order(self) -> bool:
        """The matcher orders its own method's candidates; another method's keep their order."""
        return self.method != self.matcher.listed.method

    def judged(self, answers: Answers, progress: Progress) -> pd.DataFrame:
        """`Matcher.match`'s table, once it has learnt from these answers."""
        build, matcher, products, own_rows = self.build, self.matcher, self.outside.products, self._asked[1]
        k = self.k if self.keeps_order else max(self.k, _FEWEST_CANDIDATES)

        def ranked(asked: np.ndarray, hits: Neighbours, pairs: pd.DataFrame) -> pd.DataFrame:
            return pairs.assign(left=asked[hits.query_rows], rank=hits.ranks, score=hits.scores)

        listed, unlisted = np.flatnonzero(own_rows >= 0), np.flatnonzero(own_rows < 0)
        parts = []
        if len(listed):
            hits = listed_neighbours(build, self.method, k, own_rows[listed], progress)
            parts.append(ranked(listed, hits, matcher.pairs(own_rows[listed][hits.query_rows], hits.rows)))
        if len(unlisted):
            theirs = replace(self.outside, products=products.take(unlisted).reset_index(drop=True))
            about = own_rows[answers.left] < 0
            said = Answers(
                unlisted.searchsorted(answers.left[about]), answers.right[about], answers.same[about]
            )
            if self.has_titles and not self.keeps_order:
                likeliest = matcher.match(theirs, k, said, progress)
                parts.append(likeliest.assign(left=unlisted[likeliest["left"]]))
            else:
                hits = outside_neighbours(build.searcher(self.method), k, theirs.products, progress)
                asked = hits.query_rows, hits.rows, theirs
                pairs = matcher.pairs(*asked, said, progress) if self.has_titles else matcher.photos(*asked)
                parts.append(ranked(unlisted, hits, pairs))
        alone = np.setdiff1d(np.arange(len(products)), np.concatenate([part["left"] for part in parts]))
        parts.append(pd.DataFrame({"left": alone, **NO_CANDIDATE}))
        return pd.concat(parts).sort_values(["left", "rank"], ignore_index=True)

    def described(self, review: Review, pairs: pd.DataFrame) -> pd.DataFrame:
        """What no answer changes: both listings, and how many `times` as much theirs sells."""
        found, build = pairs[pairs["right"] >= 0], self.build
        theirs, ours = self._asked[0], review.variants(found)
        sides = [
            _named(theirs, _THEIRS).take(pairs["left"].to_numpy()).set_axis(pairs.index).add_prefix("query_"),
            _named(ours, _OURS),
        ]
        cause = (
            f"{build.entry(self.method).label} finds no match: {build.method(self.method).cannot_represent}."
        )
        table = pd.concat(sides, axis=1).assign(times=np.nan, note=np.where(pairs["right"] < 0, cause, ""))
        if len(sized := found[found["variant"]]):
            reader = build.reader.for_file(theirs.products, theirs.columns)
            table.loc[sized.index, "times"] = times(
                reader.read(theirs.products.take(sized["left"].to_numpy())),
                build.reader.read(ours.products.loc[sized.index], ours.columns),
            )
        return table

    def price_obstacle(self, closest: pd.DataFrame) -> str:
        """Why the file's prices cannot be set against those of their `closest` matches, or ""."""
        if not (isinstance(file := self.wanted, Catalog) and self.has_titles):
            return ""
        ours, theirs = self.build.manifest.catalog.currency, file.currency
        if not self.build.facets.has_prices:
            return "The catalog has no prices."
        if file.products["price"].isna().all():
            header = file.columns.get("price")
            return (
                f"The file's column '{header}' holds no price."
                if header
                else "No price column was found in the file. If it has one, head it 'price'."
            )
        if ours and theirs:
            return self.prices.currency_clash(file)
        if (ours or theirs) and not on_one_scale(
            closest["query_price"].to_numpy(), closest["price"].to_numpy()
        ):
            named, bare = ("catalog", "file") if ours else ("file", "catalog")
            return (
                f"The {named}'s prices are in {ours or theirs}. The {bare}'s name no currency and are of another size, "
                "so they seem to be in another one."
            )
        return ""

    @cached_property
    def _asked(self) -> tuple[Variants, np.ndarray]:
        """Each variant of a file's product is a listing of its own. Also each one's row in the catalog, or -1."""
        if isinstance(self.wanted, Catalog):
            variants = each_variant(self.wanted.products, self.wanted.columns)
            return variants, np.full(len(variants.rows), -1)
        products, rows = products_of_lines(self.build, self.wanted)
        return each_variant(products.drop(columns=VARIANTS, errors="ignore"), {}), rows


def read_to_match(
    build: Build,
    products: Products | Catalog,
    method: str | None,
    columns: Mapping[str, str] | None,
    keep_pictures: bool,
    progress: Progress,
) -> tuple[Catalog | list[str], str | None]:
    """A `MatchRun`'s `wanted`, and the method, which for a folder of photos must read pictures."""
    photos = photos_in(Path(products).expanduser()) if isinstance(products, str | Path) else None
    if photos:
        method = method or require_photo_method(build)
        if not build.entry(method).reads_pictures:
            raise ProdsimError(
                f"'{method}' needs titles. Match photos with -m {require_photo_method(build)}."
            )
    wanted = photos or read_wanted(build, products, columns, progress)
    if isinstance(wanted, Catalog):
        wanted = read_with_pictures(build, wanted, progress=progress, keep=keep_pictures and not photos)
    return wanted, method


def _named(variants: Variants, columns: list[str]) -> pd.DataFrame:
    return variants.products[columns].assign(sku=variants.skus, options=variants.options)


def with_price_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Only between listings that may be one product; and per unit, between two sizes of one."""
    theirs, ours = (rows[name].where(rows[name] > 0) for name in ("query_price", "price"))
    alike = theirs.where(rows["decision"] != DIFFERENT)
    per_unit = theirs / rows["times"].where(rows["variant"] & (rows["times"] != 1))
    return rows.assign(
        price_gap=(alike - ours).round(3),
        price_gap_percent=(100 * (alike / ours - 1)).round(1),
        unit_price_gap_percent=(100 * (per_unit / ours - 1)).round(1),
    )
