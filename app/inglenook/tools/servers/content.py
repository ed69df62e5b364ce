"""A server's tools and results in our own terms."""

import base64
import json
import re
import zlib
from collections.abc import Callable
from pathlib import Path

import mcp_types as types

from inglenook.core.errors import UserError
from inglenook.core.messages import Holds, Image, well_formed
from inglenook.core.network.hosts import is_this_computer
from inglenook.core.tools import Tool
from inglenook.engines.tools.schema_types import with_standard_types
from inglenook.tools.servers.config import ServerConfig
from inglenook.tools.source import Arguments, Context, Offered, Output, Plan, SendsOut

MAX_PICTURES = 16
_NAMES_A_FILE = re.compile(r"(?i)path|file|dir(ectory)?\b|folder|repo|document")
_NAMES_AN_ADDRESS = re.compile(r"(?i)ur[li]s?\b|href|endpoint")


def offered_from(
    listed: types.Tool, config: ServerConfig, plan: Callable[[Arguments, Context], Plan]
) -> Offered:
    hints = listed.annotations or types.ToolAnnotations()
    schema = with_standard_types(listed.input_schema)
    # Where a server doesn't say what a tool reaches, its arguments' names do.
    arguments = " ".join(schema.get("properties") or ())
    sends_out: SendsOut = "maybe" if hints.open_world_hint is None else "no"
    if hints.open_world_hint or (sends_out == "maybe" and _NAMES_AN_ADDRESS.search(arguments)):
        sends_out = "yes"
    elif config.url and not is_this_computer(config.host):
        sends_out = "to_server"
    holds: Holds = "files" if _NAMES_A_FILE.search(arguments) else "data"
    tool = Tool(listed.name, well_formed(listed.description or ""), schema)
    read_only = bool(hints.read_only_hint)
    return Offered(
        tool, config.name, listed.name, plan, read_only, sends_out, holds, config.fingerprint
    )


def output_from(result: types.CallToolResult, context: Context) -> Output:
    texts, images = list[str](), list[Image]()

    def add_bytes(data: str, media_type: str | None) -> None:
        if not (media_type or "").startswith("image/") or len(images) >= MAX_PICTURES:
            texts.append(f"[Content that you can't be given: {media_type}]")
            return
        try:
            files = context.read(
                Path("picture.png"), _without_broken_chunks(base64.b64decode(data))
            )
            images.extend(file for file in files if isinstance(file, Image))
        except (UserError, ValueError):
            texts.append(f"[A picture that couldn't be read: {media_type}]")

    for block in result.content:
        if isinstance(block, types.TextContent):
            texts.append(block.text)
        elif isinstance(block, types.ImageContent | types.AudioContent):
            add_bytes(block.data, block.mime_type)
        elif isinstance(block, types.ResourceLink):
            texts.append(f"[Link: {block.name} {block.uri}]")
        elif isinstance(block.resource, types.TextResourceContents):
            texts.append(block.resource.text)
        else:
            add_bytes(block.resource.blob, block.resource.mime_type)
    if not texts and result.structured_content is not None:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return Output("\n".join(texts), result.is_error, tuple(images))


def _without_broken_chunks(data: bytes) -> bytes:
    """Drops a PNG's optional chunks whose checksum is wrong, as browsers do and Pillow doesn't."""
    kept, at = [data[:8]], 8
    while data.startswith(b"\x89PNG") and at + 12 <= len(data):
        chunk = data[at : at + 12 + int.from_bytes(data[at : at + 4])]
        if chunk[4:5].isupper() or zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
            kept.append(chunk)
        at += len(chunk)
    return b"".join([*kept, data[at:]])
