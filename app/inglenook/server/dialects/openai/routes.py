"""OpenAI's routes but for responses, and our own two in its style."""

import base64
import struct
from dataclasses import replace
from functools import partial
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field
from starlette.concurrency import run_in_threadpool

from inglenook.core.jobs import Priority
from inglenook.server.dialects.openai.replies import CompletionReply
from inglenook.server.dialects.openai.requests import ChatBody, CompletionBody, MessageFields
from inglenook.server.errors import invalid
from inglenook.server.exchange import MAX_INPUTS, Exchange
from inglenook.server.fields import Body, Items, Json
from inglenook.server.replies import Reply
from inglenook.server.request_builder import Asked, RequestBuilder


def _as_inputs(given: object) -> object:
    is_list = isinstance(given, list) and not (given and isinstance(given[0], int))
    return given if is_list else [given]


class _EmbeddingBody(Body):
    input: Annotated[
        Items[str | Annotated[list[int], Field(fail_fast=True)]], BeforeValidator(_as_inputs)
    ]
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = Field(None, ge=1)
    expected: ClassVar = frozenset({"user"})


class _PromptBody(ChatBody):
    """A chat, or else a raw prompt."""

    messages: Items[MessageFields] = Field(default_factory=list)
    prompt: Annotated[Items[str], BeforeValidator(_as_inputs), Field(max_length=1)] = Field(
        default_factory=list
    )
    texts: Items[str] = Field(default_factory=list)

    def ask(self, builder: RequestBuilder) -> Asked:
        return builder.raw(self.prompt, self.settings()) if self.prompt else super().ask(builder)


async def models(exchange: Exchange) -> Json:
    names = await run_in_threadpool(exchange.served.listing)
    return {"object": "list", "data": list(map(_model_entry, names))}


async def model(exchange: Exchange) -> Json:
    await run_in_threadpool(exchange.served.named, name := exchange.request.path_params["name"])
    return _model_entry(name)


async def chat(exchange: Exchange) -> Reply:
    return await exchange.translate(ChatBody, CompletionReply)


async def complete(exchange: Exchange) -> Reply:
    return await exchange.translate(CompletionBody, CompletionReply)


async def embed(exchange: Exchange) -> Json:
    def encoded(vector: list[float]) -> object:
        if body.encoding_format == "float":
            return vector
        return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()

    body, builder = await exchange.read(_EmbeddingBody)
    results = await exchange.embed(builder, body.input, body.dimensions)
    tokens = sum(result.tokens for result in results)
    return {
        "object": "list",
        "model": builder.name,
        "data": [
            {"object": "embedding", "index": index, "embedding": encoded(result.vector)}
            for index, result in enumerate(results)
        ],
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
    }


async def score(exchange: Exchange) -> Json:
    texts, asked = await exchange.translate(
        _PromptBody, lambda b, builder: (b.texts, b.ask(builder))
    )
    if not 0 < len(texts) <= MAX_INPUTS or not all(texts):
        raise invalid(f"Give 1 to {MAX_INPUTS} texts, none empty.", "texts")
    request = asked.requests[0]
    request = replace(request, settings={**request.settings, "max_tokens": 1})
    job = partial(exchange.scheduler.score, asked.spec, request, texts, priority=Priority.API)
    scores = await exchange.result_of(job)
    data = [{"text": text, **vars(score)} for text, score in zip(texts, scores, strict=True)]
    return {"object": "list", "model": asked.name, "data": data}


async def prompt(exchange: Exchange) -> Json:
    rendered = await exchange.prompt(await exchange.translate(_PromptBody, _PromptBody.ask))
    return {"text": rendered.text, "tokens": rendered.tokens}


def _model_entry(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "inglenook"}
