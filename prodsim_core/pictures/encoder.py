"""A build's vectors for pictures: what a model sees, less what all the catalog's pictures share, and the colours."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from prodsim_core.features.relistings import are_unlike
from prodsim_core.pictures.colours import COLOURS, colour_vector
from prodsim_core.pictures.decoder import NoPicture
from prodsim_core.pictures.thumbnails import Thumbnails, digests_of
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.vectors.encoding import unit_rows

if TYPE_CHECKING:
    from prodsim_core.pictures.model import PictureModel

_RECORD = "encoder.json"
_PICTURES_AT_ONCE, _TEXTS_AT_ONCE = 4, 16  # On a processor, more pictures at once are slower.
_IN_THE_MEAN = 20_000
# The mean of a few pictures is mostly those pictures, so it is taken as if so many more were zero.
_DOUBT = 5
_HALF = np.float32(0.5**0.5)


class PictureRecord(BaseModel):
    model: str
    revision: str
    device: str
    reads_text: bool
    mean: list[float]
    placeholders: set[str] = set()
    """The digests of pictures that many different products share, such as "no image"."""


@dataclass(frozen=True)
class PictureEncoder:
    """The model is loaded only for a picture that it has not seen yet, or for a text."""

    record: PictureRecord
    thumbnails: Thumbnails

    @classmethod
    def fit(
        cls, products: pd.DataFrame, thumbnails: Thumbnails, name: str, device: str, progress: Progress
    ) -> Self:
        progress("Loading the picture model", 0.0)
        from prodsim_core.pictures.model import newest_revision, open_model

        folder = Path(name).expanduser()
        name = str(folder.resolve()) if folder.is_dir() else name
        revision, device = newest_revision(name), "cpu" if device == "cpu" else "auto"
        model = open_model(name, revision, device)
        progress("Loading the picture model", 1.0)
        record = PictureRecord(
            model=name,
            revision=revision,
            device=device,
            reads_text=model.reads_text,
            mean=[0.0] * model.width,
        )
        encoder = cls(record, thumbnails).updated(products, progress)
        digests = encoder.digests(products["image"]).drop_duplicates()
        seen = encoder._seen(digests.iloc[:: len(digests) // _IN_THE_MEAN + 1].tolist())[:, :-COLOURS]
        mean = seen.sum(axis=0) / (seen.any(axis=1).sum() + _DOUBT)
        return replace(encoder, record=encoder.record.model_copy(update={"mean": mean.tolist()}))

    def updated(self, products: pd.DataFrame, progress: Progress) -> Self:
        """Having looked at these products' pictures, and found any placeholders among them."""
        digests = self.digests(products["image"])
        shared = digests.duplicated(keep=False) & (digests != "")
        titles = products["title"][shared].str.lower().groupby(digests[shared]).unique()
        placeholders = self.record.placeholders | {
            str(key) for key, held in titles.items() if are_unlike(list(held))
        }
        encoder = replace(self, record=self.record.model_copy(update={"placeholders": placeholders}))
        encoder._look_at(encoder.digests(products["image"]).unique().tolist(), progress)
        return encoder

    def save(self, folder: Path) -> None:
        (folder / _RECORD).write_text(self.record.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, thumbnails: Thumbnails) -> Self:
        return cls(PictureRecord.model_validate_json((folder / _RECORD).read_bytes()), thumbnails)

    @property
    def model(self) -> "PictureModel":
        from prodsim_core.pictures.model import open_model

        return open_model(self.record.model, self.record.revision, self.record.device)

    def digests(self, images: pd.Series) -> pd.Series:
        """ "" where a product has no picture, or only a placeholder."""
        digests = digests_of(images)
        return digests.mask(digests.isin(self.record.placeholders), "")

    def vectors(self, images: pd.Series) -> np.ndarray:
        """Of length 1, or 0 without a picture. The last `COLOURS` numbers are the colours, which count half."""
        codes, digests = pd.factorize(self.digests(images))
        self._look_at(digests.tolist(), silent)
        seen = self._seen(digests.tolist())
        content = unit_rows(seen[:, :-COLOURS] - np.array(self.record.mean, dtype=np.float32))
        return (np.hstack([content, seen[:, -COLOURS:]]) * _HALF * seen.any(axis=1, keepdims=True))[codes]

    def text_vectors(self, texts: list[str], images: pd.Series) -> np.ndarray:
        """A product's is kept beside its picture, so that the model reads it once."""
        kinds = (hashlib.sha256(f"{self._kind}{text}".encode()).hexdigest()[:12] for text in texts)
        keys = list(zip(self.digests(images), kinds, strict=True))
        found = [self.thumbnails.derived(*key) if key[0] else b"" for key in keys]
        new = [place for place, content in enumerate(found) if len(content) != 4 * len(self.record.mean)]
        for start in range(0, len(new), _TEXTS_AT_ONCE):
            places = new[start : start + _TEXTS_AT_ONCE]
            for place, vector in zip(places, self.model.of_texts([texts[at] for at in places]), strict=True):
                found[place] = vector.astype("<f4").tobytes()
                if keys[place][0]:
                    self.thumbnails.keep_derived(*keys[place], found[place])
        return np.frombuffer(b"".join(found), dtype="<f4").reshape(len(texts), -1)

    @property
    def _kind(self) -> str:
        return hashlib.sha256(self.record.revision.encode()).hexdigest()[:12]

    def _vector(self, digest: str) -> np.ndarray | None:
        content = self.thumbnails.derived(digest, self._kind)
        whole = len(content) == 4 * (len(self.record.mean) + COLOURS)
        return np.frombuffer(content, dtype="<f4") if whole else None

    def _seen(self, digests: list[str]) -> np.ndarray:
        seen = np.zeros((len(digests), len(self.record.mean) + COLOURS), dtype=np.float32)
        for row, vector in enumerate(map(self._vector, digests)):
            seen[row] = 0 if vector is None else vector
        return seen

    def _look_at(self, digests: list[str], progress: Progress) -> None:
        new = [digest for digest in digests if self.thumbnails.has(digest) and self._vector(digest) is None]
        for start in range(0, len(new), _PICTURES_AT_ONCE):
            progress("Looking at the pictures", start / len(new))
            pictures = {}
            for digest in new[start : start + _PICTURES_AT_ONCE]:
                with suppress(NoPicture):
                    pictures[digest] = self.thumbnails.open(digest)
            if not pictures:
                continue
            contents = self.model.of_pictures(list(pictures.values()))
            for (digest, picture), content in zip(pictures.items(), contents, strict=True):
                vector = np.concatenate([content, colour_vector(picture)], dtype="<f4")
                self.thumbnails.keep_derived(digest, self._kind, vector.tobytes())
        if new:
            progress("Looking at the pictures", 1.0)
