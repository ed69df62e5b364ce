"""The numbers that a spreadsheet stores and doesn't display in full, which its sums use.

A reader marks each after its cell's text. The attachment keeps them beside the text.
"""

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from inglenook.core.messages import Attachment, Unrounded

_OPEN, _CLOSE = "\ufdd7\ufdd8"
_MARKED = re.compile(f"{_OPEN}([-+.e0-9]+){_CLOSE}")
_EITHER_SIGN = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")  # Thousands, or three decimals.
_NO_DIGIT = re.compile(r"[^0-9.]")


def all_digits(number: float) -> str:
    """As many as a spreadsheet keeps."""
    return f"{number:.15g}"


def mark(shown: str, stored: str) -> str:
    """What follows a cell's text. Nothing, if that gives the number in full and beyond doubt."""
    try:
        exact = all_digits(float(stored))
    except ValueError:
        return ""
    with suppress(InvalidOperation):
        size = Decimal(_NO_DIGIT.sub("", shown)).scaleb(-2 * ("%" in shown))
        is_exact = size.copy_sign(-1 if re.search("[-−(]", shown) else 1) == Decimal(exact)
        if is_exact and not _EITHER_SIGN.fullmatch(shown):
            return ""
    return f"{_OPEN}{exact}{_CLOSE}" if Decimal(exact).is_finite() else ""


def take_out(marked: str) -> tuple[str, Unrounded]:
    """The text without its marks, and each number with the place of its mark."""
    pieces, numbers, place = _MARKED.split(marked), [], 0
    for text, number in zip(pieces[::2], pieces[1::2], strict=False):
        numbers.append((place := place + len(text), number))
    return "".join(pieces[::2]), tuple(numbers)


def put_back(file: Attachment) -> str:
    pieces, start = [], 0
    for place, number in file.unrounded:
        pieces.append(f"{file.text[start:place]}{_OPEN}{number}{_CLOSE}")
        start = place
    return "".join(pieces) + file.text[start:]


def stored_in(cell: str) -> str:
    """A cell of a text from `put_back`: its stored number, or else its text."""
    return found[1] if (found := _MARKED.search(cell)) else cell
