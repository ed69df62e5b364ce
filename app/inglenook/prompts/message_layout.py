"""Messages in the shape that prompt formats accept, and as the fields of OpenAI's chat API."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any

from inglenook.core.messages import (
    Message,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    plain_text,
    well_formed,
)
from inglenook.core.tools import parsed_arguments

_NO_RESULT = "This call was interrupted, and gave no result."


def arrange(
    messages: Sequence[Message],
    *,
    system_role: bool,
    tool_role: bool = False,
    user_after_result: bool = False,
) -> list[Message]:
    """Each comes out as reasoning, one text and calls, or as one result that follows its call.

    Without a `tool_role`, calls and results are written into the text. Many formats insist that
    roles alternate, so neighbours with one role are joined. That also folds the system prompt
    into the first message where there is no such role.
    """
    turns = list(_with_results_apart(messages))
    turns = list(_paired(turns) if tool_role else map(_as_text, turns))
    if not system_role:
        turns = [Message("user", m.text) if m.role == "system" else m for m in turns]
    first = next((at for at, m in enumerate(turns) if m.role != "system"), 0)
    if turns and turns[first].role == "assistant":  # An imported chat can begin so.
        turns.insert(first, Message("user", "…"))
    arranged: list[Message] = []
    for (role, are_results), group in groupby(turns, lambda m: (m.role, bool(m.results))):
        skips_answer = arranged and arranged[-1].results and role != "assistant"
        if skips_answer and not user_after_result:  # Mistral refuses that.
            arranged.append(Message("assistant", "…"))
        if len(run := list(group)) == 1 or are_results:
            arranged += run
        else:
            text = Text("\n\n".join(message.text for message in run))
            arranged.append(Message(role, [Reasoning(run[-1].reasoning), text, *run[-1].calls]))
    return arranged


def with_late_instructions_as_users(messages: Sequence[Message]) -> list[Message]:
    """Agents add instructions as they go, and many templates refuse those past the start."""
    first = len(list(takewhile(lambda message: message.role == "system", messages)))
    rest = (Message("user", m.parts) if m.role == "system" else m for m in messages[first:])
    return [*messages[:first], *rest]


def openai_fields(message: Message) -> dict[str, Any]:
    """OpenAI's fields for a message that `arrange` has returned."""
    for result in message.results:
        return {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
    fields: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.calls:
        fields["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.calls
        ]
    return fields


def _with_results_apart(messages: Iterable[Message]) -> Iterator[Message]:
    for message in messages:
        if not message.results:
            yield message
            continue
        for are_results, parts in groupby(message.parts, lambda p: isinstance(p, ToolResult)):
            turn = Message("user" if are_results else message.role, parts)
            if turn.reasoning or plain_text(turn.parts):  # Citations alone are no turn.
                yield turn


def _as_text(message: Message, calls: Sequence[ToolCall] = ()) -> Message:
    """Flattens a message to text, except for its reasoning and `calls`."""
    if len(message.parts) == 1 and isinstance(message.parts[0], Text):
        return message
    text = plain_text(part for part in message.parts if part not in calls)
    return Message(message.role, [Reasoning(message.reasoning), Text(text), *map(_valid, calls)])


def _paired(turns: Iterable[Message]) -> Iterator[Message]:
    """Pairs calls with results, since servers and templates refuse either alone."""
    calls: Sequence[ToolCall] = ()
    results: list[ToolResult] = []
    for turn in turns:
        if turn.results:
            results += turn.results
            continue
        yield from _answers_to(calls, results)
        calls, results = turn.calls if turn.role == "assistant" else (), []
        yield _as_text(turn, calls)
    yield from _answers_to(calls, results)


def _answers_to(calls: Sequence[ToolCall], results: Sequence[ToolResult]) -> Iterator[Message]:
    left = list(results)
    for call in calls:
        at = next((at for at, result in enumerate(left) if result.call_id == call.id), None)
        result = ToolResult(call.id, _NO_RESULT) if at is None else left.pop(at)
        text = plain_text([*result.images, Text("Error: " * result.is_error + result.text)])
        yield Message("user", [ToolResult(call.id, text)])
    if left:
        yield Message("user", plain_text(left))


def _valid(call: ToolCall) -> ToolCall:
    """Servers and templates refuse arguments that aren't a JSON object, as after a cut."""
    values = parsed_arguments(call.arguments or "{}")
    text = json.dumps({"invalid": call.arguments} if values is None else values, ensure_ascii=False)
    return replace(call, arguments=well_formed(text))
