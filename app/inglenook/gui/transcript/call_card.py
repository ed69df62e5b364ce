"""A tool call with its result, folded to one line."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSizePolicy, QWidget
from shiboken6 import isValid

from inglenook.core.errors import UserError
from inglenook.core.messages import Part, ToolCall, ToolResult
from inglenook.core.tool_calls import arguments_of, readable_arguments
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.tools.exact_text import DiffColours, readable_diff
from inglenook.gui.transcript.folded_views import PlainText
from inglenook.gui.transcript.part_views import PartView
from inglenook.gui.transcript.picture import PictureView
from inglenook.gui.widgets.basics import Button, copy_text, label, set_look
from inglenook.gui.widgets.copy_button import CopyButton
from inglenook.gui.widgets.layouts import STRETCH, clear, column, frame, row
from inglenook.gui.widgets.pages import Elided, joined, tab_after, tab_stops

_NAME_WIDTH, _SUMMARY_CHARACTERS = 200, 120


class CallCard(PartView):
    """A result without its call has a card too, as a call with no name."""

    def __init__(self, state: AppState, call: ToolCall, chat_id: str | None) -> None:
        super().__init__()
        self._state, self._chat_id = state, chat_id
        self.call = call
        self.result: ToolResult | None = None
        self._live: LiveAnswer | None = None
        self._is_undone = False
        self._arguments: PlainText | None = None
        self._name = " ".join(call.name[:200].split()) or self.tr("Tool result")
        self.fold = Button("", self._toggle, "fold")
        self._summary = Elided(look="small", is_prose=True)
        self._summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.status = label(look="small")
        self._undo = Button(self.tr("Undo"), self._undo_change, "quiet")
        self._undo.setAccessibleName(self.tr("Undo the change to the file"))
        self._head = row(
            self.fold, self._summary, self._undo, self.status, margins=(4, 1, 12, 1), grow=1
        )
        self._head.setAlignment(self.status, Qt.AlignmentFlag.AlignVCenter)
        self._content = QWidget()
        self._lines = column(on=self._content, gap=2, margins=(12, 0, 8, 10))
        column(self._head, self._content, on=(card := frame("call")), gap=0)
        column(card, on=self)
        self._content.hide()
        self._undo.hide()
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._show_status)
        state.answers.asked.connect(self._show_status)
        self._show_title()
        self._show_status()

    def show_part(self, part: Part, *, growing: bool) -> bool:
        if isinstance(part, ToolResult):
            return part == self.result and not self.call.name
        call = self.call
        if not isinstance(part, ToolCall) or (part.id, part.name) != (call.id, call.name):
            return False
        if part != call:
            self.call = part
            self._show_title()
            if self._arguments:
                self._arguments.set_text(self._arguments_text())
        return True

    def show_progress(self, result: ToolResult | None, live: LiveAnswer | None) -> None:
        before, self.result, self._live = self.result, result, live
        if result != before:
            if self._arguments:
                self._fill()
            if result and result.change:
                self._state.tools.undone.connect(self._check_undo)
                self._check_undo()
        self._show_status()

    def folded_text(self) -> str:
        return "\n".join([readable_arguments(self.call), self.result.text if self.result else ""])

    def unfold(self) -> None:
        if self._content.isHidden():
            self._toggle()

    def select_match(self, query: str) -> None:
        for text in self._content.findChildren(PlainText):
            text.view.select_match(query)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        on_head = self._head.geometry().contains(event.position().toPoint())
        if on_head and event.button() == Qt.MouseButton.LeftButton:
            self._toggle()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def _toggle(self) -> None:
        self.unfolding.emit()
        if not self._arguments:
            self._fill()
        self._content.setVisible(self._content.isHidden())
        self._show_title()

    def _show_title(self) -> None:
        folded, middle = self._content.isHidden(), Qt.TextElideMode.ElideMiddle
        name = self.fontMetrics().elidedText(self._name, middle, theme().px(_NAME_WIDTH))
        self.fold.show_as(name, "chevron-right" if folded else "chevron-down")
        self.fold.setAccessibleName(self.tr("Tool call: {name}").format(name=self._name))
        arguments = arguments_of(self.call)
        values = arguments.values() if arguments is not None else [self.call.arguments[-60:]]
        summary = " ".join(", ".join(text[:_SUMMARY_CHARACTERS] for text in values).split())
        self._summary.setText(summary[:_SUMMARY_CHARACTERS] * folded)

    def _show_status(self) -> None:
        result, live, look = self.result, self._live, "small"
        since = live.running.get(self.call.id) if live and not result else None
        if result and result.declined:
            text = self.tr("Declined")
        elif result and result.is_error:
            text, look = joined(self.tr("Failed"), self._took(result)), "bad"
        elif result:
            text = self.tr("Undone") if self._is_undone else self._took(result)
        elif not live:
            text = self.tr("No result")
        elif live.asking and live.asking.question.call.id == self.call.id:
            text, look = self.tr("Needs your approval"), "caution"
        elif since is not None:
            text = self.tr("Running… {s} s").format(s=round(time.monotonic() - since))
        else:
            text = self.tr("Writing…") if arguments_of(self.call) is None else self.tr("Waiting…")
        self.status.setText(text)
        set_look(self.status, look)
        self.fold.setAccessibleDescription(text)
        if since is None:
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()

    def _took(self, result: ToolResult) -> str:
        if result.seconds is None:
            return ""
        if result.seconds < 1:
            return self.tr("{ms} ms").format(ms=max(1, round(result.seconds * 1000)))
        return self.tr("{s:.1f} s").format(s=result.seconds)

    def _arguments_text(self) -> str:
        return readable_arguments(self.call) or self.tr("None")

    def _fill(self) -> None:
        clear(self._lines)
        result, title = self.result, self.tr("Arguments")
        self._arguments = self._add_text(title, self._arguments_text(), lambda: self.call.arguments)
        if result and (change := result.change):
            shown = self._add_text(
                self.tr("Change"), readable_diff(change.diff), lambda: change.diff
            )
            DiffColours(shown.view.document())
        if result:
            title = (
                self.tr("Error") if result.is_error and not result.declined else self.tr("Result")
            )
            if result.source not in ("", self.call.name):
                title = joined(title, result.source[:60])
            if result.text or not result.images:
                self._add_text(title, result.text or self.tr("The result is empty."))
            for image in result.images:
                self._lines.addSpacing(6)
                self._lines.addLayout(row(PictureView(self._state, image), STRETCH))
            if result.given is not None:
                cut = self.tr("The model was given {given:,} of these {all:,} characters.")
                cut = cut.format(given=result.given, all=len(result.text))
                self._lines.addWidget(label(cut, "small", wrap=True))
        tab_after(self._undo, tab_stops(self._content))

    def _add_text(
        self, title: str, text: str, copied: Callable[[], str] | None = None
    ) -> PlainText:
        def copy() -> None:
            copy_text(copied() if copied else text)

        button = CopyButton(self.tr("Copy: {name}").format(name=title), copy)
        self._lines.addLayout(row(Elided(title, "section"), STRETCH, button))
        self._lines.addWidget(view := PlainText(title, text, is_code=True, framed=False))
        return view

    def _check_undo(self) -> None:
        if self.result and (change := self.result.change):
            services = self._state.services
            self._state.threads.start(
                lambda *_: services.tools.can_undo(change),
                on_result=lambda can: self._undo.setVisible(can) if isValid(self) else None,
            )

    def _undo_change(self) -> None:
        change = self.result and self.result.change
        assert change
        state, blobs = self._state, self._state.history.of(self._chat_id).blobs

        def on_undone() -> None:
            state.tools.undone.emit()
            if isValid(self):
                self._is_undone = True
                self._show_status()

        def on_error(error: UserError) -> None:
            state.threads.failed.emit(error)
            state.tools.undone.emit()  # The button comes back if another try can succeed.

        if self._undo.hasFocus():
            self.fold.setFocus()
        self._undo.hide()
        state.tools.change(partial(state.services.tools.undo, change, blobs), on_undone, on_error)
