"""Finding the pairs that are worth judging, by words, barcodes and pictures, and the variants that they stand for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.neighbours import in_chunks
from prodsim_core.catalog.schema import VARIANTS
from prodsim_core.catalog.variants.storage import Variants, each_variant
from prodsim_core.comparison.evidence import compared_parts
from prodsim_core.comparison.lexicon import overlaps
from prodsim_core.comparison.survey import Survey, pair_codes
from prodsim_core.features.facts import compare_facts
from prodsim_core.features.reading import Reader
from prodsim_core.features.statements import AGREE, CONFLICT, FACTS
from prodsim_core.indexes.index import Candidates, join, place_in_run
from prodsim_core.indexes.searcher import UNLISTED
from prodsim_core.matching.barcodes import Barcodes
from prodsim_core.matching.listed import Listed
from prodsim_core.matching.look_alikes import NEAREST_FOR_FILE, NEAREST_IN_CATALOG, Search, look_alikes
from prodsim_core.matching.sources import Sources
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL, Processes, Workers
from prodsim_core.vectors.encoding import Encoding, Pairs, stacked
from prodsim_core.vectors.postings import spans

_SURVEYED = 5_000
_BY_PICTURE, _VARIANTS_A_PRODUCT = 3, 3
_OF_THE_PRODUCT = ("places", "closeness", "relatives")


@dataclass(frozen=True)
class Inquiry:
    """A survey, and what its listings are."""

    sources: Sources
    barcodes: Barcodes
    survey: Survey
    rows: np.ndarray
    """Each listing's row in the catalog, or in the outside file. A product's variants follow each other."""
    variants: Variants | None = None
    """The catalog's listings, where they are variants."""

    @cached_property
    def pairs(self) -> Candidates:
        """The survey's, as rows of the asking and of the catalog."""
        return Candidates(self.rows[self.survey.left], self.rows[self.survey.right])

    @cached_property
    def decided(self) -> np.ndarray:
        """Which of the pairs are the question's. The others only link two rivals."""
        return self.survey.across | (self.sources.outside is None)

    def codes(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Equal for equal pairs of the asking and the catalog."""
        return pair_codes(left + len(self.sources.listed) * bool(self.sources.outside), right)

    def likeliest(self, log_odds: np.ndarray) -> pd.Series:
        """From the `codes` of each pair of products to its place. Of several variants it is the likeliest one's."""
        places = np.flatnonzero(self.decided)
        places = places[np.argsort(-log_odds[places], kind="stable")]
        found = pd.Series(places, self.codes(*self.pairs)[places])
        return found[~found.index.duplicated()]

    def products(self, listings: np.ndarray, foreign: bool) -> tuple[pd.DataFrame, Reader]:
        """Some of the survey's listings, which are all one shop's, and how to read them."""
        if foreign:
            return self.sources.products.take(self.rows[listings]), self.sources.reader
        listed = self.sources.listed
        if self.variants:
            return self.variants.products.take(listings), _reader_of(listed, self.variants)
        return listed.build.take(self.rows[listings]), listed.shop.reader


def inquire(
    sources: Sources, asked: Candidates, whole: bool, k: int, workers: Workers, progress: Progress
) -> Inquiry:
    """About all of the asking, or else those around the `asked` pairs. Each gets at least k candidates."""
    listed, barcodes = sources.listed, Barcodes(sources)

    def around(rows: np.ndarray) -> Candidates:
        return join([_nearest(sources, rows, k, workers, progress), barcodes.sharing(rows)])

    if sources.outside:
        return _across(sources, barcodes, around(np.arange(len(sources.products))), asked)
    # A fixed sample shows what kind of catalog it is, and a rival's own rivals show how serious it is.
    sample = np.random.default_rng(0).permutation(len(listed))[: None if whole else _SURVEYED]
    found = around(searched := np.union1d(sample, asked))
    rivals = found.rows[np.isin(found.query_rows, asked)]
    found = join([found, around(np.setdiff1d(rivals, searched))])
    rows = np.union1d(np.concatenate([searched, found.rows]), asked)
    listings = _compared(listed.encoding)
    is_all = len(rows) == len(listed) and isinstance(listings.parts["places"], np.ndarray)
    codes = (pair_codes(*rows.searchsorted(pairs)) for pairs in (found, asked))
    survey = Survey.of(listings if is_all else listings.take(rows), np.zeros(len(rows), dtype=bool), *codes)
    return Inquiry(sources, barcodes, survey, rows)


def _compared(encoding: Encoding) -> Encoding:
    return compared_parts(encoding, "sparse", "log_price")


def _nearest(sources: Sources, rows: np.ndarray, k: int, workers: Workers, progress: Progress) -> Candidates:
    listed, chunks = sources.listed, [rows[chunk] for chunk in in_chunks(len(rows))]
    most = max(k, NEAREST_FOR_FILE if sources.outside else NEAREST_IN_CATALOG)

    def own_rows(chunk: np.ndarray) -> np.ndarray:
        return np.full(len(chunk), UNLISTED) if sources.outside else chunk

    # The search holds no lock, so this machine's cores need no processes.
    workers, _ = LOCAL if isinstance(workers, Processes) else workers, _search(listed, not sources.outside)
    spelt = Encoding(sources.asking.known, {"sparse": sources.asking.parts["sparse"]})
    tasks = ((spelt.take(chunk), own_rows(chunk), most, k, not sources.outside) for chunk in chunks)
    found = []
    for chunk, near in zip(chunks, workers.map(_look_alikes, listed, tasks, len(chunks) > 1), strict=True):
        progress("Finding look-alikes", chunk[-1] / len(sources.asking))
        found.append(Candidates(chunk[near.query_rows], near.rows))
        if searcher := listed.picture_searcher:
            alike = searcher.search(sources.asking_pictures.take(chunk), own_rows(chunk), _BY_PICTURE)
            found.append(Candidates(chunk[alike.query_rows], alike.rows))
    if not sources.outside:
        repeated = rows[listed.namesakes[rows] != rows]
        found.append(Candidates(repeated, listed.namesakes[repeated]))
    return join(found)


def _search(listed: Listed, within: bool) -> Search:
    return listed.search_within if within else listed.search


def _look_alikes(listed: Listed, task: tuple[Encoding, np.ndarray, int, int, bool]) -> Candidates:
    return look_alikes(_search(listed, task[-1]), listed.encoding, *task[:-1])


def _across(sources: Sources, barcodes: Barcodes, found: Candidates, asked: Candidates) -> Inquiry:
    listed, theirs = sources.listed, _compared(sources.asking)
    rows = np.union1d(found.rows, asked.rows).astype(np.int64)
    ours, variants = _compared(listed.encoding).take(rows), None
    pairs = [Candidates(each.query_rows, rows.searchsorted(each.rows)) for each in (found, asked)]
    if VARIANTS in listed.build.table.columns:
        variants = each_variant(listed.build.take(rows), listed.build.manifest.catalog.columns)
        spread = _compared(listed.shop.encode(variants.products, _reader_of(listed, variants)))
        # A variant's nearest titles are its product's, or else that product would pass for its rival.
        nearest = {name: ours.parts[name][variants.rows] for name in _OF_THE_PRODUCT}
        ours, rows = Encoding(spread.known, {**spread.parts, **nearest}), rows[variants.rows]
        pairs = [_with_variants(each, theirs, ours, variants.rows) for each in pairs]
    foreign = np.arange(len(ours) + len(theirs)) >= len(ours)
    codes = (pair_codes(each.query_rows + len(ours), each.rows) for each in pairs)
    survey = Survey.of(stacked([ours, theirs]), foreign, *codes)
    return Inquiry(sources, barcodes, survey, np.r_[rows, np.arange(len(theirs))], variants)


def _reader_of(listed: Listed, variants: Variants) -> Reader:
    reader = listed.shop.reader
    return replace(
        reader, columns={role: variants.columns.get(role, own) for role, own in reader.columns.items()}
    )


def _with_variants(pairs: Candidates, theirs: Encoding, ours: Encoding, products: np.ndarray) -> Candidates:
    """For each pair, those of the product's variants that fit best."""
    firsts, counts = products.searchsorted(pairs.rows), np.bincount(products)[pairs.rows]
    owners, right = np.repeat(np.arange(len(counts)), counts), spans(firsts, counts)
    left = pairs.query_rows[owners]
    facts = compare_facts(theirs.parts, left, ours.parts, right)
    fit = (
        overlaps(Pairs(theirs, left, ours, right))
        + (facts == AGREE).sum(axis=1)
        - (facts == CONFLICT).sum(axis=1)
    )
    order = np.lexsort((-fit, facts[:, list(FACTS).index("barcode")] != AGREE, owners))
    kept = order[place_in_run(owners[order]) < _VARIANTS_A_PRODUCT]
    return Candidates(left[kept], right[kept])
