"""The price network. Only `model`, `recurrent` and `trainer` import torch."""
