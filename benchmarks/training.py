"""How fast the network trains beside the published way.

python -m benchmarks.training DATA_FOLDER
"""

import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

from prodsim_core.catalog.reader import read_catalog
from prodsim_core.features.relistings import title_groups
from prodsim_core.methods.contract import Training
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.network.fit import new_trainer, prepare
from prodsim_core.methods.network.inputs import TokenInput
from prodsim_core.methods.settings import Settings
from prodsim_core.runtime.progress import silent
from prodsim_core.vectors.encoding import Matrix

PADDED_BATCHES = 2
UNCUT = {"limit": 100_000}


class Padded(nn.Module):
    """The published branch: the whole batch, padded to its longest row, through one PyTorch module."""

    def __init__(self, source: TokenInput) -> None:
        super().__init__()
        branch = source.branch
        self.table = nn.Embedding(len(source.entries) + 1, branch.embedding)
        cell = nn.GRU if branch.encoder == "gru" else nn.LSTM
        self.cell = cell(branch.embedding, branch.hidden, branch.layers, bidirectional=branch.bidirectional)

    def forward(self, texts: Matrix) -> torch.Tensor:
        rows = torch.as_tensor(texts.indices).split(np.diff(texts.indptr).tolist())
        return self.cell(self.table(nn.utils.rnn.pad_sequence(list(rows))))[0][-1]


def published_speed(products: pd.DataFrame, held_out: np.ndarray) -> float:
    changes = {"batch_size": 1_024, "text_words": UNCUT, "text_characters": UNCUT, "device": "cpu"}
    training = Training(products, held_out, Settings(preset="article", network=changes))
    settings = training.settings.network_settings()
    data = prepare(training, settings)
    trainer = new_trainer(data, settings, 0)
    for place, source in enumerate(data.layout.tokens):
        if source.recurrent:
            trainer.network.branches[place] = Padded(source)
    trainer.optimiser = torch.optim.Adam(trainer.network.parameters())
    started = time.process_time()
    batches = len(list(islice(trainer.epoch(), PADDED_BATCHES)))
    return batches * len(data.train) / trainer.batches / (time.process_time() - started)


def network(folder: Path) -> pd.DataFrame:
    """On one thread and by CPU time, which other work on the machine does not disturb."""
    torch.set_num_threads(1)
    products = read_catalog(folder / "catalogs" / "mercari_10k.tsv").products
    held_out = hold_out(title_groups(products["title"]), 0)
    rows = [{"way": "published", "rows/CPU-s": published_speed(products, held_out)}]
    for preset in ("article", "fast"):
        training = Training(products, held_out, Settings(preset=preset, network={"device": "cpu"}))
        settings = training.settings.network_settings()
        data = prepare(training, settings)
        trainer = new_trainer(data, settings, 0)
        started = time.process_time()
        epochs = len(trainer.train(data.validation, silent)["Training loss"])
        speed = epochs * len(data.train) / (time.process_time() - started)
        errors = trainer.predict(data.held_out) - data.target.values[data.held_out]
        error = np.sqrt(np.mean(errors**2))
        rows.append(
            {"way": preset, "rows/CPU-s": speed, "width": data.layout.width, "epochs": epochs, "RMSLE": error}
        )
    table = pd.DataFrame(rows).set_index("way")
    return table.assign(times=table["rows/CPU-s"] / table.loc["published", "rows/CPU-s"])


if __name__ == "__main__":
    print(network(Path(sys.argv[1])).round(3).to_string())
