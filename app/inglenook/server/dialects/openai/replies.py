"""Chat completions and plain completions, whole or in chunks."""

import secrets
import time
from collections import Counter
from collections.abc import Sequence

from inglenook.core.answer import Answer
from inglenook.core.events import Delta, Finish, TextDelta, TokenLogprob, ToolCallDelta
from inglenook.server.dialects.openai.requests import ChatBody, CompletionBody
from inglenook.server.errors import ApiError
from inglenook.server.fields import Json
from inglenook.server.replies import Reply, compact
from inglenook.server.request_builder import RequestBuilder

_LEAST_LOGPROB = -9999.0  # JSON has no infinity, and OpenAI writes this.


class CompletionReply(Reply):
    def __init__(self, body: ChatBody | CompletionBody, builder: RequestBuilder) -> None:
        super().__init__(body.ask(builder), streams=body.stream)
        self._chat = isinstance(body, ChatBody)
        self._with_usage = body.stream_options and body.stream_options.include_usage
        # A client that offers `functions` expects a `function_call`.
        self._old_calls = isinstance(body, ChatBody) and body.functions
        self._offsets = Counter[int]()
        kind = "chat.completion.chunk" if body.stream else "chat.completion"
        self._head = {
            "id": f"{'chatcmpl' if self._chat else 'cmpl'}-{secrets.token_hex(12)}",
            "object": kind if self._chat else "text_completion",
            "created": int(time.time()),
            "model": builder.name,
        }

    def whole(self) -> Json:
        choices = []
        for index, answer in enumerate(self.answers):
            content = {"message": self._message(answer)} if self._chat else {"text": answer.text}
            logprobs = answer.text_logprobs if answer.delta_count else None
            choices.append(self._choice(index, content, logprobs, answer.finish))
        return {**self._head, "choices": choices, "usage": self._usage()}

    def opening(self) -> str:
        delta = {"delta": {"role": "assistant", "content": ""}}
        return "".join(self._chunk(index, delta) for index in range(len(self.answers) * self._chat))

    def delta(self, index: int, delta: Delta) -> str:
        is_text = isinstance(delta, TextDelta)
        fields: Json = {"content" if is_text else "reasoning_content": delta.text}
        if isinstance(delta, ToolCallDelta):
            call = _call(delta.id, delta.name, delta.text)
            more = call if delta.name else {"function": {"arguments": delta.text}}
            fields = self._calls([{"index": delta.call, **more}])
        content: Json = {"delta": fields} if self._chat else {"text": delta.text}
        return self._chunk(index, content, delta.logprobs if is_text else ())

    def finished(self, index: int, finish: Finish) -> str:
        return self._chunk(index, {"delta": {}} if self._chat else {"text": ""}, None, finish)

    def closing(self) -> str:
        usage = _event({**self._head, "choices": [], "usage": self._usage()})
        return f"{usage if self._with_usage else ''}data: [DONE]\n\n"

    def keep_alive(self) -> str:
        return ": keep-alive\n\n"

    def failure(self, error: ApiError) -> str:
        return _event(error.body("openai"))

    def _message(self, answer: Answer) -> Json:
        message: Json = {"role": "assistant", "content": answer.text, "refusal": None}
        if answer.reasoning:
            message["reasoning_content"] = answer.reasoning
        if calls := [_call(c.id, c.name, c.arguments or "{}") for c, _ in answer.finished_calls]:
            message |= self._calls(calls) | {"content": answer.text or None}
        return message

    def _calls(self, calls: list[Json]) -> Json:
        return {"function_call": calls[0]["function"]} if self._old_calls else {"tool_calls": calls}

    def _chunk(
        self,
        index: int,
        content: Json,
        logprobs: Sequence[TokenLogprob] | None = None,
        finish: Finish | None = None,
    ) -> str:
        return _event({**self._head, "choices": [self._choice(index, content, logprobs, finish)]})

    def _choice(
        self,
        index: int,
        content: Json,
        logprobs: Sequence[TokenLogprob] | None,
        finish: Finish | None,
    ) -> Json:
        reported = None
        if self.asked.requests[index].logprobs is not None and logprobs is not None:
            reported = self._logprobs(index, logprobs)
        reason: str | None = finish.reason if finish else None
        if reason == "tool_calls" and self._old_calls:
            reason = "function_call"
        return {"index": index, **content, "logprobs": reported, "finish_reason": reason}

    def _logprobs(self, index: int, logprobs: Sequence[TokenLogprob]) -> Json:
        if self._chat:
            return {"content": logprob_entries(logprobs), "refusal": None}
        offsets = []
        for entry in logprobs:
            offsets.append(self._offsets[index])
            self._offsets[index] += len(entry.text)
        return {
            "tokens": [entry.text for entry in logprobs],
            "token_logprobs": [_finite(entry) for entry in logprobs],
            "top_logprobs": [
                {other.text: _finite(other) for other in (*c.top[::-1], c)} for c in logprobs
            ],
            "text_offset": offsets,
        }

    def _usage(self) -> Json:
        usage = self.usage
        return {
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.prompt_tokens + usage.output_tokens,
            "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": self.reasoning_tokens},
        }


def logprob_entries(logprobs: Sequence[TokenLogprob]) -> list[Json]:
    return [_entry(each) | {"top_logprobs": list(map(_entry, each.top))} for each in logprobs]


def _event(data: Json) -> str:
    return f"data: {compact(data)}\n\n"


def _call(call_id: str, name: str, arguments: str) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _entry(entry: TokenLogprob) -> Json:
    return {"token": entry.text, "logprob": _finite(entry), "bytes": list(entry.data)}


def _finite(entry: TokenLogprob) -> float:
    return max(_LEAST_LOGPROB, entry.logprob)
