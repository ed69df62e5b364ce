"""Anthropic's routes."""

from starlette.concurrency import run_in_threadpool

from inglenook.library.local_model import LocalModel
from inglenook.server.dialects.anthropic.replies import MessageReply
from inglenook.server.dialects.anthropic.requests import MessageBody
from inglenook.server.exchange import Exchange
from inglenook.server.fields import Json


async def create(exchange: Exchange) -> MessageReply:
    return await exchange.translate(MessageBody, MessageReply)


async def count_tokens(exchange: Exchange) -> Json:
    asked = await exchange.translate(MessageBody, MessageBody.ask)
    return {"input_tokens": await exchange.count_tokens(asked)}


async def models(exchange: Exchange) -> Json:
    listed = await run_in_threadpool(exchange.served.listing)
    data = [_entry(name, model) for name, model in listed.items() if not model.facts.embeds]
    first, last = (data[0]["id"], data[-1]["id"]) if data else (None, None)
    return {"data": data, "has_more": False, "first_id": first, "last_id": last}


async def model(exchange: Exchange) -> Json:
    name = exchange.request.path_params["name"]
    return _entry(name, await run_in_threadpool(exchange.served.named, name))


def _entry(name: str, model: LocalModel) -> Json:
    return {
        "type": "model",
        "id": name,
        "display_name": model.label,
        "created_at": "1970-01-01T00:00:00Z",  # Anthropic's value for an unknown date.
        "lifecycle": "active",
    }
