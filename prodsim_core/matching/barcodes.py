"""Barcodes as keys, which find a twin whose title is worded quite otherwise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.comparison.survey import Survey
from prodsim_core.features.facts import barcodes
from prodsim_core.features.relistings import FEW_TITLES, are_unlike, are_unrelated
from prodsim_core.features.statements import AGREE, CONFLICT
from prodsim_core.indexes.index import Candidates
from prodsim_core.matching.sources import Sources

_MOST_LINKS = 10
OTHER_BARCODE, NO_BARCODE, SAME_BARCODE, STRAY_BARCODE = -1, 0, 1, 2
"""`STRAY_BARCODE` is one barcode under unrelated titles, as when it was pasted into the wrong row."""


@dataclass(frozen=True)
class Barcodes:
    sources: Sources

    @cached_property
    def _sides(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The asking's and the catalog's: `rows, codes, in_column`. A shop's own codes mean nothing in another."""
        ours = pd.DataFrame(self.sources.listed.barcodes._asdict())
        if not self.sources.outside:
            return ours, ours
        theirs = pd.DataFrame(barcodes(self.sources.asking.parts)._asdict()).query("codes > 0")
        return theirs, ours[ours["codes"].isin(theirs["codes"])]

    @cached_property
    def _placeholders(self) -> list[int]:
        """Those that many different products share."""
        titles = self.sources.column("title"), self.sources.listed.build.column("title")
        found = []
        for side, column in list(zip(self._sides, titles, strict=True))[not self.sources.outside :]:
            shared = side[side.groupby("codes")["rows"].transform("size") > FEW_TITLES]
            holders = column.take(shared["rows"]).str.lower().groupby(shared["codes"].to_numpy()).unique()
            found += [code for code, held in holders.items() if are_unlike(list(held))]
        return found

    def sharing(self, rows: np.ndarray) -> Candidates:
        """These of the asking, with the catalog's rows that have one of their barcodes."""
        asking, ours = self._sides
        asking = asking[asking["rows"].isin(rows) & ~asking["codes"].isin(self._placeholders)]
        links = asking.merge(ours.groupby("codes").head(_MOST_LINKS), on="codes")
        links = links[(links["rows_x"] != links["rows_y"]) | bool(self.sources.outside)]
        return Candidates(links["rows_x"].to_numpy(), links["rows_y"].to_numpy())

    def outcomes(self, survey: Survey, facts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From how each pair's barcodes compare: what that proves, and whether both come from a column."""
        own = barcodes(survey.listings.parts)
        real = ~np.isin(own.codes, self._placeholders)

        def both(among: np.ndarray) -> np.ndarray:
            has = np.bincount(own.rows[among], minlength=len(survey.listings)) > 0
            return np.asarray(has[survey.left] & has[survey.right])

        outcomes = np.select([facts == AGREE, facts == CONFLICT], [SAME_BARCODE, OTHER_BARCODE], NO_BARCODE)
        return (outcomes * both(real)).astype(np.int8), both(real & own.in_column)

    def with_strays(self, outcomes: np.ndarray, pairs: Candidates, unlikely: np.ndarray) -> np.ndarray:
        """Mark the shared barcodes of those `unlikely` pairs whose titles are unrelated."""
        shared = outcomes == SAME_BARCODE
        if (stray := shared & unlikely).any():
            theirs = self.sources.column("title").take(pairs.query_rows[stray])
            ours = self.sources.listed.build.column("title").take(pairs.rows[stray])
            stray[stray] = list(map(are_unrelated, theirs, ours))
        # Where that is common between two files, they are in different languages, and the barcode is all there is.
        translated = self.sources.outside and 3 * stray.sum() > shared.sum()
        return outcomes if translated else np.where(stray, STRAY_BARCODE, outcomes)
