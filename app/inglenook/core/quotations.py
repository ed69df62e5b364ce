"""Finds an answer's quotations and citation marks, and checks the quotations against passages."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from inglenook.core.messages import Citation

QUOTATION_MARKS = {'"': '"', "“": "”", "「": "」", "『": "』", "«": "»", "„": "“", "＂": "＂"}
CITATION_MARK = re.compile(r"[\[【]\^?([0-9]{1,4}(?: *[,，、] *[0-9]{1,4})*)[\]】]")
_QUOTATION = re.compile(
    "|".join(
        # After a digit, a straight mark means inches.
        "(?<![0-9])" * (opening == '"') + f"{opening}([^{opening}{closing}]*){closing}"
        for opening, closing in QUOTATION_MARKS.items()
    )
    # Single marks are apostrophes too, so they count only around three words or more.
    + r"|(?:‘|(?<!\S)')(?=[^\W\d])(?=(?:\S*[^\s'’] ){2})((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)"
)
_FENCED = re.compile(r"^ *```.*?(?:^ *```|\Z)", re.MULTILINE | re.DOTALL)
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_OMISSION = re.compile(r"\[?(?:\.{3}|…+)\]?")
# In Latin, Greek and Cyrillic letters. Elsewhere a quotation may begin at any character.
WORD = re.compile("[0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0386-\u052f\u1e00-\u1fbc]+")
_TOKEN = re.compile(rf"{WORD.pattern}|[^\s*_`\\]")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SAME = str.maketrans({**dict.fromkeys('"“”‘’「」『』«»„', "'"), **dict.fromkeys("‐‑–—", "-")})
# Writers move these into a quotation's marks, to suit their own sentence.
_LOOSE_ENDS = " .,;:!?。，；：！？、"

Span = tuple[int, int]


def numbers_in(mark: re.Match[str]) -> list[int]:
    return list(map(int, re.findall("[0-9]+", mark[1])))


def quotation_spans(paragraph: str, code: Sequence[Span], *, is_quoted: bool) -> list[Span]:
    """Without their marks. A block quote (`is_quoted`) with no marks in it is one quotation."""
    text = paragraph
    for start, end in code:
        text = f"{text[:start]}{' ' * (end - start)}{text[end:]}"
    spans = [found.span(found.lastindex or 0) for found in _QUOTATION.finditer(text)]
    if is_quoted and not spans and not text.lstrip().startswith(("—", "--")):  # Not who said it.
        spans = [(0, len(CITATION_MARK.sub(lambda m: " " * len(m[0]), paragraph).rstrip(" .。")))]
    return [(start, end) for start, end in spans if any(map(str.isalnum, paragraph[start:end]))]


def _paragraphs(markdown: str) -> Iterator[tuple[str, list[Span], bool]]:
    for paragraph in re.split(r"\n[ >]*\n|\n(?= *[-*] )", _FENCED.sub("\n", markdown)):
        first = re.search("(?m)^ *>", paragraph)
        at = first.start() if first else len(paragraph)
        for text, is_quoted in (paragraph[:at], False), (paragraph[at:], True):
            bare = re.sub("(?m)^[ >]+", "", text) if is_quoted else text
            yield bare, [found.span() for found in _INLINE_CODE.finditer(bare)], is_quoted


def quotations_in(markdown: str) -> list[str]:
    return [
        text[start:end]
        for text, code, is_quoted in _paragraphs(markdown)
        for start, end in quotation_spans(text, code, is_quoted=is_quoted)
    ]


def cited_in(markdown: str) -> set[int]:
    prose = _INLINE_CODE.sub("", _FENCED.sub("", markdown))
    return {number for mark in CITATION_MARK.finditer(prose) for number in numbers_in(mark)}


def ends_in_code(markdown: str) -> bool:
    is_fenced = len(re.findall("(?m)^ *```", markdown)) % 2
    return bool(is_fenced or markdown.rpartition("\n")[2].count("`") % 2)


class QuotationChecker:
    """Whole words must match. Case, spacing, emphasis and the style of punctuation needn't."""

    def __init__(self, passages: Sequence[Citation]) -> None:
        self._passages = passages

    @cached_property
    def _texts(self) -> list[str]:
        return [_comparable(passage.text) for passage in self._passages]

    def source_of(self, quotation: str) -> Citation | None:
        """The pieces between ellipses must stand in one passage, in their order."""
        pieces, texts = _pieces(quotation), zip(self._passages, self._texts, strict=True)
        return next((passage for passage, text in texts if _span_of(pieces, text)), None)


def place_in(passage: str, quotation: str) -> Span | None:
    """Where the quotation stands in the passage as that is written."""
    text, tokens, borders = _tokenised(passage)
    if not (span := _span_of(_pieces(quotation), text)):
        return None
    first, last = bisect_right(borders, span[0]) - 1, bisect_left(borders, span[1]) - 1
    return (tokens[first].start(), tokens[last].end()) if first <= last < len(tokens) else None


@lru_cache(maxsize=32)  # An answer may quote the same passages hundreds of times.
def _tokenised(passage: str) -> tuple[str, list[re.Match[str]], list[int]]:
    """Its comparable text, its tokens, and their borders in that text."""
    tokens = list(_TOKEN.finditer(passage)) if _composed(passage) == passage else []
    borders = list(accumulate((len(_comparable(token[0])) - 1 for token in tokens), initial=0))
    return _comparable(passage), tokens, borders


def _pieces(quotation: str) -> list[str]:
    pieces = (_comparable(piece.strip(_LOOSE_ENDS)) for piece in _OMISSION.split(quotation))
    return list(filter(str.strip, pieces))


def _span_of(pieces: Sequence[str], text: str) -> Span | None:
    """From the space before the first piece to the space after the last."""
    end = 0
    for piece in pieces:
        if (start := text.find(piece, end)) < 0:
            return None
        end = start + len(piece) - 1
    return text.find(pieces[0]) if pieces else 0, end


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_LIGATURES)


def _comparable(text: str) -> str:
    words = unicodedata.normalize("NFKC", " ".join(_TOKEN.findall(_composed(text))))
    return f" {words.casefold().translate(_SAME)} "
