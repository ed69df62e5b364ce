"""How much of a tool's result the model is given. The user always keeps the whole."""

from collections.abc import Sequence
from dataclasses import replace

from inglenook.chat.attachments.fit import estimated_tokens
from inglenook.core.messages import Part, ToolCall, ToolResult

_MOST_BYTES, _BYTES_FOR_A_TOKEN = 40_000, 3
_SHORTEST = 200
_CUT = "\n[… {left:,} of this result's {all:,} characters are left out. Ask for less at once.]\n"


def with_limit(result: ToolResult, context: int) -> ToolResult:
    """About a quarter of the context. Counting bytes treats Chinese and English alike."""
    most = min(_MOST_BYTES, (context or _MOST_BYTES) // 4 * _BYTES_FOR_A_TOKEN)
    size = max(len(result.text.encode()), estimated_tokens(result.text) * _BYTES_FOR_A_TOKEN)
    if size <= most + len(_CUT):
        return result
    return replace(result, given=len(result.text) * most // size)


def as_given(part: Part) -> Part:
    """A cut result keeps its start, and its end, where errors and totals are."""
    if not isinstance(part, ToolResult) or part.given is None or part.given >= len(part.text):
        return part
    text, tail = part.text, part.given // 5
    note = _CUT.format(left=len(text) - part.given, all=len(text))
    return replace(
        part, text=text[: part.given - tail] + note + text[len(text) - tail :], given=None
    )


def shorter(parts: Sequence[Part]) -> dict[str, int]:
    """New limits for a turn that overflows, by call id. Empty if nothing can be gained.

    All older results go at once, so that the cached prefix then holds for many steps.
    """
    last_call = max((at for at, part in enumerate(parts) if isinstance(part, ToolCall)), default=0)
    sizes = {
        at: (part.call_id, size)
        for at, part in enumerate(parts)
        if isinstance(part, ToolResult)
        if (size := len(part.text) if part.given is None else part.given) > _SHORTEST + len(_CUT)
    }
    older = {call_id: _SHORTEST for at, (call_id, _) in sizes.items() if at < last_call}
    return older or {call_id: max(_SHORTEST, size // 2) for call_id, size in sizes.values()}
