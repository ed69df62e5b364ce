"""Messages as OpenAI's API takes them, with their pictures."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from inglenook.core.messages import Image, Message, Part, Text, ToolResult, plain_text
from inglenook.core.settings.resolved import Detail
from inglenook.engines.files.pictures import picture_bytes, unreadable
from inglenook.prompts.escaping import FOR_SERVERS
from inglenook.prompts.message_layout import arrange, openai_fields
from inglenook.prompts.pictures import split_at_pictures, with_stand_ins


def openai_messages(
    messages: Sequence[Message], detail: Detail, with_reasoning: bool = False
) -> Iterator[dict[str, Any]]:
    """Only the user may send pictures, so those of a tool or an answer follow as the user's."""
    messages, pictures = with_stand_ins(FOR_SERVERS.messages(messages))
    carried: list[str | Image] = []

    def from_the_user(pieces: list[str | Image]) -> dict[str, Any]:
        return {"role": "user", "content": [_part(piece, detail) for piece in pieces]}

    last_role = ""
    for message in arrange(messages, system_role=True, tool_role=True):
        fields = openai_fields(message)
        if with_reasoning and message.calls and message.reasoning:
            fields["reasoning_content"] = message.reasoning
        pieces = split_at_pictures(fields["content"], pictures)
        images = [piece for piece in pieces if isinstance(piece, Image)]
        if fields["role"] == "user" and (carried or images):
            fields, carried = from_the_user(carried + pieces), []
        elif carried and (last_role, fields["role"]) == ("tool", "assistant"):
            yield from_the_user(carried)
            carried = []
        if fields["role"] != "user" and images:
            fields["content"] = "".join(p if isinstance(p, str) else _named(p) for p in pieces)
            carried += (piece for image in images for piece in (_named(image), image))
        last_role = fields["role"]
        yield fields
    if carried:
        yield from_the_user(carried)


def without_tool_pictures(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Each is marked in its result's text."""

    def changed(part: Part) -> Part:
        if not isinstance(part, ToolResult) or not part.images:
            return part
        return replace(part, text=plain_text([*part.images, Text(part.text)]), images=())

    return tuple(Message(message.role, map(changed, message.parts)) for message in messages)


def _named(image: Image) -> str:
    return f"[Picture: {image.label}]\n"


def _part(piece: str | Image, chats_detail: Detail) -> dict[str, Any]:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    from inglenook.pictures.decoding import without_metadata

    try:
        data, media_type = without_metadata(picture_bytes(piece))
    except (OSError, ValueError) as error:
        raise unreadable(piece) from error
    address = {"url": f"data:{media_type};base64,{base64.b64encode(data).decode()}"}
    if (detail := piece.detail or chats_detail) != "medium":  # Otherwise the server chooses.
        address["detail"] = detail
    return {"type": "image_url", "image_url": address}
