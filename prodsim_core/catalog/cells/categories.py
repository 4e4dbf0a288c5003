"""A category in any of its written forms -> one path joined by " > "."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import reduce

import pandas as pd

from prodsim_core.catalog.cells.plain_text import map_distinct, on_distinct, one_line
from prodsim_core.catalog.columns.choice import Choice
from prodsim_core.catalog.columns.headers import has_stem
from prodsim_core.catalog.columns.layouts import KnownExport
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR

_ARROW = re.compile(r"\s*(?:-?>+|[›»→])\s*")
_SEPARATORS = (">", "|", ";", "/")


def read_categories(cells: pd.DataFrame, choice: Choice, layout: KnownExport) -> pd.Series:
    if choice.joined:
        levels = [on_distinct(cells[header], one_line) for header in choice.headers]
        return map_distinct(reduce(lambda path, level: path + "\n" + level, levels), _join_levels)
    return on_distinct(choice.text(cells), lambda distinct: _paths(one_line(distinct), layout))


def _paths(written: pd.Series, layout: KnownExport) -> pd.Series:
    distinct = [_ARROW.sub(">", text) for text in written.unique().tolist() if text]
    separator = layout.category_separator or _separator_of(distinct)
    top_levels = {text.partition(">")[0] for text in distinct if ">" in text}
    # "Drinks > Hot, Drinks" shows that this file's commas stand between categories.
    lists = any(piece.strip() in top_levels for text in distinct if "," in text for piece in text.split(","))

    def path(text: str) -> str:
        if (levels := _json_levels(text)) is not None:
            return _joined(levels)
        if layout.numbered_category and (number := re.fullmatch(r"([0-9]+)(?:;[0-9]+)*", text)):
            return f"{layout.numbered_category} {number[1]}"
        if mark := layout.between_categories or "," * lists:
            paths = [one.replace(f"\\{mark}", mark) for one in re.split(rf"(?<!\\){re.escape(mark)}", text)]
        else:
            paths = _several(_ARROW.sub(">", text), top_levels) if separator == ">" else [text]
        deepest = max(map(split, paths), key=len)
        return _joined(deepest[layout.root_category :])

    def split(path: str) -> list[str]:
        # Names often hold a slash ("iPad/Tablet"), so only the first two are separators.
        most = 2 + layout.root_category if separator == "/" else -1
        levels = (
            path.replace("\\/", "\0").strip().strip(separator).split(separator, most) if separator else [path]
        )
        return [level.replace("\0", "/") for level in levels]

    return map_distinct(written, path)


def section_paths(
    cells: pd.DataFrame, titles: pd.Series, prices: pd.Series, may_be_titles: bool
) -> pd.Series:
    """In a price list whose rows stand under headings: for each row the headings above it, and "" for a heading."""
    filled = (cells.head(1) != "").sum(axis="columns")
    if len(cells.columns) < 2 or filled.iloc[0] > 1 or prices.iloc[0] != "":
        return titles[:0]
    is_heading = ((cells != "").sum(axis="columns") == 1) & (prices == "")
    headings = Choice(tuple(cells.columns)).text(cells[is_heading])
    if (prices[~is_heading] != "").mean() < 0.5 or ((titles[is_heading] != "").any() and not may_be_titles):
        return titles[:0]
    paths = {}
    path: list[str] = []
    for _, run in headings.groupby((~is_heading).cumsum()):
        path = [*path[: -len(run)], *run]  # Headings in a row are levels, and replace as many.
        paths[run.index[-1]] = _joined(path)
    return pd.Series(paths, dtype="str").reindex(cells.index).ffill().mask(is_heading, "")


def mean_depth(cells: pd.DataFrame, choice: Choice, layout: KnownExport) -> float:
    """How many named levels these columns give a product. A category's number is no name."""
    paths = read_categories(cells, choice, layout)
    return float(((paths.str.count(">") + 1) * ~paths.str.fullmatch(r"[0-9 ,;>]*")).mean())


def _joined(levels: Iterable[str]) -> str:
    return CATEGORY_SEPARATOR.join(name for level in levels for name in _ARROW.split(level.strip()) if name)


def _join_levels(lines: str) -> str:
    """A deeper column may hold just its own level, or the whole path down to it."""
    path = ""
    for level in lines.split("\n"):
        whole = (
            _joined(level.split("/", 2))
            if level.startswith(path.replace(CATEGORY_SEPARATOR, "/") + "/")
            else _joined([level])
        )
        path = whole if whole.startswith(path + CATEGORY_SEPARATOR) else _joined([path, level])
    return path


def _separator_of(distinct: list[str]) -> str:
    """The mark that most of the column's values hold. One "Audio/Video" among plain names is no path."""
    holding = {mark: [text for text in distinct if mark in text] for mark in _SEPARATORS}
    most = max(map(len, holding.values()))
    mark = next(mark for mark in _SEPARATORS if 2 * len(holding[mark]) >= most)
    tops = Counter(text.partition(mark)[0].strip() for text in distinct)
    shared_top = any(tops[text.partition(mark)[0].strip()] > 1 for text in holding[mark])
    return mark if mark != "/" or shared_top or 3 * most >= len(distinct) else ""


def _several(text: str, top_levels: set[str]) -> list[str]:
    """The paths in a cell such as "A>B, A>C". Other commas belong to a name, as in "Pants, Tights"."""
    paths: list[str] = []
    for piece in re.split(r"(?=[,;|])", text):
        starts_anew = ">" in piece and (piece[0] != "," or piece[1:].partition(">")[0].strip() in top_levels)
        if paths and not (starts_anew and ">" in paths[-1]):
            paths[-1] += piece
        else:
            paths.append(piece[1:] if paths else piece)
    return paths


def _json_levels(text: str) -> list[str] | None:
    """From ["A", "B"], [{"name": "A"}, ...] or several paths, also in Python's quotes; None if it is no list."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        items = json.loads(text if text.lstrip("[{ ")[0] != "'" else _double_quoted(text))
    except (ValueError, RecursionError):
        return None
    if nested := [item for item in items if isinstance(item, list)]:
        items = max(nested, key=len)
    names = [_name(item) for item in items]
    levels = [str(name) for name in names if name is not None]
    if len(levels) == 1 and levels[0][:1] != "/":
        return levels
    paths = [level.strip("/").replace("/", ">") if level[:1] == "/" else level for level in levels]
    paths = [path for path in paths if ">" in path] or [path for path in paths if path not in levels]
    return [max(paths, key=lambda path: path.count(">"))] if paths else levels


def _name(item: object) -> object:
    if not isinstance(item, dict):
        return item
    name = next((value for key, value in item.items() if has_stem(key, "title") or key == "label"), None)
    return next(iter(name.values()), None) if isinstance(name, dict) else name


def _double_quoted(text: str) -> str:
    return re.sub(
        r""""[^"]*"|'([^']*)'""",
        lambda match: json.dumps(match[1]) if match[1] is not None else match[0],
        text,
    )
