"""Whether two pictures are one photo: resized, cropped or watermarked. One is laid over the other to see."""

from itertools import product

import numpy as np
from PIL import Image

_COARSE, _FINE, _TILE = 16, 64, 8
_SCALES = (1.0, 0.9, 0.8, 0.7, 0.6)
_LIKELY, _STEPS = 0.8, 12
_TILES_ALIKE, _DETAIL_ALIKE, _COLOUR_GAP = 0.7, 0.85, 10
_FLAT, _FEWEST_TILES = 1.5, 4

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of a picture's width and height."""


def is_same_photo(one: Image.Image, other: Image.Image) -> bool:
    return _is_part(one, other) or _is_part(other, one)


def _is_part(part: Image.Image, whole: Image.Image) -> bool:
    box = _likeliest_box(part, whole)
    if box is None:
        return False
    for side in (2 * _COARSE, _FINE):
        box = _fitted(_grey(part, side), whole.convert("L"), box)
    return _agree(_pixels(part, (0, 0, 1, 1), _FINE), _pixels(whole, box, _FINE))


def _pixels(picture: Image.Image, box: Box, side: int) -> np.ndarray:
    left, top, right, bottom = np.multiply(box, picture.size * 2).tolist()
    shown = picture.resize((side, side), Image.Resampling.BILINEAR, (left, top, right, bottom))
    return np.asarray(shown, dtype=np.float32)


def _grey(picture: Image.Image, side: int) -> np.ndarray:
    return _pixels(picture.convert("L"), (0, 0, 1, 1), side)


def _likeliest_box(part: Image.Image, whole: Image.Image) -> Box | None:
    """Of those with the part's shape, and of the whole, which a shop may have squeezed."""
    shape = (part.width / part.height) / (whole.width / whole.height)
    boxes: list[Box] = [(0, 0, 1, 1)]
    for scale in _SCALES:
        width, height = scale * min(shape, 1), scale * min(1 / shape, 1)
        starts = (np.linspace(0, 1 - size, 1 + round((1 - size) * 10)) for size in (width, height))
        boxes += [(x, y, min(x + width, 1), min(y + height, 1)) for x, y in product(*starts)]
    small = whole.convert("L").resize((3 * _COARSE, 3 * _COARSE))
    views = np.array([_pixels(small, box, _COARSE).ravel() for box in boxes])
    alike = _correlations(views, _grey(part, _COARSE).ravel()[None])
    return boxes[alike.argmax()] if alike.max() >= _LIKELY else None


def _fitted(part: np.ndarray, whole: Image.Image, box: Box) -> Box:
    """Gauss-Newton steps on the box's edges. Pixels that disagree, such as a watermark's, count little."""
    side, edges = len(part), np.array(box, dtype=np.float64)
    across, down = np.meshgrid(*[(np.arange(side) + 0.5) / side] * 2)
    for _ in range(_STEPS):
        view = _pixels(whole, tuple(edges), side)
        by_y, by_x = np.gradient((view + part) / 2)
        slopes = np.stack([by_x * (1 - across), by_y * (1 - down), by_x * across, by_y * down]).reshape(4, -1)
        gaps = (part - view).ravel()
        weighted = slopes / (1 + (gaps / 20) ** 2)
        step = np.linalg.solve(weighted @ slopes.T + np.eye(4), weighted @ gaps).clip(-2, 2)
        moved = (edges + step / side * np.tile(edges[2:] - edges[:2], 2)).clip(0, 1)
        if np.abs(moved - edges).max() < 0.02 / side or (moved[2:] - moved[:2]).min() < 0.2:
            break
        edges = moved
    return tuple(edges)


def _agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """In fine detail and in colour, on most tiles that show anything. Two products' outlines alone do not."""

    def tiles(values: np.ndarray) -> np.ndarray:
        count = _FINE // _TILE
        return values.reshape(count, _TILE, count, _TILE, -1).swapaxes(1, 2).reshape(count**2, -1)

    def detail(pixels: np.ndarray) -> np.ndarray:
        grey = np.pad(pixels.mean(axis=2), 1, mode="edge")
        return tiles(
            grey[1:-1, 1:-1] - (grey[2:, 1:-1] + grey[:-2, 1:-1] + grey[1:-1, 2:] + grey[1:-1, :-2]) / 4
        )

    left, right = detail(ours), detail(theirs)
    shown = np.minimum(left.std(axis=1), right.std(axis=1)) > _FLAT
    close = np.abs(tiles(ours - theirs)).mean(axis=1) <= _COLOUR_GAP
    alike = close & (_correlations(left, right) >= _DETAIL_ALIKE)
    return bool(shown.sum() >= _FEWEST_TILES and min(alike[shown].mean(), close.mean()) >= _TILES_ALIKE)


def _correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    left, right = (side - side.mean(axis=1, keepdims=True) for side in (left, right))
    return (left * right).sum(axis=1) / np.sqrt((left**2).sum(axis=1) * (right**2).sum(axis=1) + 1e-6)
