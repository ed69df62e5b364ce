"""Drops the whitespace that a prompt format puts before an answer, and before its reasoning."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from inglenook.core.events import Piece

# Blank lines, or SentencePiece's one space. Longer indentation belongs to the answer.
_PADDING = re.compile(r"\A(?:\s*\n| (?=\S))")


def trim_opening(pieces: Iterable[Piece], begun: Collection[bool] = ()) -> Iterator[Piece]:
    """`begun` holds the values of `Piece.reasoning` for parts that are being continued."""
    started = set(begun)
    for reasoning, run in groupby(pieces, key=lambda piece: piece.reasoning):
        text = ""
        tokens: tuple[int, ...] = ()
        for piece in run:
            if reasoning in started:
                yield piece
                continue
            text += piece.text
            tokens += piece.tokens
            if piece.text.strip():
                started.add(reasoning)
                yield Piece(_PADDING.sub("", text), tokens, reasoning)
        if tokens and reasoning not in started:
            yield Piece("", tokens, reasoning)
