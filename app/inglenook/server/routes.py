"""Which handler each route has, and what is done around all of them."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inglenook.server.answering import Answering
from inglenook.server.dialects.anthropic import routes as anthropic
from inglenook.server.dialects.ollama import routes as ollama
from inglenook.server.dialects.openai import routes as openai
from inglenook.server.dialects.responses import routes as responses
from inglenook.server.dialects.responses.store import Store
from inglenook.server.errors import ApiError, dialect_of
from inglenook.server.exchange import Exchange
from inglenook.server.fields import Json
from inglenook.server.log import RequestLog, entry_of, shown
from inglenook.server.models import ServedModels
from inglenook.server.replies import Reply

Handler = Callable[[Exchange], Awaitable[Json | Reply | Response]]

_UNVERSIONED = ("/", "/health")


def build_app(served: ServedModels) -> Starlette:
    store = Store()
    handlers: dict[str, Handler] = {
        "GET /": _greet,
        "GET /health": _health,
        "GET /v1/models": partial(_by_dialect, openai.models, anthropic.models),
        "GET /v1/models/{name:path}": partial(_by_dialect, openai.model, anthropic.model),
        "POST /v1/chat/completions": openai.chat,
        "POST /v1/completions": openai.complete,
        "POST /v1/embeddings": openai.embed,
        "POST /v1/score": openai.score,
        "POST /v1/prompt": openai.prompt,
        "POST /v1/responses": partial(responses.create, store),
        "POST /v1/responses/input_tokens": partial(responses.count_tokens, store),
        "GET /v1/responses/{id}": partial(responses.retrieve, store),
        "DELETE /v1/responses/{id}": partial(responses.delete, store),
        "POST /v1/messages": anthropic.create,
        "POST /v1/messages/count_tokens": anthropic.count_tokens,
        "POST /api/chat": ollama.chat,
        "POST /api/generate": ollama.generate,
        "POST /api/embed": ollama.embed,
        "POST /api/embeddings": ollama.embed_one,
        "POST /api/show": ollama.show,
        "POST /api/pull": ollama.pull,
        "GET /api/tags": ollama.tags,
        "GET /api/ps": ollama.loaded,
        "GET /api/version": ollama.version,
    }
    routes = []
    for route, handler in handlers.items():
        method, path = route.split()
        routes.append(Route(path, _Endpoint(served, handler), methods=[method]))
    return Starlette(routes=routes, exception_handlers={HTTPException: _no_such_route})


def with_usual_paths(app: ASGIApp) -> ASGIApp:
    """People give a client the address with /v1 where it wants none, or the other way round."""

    async def correcting_app(scope: Scope, receive: Receive, send: Send) -> None:
        bare = re.sub(r"^(/+v1(?=/))*/*", "/", scope["path"])
        scope["path"] = bare if bare.startswith("/api/") or bare in _UNVERSIONED else f"/v1{bare}"
        await app(scope, receive, send)

    return correcting_app


def logged(app: ASGIApp, log: RequestLog) -> ASGIApp:
    """Clients poll for lists and health, so requests other than POST show only if they fail."""

    async def logging_app(scope: Scope, receive: Receive, send: Send) -> None:
        async def noting_status(message: Message) -> None:
            entry.status = message.get("status", entry.status)
            await send(message)

        entry, is_work = entry_of(scope), scope["method"] == "POST"
        entry.route, entry.wants_text = shown(scope["path"]), log.keeps_text
        if is_work:
            log.add(entry)
        try:
            await app(scope, receive, noting_status)
        finally:
            if entry.problem and not is_work:
                log.add(entry)
            log.end(entry)

    return logging_app


@dataclass
class _Endpoint:
    served: ServedModels
    handler: Handler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(self.served, Request(scope, receive))
        try:
            result = await self.handler(exchange)
            if isinstance(result, Reply):
                await Answering(exchange.scheduler, result, scope, send).run(receive)
            else:
                response = result if isinstance(result, Response) else JSONResponse(result)
                await response(scope, receive, send)
        except ClientDisconnect:
            exchange.entry.problem = "hung_up"
        except Exception as error:
            await ApiError.of(error)(scope, receive, send)


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"{request.method} {request.scope['path'][:200]} is not supported."
    (refusal := ApiError(error.status_code, message, "unknown_url")).note_in_log(request.scope)
    return refusal.response(dialect_of(request.scope))


async def _by_dialect(
    usual: Handler, anthropics: Handler, exchange: Exchange
) -> Json | Reply | Response:
    is_anthropic = dialect_of(exchange.request.scope) == "anthropic"
    return await (anthropics if is_anthropic else usual)(exchange)


async def _greet(_exchange: Exchange) -> Response:
    """Ollama's clients ask here whether anything is listening."""
    return PlainTextResponse("Inglenook is running")


async def _health(exchange: Exchange) -> Json:
    active, waiting = exchange.scheduler.api_counts()
    return {"status": "ok", "active": active, "waiting": waiting}
