"""The commands for a message: the one that has the focus, or else the last answer."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.commands import Section
from inglenook.gui.state.typed.edits import files_among
from inglenook.gui.widgets.basics import copy_text, popup_menu
from inglenook.storage.records import StoredMessage

if TYPE_CHECKING:
    from inglenook.gui.transcript.editor import MessageEditor
    from inglenook.gui.transcript.transcript import Transcript


class MessageCommands(QObject):
    def __init__(
        self, state: AppState, page: QWidget, transcript: Callable[[], "Transcript"]
    ) -> None:
        super().__init__(page)
        self._state, self._page, self._transcript = state, page, transcript
        actions, add = state.chat_actions, self._add

        def is_free(message: StoredMessage) -> bool:
            return not (actions.busy or message.unfinished or self._editor())

        def is_answer(message: StoredMessage) -> bool:
            return is_free(message) and message.role == "assistant" and bool(message.parent_id)

        def has_versions(message: StoredMessage) -> bool:
            return is_free(message) and len(message.versions) > 1

        add(self.tr("Continue the answer"), "Ctrl+J", self._continue, actions.may_resume)
        add(self.tr("Edit the message"), "Ctrl+Down", self.edit, is_free)
        add(
            self.tr("Rewrite the selection…"),
            "Ctrl+Shift+W",
            self._rewrite_selection,
            lambda _: not actions.busy,
        )
        add(self.tr("Copy the message"), "Ctrl+Shift+C", self._copy)
        add(self.tr("Copy as Markdown"), "Shift+F8", lambda m: copy_text(m.text))
        add(
            self.tr("Previous version"),
            "Ctrl+[",
            lambda m: actions.step_version(m, -1),
            has_versions,
        )
        add(self.tr("Next version"), "Ctrl+]", lambda m: actions.step_version(m, 1), has_versions)
        add(
            self.tr("Compare the versions…"),
            "Shift+F6",
            lambda m: transcript().more.compare_versions(m),
            has_versions,
        )
        add(
            self.tr("Answer again with…"),
            "F5",
            lambda m: self._pop_up(transcript().more.fill_with_models, m),
            is_answer,
        )
        add(
            self.tr("Several answers at once…"),
            "Shift+F5",
            lambda m: self._pop_up(transcript().more.fill_with_counts, m),
            is_answer,
        )
        add(
            self.tr("Write the start myself…"),
            "F6",
            lambda m: transcript().more.ask_for_start(m),
            lambda m: is_answer(m) and actions.can_continue,
        )
        add(self.tr("Pin in the context"), "F4", lambda m: actions.mark(m, "pinned"), is_free)
        add(
            self.tr("Leave out of the context"),
            "Shift+F4",
            lambda m: actions.mark(m, "excluded"),
            is_free,
        )
        add(
            self.tr("Fork into a new chat"),
            "Ctrl+Shift+Y",
            actions.fork,
            lambda _: not state.chat.temporary,
        )
        add(self.tr("Delete the message"), "F8", state.deletions.delete, is_free)
        state.commands.add(
            Section.MESSAGE,
            self.tr("Answer now"),
            "Ctrl+Shift+J",
            actions.answer_now,
            lambda: (live := state.chat.live) and live.can_answer_now and not live.written.text,
        )

    def edit(self, message: StoredMessage) -> None:
        transcript = self._transcript()
        transcript.go_to(message.id)
        if not (view := transcript.views[message.id]).editing:
            view.start_editing()

    def rewrite(self, message: StoredMessage, start: int, end: int) -> None:
        def use(new: str) -> None:
            text = message.text[:start] + new + message.text[end:]
            self._state.chat_actions.edit(message, text, files_among(message.parts))

        self._open_rewrite(message.text[start:end], use)

    def question_editor(self) -> "MessageEditor | None":
        """If one has the focus, files go to it and not to the composer."""
        editor = self._editor()
        return editor if editor and editor.message.role == "user" else None

    def _add(
        self,
        text: str,
        keys: str,
        act: Callable[[StoredMessage], object],
        when: Callable[[StoredMessage], object] = lambda _message: True,
    ) -> None:
        command = self._state.commands.add(
            Section.MESSAGE,
            text,
            keys,
            lambda: (message := self._message()) and act(message),
            lambda: (message := self._message()) and when(message),
        )
        command.action.setAutoRepeat(False)

    def _message(self) -> StoredMessage | None:
        messages = self._state.chat.messages
        if not messages or not self._page.isVisible():
            return None
        # The window's own, which stays while the palette or a menu is open.
        focus, views = self._page.window().focusWidget(), self._transcript().views
        held = (m for m in messages if focus and m.id in views and views[m.id].isAncestorOf(focus))
        answers = (m for m in reversed(messages) if m.role == "assistant")
        return next(held, None) or next(answers, messages[-1])

    def _editor(self) -> "MessageEditor | None":
        view = (message := self._message()) and self._transcript().views.get(message.id)
        return view.editor if view else None

    def _continue(self, answer: StoredMessage) -> None:
        if editor := self._editor():
            editor.save(and_continue=True)
        else:
            self._state.chat_actions.resume(answer)

    def _copy(self, message: StoredMessage) -> None:
        from inglenook.gui.transcript.footer import copy_message

        copy_message(message)

    def _pop_up(self, fill: Callable[[QMenu, StoredMessage], None], answer: StoredMessage) -> None:
        fill(menu := popup_menu(self._page.window()), answer)
        menu.popup(self._page.mapToGlobal(self._page.rect().center()))
        if menu.actions():
            menu.setActiveAction(menu.actions()[0])

    def _rewrite_selection(self, message: StoredMessage) -> None:
        """Without a selection, the whole message."""
        if editor := self._editor():
            cursor = editor.field.textCursor()
            if not cursor.hasSelection():
                cursor.select(cursor.SelectionType.Document)
            self._open_rewrite(cursor.selectedText().replace("\u2029", "\n"), cursor.insertText)
        elif (passage := self._transcript().selection.passage()) and passage.end > passage.start:
            self.rewrite(passage.message, passage.start, passage.end)
        else:
            self.rewrite(message, 0, len(message.text))

    def _open_rewrite(self, old: str, use: Callable[[str], object]) -> None:
        from inglenook.gui.chat.rewrite_dialog import RewriteDialog

        if not (model := self._state.models.current):
            self._state.chat_actions.needs_model.emit()
        elif old.strip():
            RewriteDialog(self._state, self._page, model, old, use).open()
