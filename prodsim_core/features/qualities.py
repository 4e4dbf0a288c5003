"""What words state: colour, size, audience, edition, generation, year, and that a thing is an accessory."""

import numpy as np

from prodsim_core.features.phrases import Terms
from prodsim_core.features.statements import KEY_BITS, LOOSE, Attribute, joined, value_of
from prodsim_core.features.tokeniser import Token
from prodsim_core.vectors.postings import spans

MEN, WOMEN, BOYS, GIRLS = 1, 2, 4, 8
_AUDIENCES = {"men": MEN, "women": WOMEN, "boys": BOYS, "girls": GIRLS, "unisex": MEN | WOMEN, "kids": 16}
_SIZE_SYSTEMS = {"UK": Attribute.SIZE_UK, "US": Attribute.SIZE_US, "EU": Attribute.SIZE_EU}
_LARGEST_UK_SIZE, _SMALLEST_EU_SIZE, _LARGEST_SIZE = 30, 16, 200
_FIRST_YEAR, _LAST_YEAR = 1990, 2039
_SHORTEST_MODEL, _LONGEST_MODEL = 3, 30
_MODEL_FACTOR, _MODEL_VALUES = np.uint64(0x100000001B3), np.uint64(2**52)


def read_qualities(terms: Terms, free: np.ndarray, column: str = "") -> np.ndarray:
    """`free` is false for the terms of amounts. `column` is the trait that the texts' column is named for."""
    colours = terms.where("colour")
    return joined(
        terms.stated(colours, attribute=Attribute.COLOUR, value=terms.means("colour", colours)),
        _audiences(terms),
        *_sizes(terms, free, column == "size"),
        *_editions(terms, free),
    )


def _audiences(terms: Terms) -> np.ndarray:
    """One statement a text, whose value is its bits."""
    at = terms.where("audience")
    meant, bits = terms.means("audience", at), np.zeros(len(at), dtype=np.int64)
    for name, bit in _AUDIENCES.items():
        bits[meant == value_of(name)] = bit
    firsts = np.flatnonzero(np.diff(terms.row[at], prepend=-1))
    bits = np.bitwise_or.reduceat(bits, firsts)
    # "Kids unisex" and "anak pria" are for children.
    children = bits & (BOYS | GIRLS)
    bits = np.where(bits & _AUDIENCES["kids"], np.where(children, children, BOYS | GIRLS), bits)
    return terms.stated(at[firsts], attribute=Attribute.AUDIENCE, value=bits)


def _sizes(terms: Terms, free: np.ndarray, in_column: bool) -> list[np.ndarray]:
    named = terms.where("size")
    letters = terms.where("size_letter")
    ends_title = terms.blank[letters + 1] & ~terms.glued[letters] & ~terms.blank[letters - 1]
    ends_title &= terms.marked(letters, ",/") | (terms.is_word[letters - 1] & (terms.length[letters - 1] > 2))
    letters = letters[free[letters] & (in_column | ends_title | terms.has("before_size", letters - 1))]
    found = [
        terms.stated(named, attribute=Attribute.SIZE, value=terms.means("size", named)),
        terms.stated(letters, attribute=Attribute.SIZE, value=terms.means("size_letter", letters)),
    ]
    at = np.flatnonzero(free & (terms.value < _LARGEST_SIZE))
    at = at[~terms.has("times", at + 1) & ~terms.tight[at + 1]]
    before, value = terms.means("size_system", at - 1), terms.value[at]
    after = terms.means("size_system", at + 1) * (before == 0) * ~terms.is_number[at + 2]
    announced = terms.has("before_size", at - 1)
    system = before + after * (announced | in_column)
    plain = (system == 0) & (announced | (in_column & terms.blank[at - 1] & terms.blank[at + 1]))
    for name, attribute in _SIZE_SYSTEMS.items():
        fits = value >= _SMALLEST_EU_SIZE if name == "EU" else value <= _LARGEST_UK_SIZE
        own = (system == value_of(name)) | (plain & fits)
        first = at[own] - (announced | (before > 0))[own]
        found.append(terms.stated(at[own], first, attribute=attribute, value=value[own]))
    return found


def _editions(terms: Terms, free: np.ndarray) -> list[np.ndarray]:
    """An edition's value is the name before it, and its key is the edition: "S21 Plus", "iPad mini"."""
    at = terms.where("edition")
    at = at[~terms.blank[at - 1]]
    name = at - 1
    numbered = terms.is_number[name] & free[name] & terms.marked(at, " -")
    editions = terms.stated(
        at,
        name - (terms.tight[name] & numbered),
        attribute=Attribute.EDITION,
        value=np.where(numbered, terms.value[name], -terms.hash(name)),
        key=terms.means("edition", at) % KEY_BITS + 1,
    )
    named = terms.where("generation")
    at = np.flatnonzero(free & terms.is_number)
    value, alone = terms.value[at], ~terms.glued[at] & ~terms.tight[at + 1]
    small = (value < 100) & (value % 1 == 0)
    follows = small & terms.has("before_generation", at - 1) & ~terms.tight[at + 1]
    ordinal = terms.has("ordinal", at + 1) & terms.has("before_generation", at + 2)
    leads = small & (ordinal | (terms.marked(at + 1, ".") & terms.has("before_generation", at + 1)))
    counted = follows | leads
    first, last = (at - follows)[counted], (at + leads + ordinal)[counted]
    year = alone & (value >= _FIRST_YEAR) & (value <= _LAST_YEAR) & ~terms.glued[at + 1]
    signed = ~terms.glued[at] & terms.marked(at, "+-") & (value < 20) & (value * 4 % 1 == 0) & (value % 1 > 0)
    strength = np.where(terms.marked(at[signed], "-"), -value[signed], value[signed])
    return [
        editions,
        terms.stated(named, attribute=Attribute.GENERATION, value=terms.means("generation", named)),
        terms.stated(at[counted], first, last, attribute=Attribute.GENERATION, value=value[counted]),
        terms.stated(at[year], attribute=Attribute.YEAR, value=value[year]),
        terms.stated(at[signed], attribute=Attribute.STRENGTH, value=strength),
    ]


def read_numbers(terms: Terms, free: np.ndarray, in_model: np.ndarray) -> np.ndarray:
    """The numbers that state nothing else. One conflicts only where a word follows it, which is taken for its unit."""
    at = np.flatnonzero(free & terms.is_number)
    has_unit = terms.is_word[at + 1] & terms.marked(at + 1, " -") & ~in_model[at] & ~in_model[at + 1]
    has_unit &= ~terms.has("times", at + 1) & ~terms.has("aside", at + 1)
    keys = terms.each(at + 1, _unit_key, np.int16) * has_unit
    first, value = at - (terms.tight[at] & in_model[at]), terms.value[at]
    return terms.stated(
        at, first, at + has_unit, attribute=Attribute.NUMBER, value=value, key=keys, flags=~has_unit * LOOSE
    )


def _unit_key(token: Token) -> int:
    """Shops cut a unit short in different places."""
    return value_of(token.text[:2]) % KEY_BITS + 1


def find_models(terms: Terms, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last terms of each model number: letters and digits with no space, such as "KX-TG4323B"."""
    able = free & (terms.is_word | terms.is_number) & ~terms.is_unspaced
    # A slash parts a list ("4GB/GDDR6/HDMI"), or stands before a short ending ("MB111LL/A").
    ending = (terms.mark == ord("/")) & (terms.length <= 2) & terms.is_word & ~np.roll(terms.glued, -1)
    continues = (
        able & np.roll(able, 1) & terms.glued & ((terms.mark == 0) | (terms.mark == ord("-")) | ending)
    )
    firsts = np.flatnonzero(~continues[:-1] & continues[1:])
    lasts = np.flatnonzero(continues[:-1] & ~continues[1:])

    def total(values: np.ndarray) -> np.ndarray:
        sums = np.cumsum(values)
        return np.asarray(sums[lasts] - sums[firsts - 1])

    size, numbers, letters = lasts - firsts + 1, total(terms.is_number), total(terms.length)
    # "3laags", "2nd" and "2-in-1" count something.
    counts = terms.is_number[firsts] & (terms.length[firsts] <= 3) & (size == 2)
    counts &= (terms.length[lasts] > terms.length[firsts]) | terms.has("ordinal", lasts)
    mixed = (numbers > 0) & ((numbers < size) | (letters > 2 * _SHORTEST_MODEL))
    real = mixed & ~counts & (letters >= _SHORTEST_MODEL) & (letters <= _LONGEST_MODEL)
    return firsts[real], lasts[real]


def model_values(terms: Terms, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """One number for the letters of each span of terms, however they were parted."""
    if not len(firsts):
        return np.zeros(0)
    spelt, starts = terms.spelt, terms.first[firsts]
    counts = terms.first[lasts] + terms.tokens[lasts] - starts
    codes = spelt.codes[spans(starts, counts)]
    lengths = np.add.reduceat(spelt.lengths[codes], np.cumsum(counts) - counts)
    weights = _MODEL_FACTOR ** spans(np.ones_like(lengths), lengths).astype(np.uint64)
    sums = np.add.reduceat(spelt.letters(codes).astype(np.uint64) * weights, np.cumsum(lengths) - lengths)
    digits_only = (firsts == lasts) & terms.is_number[firsts]
    return np.where(digits_only, terms.value[firsts], sums % _MODEL_VALUES)


def from_each(terms: Terms, at: np.ndarray) -> np.ndarray:
    """For every term, whether one of `at` is it or stands before it in its text."""
    first = np.full(terms.row[-1] + 1, len(terms.row))
    first[terms.row[at[::-1]]] = at[::-1]
    return np.asarray(np.arange(len(terms.row)) >= first[terms.row])


def said_in_passing(terms: Terms) -> np.ndarray:
    """For every term, whether it is part of "for iPhone 7" or "with lid"."""
    at = terms.where("aside")
    return from_each(terms, at[~terms.blank[at - 1]])


def read_accessories(terms: Terms, thing_first: bool, hosts: np.ndarray) -> np.ndarray:
    """A word such as "case" marks one where it names the thing: not in "stand mixer", nor in "phone with case".

    `hosts` are the hashes of the words that name what this catalog's accessories are for.
    """
    at = terms.where("accessory")
    at = at[~(terms.marked(at, "/") & terms.has("unit", at - 1))]  # "24 sq. ft. / case"
    added = np.union1d(terms.where("bundled"), np.flatnonzero(terms.mark == ord("&")))
    bundled = from_each(terms, added[~terms.has("accessory", added - 1)])
    following = at + 1
    describes = terms.is_word[following] & terms.marked(following, " -") & (terms.phrase[following] == 0)
    describes &= ~terms.tight[at + 2] & ~np.isin(terms.hash(following), hosts) & (terms.length[following] > 1)
    at = np.union1d(at[thing_first | ~describes], terms.where("spare"))
    return terms.stated(at[~bundled[at]], attribute=Attribute.ACCESSORY, value=1)
