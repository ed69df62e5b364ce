"""Chat completions and plain completions, as our request."""

import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from inglenook.chat.completion import MAX_ANSWERS
from inglenook.core.messages import MAX_LOGPROBS, Message, Part, Reasoning, Text, ToolCall
from inglenook.core.tools import NamedTool, Tool, ToolChoice
from inglenook.server.errors import invalid, unsupported
from inglenook.server.fields import Body, Content, Fields, Items, Json
from inglenook.server.request_builder import Asked, RequestBuilder, on_lines, tool_result
from inglenook.server.sampling import Sampled, thinking_settings

MAX_CHOICES = 256
Alternatives = Annotated[int, Field(ge=0, le=MAX_LOGPROBS)]
# These say who is asking or how OpenAI should bill it, and change no answer.
NO_EFFECT = {"user", "metadata", "store", "service_tier", "safety_identifier", "prompt_cache_key"}
NO_EFFECT |= {"prompt_cache_retention", "prompt_cache_options"}
_COMPLETION_TOKENS = 16  # OpenAI's default for that route.


class Function(Fields):
    name: str
    description: str = ""
    parameters: Json = Field(default_factory=dict)
    expected: ClassVar = frozenset({"strict"})

    def tool(self) -> Tool:
        return Tool(self.name, self.description, self.parameters)


class ToolFields(Fields):
    type: str = "function"
    function: Function | None = None


class _Called(Fields):
    name: str
    arguments: str | Json = "{}"
    expected: ClassVar = frozenset({"index", "parsed_arguments"})

    def call(self, call_id: str) -> ToolCall:
        given = self.arguments
        text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        return ToolCall(call_id, self.name, text)


class CallFields(Fields):
    id: str = ""
    function: _Called
    expected: ClassVar = frozenset({"type", "index"})


class _Picture(Fields):
    url: str
    detail: str = ""


class _File(Fields):
    file_data: str = ""
    filename: str = ""


class _Part(Fields):
    type: str
    text: str | None = Field(None, validation_alias=AliasChoices("text", "refusal"))
    image_url: Annotated[
        _Picture | None, BeforeValidator(lambda url: {"url": url} if isinstance(url, str) else url)
    ] = None
    file: _File | None = None


class MessageFields(Fields):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Content[_Part] = Field(default_factory=list)
    reasoning: str = Field("", validation_alias=AliasChoices("reasoning_content", "reasoning"))
    tool_calls: Items[CallFields] = Field(default_factory=list)
    function_call: _Called | None = None
    tool_call_id: str = ""
    unsupported_fields: ClassVar = {"audio": ()}


class Schema(Fields):
    value: Json | None = Field(None, alias="schema")
    expected: ClassVar = frozenset({"name", "description", "strict"})
    unsupported_fields: ClassVar = dict.fromkeys(
        ("regex", "grammar", "properties", "enum", "type"), ()
    )


class Format(Schema):
    type: str = "text"
    json_schema: Schema | None = None

    def settings(self, own: object = None) -> Json:
        """OpenAI and llama-server each put the schema in their own places."""
        places: list[object] = [
            place.value for place in (self, self.json_schema) if place and place.value is not None
        ]
        if self.type not in ("json_object", "json_schema" if places else "text"):
            message = "Use the type text, json_object, or json_schema with a schema."
            raise invalid(message, "response_format")
        places += [own] if own else []
        if any(schema != places[0] for schema in places):
            raise invalid("Give only one schema.", "response_format")
        places += [{"type": "object"}] if self.type == "json_object" else []
        return {"json_schema": places[0]} if places else {}


class ReasoningFields(Fields):
    effort: str | None = Field(None, validation_alias=AliasChoices("effort", "reasoning_effort"))
    enabled: bool | None = Field(
        None, validation_alias=AliasChoices("enabled", "enable_thinking", "thinking")
    )


class _StreamOptions(Fields):
    include_usage: bool = False


class Generation(Body, Sampled):
    stream: bool = False
    stream_options: _StreamOptions | None = None
    n: int = Field(1, ge=1, le=MAX_ANSWERS)
    response_format: Format | None = None
    expected: ClassVar = Sampled.expected | NO_EFFECT
    unsupported_fields: ClassVar = {
        **dict.fromkeys(("echo", "ignore_eos", "use_beam_search", "min_tokens"), (False,)),
        **dict.fromkeys(("lora", "stop_token_ids", "documents"), ([],)),
        **dict.fromkeys(("audio", "web_search_options", "structured_outputs"), ()),
        **dict.fromkeys(("suffix", "chat_template", "system"), ("",)),
        "best_of": (1,),
        "modalities": (["text"],),
    }

    def settings(self) -> Json:
        given = self.given_settings()
        wanted = self.response_format
        return given | (wanted.settings(given.get("json_schema")) if wanted else {})


class ChatBody(Generation):
    messages: Items[MessageFields]
    logprobs: bool | Alternatives = False
    top_logprobs: Alternatives = 0
    tools: Items[ToolFields] = Field(default_factory=list)
    functions: Items[Function] = Field(default_factory=list)
    tool_choice: str | Json = Field(
        "auto", validation_alias=AliasChoices("tool_choice", "function_call")
    )
    parallel_tool_calls: bool = True
    reasoning_effort: str | None = None
    reasoning: Annotated[
        ReasoningFields | None,
        BeforeValidator(lambda given: {"enabled": given} if isinstance(given, bool) else given),
    ] = None
    chat_template_kwargs: ReasoningFields | None = None
    think: bool | str | None = Field(
        None, validation_alias=AliasChoices("think", "enable_thinking")
    )

    def settings(self) -> Json:
        given, think, effort = super().settings(), self.think, self.reasoning_effort
        switch, effort = (None, effort or think) if isinstance(think, str) else (think, effort)
        match given.get("thinking"):
            case bool(on):
                given["thinking"] = "on" if on else "off"
            case {"type": kind}:
                given["thinking"] = "off" if kind == "disabled" else "on"
        for place in filter(None, (self.reasoning, self.chat_template_kwargs)):
            switch = switch if place.enabled is None else place.enabled
            effort = effort or place.effort
        thinking = thinking_settings(switch, effort)
        agreeing = "auto", thinking.get("thinking", "on")
        if thinking and given.pop("thinking", "auto") not in agreeing:
            message = "thinking contradicts reasoning_effort or enable_thinking. Give one of them."
            raise invalid(message, "thinking")
        return given | thinking

    def _alternatives(self) -> int | None:
        """Some clients give their number as `logprobs`, as for a plain completion."""
        if not self.logprobs:
            return None
        return self.top_logprobs or (0 if self.logprobs is True else self.logprobs)

    def ask(self, builder: RequestBuilder) -> Asked:
        if self.top_logprobs and not self.logprobs:
            raise invalid("top_logprobs needs logprobs to be true.", "top_logprobs")
        tools = (*read_tools(self.tools, builder), *(old.tool() for old in self.functions))
        tools, choice = read_choice(self.tool_choice, tools)
        return builder.chat(
            [_message(message, builder) for message in self.messages],
            self.settings(),
            copies=self.n,
            logprobs=self._alternatives(),
            tools=tools,
            tool_choice=choice,
            parallel_calls=self.parallel_tool_calls and not self.functions,
        )


class CompletionBody(Generation):
    prompt: Annotated[Items[Any], BeforeValidator(lambda p: p if isinstance(p, list) else [p])]
    logprobs: Alternatives | bool = False

    def ask(self, builder: RequestBuilder) -> Asked:
        if not all(isinstance(prompt, str) for prompt in self.prompt):
            raise unsupported("A prompt that isn't text, such as token ids,", "prompt")
        if not 0 < len(self.prompt) * self.n <= MAX_CHOICES or not all(self.prompt):
            raise invalid(f"Give prompts for 1 to {MAX_CHOICES} answers, none empty.", "prompt")
        return builder.raw(
            self.prompt,
            self.settings(),
            {"max_tokens": _COMPLETION_TOKENS},
            self.n,
            logprobs=None if self.logprobs is False else int(self.logprobs),
        )


def read_tools(given: Sequence[ToolFields], builder: RequestBuilder) -> tuple[Tool, ...]:
    if any(tool.type == "function" and not tool.function for tool in given):
        raise invalid("Each of the tools needs a function with a name.", "tools")
    if any(tool.type == "custom" for tool in given):  # The client's own, so it counts on it.
        raise unsupported("Outside /v1/responses, a tool of the type custom", "tools")
    tools = [tool.function.tool() for tool in given if tool.function]
    return builder.without_hosted(tools, [tool.type for tool in given if not tool.function])


def read_choice(given: str | Json, tools: tuple[Tool, ...]) -> tuple[tuple[Tool, ...], ToolChoice]:
    """In the forms of both chat completions and responses, with the tools that it leaves."""
    match given:
        case "auto":
            return tools, "auto"
        case "none":
            return tools, "none"
        case "required" | "any" if tools:
            return tools, "required"
        case {"function": {"name": str(name)}} | {"name": str(name)} if tools:
            return tools, NamedTool(name)
        case {"allowed_tools": {"mode": str(mode), "tools": list(some)}} | {
            "mode": str(mode),
            "tools": list(some),
        }:
            allowed = [read_choice(one, tools)[1] for one in some]
            return read_choice(mode, tuple(t for t in tools if NamedTool(t.name) in allowed))
    raise invalid("tool_choice must be auto, none, required or one of the tools.", "tool_choice")


def _message(given: MessageFields, builder: RequestBuilder) -> Message:
    parts = on_lines(part for each in given.content for part in _parts(each, builder))
    if given.role in ("tool", "function"):
        return Message("user", [tool_result(given.tool_call_id, parts)])
    if given.role == "assistant":
        calls = [call.function.call(call.id) for call in given.tool_calls]
        calls += [given.function_call.call("")] if given.function_call else []
        return Message("assistant", [Reasoning(given.reasoning), *parts, *calls])
    return Message("user" if given.role == "user" else "system", parts)


def _parts(part: _Part, builder: RequestBuilder) -> Iterator[Part]:
    if part.type in ("text", "input_text", "output_text", "refusal") and part.text is not None:
        yield Text(part.text)
    elif part.image_url:
        yield from builder.pictures(part.image_url.url, part.image_url.detail)
    elif part.file:
        yield from builder.files(part.file.file_data, part.file.filename)
    elif part.type in ("text", "image_url", "file"):
        raise invalid(f"A part of the type {part.type} needs that field too.", "messages")
    else:
        raise unsupported(f"Content of the type {part.type}", "messages")
