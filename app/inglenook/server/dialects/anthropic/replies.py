"""A message, whole or as its events."""

import secrets

from inglenook.core.events import Delta, ReasoningDelta, ToolCallDelta
from inglenook.core.messages import Reasoning, ToolCall
from inglenook.server.dialects.anthropic.requests import MessageBody
from inglenook.server.errors import ApiError
from inglenook.server.fields import Json
from inglenook.server.replies import (
    Block,
    BlockReply,
    Written,
    arguments_of,
    named_event,
    whole_parts,
)
from inglenook.server.request_builder import RequestBuilder

# Some clients drop thinking that has no signature. We check none.
_SIGNATURE = "unsigned"


class MessageReply(BlockReply):
    def __init__(self, body: MessageBody, builder: RequestBuilder) -> None:
        super().__init__(body.ask(builder), streams=body.stream)
        self._head = {
            "id": f"msg_{secrets.token_hex(12)}",
            "type": "message",
            "role": "assistant",
            "model": builder.name,
        }

    def whole(self) -> Json:
        content = [_block(part, _SIGNATURE) for part in whole_parts(self.answers[0])]
        return {**self._head, "content": content, **self._ending(), "usage": self._usage()}

    def opening(self) -> str:
        started = self.answers[0].started
        usage = {"input_tokens": started.prompt_tokens if started else 0, "output_tokens": 0}
        empty: Json = {"content": [], "stop_reason": None, "stop_sequence": None, "usage": usage}
        return named_event("message_start", message=self._head | empty)

    def open_block(self, block: Block) -> str:
        empty = _block(block.part, "")
        return named_event("content_block_start", index=block.index, content_block=empty)

    def extend_block(self, block: Block, delta: Delta) -> str:
        if isinstance(delta, ToolCallDelta):
            return _delta(block, type="input_json_delta", partial_json=delta.text)
        if isinstance(delta, ReasoningDelta):
            return _delta(block, type="thinking_delta", thinking=delta.text)
        return _delta(block, type="text_delta", text=delta.text)

    def close_block(self, block: Block) -> str:
        stop = named_event("content_block_stop", index=block.index)
        if isinstance(block.first, ReasoningDelta):
            return _delta(block, type="signature_delta", signature=_SIGNATURE) + stop
        return stop

    def closing(self) -> str:
        ending = named_event("message_delta", delta=self._ending(), usage=self._usage())
        return ending + named_event("message_stop")

    def keep_alive(self) -> str:
        return named_event("ping")

    def failure(self, error: ApiError) -> str:
        return named_event("error", error=error.body("anthropic")["error"])

    def _ending(self) -> Json:
        finish, limit = self.answers[0].finish, self.asked.requests[0].settings["max_tokens"]
        reason = "stop_sequence" if finish.stop_string else "end_turn"
        if finish.reason == "tool_calls":
            reason = "tool_use"
        elif finish.reason == "length":
            reached = finish.usage.output_tokens == limit
            reason = "max_tokens" if reached else "model_context_window_exceeded"
        sequence = finish.stop_string if reason == "stop_sequence" else None
        return {"stop_reason": reason, "stop_sequence": sequence}

    def _usage(self) -> Json:
        usage = self.usage
        return {
            "input_tokens": usage.prompt_tokens - usage.cached_tokens,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": usage.cached_tokens,
            "output_tokens": usage.output_tokens,
        }


def _block(part: Written, signature: str) -> Json:
    if isinstance(part, ToolCall):
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": arguments_of(part)}
    if isinstance(part, Reasoning):
        return {"type": "thinking", "thinking": part.text, "signature": signature}
    return {"type": "text", "text": part.text}


def _delta(block: Block, **delta: str) -> str:
    return named_event("content_block_delta", index=block.index, delta=delta)
