"""Reads a prompt into the cache, in batches."""

import time
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from threading import Event as Cancel

from inglenook.core.errors import CancelledError
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase, duration
from inglenook.engines.llama.checkpoints import borders_in
from inglenook.engines.llama.context import REPEATABLE_BATCH, Context

# The next key may still merge these into other tokens.
_UNSETTLED = 2
_BATCHES_TIMED, _WORTH_TELLING_S = 4, 3


def reading_progress(lately: Sequence[tuple[int, float]], total: int) -> Progress:
    """`lately` has the counts of tokens read, with their times. Reading only ever slows down."""
    (before, since), (done, now) = lately[0], lately[-1]
    label = Phrase("progress", "Reading the chat: {done:,} of {total:,} tokens")
    if (left := (total - done) * (now - since) / max(1, done - before)) >= _WORTH_TELLING_S:
        label = Phrase(
            "progress", "Reading the chat: {done:,} of {total:,} tokens  ·  at least {left} left"
        ).fill(left=duration(left))
    return Progress(label.fill(done=done, total=total), done / total)


class Reader:
    """Each method goes on from what the context holds, which must be a start of the prompt."""

    def __init__(self, context: Context, markers: Collection[int]) -> None:
        self._context = context
        self._markers = markers

    def read(
        self, prompt: list[int], cancel: Cancel, *, repeatable: bool = False
    ) -> Iterator[Progress]:
        context = self._context
        batch = context.repeatable_batch if repeatable else context.batch
        cached, lately = len(context.tokens), deque[tuple[int, float]](maxlen=_BATCHES_TIMED)
        total = len(prompt) - cached
        for at in self._batches(prompt, len(prompt), batch, cancel, repeatable):
            if total > REPEATABLE_BATCH:
                lately.append((at - cached, time.monotonic()))
                yield reading_progress(lately, total)

    def read_ahead(self, prompt: list[int], cancel: Cancel, *, repeatable: bool) -> None:
        """In small batches, since the one that real work breaks off is lost."""
        end, batch = len(prompt) - 1, self._context.repeatable_batch
        if (
            self._context.recurrent
        ):  # Going back costs it much, so it stops short of the question's end.
            end = max(borders_in(prompt, self._markers), default=0) - _UNSETTLED
        list(self._batches(prompt, end - end % batch * repeatable, batch, cancel, repeatable))

    def _batches(
        self, prompt: list[int], end: int, batch: int, cancel: Cancel, repeatable: bool
    ) -> Iterator[int]:
        context = self._context
        found = borders_in(prompt, self._markers) if context.recurrent else []
        borders = [border - border % batch * repeatable for border in found]
        while (at := len(context.tokens)) < end:
            if cancel.is_set():
                raise CancelledError
            yield at
            stop = min(at + batch, end, *(border for border in borders if border > at))
            context.read(prompt[at:stop], cancel, at_border=at in borders)
