"""Runs a request's job, and sends its reply whole or as a stream, with keep-alives."""

import time
from contextlib import closing
from functools import partial

from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from inglenook.core.events import Delta, Event, Finish, ReasoningDelta, Started, ToolCallDelta
from inglenook.core.jobs import Job, Priority
from inglenook.core.messages import plain_text
from inglenook.runtime.scheduler import Scheduler
from inglenook.server.errors import ApiError, dialect_of
from inglenook.server.log import entry_of
from inglenook.server.replies import Reply, compact
from inglenook.server.stream import TICK, Relay

# A reply that has begun can't change its status, so a refusal gets this long to come first.
HOLD_STATUS_S = 20
_STOPPED = "The answer was stopped. Ask again."


class Answering:
    """Not Starlette's streaming response, which would compete with the relay for a hang-up."""

    def __init__(self, scheduler: Scheduler, reply: Reply, scope: Scope, send: Send) -> None:
        self._scheduler, self._reply, self._scope, self._send = scheduler, reply, scope, send
        self._entry = entry_of(scope)
        self._unfinished = len(reply.answers)
        self._has_begun = self._is_silent = False
        self._hold_until = time.monotonic() + HOLD_STATUS_S

    async def run(self, receive: Receive) -> None:
        """Raises an error that comes before the reply has begun."""
        reply = self._reply
        job = Job.of(*reply.asked.requests, priority=Priority.API)
        generate = partial(self._scheduler.generate, reply.asked.spec, job)
        try:
            with closing(Relay(generate, receive)) as relay:
                while self._unfinished:
                    if (envelope := await relay.next()) is TICK:
                        await self._keep_alive()
                    elif envelope.index is not None:
                        await self._take(envelope.index, envelope.event)
        except Exception as error:
            if isinstance(error, ClientDisconnect) or not self._has_begun:
                raise
            await self._fail(ApiError.of(error))
            return
        self._note_in_log()
        if self._has_begun:
            await self._write(reply.closing() if reply.streams else compact(reply.whole()), False)
        else:
            await JSONResponse(reply.whole())(self._scope, receive, self._send)

    async def _take(self, index: int, event: Event) -> None:
        reply, entry = self._reply, self._entry
        reply.answers[index].add(event)
        if isinstance(event, Delta):
            entry.output_tokens += len(event.tokens)
            reply.reasoning_tokens += len(event.tokens) * isinstance(event, ReasoningDelta)
            opens_call = isinstance(event, ToolCallDelta) and event.name
            if reply.streams and (event.text or event.logprobs or opens_call):
                await self._begin()
                await self._write(reply.delta(index, event))
        elif isinstance(event, Started):
            entry.prompt_tokens = event.prompt_tokens
            entry.omitted_messages = event.omitted_messages
            if reply.streams:
                await self._begin()
        elif isinstance(event, Finish):
            if event.error or event.reason == "cancelled":
                raise event.error or ApiError(503, _STOPPED, "cancelled")
            self._unfinished -= 1
            if reply.streams:
                await self._begin()
                await self._write(reply.finished(index, event))

    async def _keep_alive(self) -> None:
        reply, first = self._reply, self._reply.answers[0]
        is_reading = first.started and not first.delta_count
        if time.monotonic() >= self._hold_until and (reply.streams or is_reading):
            await self._begin()
        if self._has_begun and self._is_silent:
            # JSON may begin with any amount of white space.
            await self._write(reply.keep_alive() if reply.streams else " ")
        self._is_silent = True

    async def _begin(self) -> None:
        if self._has_begun:
            return
        self._has_begun, reply = True, self._reply
        kind = f"{reply.media_type}; charset=utf-8" if reply.streams else "application/json"
        headers = [(b"content-type", kind.encode()), (b"cache-control", b"no-cache")]
        await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        await self._write(reply.opening() if reply.streams else "")

    async def _write(self, text: str, more: bool = True) -> None:
        if text or not more:
            self._is_silent = False
            message = {"type": "http.response.body", "body": text.encode(), "more_body": more}
            await self._send(message)

    async def _fail(self, error: ApiError) -> None:
        error.note_in_log(self._scope)
        if self._reply.streams:
            await self._write(self._reply.failure(error), False)
        else:  # It is left unfinished, so that no client takes its status for success.
            await self._write(compact(error.body(dialect_of(self._scope))))

    def _note_in_log(self) -> None:
        entry, usage = self._entry, self._reply.usage
        entry.prompt_tokens, entry.cached_tokens = usage.prompt_tokens, usage.cached_tokens
        entry.output_tokens, entry.tokens_per_s = usage.output_tokens, usage.tokens_per_s
        if entry.wants_text:
            entry.note_text(answer=plain_text(self._reply.answers[0].parts))
