"""A chat template when tools are offered: what it can show of them, and the layout it needs."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace

from inglenook.core.errors import TemplateError, ToolsError
from inglenook.core.messages import Message, Part, Reasoning, Text, ToolCall, ToolResult
from inglenook.core.phrases import Phrase
from inglenook.core.tools import Tool
from inglenook.prompts.glm import Glm
from inglenook.prompts.message_layout import arrange
from inglenook.prompts.template import ChatTemplate, Thinking
from inglenook.prompts.tool_formats import (
    FormatName,
    ToolList,
    glm_turns,
    one_call_at_a_time,
    with_calls_in_text,
)

NO_TOOLS = Phrase(
    "errors",
    "This model can't use tools: its chat template has no format for them. Turn the tools off, "
    "or choose a model that is marked as using tools, such as Qwen3.5.",
)
# Digits, which no template changes or escapes.
_TOOL, _VALUE, _RESULT, _TEXT, _THOUGHT, _SYSTEM = (f"52960814730{n}" for n in range(6))
_SAMPLE = Tool("f", _TOOL, {"properties": {"a": {"type": "string", "description": "A"}}})


def table_format(
    source: str, special: Collection[str], glm: Glm | None, name: str
) -> FormatName | None:
    """For a model that was trained on calls which its template doesn't write."""
    if "tool_calls" in source:
        return None
    if glm and glm.prefix and "<|observation|>" in special and "<tool_call>" not in special:
        return "glm4" if "<sop>" in glm.prefix else "chatglm3"
    if "<|tool_call|>" in source and "<|start_of_role|>" in source:
        return "granite3"
    is_smol = "named SmolLM," in source or "smollm2" in name.lower()
    return "smollm2" if is_smol and "<|im_start|>" in source else None


class ToolTemplate(ChatTemplate):
    """Raises ToolsError if it can't show tools, calls and results."""

    def __init__(
        self, source: str, special_tokens: Mapping[str, str], table: FormatName | None
    ) -> None:
        super().__init__(source, special_tokens)
        self.table = table
        self.takes_parallel_calls = table not in ("chatglm3", "glm4")
        # What ends a string argument, if the format writes those without quotes.
        self.raw_string_end = ""
        self._text_is_reasoning = False
        if not table:
            self._probe_calls()

    def offering(self, tools: ToolList) -> "ToolTemplate":
        twin = copy(self)
        twin._tools = list(tools)
        return twin

    def arrange(self, messages: Sequence[Message]) -> list[Message]:
        turns = self._arranged(messages, tool_role=True)
        if "length != 9" in self.source:
            turns = [Message(m.role, map(_with_short_id, m.parts)) for m in turns]
        if self._text_is_reasoning:
            turns = list(map(_with_text_as_reasoning, turns))
        return turns if self.takes_parallel_calls else list(one_call_at_a_time(turns))

    def render(self, messages: Sequence[Message], thinking: Thinking = None) -> str:
        if self.table in ("chatglm3", "glm4"):
            gap = "\n " if self.table == "chatglm3" else "\n"
            turns = glm_turns(self.table, messages, self._tools)
            opening = super().render([Message("user", "Hi")], thinking).rpartition("<|assistant|>")
            text = "".join(f"<|{role}|>{metadata}{gap}{text}" for role, metadata, text in turns)
            return f"{text}<|assistant|>{opening[2]}"
        if self.table:
            messages = list(with_calls_in_text(self.table, messages, self._tools))
        return super().render(messages, thinking)

    def _probe_calls(self) -> None:
        def shown(*steps: Part) -> str:
            chat = [Message("system", _SYSTEM), Message("user", "Hi"), Message("assistant", steps)]
            turns = arrange(chat, system_role=self._takes_system_role, tool_role=True)
            with suppress(TemplateError):
                return self.offering([_SAMPLE.openai_fields()]).render(turns)
            return ""

        def call(value: object, number: int = 0) -> ToolCall:
            return ToolCall(f"call0000{number}", "f", json.dumps({"a": value}))

        result = ToolResult("call00000", _RESULT)
        for self._parses_arguments in (True, False):
            text = shown(call(_VALUE), result)
            if all(word in text for word in (_TOOL, _VALUE, _RESULT)):
                break
        else:
            raise ToolsError(NO_TOOLS)
        # Mistral Nemo shows the system prompt only if the last message is the user's.
        self._takes_system_role &= _SYSTEM in text
        text = shown(call(_VALUE), result)
        end = re.search(rf"{_VALUE}\s*(<[^>]*>)", text)
        if end and text == shown(call(int(_VALUE)), result):
            self.raw_string_end = end[1]
        both = shown(call("x"), call(_VALUE, 1), result)
        self.takes_parallel_calls = _VALUE in both
        # Gemma 4 would put the text after the results and end the turn, and gpt-oss refuses both.
        text = shown(Reasoning(_THOUGHT), Text(_TEXT), call(_VALUE), result)
        self._text_is_reasoning = not 0 <= text.find(_TEXT) < text.find(_RESULT)


def _with_short_id(part: Part) -> Part:
    """Mistral's templates refuse an id that isn't nine characters long."""

    def short(call_id: str) -> str:
        return call_id if len(call_id) == 9 else hashlib.sha256(call_id.encode()).hexdigest()[:9]

    if isinstance(part, ToolResult):
        return replace(part, call_id=short(part.call_id))
    return replace(part, id=short(part.id)) if isinstance(part, ToolCall) else part


def _with_text_as_reasoning(turn: Message) -> Message:
    if not turn.calls:
        return turn
    thought = "\n\n".join(filter(None, (turn.reasoning, turn.text)))
    return Message(turn.role, [Reasoning(thought), *turn.calls])
