"""Placing products beside the nearest of those that have a position already."""

import numpy as np

_ANCHORS_A_CELL = 200
_CELLS_AN_ANCHOR = 6
_SPREAD = 0.4
"""How far a product strays from its anchor, as a share of the room that the anchor has in the picture."""
_ROOM_UP_TO_NEIGHBOUR = 4
_ALMOST_EQUAL = 0.05


class Anchors:
    """Distinct points with their positions. A new point is compared only with the anchors around its own cell."""

    def __init__(self, points: np.ndarray, positions: np.ndarray, seed: int) -> None:
        from scipy.spatial import KDTree
        from sklearn.cluster import KMeans

        self._points, self._positions = points, positions
        cells = KMeans(len(points) // _ANCHORS_A_CELL + 1, n_init=1, max_iter=8, random_state=seed).fit(
            points
        )
        self._centres = cells.cluster_centers_
        near = np.argsort(cells.transform(points), axis=1)[:, :_CELLS_AN_ANCHOR]
        self._members = [np.flatnonzero((near == cell).any(axis=1)) for cell in range(len(self._centres))]
        room = KDTree(positions).query(positions, [min(_ROOM_UP_TO_NEIGHBOUR + 1, len(points))])[0]
        # A loner's company must not fill the void around it.
        self._room = room.clip(max=np.quantile(room, 0.9))
        self._directions = np.random.default_rng(seed).standard_normal((points.shape[1], 2), dtype=np.float32)

    def place(self, points: np.ndarray) -> np.ndarray:
        """How a point differs from its anchor decides on which side it lands, so that like ones land together.

        An average of several anchors would often fall between two clusters.
        """
        cells, anchors = closest(points, self._centres), np.empty(len(points), dtype=np.int64)
        for cell, members in enumerate(self._members):
            own = np.flatnonzero(cells == cell)
            anchors[own] = members[closest(points[own], self._points[members])]
        differences = points - self._points[anchors]
        lengths = np.linalg.norm(differences, axis=1, keepdims=True) + _ALMOST_EQUAL
        offsets = differences @ self._directions / lengths
        return np.asarray(self._positions[anchors] + _SPREAD * self._room[anchors] * offsets)


def closest(points: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each point, a place in `among`."""
    scores = points @ among.T
    scores -= np.square(among).sum(axis=1) / 2
    return np.asarray(scores.argmax(axis=1))
