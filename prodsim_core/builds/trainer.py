"""Training a draft's methods, in this process and in a second one."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import psutil
from threadpoolctl import threadpool_limits

from prodsim_core.builds import stages
from prodsim_core.builds.build import READER
from prodsim_core.builds.parquet_folder import training_sample
from prodsim_core.builds.table import ProductTable
from prodsim_core.features.reading import Reader
from prodsim_core.methods.built_in import BUILT_IN
from prodsim_core.methods.contract import Training
from prodsim_core.methods.entry import Cost
from prodsim_core.methods.registry import registered
from prodsim_core.methods.settings import Settings
from prodsim_core.runtime.errors import CannotTrain, ProdsimError
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL, Workers
from prodsim_core.vectors.segments import Layout
from prodsim_core.vectors.storage import load_parts

LONG_FROM = 2_000
"""A build of so many products takes long enough for a preview, and for a second process to pay for its start."""
_BYTES_A_PRODUCT = 4_000
"""The free memory that two processes need."""


@dataclass
class Trainer:
    draft: Path
    training: Training
    products: int
    workers: Workers = LOCAL
    left_out: dict[str, str] = field(default_factory=dict)

    def train(self, names: Iterable[str]) -> dict[str, str]:
        """Those that the draft lacks. Gives why any method could not be trained."""
        for name in names:
            if name not in self.left_out and not (self.draft / "methods" / name).exists():
                try:
                    self._write(name)
                except CannotTrain as reason:
                    self.left_out[name] = str(reason)
        return self.left_out

    def use_stored_reading(self) -> None:
        """Unless the methods learn from a sample."""
        folder = self.draft / "catalog"
        layout = Layout.load(folder, self.products)
        if layout.is_plain and len(self.training.products) == self.products:
            self.training.reading = load_parts(layout.folders(folder)[0] / "reading")

    def _write(self, name: str) -> None:
        started, products, progress = time.perf_counter(), self.training.products, self.training.progress
        method, report = registered(name).load_class().fit(self.training)
        chunks = method.encode_catalog(products) if len(products) == self.products else None
        stages.write_method(
            self.draft, name, method, report, chunks, self.products, progress, started, self.workers
        )

    def _may_share(self) -> bool:
        """A network of the user's own design may take most of the time, and then needs every core."""
        settings, sample = self.training.settings, len(self.training.products)
        has_room = joblib.cpu_count() > 1 and psutil.virtual_memory().available > _BYTES_A_PRODUCT * sample
        is_usual = settings.preset == "fast" and not settings.network
        return sample >= LONG_FROM and has_room and is_usual and not self.workers.is_remote

    @contextmanager
    def helped_with(self, names: list[str]) -> Iterator[Iterable[str]]:
        """Yields the methods to train here, while a second process trains the shared models, slowest first.

        Whatever that one fails to write is simply still missing afterwards.
        """
        models = _by_model(names)
        alone = [name for name in names if not any(name in model for model in models)]
        # A method that only counts words is no work to share.
        if not self._may_share() or len(models) + any(registered(name).cost != Cost(0) for name in alone) < 2:
            yield names
            return
        worker, settings = Worker(), self.training.settings.model_dump_json()
        with TemporaryDirectory(prefix="prodsim-") as claims, threadpool_limits(_half_the_cores()):
            job = Job(Path(claims, "job.json"), worker)
            given = {"draft": self.draft, "products": self.products, "settings": settings}
            try:
                job.start(f"{__name__}:_help", models=models, claims=claims, **given)
                yield chain(alone, _unclaimed(reversed(models), claims))
                with suppress(ProdsimError):
                    job.wait(self.training.progress)
            finally:
                worker.stop()


def _by_model(names: list[str]) -> list[list[str]]:
    """The built-in methods that share a model with others, the costliest model first."""
    models: dict[Cost, list[str]] = {}
    for entry in BUILT_IN:
        if entry.name in names and entry.cost and entry.cost.shared_model:
            models.setdefault(entry.cost, []).append(entry.name)
    return [models[cost] for cost in sorted(models, key=lambda cost: -cost.for_10k)]


def _unclaimed(models: Iterable[list[str]], claims: str) -> Iterator[str]:
    """Each model goes to the process that gets to it first."""
    for names in models:
        try:
            Path(claims, names[0]).mkdir()
        except FileExistsError:
            continue
        yield from names


def _half_the_cores() -> int:
    """More threads than cores would spin as they wait for each other."""
    return max(int(joblib.cpu_count()) // 2, 1)


def _help(
    draft: str, products: int, settings: str, models: list[list[str]], claims: str, progress: Progress
) -> None:
    os.environ["OMP_NUM_THREADS"] = str(_half_the_cores())  # For torch and faiss, which load later.
    folder, sample = Path(draft, "catalog"), training_sample(products)
    layout = Layout.load(folder, products)
    table = ProductTable(folder, layout)
    held_out = layout.joined(
        [load_parts(segment / "split")["held_out"] for segment in layout.folders(folder)]
    )
    rows = table.whole if isinstance(sample, slice) else table.take(sample)
    reader = Reader.load(Path(draft, READER))
    training = Training(
        rows, held_out[sample], Settings.model_validate_json(settings), progress, reader=reader
    )
    with threadpool_limits(_half_the_cores()):
        Trainer(Path(draft), training, products).train(_unclaimed(models, claims))
