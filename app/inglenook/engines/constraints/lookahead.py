"""Finds out, without the model, whether an answer has entered a dead end.

Each grammar allows only what it can finish, but knows nothing of the other constraints. With `cat`
avoided, `the big cat|one dog` must not begin with `the`, since shown text can't be taken back.
"""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from inglenook.engines.constraints.matchers import has_no_way_on
from inglenook.engines.constraints.phrase_state import PhraseState
from inglenook.engines.constraints.rules import Constraints

# A path counts as viable if it reaches a place with this many allowed tokens, or passes this many
# choices.
_FREE_CHOICE, _MAX_CHOICES = 400, 20
# Tokens tried in one search, and in vain for one answer. A thousand take about 0.2 s.
_MAX_TRIES, _MAX_WASTED = 5000, 50_000


@dataclass
class _Visit:
    state: PhraseState
    text: bytes
    choices: int
    untried: Iterator[int]


class Lookahead:
    """The constraints' matchers must be at the position of `state`, and are left there."""

    def __init__(self, constraints: Constraints, end_tokens: Collection[int]) -> None:
        self._constraints, self._matchers = constraints, constraints.matchers
        self._never = {
            *end_tokens,
            *(t for t, bias in constraints.biases.items() if bias == -np.inf),
        }
        self._way = deque[int]()  # The tokens of the last viable path found.
        self._wasted = 0
        self._overlap = constraints.overlap
        self._fed = 0

    def go_back(self, written: int) -> None:
        """Backtracks to where the answer had this many tokens."""
        self._way.clear()
        if self._overlap and self._fed > written:
            self._overlap.rollback(self._fed - written)
            self._fed = written

    def can_start(self, state: PhraseState) -> bool:
        if self._overlap:
            self._overlap.compute_bitmask()
            if has_no_way_on(self._overlap):
                return False
        return self._search(state)

    def can_go_on(self, state: PhraseState) -> bool:
        """Whether the answer can still be completed after one more token."""
        if self._overlap:
            if not self._overlap.validate_tokens([state.token]) and not self._overlap.is_error():
                return False
            self._overlap.consume_token(state.token)
            self._fed += 1
        if self._way and self._way.popleft() == state.token:
            return True
        return self._wasted > _MAX_WASTED or self._search(state)

    def dead_end_tokens(self) -> list[int]:
        """Tokens known to lead to a dead end here, which saves trying them one by one."""
        if not self._overlap:
            return []
        bits = np.frombuffer(self._overlap.compute_bitmask(), np.uint8)
        if self._overlap.is_error():
            return []
        allowed = self._matchers.allowed()
        dead_ends = allowed > np.unpackbits(bits, count=len(allowed), bitorder="little")
        return [int(token) for token in np.flatnonzero(dead_ends)]

    def _search(self, start: PhraseState) -> bool:
        """Searches depth first for a viable path. Running out of tries counts as success."""
        self._way.clear()
        if (options := self._options(start)) is None:
            return True
        path, seen = [_Visit(start, b"", 0, iter(options))], set[bytes]()
        while path and len(seen) < _MAX_TRIES and (here := path[-1]).choices < _MAX_CHOICES:
            if (token := next(here.untried, None)) is None:
                path.pop()
                self._matchers.roll_back(1 if path else 0)
                continue
            if (text := here.text + self._constraints.lexicon.bytes_of(token)) in seen:
                continue
            seen.add(text)
            if (state := here.state.after(self._constraints, token, 0)).avoided:
                continue
            self._matchers.consume(token)
            options = self._options(state)
            choices = here.choices + (len(options or ()) > 1)
            path.append(_Visit(state, text, choices, iter(options or ())))
            if options is None:
                break
        self._way.extend(visit.state.token for visit in path[1:])
        self._matchers.roll_back(len(self._way))
        self._wasted += len(seen) - len(self._way)
        return bool(path)

    def _options(self, state: PhraseState) -> list[int] | None:
        """The tokens to try, longest first to reach an end soonest. None if the path is viable."""
        constraints = self._constraints
        is_due = constraints.is_structured and state.missing
        if self._matchers.may_end() and not is_due and not state.avoided_at_end(constraints):
            return None
        if np.count_nonzero(allowed := self._matchers.allowed()) > _FREE_CHOICE:
            return None
        tokens = set(np.flatnonzero(allowed).tolist()) - self._never
        return sorted(tokens, key=lambda token: -len(constraints.lexicon.bytes_of(token)))
