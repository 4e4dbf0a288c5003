"""Dot products, in compiled loops."""

import numpy as np

from prodsim_core.runtime.compiled import Ragged, borrowing, compiled

LAST_ROW = 2**31 - 1
_LEAST = np.float32(1e-30)
_FEWEST_SLOTS = 4_096


@compiled
def largest_dots(queries: Ragged, postings: Ragged, allowed: np.ndarray, k: int, budget: int) -> np.ndarray:
    """Queries × k, unordered: a dot product's bits above `LAST_ROW` less the row, so that larger is better; else 0.

    A query reads its features' postings, shortest first, until it has read `budget` of them.
    """
    best = np.zeros((len(queries.offsets) - 1, k), dtype=np.int64)
    sums = np.zeros(len(allowed), dtype=np.float32)
    bits = sums.view(np.int32)
    for query in range(len(best)):
        first, end, read = queries.offsets[query], queries.offsets[query], 0
        while end < queries.offsets[query + 1] and read < budget:
            entries, weight = _entries(postings, queries.keys[end]), queries.values[end]
            for entry in entries:
                sums[np.uint32(postings.keys[entry])] += max(weight * postings.values[entry], _LEAST)
            end, read = end + 1, read + len(entries)
        # Walking the postings again is quicker than noting their rows on the way.
        heap, least = best[query], 1
        if read > len(sums):
            for row in range(len(sums)):
                least = _collect(np.uint32(row), bits, allowed, heap, least)
        else:
            for feature in queries.keys[first:end]:
                for entry in _entries(postings, feature):
                    least = _collect(np.uint32(postings.keys[entry]), bits, allowed, heap, least)
    return best


@borrowing
def _collect(row: int, sums: np.ndarray, allowed: np.ndarray, heap: np.ndarray, least: int) -> int:
    """Clears the row's sum, and keeps it if it is among the best. Gives the least sum that may still be."""
    total, sums[row] = sums[row], 0
    if total < least or not allowed[row]:
        return least
    rated = np.int64(total) << 32 | LAST_ROW - row
    if rated > heap[0]:
        _replace_least(heap, rated)
    return max(heap[0] >> 32, 1)


@borrowing
def _entries(matrix: Ragged, row: int) -> range:
    """Unsigned, so that numba need not look out for negative places."""
    return range(np.uint32(matrix.offsets[row]), np.uint32(matrix.offsets[row + 1]))


@borrowing
def _replace_least(heap: np.ndarray, value: int) -> None:
    parent, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = value


@compiled
def sparse_dots(
    left: Ragged, left_rows: np.ndarray, right: Ragged, right_rows: np.ndarray, width: int
) -> np.ndarray:
    """For pairs of rows, over the first `width` columns. It is quickest where a left row's pairs stand together."""
    dots = np.zeros(len(left_rows), dtype=np.float32)
    # The left row as a hash table with few collisions.
    size = _FEWEST_SLOTS
    for row in left_rows:
        while size < 2 * len(_entries(left, row)):
            size *= 2
    columns, values = np.zeros(size, dtype=np.uint32), np.zeros(size, dtype=np.float32)
    used, count = np.empty(size, dtype=np.uint32), 0
    for pair, row in enumerate(left_rows):
        if pair == 0 or row != left_rows[pair - 1]:
            for slot in used[:count]:
                columns[slot] = values[slot] = 0
            count = len(_entries(left, row))
            for place, entry in enumerate(_entries(left, row)):
                used[place] = slot = _slot_of(left.keys[entry], columns)
                columns[slot] = left.keys[entry] + 1
                values[slot] = left.values[entry] * (left.keys[entry] < width)
        total = np.float32(0)
        for entry in _entries(right, right_rows[pair]):
            total += values[_slot_of(right.keys[entry], columns)] * right.values[entry]
        dots[pair] = total
    return dots


@borrowing
def _slot_of(column: int, columns: np.ndarray) -> np.uint32:
    """Its own, or else an empty one. A slot holds its column plus 1."""
    mask, held = np.uint32(len(columns) - 1), np.uint32(column + 1)
    slot = np.uint32(held & mask)
    while min(columns[slot], columns[slot] ^ held):
        slot = np.uint32(slot + 1 & mask)
    return slot


@compiled
def cosines(left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
    """For pairs of rows of small integers."""
    found = np.empty(len(left_rows), dtype=np.float32)
    for pair in range(len(found)):
        ours, theirs = left[left_rows[pair]], right[right_rows[pair]]
        dot = one = other = np.float32(0)
        for column in range(len(ours)):
            a, b = np.float32(ours[column]), np.float32(theirs[column])
            dot, one, other = dot + a * b, one + a * a, other + b * b
        found[pair] = dot / max(np.sqrt(one * other), 1)
    return found
