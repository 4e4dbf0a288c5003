"""Barcodes (GTIN, EAN, UPC, ISBN), checked and written with 14 digits, so that a UPC equals its EAN."""

import re

import numpy as np
import pandas as pd
from stdnum import isbn

from prodsim_core.features.statements import LOOSE, Attribute, statements

_SEPARATORS = re.compile(r"[\s-]")
_SEVERAL = re.compile(r"[,;|/]\s*(?=\d{8})|(?<=\d{8})\s+(?=\d{8})")
_IN_TEXT = re.compile(r"(?<![\w.,+])[0-9]{12,14}(?!\w|[.,]\d)")
_IN_CELL = re.compile(r"'?([0-9]{8}|[0-9]{10,14}|[0-9]{9}[xX])(?:\.0)?")
# Excel keeps six digits of a long number, and fills up with zeros when it writes that out again.
_NO_CODE = "000000$|^0*(?:123456789|987654321)|^(?:" + "|".join(f"{digit}+" for digit in range(10)) + ").$"
_LONGEST_DESCRIPTION = 600
_UPC_E = re.compile("[01]?[0-9]{7}")


def read_barcodes(
    cells: pd.Series, titles: pd.Series, descriptions: pd.Series, announcers: list[str]
) -> np.ndarray:
    """Statements, from a barcode column's cells or else from the text. A shop's own code is negative."""
    cells = cells.reset_index(drop=True)
    plain = cells.str.fullmatch("[0-9]{11,14}")
    others = cells[~plain & (cells != "")].map(_spellings).explode().dropna().astype("str")
    stated = _valid(pd.concat([cells[plain], others]))
    texts = (titles + " " + descriptions.str[:_LONGEST_DESCRIPTION]).reset_index(drop=True)
    texts = texts[texts.str.contains("[0-9]{12}") & ~texts.index.isin(stated.index)].str.lower()
    # One in ten long numbers has a right check digit by chance, and a seller's phone number is on all their listings.
    other = re.compile(rf"\b(?:{'|'.join(announcers).replace(' ', '[ .]+')})(?![a-z])\D{{0,16}}$")

    def numbers(text: str) -> list[str]:
        return [each[0] for each in _IN_TEXT.finditer(text) if not other.search(text, 0, each.start())]

    written = _valid(texts.map(numbers).explode().dropna().astype("str"))
    codes, flags = pd.concat([stated, written]), np.repeat([0, LOOSE], [len(stated), len(written)])
    return statements(
        len(codes), row=codes.index, field=-1, attribute=Attribute.BARCODE, value=codes, flags=flags
    )


def _spellings(cell: str) -> list[str]:
    """The digits that a cell may stand for. It may hold several codes, an old ISBN, or a short UPC."""
    found = []
    for part in _SEVERAL.split(cell):
        digits = match[1] if (match := _IN_CELL.fullmatch(_SEPARATORS.sub("", part))) else ""
        if len(digits) == 10 and isbn.is_valid(digits):
            digits = isbn.to_isbn13(digits)
        found += [digits, _expanded(digits or part)]
    return [digits for digits in found if digits.isdecimal()]


def _expanded(text: str) -> str:
    """The UPC that a UPC-E is short for, or ""."""
    if not _UPC_E.fullmatch(text):
        return ""
    system, body, last, check = text.zfill(8)[0], text[-7:-2], text[-2], text[-1]
    if last in "012":
        return f"{system}{body[:2]}{last}0000{body[2:]}{check}"
    if last in "34":
        return f"{system}{body[: int(last)]}00000{body[int(last) :]}{check}"
    return f"{system}{body}0000{last}{check}"


def _valid(spellings: pd.Series) -> pd.Series:
    """As integers, without those that have a wrong check digit, were rounded, or are placeholders."""
    spellings = spellings[~spellings.str.contains(_NO_CODE)]
    # A spreadsheet drops a UPC's leading zeros, which the check digit does not mind.
    codes = spellings.astype("int64")
    numbers = codes.to_numpy()
    # stdnum checks one code at a time, and a column may have a million.
    total = sum(numbers // 10**place % 10 * (3 if place % 2 else 1) for place in range(14))
    prefix = numbers % 10**13 // 10**11
    is_own = np.where(
        numbers < 10**8, np.isin(numbers // 10**7, (0, 2)), np.isin(prefix, (2, 4)) | (prefix // 10 == 2)
    )
    return codes.where(~is_own, -codes)[total % 10 == 0]
