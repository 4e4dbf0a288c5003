"""The listings of a supplier's earlier files that we probably sell. They go on teaching its wording and its prices."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest

from prodsim_core.builds.build import Build
from prodsim_core.matching.sources import Outside
from prodsim_core.runtime.files import replacing

_FEWEST, _MOST_LISTINGS = 30, 3_000
_KEY = ["id", "title"]


@dataclass(frozen=True)
class Supplier:
    path: Path
    earlier: pd.DataFrame
    """Without the listings that the file at hand has, so that the same file gives the same decisions."""

    @classmethod
    def of(cls, build: Build, file: Outside) -> "Supplier":
        """The one whose files had the same columns, and either some of these listings or this name but for a date."""
        products, name = file.products, re.sub(r"[\W\d_]", "", file.name.casefold())
        catalog = xxh3_64_hexdigest(build.manifest.catalog.id.encode())
        folder = build.folder.parent.parent / "cache" / "suppliers" / catalog
        for path in sorted(folder.glob("*.parquet")):
            with suppress(OSError, ValueError):  # A damaged one is only a lesson lost.
                known = pd.read_parquet(path)
                same_name = name and known.attrs.get("name") == name
                if list(known) == list(products) and (same_name or len(known[_KEY].merge(products[_KEY]))):
                    return cls(path, known[~known["title"].isin(products["title"])])
        unknown = products[:0].copy()
        unknown.attrs = {"name": name}
        return cls(folder / f"{uuid4().hex}.parquet", unknown)

    def with_earlier(self, file: Outside) -> Outside:
        """The file's own listings come first."""
        if self.earlier.empty:
            return file
        return Outside(pd.concat([file.products, self._typed_like(file)], ignore_index=True), file.columns)

    def remember(self, file: Outside, sold: np.ndarray) -> None:
        listings = pd.concat([file.products.take(sold), self._typed_like(file)], ignore_index=True)[
            :_MOST_LISTINGS
        ]
        listings.attrs = self.earlier.attrs
        if len(listings) >= _FEWEST:
            with suppress(OSError), replacing(self.path) as draft:
                listings.assign(image="").to_parquet(draft)

    def _typed_like(self, file: Outside) -> pd.DataFrame:
        """A column that was text and is now numbers, or the reverse, is left blank."""
        alike = self.earlier.loc[:, self.earlier.dtypes == file.products.dtypes]
        return alike.reindex(columns=file.products.columns).astype(file.products.dtypes)
