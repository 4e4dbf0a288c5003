"""What a workspace knows of each of its catalogs. It outlives their builds, as what people made does."""

import hashlib
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from prodsim_core.catalog.lasting_ids import is_borrowed
from prodsim_core.catalog.schema import as_products
from prodsim_core.features.text import title_key, words
from prodsim_core.runtime.files import replacing, write_text

_SAMPLE = 500
_KEPT_COLUMNS = ["id", "title", "description", "brand", "category", "price", "image"]
# Equal ids with like titles hardly happen by chance; equal titles alone do, in a competitor's shop.
_SAME_IDS_FROM = 0.1
_SAME_TITLES_FROM = 0.5


class KnownCatalog(BaseModel):
    id: str
    name: str
    partition: str
    sample: dict[str, str] = {}
    """Id -> title for some of its products, by which it is recognised when it has no whole build."""

    def with_sample(self, products: pd.DataFrame) -> "KnownCatalog":
        sample = _sample(products)
        return self.model_copy(update={"sample": dict(zip(sample["id"], sample["title"], strict=True))})


class Catalogs:
    def __init__(self, workspace_folder: Path) -> None:
        self._folder = workspace_folder / "catalogs"

    def all(self) -> list[KnownCatalog]:
        return [known for path in sorted(self._folder.glob("catalog-*.json")) if (known := _read(path))]

    def get(self, catalog_id: str) -> KnownCatalog | None:
        return _read(self._path(catalog_id))

    def save(self, known: KnownCatalog, products: pd.DataFrame | None = None) -> None:
        """With `products`, also a sample of them, and who has had each numbered id."""
        if products is not None:
            known = known.with_sample(products)
            self.add_borrowers(known.id, products)
        write_text(self._path(known.id), known.model_dump_json())

    def add_borrowers(self, catalog_id: str, products: pd.DataFrame) -> None:
        """So that no numbered id is given out again. `products` must hold whole families of ids."""
        earlier = self.borrowers(catalog_id)
        borrowers = pd.concat(
            [products[is_borrowed(products["id"]) | products["id"].isin(earlier["id"])], earlier]
        )
        if len(borrowers):
            with replacing(self._path(catalog_id).with_suffix(".parquet")) as draft:
                borrowers[_KEPT_COLUMNS].drop_duplicates("id").to_parquet(draft, index=False)

    def borrowers(self, catalog_id: str) -> pd.DataFrame:
        """Every product that has shared its id with another."""
        with suppress(OSError, ValueError):
            return as_products(pd.read_parquet(self._path(catalog_id).with_suffix(".parquet")))
        return as_products(pd.DataFrame(columns=_KEPT_COLUMNS))

    def _path(self, catalog_id: str) -> Path:
        return self._folder / f"catalog-{hashlib.sha256(catalog_id.encode()).hexdigest()[:16]}.json"


def _read(path: Path) -> KnownCatalog | None:
    """Each of its builds repeats the id, the partition and the name that it had then."""
    with suppress(OSError, ValueError):
        return KnownCatalog.model_validate_json(path.read_bytes())
    return None


def new_catalog(name: str, others: Sequence[KnownCatalog]) -> KnownCatalog:
    identity, taken = uuid.uuid4().hex[:16], {other.name.casefold() for other in others}
    names = (name, *(f"{name} ({number})" for number in range(2, len(others) + 2)))
    free = next(name for name in names if name.casefold() not in taken)
    return KnownCatalog(id=identity, name=free, partition=identity if others else "")


def kinship(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """How much of the smaller of two tables of `id, title` is in the other; 1 or more for one catalog."""
    smaller, larger = sorted((first, second), key=len)
    if smaller.empty:
        return 0.0
    sample = _sample(smaller)
    same_id = sample.merge(larger[larger["id"].isin(sample["id"])], on="id")
    alike = sum(map(_alike, same_id["title_x"], same_id["title_y"]))
    same_title = sample["title"].str.lower().isin(larger["title"].str.lower()).sum()
    return float(max(alike / _SAME_IDS_FROM, same_title / _SAME_TITLES_FROM) / len(sample))


def _alike(first: str, second: str) -> bool:
    """One is the other with words added, or nearly."""
    ours, theirs = set(words(first)), set(words(second))
    shared = len(ours & theirs)
    return title_key(first) == title_key(second) or (
        shared > 1 and shared >= 0.8 * min(len(ours), len(theirs))
    )


def _sample(products: pd.DataFrame) -> pd.DataFrame:
    return products[["id", "title"]].iloc[:: len(products) // _SAMPLE + 1]
