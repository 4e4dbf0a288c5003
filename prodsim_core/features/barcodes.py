"""Barcodes (GTIN, EAN, UPC, ISBN), checked and written with 14 digits, so that a UPC equals its EAN."""

import re

import numpy as np
import pandas as pd

from prodsim_core.features.statements import LOOSE, Attribute, statements
from prodsim_core.features.word_lists import any_of, entries, word_list

_SEPARATORS = re.compile(r"[\s-]")
_SEVERAL = re.compile(r"[,;|/]\s*(?=\d{8})|(?<=\d{8})\s+(?=\d{8})")
_IN_TEXT = re.compile(r"(?<![\w.,+])[0-9]{12,14}(?!\w|[.,]\d)")
# One in ten long numbers has a right check digit by chance, and a seller's phone number is on all their listings.
_ANNOUNCES_OTHER = re.compile(
    rf"\b(?:{any_of(entries(word_list('words')['markers']['no_barcode']))})(?![a-z])\D{{0,16}}$"
)
_IN_CELL = re.compile(r"'?([0-9]{8}|[0-9]{10,14}|[0-9]{9}[xX])(?:\.0)?")
# Excel keeps six digits of a long number, and fills up with zeros when it writes that out again.
_ROUNDED = "000000"
_UPC_E = re.compile("[01]?[0-9]{7}")
_OWN = re.compile("0(?:0[24]|2)|000000[02]")
_LONGEST_DESCRIPTION = 600
_PLACEHOLDERS = ("123456789", "987654321")


def barcode(text: str) -> str:
    """The 14 digits, or "" for what is no barcode: a wrong check digit, `4.0064E+12`, a row of zeros."""
    found = _IN_CELL.fullmatch(_SEPARATORS.sub("", text))
    if not found:
        return ""
    digits = found[1]
    if (
        len(set(digits[:-1])) == 1
        or digits.endswith(_ROUNDED)
        or digits.lstrip("0").startswith(_PLACEHOLDERS)
    ):
        return ""
    if len(digits) == 10 and _is_isbn(digits):
        digits = f"978{digits[:9]}{check_digit('978' + digits[:9])}"
    # A spreadsheet drops a UPC's leading zeros, which the check digit does not mind.
    return digits.zfill(14) if digits[-1] == check_digit(digits[:-1]) else ""


def barcodes_in_cell(text: str) -> set[str]:
    """A barcode column's cell may hold several."""
    return {code for part in _SEVERAL.split(text) if (code := barcode(part))} if text else set()


def barcodes_in_text(text: str) -> set[str]:
    """`text` is folded."""
    return {
        code
        for found in _IN_TEXT.finditer(text)
        if (code := barcode(found[0])) and not _ANNOUNCES_OTHER.search(text, 0, found.start())
    }


def read_barcodes(
    cells: pd.Series, titles: pd.Series, descriptions: pd.Series, announcers: list[str]
) -> np.ndarray:
    """Statements, from a barcode column's cells or else from the text. A shop's own code is negative."""
    cells = cells.reset_index(drop=True)
    filled = cells[cells != ""]
    found = [
        (row, code, 0)
        for row, cell in zip(filled.index.tolist(), filled.tolist(), strict=True)
        for code in sorted({*barcodes_in_cell(cell), _expanded(cell)} - {""})
    ]
    texts = (titles + " " + descriptions.str[:_LONGEST_DESCRIPTION]).reset_index(drop=True)
    texts = texts[texts.str.contains("[0-9]{12}") & ~texts.index.isin([row for row, _, _ in found])]
    other = re.compile(rf"\b(?:{'|'.join(announcers).replace(' ', '[ .]+')})(?![a-z])\D{{0,16}}$")
    for row, text in texts.str.lower().items():
        numbers = (each[0] for each in _IN_TEXT.finditer(text) if not other.search(text, 0, each.start()))
        found += [(row, code, LOOSE) for code in map(barcode, numbers) if code]
    rows, codes, flags = zip(*found, strict=True) if found else ((), (), ())
    values = [-int(code) if _OWN.match(code) else int(code) for code in codes]
    return statements(len(rows), row=rows, field=-1, attribute=Attribute.BARCODE, value=values, flags=flags)


def _expanded(text: str) -> str:
    """The UPC that a UPC-E is short for, or ""."""
    if not _UPC_E.fullmatch(text):
        return ""
    system, body, last, check = text.zfill(8)[0], text[-7:-2], text[-2], text[-1]
    if last in "012":
        return barcode(f"{system}{body[:2]}{last}0000{body[2:]}{check}")
    cut = min(int(last), 5)
    middle = f"{body[:cut]}00000{body[cut:]}" if cut < 5 else f"{body}0000{last}"
    return barcode(f"{system}{middle}{check}")


def check_digit(digits: str) -> str:
    """The digit that completes a barcode."""
    return str(-(3 * sum(map(int, digits[::-2])) + sum(map(int, digits[-2::-2]))) % 10)


def _is_isbn(digits: str) -> bool:
    values = (10 if digit in "xX" else int(digit) for digit in digits)
    return sum(place * value for place, value in enumerate(values, start=1)) % 11 == 0
