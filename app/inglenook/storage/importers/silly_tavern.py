"""SillyTavern's .jsonl: a header, and then a line for each message, with its swipes."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import PurePath
from typing import IO, Any

from inglenook.core.phrases import Phrase
from inglenook.storage.importers.incoming import (
    IncomingChat,
    Json,
    Node,
    attachment,
    chat_id,
    made_by,
    text_of,
    time_of,
)
from inglenook.storage.importers.json_records import (
    MAX_CHAT_BYTES,
    TOO_LARGE,
    BrokenJsonError,
    Record,
    parsed,
)
from inglenook.storage.importers.omissions import Omission

LINES = "lines of SillyTavern"  # The key under which a file's lines make one record.

_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:chat_metadata|user_name|character_name)"')
_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{ *"')
_BAD_LINES = Phrase("notices", "lines that were skipped: {count:,}, from line {first:,} on")
_NAMES = re.compile(r"\{\{(char|user)\}\}", re.IGNORECASE | re.ASCII)
_STAMP = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s")
_SPOKEN_TIME = re.compile(r"([a-z]{3})[a-z]* (\d\d?), (\d{4}) (\d\d?):(\d\d) ?([ap])m")
# Always English, unlike strptime's.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def is_its_file(name: str, file: Any) -> bool:
    """Other JSON Lines are taken too, so that they aren't called broken JSON."""
    start = file.peek(200)
    return bool(_START.match(start) or (name.lower().endswith(".jsonl") and _OBJECT.match(start)))


def read_lines(name: str, file: IO[bytes], advance: Callable[[int], None]) -> Iterator[Record]:
    """One record for the whole chat. A broken line costs only itself, and is reported."""
    lines, bad, size = [], [], 0
    for number, line in enumerate(iter(lambda: file.readline(MAX_CHAT_BYTES + 1), b""), 1):
        advance(len(line))
        if (size := size + len(line)) > MAX_CHAT_BYTES:
            raise BrokenJsonError(TOO_LARGE)
        if line := line.removeprefix(b"\xef\xbb\xbf").strip():
            try:
                lines.append({**parsed(line).value})
            except (ValueError, TypeError, RecursionError):
                bad.append(number)
    if any("mes" in line or "chat_metadata" in line for line in lines[:2]):
        yield Record({LINES: lines, "title": PurePath(name).stem})
    else:
        yield from map(Record, lines)
    if bad:
        raise BrokenJsonError(_BAD_LINES.fill(count=len(bad), first=bad[0]))


def read(record: Json) -> IncomingChat:
    header: Json = next((line for line in record[LINES][:1] if "mes" not in line), {})
    messages = [line for line in record[LINES] if line is not header]
    speakers = [
        text_of(m.get("name")) for m in messages if not m.get("is_user") and not _is_aside(m)
    ]
    users = (text_of(m.get("name")) for m in messages if m.get("is_user"))
    # Newer versions write "unused" for both names in the header.
    user = next(users, text_of(header.get("user_name")).replace("unused", "")) or "User"
    is_group = len(set(speakers)) > 1
    nodes: list[Node] = []
    shown = None
    for message in messages:
        versions, chosen = _versions(message, shown, user, named=is_group)
        nodes += versions
        shown = versions[chosen].key
    began = header.get("create_date") or next((m.get("send_date") for m in messages), None)
    # A branch is a file of its own that begins like the chat that it came from.
    branch = record["title"] if (header.get("chat_metadata") or {}).get("main_chat") else ""
    identity = chat_id("silly-tavern", began, branch, [node.key for node in nodes[:1]])
    chat = IncomingChat(identity, record["title"], _time_of(began), None, nodes, shown)
    if speakers and not is_group:
        chat.details = {"speaker": speakers[0]}
    if note := text_of((header.get("chat_metadata") or {}).get("note_prompt")).strip():
        chat.take_settings({"system": note})
    return chat


def _is_aside(message: Json) -> bool:
    """From the narrator, or a comment."""
    return bool((message.get("extra") or {}).get("type"))


def _versions(
    message: Json, parent: str | None, user: str, *, named: bool
) -> tuple[list[Node], int]:
    """The message's swipes, and which is shown. That one's latest text is in `mes`."""
    swipes, infos = list(message.get("swipes") or [""]), message.get("swipe_info") or []
    chosen = min(max(int(message.get("swipe_id") or 0), 0), len(swipes) - 1)
    swipes[chosen] = message["mes"]
    names = {"char": text_of(message.get("name")), "user": user}
    is_user, nodes = bool(message.get("is_user")), []
    for number, swipe in enumerate(swipes):
        info = message if number == chosen else (infos[number : number + 1] or [None])[0] or {}
        extra, text = info.get("extra") or {}, text_of(swipe)
        if parent is None:  # A greeting is stored as the card has it.
            text = _NAMES.sub(lambda match: names[match[1].lower()], text)
        if named and text and not is_user and not _is_aside(message):
            text = f"{names['char']}: {text}"
        files = filter(None, (extra.get("file"), *(extra.get("files") or ())))
        pictures = extra.get("media") or list(filter(None, [extra.get("image")]))
        node = Node(
            chat_id("version", parent, is_user, text),
            parent,
            text=text,
            reasoning=text_of(extra.get("reasoning")),
            created=_time_of(info.get("send_date") or message.get("send_date")),
            details=made_by(extra.get("model")),
            attachments=tuple(attachment(file.get("name"), file.get("text")) for file in files),
            left_out=(Omission.PICTURES,) * len(pictures),
        )
        if message.get("is_system"):  # Hidden from the model.
            node.details["in_context"] = "excluded"
        nodes.append(node.spoken_by("user" if is_user else "assistant"))
    return nodes, chosen


def _time_of(value: object) -> float | None:
    """Older versions write the local time, in two ways of their own."""
    try:
        if stamp := _STAMP.match(str(value)):
            year, month, day, hour, minute, second = map(int, stamp.groups())
        elif spoken := _SPOKEN_TIME.match(str(value).lower()):
            day, year, hour, minute = map(int, spoken.groups()[1:5])
            month, second = _MONTHS.index(spoken[1]) + 1, 0
            hour = hour % 12 + 12 * (spoken[6] == "p")
        else:
            return time_of(value)
        return time_of(datetime(year, month, day, hour, minute, second).timestamp())
    except (ValueError, OverflowError, OSError):
        return None
