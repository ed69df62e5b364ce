"""Ends an answer at a stop string, wherever the token borders fall."""

from collections.abc import Iterable, Iterator, Sequence

from inglenook.core.events import Piece


class StopStrings:
    """A streaming stage. The string that is completed first wins, and is not emitted."""

    def __init__(self, stops: Sequence[str]) -> None:
        self._stops = stops
        self._beginnings = {stop[:end] for stop in stops for end in range(1, len(stop))}
        self._longest = max(map(len, stops), default=0)
        self.found = False

    def apply(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        held = ""
        tokens: tuple[int, ...] = ()
        for piece in pieces:
            held += piece.text
            tokens += piece.tokens
            matches = [(at + len(stop), at) for stop in self._stops if (at := held.find(stop)) >= 0]
            if matches:
                self.found = True
                held = held[: min(matches)[1]]
                break
            if ready := self._safe_length(held):
                yield Piece(held[:ready], tokens)
                held, tokens = held[ready:], ()
        if held or tokens:
            yield Piece(held, tokens)

    def _safe_length(self, text: str) -> int:
        """How much of `text` can't be the beginning of a stop string."""
        starts = range(max(0, len(text) - self._longest), len(text))
        return next((at for at in starts if text[at:] in self._beginnings), len(text))
