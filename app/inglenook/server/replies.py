"""The one stream of events from which every dialect writes its reply."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from inglenook.core.answer import Answer
from inglenook.core.events import Delta, Finish, ReasoningDelta, ToolCallDelta, Usage
from inglenook.core.messages import Reasoning, Text, ToolCall
from inglenook.core.tools import parsed_arguments
from inglenook.server.errors import ApiError
from inglenook.server.fields import Json
from inglenook.server.request_builder import Asked

Written = Text | Reasoning | ToolCall


class Reply(ABC):
    """Each event is in `answers` before a method is told of it. They return text for the stream."""

    media_type = "text/event-stream"

    def __init__(self, asked: Asked, *, streams: bool) -> None:
        self.asked, self.streams = asked, streams
        self.answers = [Answer() for _ in asked.requests]
        self.reasoning_tokens = 0

    @property
    def usage(self) -> Usage:
        """Copies of a prompt count once."""
        each = [answer.usage for answer in self.answers]
        return Usage(
            prompt_tokens=sum(usage.prompt_tokens for usage in each[:: self.asked.copies]),
            cached_tokens=sum(usage.cached_tokens for usage in each[:: self.asked.copies]),
            output_tokens=sum(usage.output_tokens for usage in each),
            ttft_s=each[0].ttft_s,
            tokens_per_s=each[0].tokens_per_s,
        )

    @abstractmethod
    def whole(self) -> Json:
        """For a client that doesn't stream."""

    def opening(self) -> str:
        return ""

    @abstractmethod
    def delta(self, index: int, delta: Delta) -> str: ...

    @abstractmethod
    def finished(self, index: int, finish: Finish) -> str: ...

    def closing(self) -> str:
        return ""

    @abstractmethod
    def keep_alive(self) -> str: ...

    @abstractmethod
    def failure(self, error: ApiError) -> str: ...


@dataclass
class Block:
    """One part of an answer while it is streamed."""

    index: int
    first: Delta
    pieces: list[str] = field(default_factory=list)

    @property
    def part(self) -> Written:
        text = "".join(self.pieces)
        if isinstance(self.first, ToolCallDelta):
            return ToolCall(self.first.id, self.first.name, text)
        return Reasoning(text) if isinstance(self.first, ReasoningDelta) else Text(text)


class BlockReply(Reply):
    """For the dialects that open and close each part of an answer."""

    def __init__(self, asked: Asked, *, streams: bool) -> None:
        super().__init__(asked, streams=streams)
        self.blocks: list[Block] = []
        self._open: dict[object, Block] = {}

    def delta(self, index: int, delta: Delta) -> str:
        key, text = delta.call if isinstance(delta, ToolCallDelta) else type(delta), ""
        if key not in self._open:
            # Another server may interleave calls, so an unfinished one stays open.
            ended = [key for key, block in self._open.items() if is_whole(block.part)]
            text = "".join(self.close_block(self._open.pop(key)) for key in ended)
            self._open[key] = Block(len(self.blocks), delta)
            self.blocks.append(self._open[key])
            text += self.open_block(self._open[key])
        self._open[key].pieces.append(delta.text)
        return text + (self.extend_block(self._open[key], delta) if delta.text else "")

    def finished(self, index: int, finish: Finish) -> str:
        return "".join(map(self.close_block, self._open.values()))

    @abstractmethod
    def open_block(self, block: Block) -> str: ...

    @abstractmethod
    def extend_block(self, block: Block, delta: Delta) -> str: ...

    @abstractmethod
    def close_block(self, block: Block) -> str: ...


def whole_parts(answer: Answer) -> list[Written]:
    """Without a call that was cut off."""
    finished = [call for call, _ in answer.finished_calls]
    written = (part for part in answer.parts if isinstance(part, Written))
    return [part for part in written if not isinstance(part, ToolCall) or part in finished]


def is_whole(part: Written) -> bool:
    return not isinstance(part, ToolCall) or parsed_arguments(part.arguments) is not None


def arguments_of(call: ToolCall) -> Json:
    """For a dialect that needs an object. An empty one might run the tool with its defaults."""
    arguments = parsed_arguments(call.arguments or "{}")
    return {"invalid": call.arguments} if arguments is None else arguments


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def named_event(kind: str, /, **fields: object) -> str:
    return f"event: {kind}\ndata: {compact({'type': kind, **fields})}\n\n"
