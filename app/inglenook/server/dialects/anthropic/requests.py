"""A request for a message, as our request."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Literal

from pydantic import Field

from inglenook.core.messages import Attachment, Message, Part, Reasoning, Text, ToolCall
from inglenook.core.tools import NamedTool, Tool, ToolChoice
from inglenook.prompts.message_layout import with_late_instructions_as_users
from inglenook.server.dialects.openai.requests import Format
from inglenook.server.errors import invalid, unsupported
from inglenook.server.fields import Body, Content, Fields, Items, Json
from inglenook.server.request_builder import Asked, RequestBuilder, on_lines, tool_result
from inglenook.server.sampling import Sampled, thinking_settings
from inglenook.server.uploads import ONLY_DATA

# Claude Code opens its instructions with this line, which differs from one request to the next.
_BILLING = "x-anthropic-billing-header:"


class _Source(Fields):
    type: str
    data: str = ""
    content: "Content[_Block]" = Field(default_factory=list)
    expected: ClassVar = frozenset({"media_type"})


class _Block(Fields):
    type: str
    text: str = ""
    thinking: str = ""
    source: _Source | str | None = None  # A search result's is only its name.
    title: str = ""
    id: str = ""
    name: str = ""
    input: Json = Field(default_factory=dict)
    tool_use_id: str = ""
    tool_name: str = ""
    content: "Content[_Block]" = Field(default_factory=list)
    is_error: bool = False
    expected: ClassVar = frozenset({"cache_control", "signature"})


class _Message(Fields):
    role: Literal["user", "assistant", "system"]
    content: Content[_Block]


class _Tool(Fields):
    type: str = "custom"
    name: str = ""
    description: str = ""
    input_schema: Json = Field(default_factory=dict)
    expected: ClassVar = frozenset({"cache_control", "strict"})


class _ToolChoice(Fields):
    type: Literal["auto", "any", "tool", "none"] = "auto"
    name: str = ""
    disable_parallel_tool_use: bool = False

    def choice(self) -> ToolChoice:
        if self.type == "tool":
            return NamedTool(self.name)
        return "required" if self.type == "any" else self.type


class _Thinking(Fields):
    type: str


class _Output(Fields):
    effort: str | None = None
    format: Format | None = None


class MessageBody(Body, Sampled):
    messages: Items[_Message]
    system: Content[_Block] = Field(default_factory=list)
    stream: bool = False
    tools: Items[_Tool] = Field(default_factory=list)
    tool_choice: _ToolChoice = Field(default_factory=_ToolChoice)
    thinking: _Thinking | None = None
    output_config: _Output = Field(default_factory=_Output)
    output_format: Format | None = None
    expected: ClassVar = Sampled.expected | {"metadata", "service_tier", "cache_control"}
    unsupported_fields: ClassVar[Mapping[str, tuple[object, ...]]] = {
        "mcp_servers": ([],),
        "container": (),
    }

    def ask(self, builder: RequestBuilder) -> Asked:
        system = [
            b for b in self.system if not b.text.startswith(_BILLING) or "\n" in b.text.strip()
        ]
        messages = [Message("system", _parts([block], builder)) for block in system]
        messages += (Message(each.role, _parts(each.content, builder)) for each in self.messages)
        own = [
            Tool(t.name, t.description, t.input_schema) for t in self.tools if t.type == "custom"
        ]
        tools = builder.without_hosted(own, [t.type for t in self.tools if t.type != "custom"])
        if self.tool_choice.type in ("any", "tool") and not tools:
            raise invalid("That tool_choice needs tools.", "tool_choice")
        given = self.given_settings()
        if wanted := self.output_config.format or self.output_format:
            given |= wanted.settings(given.get("json_schema"))
        if self.thinking and self.thinking.type != "disabled":
            given |= thinking_settings(True, self.output_config.effort)
        elif self.thinking:
            given["thinking"] = "off"
        return builder.chat(
            with_late_instructions_as_users(messages),
            given,
            {} if self.thinking else {"thinking": "off"},  # As at Anthropic.
            tools=tools,
            tool_choice=self.tool_choice.choice(),
            parallel_calls=not self.tool_choice.disable_parallel_tool_use,
        )


def _parts(blocks: Iterable[_Block], builder: RequestBuilder) -> list[Part]:
    return on_lines(part for block in blocks for part in _parts_of(block, builder))


def _titled(title: str, parts: Iterable[Part]) -> list[Part]:
    return [Attachment(title, part.text) if isinstance(part, Text) else part for part in parts]


def _parts_of(block: _Block, builder: RequestBuilder) -> Sequence[Part]:
    source = block.source if isinstance(block.source, _Source) else None
    match block.type:
        case "text":
            return [Text(block.text)]
        case "thinking" | "redacted_thinking":
            return [Reasoning(block.thinking)]
        case "tool_use":
            return [ToolCall(block.id, block.name, json.dumps(block.input, ensure_ascii=False))]
        case "tool_result":
            return [tool_result(block.tool_use_id, _parts(block.content, builder), block.is_error)]
        case "image" if source and source.type == "base64":
            return builder.pictures(source.data)
        case "document" if source and source.type == "base64":
            return builder.files(source.data, block.title or "document.pdf")
        case "document" if source and source.type == "text":
            return [Attachment(block.title or "document", source.data)]
        case "document" if source and source.type == "content":
            return _titled(block.title or "document", _parts(source.content, builder))
        case "search_result":
            return _titled(f"{block.title} ({block.source})", _parts(block.content, builder))
        case "tool_reference":  # Deferred tools are offered from the start, to keep the cache.
            return [Text(f"The tool {block.tool_name} is available.")]
        case "image" | "document":
            raise invalid(ONLY_DATA, "messages")
    raise unsupported(f"Content of the type {block.type}", "messages")
