"""Tools in OpenAI's chat API: the request's fields, and the fragments of the calls that return."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from inglenook.core.events import ToolCallDelta
from inglenook.core.messages import Request, well_formed
from inglenook.core.tools import MAX_TOOLS, NamedTool, parsed_arguments
from inglenook.prompts.escaping import FOR_SERVERS


def tool_fields(request: Request) -> dict[str, Any]:
    """Defaults are left out, since some servers refuse the fields."""
    tools = [FOR_SERVERS.tool(tool).openai_fields() for tool in request.tools]
    fields: dict[str, Any] = {"tools": tools}
    if isinstance(choice := request.tool_choice, NamedTool):
        fields["tool_choice"] = {"type": "function", "function": {"name": choice.name}}
    elif choice != "auto":
        fields["tool_choice"] = choice
    return fields if request.parallel_calls else fields | {"parallel_tool_calls": False}


@dataclass
class _Call:
    given_id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    number: int | None = None  # Once it has been passed on.


class CallFragments:
    """Servers may leave out an index or an id, repeat either, or send a name in pieces."""

    def __init__(self, request: Request) -> None:
        wanted = request.tools and request.tool_choice != "none"
        self._most = 0 if not wanted else MAX_TOOLS if request.parallel_calls else 1
        self._ids = {call.id for message in request.messages for call in message.calls}
        self._by_index: dict[object, _Call] = {}
        self._begun: list[_Call] = []
        self._sent: list[_Call] = []

    @property
    def calls(self) -> list[tuple[str, str]]:
        return [(call.name, "".join(call.arguments)) for call in self._sent]

    @property
    def has_begun(self) -> bool:
        return bool(self._begun)

    def whole(self, *, is_cut: bool) -> int:
        """How many calls were written to their end, before the first that wasn't."""
        return len(list(takewhile(_is_whole, self._sent)) if is_cut else self._sent)

    def split(self, fragment: Any) -> tuple[str, str]:
        """A fragment's name and arguments, as text."""
        function = fragment.get("function") or {}
        arguments = function.get("arguments")
        if not isinstance(arguments, str | None):
            arguments = json.dumps(arguments, ensure_ascii=False)
        return well_formed(str(function.get("name") or ""))[:200], arguments or ""

    def take(self, fragment: Any, name: str, arguments: str) -> Iterator[ToolCallDelta]:
        index, given_id = fragment.get("index"), well_formed(str(fragment.get("id") or ""))[:200]
        call = self._by_index.get(index)
        is_another = call and name and (given_id not in ("", call.given_id) or _is_whole(call))
        if not call or (is_another and (given_id != call.given_id or arguments)):
            if len(self._begun) >= self._most:
                self._by_index.pop(index, None)
                return
            yield from self._announce(self._begun[-1:] if call else [])
            self._begun.append(call := _Call(given_id))
            self._by_index[index] = call
        if call.number is None and name != call.name:
            call.name += name
        if arguments:
            call.arguments.append(arguments)
            if call.number is not None:
                yield ToolCallDelta(arguments, call=call.number)
            elif call.name:
                yield from self._announce([call])

    def flush(self) -> Iterator[ToolCallDelta]:
        """At the answer's proper end, for the calls without arguments."""
        yield from self._announce(self._begun)

    def _announce(self, calls: list[_Call]) -> Iterator[ToolCallDelta]:
        for call in (call for call in calls if call.number is None):
            is_new = call.given_id and call.given_id not in self._ids
            self._ids.add(call_id := call.given_id if is_new else secrets.token_hex(5)[:9])
            call.number, call.arguments = len(self._sent), call.arguments or ["{}"]
            self._sent.append(call)
            text = "".join(call.arguments)
            yield ToolCallDelta(text, call=call.number, id=call_id, name=call.name or "unnamed")


def _is_whole(call: _Call) -> bool:
    may_be = bool(call.arguments) and call.arguments[-1].rstrip().endswith("}")
    return may_be and parsed_arguments("".join(call.arguments)) is not None
