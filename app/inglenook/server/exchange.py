"""What a route's handler is given."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from threading import Event as Cancel
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from inglenook.core.errors import TooLongError
from inglenook.core.jobs import Priority
from inglenook.engines.interface import Embedding
from inglenook.prompts.prompt import Prompt
from inglenook.server.errors import invalid
from inglenook.server.fields import Body, parse, read_body
from inglenook.server.log import entry_of
from inglenook.server.models import ServedModels
from inglenook.server.request_builder import Asked, RequestBuilder
from inglenook.server.stream import Relay

B = TypeVar("B", bound=Body)
T = TypeVar("T")

MAX_INPUTS = 2048


@dataclass(frozen=True)
class _Result:
    value: Any


class Exchange:
    def __init__(self, served: ServedModels, request: Request) -> None:
        self.served, self.request = served, request
        self.scheduler = served.services.scheduler
        self.entry = entry_of(request.scope)

    async def read(self, kind: type[B]) -> tuple[B, RequestBuilder]:
        return await self.translate(kind, lambda body, builder: (body, builder))

    async def translate(self, kind: type[B], translate: Callable[[B, RequestBuilder], T]) -> T:
        def work(data: bytearray) -> T:
            body = parse(kind, data, self.entry)
            return translate(body, RequestBuilder(self.served, body.model, self.entry))

        return await run_in_threadpool(work, await read_body(self.request))

    async def result_of(self, job: Callable[[Cancel], Generator[Any, None, T]]) -> T:
        def marked(cancel: Cancel) -> Generator[object, None, _Result]:
            return _Result((yield from job(cancel)))

        with closing(Relay(marked, self.request.receive)) as relay:
            while not isinstance(arrival := await relay.next(), _Result):
                pass
        result: T = arrival.value
        return result

    async def prompt(self, asked: Asked) -> Prompt:
        job = partial(self.scheduler.prompt, asked.spec, asked.requests[0], priority=Priority.API)
        prompt = await self.result_of(job)
        self.entry.prompt_tokens = len(prompt.tokens)
        return prompt

    async def count_tokens(self, asked: Asked) -> int:
        """Also of a prompt that doesn't fit, since that is what a client wants to find out."""
        request = replace(asked.requests[0], may_trim=False)
        try:
            return len((await self.prompt(replace(asked, requests=(request,)))).tokens)
        except TooLongError as error:
            if not isinstance(used := error.phrase.values.get("used"), int):
                raise
            return used

    async def embed(
        self,
        builder: RequestBuilder,
        inputs: Sequence[str | list[int]],
        dimensions: int | None = None,
        *,
        truncate: bool = False,
    ) -> list[Embedding]:
        if not 0 < len(inputs) <= MAX_INPUTS or not all(inputs):
            raise invalid(f"Give 1 to {MAX_INPUTS} texts, none empty.", "input")
        self.entry.note_text(question=str(inputs[0]))
        job = partial(self.scheduler.embed, builder.spec, inputs, role="head" if truncate else "")
        results = await self.result_of(job)
        self.entry.prompt_tokens = sum(result.tokens for result in results)
        return [_shortened(result, dimensions) for result in results] if dimensions else results


def _shortened(embedding: Embedding, dimensions: int) -> Embedding:
    if dimensions > (width := len(embedding.vector)):
        raise invalid(
            f"This model's vectors have {width} dimensions. Ask for no more.", "dimensions"
        )
    length = math.hypot(*(head := embedding.vector[:dimensions])) or 1
    return Embedding([value / length for value in head], embedding.tokens)
