"""Getting a catalog's pictures into the workspace."""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import PICTURE_SUFFIXES, as_products
from prodsim_core.pictures.decoder import NoPicture
from prodsim_core.pictures.downloads import Fetcher
from prodsim_core.pictures.files import Read, files_beside, read_file
from prodsim_core.pictures.thumbnails import MARK, Thumbnails, digests_of, sources_of
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress

_THREADS, _AT_ONCE = 16, 512
_LINK = r"(?i)https?://"


@dataclass(frozen=True)
class _Getter:
    thumbnails: Thumbnails
    read: Read
    fetcher: Fetcher
    keep: bool

    def __call__(self, source: str, is_link: bool) -> str | NoPicture:
        try:
            if not is_link:
                return self.thumbnails.add(self.read(source), self.keep)
            if not (digest := self.thumbnails.digest_at(source)):
                digest = self.thumbnails.add(self.fetcher.fetch(source), self.keep)
                self.thumbnails.remember(source, digest, self.keep)
            return digest
        except NoPicture as reason:
            return reason


def with_pictures(
    catalog: Catalog,
    thumbnails: Thumbnails,
    progress: Progress,
    *,
    fetch: bool,
    keep: bool = True,
    earlier: pd.Series | None = None,
) -> Catalog:
    """With a thumbnail for each picture that is a file, and if `fetch`, for each link; and notes on the rest.

    `earlier` are the catalog's images so far. A picture that cannot be had now stays as it was then.
    """
    images = catalog.products["image"]
    sources = sources_of(images)
    is_link = sources.str.match(_LINK)
    wanted = (sources != "") & (fetch | ~is_link)
    if earlier is not None and not fetch:  # A link that was fetched before keeps its picture.
        wanted |= sources.isin(sources_of(earlier[digests_of(earlier) != ""]))
    if catalog.picture_notes is not None or not wanted.any():
        return catalog
    distinct = pd.DataFrame({"source": sources, "is_link": is_link})[wanted].drop_duplicates()
    found: list[str | NoPicture] = []
    with files_beside(catalog.file) as read, ThreadPoolExecutor(_THREADS) as threads:
        get = _Getter(thumbnails, read, Fetcher(), keep)
        for start in range(0, len(distinct), _AT_ONCE):
            part = distinct[start : start + _AT_ONCE]
            for outcome in threads.map(get, part["source"], part["is_link"]):
                progress("Getting the pictures", len(found) / len(distinct))
                found.append(outcome)
    progress("Getting the pictures", 1.0)

    outcomes = dict(zip(distinct["source"], found, strict=True))
    failed = {source: str(reason) for source, reason in outcomes.items() if isinstance(reason, NoPicture)}
    before = pd.concat([images, earlier]) if failed else images[:0]
    before = before[sources_of(before).isin(failed)]
    kept = {
        source: digest
        for source, digest in zip(sources_of(before), digests_of(before), strict=True)
        if thumbnails.has(digest)
    }
    digests = {source: digest for source, digest in outcomes.items() if isinstance(digest, str)} | kept
    marks = (
        sources.map({source: MARK + digest for source, digest in digests.items()}).astype("str").fillna("")
    )
    reasons = sources[wanted & (marks == "")].map(failed)
    notes = _notes(catalog.products["id"], reasons)
    products = catalog.products.assign(image=(sources + marks).where(wanted, images))
    return replace(catalog, products=products, notes=[*catalog.notes, *notes], picture_notes=notes)


def _notes(ids: pd.Series, reasons: pd.Series) -> list[str]:
    by_reason = defaultdict(list)
    for row, reason in reasons.items():
        by_reason[reason].append(row)
    return [
        f"Products whose picture {reason}: {len(rows):,}, such as the id '{ids[rows[0]][:40]}'."
        for reason, rows in sorted(by_reason.items(), key=lambda item: -len(item[1]))
    ]


def photo_image(thumbnails: Thumbnails, photo: str | Path | bytes) -> str:
    """The `image` of a query that is a photo. The photo is not stored."""
    path = None if isinstance(photo, bytes) else Path(photo).expanduser()
    if path and not path.is_file():
        raise ProdsimError(f"There is no file {path}. Check the name and the folder.")
    try:
        return MARK + thumbnails.add(photo if isinstance(photo, bytes) else read_file(path or Path()), False)
    except NoPicture as reason:
        raise ProdsimError(f"The photo {reason}.") from None


def photos_in(folder: Path) -> Catalog | None:
    """A product without a title for each picture in a folder, with its file's name as the id."""
    paths = sorted(folder.iterdir()) if os.path.isdir(folder) else []  # noqa: PTH112  It may be a long list of titles.
    names = [
        path.name for path in paths if path.suffix[1:].lower() in PICTURE_SUFFIXES and path.name[0] != "."
    ]
    if not names or any(path.suffix.lower() == ".parquet" for path in paths):
        return None
    products = as_products(pd.DataFrame({"id": names, "image": names}))
    return Catalog(products, folder.name, rows_read=len(names), file=folder)
