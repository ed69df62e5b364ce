"""An answer, whole or as lines of JSON."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from inglenook.core.events import Delta, Finish, ReasoningDelta, TextDelta, TokenLogprob
from inglenook.core.messages import Message
from inglenook.server.dialects.ollama.context import as_context
from inglenook.server.dialects.openai.replies import logprob_entries
from inglenook.server.errors import ApiError
from inglenook.server.fields import Json
from inglenook.server.replies import Reply, arguments_of, compact
from inglenook.server.request_builder import Asked


class OllamaReply(Reply):
    media_type = "application/x-ndjson"

    def __init__(self, asked: Asked, *, streams: bool, chat: bool) -> None:
        super().__init__(asked, streams=streams)
        self._chat, self._began = chat, time.monotonic()

    def whole(self) -> Json:
        answer = self.answers[0]
        fields = self._fields(answer.text, answer.reasoning, answer.logprobs, self._calls())
        return fields | self._ending()

    def delta(self, index: int, delta: Delta) -> str:
        if isinstance(delta, TextDelta):
            return _line(self._fields(delta.text, "", delta.logprobs))
        if isinstance(delta, ReasoningDelta):
            return _line(self._fields("", delta.text, delta.logprobs))
        return ""  # A call is sent whole.

    def finished(self, index: int, finish: Finish) -> str:
        return _line(self._fields(calls=calls)) if (calls := self._calls()) else ""

    def closing(self) -> str:
        return _line(self._fields() | self._ending())

    def keep_alive(self) -> str:
        """Its clients can't parse a blank line."""
        return _line(self._fields())

    def failure(self, error: ApiError) -> str:
        return _line(error.body("ollama"))

    def _fields(
        self,
        text: str = "",
        thinking: str = "",
        logprobs: Sequence[TokenLogprob] = (),
        calls: Sequence[Json] = (),
    ) -> Json:
        more = {"thinking": thinking, "tool_calls": calls}
        fields = piece(self.asked.name, self._chat, text, {k: v for k, v in more.items() if v})
        return fields | ({"logprobs": logprob_entries(logprobs)} if logprobs else {})

    def _calls(self) -> list[Json]:
        return [
            {"id": c.id, "function": {"index": n, "name": c.name, "arguments": arguments_of(c)}}
            for n, (c, _) in enumerate(self.answers[0].finished_calls)
        ]

    def _context(self) -> Json:
        request, answer = self.asked.requests[0], self.answers[0]
        if self._chat or request.raw:
            return {}
        kept = request.messages[answer.started.omitted_messages if answer.started else 0 :]
        return {"context": as_context([*kept, Message("assistant", answer.text)])}

    def _ending(self) -> Json:
        usage, total_s = self.usage, time.monotonic() - self._began
        writing_s = usage.output_tokens / usage.tokens_per_s if usage.tokens_per_s else 0
        return self._context() | {
            "done": True,
            "done_reason": "length" if self.answers[0].finish.reason == "length" else "stop",
            "total_duration": nanoseconds(total_s),
            "load_duration": nanoseconds(total_s - usage.ttft_s - writing_s),
            "prompt_eval_count": usage.prompt_tokens,
            "prompt_eval_cached_count": usage.cached_tokens,
            "prompt_eval_duration": nanoseconds(usage.ttft_s),
            "eval_count": usage.output_tokens,
            "eval_duration": nanoseconds(writing_s),
        }


def piece(model: str, chat: bool, text: str, more: Json) -> Json:
    head = {"model": model, "created_at": datetime.now(UTC).isoformat(), "done": False}
    if chat:
        return head | {"message": {"role": "assistant", "content": text, **more}}
    return head | {"response": text, **more}


def nanoseconds(seconds: float) -> int:
    """Never 0, since clients divide by it."""
    return max(1, round(seconds * 1e9))


def _line(fields: Json) -> str:
    return compact(fields) + "\n"
