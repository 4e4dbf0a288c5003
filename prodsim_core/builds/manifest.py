"""What a build says about itself."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field
from safetensors import SafetensorError

from prodsim_core.indexes.setup import SearchRecord
from prodsim_core.methods.contract import TrainingReport
from prodsim_core.runtime.errors import ProdsimError

FORMAT = 3
MANIFEST = "manifest.json"
TRAINING = "training.txt"
"""Names the training that a build comes from. Updates and tuning keep it."""
UNFINISHED, DELETED = ".unfinished", "prodsim-deleted"
"""The marks of a stage's working folder and of a deleted build. Windows removes neither while its files are mapped."""
PREVIEW, UNTRAINED = "trained in part", "its training had not finished"
"""The origin of a preview, and why it lacks a method."""
_RETRAIN_FROM = 0.2
_BUILD_NAME = re.compile(r"(\d{8}-\d{6})(?:-(\d+))?")


class CatalogRecord(BaseModel):
    name: str
    products: int
    rows_read: int
    rows_left_out: int
    columns: dict[str, str]
    notes: list[str]
    currency: str
    generated: bool
    id: str = Field(default_factory=lambda record: record["name"])
    """Lasts through updates, rebuilds and renaming. In format 1 a catalog was known by its first name."""
    partition: str = ""
    """Its part of the label store. The first catalog, and all those of format 1, have the unnamed one."""
    file_names: list[str] = []
    layout: str = ""
    decimal: str = ""
    updated: bool = False
    """Its products are no longer those of one file, in that file's order."""
    new_titles: int = 0
    """How many products updates have added or retitled since the methods were trained."""


class MethodRecord(BaseModel):
    training: TrainingReport
    search: SearchRecord
    represented: int
    """How many of the catalog's products have a vector."""
    dimensions: int
    supplied: str = ""
    """ "vectors" or "rankings", if a user brought them."""
    seconds: float


class Manifest(BaseModel):
    format: int = FORMAT
    created: datetime
    origin: str
    """How it came about, in words: trained, updated or tuned."""
    catalog: CatalogRecord
    settings: dict[str, Any]
    """Kept as plain data, so that a build outlives changes to the settings."""
    methods: dict[str, MethodRecord]
    left_out: dict[str, str] = {}
    """Method -> why this build lacks it."""
    seconds: float
    updated_from: str = ""
    """For a build that an update made, the one before it."""
    migrated_from: str = ""
    """The build of an earlier format that this one stands for."""

    @property
    def seed(self) -> int:
        return int(self.settings.get("seed", 0))

    @property
    def untrained(self) -> list[str]:
        """The methods still to come, if this is a preview: the first of a catalog's methods, put to use early."""
        return [name for name, reason in self.left_out.items() if reason == UNTRAINED]

    @property
    def notes(self) -> list[str]:
        """On reading and on training, each once: methods that share a model repeat its notes."""
        trained = (note for record in self.methods.values() for note in record.training.notes)
        return list(dict.fromkeys([*self.catalog.notes, *trained, *self.warnings]))

    @property
    def warnings(self) -> list[str]:
        """What updates have left undone."""
        new, products = self.catalog.new_titles, self.catalog.products
        due = f"{new:,} titles have come since the methods were trained, in a catalog of {products:,}. Build again."
        return [*self.uncovered, *([due] if new >= _RETRAIN_FROM * products else [])]

    @property
    def uncovered(self) -> list[str]:
        """A note for each of the user's own methods that lacks some of the products."""
        products = self.catalog.products
        return [
            f"'{name}' does not cover {products - record.represented:,} of {products:,} products: "
            "they are new, retitled or were not supplied."
            for name, record in self.methods.items()
            if record.supplied and record.represented < products
        ]

    @property
    def figures(self) -> dict[str, float]:
        reports = (record.training for record in self.methods.values())
        return {name: value for report in reports for name, value in report.figures.items()}


class DamagedWorkspace(ProdsimError):
    pass


def _go_back() -> str:
    return "Go back to an earlier build"


@contextmanager
def reading(path: Path, advice: Callable[[], str] = _go_back) -> Iterator[None]:
    """Turn a failure to read stored files into a message."""
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise DamagedWorkspace(
            f"The workspace is damaged at {path.parent.name}/{path.name} ({cause}). "
            f"{advice()}, or build again; your labels are kept."
        ) from error


def read_versioned(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    if content["format"] > FORMAT:
        raise ProdsimError(
            f"This workspace was written by a newer prodsim (format {content['format']}; "
            f"this one reads up to {FORMAT}). Upgrade prodsim to open it."
        )
    return content


def build_names(builds_folder: Path) -> list[str]:
    """Newest first. A folder of the user's own is not named like a build."""
    named = (
        match
        for path in builds_folder.glob("*/catalog")
        if (match := _BUILD_NAME.fullmatch(path.parent.name)) and not (path.parent / DELETED).exists()
    )
    return [
        match[0] for match in sorted(named, key=lambda match: (match[1], int(match[2] or 1)), reverse=True)
    ]


def read_manifest(build_folder: Path, advice: Callable[[], str] = _go_back) -> Manifest:
    with reading(build_folder / MANIFEST, advice):
        return Manifest.model_validate(read_versioned(build_folder / MANIFEST))
