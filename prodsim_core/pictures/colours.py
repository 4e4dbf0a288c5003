"""The colours in the middle of a picture. Picture models know what a thing is far better than its colour."""

import numpy as np
from PIL import Image

_SIDE, _LEVELS = 56, 6
COLOURS = _LEVELS**3
_OFFSETS = (np.arange(_SIDE) + 0.5) / _SIDE - 0.5
_CENTRAL = np.exp(-np.add.outer(_OFFSETS**2, _OFFSETS**2) / (2 * 0.2**2)).ravel()
_WHITE, _BACKDROP_WEIGHT = 0.96, 0.1


def colour_vector(picture: Image.Image) -> np.ndarray:
    """The square root of a histogram over lightness, red-green and yellow-blue, so its length is 1."""
    pixels = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BOX)).reshape(-1, 3) / 255
    red, green, blue = pixels.T
    # Levels lie closer together near grey, where navy and black must be told apart.
    hues = ((1 + np.tanh(5 * hue)) / 2 for hue in (red - green, (red + green) / 2 - blue))
    lightness, first, second = (
        np.maximum(1 - np.abs(channel[:, None] * (_LEVELS - 1) - np.arange(_LEVELS)), 0)
        for channel in (pixels @ [0.299, 0.587, 0.114], *hues)
    )
    weights = _CENTRAL * np.where(pixels.min(axis=1) > _WHITE, _BACKDROP_WEIGHT, 1)
    counts = np.einsum("p,pi,pj,pk->ijk", weights, lightness, first, second).ravel()
    return np.sqrt(counts / counts.sum(), dtype=np.float32)
