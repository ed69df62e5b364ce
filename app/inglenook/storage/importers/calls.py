"""Other apps' tool calls and results, as the parts of an answer."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from inglenook.core.messages import Reasoning, Text, ToolCall, ToolResult, well_formed

Step = Text | Reasoning | ToolCall | ToolResult


def tool_call(call_id: object, name: object, given: object) -> ToolCall:
    """Arguments that are no JSON object, such as bare code, become its `input`."""
    arguments = decoded(given)
    if not isinstance(arguments, dict):
        arguments = {} if given in (None, "") else {"input": given}
    return ToolCall(_id(call_id), str(name or "tool"), _as_json(arguments))


def tool_result(call_id: object, content: object, *, is_error: bool = False) -> ToolResult:
    """`content` is text, any JSON, or a list of blocks as MCP has them."""
    blocks = decoded(content)
    if isinstance(blocks, list) and all(isinstance(b, dict) and "type" in b for b in blocks):
        text = "\n\n".join(map(_block, blocks))
    elif isinstance(content, str):
        text = content
    else:
        text = "" if content is None else _as_json(content)
    return ToolResult(_id(call_id), well_formed(text), is_error)


def paired(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Gives each call an id of its own and at most one result. Nothing if there is no call.

    A result without an id belongs to the latest call.
    """
    ordered: list[Step] = []
    ids: dict[str, str] = {}
    results: dict[str, list[ToolResult]] = defaultdict(list)
    for step in steps:
        if isinstance(step, ToolCall):
            own = step.id if step.id and step.id not in ids else f"call{len(ordered):05}"
            ids[step.id] = ids[""] = own
            ordered.append(replace(step, id=own))
        elif not isinstance(step, ToolResult):
            ordered += [step] * bool(step.text.strip())
        elif own := ids.get(step.call_id, ""):
            ordered += [ToolResult(own, "")] * (own not in results)
            results[own].append(step)
    if not ids:
        return ()
    return tuple(_whole(s, results[s.call_id]) if isinstance(s, ToolResult) else s for s in ordered)


def _whole(place: ToolResult, pieces: list[ToolResult]) -> ToolResult:
    text = "\n\n".join(piece.text for piece in pieces if piece.text)
    return replace(place, text=text, is_error=any(piece.is_error for piece in pieces))


def _block(block: dict[str, object]) -> str:
    texts = [text for name in ("title", "url", "text") if isinstance(text := block.get(name), str)]
    is_media = block["type"] in ("image", "input_image", "audio")
    return "\n".join(texts) if texts else f"[{block['type']}]" if is_media else _as_json(block)


def _id(value: object) -> str:
    return "" if value is None else str(value)


def decoded(value: object) -> object:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _as_json(value: object) -> str:
    return well_formed(json.dumps(value, ensure_ascii=False))
