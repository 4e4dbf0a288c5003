"""Searching from every product while that is quick, and from a sample beyond."""

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.indexes.searcher import Neighbours
from prodsim_core.methods.registry import method_entry
from prodsim_core.runtime.progress import Progress

MOST_SEARCHED = 20_000


def at_most(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def search_from(build: Build, method: str, rows: np.ndarray, k: int, progress: Progress) -> Neighbours:
    stage = f"Finding neighbours by {method_entry(method).label}"
    return listed_neighbours(build, method, k, rows, lambda _, done: progress(stage, done))
