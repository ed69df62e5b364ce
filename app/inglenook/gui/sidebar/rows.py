"""The rows of the History panel: chats under their headings, or search hits."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from PySide6.QtCore import QDate, QLocale

from inglenook.core.phrases import Phrase
from inglenook.gui.translation import say
from inglenook.storage.records import Chat
from inglenook.storage.search import Hit


@dataclass(frozen=True)
class Row:
    """A heading, unless it has a chat or is a folder."""

    title: str
    chat: Chat | None = None
    hit: Hit | None = None
    is_folder: bool = False
    folded: bool = False
    indented: bool = False


def chat_rows(chats: Sequence[Chat], folded: Collection[str], today: date) -> Iterator[Row]:
    def place(chat: Chat) -> tuple[bool, str]:
        if chat.pinned:
            return False, say(Phrase("history", "Pinned"))
        return bool(chat.folder), chat.folder or _period(date.fromtimestamp(chat.updated), today)

    for (is_folder, title), members in groupby(chats, place):
        hidden = is_folder and title in folded
        yield Row(title, is_folder=is_folder, folded=hidden)
        if not hidden:
            yield from (Row(chat.title, chat, indented=is_folder) for chat in members)


def _period(day: date, today: date) -> str:
    for days, name in (
        (0, Phrase("history", "Today")),
        (1, Phrase("history", "Yesterday")),
        (7, Phrase("history", "Previous 7 days")),
        (30, Phrase("history", "Previous 30 days")),
    ):
        if (today - day).days <= days:
            return say(name)
    # A date pattern, which translators rearrange.
    return QLocale().toString(QDate(day.year, day.month, 1), say(Phrase("history", "MMMM yyyy")))
