"""The trials worth a slide: where the methods part ways, and where each one wins and loses."""

import numpy as np

from prodsim_core.methods.registry import method_entry
from prodsim_core.tour.scenes import Cases, Showdown
from prodsim_core.tour.trials import Trials

_SIDE_BY_SIDE = 3
_SEEN_BEFORE = 0.6
"""What a query loses for each slide that has shown it: a fresh one wins unless it is far less striking."""
_SAME_CATEGORY_AGAIN = 0.08


class CaseFinder:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._methods = list(trials.found)
        self._quality = np.array([trials.quality[name] for name in self._methods])
        self._hits = np.array([(trials.closeness[name] == 1).sum(axis=1) for name in self._methods])
        self._kinds = np.array([query.facts for query in trials.queries])
        self._staleness = np.zeros(len(trials.queries))

    def side_by_side(self, ranked: list[str]) -> Showdown:
        """The leaders of three families, on a query that they differ on and that the first handles well.

        An opening on which the best method fails would mislead; its worst case has a slide of its own.
        """
        by_family: dict[str, str] = {}
        for name in ranked:
            by_family.setdefault(method_entry(name).family, name)
        methods = list(dict.fromkeys([*by_family.values(), *ranked]))[:_SIDE_BY_SIDE]
        answered = np.all([self._trials.found[name][:, -1] >= 0 for name in methods], axis=0)
        quality = np.array([self._trials.quality[name] for name in methods])
        return self._trials.showdown(self._pick(answered + quality.std(axis=0) + quality[0] / 2), methods)

    def cases(self) -> list[Cases]:
        if len(self._methods) < 2:
            return []
        return [
            Cases(method=name, win=self._case(place, 1), loss=self._case(place, -1))
            for place, name in enumerate(self._methods)
        ]

    def _case(self, place: int, sign: int) -> Showdown | None:
        """Where the method is furthest ahead of the others (sign 1) or behind them, beside the starkest rival."""
        leads = sign * (self._quality[place] - self._quality)
        # The audience must see the difference in the ticks.
        visible = (sign * (self._hits[place] - self._hits) > 0) & (leads > 0)
        visible &= self._trials.objections == self._trials.objections.min()
        if not visible.any():
            return None
        visible_leads = np.where(visible, leads, -np.inf)
        query = self._pick(visible_leads.max(axis=0) + leads.mean(axis=0))
        rival = self._methods[int(visible_leads[:, query].argmax())]
        return self._trials.showdown(query, [self._methods[place], rival])

    def _pick(self, interest: np.ndarray) -> int:
        query = int((interest - self._staleness - self._trials.objections).argmax())
        self._staleness[query] += _SEEN_BEFORE
        self._staleness[self._kinds == self._kinds[query]] += _SAME_CATEGORY_AGAIN
        return query
