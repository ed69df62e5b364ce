"""Turns passages and questions into the terms of the word index."""

import re
import unicodedata
from functools import cache

from inglenook.storage.folding import plain, simplified

# Thai and Lao, kana, Chinese characters, and Korean, whose words carry their particles.
_UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]+"
_CAMEL_HUMP = re.compile(r"[A-Z](?<=[a-z][A-Z])[a-z]+")
_ASCII_WORD = re.compile(r"[a-z0-9\x80-\U0010ffff]+")
# With these, every question would match something.
_COMMON = (
    "a about also am an and any anything are as at be been but by can could d describe did do "
    "document documents does explain file files for from give had has have he hello her hi him his "
    "how i if in into is it its kindly know like ll m many me more much my of on or our please re "
    "s say says she should so some t tell text than thank thanks that the their them then there "
    "these they this those to us ve want was we were what when where which who whom whose why will "
    "with would you your"
)
_COMMON_CHINESE = (
    "为什么|什么|怎么样|怎么|怎样|哪里|哪些|哪个|多少|如何|这个|那个|文件|文档|请问|告诉我|谢谢|你好|"
    "[的了是吗呢吧在请谁哪]"
)
_EMPTY_WORDS = frozenset(_COMMON.split())
# A lone character says less than a pair, but it finds words of one character.
_CHARACTER_WEIGHT = 0.5


class _Separators(dict[int, int]):
    """A table for `str.translate` that makes a space of whatever is no part of a word."""

    def __missing__(self, code: int) -> int:
        self[code] = code if unicodedata.category(chr(code))[0] in "LNM" else ord(" ")
        return self[code]


_SEPARATORS = _Separators()


def index_terms(text: str) -> str:
    """For FTS5's `ascii` tokenizer. Scripts without spaces become characters and their pairs."""
    text = " ".join([text, *_CAMEL_HUMP.findall(text)])
    if text.isascii():
        return text
    return _unspaced().sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", _folded(text))


def query_terms(text: str) -> dict[str, float]:
    """Each with its weight."""
    folded = re.sub(_COMMON_CHINESE, " ", _folded(text))
    runs = _unspaced().findall(folded)
    words = _ASCII_WORD.findall(_unspaced().sub(" ", folded))
    terms = {character: _CHARACTER_WEIGHT for run in runs for character in run}
    terms |= dict.fromkeys((pair for run in runs for pair in _pairs(run) or [run]), 1)
    return terms | dict.fromkeys((word for word in words if word not in _EMPTY_WORDS), 1)


def is_unspaced(text: str) -> bool:
    """Whether it has any script that is indexed by pairs of characters."""
    return bool(_unspaced().search(text))


def _folded(text: str) -> str:
    folded = plain(text).translate(_SEPARATORS)
    return simplified(folded) if is_unspaced(folded) else folded


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


@cache
def _unspaced() -> re.Pattern[str]:
    return re.compile(_UNSPACED)
