"""Where torch computes."""

import torch

from prodsim_core.runtime.errors import ProdsimError


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise ProdsimError('The settings ask for a GPU, and PyTorch finds none. Set device = "auto".')
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")
