"""Ollama's routes."""

import time
from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, Field
from starlette.concurrency import run_in_threadpool

from inglenook import __version__
from inglenook.core.messages import Message
from inglenook.engines.capabilities import supports
from inglenook.server.dialects.ollama import listings
from inglenook.server.dialects.ollama.replies import OllamaReply, nanoseconds, piece
from inglenook.server.dialects.ollama.requests import ChatBody, GenerateBody
from inglenook.server.exchange import Exchange
from inglenook.server.fields import Body, Items, Json
from inglenook.server.replies import Reply
from inglenook.server.request_builder import RequestBuilder

# Clients turn features on by Ollama's version. This one has all that we speak.
_API_VERSION = "0.14.0"


class _EmbedBody(Body):
    input: Annotated[
        Items[str], BeforeValidator(lambda one: [one] * bool(one) if isinstance(one, str) else one)
    ] = Field(default_factory=list)
    truncate: bool = True
    dimensions: int = Field(0, ge=0)


class _EmbedOneBody(Body):
    prompt: str = ""


class _ShowBody(Body):
    model: str = Field(validation_alias=AliasChoices("model", "name"))


async def chat(exchange: Exchange) -> Json | Reply:
    return await _answer(exchange, *await exchange.read(ChatBody))


async def generate(exchange: Exchange) -> Json | Reply:
    return await _answer(exchange, *await exchange.read(GenerateBody))


async def embed(exchange: Exchange) -> Json:
    began = time.monotonic()
    body, builder = await exchange.read(_EmbedBody)
    results = []
    if body.input:
        results = await exchange.embed(builder, body.input, body.dimensions, truncate=body.truncate)
    return {
        "model": builder.name,
        "embeddings": [result.vector for result in results],
        "total_duration": nanoseconds(time.monotonic() - began),
        "prompt_eval_count": sum(result.tokens for result in results),
    }


async def embed_one(exchange: Exchange) -> Json:
    body, builder = await exchange.read(_EmbedOneBody)
    if not body.prompt:
        return {"embedding": []}
    return {"embedding": (await exchange.embed(builder, [body.prompt]))[0].vector}


async def show(exchange: Exchange) -> Json:
    def describe(_body: Body, builder: RequestBuilder) -> Json:
        model = listings.with_all_facts(builder.model)
        return listings.described(exchange.served, model, builder.spec)

    return await exchange.translate(_ShowBody, describe)


async def pull(exchange: Exchange) -> Json:
    """Some apps pull before each use. A model that isn't here is not found, and not downloaded."""
    await exchange.read(_ShowBody)
    return {"status": "success"}


async def tags(exchange: Exchange) -> Json:
    return await run_in_threadpool(listings.installed, exchange.served)


async def loaded(exchange: Exchange) -> Json:
    return await run_in_threadpool(listings.loaded, exchange.served)


async def version(_exchange: Exchange) -> Json:
    return {"version": _API_VERSION, "inglenook": __version__}


async def _answer(
    exchange: Exchange, body: ChatBody | GenerateBody, builder: RequestBuilder
) -> Json | Reply:
    is_chat = isinstance(body, ChatBody)
    if asked := await run_in_threadpool(body.ask, builder):
        return OllamaReply(asked, streams=body.stream, chat=is_chat)
    if not body.wants_unloading and supports(builder.spec.engine, "show_prompt"):
        # Unlike `Scheduler.load`, this never evicts the model that the user has.
        await exchange.prompt(await run_in_threadpool(builder.chat, [Message("user", "Hi")], {}))
    reason = "unload" if body.wants_unloading else "load"
    return piece(builder.name, is_chat, "", {}) | {"done": True, "done_reason": reason}
