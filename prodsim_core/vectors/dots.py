"""Dot products, in compiled loops."""

import numpy as np

from prodsim_core.runtime.compiled import Ragged, borrowing, compiled

LAST_ROW = 2**31 - 1


@compiled
def largest_dots(queries: Ragged, postings: Ragged, allowed: np.ndarray, k: int, budget: int) -> np.ndarray:
    """Queries × k, unordered: a dot product's bits above `LAST_ROW` less the row, so that larger is better; else 0.

    A query reads its features' postings, shortest first, until it has read `budget` of them.
    """
    best = np.zeros((len(queries.offsets) - 1, k), dtype=np.int64)
    sums, touched = np.zeros(len(allowed), dtype=np.float32), np.empty(len(allowed) + 1, dtype=np.uint32)
    bits = sums.view(np.int32)
    for query in range(len(best)):
        read = count = 0
        for entry in range(queries.offsets[query], queries.offsets[query + 1]):
            if read >= budget:
                break
            feature, weight = queries.keys[entry], queries.values[entry]
            first, end = postings.offsets[feature], postings.offsets[feature + 1]
            read += end - first
            rows, values = postings.keys[first:end], postings.values[first:end]
            for place in range(len(rows)):
                row = np.uint32(rows[place])
                touched[count] = row
                count += bits[row] == 0
                sums[row] += max(weight * values[place], np.float32(1e-30))
        heap = best[query]
        for place in range(count):
            row = touched[place]
            rated = np.int64(bits[row]) << 32 | LAST_ROW - row
            sums[row] = 0
            if rated > heap[0] and allowed[row]:
                _replace_least(heap, rated)
    return best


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
    """For pairs of rows whose columns ascend, over the first `width` columns."""
    dots = np.zeros(len(left_rows), dtype=np.float32)
    for pair in range(len(dots)):
        one, end = np.uint64(left.offsets[left_rows[pair]]), np.uint64(left.offsets[left_rows[pair] + 1])
        other = np.uint64(right.offsets[right_rows[pair]])
        other_end, total = np.uint64(right.offsets[right_rows[pair] + 1]), np.float32(0)
        while one < end and other < other_end:
            ours, theirs = left.keys[one], right.keys[other]
            total += left.values[one] * right.values[other] * np.float32((ours == theirs) & (ours < width))
            one += np.uint64(ours <= theirs)
            other += np.uint64(theirs <= ours)
        dots[pair] = total
    return dots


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
