"""Keeps the composer's text with its chat."""

from PySide6.QtCore import QObject

from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.state.typed.unsent import Unsent, paragraphs
from inglenook.gui.widgets.text_input import TextInput


class Drafts(QObject):
    def __init__(self, unsent: Unsent, chat: OpenChat, field: TextInput) -> None:
        super().__init__(field)
        self._unsent = unsent
        self._chat = chat
        self._field = field
        self._owner = chat.id
        field.textChanged.connect(self._keep)
        unsent.loaded.connect(self._on_loaded)
        chat.switched.connect(self._on_switched)
        chat.id_changed.connect(self._on_id_changed)

    def save(self) -> None:
        self._unsent.save()

    def give_back(self, chat_id: str | None, text: str) -> None:
        """Put a question that was refused in front of whatever has been typed since."""
        self._unsent.put(chat_id, "", paragraphs(text, self._unsent.get(chat_id, "")))
        self._show()
        self.save()

    def _keep(self) -> None:
        if self._unsent.is_loaded:  # Otherwise it would take the stored draft's place.
            self._unsent.put(self._owner, "", self._field.text())

    def _show(self) -> None:
        self._field.set_text(self._unsent.get(self._owner, ""))

    def _on_loaded(self) -> None:
        typed = self._field.text()
        self._field.set_text(paragraphs(self._unsent.get(self._owner, ""), typed))
        self._field.document().setModified(bool(typed))
        self._keep()

    def _on_switched(self) -> None:
        self._owner = self._chat.id
        if self._unsent.is_loaded:
            self._show()

    def _on_id_changed(self, before: str | None, now: str | None) -> None:
        self._owner = self._chat.id
        text = self._unsent.get(before, "")
        self._unsent.put(before, "", "")
        self.give_back(now, text)
