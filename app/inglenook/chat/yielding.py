"""Long work that makes way for every other job, and then goes on from its last word."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from threading import Event as Cancel

from inglenook.chat.continuation import Continuation
from inglenook.chat.scheduler import Scheduler
from inglenook.core.events import Event, Finish, OneOf, Piece
from inglenook.core.messages import Request
from inglenook.engines.abilities import honours
from inglenook.engines.opening import Load
from inglenook.streaming.holding import Beginnings


class EitherCancel(Cancel):
    """Set by itself or by `outer`. Setting it leaves `outer` alone."""

    def __init__(self, outer: Cancel) -> None:
        super().__init__()
        self._outer = outer

    def is_set(self) -> bool:
        return super().is_set() or self._outer.is_set()


def _without_loose_ends(events: Iterable[Event], requests: Sequence[Request]) -> Iterator[Event]:
    """A cancelled answer flushes half a character or the start of a stop string. Not here."""
    loose = [Beginnings([*request.settings["stop"], "\ufffd\ufffd"]) for request in requests]
    held: dict[int, OneOf] = {}
    for event in events:
        if isinstance(event, OneOf):
            earlier, inner = held.pop(event.index, None), event.event
            if earlier and not (isinstance(inner, Finish) and inner.reason == "cancelled"):
                yield earlier
            if isinstance(inner, Piece) and loose[event.index].safe_length(inner.text) < len(
                inner.text
            ):
                held[event.index] = event
                continue
        yield event


def generate_yielding(
    scheduler: Scheduler, load: Load, requests: Sequence[Request], cancel: Cancel
) -> Generator[Event, None, None]:
    """As the scheduler's `generate_many`."""
    unfinished = dict(enumerate(map(Continuation, requests)))
    while indices := list(unfinished):
        tries = [unfinished[index].next_try() for index in indices]
        job = scheduler.generate_many(
            load, tries, EitherCancel(cancel), background=honours(load.engine, "continue")
        )
        with closing(job) as events:
            for event in _without_loose_ends(events, tries):
                if not isinstance(event, OneOf):
                    yield event
                elif unfinished[index := indices[event.index]].take(event.event):
                    yield OneOf(index, event.event)
                elif isinstance(event.event, Finish) and (
                    event.event.reason != "cancelled" or cancel.is_set()
                ):
                    yield OneOf(index, unfinished.pop(index).finish)
