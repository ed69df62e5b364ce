"""The state of an answer, after each token, regarding the phrases to avoid and to include."""

import codecs
from dataclasses import dataclass

from inglenook.engines.constraints.avoiding import Watch
from inglenook.engines.constraints.rules import Constraints

_TAIL = 520  # Longer than any phrase to include, and any stop string.


@dataclass(frozen=True)
class PhraseState:
    """A place is a token's index. An offset counts the characters after the assistant prefill."""

    token: int
    missing: tuple[str, ...]
    watch: Watch
    tail: str
    end_offset: int = 0
    included_up_to: int = 0
    # The bytes of an incomplete character, and the place where it began.
    unfinished: bytes = b""
    unfinished_from: int = 0
    was_forced: bool = False
    # Why the token is rejected: the first and last place of an avoided phrase, or the offset of a
    # stop string that would cut off a required phrase.
    avoided: tuple[int, int] | None = None
    early_stop: int | None = None

    @classmethod
    def at_start(cls, constraints: Constraints, prefill: str) -> "PhraseState":
        missing = tuple(phrase for phrase in constraints.included if phrase not in prefill)
        return cls(-1, missing, constraints.avoided.watch_after(prefill[-_TAIL:]), prefill[-_TAIL:])

    def after(
        self, constraints: Constraints, token: int, place: int, forced: bool = False
    ) -> "PhraseState":
        data = self.unfinished + constraints.lexicon.bytes_of(token)
        text, used = codecs.utf_8_decode(data, "replace", False)
        began = self.unfinished_from if self.unfinished else place
        fed = constraints.avoided.feed(self.watch, text, began, place)
        tail, origin = self.tail + text, self.end_offset - len(self.tail)
        stop = self._first_stop(constraints, tail) if constraints.included else None
        ends = {p: at + len(p) for p in self.missing if (at := tail.find(p, 0, stop)) >= 0}
        missing = tuple(phrase for phrase in self.missing if phrase not in ends)
        up_to = max([self.included_up_to, *(origin + end for end in ends.values())])
        return PhraseState(
            token,
            missing,
            fed if isinstance(fed, Watch) else self.watch,
            tail[-_TAIL:],
            origin + len(tail),
            up_to,
            data[used:],
            place if text else began,
            forced,
            None if isinstance(fed, Watch) else fed,
            origin + stop if stop is not None and (missing or origin + stop < up_to) else None,
        )

    def avoided_at_end(self, constraints: Constraints) -> tuple[int, int] | None:
        """An avoided phrase that ending the answer here would complete as a word."""
        fed = constraints.avoided.feed(self.watch, " ", 0, 0)
        return None if isinstance(fed, Watch) else fed

    def _first_stop(self, constraints: Constraints, tail: str) -> int | None:
        """Where in `tail` the stop string begins that the latest token completes first."""
        found = []
        for stop in constraints.stops:
            earliest = len(self.tail) - min(len(stop) - 1, self.end_offset, len(self.tail))
            if (at := tail.find(stop, earliest)) >= 0:
                found.append((at + len(stop), at))
        return min(found)[1] if found else None
