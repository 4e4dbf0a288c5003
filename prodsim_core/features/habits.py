"""How a shop writes, learnt from a sample of its listings."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from prodsim_core.catalog.formats.table import sample_of
from prodsim_core.features.amounts import NumberFormat, with_totals
from prodsim_core.features.language import ENGLISH, find_language, number_marks
from prodsim_core.features.phrases import Terms
from prodsim_core.features.statements import CONTENTS
from prodsim_core.features.tokeniser import fold

_LANGUAGE_SAMPLE, _WORD_SAMPLE = 400, 2_000
_COMMON_WORDS, _FAMILIAR_SHARE = 100, 0.4
_FEW, _AGREEING_SHARE = 3, 0.6


def language_of(products: pd.DataFrame, usual: str = ENGLISH) -> str:
    sample = sample_of(products, _LANGUAGE_SAMPLE)
    categories = sample["category"].mask(sample["category"].duplicated(), "")
    return find_language(list(sample["title"].str[:100] + " " + categories), usual)


def common_words(products: pd.DataFrame, most: int | None = _COMMON_WORDS) -> dict[str, float]:
    """Each with its share of the titles' words."""
    words = (word for title in sample_of(products, _WORD_SAMPLE)["title"] for word in fold(title).split())
    uses = Counter(word for word in words if len(word) > 2 and word.isalpha())
    total = uses.total()
    return {word: count / total for word, count in uses.most_common(most)}


def uses_words(products: pd.DataFrame, common: Mapping[str, float]) -> bool:
    """Whether these titles have much of another shop's common words, and so its language."""
    own = common_words(products, None)
    shared = sum(min(share, own.get(word, 0)) for word, share in common.items())
    return shared > _FAMILIAR_SHARE * sum(common.values())


def number_format(texts: pd.Series, language: str) -> NumberFormat:
    """The language's, unless texts such as "1.5 l" prove the other decimal mark."""
    usual, group = number_marks(language)
    proofs = {mark: texts.str.contains(rf"\d[{mark}]\d\d?(?:\D|$)").sum() for mark in ".,"}
    decimal = max(proofs, key=lambda mark: proofs[mark] + _FEW * (mark == usual))
    return NumberFormat(decimal, decimal == usual == ".", group.isspace())


def amounts_agree(titles: np.ndarray, cells: np.ndarray, height: int) -> bool:
    """Whether a column's statements mostly give the same contents as the titles', where both give any."""
    sides = (with_totals(stated, height) for stated in (titles, cells))
    amounts = (side[np.isin(side["attribute"], CONTENTS)][["row", "value", "slack"]] for side in sides)
    both = pd.merge(*map(pd.DataFrame, amounts), on="row")
    near = (both["value_x"] / both["value_y"] - 1).abs() <= 0.03 + both["slack_y"] / 100
    agreeing = near.groupby(both["row"]).any()
    return bool(agreeing.sum() + 1 >= _AGREEING_SHARE * (len(agreeing) + 1))


def hosts_in(titles: Terms) -> list[str]:
    """The words that follow "for" about as often as they follow a word such as "case"."""
    asides = np.setdiff1d(titles.where("aside"), titles.where("bundled"))
    after_for, after_case = (
        Counter(titles.spelt.texts[code] for code in titles.code[at[titles.is_word[at]]].tolist())
        for at in (asides + 1, titles.where("accessory") + 1)
    )
    return [word for word, uses in after_for.items() if uses >= max(_FEW, after_case[word] / 4)]
