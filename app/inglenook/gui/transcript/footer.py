"""The line under a message: its versions, what can be done with it, and how it was made."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from inglenook.gui.state.app_state import AppState
from inglenook.gui.transcript.more_menu import MoreMenu
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, IconButton, label, pop_up_below, set_tooltip
from inglenook.gui.widgets.copy_button import CopyButton
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.pages import joined
from inglenook.markup.html import HtmlWriter
from inglenook.storage.exporters.endings import ENDINGS, ending_of
from inglenook.storage.records import StoredMessage


def copy_message(message: StoredMessage) -> None:
    data = QMimeData()
    data.setText(message.text)
    if message.role == "assistant":
        data.setHtml(f'<meta charset="utf-8">{HtmlWriter().html(message.text)}')
    QGuiApplication.clipboard().setMimeData(data)


class Footer(QWidget):
    def __init__(
        self, state: AppState, menu: MoreMenu, message: StoredMessage, edit: Callable[[], None]
    ) -> None:
        super().__init__()
        self._state = state
        self._menu = menu
        self._message = message
        self._facts_text = ""
        self.setMinimumHeight(30)
        self.earlier = IconButton(
            "chevron-left", self.tr("Previous version"), partial(self._step, -1), size=24
        )
        self.later = IconButton(
            "chevron-right", self.tr("Next version"), partial(self._step, 1), size=24
        )
        self.version = label(look="small")
        self.copy = CopyButton(self.tr("Copy"), lambda: copy_message(self._message))
        self.edit = IconButton("edit", self.tr("Edit"), edit, size=28)
        self.again = IconButton(
            "again",
            self.tr("Answer again"),
            lambda: state.chat_actions.regenerate(self._message),
            size=28,
        )
        self.more = IconButton("more", self.tr("More"), self._show_menu, size=28)
        go_on: Callable[[StoredMessage], None]
        if message.role == "user":  # Shown once its answer has been deleted.
            name, go_on = self.tr("Get an answer"), state.chat_actions.regenerate
        else:
            name, go_on = self.tr("Continue"), state.chat_actions.resume
        self.resume = Button(name, lambda: go_on(self._message), "chip")
        self.mark: Button | None = None
        self._side_by_side: Button | None = None
        self.facts = label(look="small")
        self.facts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._tools = (self.copy, self.edit, self.again, self.more)
        versions = (self.earlier, self.version, self.later)
        if message.role == "user":
            self._line = row(
                STRETCH, self.facts, *self._tools, *versions, self.resume, on=self, gap=1
            )
        else:
            self._line = row(*versions, *self._tools, 6, self.resume, 6, self.facts, on=self, gap=1)
            self._line.setStretchFactor(self.facts, 1)

    def show_message(self, message: StoredMessage, *, last: bool, live: bool, busy: bool) -> None:
        self._message = message
        versions = message.versions
        place = versions.index(message.id) + 1 if versions else 1
        self.version.setText(f"{place}/{len(versions)}")
        self.earlier.setEnabled(place > 1 and not busy)
        self.later.setEnabled(place < len(versions) and not busy)
        for widget in (self.earlier, self.version, self.later):
            widget.setVisible(len(versions) > 1)
        for tool in self._tools:
            tool.setVisible(not live and (tool is not self.again or self._has_question))
        self.edit.setEnabled(not busy)
        self.again.setEnabled(not busy)
        is_open = message.ending in ENDINGS or message.details.edited
        may_go_on = message.role == "user" or (
            is_open and self._state.chat_actions.may_resume(message)
        )
        self.resume.setVisible(may_go_on and last and not busy)
        self._show_mark(busy)
        if not self._side_by_side and (live or message.details.parts_done):
            self._offer_parts()
        self._facts_text = "" if live or message.role == "user" else self._facts()
        self._fit_facts()
        set_tooltip(
            self.facts,
            self._more_facts() if message.details.usage and not message.details.edited else "",
        )

    def _offer_parts(self) -> None:
        state, parent_id = self._state, self._message.parent_id
        question = next((m for m in reversed(state.chat.messages) if m.id == parent_id), None)

        def show(question: StoredMessage) -> None:
            from inglenook.gui.chat.parts_dialog import PartsDialog

            PartsDialog(state, self, question).open()

        if question and question.details.reading == "parts":
            self._side_by_side = Button(self.tr("Side by side"), partial(show, question), "chip")
            self._line.insertWidget(self._line.indexOf(self.resume), self._side_by_side)

    def _show_mark(self, busy: bool) -> None:
        """Says that the message is pinned or left out, and undoes that when it is pressed."""
        use = self._message.details.in_context
        if use and not self.mark:
            actions = self._state.chat_actions
            self.mark = Button("", lambda: actions.mark(self._message, ""), "quiet")
            self._line.addWidget(self.mark)
        if self.mark:
            is_pinned = use == "pinned"
            self.mark.show_as(
                self.tr("Pinned in context") if is_pinned else self.tr("Left out of context")
            )
            hint = self.tr("The model always sees this message. Press to unpin it.")
            if not is_pinned:
                hint = self.tr("The model doesn't see this message. Press to put it back.")
            set_tooltip(self.mark, hint)
            self.mark.setAccessibleDescription(hint)
            self.mark.setEnabled(not busy)
            self.mark.setVisible(bool(use))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_facts()

    def _fit_facts(self) -> None:
        if layout := self.layout():
            layout.activate()
        metrics, width = self.facts.fontMetrics(), self.facts.width()
        self.facts.setText(metrics.elidedText(self._facts_text, Qt.TextElideMode.ElideRight, width))

    def reveal(self, revealed: bool) -> None:
        for tool in self._tools:
            tool.revealed = revealed
        self.update()

    @property
    def _has_question(self) -> bool:
        return self._message.role == "assistant" and self._message.parent_id is not None

    def _facts(self) -> str:
        message, usage = self._message, self._message.details.usage
        facts = [say(ending)] if (ending := ending_of(message)) else []
        if message.details.edited:
            facts.append(self.tr("Edited"))
        if message.unfinished:
            facts.append(self.tr("Still being written"))
        if usage and usage.tokens_per_s:
            facts.append(self.tr("{rate:.1f} tokens/s").format(rate=usage.tokens_per_s))
        if usage and usage.output_tokens and usage.ttft_s:
            seconds = f"{usage.ttft_s:.{2 if usage.ttft_s < 10 else 0}f}"
            facts.append(self.tr("{s} s to first token").format(s=seconds))
        return joined(*facts, message.details.model_name)

    def _more_facts(self) -> str:
        details = self._message.details
        assert details.usage
        counts = self.tr(
            "Read {prompt_tokens:,} tokens ({cached_tokens:,} from the cache) and wrote "
            "{output_tokens:,}."
        )
        return f"{self._facts_text}\n{counts.format(**vars(details.usage))}"

    def _step(self, direction: int) -> None:
        self._state.chat_actions.step_version(self._message, direction)

    def _show_menu(self) -> None:
        pop_up_below(self.more, self._menu.for_message(self._message))
