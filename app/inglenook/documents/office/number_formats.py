"""A number as a spreadsheet displays it."""

import re
from functools import lru_cache

from xlfmt import format_value

from inglenook.documents.unrounded import all_digits

_DATE = "yyyy-mm-dd"
# The formats that a workbook names by number alone. Those that follow the reader's own region are
# given here in a form that can't be misread.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    48: "##0.0E+0",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    22: f"{_DATE} h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58), _DATE),
    **dict.fromkeys((20, 32, 34, 55), "h:mm"),
    **dict.fromkeys((21, 33, 35, 56), "h:mm:ss"),
}


@lru_cache(maxsize=10_000)
def displayed(stored: str, code: str | None, from_1904: bool = False) -> str:
    """A number that its format hides, or can't show, is given as it is."""
    try:
        number = float(stored)
    except ValueError:
        return stored
    if code and code not in ("General", "@"):
        try:
            text = str(format_value(number, code, from_1904)).strip()
        except (ValueError, ArithmeticError, LookupError):
            text = ""
        if text.strip("#"):
            return text
    return all_digits(number)


@lru_cache
def is_date(code: str) -> bool:
    """Or a time. openpyxl's own test is slow to import, and takes a fill character for a date."""
    literal = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]'
    return bool(re.search("[dhmsy]", re.sub(literal, "", code.lower())))


def displayed_text(text: str, code: str) -> str:
    """A format may put words around a cell's text."""
    try:
        shown = str(format_value(text, code)).strip()
    except (ValueError, ArithmeticError, LookupError):
        return text
    return shown if text.strip() in shown else text
