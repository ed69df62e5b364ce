"""Deletes a message or a version. Once Undo is no longer offered, it is erased from every copy."""

from functools import partial

from PySide6.QtCore import QObject

from inglenook.gui.state.maintenance import Maintenance
from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.state.typed.undo import Undo
from inglenook.gui.threads import Threads
from inglenook.storage.history import History
from inglenook.storage.records import StoredMessage
from inglenook.storage.revisions import Deletion


class Deletions(QObject):
    def __init__(
        self,
        history: History,
        threads: Threads,
        chat: OpenChat,
        undo: Undo,
        maintenance: Maintenance,
    ) -> None:
        super().__init__(chat)
        self._history, self._threads, self._chat = history, threads, chat
        self._undo, self._maintenance = undo, maintenance
        self._under_way: set[int] = set()
        threads.call(history.revisions.erase, on_error=lambda _error: None)

    def delete(self, message: StoredMessage) -> None:
        if message.id in self._under_way:  # Its key was pressed twice.
            return
        self._under_way.add(message.id)
        self._chat.adopt_preview()
        self._threads.call(partial(self._chat.history.revisions.delete, message.id), self._offer)
        self._chat.reload()
        self._chat.list_changed.emit()
        self._threads.after_calls(lambda: self._under_way.remove(message.id))

    def _offer(self, deletion: Deletion) -> None:
        revisions = self._history.of(deletion.chat_id).revisions

        def restore() -> None:
            self._threads.call(partial(revisions.restore, deletion))
            self._chat.open(deletion.chat_id)
            self._chat.list_changed.emit()

        def erase() -> None:
            self._threads.call(partial(revisions.erase, deletion))
            if revisions is self._history.revisions:
                self._threads.after_calls(self._maintenance.back_up)

        text = self.tr("The message was deleted.")
        if not deletion.was_only_version:
            text = self.tr("The version was deleted.")
        self._undo.offer(text, restore, deletion.chat_id, erase)
