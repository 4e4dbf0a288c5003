"""More products than a browser could draw one by one, as a picture of their density."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor
from scipy.ndimage import gaussian_filter

_BLUR = 0.6, 1.5
"""In pixels: for a crowd, and for a few thousand products."""
_LONE_DOT = 0.45
_SOLID_FROM = 0.9
"""The share of the inked pixels that are paler than full colour."""


def density_picture(pixels: np.ndarray, codes: np.ndarray, colours: Sequence[str], size: np.ndarray) -> str:
    """A PNG's data address. `pixels` are all the x and all the y, and `codes` are places in `colours`."""
    width, height = size
    x, y = pixels.astype(np.int32)
    cells = (height - 1 - y.clip(max=height - 1)) * width + x.clip(max=width - 1)
    palette = np.array([(*ImageColor.getrgb(colour), 1) for colour in colours], dtype=np.float64)
    blur = np.clip(np.sqrt(width * height / max(len(cells), 1)) / 5, *_BLUR)
    sums = [np.bincount(cells, channel[codes], width * height).astype(np.float32) for channel in palette.T]
    *rgb, count = (gaussian_filter(plane.reshape(height, width), blur, truncate=2) for plane in sums)
    dots = count * np.float32(2 * np.pi * blur**2)  # 1 at the middle of a lone product.
    solid = max(np.quantile(dots[dots > 0.5][::5], _SOLID_FROM), 2) if len(cells) else 2
    alpha = _LONE_DOT * np.minimum(2 * dots, 1) + (1 - _LONE_DOT) * np.minimum(
        np.log1p(dots) / np.log1p(solid), 1
    )
    planes = [*(plane / np.maximum(count, 1e-6) for plane in rgb), 255 * alpha]
    written = io.BytesIO()
    Image.fromarray(np.stack([plane.astype(np.uint8) for plane in planes], axis=2)).save(
        written, "PNG", compress_level=1
    )
    return f"data:image/png;base64,{base64.b64encode(written.getvalue()).decode()}"
