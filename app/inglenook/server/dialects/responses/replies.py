"""A response, whole or as its events."""

import itertools
import secrets
import time
from collections.abc import Sequence

from inglenook.core.events import Delta, ReasoningDelta, TextDelta, ToolCallDelta
from inglenook.core.messages import Message, Reasoning, Text, ToolCall
from inglenook.server.dialects.openai.replies import logprob_entries
from inglenook.server.dialects.responses.requests import ResponseBody
from inglenook.server.dialects.responses.store import Store
from inglenook.server.errors import ApiError
from inglenook.server.fields import Json
from inglenook.server.replies import (
    Block,
    BlockReply,
    Written,
    arguments_of,
    is_whole,
    named_event,
    whole_parts,
)
from inglenook.server.request_builder import RequestBuilder


class ResponseReply(BlockReply):
    def __init__(self, store: Store, body: ResponseBody, builder: RequestBuilder) -> None:
        self._chat = body.chat(builder, store)
        super().__init__(body.ask(builder, self._chat), streams=body.stream)
        self._store = store if body.store else None
        self._tools = body.offered_tools()
        self._key, self._numbers = secrets.token_hex(16), itertools.count()
        settings = self.asked.requests[0].settings
        repeated = {"instructions", "previous_response_id", "metadata", "store", "truncation"}
        self._head = body.model_dump(include=repeated | {"tool_choice", "parallel_tool_calls"}) | {
            "id": f"resp_{self._key}",
            "object": "response",
            "created_at": int(time.time()),
            "model": builder.name,
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "output": [],
            "usage": None,
            "tools": [tool.model_dump(exclude_unset=True) for tool in body.tools],
            "temperature": settings["temperature"],
            "top_p": settings["top_p"],
            "max_output_tokens": settings["max_tokens"],
        }

    def whole(self) -> Json:
        return self._completed(whole_parts(self.answers[0]))

    def opening(self) -> str:
        return self._event("created", response=self._head) + self.keep_alive()

    def keep_alive(self) -> str:
        """Not a comment, since some clients time the gaps between events."""
        return self._event("in_progress", response=self._head)

    def open_block(self, block: Block) -> str:
        item = self._item(block.index, block.part, "in_progress")
        if "content" not in item:
            return self._event("output_item.added", output_index=block.index, item=item)
        return self._event(
            "output_item.added", output_index=block.index, item=item | {"content": []}
        ) + self._about(block, "content_part.added", part=item["content"][0])

    def extend_block(self, block: Block, delta: Delta) -> str:
        if isinstance(delta, TextDelta):
            logprobs = logprob_entries(delta.logprobs)
            return self._about(block, "output_text.delta", delta=delta.text, logprobs=logprobs)
        if isinstance(delta, ReasoningDelta):
            return self._about(block, "reasoning_text.delta", delta=delta.text)
        if isinstance(block.first, ToolCallDelta) and self._is_custom(block.first.name):
            return ""  # Its text is known only once the arguments can be parsed.
        return self._about(block, "function_call_arguments.delta", delta=delta.text)

    def close_block(self, block: Block) -> str:
        item = self._item(block.index, part := block.part)
        if not isinstance(part, ToolCall):
            if isinstance(part, Text):
                text = self._about(block, "output_text.done", text=part.text, logprobs=[])
            else:
                text = self._about(block, "reasoning_text.done", text=part.text)
            text += self._about(block, "content_part.done", part=item["content"][0])
        elif "input" in item:
            text = self._about(block, "custom_tool_call_input.delta", delta=item["input"])
            text += self._about(block, "custom_tool_call_input.done", input=item["input"])
        else:
            fields = {"name": item["name"], "arguments": item["arguments"]}
            text = self._about(block, "function_call_arguments.done", **fields)
        return text + self._event("output_item.done", output_index=block.index, item=item)

    def closing(self) -> str:
        response = self._completed([block.part for block in self.blocks])
        return self._event(response["status"], response=response)

    def failure(self, error: ApiError) -> str:
        problem = {"code": error.code or "server_error", "message": str(error)}
        return self._event("failed", response=self._head | {"status": "failed", "error": problem})

    def _completed(self, parts: Sequence[Written]) -> Json:
        usage, was_cut = self.usage, self.answers[0].finish.reason == "length"
        details = {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0}
        response = self._head | {
            "status": "incomplete" if was_cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if was_cut else None,
            "output": [self._item(index, part) for index, part in enumerate(parts)],
            "usage": {
                "input_tokens": usage.prompt_tokens,
                "input_tokens_details": details,
                "output_tokens": usage.output_tokens,
                "output_tokens_details": {"reasoning_tokens": self.reasoning_tokens},
                "total_tokens": usage.prompt_tokens + usage.output_tokens,
            },
        }
        if self._store:
            answer = Message("assistant", whole_parts(self.answers[0]))
            self._store.put(response, (*self._chat, answer))
        return response

    def _item(self, index: int, part: Written, status: str = "") -> Json:
        item: Json = {"id": self._id(index, type(part))}
        item["status"] = status or ("completed" if is_whole(part) else "incomplete")
        if isinstance(part, Reasoning):
            content: Json = {"type": "reasoning_text", "text": part.text}
            return item | {"type": "reasoning", "summary": [], "content": [content]}
        if isinstance(part, Text):
            logprobs = [] if status else logprob_entries(self.answers[0].text_logprobs)
            content = {"type": "output_text", "text": part.text, "annotations": []}
            content["logprobs"] = logprobs
            return item | {"type": "message", "role": "assistant", "content": [content]}
        item |= {"call_id": part.id, "name": part.name}
        if (known := self._tools.get(part.name)) and known[0]:
            item |= {"namespace": known[0], "name": known[1].name}
        if self._is_custom(part.name):
            text = str(arguments_of(part).get("input", ""))
            return item | {"type": "custom_tool_call", "input": text}
        return item | {"type": "function_call", "arguments": part.arguments}

    def _is_custom(self, name: str) -> bool:
        return name in self._tools and self._tools[name][1].type == "custom"

    def _id(self, index: int, kind: type) -> str:
        prefixes: dict[type, str] = {Text: "msg", TextDelta: "msg"}
        prefixes |= {Reasoning: "rs", ReasoningDelta: "rs"}
        return f"{prefixes.get(kind, 'fc')}_{self._key}_{index}"

    def _about(self, block: Block, kind: str, /, **fields: object) -> str:
        if not isinstance(block.first, ToolCallDelta):
            fields["content_index"] = 0
        item_id = self._id(block.index, type(block.first))
        return self._event(kind, item_id=item_id, output_index=block.index, **fields)

    def _event(self, kind: str, /, **fields: object) -> str:
        return named_event(f"response.{kind}", sequence_number=next(self._numbers), **fields)
