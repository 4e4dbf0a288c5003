"""A list of findings as people's decisions leave it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from prodsim_core.insights.corrections import CurrentDecisions
from prodsim_core.insights.findings import FIELDS, OVERLAP_COLUMNS, FindingKind, Findings

_DISMISSALS_THAT_TEACH = 3


def with_decisions(kind: FindingKind, table: pd.DataFrame, decisions: CurrentDecisions) -> pd.DataFrame:
    """Add `decision`. An accepted category shows the suggestion that was accepted, which may have moved since."""
    decided = np.where(table["finding"].isin(decisions.dismissed_keys), "dismissed", "open")
    table = table.assign(decision=pd.array(decided, dtype="str"))
    touched = table[table["finding"].isin(table["finding"][table["id"].isin(decisions.products)])]
    if kind == "duplicates":
        of_finding = touched.groupby("finding")["id"].apply(list).map(decisions.of_group)
        made = touched["finding"].map(of_finding)
        table.loc[made.index[made != "open"], "decision"] = made[made != "open"].tolist()
        accepted = table["id"][table["decision"] == "accepted"]
        table["survivor"] = (accepted.map(decisions.survivor) == accepted).reindex(
            table.index, fill_value=False
        )
        return table
    for place, id in touched["id"].items():
        options = table.at[place, "options"] if "options" in table else ""
        if (key := (id, FIELDS.get(kind) or table.at[place, "field"], options)) in decisions.values:
            row, correction = decisions.values[key]
            table.at[place, "decision"] = row.decision
            if (
                kind == "categories"
                and row.decision == "accepted"
                and correction["suggested"] != table.at[place, "suggested"]
            ):
                table.loc[place, ["suggested", "why", "example"]] = [correction["suggested"], "", ""]
    return table


def without_dismissed_patterns(
    found: Findings, decisions: CurrentDecisions, keep: Collection[str]
) -> Findings:
    """Once people keep dismissing findings of one sort, and seldom accept one, the rest of that sort go."""
    table = found.table
    if found.kind == "prices":
        group = table["brand"].where(table["brand"] != "", table["category"])
        patterns = np.where(table["ratio"] > 1, "high", "low") + (" prices of " + group).where(
            group != "", " prices"
        )
    else:
        patterns = table["field"] + " “" + table["current"] + "” against “" + table["suggested"] + "”"
    table = table.assign(pattern=pd.array(patterns, dtype="str"))
    balance: Counter[str] = Counter()
    for row, one in decisions.values.values():
        balance[one.get("pattern", "")] += 1 if row.decision == "dismissed" else -_DISMISSALS_THAT_TEACH
    taught = table["pattern"].map(balance) >= _DISMISSALS_THAT_TEACH
    hidden = taught & (table["decision"] == "open") & ~table["finding"].isin(keep)
    notes = [
        f"{count:,} more are left out, as your team dismissed {pattern}."
        for pattern, count in table["pattern"][hidden].value_counts().items()
    ]
    return replace(found, table=table[~hidden].reset_index(drop=True), notes=found.notes + notes)


def without_dismissed_pairs(found: Findings, decisions: CurrentDecisions, keep: Collection[str]) -> Findings:
    """Two categories overlap once people keep dismissing findings between them, and seldom accept one."""
    balance: Counter[tuple[str, ...]] = Counter()
    for (_, field, _), (row, one) in decisions.values.items():
        if field == "category":
            weight = 1 if row.decision == "dismissed" else -_DISMISSALS_THAT_TEACH
            balance[tuple(sorted((one["current"], one["suggested"])))] += weight
    table, overlaps = found.table, found.overlaps.to_numpy().tolist()
    for pair in (pair for pair, dismissals in balance.items() if dismissals >= _DISMISSALS_THAT_TEACH):
        between = table["category"].isin(pair) & table["suggested"].isin(pair)
        overlaps.insert(0, [*pair, int(between.sum()), "Your team dismissed findings between them."])
        table = table[~between | (table["decision"] != "open") | table["finding"].isin(keep)]
    taught = pd.DataFrame(overlaps, columns=OVERLAP_COLUMNS).drop_duplicates(
        ["category", "other"], keep="last"
    )
    return replace(found, table=table.reset_index(drop=True), overlaps=taught.reset_index(drop=True))
