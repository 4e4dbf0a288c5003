"""A pair's score, shared out among the query's words."""

from collections.abc import Sequence

import numpy as np

from prodsim_core.catalog.schema import from_titles
from prodsim_core.comparison.lexicon import Features
from prodsim_core.comparison.shop import Shop, Texts
from prodsim_core.features.text import words
from prodsim_core.methods.contract import Explanation
from prodsim_core.methods.hybrid.kinds import Kinds
from prodsim_core.methods.hybrid.score import ScoreParts
from prodsim_core.vectors.encoding import Pairs

_SMALLEST_SHOWN = 0.002


def explain_pairs(
    shop: Shop, kinds: Kinds, pairs: Pairs, parts: ScoreParts, titles: Sequence[str]
) -> list[Explanation]:
    """A word earns the part of the match that its spelling carries, and of the kind that it points to."""
    by_title = {title: list(dict.fromkeys(words(title))) for title in titles}
    distinct = list(dict.fromkeys(word for found in by_title.values() for word in found))
    numbers = {word: number for number, word in enumerate(distinct)}
    alone = from_titles(distinct)
    texts = Texts.read(shop.reader, alone)
    vectors, known = shop.vectors(Features.of(texts.letters))
    features, pointers = (vectors > 0).astype(np.float32), kinds.vectors(texts, alone["category"])
    queries, candidates = pairs.sides("sparse")
    shared = queries.multiply(candidates)[:, : shop.lexicon.width]
    candidate_kinds = pairs.sides("kind")[1]

    explanations = []
    for pair, title in enumerate(titles):
        rows = np.array([numbers[word] for word in by_title[title]], dtype=np.int64)
        spelt = features[rows].multiply(shared[[pair] * len(rows)]).sum(axis=1)
        meant = known[rows] * np.maximum(pointers[rows] @ candidate_kinds[pair], 0) ** 3
        blocks = {
            "Same product": float(parts.same_product[pair]),
            "Kind of product": float(parts.kind[pair]),
            "Spelling": float(parts.spelling[pair]),
        }
        blocks |= {"Picture": float(parts.picture[pair])} if parts.picture[pair] else {}
        earned = _shared_out(spelt, blocks["Same product"] + blocks["Spelling"])
        earned += _shared_out(meant, blocks["Kind of product"])
        shown = [place for place in np.argsort(-earned, kind="stable") if earned[place] >= _SMALLEST_SHOWN]
        unknown = [distinct[row] for row in rows if not known[row]]
        explanations.append(
            Explanation({distinct[rows[p]]: float(earned[p]) for p in shown}, unknown, blocks)
        )
    return explanations


def _shared_out(claims: np.ndarray, amount: float) -> np.ndarray:
    return amount * claims / max(float(claims.sum()), 1e-9)
