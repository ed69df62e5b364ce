"""Keeps whatever is typed and not yet sent, by its place, across switches, quits and kills."""

import json
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from inglenook.core.settings.kinds import Textual, Values
from inglenook.core.settings.table import CHAT_SETTINGS
from inglenook.gui.state.typed.backlog import Backlog
from inglenook.gui.threads import Threads
from inglenook.gui.throttle import Throttle
from inglenook.gui.widgets.text_input import TextInput, text_of
from inglenook.storage.database.errors import DamageError
from inglenook.storage.history import History
from inglenook.storage.unsent import Place, read_unsent, write_unsent

_SAVE_AFTER_MS = 500
_TEXTUAL = {row.key for row in CHAT_SETTINGS if isinstance(row, Textual)}


class Unsent(QObject):
    """It is read before any stored chat is, so only the new chat needs to wait for `loaded`."""

    loaded = Signal()

    def __init__(self, history: History, threads: Threads, backlog: Backlog) -> None:
        super().__init__(threads)
        self._history, self._backlog = history, backlog
        self._texts: dict[Place, str] = {}
        self._waiting: dict[Place, str] = {}  # Changed since the last save, as readable text.
        self.is_loaded = False
        self._timer = Throttle(self, _SAVE_AFTER_MS, self.save)
        threads.call(self._read, self._on_read, lambda _error: self._on_read({}))

    def get(self, chat_id: str | None, field: str) -> str:
        return self._texts.get((chat_id, field), "")

    def put(self, chat_id: str | None, field: str, text: str, readable: str | None = None) -> None:
        """`readable` is what the user is offered, in place of `text`, if it can't be saved."""
        if text != self.get(chat_id, field):
            self._texts[chat_id, field] = text
            self._waiting[chat_id, field] = text if readable is None else readable
            self._timer.request()

    def get_values(self, chat_id: str | None, field: str) -> dict[str, Any]:
        with suppress(ValueError, TypeError):
            return {**json.loads(self.get(chat_id, field))}
        return {}

    def put_values(self, chat_id: str | None, field: str, values: Values) -> None:
        self.put(chat_id, field, json.dumps(values) if values else "", typed_in(values))

    def fields_of(self, chat_id: str | None) -> list[str]:
        return [field for (owner, field), text in self._texts.items() if owner == chat_id and text]

    def follow(
        self, box: QPlainTextEdit | QLineEdit, chat_id: str | None, field: str, original: str = ""
    ) -> None:
        """Show what was last typed there, or else `original`, and keep each change."""

        def keep() -> None:
            text = text_of(box)
            self.put(chat_id, field, "" if text == original else text)

        text = self.get(chat_id, field) or original
        if isinstance(box, QLineEdit):
            box.setText(text)
        else:
            (box.set_text if isinstance(box, TextInput) else box.setPlainText)(text)
        box.textChanged.connect(keep)

    def save(self) -> None:
        self._timer.stop()
        waiting, self._waiting = self._waiting, {}
        # Text that has moved reaches its new place before it leaves the old one.
        for place in sorted(waiting, key=lambda place: not self._texts[place]):
            store = partial(write_unsent, self._history, place, self._texts[place])
            self._backlog.write(place, store, waiting[place], place[0])

    def forget(self, chat_ids: Collection[str]) -> None:
        for known in (self._texts, self._waiting):
            for place in [place for place in known if place[0] in chat_ids]:
                del known[place]

    def _read(self) -> dict[Place, str]:
        with suppress(DamageError):  # It is repaired by then.
            return read_unsent(self._history)
        return read_unsent(self._history)

    def _on_read(self, stored: dict[Place, str]) -> None:
        self._texts, self.is_loaded = stored | self._texts, True
        self.loaded.emit()


def typed_in(values: Values) -> str:
    """The texts among some settings, as a person would read them."""
    typed = (value for key, value in values.items() if key in _TEXTUAL)
    return paragraphs(
        *("\n".join(map(str, v)) if isinstance(v, list | tuple) else str(v) for v in typed)
    )


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
