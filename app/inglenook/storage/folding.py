"""Folds text for searching: case, accents, and the ways to write Chinese."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u1ab0-\u1aff\u1dc0-\u1dff\ufe0f]")
# Letters that Unicode doesn't take apart, and the apostrophe that keyboards don't type.
_LOOK_ALIKES = {"ł": "l", "ø": "o", "đ": "d", "ı": "i", "’": "'"}
_CONTROLS = re.compile("[\0-\x1f\x7f]")
# What is a word by itself: any mark or symbol, and each character of the scripts that have no
# spaces between words (Thai, Lao, kana and the Han blocks).
# Wide ranges are slow to compile, so that waits for their first use.
_SINGLES = r"([^\w\s]|[_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af])"


def plain(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    for letter, typed in _LOOK_ALIKES.items():
        bare = bare.replace(letter, typed)
    return _CONTROLS.sub(" ", unicodedata.normalize("NFC", bare))


def simplified(text: str) -> str:
    return _converter("t2s")(text)


def fold(text: str) -> str:
    return " ".join(" ".join(re.split(_SINGLES, plain(text))).split())


def spellings_of(term: str) -> list[str]:
    """As typed, and in simplified and traditional characters."""
    if not any("\u3400" <= character <= "\u9fff" for character in term):
        return [term]
    mainland = _converter("tw2s")(term)
    traditional = (_converter(name)(mainland) for name in ("s2t", "s2tw", "s2hk"))
    return list(dict.fromkeys([term, simplified(term), mainland, *traditional]))


@cache
def _converter(name: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(name).convert
    return convert
