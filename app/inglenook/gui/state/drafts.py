"""Keeps the composer's text with its chat, across switches and restarts."""

from PySide6.QtCore import QObject, QTimer

from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.widgets.text_input import TextInput
from inglenook.gui.workers import Workers
from inglenook.storage.chats import Chats

_SAVE_AFTER_MS = 500


class Drafts(QObject):
    def __init__(self, chats: Chats, workers: Workers, chat: OpenChat, field: TextInput) -> None:
        super().__init__(field)
        self._chats = chats
        self._workers = workers
        self._chat = chat
        self._field = field
        self._owner = chat.id
        # What this run has seen, which holds even if the disk refuses it.
        self._known: dict[str | None, str] = {}
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._timer.timeout.connect(self.save)
        field.textChanged.connect(self._on_typed)
        chat.switched.connect(self._on_switched)
        chat.changed.connect(self._on_changed)
        self._restore()

    def save(self) -> None:
        self._timer.stop()
        if self._owner in self._known:  # Or the stored draft is still to be read.
            self._store(self._owner, self._field.text())

    def give_back(self, chat_id: str | None, text: str) -> None:
        """Put a question that was refused in front of whatever has been typed since."""
        if chat_id == self._owner:
            self._field.set_text(_joined(text, self._field.text()))
            self.save()
        else:
            self._store(chat_id, _joined(text, self._known.get(chat_id, "")))

    def _store(self, chat_id: str | None, text: str) -> None:
        if self._known.get(chat_id) != text:
            self._known[chat_id] = text
            self._workers.call(lambda: self._chats.set_draft(chat_id, text))

    def _on_typed(self) -> None:
        if not self._timer.isActive():  # Restarting it would put off the save while typing lasts.
            self._timer.start()

    def _on_switched(self) -> None:
        self.save()
        self._owner = self._chat.id
        self._field.set_text(self._known.get(self._owner, ""))
        self._restore()

    def _on_changed(self) -> None:
        """A new chat got its id, or lost it again. The text stays where it is."""
        if self._owner != self._chat.id:
            self._store(self._owner, "")
            self._owner = self._chat.id
            self._known.setdefault(self._owner, "")
            self.save()

    def _restore(self) -> None:
        owner = self._owner

        def show(text: str) -> None:
            if owner not in self._known:
                self._known[owner] = text
                if text and owner == self._owner:
                    self._field.set_text(_joined(text, self._field.text()))

        self._workers.call(lambda: self._chats.draft(owner), show, lambda _error: show(""))


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
