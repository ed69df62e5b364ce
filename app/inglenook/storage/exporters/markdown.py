"""A chat's current branch as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator

from inglenook.core.messages import Part, Reasoning, Text
from inglenook.core.phrases import Phrase
from inglenook.markup.containment import contained, escaped_line
from inglenook.markup.fencing import fenced
from inglenook.markup.portable import for_other_viewers
from inglenook.storage.exporters.endings import ENDINGS
from inglenook.storage.exporters.remarks import (
    REASONING,
    SPEAKERS,
    USUAL,
    Style,
    answers_of,
    caption,
    name_of,
    only_in_json,
    remarks_on,
    shown_parts,
)
from inglenook.storage.history import History
from inglenook.storage.records import Chat


def markdown_document(
    history: History, chats: Iterable[Chat], style: Style = USUAL
) -> Iterator[str]:
    for number, chat in enumerate(chats):
        sections = filter(None, _sections(history, chat, style))
        yield "\n" * bool(number) + "\n\n".join(sections) + "\n"


def _sections(history: History, chat: Chat, style: Style) -> Iterator[str]:
    say, messages = style.say, history.messages.branch(chat.leaf_id)
    yield f"# {escaped_line(chat.title)}"
    if style.answers_only:
        yield from (contained(for_other_viewers(answer)) for answer in answers_of(messages))
        return
    if system := chat.settings.get("system"):
        yield from (f"## {say(SPEAKERS['system'])}", contained(system))
    for message in messages:
        name = escaped_line(name_of(chat, message))
        yield f"## {say(SPEAKERS[message.role])}" + (f" ({name})" if name else "")
        for part in shown_parts(message):
            yield from _blocks(part, say)
        if ending := ENDINGS.get(message.ended().ending):
            yield f"*({say(ending).lower()})*"
        yield from (f"*({escaped_line(say(remark))})*" for remark in remarks_on(message))
    yield from (f"*({say(remark)})*" for remark in only_in_json(messages))
    if any(message.images for message in messages):
        pictures = Phrase("exports", "Pictures are only in the HTML and JSON exports")
        yield f"*({say(pictures)})*"


def _blocks(part: Part, say: Callable[[Phrase], str]) -> Iterator[str]:
    if isinstance(part, Text):
        yield contained(for_other_viewers(part.text))
    elif not isinstance(part, Reasoning):
        line, text = caption(part)
        yield f"*{escaped_line(say(line))}*"
        if text:
            yield fenced(text)
    elif thought := part.text.strip():
        lines = re.split(r"\r\n?|\n", f"*{say(REASONING)}*\n\n{thought}")
        yield contained("\n".join(f"> {line}" for line in lines))
