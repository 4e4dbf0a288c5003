"""The training loop, with early stopping, and the errors that it reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import torch
from torch.nn import functional

from prodsim_core.methods.network.layout import NetworkInputs
from prodsim_core.methods.network.model import PriceNetwork
from prodsim_core.methods.network.recurrent import Recurrent
from prodsim_core.methods.network.target import Target
from prodsim_core.methods.settings import NetworkSettings
from prodsim_core.runtime.devices import choose_device
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.runtime.progress import Progress

STAGE = "Training the network"
_ROWS_TO_PREDICT = 4_096
_LARGEST_BATCH = 1_024
_USUAL_EPOCHS, _MOST_ROWS_SEEN = 10, 2_000_000


class NetworkTrainer:
    """Rows are positions in `features` and in the target's values."""

    def __init__(
        self,
        network: PriceNetwork,
        features: NetworkInputs,
        target: Target,
        rows: np.ndarray,
        settings: NetworkSettings,
    ) -> None:
        self.device = choose_device(settings.device)
        self.network = network.to(self.device)
        self.features, self.target, self.rows, self.settings = features, target, rows, settings
        self.batch_size = settings.batch_size or int(np.clip(len(rows) // 60, 32, _LARGEST_BATCH))
        self.epochs = settings.epochs or int(np.clip(_MOST_ROWS_SEEN // len(rows), 1, _USUAL_EPOCHS))
        self.optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
        answers = target.values[rows, None]
        if target.classes:
            self.answers = torch.as_tensor(answers[:, 0].astype(np.int64))
        else:
            from sklearn.preprocessing import PowerTransformer, StandardScaler

            self.scaler = PowerTransformer() if settings.power_transform else StandardScaler()
            self.answers = torch.as_tensor(self.scaler.fit_transform(answers).astype(np.float32))

    @contextmanager
    def threads(self) -> Iterator[None]:
        """Small steps gain little from more threads, and on a busy machine they crawl, waiting for each other."""
        usual = torch.get_num_threads()
        recurrent = any(isinstance(branch, Recurrent) for branch in self.network.branches)
        torch.set_num_threads(usual if recurrent or self.batch_size >= _LARGEST_BATCH else 1)
        try:
            yield
        finally:
            torch.set_num_threads(usual)

    def epoch(self) -> Iterator[float]:
        """Yields each batch's loss."""
        self.network.train()
        loss_of = functional.cross_entropy if self.target.classes else functional.mse_loss
        # Equal parts, as batch norm cannot take a last batch of one row.
        for batch in torch.randperm(len(self.rows)).tensor_split(self.batches):
            outputs = self.network(self.features.take(self.rows[batch.numpy()]))
            loss = loss_of(outputs, self.answers[batch].to(self.device))
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            yield loss.item()

    @property
    def batches(self) -> int:
        return max(len(self.rows) // self.batch_size, 1)

    def _outputs(self, rows: np.ndarray) -> torch.Tensor:
        self.network.eval()
        with torch.no_grad():
            chunks = np.array_split(rows, 1 + len(rows) // _ROWS_TO_PREDICT)
            return torch.cat([self.network(self.features.take(chunk)) for chunk in chunks]).cpu()

    def loss(self, rows: np.ndarray) -> float:
        outputs, values = self._outputs(rows), self.target.values[rows]
        if self.target.classes:
            return functional.cross_entropy(outputs, torch.as_tensor(values.astype(np.int64))).item()
        return float(np.mean((outputs.numpy() - self.scaler.transform(values[:, None])) ** 2))

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """In the terms of the target's values."""
        outputs = self._outputs(rows)
        if self.target.classes:
            return outputs.argmax(dim=1).numpy()
        # A power transform has no inverse far outside the values that it was fitted on.
        outputs = outputs.clamp(self.answers.min(), self.answers.max())
        return self.scaler.inverse_transform(outputs.double().numpy())[:, 0]

    def train(self, validation: np.ndarray, progress: Progress) -> dict[str, list[float]]:
        """Leaves the network as it was after its best epoch on the validation rows, and returns the curves."""
        training_curve: list[float] = []
        validation_curve: list[float] = []
        best_weights = None
        for epoch in range(self.epochs):
            losses = []
            for loss in self.epoch():
                losses.append(loss)
                progress(STAGE, (epoch + len(losses) / self.batches) / self.epochs)
            if not np.isfinite(losses).all():
                raise CannotTrain("the network's loss grew without bound; set a lower learning_rate")
            training_curve.append(float(np.mean(losses)))
            if len(validation):
                validation_curve.append(self.loss(validation))
                since_best = epoch - np.argmin(validation_curve)
                if since_best == 0:
                    best_weights = deepcopy(self.network.state_dict())
                elif since_best >= self.settings.patience:
                    break
        if best_weights:
            self.network.load_state_dict(best_weights)
        progress(STAGE, 1)
        curves = {"Training loss": training_curve, "Validation loss": validation_curve}
        return {name: curve for name, curve in curves.items() if curve}
