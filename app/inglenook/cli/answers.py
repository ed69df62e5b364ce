"""Prints answers as they come, as text or as JSON events."""

import json
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict

from inglenook.cli.console import StatusLine, json_line, stream, tell, write
from inglenook.cli.project_flags import source_fields, source_line
from inglenook.core.answer import Answer
from inglenook.core.errors import MessageRefusedError, UnsavedError
from inglenook.core.events import (
    Delta,
    Event,
    Finish,
    Notice,
    PartsDone,
    Progress,
    Quotations,
    ReasoningDelta,
    Sources,
    Started,
    TextDelta,
    TokenLogprob,
    ToolEvent,
)
from inglenook.core.jobs import Envelope
from inglenook.core.messages import Message, ToolCall, ToolResult
from inglenook.core.phrases import Phrase
from inglenook.core.tool_events import ToolCalled, ToolFinished

_OMITTED = Phrase(
    "notices", "The chat outgrew the context, so its oldest {count} messages were left out."
)


class Printer:
    """As text, the first of several answers is streamed, and the others follow it."""

    def __init__(
        self,
        status: StatusLine,
        *,
        as_json: bool,
        logprobs: int | None,
        chat_id: str | None,
        new_chat: bool,
        several: bool,
    ) -> None:
        self._status = status
        self._as_json, self._logprobs = as_json, logprobs
        self._chat_id, self._new_chat, self._several = chat_id, new_chat, several
        # A saved answer must finish even if stdout is closed.
        self._write = write if chat_id else stream
        self._line_open = self._has_written = False
        self._held: list[Notice] = []
        self._later = defaultdict[int, Answer](Answer)
        self._omitted: dict[int | None, dict[str, int]] = {}
        self._sources: dict[int, str] = {}
        self.finishes: list[Finish] = []
        self.in_parts = False

    def show(self, envelope: Envelope) -> None:
        index, event = envelope.index, envelope.event
        place = {"index": index} if self._several and index is not None else {}
        if isinstance(event, Started) and event.omitted_messages:
            if self._omitted.get(index) == {"omitted_messages": event.omitted_messages}:
                return  # Each step of a tool loop starts anew.
            self._omitted[index] = {"omitted_messages": event.omitted_messages}
            event = event if index else Notice(_OMITTED.fill(count=event.omitted_messages))
        # In the middle of a line, a notice would split a word, and progress would draw over it.
        if self._line_open and isinstance(event, Notice):
            self._held.append(event)
        elif not (self._line_open and isinstance(event, Progress) and sys.stdout.isatty()):
            self._status.show(event)
        self._has_written |= isinstance(event, Delta)
        self.in_parts |= isinstance(event, PartsDone)
        if isinstance(event, Finish):
            self.finishes.append(event)
        if self._as_json:
            if fields := self._as_fields(event):
                omitted = self._omitted.get(index, {}) if isinstance(event, Finish) else {}
                self._write(json_line(fields | omitted | place))
        elif isinstance(event, ToolEvent):
            self._tell_of_tool(event)
            if index:
                self._later[index].add(event)
        elif isinstance(event, Sources):
            self._sources |= {each.number: source_line(each) for each in event.citations}
        elif isinstance(event, Delta) and index:
            self._later[index].add(event)
        elif isinstance(event, ReasoningDelta):
            tell(event.text, end="")  # Not the result, so not on stdout.
        elif isinstance(event, TextDelta) and event.text:
            self._write(event.text)
            self._line_open = not event.text.endswith("\n")

    def _tell_of_tool(self, event: ToolEvent) -> None:
        if isinstance(event, ToolCalled):
            self._write("\n\n" * self._line_open)
            self._line_open = False
            tell(f"→ {event.call.name} {_in_brief(event.call.arguments)}")
        elif isinstance(event, ToolFinished):
            result = event.result
            tell(f"← {'Error: ' * result.is_error}{_in_brief(result.text)}")
            if result.change:
                tell(result.change.diff, end="")

    def end(self) -> None:
        write("\n" * self._line_open)
        for notice in self._held:
            self._status.show(notice)
        for _, answer in sorted(self._later.items()):
            text = Message("assistant", answer.parts).text  # With a gap for each use of tools.
            write(f"\n---\n\n{text.rstrip()}\n")
        for _, line in sorted(self._sources.items()):
            tell(line)
        saved = not any(isinstance(finish.error, UnsavedError) for finish in self.finishes)
        if not self._as_json and self._new_chat and saved and self._chat_of(self.finishes[0]):
            tell(f"Saved as chat {self._chat_id}.")

    def _as_fields(self, event: Event) -> dict[str, object]:
        if isinstance(event, Finish):
            error = {"error": str(event.error)} if event.error else {}
            return {
                "type": "finish",
                "reason": event.reason,
                **asdict(event.usage),
                **self._chat_of(event),
                **error,
            }
        if isinstance(event, Sources):
            return {"type": "sources", "sources": list(map(source_fields, event.citations))}
        if isinstance(event, Quotations):
            found = [{"text": text, "found": bool(n), "source": n} for text, n in event.found]
            return {"type": "quotations", "quotations": found}
        if isinstance(event, Notice):
            return {"type": "notice", "text": str(event.phrase)}
        if isinstance(event, ToolCalled):
            call = event.call
            return {
                "type": "tool_call",
                "id": call.id,
                "name": call.name,
                "arguments": _arguments(call),
            }
        if isinstance(event, ToolFinished):
            return _result_fields(event.result)
        if not isinstance(event, TextDelta | ReasoningDelta):
            return {}
        wanted = event.logprobs if self._logprobs is not None else ()
        tokens = [_brief(c) | {"top": list(map(_brief, c.top[: self._logprobs]))} for c in wanted]
        fields: dict[str, object] = {
            "type": "reasoning" if isinstance(event, ReasoningDelta) else "text",
            "text": event.text,
        }
        return fields | {"tokens": tokens} if tokens else fields if event.text else {}

    def _chat_of(self, finish: Finish) -> dict[str, str]:
        withdrawn = (
            self._new_chat
            and isinstance(finish.error, MessageRefusedError)
            and not self._has_written
        )
        return {"chat": self._chat_id} if self._chat_id and not withdrawn else {}


def _arguments(call: ToolCall) -> object:
    """Always an object. What the model wrote in place of one is under "invalid"."""
    with suppress(ValueError, RecursionError):
        if isinstance(values := json.loads(call.arguments, parse_constant=int), dict):
            return values
    return {"invalid": call.arguments}


def _result_fields(result: ToolResult) -> dict[str, object]:
    images = [{"media_type": image.media_type, "sha256": image.sha256} for image in result.images]
    extras = {"images": images, "diff": result.change and result.change.diff}
    fields = {
        "type": "tool_result",
        "id": result.call_id,
        "text": result.text,
        "error": result.is_error,
    }
    return fields | {name: value for name, value in extras.items() if value}


def _in_brief(text: str) -> str:
    return " ".join(text[:500].split()) + "…" * (len(text) > 500)


def _brief(entry: TokenLogprob) -> dict[str, object]:
    return {
        "id": entry.token if entry.token >= 0 else None,
        "text": entry.text,
        "logprob": entry.logprob,
    }
