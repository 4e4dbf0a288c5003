"""Which rows of a file are the variants of one product, and what tells them apart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from prodsim_core.catalog.columns.choice import Choice
from prodsim_core.catalog.columns.headers import NESTED, find_headers, has_stem, named, stem_role
from prodsim_core.catalog.columns.layouts import KnownExport
from prodsim_core.catalog.formats.table import Table
from prodsim_core.catalog.identity import are_unique

_NO_OPTION = r"(?i)default(?: title)?|regular|standard|n/?a"
_EDGES = " -–—,;:/|([)]"
_ALIKE_FROM = 0.7


@dataclass(frozen=True)
class Families:
    product_row: pd.Series
    """For each row, the row of its product: itself, unless it is a variant of a product that is in the file."""
    is_child: pd.Series
    """Whether a row stands under a product that has a row of its own, and not beside its like."""
    shared_ids: pd.Series
    """For the rows that stand for a group with no row of its own, its id."""


def find_families(
    table: Table,
    chosen: Mapping[str, Choice],
    titles: pd.Series,
    titled: pd.Series,
    layout: KnownExport,
    is_sure: bool,
) -> Families:
    """`is_sure` if the parent column is known to be that, and not merely named like one."""
    cells, ids = table.cells, chosen["id"].text(table.cells)
    rows, none = cells.index.to_series(), ids[:0]
    if table.nested:
        is_child = (cells[[h for h in cells.columns if h.startswith(table.nested)]] != "").any(axis="columns")
        is_child &= ~titled
        return Families(rows.mask(is_child).ffill().fillna(rows).astype("int64"), is_child, none)
    marked = _matching(cells, layout.variant_rows)
    parents, skus = chosen["parent"].text(cells), chosen["sku"].text(cells)
    found = pd.Series(float("nan"), index=cells.index)
    if chosen["parent"].headers:
        keys = [cells[header] for header in named("id", cells.columns, NESTED)]
        names = pd.concat(
            [*([] if has_stem(str(chosen["parent"]), "id") else [skus]), *keys, ids, "id:" + ids]
        )
        found = _first_rows(parents, names[(parents == "")[names.index].to_numpy()])
    elif layout.children and (header := find_headers(layout.children[:1], cells.columns)):
        found = _first_rows(ids, cells[header[0]].str.findall(layout.children[1]).explode().dropna())
    elif marked.any():
        found = rows.where(titled & ~marked).ffill().where(marked)
    is_child = found.notna() & (found != rows)

    shared_ids, options = none, option_headers(table, chosen, layout)
    loose = parents.where(~is_child, "")
    if not layout.variant_rows and (loose != "").any() and (is_sure or _are_alike(titles, loose)):
        found = found.fillna(_first_rows(loose, loose[titled]))
        grouped = loose.duplicated(keep=False) | ("parent" in layout.columns)
        shared_ids = loose[grouped & (loose != "") & (found == rows)]
    if chosen["id"].headers and not are_unique(ids):
        # Many systems give the title once, and repeat only the id in the row of each size.
        first = _first_rows(ids, ids[titled])
        apart = Choice((*chosen["sku"].headers, *options), joined=True).text(cells)
        differs = apart != apart.reindex(first).array
        found = found.fillna(
            first.where(layout.same_id | ~titled | (differs & (titles == titles.reindex(first).array)))
        )
    has_option = Choice(tuple(options)).text(cells) != ""
    found = found.fillna(
        rows.where(titled).ffill().where((has_option | layout.same_id) & ~titled & (ids == ""))
    )
    stated = Choice(tuple(header for header in options if has_stem(header, "chosen_option")))
    if stated.headers and not (layout.same_id or len(shared_ids) or is_child.any()):
        named_alike = titles.where(stated.text(cells) != "", "")
        found = found.fillna(_first_rows(named_alike, named_alike))
    found = found.fillna(rows).astype("int64")
    return Families(found.take(found).set_axis(rows.index), is_child, shared_ids)


def _matching(cells: pd.DataFrame, rule: tuple[str, str] | None) -> pd.Series:
    header = find_headers(rule[:1], cells.columns) if rule else ()
    return (
        cells[header[0]].str.contains(rule[1], case=False)
        if rule and header
        else pd.Series(False, cells.index)
    )


def _first_rows(asked: pd.Series, names: pd.Series) -> pd.Series:
    """For each asked name, the first row that has it among `names`, or NaN."""
    names = names[names != ""].drop_duplicates()
    return asked.map(pd.Series(names.index, index=names.array)).astype("float64")


def _are_alike(titles: pd.Series, groups: pd.Series) -> bool:
    """Whether groups are those of variants, and not categories or brands."""
    later = groups[(groups != "") & groups.duplicated()][:500]
    pairs = zip(titles[later.index], titles[_first_rows(later, groups).astype("int64")], strict=True)
    alike = [
        bool(first) and 2 * len(shared_title([first, title]).split()) >= len(title.split())
        for title, first in pairs
    ]
    return sum(alike) > _ALIKE_FROM * len(alike)


def option_headers(table: Table, chosen: Mapping[str, Choice], layout: KnownExport) -> list[str]:
    """The columns that may hold a variant's size, colour and the like."""
    taken = {h for role, choice in chosen.items() if role != "quantity" for h in choice.headers}
    names = {h: h.removeprefix(table.nested) for h in table.cells.columns if h.startswith(table.nested)}
    return [
        header
        for header, name in names.items()
        if has_stem(name, "option", "chosen_option") or (layout.order and re.search(r"\d", name))
        if header not in taken and (stem_role(name) == "" or has_stem(name, "title"))
    ]


def option_labels(options: pd.DataFrame, product_row: pd.Series) -> tuple[pd.Series, pd.DataFrame]:
    """Each variant's values, joined, and which cells they are: those that its product's variants differ in."""
    options = options.mask(options.apply(lambda column: column.str.fullmatch(_NO_OPTION)), "")
    differing = options.where(options != "").groupby(product_row).transform("nunique") > 1
    labels = pd.Series("", index=options.index, dtype="str")
    for header, column in options.items():
        counts = (differing[header] | has_stem(str(header), "chosen_option")) & (column != "")
        labels = labels.mask(counts, labels + " / " + column)
    parts = (dict.fromkeys(label.split(" / ")[1:]) for label in labels.tolist())
    return pd.Series(list(map(" / ".join, parts)), index=labels.index, dtype="str"), differing


def shared_title(titles: list[str]) -> str:
    """The words that all begin and end with: "Olive oil" for "Olive oil 1 l" and "Olive oil 5 l"."""
    split = [title.split() for title in titles if title]
    if len(set(map(tuple, split))) < 2:
        return " ".join(split[0]) if split else ""

    def common(lists: list[list[str]]) -> list[str]:
        places = zip(*lists, strict=False)
        return lists[0][
            : next((n for n, words in enumerate(places) if len(set(words)) > 1), min(map(len, lists)))
        ]

    opening = common(split)
    ending = common([words[len(opening) :][::-1] for words in split])[::-1]
    # A unit stays with its number.
    counted = any(
        words[: len(words) - len(ending)][-1:][0][-1].isdigit() for words in split if len(words) > len(ending)
    )
    return " ".join(opening + ending[counted:]).strip(_EDGES)


def with_rest_of_title(label: str, title: str, product_title: str) -> str:
    """The label, with what the variant's own title says beyond it and the product's."""
    label = label.removeprefix(f"{product_title} ").strip(_EDGES[:4]) * (label != product_title)
    if not title or title == product_title or re.fullmatch(_NO_OPTION, title):
        return label
    known = set(re.findall(r"\w+", f"{product_title} {label}".casefold()))
    if known.issuperset(re.findall(r"\w+", title.casefold())):
        return label
    of_product = {word.strip(_EDGES) for word in product_title.split()} - {""}
    rest = " ".join(word for word in title.split() if word.strip(_EDGES) not in of_product).strip(_EDGES)
    return " / ".join(
        [rest, *(part for part in label.split(" / ") if part.casefold() not in rest.casefold())]
    )
