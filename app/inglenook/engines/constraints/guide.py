"""Enforces one answer's constraints: masks each token's logits, and says when to backtrack."""

import math
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from inglenook.core.errors import ConstraintError
from inglenook.core.phrases import Phrase
from inglenook.engines.constraints.including import Placer
from inglenook.engines.constraints.lookahead import Lookahead
from inglenook.engines.constraints.matchers import IMPOSSIBLE
from inglenook.engines.constraints.phrase_state import PhraseState
from inglenook.engines.constraints.rules import Constraints
from inglenook.streaming.reasoning import Splitter
from inglenook.streaming.stage import Beginnings

Logits = NDArray[np.float32]
_STUCK = Phrase(
    "errors",
    "The answer can't go on in a way that meets all of the steering. Loosen it, and try again.",
)


class Guide:
    """A place is a token's index in the answer. Reasoning is not constrained."""

    def __init__(
        self,
        constraints: Constraints,
        end_tokens: Collection[int],
        limit: int,
        answer_prefix: str,
        prefill: str,
    ) -> None:
        self._constraints, self._lexicon = constraints, constraints.lexicon
        self._end_tokens, self._limit = sorted(end_tokens), limit
        self._matchers, self._lookahead = constraints.matchers, Lookahead(constraints, end_tokens)
        self._stop_beginnings = Beginnings(constraints.stops if constraints.included else ())
        self._placer = Placer(constraints.lexicon, constraints.included, constraints.stops, limit)
        splitter = Splitter((), self._lexicon.thought_formats)
        list(splitter.feed(answer_prefix, last=True))
        self._splitter = None if prefill or constraints.binds_thinking else splitter
        self._before_answer = self._released = 0
        # The place of the line breaks between the reasoning and the answer.
        self.padding_at: int | None = None
        self._states = [PhraseState.at_start(constraints, prefill)]
        self._banned = defaultdict[int, set[int]](set)
        self._forced = deque[int]()
        # Under a grammar: the latest place at which a missing phrase could have been inserted.
        self._last_chance: int | None = None
        self._inserts_at: int | None = None
        if self._matchers and not self._lookahead.can_start(self._states[0]):
            raise ConstraintError(IMPOSSIBLE)

    @property
    def place(self) -> int:
        return self._before_answer + len(self._states) - 1

    @property
    def _floor(self) -> int:
        return max(self._released, self._before_answer)

    def settled(self) -> int:
        """How many tokens can no longer be removed by backtracking."""
        state = self._states[-1]
        unfinished = state.unfinished_from if state.unfinished else None
        unsafe = len(state.tail) - self._stop_beginnings.safe_length(state.tail)
        stop = self._place_of(state.end_offset - unsafe) if unsafe and state.missing else None
        holds = state.watch.held_from, unfinished, stop, self._last_chance
        hold = min([self.place, *(hold for hold in holds if hold is not None)])
        # Backtracking there would revive any partial match that was open there.
        while (
            hold > self._floor
            and (earlier := self._state_after(hold - 1).watch.held_from) is not None
            and hold < self.place
        ):
            hold = earlier
        self._released = max(self._released, hold)
        return self._released

    def shape(self, logits: Logits) -> int | None:
        """Masks the logits. Returns a place to backtrack to if no token is allowed here."""
        state, thinking = self._states[-1], self._splitter and not self._splitter.may_be_answering
        wants_to_end = bool(state.missing) and int(logits.argmax()) in self._end_tokens
        if thinking:
            closing = self._lexicon.thought_closing
            room = self._limit - self.place - len(closing) - 1
            is_late = wants_to_end or room <= self._placer.room_for(state.missing)
            if state.missing and is_late and not self._forced:
                self._forced.extend(closing)
            if self._constraints.is_structured or state.missing:
                logits[self._end_tokens] = -math.inf
        else:
            for token, bias in self._constraints.biases.items():
                logits[token] += bias
            self._restrict(logits)
            logits[list(self._banned.get(self.place, ()))] = -math.inf
            if state.missing and (back := self._insert_phrase(logits, wants_to_end)) is not None:
                return self._go_back(back)
        if self._forced:
            logits.fill(-math.inf)
            logits[self._forced[0]] = 0
        elif logits.max() == -math.inf:
            return self._ban(self.place - 1)
        return None

    def accept(self, token: int) -> int | None:
        """Returns a place to backtrack to if this token, or an earlier one, breaks a constraint."""
        was_forced = bool(self._forced) and self._forced.popleft() == token
        data = self._lexicon.bytes_of(token)
        if self._splitter and self._comes_before_the_answer(token, data):
            self._before_answer += 1
            return None
        self._matchers.consume(token)
        before, place = self._states[-1], self.place
        self._states.append(state := before.after(self._constraints, token, place, was_forced))
        if state.missing != before.missing:
            self._last_chance = None
        if state.avoided:
            return self._undo_match(*state.avoided)
        if state.early_stop is not None:
            return self._undo_stop(state.early_stop, all_included=not before.missing)
        if self._constraints.can_dead_end and not self._lookahead.can_go_on(state):
            return self._leave_dead_end()
        return self._check_end() if self.place == self._limit else None

    def end(self) -> int | None:
        """The model ends its turn. Returns a place to backtrack to if the answer can't end here."""
        if (back := self._check_end()) is None:
            self._constraints.check_finished()
        return back

    def _check_end(self) -> int | None:
        if match := self._states[-1].avoided_at_end(self._constraints):
            return self._undo_match(*match)
        if self._states[-1].missing:
            raise ConstraintError(_STUCK)
        return None

    def _comes_before_the_answer(self, token: int, data: bytes) -> bool:
        """Blanks and the start of a marker count as the answer, until reasoning follows."""
        assert self._splitter
        splitter, text = self._splitter, data.decode(errors="replace")
        if splitter.has_reasoned and splitter.may_be_answering:
            if self.padding_at is None and text and not text.strip("\n"):
                self.padding_at = self.place
                return True
            self._splitter = None
            return False
        list(splitter.feed(text))
        if splitter.has_reasoned:
            self._matchers.roll_back(len(self._states) - 1)
            self._lookahead.go_back(0)
            self._before_answer, self._last_chance = self.place, None
            del self._states[1:]
        elif not splitter.is_at_start:
            self._splitter = None
        return splitter.has_reasoned

    def _restrict(self, logits: Logits) -> None:
        if not self._matchers:
            return
        free = self._end_tokens if self._matchers.may_end() else []
        if self._splitter and self._splitter.is_at_start and not self._states[-1].tail.strip():
            free = [*free, *self._lexicon.thought_openers]
        elif self._splitter and self._splitter.has_reasoned and self.padding_at is None:
            free = [*free, *self._lexicon.encode("\n")[:1], *self._lexicon.encode("\n\n")[:1]]
        kept = logits[free]
        np.copyto(logits, -math.inf, where=~self._matchers.allowed())
        logits[self._end_tokens] = -math.inf
        logits[free] = kept

    def _insert_phrase(self, logits: Logits, wants_to_end: bool) -> int | None:
        state, placer = self._states[-1], self._placer
        logits[self._end_tokens] = -math.inf
        if wants_to_end:
            placer.note_attempt_to_end()
        if self._forced or state.unfinished:
            return None
        fits = self._matchers.allow
        is_late = self._limit - self.place <= placer.room_for(state.missing)
        if not is_late and self._splitter and int(logits.argmax()) in self._lexicon.thought_openers:
            return None
        now = is_late or self._inserts_at == self.place
        self._forced.extend(placer.choose(state.missing, state.tail, logits, fits, now=now))
        if self._forced or not self._constraints.is_structured:
            return None
        spellings = (each for p in state.missing for each in placer.every_spelling(p, state.tail))
        if not now and any(map(fits, spellings)):
            self._last_chance = self.place
        elif self._last_chance is not None and (is_late or logits.max() == -math.inf):
            self._inserts_at, self._last_chance = self._last_chance, None
            return self._inserts_at
        return None

    def _undo_match(self, first: int, last: int) -> int:
        """Backtracks to an avoided phrase's start, unless that may be the only way forward."""
        is_needed = (
            first < self._floor
            or self._constraints.is_structured
            or self._state_after(first).was_forced
        )
        return self._ban(last if is_needed else first)

    def _undo_stop(self, offset: int, *, all_included: bool) -> int:
        last = self.place - 1
        if not all_included:
            self._placer.note_attempt_to_end()
            return self._undo_match(self._place_of(offset), last)
        # The stop string begins inside the last required phrase and would cut it, so end after the
        # phrase.
        self._ban(last)
        self._forced.extend(self._end_tokens[:1] if self._matchers.may_end() else ())
        return last

    def _leave_dead_end(self) -> int:
        if self._states[-1].missing and self._last_chance is not None:
            self._inserts_at, self._last_chance = self._last_chance, None
            return self._go_back(self._inserts_at)
        place = self._ban(self.place - 1)
        self._banned[place].update(self._lookahead.dead_end_tokens())
        return place

    def _place_of(self, offset: int) -> int:
        """The place of the token that holds this character."""
        after = bisect_right(self._states, offset, lo=1, key=lambda state: state.end_offset)
        return self._before_answer + after - 1

    def _state_after(self, place: int) -> PhraseState:
        return self._states[place - self._before_answer + 1]

    def _ban(self, place: int) -> int:
        if place < self._floor:
            raise ConstraintError(_STUCK)
        self._banned[place].add(self._state_after(place).token)
        return self._go_back(place)

    def _go_back(self, place: int) -> int:
        self._matchers.roll_back(self.place - place)
        self._lookahead.go_back(place - self._before_answer)
        del self._states[place - self._before_answer + 1 :]
        for later in [other for other in self._banned if other > place]:
            del self._banned[later]
        if self._last_chance is not None and self._last_chance > place:
            self._last_chance = None
        self._forced.clear()
        return place
