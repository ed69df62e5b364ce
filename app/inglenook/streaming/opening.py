"""Drops the whitespace that a prompt format puts before an answer."""

import re
from collections.abc import Iterable, Iterator

from inglenook.core.events import Piece

# Blank lines, or SentencePiece's one space. Longer indentation belongs to the answer.
_PADDING = re.compile(r"\A(?:\s*\n| (?=\S))")


def trim_opening(pieces: Iterable[Piece]) -> Iterator[Piece]:
    rest = iter(pieces)
    text = ""
    tokens: list[int] = []
    for piece in rest:
        text += piece.text
        tokens += piece.tokens
        if piece.text.strip():
            break
    if text or tokens:
        yield Piece(_PADDING.sub("", text), tuple(tokens))
    yield from rest
