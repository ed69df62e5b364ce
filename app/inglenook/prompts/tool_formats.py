"""How tools, calls and results are written for the models whose templates can't write them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from inglenook.core.messages import Message, Reasoning, Text, ToolCall

FormatName = Literal["chatglm3", "glm4", "granite3", "smollm2"]
# As `Tool.openai_fields` gives them.
ToolList = Sequence[Mapping[str, Any]]

# The wording that these models were trained on.
_CHATGLM3 = (
    "Answer the following questions as best as you can. You have access to the following tools:\n"
)
_GLM4_HEADING, _GLM4_HINT = "# 可用工具", "在调用上述函数时，请使用 Json 格式表示调用的参数。"
_SMOLLM2 = """You are an expert in composing functions. You are given a question and a set of \
possible functions. Make the calls that the question needs. If it needs none, or once you have \
their results, answer in plain words.

You have access to the following tools:
<tools>{tools}</tools>

Calls must have exactly this format, with arguments of the right types:
<tool_call>[
{{"name": "func_name1", "arguments": {{"argument1": "value1", "argument2": "value2"}}}},
... (more tool calls as required)
]</tool_call>"""
SMOLLM2_TAGS = "<tool_call></tool_call><tool_response></tool_response>"
# It was trained on no results, and without this it repeats the call or makes up tags.
_SMOLLM2_AFTER_RESULTS = "\nAnswer my question from this, in plain words."


def glm_turns(
    name: FormatName, messages: Sequence[Message], tools: ToolList
) -> Iterator[tuple[str, str, str]]:
    """Roles, each with its metadata and its text. A call's metadata is the tool's name."""
    functions = [tool["function"] for tool in tools]
    if name == "chatglm3":
        listing = _CHATGLM3 + _json(functions, 4)
    else:
        each = (f"## {f['name']}\n\n{_json(f, 4)}\n{_GLM4_HINT}" for f in functions)
        listing = "\n\n".join((_GLM4_HEADING, *each))
    for message in one_call_at_a_time(_with_system_text(messages, listing)):
        if message.results:
            yield "observation", "", message.results[0].text
        elif message.text or not message.calls:
            yield message.role, "", message.text
        for call in message.calls:
            yield "assistant", call.name, _as_python(call) if name == "chatglm3" else call.arguments


def with_calls_in_text(
    name: FormatName, messages: Sequence[Message], tools: ToolList
) -> Iterator[Message]:
    """Granite 3's template lists tools and takes results. SmolLM2's knows of neither."""
    is_smol = name == "smollm2"
    opener, closer = ("<tool_call>", "</tool_call>") if is_smol else ("<|tool_call|>", "")
    if is_smol:
        messages = _with_system_text(messages, _SMOLLM2.format(tools=_json(tools)))
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if message.results and is_smol:
            after = "" if following and following.results else _SMOLLM2_AFTER_RESULTS
            result = message.results[0].text
            yield Message("user", f"<tool_response>\n{result}\n</tool_response>{after}")
        elif message.calls:
            calls = [{"name": c.name, "arguments": json.loads(c.arguments)} for c in message.calls]
            text = Text(message.text + opener + _json(calls) + closer)
            yield Message("assistant", [Reasoning(message.reasoning), text])
        else:
            yield message


def one_call_at_a_time(turns: Sequence[Message]) -> Iterator[Message]:
    """In arranged turns, the results follow their calls in the same order."""
    waiting: list[ToolCall] = []
    for turn in turns:
        if turn.calls:
            first, *waiting = turn.calls
            yield Message(turn.role, [Reasoning(turn.reasoning), Text(turn.text), first])
            continue
        yield turn
        if waiting:
            yield Message("assistant", [waiting.pop(0)])


def _with_system_text(messages: Sequence[Message], text: str) -> list[Message]:
    first, *rest = messages
    if first.role == "system":
        return [Message("system", f"{first.text}\n\n{text}"), *rest]
    return [Message("system", text), *messages]


def _as_python(call: ToolCall) -> str:
    arguments = ", ".join(f"{key}={value!r}" for key, value in json.loads(call.arguments).items())
    return f"```python\ntool_call({arguments})\n```"


def _json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)
