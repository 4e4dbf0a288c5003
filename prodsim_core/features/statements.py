"""What a listing states, as numbers that mean the same in every catalog and language."""

from enum import IntEnum, auto
from typing import Any
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from prodsim_core.vectors.encoding import Matrix


class Attribute(IntEnum):
    """Builds store these numbers, so a new one goes at the end."""

    WEIGHT = auto()
    VOLUME = auto()
    DOSE = auto()
    PACK = auto()
    NUMBER = auto()
    LENGTH = auto()
    AREA = auto()
    CAPACITY = auto()
    POWER = auto()
    VOLTAGE = auto()
    CHARGE = auto()
    FREQUENCY = auto()
    RESOLUTION = auto()
    SPEED = auto()
    PERCENT = auto()
    STRENGTH = auto()
    COLOUR = auto()
    COLOUR_NAME = auto()
    SIZE = auto()
    SIZE_UK = auto()
    SIZE_US = auto()
    SIZE_EU = auto()
    AUDIENCE = auto()
    EDITION = auto()
    GENERATION = auto()
    YEAR = auto()
    ACCESSORY = auto()
    BARCODE = auto()
    MODEL = auto()


CONTENTS = (Attribute.WEIGHT, Attribute.VOLUME, Attribute.DOSE)
FACTS: dict[str, tuple[Attribute, ...]] = {
    "contents": CONTENTS,
    "pack": (Attribute.PACK,),
    "measures": tuple(map(Attribute, range(Attribute.LENGTH, Attribute.STRENGTH + 1))),
    "number": (Attribute.NUMBER,),
    "colour": (Attribute.COLOUR, Attribute.COLOUR_NAME),
    "size": (Attribute.SIZE, Attribute.SIZE_UK, Attribute.SIZE_US, Attribute.SIZE_EU),
    "audience": (Attribute.AUDIENCE,),
    "edition": (Attribute.EDITION, Attribute.GENERATION, Attribute.YEAR),
    "accessory": (Attribute.ACCESSORY,),
    "barcode": (Attribute.BARCODE,),
    "model": (Attribute.MODEL,),
}
AMOUNTS = [list(FACTS).index(name) for name in ("contents", "pack", "measures")]
SILENT, ONE_SIDED, AGREE, CONFLICT = range(4)
"""How two listings compare on one of the `FACTS`."""
FACT_OF = np.zeros(len(Attribute) + 1, dtype=np.int8)
for _fact, _attributes in enumerate(FACTS.values()):
    FACT_OF[list(_attributes)] = _fact

# A stored statement is a value and a code. The code holds the attribute, these flags, the slack and the key.
ATTRIBUTE_BITS = 63
SECOND = 1 << 6
"""Another reading of the words that gave the statement before it."""
LOOSE = 1 << 7
"""It can agree, and never conflicts."""
IMPERIAL = 1 << 8
MULTIPLIER = 1 << 9
"""The 6 of "6 x 330 ml"."""
PIECE = 1 << 10
"""The 330 ml of "6 x 330 ml"."""
SLACK_SHIFT, SLACK_BITS = 11, 127
KEY_SHIFT, KEY_BITS = 18, 4095
PART, SUM = 1, 2
"""The keys of the 200 ml and of the 300 ml that "200+100 ml" states."""
MOST_A_ROW = 60

STATEMENT = np.dtype(
    [
        ("row", np.int32),
        ("field", np.int8),
        ("first", np.int32),
        ("last", np.int32),
        ("place", np.int32),
        ("attribute", np.int8),
        ("value", np.float64),
        ("flags", np.int32),
        ("slack", np.int8),
        ("key", np.int16),
        ("times", np.float32),
    ],
    align=True,
)
"""`first` and `last` are the tokens that name it, and the readings of one statement share a `place`. `slack` is how
many percent it may have been rounded by. `key` stands for an unknown unit, or for an edition's word. `times` is the
count that an amount was multiplied by: 1 in a quantity column, 0 where that is open."""


def statements(count: int, **fields: Any) -> np.ndarray:
    made = np.zeros(count, dtype=STATEMENT)
    for name, values in fields.items():
        made[name] = values
    return made


def changed(some: np.ndarray, **fields: Any) -> np.ndarray:
    made = some.copy()
    for name, values in fields.items():
        made[name] = values
    return made


def joined(*parts: np.ndarray) -> np.ndarray:
    # As plain bytes, which NumPy copies many times faster than records.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(STATEMENT)


def value_of(name: str) -> int:
    """For what is no number, such as a colour."""
    return crc32(name.encode())


def in_order(stated: np.ndarray) -> np.ndarray:
    """By row, with a statement's readings together, and no more than a row can hold."""
    stated = stated.take(np.lexsort((stated["place"], stated["field"], stated["row"])))
    rows = np.ascontiguousarray(stated["row"])
    return stated.compress(np.arange(len(rows)) - np.searchsorted(rows, rows) < MOST_A_ROW)


def packed(stated: np.ndarray, height: int) -> Matrix:
    """Statements that are `in_order`, as a reading stores them."""
    second = np.ones(len(stated), dtype=bool)
    second[:1] = False
    for name in ("row", "field", "place"):
        second[1:] &= stated[name][1:] == stated[name][:-1]
    codes = stated["attribute"] | stated["flags"] | second * np.int32(SECOND)
    codes |= stated["slack"].astype(np.int32) << SLACK_SHIFT | stated["key"].astype(np.int32) << KEY_SHIFT
    offsets = np.searchsorted(stated["row"], np.arange(height + 1)).astype(np.int32)
    return csr_array((stated["value"].copy(), codes, offsets), shape=(height, (KEY_BITS + 1) << KEY_SHIFT))
