"""Chooses where in the answer to insert a required phrase."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from inglenook.core.words import joins
from inglenook.engines.constraints.rules import Lexicon

# A phrase is inserted where its first token's logit is within a gap of the best one. The gap widens
# over `_WIDENING_TOKENS` tokens, and jumps whenever the model tries to end.
_FIRST_GAP, _WIDEST_GAP, _WIDENING_TOKENS, _TOKENS_FOR_AN_END = 2.5, 14.0, 120, 12
# An incomplete character may need this many more tokens.
_SLACK = 3


class Placer:
    def __init__(
        self, lexicon: Lexicon, phrases: Sequence[str], stops: Sequence[str], limit: int
    ) -> None:
        self._lexicon, self._stops = lexicon, stops
        self._bare = {phrase: lexicon.encode(phrase) for phrase in phrases}
        self._spaced = {phrase: lexicon.encode(f" {phrase}") for phrase in phrases}
        self._quoted = {p: [lexicon.encode(f'{gap}"{p}') for gap in (" ", "")] for p in phrases}
        self._span = max(1, min(_WIDENING_TOKENS, (limit - self.room_for(phrases)) * 2 // 3))
        self._waited = 0

    def room_for(self, phrases: Sequence[str]) -> int:
        return sum(len(self._spaced[phrase]) for phrase in phrases) + _SLACK

    def tokens_for(self, phrase: str, before: str) -> list[int]:
        """The phrase's tokens, after a space unless that looks wrong or makes a stop string."""
        earlier = next(filter(before.endswith, self._bare), "")
        if any(stop in f"{earlier} {phrase}" for stop in self._stops):
            return self._bare[phrase]
        last = before[-1:]
        opens = not last.strip() or last in "([{“‘" or before.endswith(' "') or before == '"'
        is_wide = ord(last or " ") > 0x2FFF
        return (self._spaced if joins(phrase[0]) and not (opens or is_wide) else self._bare)[phrase]

    def every_spelling(self, phrase: str, before: str) -> list[list[int]]:
        """Also with a quote, since one token may open and close a grammar's only string."""
        return [self.tokens_for(phrase, before), *self._quoted[phrase]]

    def note_attempt_to_end(self) -> None:
        self._waited += _TOKENS_FOR_AN_END

    def choose(
        self,
        missing: Sequence[str],
        before: str,
        logits: NDArray[np.float32],
        fits: Callable[[list[int]], bool],
        *,
        now: bool,
    ) -> list[int]:
        """The tokens of the phrase to insert here, if any."""
        self._waited += 1
        spellings = sorted(
            (self.tokens_for(p, before) for p in missing), key=lambda t: -logits[t[0]]
        )
        spellings += [tokens for phrase in missing for tokens in self._quoted[phrase] if now]
        best = int(logits.argmax())
        share = self._waited / self._span
        gap = _FIRST_GAP + (_WIDEST_GAP - _FIRST_GAP) * share if share < 2 else math.inf
        goes_on = self._lexicon.bytes_of(best).decode(errors="ignore")[:1]
        in_a_word = bool(before and goes_on) and joins(before[-1]) and joins(goes_on)
        for tokens in spellings:
            natural = not in_a_word and logits[best] - logits[tokens[0]] <= gap
            if (now or natural) and logits[tokens[0]] > -math.inf and fits(tokens):
                self._waited //= 2
                return tokens
        return []
