"""The characters of a PDF's page, and their places on it."""

import ctypes
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from inglenook.core.messages import PAGE_BREAK
from inglenook.documents.notation import END_SCRIPT, SCRIPTS
from inglenook.documents.omissions import not_read
from inglenook.documents.pdf.layout import GUTTER, Box, Run, in_reading_order

# The first two are what PDFium writes for a hyphen that only broke a line.
_REPLACED = {0x02: None, 0xFFFE: None, 0: None, ord("\r"): None, ord(PAGE_BREAK): "\n"}
# Where a script may begin, as in 10⁶, 2ⁿ or xᵢ. Measuring every character would be slow.
_SCRIPT_START = re.compile(r"[-+−–\d]|(?<=[\d)])\w|(?<=\b[A-Za-zα-ω])\w")
_WORD = re.compile(r"\S+")
_SMALLER, _SHIFT = 0.88, 0.08  # Of the height of the text that a script belongs to.
_HEADINGS = ((1.6, "# "), (1.25, "## "))  # By their size against the page's usual one.


class _Word(NamedTuple):
    middle: float
    box: Box
    start: int
    end: int


def text_of(characters: pypdfium2.PdfTextPage) -> str:
    """One character for each of PDFium's."""
    handle, count = characters.raw, characters.count_chars()
    # The quick way leaves out those without text, and recurses for each one at either end.
    ends = (raw.FPDFText_GetTextIndexFromCharIndex(handle, index) for index in (0, count - 1))
    if -1 not in ends and len(text := str(characters.get_text_range())) == count:
        return text
    return "".join(chr(min(raw.FPDFText_GetUnicode(handle, n), 0x10FFFF)) for n in range(count))


class PageText:
    """Holds a string for each of PDFium's characters, so that additions don't move the others."""

    def __init__(self, characters: pypdfium2.PdfTextPage) -> None:
        self._characters, self._rectangle = characters.raw, raw.FS_RECTF()
        text = text_of(characters)
        self._text, self._pieces, self._below = text, list(text), list[str]()
        self._struck = set[int]()
        self._order: list[Run] = []  # Empty while the order of drawing holds.
        self._mark_scripts()
        self._mark_unknown_characters()

    def written(self) -> str:
        pieces = list(self._pieces)
        for index in self._struck:
            opening, closing = ("~~" * (index + step not in self._struck) for step in (-1, 1))
            pieces[index] = opening + pieces[index] + closing
        lines = ["".join(pieces[run.start : run.end]) for run in self._order] or ["".join(pieces)]
        text = "\n".join([*lines, *self._below]).translate(_REPLACED)
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def lay_out(self, page_width: float, rules: Sequence[Box]) -> None:
        """Marks the headings, and puts columns in the order of reading."""
        runs = self._runs()
        self._mark_headings(runs)
        if (order := in_reading_order(runs, page_width, rules)) != runs:
            following = dict(pairwise(runs))
            for before, run in zip([None, *order], order, strict=False):
                if before and following.get(before) == run:  # What stood between them stays.
                    run = run._replace(start=self._order.pop().start)
                self._order.append(run)

    def link(self, box: Box, address: str) -> None:
        if address and (words := self._words_in(box)) and self.words_in(box) not in address:
            self._pieces[words[0].start] = f"[{self._pieces[words[0].start]}"
            self._pieces[words[-1].end] += f"]({address})"

    def add_below(self, text: str) -> None:
        self._below.append(text)

    def add_beside(self, box: Box, text: str, *, label_follows: bool = False) -> bool:
        """Adds text next to its most likely label. Returns whether there is one."""
        line = self._words_between(max(box.bottom, box.top - 24), box.top)
        before = [word for word in line if word.box.left < box.left]
        after = [word for word in line if word.box.left >= box.left]
        left = max(before, key=lambda word: word.box.left, default=None)
        right = min(after, key=lambda word: word.box.left, default=None)
        to_left = box.left - left.box.right if left else math.inf
        if right and label_follows and right.box.left - box.right <= min(to_left + 8, 30):
            self._pieces[right.start] = f"{text} {self._pieces[right.start]}"
            return True
        above = [
            word
            for word in self._words_between(box.top, box.top + 16)
            if box.left - 6 <= word.box.left < box.right
        ]
        # A label above begins where the field does.
        if above and to_left > 40 and min(word.box.left for word in above) < box.left + 12:
            left = max(above, key=lambda word: (-round(word.middle / 4), word.box.left))
        if left:
            self._pieces[left.end] += f" {text}"
        return bool(left)

    def strike_out(self, line: Box) -> None:
        """Marks the characters that the line runs through, if it begins and ends with them."""
        places = [
            index
            for word in self._words_between(line.middle - 12, line.middle + 12)
            if abs(word.middle - line.middle) < word.box.height * 0.2
            if word.box.left < line.right and word.box.right > line.left
            for index in range(word.start, word.end + 1)
            if line.left < ((box := self._box(index)).left + box.right) / 2 < line.right
        ]
        is_sign = len(places) == 1 and not self._text[places[0]].isdigit()  # Such as ¬ or đ.
        if places and not is_sign and max(places) - min(places) < 3 * len(places):
            first, last = self._box(min(places)), self._box(max(places))
            if max(first.left - line.left, line.right - last.right) < first.height / 2:
                self._struck.update(range(min(places), max(places) + 1))

    def words_in(self, box: Box) -> str:
        return " ".join("".join(self._pieces[w.start : w.end + 1]) for w in self._words_in(box))

    def _words_in(self, box: Box) -> list[_Word]:
        found = (
            word
            for word in self._words_between(box.bottom, box.top)
            if box.left <= (word.box.left + word.box.right) / 2 <= box.right
        )
        return sorted(found, key=lambda word: word.start)

    def _runs(self) -> list[Run]:
        spans: list[tuple[int, int, Box]] = []
        for word in sorted(self._words, key=lambda word: word.start):
            start, box = word.start, word.box
            if spans:
                last = spans[-1][2]
                gap = max(box.left - last.right, last.left - box.right)
                if gap < GUTTER * last.height and abs(word.middle - last.middle) < last.height / 2:
                    start = spans.pop()[0]
                    box = Box(
                        min(last.left, box.left), last.bottom, max(last.right, box.right), last.top
                    )
            spans.append((start, word.end + 1, box))
        return [Run(start, end, box, self._text[start:end]) for start, end, box in spans]

    def _mark_headings(self, runs: list[Run]) -> None:
        sizes = [min(self._size(run.start), self._size(run.end - 1)) for run in runs]
        shares = Counter[float]()
        for run, size in zip(runs, sizes, strict=True):
            shares[size] += len(run.text)
        usual = max(shares, key=lambda size: shares[size], default=0)
        for run, size in zip(runs, sizes, strict=True):
            mark = next((mark for ratio, mark in _HEADINGS if size >= ratio * usual > 0), "")
            starts_line = not run.start or self._text[run.start - 1] == "\n"
            if mark and starts_line and len(run.text) <= 100:
                self._pieces[run.start] = mark + self._pieces[run.start]

    def _size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._characters, index, matrix := raw.FS_MATRIX())
        size: float = raw.FPDFText_GetFontSize(self._characters, index)
        return round(size * math.hypot(matrix.c, matrix.d), 1)

    def _words_between(self, bottom: float, top: float) -> list[_Word]:
        start = bisect_left(self._words, bottom, key=lambda word: word.middle)
        return self._words[start : bisect_right(self._words, top, key=lambda word: word.middle)]

    @cached_property
    def _words(self) -> list[_Word]:
        words = []
        for match in _WORD.finditer(self._text):
            first, last = self._box(match.start()), self._box(match.end() - 1)
            box = first._replace(
                left=min(first.left, last.left), right=max(first.right, last.right)
            )
            words.append(_Word(box.middle, box, match.start(), match.end() - 1))
        return sorted(words)

    def _box(self, index: int) -> Box:
        """A character's box, which is always as high as its font."""
        raw.FPDFText_GetLooseCharBox(self._characters, index, found := self._rectangle)
        return Box(found.left, found.bottom, found.right, found.top)

    def _mark_scripts(self) -> None:
        """Text set small and off the line, which would else run into what they follow."""
        text, done = self._text, 0
        for match in _SCRIPT_START.finditer(text):
            start = base = match.start()
            while base > max(0, start - 3) and text[base - 1].isspace():
                base -= 1
            if base <= done or not (position := self._position(base - 1, start)):
                continue
            done = match.end()
            while text[done : done + 1].strip() and self._is_level(start, done):
                done += 1
            # PDFium takes the change of height for a new line.
            self._pieces[base:start] = [""] * (start - base)
            self._pieces[start] = SCRIPTS[position] + self._pieces[start]
            self._pieces[done - 1] += END_SCRIPT
            if text.startswith("\r\n", done) and self._goes_on(base - 1, done + 2):
                gap = self._box(done + 2).left - self._box(done - 1).right
                self._pieces[done + 1] = " " * (gap > self._box(base - 1).height * 0.12)

    def _position(self, base_index: int, index: int) -> str | None:
        base, box = self._box(base_index), self._box(index)
        is_small = 0 < box.height < base.height * _SMALLER
        if not is_small or abs(box.left - base.right) > base.height * 0.2:
            return None
        if raw.FPDFText_GetCharAngle(self._characters, index) > 0.1:
            return None
        shift = (self._baseline(index) - self._baseline(base_index)) / base.height
        if not _SHIFT < abs(shift) < 0.7:
            return None
        return "superscript" if shift > 0 else "subscript"

    def _baseline(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._characters, index, x, y)
        return float(y.value)

    def _is_level(self, first: int, second: int) -> bool:
        return abs(self._baseline(first) - self._baseline(second)) < 0.3

    def _goes_on(self, before: int, after: int) -> bool:
        return after < len(self._text) and self._is_level(before, after)

    def _mark_unknown_characters(self) -> None:
        """A font that doesn't say which letters it draws gives control codes in their place."""
        for match in re.finditer(r"[\x01\x03-\x08\x0e-\x1f\ufffd]", self._text):
            self._pieces[match.start()] = self._pieces[match.start()].replace(match[0], "\ufffd")
        if "\ufffd" in self._pieces:
            self.add_below(not_read("unknown characters"))
