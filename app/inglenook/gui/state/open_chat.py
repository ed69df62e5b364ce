"""The chat that the window shows, read from storage and overlaid with what is newer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from inglenook.core.settings.kinds import Values
from inglenook.gui.state.answers import Answers, LiveAnswer
from inglenook.gui.state.typed.backlog import Backlog
from inglenook.gui.state.typed.undo import NEW_CHAT, Undo
from inglenook.gui.state.typed.unsent import Unsent, paragraphs, typed_in
from inglenook.gui.threads import Threads
from inglenook.storage.history import History
from inglenook.storage.records import Chat, StoredMessage, for_a_copy, is_temporary

if TYPE_CHECKING:
    from inglenook.chat.pipeline import Outcome


# A long chat opens on its end. The rest is read when the user scrolls up.
_TAIL = 20
_NEW_SETTINGS, _NEW_DETAILS, _INVALID = "settings", "details", "invalid settings"


class OpenChat(QObject):
    # It is about to be left or answered, so what is half typed in a control must count now.
    committing = Signal()
    switched = Signal()  # To another chat; `id` is set, but its messages are still to come.
    id_changed = Signal(object, object)  # A new chat got its id, or lost it again: old and new.
    changed = Signal()
    settings_changed = Signal()
    details_changed = Signal()
    list_changed = Signal()

    def __init__(
        self,
        history: History,
        threads: Threads,
        answers: Answers,
        backlog: Backlog,
        unsent: Unsent,
        undo: Undo,
    ) -> None:
        super().__init__(threads)
        self._history, self._threads, self._answers = history, threads, answers
        self.backlog, self._unsent, self._undo = backlog, unsent, undo
        self.whole = False
        self.settings_known = True
        # Ended answers and settings that storage may not have, because of a race or a full disk.
        self._newer: dict[int, StoredMessage] = {}
        self._newer_settings: dict[str, Values] = {}
        self.unsaved: dict[int, StoredMessage] = {}
        # The leaf of another version that is only being looked at, and isn't stored as current.
        self.previewed: int | None = None
        self.id: str | None = None
        self.chat: Chat | None = None
        self.messages: list[StoredMessage] = []
        self.settings: Values = {}
        unsent.loaded.connect(self._restore_new_chat)
        answers.began.connect(self._on_began)
        answers.ended.connect(self._on_ended)

    @property
    def live(self) -> LiveAnswer | None:
        return self._answers.live.get(self.id or "")

    @property
    def history(self) -> History:
        """Where this chat is kept."""
        return self._history.of(self.id)

    @property
    def temporary(self) -> bool:
        return is_temporary(self.id)

    @property
    def details(self) -> Values:
        if self.id is None:
            return self.new_details
        return self.chat.details if self.chat else {}

    @property
    def folder(self) -> str:
        """A new chat's is among its details, until it is stored."""
        return self.chat.folder if self.chat else str(self.details.get("folder", ""))

    @property
    def tools(self) -> list[str]:
        return list(self.details.get("tools", ()))

    @property
    def new_details(self) -> Values:
        return self._unsent.get_values(None, _NEW_DETAILS)

    @property
    def invalid_settings(self) -> dict[str, str]:
        """The invalid text that is typed in settings' boxes, by key."""
        return self._unsent.get_values(self.id, _INVALID)

    @property
    def new_settings(self) -> Values:
        """The settings of the new chat, whichever chat is open."""
        return self._unsent.get_values(None, _NEW_SETTINGS)

    def open(self, chat_id: str | None, then: Callable[[], object] | None = None) -> None:
        """None is a new chat, which is stored once it has a message."""
        self.previewed = None
        if chat_id != self.id:
            self.committing.emit()
            self.id, self.chat, self.whole = chat_id, None, False
            self.messages, self.settings_known = [], chat_id is None
            self.settings = {} if chat_id else self.new_settings
            self.switched.emit()
        if chat_id is None:
            self.settings_changed.emit()
            self.details_changed.emit()
            self.changed.emit()
        self.reload(then)

    def become(self, chat: Chat) -> None:
        """The new chat has been stored. Its settings may have changed meanwhile."""
        if self.new_settings != chat.settings:
            self._keep_settings(chat.id, self.new_settings)
        self._keep_settings(None, {})
        self._unsent.put_values(None, _NEW_DETAILS, {})
        self._move_invalid(None, chat.id)
        self._undo.move(None, chat.id)
        if self.id is None:
            self.id, self.chat = chat.id, chat
            self.id_changed.emit(None, chat.id)
            self.settings_changed.emit()

    def go_on_as(self, copy: Chat) -> None:
        """The open chat has been copied. What is typed in it moves to the copy."""
        before, self.id, self.chat = self.id, copy.id, copy
        self._move_invalid(before, copy.id)
        self.id_changed.emit(before, copy.id)
        self.reload()

    def open_at(self, chat_id: str, message_id: int, then: Callable[[], object]) -> None:
        """A message in another version of the chat is shown without making that one current."""

        def preview(leaf_id: int | None) -> None:
            if chat_id == self.id:
                self.previewed = leaf_id
                self.read_whole(then)

        self.open(chat_id)
        self._threads.call(partial(self.history.messages.leaf_for, chat_id, message_id), preview)

    def adopt_preview(self) -> None:
        """Make the version that is being looked at the current one."""
        chat_id, leaf_id, self.previewed = self.id, self.previewed, None
        if not chat_id or not leaf_id:
            return

        def show(message_id: int) -> int | None:
            history = self._history.of(chat_id)
            before = history.chats.get(chat_id).leaf_id
            history.messages.show_version(chat_id, message_id)
            return before

        def go_back(before: int) -> None:
            self._threads.call(lambda: show(before))
            self.open(chat_id)

        def record(before: int | None) -> None:
            if before:
                text = self.tr("Another version of the chat became the current one.")
                self._undo.record(text, lambda: go_back(before), chat_id)

        self._threads.call(lambda: show(leaf_id), record)
        self.reload()

    def undo_here(self, text: str, undo: Callable[[], object], *, offered: bool = True) -> None:
        """Records an undo step that first reopens this chat."""

        def come_back() -> None:
            if (chat_id := step.chat_id or None) == self.id and self.settings_known:
                undo()
            else:
                self.open(chat_id, undo)

        add = self._undo.offer if offered else self._undo.record
        step = add(text, come_back, self.id or NEW_CHAT)

    def read_whole(self, then: Callable[[], object] | None = None) -> None:
        self.whole = True
        self.reload(then)

    def reload(self, then: Callable[[], object] | None = None) -> None:
        if not (chat_id := self.id):
            if then:
                then()
            return
        history, limit = self.history, -1 if self.whole else max(_TAIL, len(self.messages) + 2)
        previewed = self.previewed

        def read() -> tuple[Chat | None, list[StoredMessage]]:
            with history.transaction():
                chat = history.chats.find(chat_id)
                if chat and previewed:
                    chat = replace(chat, leaf_id=previewed)
                return chat, history.messages.branch(chat.leaf_id, limit) if chat else []

        def show(found: tuple[Chat | None, list[StoredMessage]]) -> None:
            if chat_id == self.id:
                self._show(*found)
                if then and chat_id == self.id:
                    then()

        self._threads.call(read, show)

    def change_settings(self, settings: Values) -> None:
        self.settings = settings
        if self.settings_known:  # Otherwise they would overwrite the stored ones.
            self._keep_settings(self.id, settings)
        self.settings_changed.emit()

    def change_details(self, **details: object) -> None:
        """An empty value removes its key."""
        merged = {key: value for key, value in {**self.details, **details}.items() if value}
        if not (chat_id := self.id):
            self._unsent.put_values(None, _NEW_DETAILS, merged)
        elif not self.chat or merged != self.details:
            self.chat = self.chat and replace(self.chat, details=merged)
            chats = self.history.chats
            self._threads.call(lambda: chats.find(chat_id) and chats.note(chat_id, **details))
            self.reload()  # One that is under way would bring the old ones back.
        self.details_changed.emit()

    def choose_tools(self, names: list[str]) -> None:
        """The choice is marked, so that the tools of new chats don't replace an empty one."""
        self.change_details(tools=names, tools_chosen=True)

    def keep_invalid(self, texts: dict[str, str]) -> None:
        self._unsent.put_values(self.id, _INVALID, {k: text for k, text in texts.items() if text})

    def _keep_settings(self, chat_id: str | None, settings: Values) -> None:
        if not chat_id:
            self._unsent.put_values(None, _NEW_SETTINGS, settings)
            return

        def store() -> None:
            if (chats := self._history.of(chat_id).chats).find(chat_id):
                chats.change(chat_id, settings=settings)

        self._newer_settings[chat_id] = settings
        self.backlog.write(
            ("chat settings", chat_id),
            store,
            typed_in(settings),
            chat_id,
            lambda: self._newer_settings.pop(chat_id),
        )

    def _move_invalid(self, source: str | None, target: str | None) -> None:
        unsent = self._unsent
        both = unsent.get_values(source, _INVALID) | unsent.get_values(target, _INVALID)
        unsent.put_values(target, _INVALID, both)
        unsent.put_values(source, _INVALID, {})

    def _restore_new_chat(self) -> None:
        if self.id is None and self._unsent.fields_of(None):
            self.change_settings(self.new_settings)
            self.details_changed.emit()

    def _show(self, chat: Chat | None, messages: list[StoredMessage]) -> None:
        if not chat:
            self.open(None)
            return
        before, self.chat = self.chat, chat
        self.messages = self._newest(messages)
        if not self.settings_known:
            early, self.settings = self.settings, self._newer_settings.get(chat.id, chat.settings)
            self.settings_known = True
            if early:
                self.change_settings(_merged(self.settings, early))
            self.settings_changed.emit()
        if not before or before.details != chat.details:
            self.details_changed.emit()
        self.changed.emit()

    def _newest(self, messages: list[StoredMessage]) -> list[StoredMessage]:
        newer = self._newer | self.unsaved
        return [replace(newer[m.id], versions=m.versions) if m.id in newer else m for m in messages]

    def _on_began(self, live: LiveAnswer) -> None:
        self.unsaved.pop(live.turn.answer.id, None)
        self.backlog.drop(live.turn.answer.id)
        if live.turn.chat.id == self.id:
            self.reload()
        self.list_changed.emit()

    def _on_ended(self, live: LiveAnswer, outcome: "Outcome") -> None:
        if (answer := outcome.answer) and outcome.saved:
            self._newer[answer.id] = answer
            self._threads.after_calls(lambda: self._newer.pop(answer.id, None))
        for each in (outcome, *outcome.others):
            if each.answer and not each.saved:
                self._save_later(each.answer, each.save_again)
        if not answer and live.turn.begins_a_stored_chat:
            self._make_new_again(live.turn.chat)
        if live.turn.chat.id == self.id:
            self.messages = self._newest(self.messages)
            self.reload()
        self.list_changed.emit()

    def _save_later(self, answer: StoredMessage, save: Callable[[], object]) -> None:
        def on_saved() -> None:
            self.unsaved.pop(answer.id, None)
            self.reload()

        self.unsaved[answer.id] = answer
        text = paragraphs(answer.reasoning, answer.text)
        self.backlog.write(answer.id, save, text, answer.chat_id, on_saved)

    def _make_new_again(self, chat: Chat) -> None:
        """A chat withdrawn with its only question becomes the new chat, with its settings."""
        is_open = chat.id == self.id
        own = self.settings if is_open and self.settings_known else chat.settings
        settings = _merged(own, self.new_settings)
        self._move_invalid(chat.id, None)
        self._undo.move(chat.id, None)
        self._keep_settings(None, settings)
        details = {**for_a_copy(chat.details), **({"folder": chat.folder} if chat.folder else {})}
        self._unsent.put_values(None, _NEW_DETAILS, {**details, **self.new_details})
        if is_open:
            self.id, self.chat, self.messages, self.settings_known = None, None, [], True
        self.id_changed.emit(chat.id, None)
        if self.id is None:
            self.change_settings(settings)
            self.details_changed.emit()
            self.changed.emit()


def _merged(earlier: Values, later: Values) -> Values:
    """Merges settings. The later values win, but two texts are both kept."""
    merged = {**earlier, **later}
    for key in earlier.keys() & later.keys():
        first, second = earlier[key], later[key]
        if typed_in({key: first}) not in ("", typed_in({key: second})):
            merged[key] = paragraphs(first, second) if isinstance(first, str) else [*first, *second]
    return merged
