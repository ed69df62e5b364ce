"""Continues an answer that fills the context, after dropping older turns to make room."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from inglenook.core.errors import TooLongError
from inglenook.core.events import Event, Finish, Started
from inglenook.core.jobs import Job, Stream
from inglenook.core.messages import Request, ToolCall
from inglenook.prompts.truncation import SMALLEST_ANSWER
from inglenook.runtime.continuation import Continuation, generate_in_tries


def generate_making_room(generate: Callable[[Job], Stream], job: Job) -> Stream:
    """An answer gets another Started event each time that more of the chat is dropped for it."""
    return generate_in_tries(generate, job, [_MakingRoom(request) for request in job.requests])


class _MakingRoom(Continuation):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._started: Started | None = None
        self._out_of_room: Finish | None = None
        self._length_before = 0

    def next_try(self) -> Request:
        held_tokens, self._length_before = self._held_tokens, self._length
        request = super().next_try()
        if not self._out_of_room:
            return request
        return replace(
            request,
            # An answer never pushes out the latest files, since it is most likely about them.
            needed_files=max(self._files_seen(), default=None),
            # The text that was held back will be generated again, and needs more room this time.
            answer_tokens=held_tokens + SMALLEST_ANSWER,
        )

    @property
    def _length(self) -> int:
        return sum(
            len(p.arguments if isinstance(p, ToolCall) else p.text) for p in self._answer.parts
        )

    @property
    def _held_tokens(self) -> int:
        return sum(len(delta.tokens) for delta in self._held)

    def _start(self, started: Started) -> Iterator[Started]:
        earlier = self._started
        self._started = replace(
            started,
            seed=(earlier or started).seed,
            prompt_tokens=started.prompt_tokens - len(self._answer.tokens),
        )
        if not earlier or _cut_of(earlier) != _cut_of(started):
            yield self._started

    def _finish(self, finish: Finish) -> Iterator[Event]:
        if self._out_of_room and isinstance(finish.error, TooLongError):
            finish = self._out_of_room
        elif self._out_of_room and self._started:
            usage = self._out_of_room.usage
            finish = replace(
                finish,
                usage=replace(
                    usage,
                    prompt_tokens=self._started.prompt_tokens,
                    cached_tokens=min(usage.cached_tokens, finish.usage.cached_tokens),
                    output_tokens=len(self._answer.tokens) + self._held_tokens,
                    guessed_tokens=usage.guessed_tokens + finish.usage.guessed_tokens,
                ),
            )
        if self._can_go_on(finish):
            self._out_of_room = finish
        else:
            yield from self._release()
            yield finish

    def _can_go_on(self, finish: Finish) -> bool:
        started, request, usage = self._started, self._request, finish.usage
        has_grown = finish.reason == "length" and self._length > self._length_before
        if not (has_grown and started and started.context):
            return False
        has_earlier_turns = started.omitted_messages < len(request.messages) - 1
        limit = request.settings["max_tokens"]
        return (
            (has_earlier_turns or len(self._files_seen()) > 1)
            and not (limit and usage.output_tokens >= limit)
            and request.may_trim
            and not request.raw
        )

    def _files_seen(self) -> list[int]:
        if not self._started:
            return []
        cut, kept = _cut_of(self._started)
        messages = self._request.messages
        return [*kept, *(at for at in range(cut, len(messages)) if messages[at].attachments)]


def _cut_of(started: Started) -> tuple[int, tuple[int, ...]]:
    return started.omitted_messages, started.kept_files
