"""A request for a response, as our request."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, ClassVar, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from inglenook.core.messages import Message, Part, Reasoning, Text, ToolCall
from inglenook.core.tools import Tool
from inglenook.prompts.message_layout import with_late_instructions_as_users
from inglenook.server.dialects.openai.requests import (
    NO_EFFECT,
    Alternatives,
    Format,
    ReasoningFields,
    read_choice,
)
from inglenook.server.dialects.responses.store import Store
from inglenook.server.errors import invalid, unsupported
from inglenook.server.fields import Body, Content, Fields, Items, Json
from inglenook.server.request_builder import Asked, RequestBuilder, on_lines, tool_result
from inglenook.server.sampling import Sampled, thinking_settings

# A custom tool takes free text. Models know only functions, so it becomes their one argument.
_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
_TEXTS = ("text", "input_text", "output_text", "refusal", "reasoning_text", "summary_text")


class _Part(Fields):
    type: str
    text: str = Field("", validation_alias=AliasChoices("text", "refusal"))
    image_url: str = ""
    detail: str = ""
    file_data: str = ""
    filename: str = ""
    expected: ClassVar = frozenset({"annotations", "logprobs"})


class _Item(Fields):
    type: str = "message"
    id: str = ""
    role: Literal["system", "developer", "user", "assistant"] | None = None
    content: Content[_Part] = Field(default_factory=list)
    summary: Items[_Part] = Field(default_factory=list)
    call_id: str = ""
    namespace: str = ""
    name: str = ""
    arguments: str = "{}"
    input: str = ""
    output: Content[_Part] = Field(default_factory=list)
    expected: ClassVar = frozenset({"status"})


class ToolFields(Fields):
    type: str
    name: str = ""
    description: str = ""
    parameters: Json | None = None
    format: Json | None = None
    tools: "Items[ToolFields] | None" = None
    expected: ClassVar = frozenset({"strict"})

    def tool(self, name: str) -> Tool:
        if self.type == "function":
            return Tool(name, self.description, self.parameters or {})
        grammar = (self.format or {}).get("definition")
        hint = f"\n\nThe input must follow this grammar:\n{grammar}" if grammar else ""
        return Tool(name, self.description + hint, _FREE_TEXT)


class _TextFields(Fields):
    format: Format | None = None


def _as_items(given: object) -> object:
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


class ResponseBody(Body, Sampled):
    input: Annotated[Items[_Item], BeforeValidator(_as_items)] = Field(default_factory=list)
    instructions: str | None = None
    previous_response_id: str | None = None
    stream: bool = False
    store: bool = True
    tools: Items[ToolFields] = Field(default_factory=list)
    tool_choice: str | Json = "auto"
    parallel_tool_calls: bool = True
    reasoning: ReasoningFields | None = None
    text: _TextFields | None = None
    truncation: Literal["auto", "disabled"] = "disabled"
    include: Items[str] = Field(default_factory=list)
    top_logprobs: Alternatives = 0
    metadata: Json = Field(default_factory=dict)
    expected: ClassVar = Sampled.expected | NO_EFFECT
    unsupported_fields: ClassVar = {"background": (False,), "conversation": (), "prompt": ()}

    def offered_tools(self) -> dict[str, tuple[str, ToolFields]]:
        """Each with its namespace, by the name that the model sees."""
        inner = ((t.name if t.tools else "", one) for t in self.tools for one in t.tools or [t])
        return {
            _full_name(namespace, tool.name): (namespace, tool)
            for namespace, tool in inner
            if tool.type in ("function", "custom")
        }

    def chat(self, builder: RequestBuilder, store: Store) -> list[Message]:
        """Without the instructions, which don't carry over to the next response."""
        earlier = store.get(self.previous_response_id).chat if self.previous_response_id else ()
        messages = [*earlier, *(m for item in self.input for m in _messages(item, builder, store))]
        chat: list[Message] = []
        for is_answer, group in groupby(messages, lambda message: message.role == "assistant"):
            run = list(group)
            chat += [Message("assistant", (p for m in run for p in m.parts))] if is_answer else run
        return chat

    def ask(self, builder: RequestBuilder, chat: Sequence[Message]) -> Asked:
        own = [tool.tool(name) for name, (_, tool) in self.offered_tools().items()]
        hosted = [t.type for t in self.tools if t.type not in ("function", "custom", "namespace")]
        tools, choice = read_choice(self.tool_choice, builder.without_hosted(own, hosted))
        given = self.given_settings()
        if self.reasoning:
            given |= thinking_settings(self.reasoning.enabled, self.reasoning.effort)
        if self.text and self.text.format:
            given |= self.text.format.settings(given.get("json_schema"))
        wants_logprobs = self.top_logprobs or "message.output_text.logprobs" in self.include
        return builder.chat(
            with_late_instructions_as_users([Message("system", self.instructions or ""), *chat]),
            given,
            tools=tools,
            tool_choice=choice,
            parallel_calls=self.parallel_tool_calls,
            logprobs=self.top_logprobs if wants_logprobs else None,
            may_trim=self.truncation == "auto",
        )


def _full_name(namespace: str, name: str) -> str:
    return f"{namespace}__{name}" if namespace else name


def _messages(item: _Item, builder: RequestBuilder, store: Store) -> Iterator[Message]:
    def parts(content: Sequence[_Part]) -> list[Part]:
        return on_lines(part for each in content for part in _parts(each, builder))

    name = _full_name(item.namespace, item.name)
    match item.type:
        case "message" if item.role:
            role = "system" if item.role == "developer" else item.role
            yield Message(role, parts(item.content))
        case "message" | "item_reference":
            if not item.id:
                raise invalid("A message needs a role.", "input")
            yield from _messages(_Item.model_validate(store.item(item.id)), builder, store)
        case "reasoning":
            if text := "\n\n".join(part.text for part in item.content or item.summary):
                yield Message("assistant", [Reasoning(text)])
        case "function_call":
            yield Message("assistant", [ToolCall(item.call_id, name, item.arguments)])
        case "custom_tool_call":
            arguments = json.dumps({"input": item.input}, ensure_ascii=False)
            yield Message("assistant", [ToolCall(item.call_id, name, arguments)])
        case "function_call_output" | "custom_tool_call_output":
            yield Message("user", [tool_result(item.call_id, parts(item.output))])
        case _:
            raise unsupported(f"An item of the type {item.type}", "input")


def _parts(part: _Part, builder: RequestBuilder) -> Sequence[Part]:
    if part.type in _TEXTS:
        return [Text(part.text)]
    if part.type == "input_image":
        return builder.pictures(part.image_url, part.detail)
    if part.type == "input_file":
        return builder.files(part.file_data, part.filename)
    raise unsupported(f"Content of the type {part.type}", "input")
