"""The menu of rarer actions on a message."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from inglenook.gui.models.wording import name_with_host
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.widgets.basics import add_action, copy_text, popup_menu
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.text_input import TextInput
from inglenook.storage.records import InContext, StoredMessage


class MoreMenu(QObject):
    save_wanted = Signal(object)  # An answer.

    def __init__(self, state: AppState, window: QWidget, formulas: Formulas) -> None:
        super().__init__(formulas)
        self._state, self._window, self._formulas = state, window, formulas
        state.answers.began.connect(self._on_began)

    def for_message(self, message: StoredMessage) -> QMenu:
        state, actions = self._state, self._state.chat_actions
        menu, is_free = popup_menu(self._window.window()), not actions.busy
        add_action(menu, self.tr("Copy as Markdown"), partial(copy_text, message.text))
        if message.role == "assistant" and message.text:
            add_action(menu, self.tr("Save as a file…"), partial(self.save_wanted.emit, message))
        add_action(
            menu,
            self.tr("Fork into a new chat"),
            partial(actions.fork, message),
            enabled=not state.chat.temporary,
        )
        menu.addSeparator()
        if message.role == "assistant" and message.parent_id is not None:
            self._add_for_an_answer(menu, message)
        marks: dict[InContext, str] = {
            "pinned": self.tr("Pin in the context"),
            "excluded": self.tr("Leave out of the context"),
        }
        for use, text in marks.items():
            add_action(
                menu,
                text,
                partial(actions.mark, message, use),
                checked=message.details.in_context == use,
                enabled=is_free and not message.unfinished,
            )
        menu.addSeparator()
        text = self.tr("Delete this version") if len(message.versions) > 1 else self.tr("Delete")
        add_action(
            menu,
            text,
            partial(state.deletions.delete, message),
            enabled=is_free and not message.unfinished,
        )
        return menu

    def fill_with_models(self, menu: QMenu, answer: StoredMessage) -> None:
        for model in self._state.installed_models.usable:
            ask = partial(self._state.chat_actions.regenerate, answer, model)
            add_action(menu, name_with_host(model), ask)

    def fill_with_counts(self, menu: QMenu, answer: StoredMessage) -> None:
        for count in (2, 3, 4):
            add_action(
                menu, str(count), partial(self._state.chat_actions.answer_several, answer, count)
            )

    def _add_for_an_answer(self, menu: QMenu, answer: StoredMessage) -> None:
        from inglenook.gui.chat.model_choice import choose_models

        state, actions = self._state, self._state.chat_actions
        is_free, models = not actions.busy, state.installed_models.usable
        add_action(
            menu,
            self.tr("Continue"),
            partial(actions.resume, answer),
            enabled=actions.may_resume(answer),
        )
        self.fill_with_models(others := menu.addMenu(self.tr("Answer again with")), answer)
        others.setEnabled(is_free and bool(models))
        self.fill_with_counts(several := menu.addMenu(self.tr("Several answers at once")), answer)
        several.setEnabled(is_free)
        ask = partial(choose_models, state, self._window, partial(actions.answer_with, answer))
        add_action(menu, self.tr("Ask several models…"), ask, enabled=is_free and len(models) > 1)
        add_action(
            menu,
            self.tr("Write the start myself…"),
            partial(self.ask_for_start, answer),
            enabled=is_free and actions.can_continue,
        )
        menu.addSeparator()
        add_action(
            menu,
            self.tr("Compare the versions…"),
            partial(self.compare_versions, answer),
            enabled=len(answer.versions) > 1 and is_free,
        )
        add_action(menu, self.tr("Look inside…"), partial(self.inspect, answer))
        menu.addSeparator()

    def inspect(self, answer: StoredMessage) -> None:
        from inglenook.gui.inspector.dialog import Inspector

        state = self._state
        state.threads.call(
            partial(state.chat.history.traces.get, answer.id),
            lambda trace: Inspector(state, self._window, answer, trace).open(),
        )

    def ask_for_start(self, answer: StoredMessage) -> None:
        field = TextInput(self.tr("The start of the answer"), (3, 10))
        unsent, place = self._state.unsent, (answer.chat_id, f"start {answer.parent_id}")
        unsent.follow(field, *place)

        def go_on() -> None:
            start = field.text().rstrip(" ")
            self._state.chat_actions.answer_from(answer, start, lambda: unsent.put(*place, ""))

        show_dialog(
            self._window,
            self.tr("The start of the answer"),
            field,
            [(self.tr("Let the model go on"), go_on)],
        )

    def compare_versions(self, answer: StoredMessage) -> None:
        from inglenook.gui.inspector.comparing import MOST_SHOWN

        messages, ids = self._state.chat.history.messages, answer.versions[-MOST_SHOWN:]
        self._state.threads.call(
            lambda: [m for id_ in ids for m in messages.branch(id_, limit=1)], self._compare
        )

    def _on_began(self, live: LiveAnswer) -> None:
        if live.turn.others:
            self._compare(list(live.turn.answers))

    def _compare(self, answers: list[StoredMessage]) -> None:
        from inglenook.gui.inspector.comparing import Comparison

        Comparison(self._state, self._window, self._formulas, answers).open()
