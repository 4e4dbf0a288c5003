"""A title laid out in fixed-width tables, so that thousands of pairs can be aligned at once."""

import numpy as np

from prodsim_core.methods.hybrid.features import CODES, LONGEST_CODE, atom_keys, keys_of
from prodsim_core.methods.hybrid.lexicon import Lexicon
from prodsim_core.methods.hybrid.spelling import Spans, Spelling

LETTERS, ATOMS, MODEL_NUMBERS = 128, 32, 4
# The fields of an atom. A model number has the first three.
START, LENGTH, COMMONNESS, ROLE, STEADINESS, CONTRAST = range(6)
# The bits of an atom's role.
IS_NUMBER, IN_MODEL_NUMBER = 1, 2
NEUTRAL = 128
COMMONNESS_STEPS = 12


def _table(
    spelling: Spelling, rows: np.ndarray, fields: list[np.ndarray], slots: int, dtype: type
) -> np.ndarray:
    """Titles × (field, slot), holding the first entries of each title. `rows` ascend."""
    places = np.arange(len(rows)) - np.searchsorted(rows, np.arange(spelling.count))[rows]
    kept = places < slots
    cells = rows[kept].astype(np.int64) * (len(fields) * slots) + places[kept]
    table: np.ndarray = np.zeros(spelling.count * len(fields) * slots, dtype=dtype)
    for number, field in enumerate(fields):
        table[cells + number * slots] = field[kept]
    return table.reshape(spelling.count, len(fields) * slots)


def _commonness(counts: np.ndarray) -> np.ndarray:
    return np.minimum(np.rint(COMMONNESS_STEPS * np.log(np.maximum(counts, 1))), 255)


def lay_out(
    spelling: Spelling, lexicon: Lexicon, word_statistics: np.ndarray, unlisted: np.ndarray
) -> dict[str, np.ndarray]:
    """A title that is `unlisted` is counted as if it were in the catalog."""
    vocabulary = lexicon.vocabulary
    atoms, words = spelling.atoms, spelling.words
    digits = spelling.digits_in(words)
    is_model = (digits > 0) & (words.lengths >= 5) & ~spelling.is_unspaced[words.starts]
    is_model |= (digits > 0) & (words.lengths >= 3) & ~spelling.is_digit[words.starts]

    def within_reach(spans: Spans) -> np.ndarray:
        return spans.ends - spelling.offsets[spelling.rows[spans.starts]] <= LETTERS

    def placed(spans: Spans, columns: np.ndarray) -> list[np.ndarray]:
        rows = spelling.rows[spans.starts]
        counts = vocabulary.counts_at(columns) + unlisted[rows]
        return [spans.starts - spelling.offsets[rows], spans.lengths, _commonness(counts)]

    kept = within_reach(atoms)
    atoms, keys = atoms.take(kept), atom_keys(spelling)[kept]
    columns, rows = vocabulary.columns(keys), spelling.rows[atoms.starts]
    word = spelling.word_of[atoms.starts]
    roles = IS_NUMBER * spelling.is_digit[atoms.starts] + IN_MODEL_NUMBER * is_model[word]
    atom_fields = [*placed(atoms, columns), roles, *word_statistics.take(columns, axis=0, mode="clip").T]

    models = words.take(is_model & within_reach(words))
    models = models.take(np.lexsort((-models.lengths, spelling.rows[models.starts])))
    indexed = Spans(models.starts, np.minimum(models.ends, models.starts + LONGEST_CODE))
    model_fields = placed(models, vocabulary.columns(keys_of(spelling.hashes(indexed), CODES)))
    letters = np.where(spelling.codes < 128, spelling.codes, 128 + spelling.codes % 127)
    return {
        "letters": _table(spelling, spelling.rows, [letters], LETTERS, np.uint8),
        "atom_hashes": _table(spelling, rows, [1 + keys % 65_535], ATOMS, np.uint16),
        "atoms": _table(spelling, rows, atom_fields, ATOMS, np.uint8),
        "models": _table(spelling, spelling.rows[models.starts], model_fields, MODEL_NUMBERS, np.uint8),
    }
