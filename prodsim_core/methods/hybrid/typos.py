"""Whether a typed title is a listed one with a slip of the fingers."""

import numpy as np

from prodsim_core.comparison.graph import NO_TITLE
from prodsim_core.comparison.words import APPENDED, is_digit
from prodsim_core.runtime.compiled import Ragged, borrowing, compiled, ragged
from prodsim_core.vectors.encoding import Encoding


def one_typo_apart(listings: Encoding, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Two titles that the catalog both has are two titles, however close."""
    unlisted = listings.parts["places"][:, 0] == NO_TITLE
    return (unlisted[left] != unlisted[right]) & _one_edit_apart(
        ragged(listings.parts["letters"]), left, right
    )


@compiled
def _one_edit_apart(letters: Ragged, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    found, codes = np.zeros(len(left), dtype=np.bool_), letters.keys
    for pair in range(len(left)):
        (start, end), (other, other_end) = _title(letters, left[pair]), _title(letters, right[pair])
        while start < end and other < other_end and codes[start] == codes[other]:
            start, other = start + 1, other + 1
        while start < end and other < other_end and codes[end - 1] == codes[other_end - 1]:
            end, other_end = end - 1, other_end - 1
        ours, theirs = end - start, other_end - other
        if ours == theirs == 2:
            found[pair] = codes[start] == codes[other + 1] and codes[start + 1] == codes[other]
        elif ours == theirs == 1:  # "iPhone 14" is no misspelt "iPhone 13".
            found[pair] = not (is_digit(codes[start]) and is_digit(codes[other]))
        elif ours + theirs <= 1:  # Nor is "S21+" a misspelt "S21".
            found[pair] = ours == theirs or codes[start if ours else other] not in (ord("+"), ord("#"))
    return found


@borrowing
def _title(letters: Ragged, row: int) -> tuple[np.int64, np.int64]:
    start, end = np.int64(letters.offsets[row]), np.int64(letters.offsets[row + 1])
    while end > start and letters.values[end - 1] & APPENDED:
        end -= 1
    return start, end
