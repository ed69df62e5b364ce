"""Finds the tail of a text that might grow into one of some strings."""

from collections.abc import Iterable


class Beginnings:
    def __init__(self, strings: Iterable[str]) -> None:
        self._beginnings = {whole[:end] for whole in strings for end in range(1, len(whole))}
        self._longest = max(map(len, self._beginnings), default=0)

    def safe_length(self, text: str) -> int:
        """How much of `text` can't be the beginning of one of the strings."""
        starts = range(max(0, len(text) - self._longest), len(text))
        return next((at for at in starts if text[at:] in self._beginnings), len(text))
