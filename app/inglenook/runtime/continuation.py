"""Resumes an answer after its engine died, or after it was preempted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from inglenook.core.answer import Answer
from inglenook.core.errors import TooLongError
from inglenook.core.events import Delta, Event, Finish, Started, TokenLogprob, ToolCallDelta
from inglenook.core.jobs import Envelope, Job, Stream
from inglenook.core.messages import Message, Request, ToolCall, joined
from inglenook.streaming.reasoning import MARKERS
from inglenook.streaming.stage import Beginnings


class _Replayed:
    """Takes out of a try's deltas what was passed on before it."""

    def __init__(self, answer: Answer | None = None) -> None:
        parts = answer.parts if answer else ()
        self._tokens = len(answer.tokens) if answer else 0
        self._calls = sum(isinstance(part, ToolCall) for part in parts)
        self._characters = sum(
            len(p.arguments if isinstance(p, ToolCall) else p.text) for p in parts
        )

    def news_in(self, delta: Delta) -> Delta | None:
        if not self._calls:
            return delta
        text, tokens = delta.text[self._characters :], delta.tokens[self._tokens :]
        new = replace(delta, text=text, tokens=tokens, logprobs=delta.logprobs[self._tokens :])
        self._characters = max(0, self._characters - len(delta.text))
        self._tokens = max(0, self._tokens - len(delta.tokens))
        if isinstance(new, ToolCallDelta) and new.call < self._calls:
            new = replace(new, id="", name="")
        return new if text or tokens or (isinstance(new, ToolCallDelta) and new.name) else None


class Continuation:
    """`goes_on` says whether a try with that Finish is followed by another try."""

    def __init__(
        self, request: Request, goes_on: Callable[[Finish], bool] = lambda _finish: False
    ) -> None:
        self._request, self._goes_on = request, goes_on
        self._answer = Answer()
        self._earlier_tokens = 0
        # The end of a try flushes half a character, or the start of a stop string or a marker. The
        # next try writes it again, so a delta that may be such is held until another follows.
        self._unfinished_ends = Beginnings([*request.settings["stop"], *MARKERS, "\ufffd\ufffd"])
        self._held: list[Delta] = []
        # The latest request that took the answer so far as text, and what has come of it.
        self._base, self._since_base = request, Answer()
        self._replayed = _Replayed()

    def next_try(self) -> Request:
        """The request for the rest of the answer."""
        self._held, since = [], self._since_base
        if any(isinstance(part, ToolCall) for part in since.parts):
            self._replayed = _Replayed(since)
            return self._replaying(since)
        self._base, self._since_base = self._with_prefill(), Answer()
        return self._base

    def _replaying(self, since: Answer) -> Request:
        """A call can't be given as text. Its tokens are forced, and come as deltas again."""
        settings = self._base.settings.copy()
        if limit := settings["max_tokens"]:
            limit += len(self._base.forced_tokens)
            settings["max_tokens"] = max(1, limit - len(since.tokens))
        forced = since.logprobs
        if len(forced) != len(since.tokens):
            forced = [TokenLogprob(token, b"", 0) for token in since.tokens]
        return replace(self._base, settings=settings, forced_tokens=tuple(forced))

    def _with_prefill(self) -> Request:
        request = self._request
        if not self._answer.delta_count:
            return request
        self._earlier_tokens = len(self._answer.tokens)
        text, parts = self._answer.text, self._answer.parts
        settings = request.settings.copy()
        if limit := settings["max_tokens"]:
            settings["max_tokens"] = max(1, limit - self._earlier_tokens)
        if request.raw:
            settings["include"] = tuple(p for p in settings["include"] if p not in text)
            messages = (Message("user", joined(request.messages[-1].parts, parts)),)
            return replace(request, messages=messages, settings=settings)
        assistant_prefill = Message(
            "assistant",
            joined(request.assistant_prefill.parts if request.assistant_prefill else (), parts),
        )
        return replace(
            request, assistant_prefill=assistant_prefill, settings=settings, forced_tokens=()
        )

    def take(self, event: Event) -> Iterator[Event]:
        """Returns the events to pass on, so that the tries look like one answer."""
        if isinstance(event, Delta):
            if not (delta := self._replayed.news_in(event)):
                return
            yield from self._release()
            self._held = [delta]
            is_safe = self._unfinished_ends.safe_length(delta.text) == len(delta.text)
            if delta.text and is_safe:
                yield from self._release()
        elif isinstance(event, Started):
            yield from self._start(event)
        elif isinstance(event, Finish):
            yield from self._finish(event)
        else:
            yield event

    def _start(self, started: Started) -> Iterator[Event]:
        if not self._answer.started:
            self._answer.add(started)
            yield started

    def _finish(self, finish: Finish) -> Iterator[Event]:
        if self._earlier_tokens and isinstance(finish.error, TooLongError):
            finish = Finish("length")  # It was broken off too near the end of the context.
        if not self._goes_on(finish):
            yield from self._release()
            yield self._counted_whole(finish)

    def _release(self) -> Iterator[Delta]:
        held, self._held = self._held, []
        for delta in held:
            self._answer.add(delta)
            self._since_base.add(delta)
            yield delta

    def _counted_whole(self, finish: Finish) -> Finish:
        if not self._earlier_tokens or not (started := self._answer.started):
            return finish
        usage = replace(
            finish.usage,
            prompt_tokens=started.prompt_tokens,
            cached_tokens=min(finish.usage.cached_tokens, started.prompt_tokens),
            output_tokens=finish.usage.output_tokens + self._earlier_tokens,
        )
        return replace(finish, usage=usage)


def generate_in_tries(
    generate: Callable[[Job], Stream], job: Job, continuations: Sequence[Continuation]
) -> Stream:
    """Submits what is left of the job, until each request's continuation passes on a Finish."""
    unfinished = dict(enumerate(continuations))
    while indices := list(unfinished):
        rest = replace(job, requests=tuple(unfinished[index].next_try() for index in indices))
        with closing(generate(rest)) as stream:
            for envelope in stream:
                if envelope.index is None:
                    yield envelope
                    continue
                index = indices[envelope.index]
                for event in continuations[index].take(envelope.event):
                    if isinstance(event, Finish):
                        del unfinished[index]
                    yield Envelope(job.id, index, event)
