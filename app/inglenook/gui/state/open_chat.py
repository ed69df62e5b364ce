"""The chat that the window shows, read from storage and overlaid with what is newer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from inglenook.chat.answering import Outcome
from inglenook.chat.presets import BUILT_IN
from inglenook.core.setting_types import Values
from inglenook.gui.state.answers import Answers, LiveAnswer
from inglenook.gui.workers import Workers
from inglenook.storage.history import History
from inglenook.storage.records import Chat, StoredMessage

# A long chat opens on its end. The rest is read when the user scrolls up.
_TAIL = 20


class OpenChat(QObject):
    switched = Signal()  # To another chat; `id` is set, but its messages are still to come.
    changed = Signal()
    settings_changed = Signal()
    list_changed = Signal()
    prompt_replaced = Signal(object)  # A function that undoes it.

    def __init__(self, history: History, workers: Workers, answers: Answers) -> None:
        super().__init__(workers)
        self._history = history
        self._workers = workers
        self._answers = answers
        self.whole = False
        self._settings_known = True
        # Ended answers that storage may not have, because of a race or a full disk.
        self._newer: dict[int, StoredMessage] = {}
        self.unsaved: dict[int, StoredMessage] = {}
        self.id: str | None = None
        self.chat: Chat | None = None
        self.messages: list[StoredMessage] = []
        self.settings: Values = {}
        answers.began.connect(self._on_began)
        answers.ended.connect(self._on_ended)

    @property
    def live(self) -> LiveAnswer | None:
        return self._answers.live.get(self.id or "")

    def open(self, chat_id: str | None, then: Callable[[], object] | None = None) -> None:
        """None is a new chat, which is stored once it has a message."""
        if chat_id != self.id:
            self.id, self.chat, self.whole = chat_id, None, False
            self.messages, self.settings, self._settings_known = [], {}, chat_id is None
            self.switched.emit()
        if chat_id is None:
            self.settings_changed.emit()
            self.changed.emit()
        self.reload(then)

    def become(self, chat: Chat) -> None:
        """The new chat has been stored."""
        self.id, self.chat = chat.id, chat
        self.change_settings(self.settings)  # They may have changed while it was stored.

    def open_at(self, chat_id: str, message_id: int, then: Callable[[], object]) -> None:
        self._workers.call(lambda: self._history.messages.show_version(chat_id, message_id))
        self.open(chat_id)
        self.read_whole(then)

    def read_whole(self, then: Callable[[], object] | None = None) -> None:
        self.whole = True
        self.reload(then)

    def reload(self, then: Callable[[], object] | None = None) -> None:
        if not (chat_id := self.id):
            return
        history, limit = self._history, -1 if self.whole else max(_TAIL, len(self.messages) + 2)

        def read() -> tuple[Chat | None, list[StoredMessage]]:
            with history.transaction():
                chat = history.chats.find(chat_id)
                return chat, history.messages.branch(chat.leaf_id, limit) if chat else []

        def show(found: tuple[Chat | None, list[StoredMessage]]) -> None:
            if chat_id == self.id:
                self._show(*found)
                if then:
                    then()

        self._workers.call(read, show)

    def change_settings(self, settings: Values) -> None:
        self.settings = settings
        if chat_id := self.id:
            self._workers.call(lambda: self._history.chats.change(chat_id, settings=settings))
        self.settings_changed.emit()

    def replace_settings(self, settings: Values) -> None:
        """Reset, or apply a preset. A system prompt that this costs can be got back."""
        chat_id, before = self.id, self.settings
        self.change_settings(settings)

        def undo() -> None:
            self.open(chat_id, lambda: self.change_settings(before))
            if chat_id is None:
                self.change_settings(before)

        lost = before.get("system")
        if lost and lost not in (settings.get("system"), *(p.settings["system"] for p in BUILT_IN)):
            self.prompt_replaced.emit(undo)

    def save_leftovers(self) -> None:
        """Try again with the answers that a full disk refused."""
        for answer in list(self.unsaved.values()):
            self._workers.call(
                partial(self._history.messages.save, answer),
                partial(self._on_saved, answer.id),
                lambda _still_full: None,
            )

    def _on_saved(self, message_id: int, _result: None) -> None:
        self.unsaved.pop(message_id, None)

    def _show(self, chat: Chat | None, messages: list[StoredMessage]) -> None:
        if not chat:
            self.open(None)
            return
        self.chat = chat
        self.messages = [self._newest(message) for message in messages]
        if not self._settings_known:
            self.settings, self._settings_known = chat.settings, True
            self.settings_changed.emit()
        self.changed.emit()

    def _newest(self, message: StoredMessage) -> StoredMessage:
        newer = self.unsaved.get(message.id) or self._newer.get(message.id)
        return replace(newer, versions=message.versions) if newer else message

    def _on_began(self, live: LiveAnswer) -> None:
        self.unsaved.pop(live.turn.answer.id, None)
        if live.turn.chat.id == self.id:
            self.reload()
        self.list_changed.emit()

    def _on_ended(self, live: LiveAnswer, outcome: Outcome) -> None:
        if answer := outcome.answer:
            (self._newer if outcome.saved else self.unsaved)[answer.id] = answer
            self._workers.after_calls(lambda: self._newer.pop(answer.id, None))
        if live.turn.chat.id == self.id:
            self.messages = [self._newest(message) for message in self.messages]
            if not answer and live.turn.leaf_before is None:
                self.id = self.chat = None  # Withdrawn with its only question. Its settings stay.
                self.messages = []
                self.changed.emit()
            self.reload()
        self.list_changed.emit()
