"""Splitting many texts at once, against splitting each."""

from itertools import pairwise

from hypothesis import given, strategies as st

from prodsim_core.features.text import words
from prodsim_core.features.tokens import Tokens

TEXTS = st.lists(
    st.text("aB1.,'- \t\n\xa0\u3000\u200bé蓝牙🎧™", max_size=12) | st.text(max_size=12), max_size=5
)


def spelt(tokens):
    return [[tokens.distinct[code] for code in tokens.codes[a:b]] for a, b in pairwise(tokens.offsets)]


@given(TEXTS, st.integers(1, 15))
def test_words_do_not_depend_on_the_other_texts(texts, letters):
    assert spelt(Tokens.words_of(texts, letters)) == [words(text[:letters]) for text in texts]


@given(TEXTS, st.integers(0, 4))
def test_taking_keeps_the_first_words_of_each_text(texts, most):
    taken = Tokens.words_of(texts).take(slice(None, None, -1), most)
    assert spelt(taken) == [words(text)[:most] for text in reversed(texts)]
