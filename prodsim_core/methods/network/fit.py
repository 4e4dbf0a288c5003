"""From a catalog to a trained network, once for both of its methods."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from prodsim_core.catalog.schema import CATEGORY_LEVELS
from prodsim_core.features.relistings import title_groups
from prodsim_core.methods.contract import Training, TrainingReport
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.network.columns import choose_columns
from prodsim_core.methods.network.context import starting_tables
from prodsim_core.methods.network.inputs import Cells, align_category
from prodsim_core.methods.network.layout import NetworkInputs, NetworkLayout
from prodsim_core.methods.network.target import Target, choose_target
from prodsim_core.methods.settings import NetworkSettings
from prodsim_core.runtime.errors import CannotTrain

if TYPE_CHECKING:
    from prodsim_core.methods.network.trainer import NetworkTrainer

_ROWS_TO_KEEP = 5_000


@dataclass(frozen=True)
class Prepared:
    """The rows that training may see, shuffled, followed by the held-out rows that have a target."""

    layout: NetworkLayout
    features: NetworkInputs
    target: Target
    seen: int
    train: np.ndarray
    validation: np.ndarray
    held_out: np.ndarray
    notes: list[str]


@dataclass(frozen=True)
class TrainedNetwork:
    layout: NetworkLayout
    weights: list[dict[str, np.ndarray]]
    """Each token input's branch."""
    sample: NetworkInputs
    report: TrainingReport


def prepare(training: Training, settings: NetworkSettings) -> Prepared:
    products, held_out, seed = training.products, training.held_out, training.settings.seed
    target = choose_target(products, held_out, training.settings.target)
    has_target = ~np.isnan(target.values)
    seen = np.random.default_rng(seed).permutation(len(products))
    notes = []
    if len(seen) > settings.most_rows:
        seen = seen[np.argsort(~has_target[seen], kind="stable")[: settings.most_rows]]
        notes.append(f"Trained on a random {len(seen):,} of the {len(products):,} products.")
    tested = np.flatnonzero(held_out & has_target)

    # Held-out products lend their words and brands to the vocabularies, and nothing else.
    visible = products.iloc[seen].reset_index(drop=True)
    hidden = {"price", "category", *CATEGORY_LEVELS, *target.columns}
    for column in hidden:
        visible[column] = visible[column].mask(
            held_out[seen], None if visible[column].dtype.kind == "f" else ""
        )
    values = np.where(held_out[seen], np.nan, target.values[seen])
    columns = choose_columns(visible, replace(target, values=values), settings)
    if columns.restating:
        notes.append(f"Not read, as they restate the {target.column}: {', '.join(columns.restating)}.")
    cells = Cells(visible)
    layout = NetworkLayout.fit(cells, columns, settings)
    if not any(one.entries for one in layout.tokens):
        raise CannotTrain("the network found no words or categories to read")
    features = layout.read(cells).followed_by(
        layout.read(Cells(align_category(products.iloc[tested], layout.tokens)))
    )

    labelled = np.flatnonzero(~np.isnan(values))
    for_validation = hold_out(title_groups(visible["title"].iloc[labelled]), seed)
    return Prepared(
        layout,
        features,
        replace(target, values=np.concatenate([values, target.values[tested]])),
        len(seen),
        train=labelled[~for_validation],
        validation=labelled[for_validation],
        held_out=len(seen) + np.arange(len(tested)),
        notes=notes,
    )


def new_trainer(data: Prepared, settings: NetworkSettings, seed: int) -> "NetworkTrainer":
    import torch

    from prodsim_core.methods.network.model import PriceNetwork
    from prodsim_core.methods.network.trainer import NetworkTrainer

    torch.manual_seed(seed)
    network = PriceNetwork(data.layout, settings, data.target.classes or 1)
    if settings.start == "context":
        network.start_from(starting_tables(data.layout, data.features.take(slice(data.seen)), seed))
    return NetworkTrainer(network, data.features, data.target, data.train, settings)


def _figures(data: Prepared, predicted: np.ndarray) -> dict[str, float]:
    truth, trained_on = data.target.values[data.held_out], data.target.values[data.train]
    if data.target.classes:
        commonest = np.bincount(trained_on.astype(int)).argmax()
        return {
            "Accuracy": float(np.mean(predicted == truth)),
            "Accuracy of always guessing the commonest": float(np.mean(truth == commonest)),
        }
    return {
        "RMSLE": float(np.sqrt(np.mean((predicted - truth) ** 2))),
        "RMSLE of always guessing the average": float(np.sqrt(np.mean((trained_on.mean() - truth) ** 2))),
    }


def _train(training: Training) -> TrainedNetwork:
    if not find_spec("torch"):
        raise CannotTrain("it needs PyTorch, which is not installed and has no build for Intel Macs")
    settings = training.settings.network_settings()
    training.progress("Preparing the network's inputs", 0)
    data = prepare(training, settings)
    trainer = new_trainer(data, settings, training.settings.seed)
    training.progress("Preparing the network's inputs", 1)
    with trainer.threads():
        curves = trainer.train(data.validation, training.progress)
    summary = (
        f"The {training.settings.preset} network, {data.layout.width} wide, learnt the {data.target.column} "
        f"of {len(data.train):,} products in {len(curves['Training loss'])} epochs "
        f"on the {'GPU' if trainer.device.type == 'cuda' else 'CPU'}."
    )
    report = TrainingReport(
        inputs=data.layout.columns,
        learnt_from=["category" if "category" in data.target.columns else data.target.column],
        notes=[summary, *data.notes],
        curves=curves,
        figures=_figures(data, trainer.predict(data.held_out)) if len(data.held_out) else {},
    )
    sample = data.features.take(slice(min(data.seen, _ROWS_TO_KEEP)))
    return TrainedNetwork(data.layout, trainer.network.branch_weights(), sample, report)


def trained_network(training: Training) -> TrainedNetwork:
    return training.shared("network", lambda: _train(training))
