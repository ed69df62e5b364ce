"""One server while we run. After any failure, the next call starts it afresh."""

import asyncio
import json
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from threading import Event as Cancel
from typing import Any, TypeVar

import mcp_types as types
import psutil
from mcp import Client, MCPError

from inglenook import __version__
from inglenook.core.errors import CancelledError, ToolsError, UserError
from inglenook.core.phrases import Phrase
from inglenook.core.tools import MAX_TOOLS
from inglenook.tools.servers.config import DEFAULT_TIMEOUT_S, ServerConfig
from inglenook.tools.servers.content import offered_from, output_from
from inglenook.tools.servers.log import ServerLog
from inglenook.tools.servers.store import revealed
from inglenook.tools.servers.transports import Program, SignIns, http_streams
from inglenook.tools.source import Arguments, Context, Offered, Output, Plan, State, ToolError
from inglenook.tools.waiting import result_of, submit

T = TypeVar("T")

SIGN_IN_S, MAX_CALL_S = 300, 3600
_MOST_INVALID_LINES, _MOST_GROWTH_BYTES, _CLOSE_S = 500, 500_000_000, 10
_FAILED = Phrase("errors", "The server “{name}” failed. {reason} {log}")
_SILENT = Phrase("errors", "It gave no answer in {count} s. If it needs longer, raise its timeout.")
_ENDED = Phrase("errors", "It ended, or closed the connection. Check its command or address.")
_NOT_MCP = Phrase("errors", "It writes something other than MCP. Check its command or address.")
_LAST_LINES = Phrase("errors", "Its log ends: {text}")

logging.getLogger("mcp").setLevel(logging.CRITICAL)  # Its messages can quote a chat.


class _Session:
    """From one start of the server to its end."""

    def __init__(self, config: ServerConfig, log: ServerLog) -> None:
        self.program = Program(config, log) if config.command else None
        self.client = Future[Client]()
        self.ending = Future[Phrase | None]()  # Set to end it, with the reason if it has failed.
        self.task: Future[None] | None = None
        self.calls = self.invalid_lines = 0
        self.signs_in_until = 0.0

    def end(self, reason: Phrase | None) -> None:
        with suppress(InvalidStateError):  # The first reason counts.
            self.ending.set_result(reason)


class Connection:
    def __init__(self, config: ServerConfig, on_change: Callable[[], object]) -> None:
        self.config, self.log = config, ServerLog()
        self.state: State = "stopped"
        self.problem: Phrase | None = None
        self.tools: tuple[Offered, ...] = ()
        self._on_change, self._sign_ins = on_change, SignIns(config)
        self._session: _Session | None = None
        self._lock = threading.Lock()
        self._is_stale = False

    def start(self, cancel: Cancel) -> None:
        session, client = self._running(cancel)
        if self._is_stale:
            self._wait(session, submit(self._list_tools(client)), cancel, self.config.timeout_s)

    def stop(self) -> None:
        if session := self._session:
            self._close(session, None, at_once=session.calls > 0)

    def _running(self, cancel: Cancel) -> tuple[_Session, Client]:
        with self._lock:
            if not (session := self._session) or session.ending.done():
                if session and session.task:
                    wait([session.task], _CLOSE_S)
                session = self._open()
        limit_s = max(self.config.timeout_s, DEFAULT_TIMEOUT_S)  # It may have to be downloaded.
        return session, self._wait(session, submit(_awaited(session.client)), cancel, limit_s)

    def _open(self) -> _Session:
        try:
            config = revealed(self.config)
        except UserError as error:
            self._become("failed", error.phrase)
            raise
        config.with_secrets(self.log.hide)
        self._session = session = _Session(config, self.log)
        self._become("starting")
        session.task = submit(self._serve(session, config))
        return session

    async def _serve(self, session: _Session, config: ServerConfig) -> None:
        """The SDK's contexts must be entered and left by one task."""
        work = asyncio.ensure_future(self._hold_open(session, config))
        ending = asyncio.ensure_future(_awaited(session.ending))
        await asyncio.wait([work, ending], return_when=asyncio.FIRST_COMPLETED)
        if not session.client.done():
            work.cancel()
        (outcome,) = await asyncio.gather(work, return_exceptions=True)
        session.end(self._reason(outcome) if isinstance(outcome, Exception) else _ENDED)
        reason = await ending
        if reason and isinstance(outcome, Exception) and not session.client.done():
            reason = self._reason(outcome) if reason == _ENDED else reason
        self._become("failed" if reason else "stopped", reason and self._failure(reason))

    async def _hold_open(self, session: _Session, config: ServerConfig) -> None:
        transport: AbstractAsyncContextManager[Any]
        if session.program:
            transport = session.program.streams(partial(self._check_alive, session))
        else:
            transport = http_streams(config, self._sign_ins, partial(self._on_sign_in, session))
        async with Client(
            transport,
            client_info=types.Implementation(name="Inglenook", version=__version__),
            message_handler=partial(self._on_message, session),
            validate_tool_results=False,
            cache=None,
        ) as client:
            await self._list_tools(client)
            self._become("ready")
            session.client.set_result(client)
            await _awaited(session.ending)

    async def _list_tools(self, client: Client) -> None:
        listed, cursor, self._is_stale = dict[str, types.Tool](), None, False
        while client.server_capabilities.tools is not None and len(listed) <= MAX_TOOLS:
            page = await client.list_tools(cursor=cursor)
            listed |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        self.tools = tuple(
            offered_from(tool, self.config, partial(self._plan, name))
            for name, tool in listed.items()
        )

    def _plan(self, name: str, arguments: Arguments, context: Context) -> Plan:
        sends = json.dumps(arguments, ensure_ascii=False, indent=2)
        run = partial(self._call, name, arguments, context)
        return Plan(run, sends=sends, destination=self.config.host or self.config.name)

    def _call(self, name: str, arguments: Arguments, context: Context) -> Output:
        session, client = self._running(context.cancel)
        heard_at = 0.0

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            nonlocal heard_at
            heard_at = time.monotonic()

        call = submit(client.call_tool(name, dict(arguments), progress_callback=on_progress))
        result = self._wait(session, call, context.cancel, self.config.timeout_s, lambda: heard_at)
        return output_from(result, context)

    def _wait(
        self,
        session: _Session,
        work: Future[T],
        cancel: Cancel,
        limit_s: float,
        heard_at: Callable[[], float] = lambda: 0,
    ) -> T:
        """A server that is given up is killed, since it may ignore a request to cancel."""
        began, us = time.monotonic(), psutil.Process()
        most_bytes = us.memory_info().rss + _MOST_GROWTH_BYTES

        def check() -> None:
            now, deadline = time.monotonic(), max(began, heard_at()) + limit_s
            if now > max(min(deadline, began + max(MAX_CALL_S, limit_s)), session.signs_in_until):
                raise UserError(_SILENT, count=round(limit_s))
            if us.memory_info().rss > most_bytes:  # The SDK reads a line of any length.
                raise UserError(_NOT_MCP)
            if session.ending.done():
                raise UserError(_ENDED)

        session.calls += 1
        session.invalid_lines = 0
        try:
            result = result_of(work, cancel, check)
        except CancelledError:
            if session.calls == 1:
                self._close(session, None, at_once=True)
            raise
        except Exception as error:
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED:
                if not session.program and error.code != types.INVALID_PARAMS:
                    self._close(session, None, at_once=True)  # It may have forgotten the session.
                raise ToolError(f"The server refused: {self.log.masked(error.message)}") from None
            reason = self._reason(error)
            self._close(session, reason, at_once=True)
            raise ToolsError(self.problem or self._failure(reason)) from None
        finally:
            session.calls -= 1
        session.signs_in_until = 0
        if self.state == "signing_in":
            self._become("ready")
        return result

    def _close(self, session: _Session, reason: Phrase | None, *, at_once: bool) -> None:
        session.end(reason)
        if at_once and session.program:
            session.program.kill()
        if session.task:
            wait([session.task], _CLOSE_S)

    def _check_alive(self, session: _Session) -> None:
        """The server has closed its standard error, which it mostly does by ending."""

        async def probe() -> None:
            try:
                await (await _awaited(session.client)).list_tools()
            except Exception:
                session.end(_ENDED)

        if session.client.done() and not session.ending.done():
            submit(probe())

    async def _on_message(self, session: _Session, message: Any) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._is_stale = True
        elif isinstance(message, types.LoggingMessageNotification):
            self.log.add(str(message.params.data))
        elif isinstance(message, Exception):
            faults = message.errors() if hasattr(message, "errors") else [{"input": message}]
            self.log.add(f"Not MCP: {faults[0].get('input')}")
            session.invalid_lines += 1
            if session.invalid_lines > _MOST_INVALID_LINES and session.calls:
                session.end(_NOT_MCP)

    def _on_sign_in(self, session: _Session, url: str) -> None:
        session.signs_in_until = time.monotonic() + SIGN_IN_S
        self.log.add(f"To sign in, open {url}")
        self._become(
            "signing_in",
            Phrase("tools", "Sign in to “{name}” in your browser: {url}").fill(
                name=self.config.name, url=url
            ),
        )

    def _reason(self, error: BaseException) -> Phrase:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, UserError):
            return error.phrase
        if isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED:
            return _ENDED
        text = " ".join(self.log.masked(str(error)).split())[:300] or type(error).__name__
        return Phrase("errors", "{reason}. Check its settings.").fill(reason=text.rstrip("."))

    def _failure(self, reason: Phrase) -> Phrase:
        log = self.log.text(last=3)[-600:]
        return _FAILED.fill(
            name=self.config.name, reason=reason, log=log and _LAST_LINES.fill(text=log)
        )

    def _become(self, state: State, problem: Phrase | None = None) -> None:
        self.state, self.problem = state, problem
        self._on_change()


async def _awaited(future: Future[T]) -> T:
    """Shielded, so that one waiter's cancel doesn't cancel it for all."""
    return await asyncio.shield(asyncio.wrap_future(future))
