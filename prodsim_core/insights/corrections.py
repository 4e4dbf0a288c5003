"""Which of the stored decisions hold for a build, and the corrections that follow from them.

Nothing is ever deleted: a decision on a product that is gone rests, and holds again when the product returns.
"""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel

from prodsim_core.builds.build import Build
from prodsim_core.catalog.variants.storage import each_variant
from prodsim_core.features.text import words
from prodsim_core.insights.findings import (
    CORRECTION_COLUMNS,
    DUPLICATE_OF,
    VARIANT_COLUMNS,
    Correction,
    as_text,
    finding_key,
)
from prodsim_core.labels.answers.decisions import Decision, DecisionRow
from prodsim_core.review.groups import regrouped

_MISSPELT = 0.8


class CurrentDecisions:
    """Replays the decisions, oldest first, so that a later one overrules an earlier one.

    Whenever it was given, an answer that two listings are different overrules a decision that merges them.
    """

    def __init__(self, build: Build, history: list[DecisionRow], said: pd.DataFrame) -> None:
        last = {row.finding: row for row in history}
        made = [(row, json.loads(row.corrections)) for row in history if last[row.finding] is row]
        self.dismissed_keys = [key for key, row in last.items() if row.decision == "dismissed"]
        self.values: dict[tuple[str, str, str], tuple[DecisionRow, Correction]] = {}
        """(id, field, a variant's options or "") -> the last decision on the value that it has now."""
        self._links: dict[str, tuple[DecisionRow, str]] = {}
        """A duplicate's id -> the decision that made it one, and of which listing. There are no circles."""
        self._dismissed_groups: dict[frozenset[str], DecisionRow] = {}
        self._categories = set(build.facets.categories)
        ids = {one[key] for _, corrections in made for one in corrections for key in ("id", "suggested")}
        rows = build.rows_of(ids)
        listed = np.sort(rows[rows >= 0])
        products = build.short_rows(listed)
        fields = {one["field"] for _, corrections in made for one in corrections}
        for field in fields.intersection(build.table.columns).difference(products.columns):
            products[field] = build.column(field).take(listed).astype("str").array
        self.products = products.set_index("id").to_dict("index")
        self._variant_prices = _variant_prices(build, [one for _, corrections in made for one in corrections])
        for row, corrections in made:
            if row.decision == "open" or not corrections:
                continue
            if corrections[0]["field"] == DUPLICATE_OF:
                self._decide_group(row, corrections)
            else:
                self._decide_values(row, corrections)
        if self._links and len(said):
            self._keep_apart(said)

    def of_group(self, ids: Iterable[str]) -> Decision:
        group = frozenset(ids)
        if len(set(map(self.survivor, group))) == 1:
            return "accepted"
        return "dismissed" if group in self._dismissed_groups else "open"

    def cause(self, ids: list[str], field: str, options: str = "") -> DecisionRow | None:
        """The newest decision that keeps a finding on these products from being open."""
        if field != DUPLICATE_OF:
            return self.values.get((ids[0], field, options), (None,))[0]
        if (decision := self.of_group(ids)) == "accepted":
            links = [self._links[id][0] for id in ids if id in self._links]
            return max(links, key=lambda row: row.decided_at)
        return self._dismissed_groups[frozenset(ids)] if decision == "dismissed" else None

    def corrections(self) -> pd.DataFrame:
        """In the order decided. A product has one row a field, and no survivor is itself a duplicate."""
        changes = [
            (row, {"id": id, "field": DUPLICATE_OF, "current": "", "suggested": self.survivor(id)})
            for id, (row, _) in self._links.items()
        ]
        changes += [
            (row, one)
            for row, one in self.values.values()
            if row.decision == "accepted" and one["suggested"] != one["current"]
        ]
        rows = [
            one | {"title": self.products[one["id"]]["title"], "person": row.person, "time": _time(row)}
            for row, one in sorted(changes, key=lambda change: change[0].decided_at)
        ]
        variants = VARIANT_COLUMNS if any("options" in row for row in rows) else []
        return pd.DataFrame(
            rows, columns=[*CORRECTION_COLUMNS, "person", "time", *variants], dtype="str"
        ).fillna("")

    def _decide_values(self, row: DecisionRow, corrections: list[Correction]) -> None:
        for one in corrections:
            id, field, options = one["id"], one["field"], one.get("options", "")
            if not self._is_listed(id, one["title"]):
                continue
            now = (
                self._variant_prices.get((id, options), "")
                if options
                else self.products[id].get(field, one["current"])
            )
            if as_text(now).removesuffix(".0") != one["current"].removesuffix(".0"):
                continue
            if (
                field == "category"
                and row.decision == "accepted"
                and one["suggested"] not in self._categories
            ):
                continue
            self.values[id, field, options] = row, one

    def _decide_group(self, row: DecisionRow, corrections: list[Correction]) -> None:
        group = [one["id"] for one in corrections if self._is_listed(one["id"], one["title"])]
        if self._survivor_is_listed(row, corrections):
            group.insert(0, corrections[0]["suggested"])
        if len(group) < 2:
            return
        if row.decision == "accepted":
            first, *others = group
            if set(self._chain(first)) & set(others):
                del self._links[first]
            self._links |= dict.fromkeys(others, (row, first))
            return
        self._dismissed_groups[frozenset(group)] = row
        survivors = list(map(self.survivor, group))
        for id, survivor in zip(group, survivors, strict=True):
            if survivors.count(survivor) > 1:
                self._links.pop(id, None)

    def _keep_apart(self, said: pd.DataFrame) -> None:
        """Cut the links between the parts that the answers leave, and give each part one survivor."""
        rows = {id: self.products[id]["row"] for id in {*self._links, *map(self.survivor, self._links)}}
        merged = pd.Series(rows).groupby(self.survivor).agg(list)
        part = regrouped(merged, said)
        survivors = {(survivor, part[rows[survivor]]): survivor for survivor in merged.index}
        for id, survivor in [(id, self.survivor(id)) for id in sorted(self._links, key=rows.__getitem__)]:
            decision, target = self._links[id]
            if part[rows[id]] != part[rows[target]]:
                del self._links[id]
                if (kept := survivors.setdefault((survivor, part[rows[id]]), id)) != id:
                    self._links[id] = decision, kept

    def _survivor_is_listed(self, row: DecisionRow, corrections: list[Correction]) -> bool:
        id = corrections[0]["suggested"]
        if title := corrections[0].get("suggested_title"):
            return self._is_listed(id, title)
        # The first release did not store the survivor's title, but the finding's key was made of it.
        others = [(one["id"], one["title"]) for one in corrections]
        listed = self.products.get(id)
        return bool(listed and finding_key("duplicates", [(id, listed["title"]), *others]) == row.finding)

    def _is_listed(self, id: str, title: str) -> bool:
        return id in self.products and _same_title(title, self.products[id]["title"])

    def _chain(self, id: str) -> list[str]:
        chain = [id]
        while chain[-1] in self._links:
            chain.append(self._links[chain[-1]][1])
        return chain

    def survivor(self, id: str) -> str:
        return self._chain(id)[-1]


def _variant_prices(build: Build, corrections: list[Correction]) -> dict[tuple[str, str], float]:
    rows = build.rows_of({one["id"] for one in corrections if "options" in one})
    variants = each_variant(build.take(rows[rows >= 0]), build.manifest.catalog.columns)
    named = zip(variants.products["id"], variants.options, strict=True)
    return dict(zip(named, variants.products["price"], strict=True))


def _same_title(first: str, second: str) -> bool:
    """Apart from case, punctuation, word order and one mended typo. More may mean another product."""
    before, after = set(words(first) or [first]), set(words(second) or [second])
    changed = [*(before - after), *(after - before)]
    if len(before) != len(after) or len(changed) != 2:
        return not changed
    # In a short word, as in "mens" and "womens" or "XL" and "XXL", a letter or two is no typo.
    spelt_out = all(word.isalpha() and len(word) >= 5 for word in changed) and changed[0][0] == changed[1][0]
    return spelt_out and Indel.normalized_similarity(*changed) >= _MISSPELT


def _time(row: DecisionRow) -> str:
    return datetime.fromtimestamp(row.decided_at, UTC).isoformat(timespec="seconds")
