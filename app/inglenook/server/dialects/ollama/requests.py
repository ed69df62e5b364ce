"""A request to chat or to generate, as our request."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal

from pydantic import Field

from inglenook.core.messages import Message, Part, Reasoning, Text, ToolCall
from inglenook.server.dialects.ollama.context import chat_in
from inglenook.server.dialects.openai.requests import (
    Alternatives,
    CallFields,
    ToolFields,
    read_tools,
)
from inglenook.server.errors import invalid
from inglenook.server.fields import Body, Fields, Items, Json
from inglenook.server.request_builder import Asked, RequestBuilder, tool_result
from inglenook.server.sampling import Sampled, thinking_settings


class _Message(Fields):
    role: str
    content: str = ""
    thinking: str = ""
    images: Items[str] = Field(default_factory=list)
    tool_calls: Items[CallFields] = Field(default_factory=list)
    tool_name: str = ""
    tool_call_id: str = ""


class Generation(Body):
    """`keep_alive` and load options such as `num_ctx` are passed over: they are the user's."""

    stream: bool = True
    options: Sampled = Field(default_factory=Sampled)
    format: Literal["", "json"] | Json = ""
    think: bool | str | None = None
    logprobs: bool = False
    top_logprobs: Alternatives = 0

    @property
    def wants_unloading(self) -> bool:
        return (self.model_extra or {}).get("keep_alive") in (0, "0", "0s", "0m")

    @property
    def alternatives(self) -> int | None:
        return self.top_logprobs if self.logprobs else None

    def settings(self) -> Json:
        given, think = self.options.given_settings(), self.think
        if given.get("max_tokens") == 0:  # Ollama sets no limit then.
            del given["max_tokens"]
        if self.format:
            given["json_schema"] = {"type": "object"} if self.format == "json" else self.format
        switch, effort = (None, think) if isinstance(think, str) else (think, None)
        return given | thinking_settings(switch, effort)


class ChatBody(Generation):
    messages: Items[_Message] = Field(default_factory=list)
    tools: Items[ToolFields] = Field(default_factory=list)
    truncate: bool = True  # Its clients count on the oldest turns being left out.

    def ask(self, builder: RequestBuilder) -> Asked | None:
        """None if the client only wants the model loaded or unloaded."""
        if not self.messages:
            return None
        return builder.chat(
            list(_messages(self.messages, builder)),
            self.settings(),
            tools=read_tools(self.tools, builder),
            logprobs=self.alternatives,
            may_trim=self.truncate,
        )


class GenerateBody(Generation):
    prompt: str = ""
    system: str = ""
    images: Items[str] = Field(default_factory=list)
    raw: bool = False
    context: list[int] = Field(default_factory=list, fail_fast=True)
    unsupported_fields: ClassVar = {"suffix": ("",), "template": ("",)}

    def ask(self, builder: RequestBuilder) -> Asked | None:
        if not self.prompt and not self.images:
            return None
        if self.raw:
            if self.images or self.system or self.context:
                raise invalid("A raw prompt takes no images, system or context.", "raw")
            return builder.raw([self.prompt], self.settings(), logprobs=self.alternatives)
        question = Message("user", [*_pictures(self.images, builder), Text(self.prompt)])
        messages = [Message("system", self.system), *chat_in(self.context), question]
        return builder.chat(
            messages, self.settings(), logprobs=self.alternatives, may_trim=bool(self.context)
        )


def _pictures(images: Sequence[str], builder: RequestBuilder) -> list[Part]:
    return [picture for image in images for picture in builder.pictures(image)]


def _messages(given: Sequence[_Message], builder: RequestBuilder) -> Iterator[Message]:
    """Calls may have no ids, so a result goes to the first open call of its name."""
    unanswered: list[ToolCall] = []
    count = 0
    for message in given:
        parts = [*_pictures(message.images, builder), Text(message.content)]
        match message.role.lower():
            case "system" | "developer":
                yield Message("system", parts)
            case "user":
                yield Message("user", parts)
            case "assistant":
                numbered = enumerate(message.tool_calls, count)
                unanswered = [c.function.call(c.id or f"call{n:05}") for n, c in numbered]
                count += len(unanswered)
                yield Message("assistant", [Reasoning(message.thinking), *parts, *unanswered])
            case "tool":
                call = min(
                    unanswered[:100],
                    key=lambda c: (c.id != message.tool_call_id, c.name != message.tool_name),
                    default=None,
                )
                if call:
                    unanswered.remove(call)
                yield Message("user", [tool_result(call.id if call else "", parts)])
            case _:
                raise invalid("A role must be system, user, assistant or tool.", "messages")
