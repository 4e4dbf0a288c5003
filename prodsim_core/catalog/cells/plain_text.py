"""Cells -> plain text. Arrow finds the few cells that need work, and Python sees only those."""

import html
import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prodsim_core.catalog import limits
from prodsim_core.catalog.schema import PICTURE_SUFFIXES
from prodsim_core.runtime.workers import LOCAL

_BLOCKS = "p|div|br|li|ul|ol|h[1-6]|tr|td|th|table|hr|section|article|blockquote|dd|dt"
_INLINE = "a|b|i|u|em|strong|span|font|img|sup|sub|small|meta|script|style|iframe|html|body"
# Only real tags count, so that "size <M>" and "<3" stay.
_TAG = re.compile(rf"(?i)</?(?:{_BLOCKS}|{_INLINE})(?:\s[^<>]*)?/?>|<!--")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}[0-9]{0,2}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff]")
_ODD_SPACE = "[\t\r\x0b\x0c\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]|  | \n|\n |\n\n|^ | $"
_NEEDS_WORK = "|".join([f"(?i:{_TAG.pattern[4:]})", _ENTITY.pattern, _INVISIBLE.pattern, _ODD_SPACE])
_FIRST_LINK = r"""(?P<link>https?://[^\s"|]+?)(?:[,;]?\s|[,;]https?://|'[,\]]|["|]|$)"""
_PATH = rf"""[^|"\n]+?\.(?:{"|".join(PICTURE_SUFFIXES)})(?:#picture=\w+)?"""
_FIRST_PATH = rf"""(?i)^[\[\s'"]*(?P<path>{_PATH})(?:[,;|\s'"]|$)"""
_PLACEHOLDER = "No description yet"
_SLICE = 100_000


def map_distinct(cells: pd.Series, convert: Callable[[str], str]) -> pd.Series:
    return on_distinct(cells, lambda distinct: pd.Series(map(convert, distinct.tolist()), dtype="str"))


def on_distinct(cells: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """For a column that repeats a few values."""
    codes, distinct = pd.factorize(cells)
    return pd.Series(convert(pd.Series(distinct)).array.take(codes), index=cells.index)


def one_line(cells: pd.Series) -> pd.Series:
    return _rewrite(cells, f"{_NEEDS_WORK}|\n", lambda text: " ".join(_plain(text).split()))


def paragraphs(cells: pd.Series) -> pd.Series:
    def tidy(text: str) -> str:
        return "\n".join(filter(None, (" ".join(line.split()) for line in _plain(text).splitlines())))

    return _rewrite(cells, _NEEDS_WORK, tidy, _PLACEHOLDER)


def first_picture(cells: pd.Series) -> pd.Series:
    """The first web address in a cell that may list several, or else the first path of a picture, or ""."""
    if not (cells != "").any():
        return cells
    column = pa.array(cells)
    found = pc.struct_field(pc.extract_regex(column, _FIRST_LINK), "link")
    if found.null_count:
        found = pc.coalesce(found, pc.struct_field(pc.extract_regex(column, _FIRST_PATH), "path"))
    return pd.Series(pd.array(found.fill_null(""), dtype="str"), index=cells.index)


def _rewrite(cells: pd.Series, pattern: str, convert: Callable[[str], str], blank: str = "") -> pd.Series:
    def rewritten(column: pa.ChunkedArray, start: int) -> pa.Array:
        part = column[start : start + _SLICE]
        part = part.chunk(0) if part.num_chunks == 1 else part.combine_chunks()
        untidy = pc.match_substring_regex(part, pattern).to_numpy(zero_copy_only=False)
        foreign = np.flatnonzero(~pc.string_is_ascii(part).to_numpy(zero_copy_only=False) & ~untidy)
        untidy[foreign] = [
            not unicodedata.is_normalized("NFC", text) for text in part.take(foreign).to_pylist()
        ]
        if untidy.any():
            tidied = pa.array(map(convert, part.filter(untidy).to_pylist()), part.type)
            part = pc.replace_with_mask(part, untidy, tidied)
        return pc.if_else(pc.equal(part, blank), "", part) if blank else part

    starts = range(0, len(cells), _SLICE)
    slices = list(LOCAL.map(rewritten, pa.table({"cells": cells})["cells"], starts, threads=len(starts) > 1))
    return pd.Series(pd.array(pa.chunked_array(slices, pa.large_string()), dtype="str"), index=cells.index)


def _plain(text: str) -> str:
    text = _INVISIBLE.sub("", text)
    # Feeds often escape their HTML once more, so one pass can uncover another layer.
    for _ in range(3):
        if "<" in text and _TAG.search(text):
            text = _html_text(text)
        elif "&" in text and _ENTITY.search(text):
            text = _INVISIBLE.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
        else:
            break
    return unicodedata.normalize("NFC", text)


def _html_text(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    if markup.count("<") > limits.HTML_TAGS:
        raise limits.TooLarge(
            f"The cell that begins '{markup[:40]}'", f"{limits.HTML_TAGS:,} HTML tags", "Shorten it."
        )
    page = LexborHTMLParser(re.sub(rf"(?i)(?=</?(?:{_BLOCKS})\b)", "\n", markup))
    page.strip_tags(["script", "style", "iframe"])
    return _INVISIBLE.sub("", page.text())
