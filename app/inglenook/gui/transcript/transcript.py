"""The open chat's messages. Widgets exist only for a stretch of them around what is in view."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from inglenook.core.events import Started
from inglenook.core.jobs import Envelope
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.transcript.answer import AnswerBody
from inglenook.gui.transcript.extent import Extent
from inglenook.gui.transcript.find_bar import FindBar
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.markdown_view import Form, MarkdownView
from inglenook.gui.transcript.message import MessageView
from inglenook.gui.transcript.more_menu import MoreMenu
from inglenook.gui.transcript.part_views import MarkdownPartView
from inglenook.gui.transcript.question_list import QuestionList
from inglenook.gui.transcript.saving import save_answer
from inglenook.gui.transcript.scroller import Scroller
from inglenook.gui.transcript.selection import Selection
from inglenook.gui.transcript.text_view import TextView
from inglenook.gui.widgets.basics import IconButton
from inglenook.gui.widgets.layouts import discard
from inglenook.markup.verbatim import is_json
from inglenook.storage.records import StoredMessage

_FIRST_BUILT = 4
_STEP = 2
_MAX_BUILT = 40


class Transcript(Scroller):
    typed = Signal(QKeyEvent)  # A key that belongs in the composer.
    done = Signal()  # The focus belongs in the composer again.

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._chat = state.chat
        self._first = self._end = 0  # The stretch that is built, as indices of the messages.
        self._ids: list[int] = []
        # Where the most recently removed views had been on screen.
        self._offsets: dict[int, int] = {}
        self._just_opened = True
        self._extent = Extent()
        self._is_plain = False
        # Where the reader was in each chat that they left: a message, and how far below its top.
        self._places: dict[str, tuple[int, int]] = {}
        self.formulas = Formulas(state.threads)
        self.more = MoreMenu(state, self, self.formulas)
        self.views: dict[int, MessageView] = {}
        self.setAccessibleName(self.tr("Transcript"))
        self._to_end = IconButton(
            "down", self.tr("Go to the latest message"), self.go_to_end, "floating"
        )
        self._to_end.setParent(self)
        self._to_end.hide()
        self._to_question = IconButton(
            "outline", self.tr("Go to a question…"), self.list_questions, "floating"
        )
        self._to_question.setParent(self)
        self._to_question.hide()
        self.selection = Selection(self, self.views)
        self.bar.valueChanged.connect(self.selection.hide)
        self.finder = FindBar(state, self.views, self._in_sight, self._top_edge)
        self.finder.setParent(self)
        self.finder.hide()
        self.finder.wanted.connect(self._build_around)
        self.finder.found.connect(self._show_found)
        self.finder.left.connect(self.done)
        self._growth = QTimer(self, singleShot=True, interval=15)
        self._growth.timeout.connect(self._grow)
        self.moved.connect(self._on_moved)
        state.chat.switched.connect(self._on_switched)
        state.edits.reopened.connect(self._reopen_edit)
        state.chat.changed.connect(self.show_chat)
        state.chat.details_changed.connect(self._show_form)
        state.chat_actions.busy_changed.connect(self._update_views)
        state.chat_actions.version_shown.connect(self._show_version)
        state.answers.advanced.connect(self._on_advanced)

    def show_chat(self) -> None:
        ids = [message.id for message in self._chat.messages]
        kept = [index for index, message_id in enumerate(ids) if message_id in self.views]
        old_start = self._ids[self._first] if self._first < len(self._ids) else None
        self._ids = ids
        self._measure()
        if old_start in ids and (not self.following or len(ids) - kept[0] <= _MAX_BUILT):
            self._build(kept[0], len(ids) if self.following else kept[0] + len(self.views))
        elif old_start is None or self.following or len(ids) > _MAX_BUILT:
            self._build(len(ids) - _FIRST_BUILT, len(ids))
            self.follow()
        else:  # Another version of the first message that was built.
            self._build(0, _FIRST_BUILT)
        if self._just_opened and ids:
            self._just_opened = False
            self._come_back()
            if self._state.edits.any_in(self._chat.id):
                self._chat.read_whole(self._go_to_last_edit)

    def go_to_end(self) -> None:
        if self._end < len(self._ids):
            self._build(len(self._ids) - _FIRST_BUILT, len(self._ids))
        self.follow()

    def go_to(self, message_id: int, query: str = "") -> None:
        if message_id not in self._ids:
            return
        self._build_around(message_id)
        view = self.views[message_id]
        self.hold(view, -40)
        if query:  # Once the layout has given the text its width.
            QTimer.singleShot(0, view, lambda: self._show_match(view, query))

    def step_focus(self, direction: int) -> None:
        """Give the focus to the message before or after the one that has it."""
        focus = QApplication.focusWidget()
        held = [id_ for id_, view in self.views.items() if focus and view.isAncestorOf(focus)]
        index = self._ids.index(held[0]) + direction if held else len(self._ids) - 1
        if 0 <= index < len(self._ids):
            self.go_to(self._ids[index])
            self.views[self._ids[index]].body.text.setFocus()

    def start_finding(self) -> None:
        passage = self.selection.passage()
        self._place_overlays()
        self.selection.hide()
        self.finder.enter(passage.text if passage and "\n" not in passage.text else "")

    def list_questions(self) -> None:
        def show() -> None:
            QuestionList(self, self._chat.messages, self._in_sight(), self._go_to_question)

        if self._chat.whole:
            show()
        else:
            self._chat.read_whole(show)

    def answer_in_focus(self) -> StoredMessage | None:
        """Or else the last one."""
        focus = QApplication.focusWidget()
        held = [view.message for view in self.views.values() if focus and view.isAncestorOf(focus)]
        answers = (*held, *reversed(self._chat.messages))
        return next((m for m in answers if m.role == "assistant" and m.text.strip()), None)

    def save(self, answer: StoredMessage) -> None:
        title = self._chat.chat.title if self._chat.chat else ""
        save_answer(self, self._state.threads, answer.text, title)

    def on_selected(self, text: TextView) -> None:
        self.selection.on_selected(text)

    def show_text_menu(self, text: TextView, place: QPoint) -> None:
        self.selection.show_menu(text, place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_End:
            self.go_to_end()
        elif event.key() == Qt.Key.Key_Home:
            self._chat.read_whole(lambda: self.go_to(self._ids[0]))
        elif event.matches(QKeySequence.StandardKey.Paste) or (
            event.text().strip() and event.text().isprintable()
        ):
            self.typed.emit(event)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_overlays()
        self.selection.hide()

    def _place_overlays(self) -> None:
        middle, size = self.width() // 2, self._to_end.width()
        self._to_question.move(middle - size - 4, self.height() - size - 10)
        self._to_end.move(middle + 4, self.height() - size - 10)
        self.finder.resize(self.finder.sizeHint().boundedTo(self.size()))
        self.finder.move(max(0, self.width() - self.finder.width() - 18), 4)

    def _on_switched(self) -> None:
        if view := self.views.get(self._in_sight()):
            self._places.pop(view.message.chat_id, None)
            if not self.following:
                self._places[view.message.chat_id] = view.message.id, self.bar.value() - view.y()
        self._just_opened, self._extent = True, Extent()
        self.selection.hide()
        self.follow()

    def _come_back(self) -> None:
        def go() -> None:
            if place and place[0] in self._ids:
                self._build_around(place[0])
                self.hold(self.views[place[0]], place[1])

        if (place := self._places.get(self._chat.id or "")) and place[0] not in self._ids:
            self._chat.read_whole(go)
        else:
            go()

    def _in_sight(self) -> int:
        """The id of the first message that is in view."""
        top = self.bar.value()
        below = (id_ for id_, view in self.views.items() if view.geometry().bottom() > top + 44)
        return min(below, default=max(self.views, default=0))

    def _measure(self) -> None:
        messages, history, extent = self._chat.messages, self._chat.history, self._extent

        def add_unread(count: int) -> None:
            if count and extent is self._extent and self._ids[:1] == [messages[0].id]:
                extent.unread = count
                self._measure()
                self.set_room(extent.above(self._first), extent.below(self._end))

        has_unread = bool(messages) and messages[0].parent_id is not None and not self._chat.whole
        extent.measure(messages, extent.unread * has_unread)
        if has_unread and not extent.unread:
            count = partial(history.messages.count_before, messages[0].id)
            self._state.threads.call(count, add_unread)

    def _build_around(self, message_id: int) -> None:
        if message_id in self._ids and message_id not in self.views:
            index = self._ids.index(message_id)
            self._build(index, index + 1)

    def _go_to_question(self, message_id: int) -> None:
        self.go_to(message_id)
        if view := self.views.get(message_id):
            self.hold(view, -12)

    def _below_finder(self) -> int:
        return self.finder.geometry().bottom() + 8

    def _top_edge(self) -> QPoint:
        return self.mapToGlobal(QPoint(0, self._below_finder() + 1 if self.bar.value() else 0))

    def _show_found(self, view: MessageView, text: TextView, top: int) -> None:
        self.lay_out_now()
        top = text.mapTo(view, QPoint(0, top)).y()
        on_screen = view.y() + top - self.bar.value()
        is_clear = self._below_finder() < on_screen < self.height() - 70
        self.hold(view, top - (on_screen if is_clear else self.height() // 3))

    def _show_form(self) -> None:
        is_plain = self._chat.details.get("view") == "plain"
        if is_plain != self._is_plain:
            self._is_plain = is_plain
            if self._ids == [message.id for message in self._chat.messages] and self.views:
                # Only what is in view is laid out again at once.
                index = len(self._ids) - 2 if self.following else self._ids.index(self._in_sight())
                self._build(index, index + 2)

    def _form_of(self, message: StoredMessage, live: LiveAnswer | None) -> Form:
        if is_json(message.text, self._chat.settings if live else message.details.settings):
            return "json"
        return "plain" if self._chat.details.get("view") == "plain" else "markdown"

    def _go_to_last_edit(self) -> None:
        edited = [m.id for m in self._chat.messages if self._state.edits.text_of(m)]
        if edited and self.following and not self._state.chat_actions.busy:
            self.go_to(edited[-1])

    def _reopen_edit(self, message_id: int) -> None:
        self.go_to(message_id)
        if view := self.views.get(message_id):
            view.start_editing()

    def _show_version(self, old_id: int, new_id: int) -> None:
        """Put the new version where the old one was, unless it is the chat's last message."""
        offset = self._offsets.get(old_id, -40)
        if self._ids[-1:] != [new_id] or not self.following:
            self.go_to(new_id)
            if view := self.views.get(new_id):
                self.hold(view, min(offset, 0))

    def _keep_in_place(self, view: MessageView) -> None:
        """Holds the scroll position, since the view is about to change its height."""
        if view.editing:
            self.hold(view, min(self.bar.value() - view.y(), -10))
        elif not view.message.unfinished:
            self.hold(view, self.bar.value() - view.y())

    def _show_match(self, view: MessageView, query: str) -> None:
        top = view.body.mapTo(view, QPoint(0, view.body.select_match(query))).y()
        self.hold(view, top - self.height() // 3)

    def _build(self, first: int, end: int) -> None:
        self._first, self._end = max(0, first), min(end, len(self._ids))
        self.has_end = self._end == len(self._ids)
        wanted = self._chat.messages[self._first : self._end]
        had_focus = False
        if leaving := self.views.keys() - {message.id for message in wanted}:
            self._offsets = {id_: self.bar.value() - self.views[id_].y() for id_ in leaving}
        for message_id in leaving:
            view = self.views.pop(message_id)
            had_focus |= view.isAncestorOf(QApplication.focusWidget() or self)
            self.release(view)
            self.items.removeWidget(view)
            discard(view)
        fresh = []
        for place, message in enumerate(wanted):
            if message.id not in self.views:
                view = self.views[message.id] = MessageView(
                    self._state, self.formulas, self.more, message
                )
                self.items.insertWidget(place, view)
                fresh.append(view)
        self._update_views()
        for view in fresh:
            view.show()
            if self._state.edits.text_of(view.message):
                view.show_editor()
            view.body.extended.connect(self._order_tabs)
            view.reshaping.connect(partial(self._keep_in_place, view))
        if fresh:
            self._order_tabs()
            if had_focus:  # Stepping through versions by keyboard replaces the focused message.
                fresh[0].body.text.setFocus()
        self.set_room(self._extent.above(self._first), self._extent.below(self._end))
        self.lay_out_now()
        self.finder.mark_soon()
        self._growth.start()

    def _update_views(self) -> None:
        messages, live, busy = self._chat.messages, self._chat.live, self._state.chat_actions.busy
        seen_from = next(
            (m.details.first_seen_id for m in reversed(messages) if m.details.context), None
        )
        if live and live.started:
            seen_from = live.started.first_seen_id
        for message in messages[self._first : self._end]:
            if view := self.views.get(message.id):
                own = live if live and live.turn.answer.id == message.id else None
                shown = replace(own.message(), versions=message.versions) if own else message
                form = self._form_of(shown, own)
                if message.role != "user" and isinstance(view.body.text, MarkdownView):
                    view.body.text.set_form(form)
                view.show_message(shown, own, last=message is messages[-1], busy=busy)
                for part in view.body.views:
                    if isinstance(part, MarkdownPartView):
                        part.text.set_form(form)
                view.mark_cut(message.id == seen_from)

    def _order_tabs(self) -> None:
        before: QWidget = self
        for message_id in self._ids[self._first : self._end]:
            for widget in self.views[message_id].findChildren(QWidget):
                if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
                    QWidget.setTabOrder(before, widget)
                    before = widget

    def _on_advanced(self, live: LiveAnswer, envelope: Envelope) -> None:
        if envelope.index or live is not self._chat.live:
            return
        view, event = self.views.get(live.turn.answer.id), envelope.event
        if isinstance(event, Started):
            self._update_views()
        if view and isinstance(view.body, AnswerBody):
            view.body.advance(live, event)

    def _on_moved(self) -> None:
        is_away = not self.following and (self.bar.value() < self.bar.maximum() or not self.has_end)
        self._to_end.setVisible(is_away)
        self._to_question.setVisible(is_away)
        if not self._growth.isActive() and self._wants():
            self._growth.start()

    def _wants(self) -> int:
        """-1 if more is needed above, 1 if below, 0 if there is enough."""
        above, below = self.built_beyond()
        wants_above = (self._first > 0 or self._extent.unread > 0) and above < self.height()
        wants_below = not self.has_end and below < self.height()
        return -1 if wants_above and (above <= below or not wants_below) else int(wants_below)

    def _grow(self) -> None:
        if not self.isVisible() or self._ids != [message.id for message in self._chat.messages]:
            return
        direction = self._wants()
        if self.sought is not None:
            self._seek(self.sought)
        elif direction > 0:
            self._build(max(self._first, self._end + _STEP - _MAX_BUILT), self._end + _STEP)
        elif direction < 0 and self._first > 0:
            first = self._first - _STEP
            self._build(first, self._end if self.following else min(self._end, first + _MAX_BUILT))
        elif direction < 0 and not self._chat.whole:
            self._chat.read_whole()

    def _seek(self, fraction: float) -> None:
        """Builds the messages at the place that the scroll bar was dragged to."""
        index, part = self._extent.at(round(fraction * self._extent.above(len(self._ids))))
        if fraction >= 1:
            self.go_to_end()
        elif index < 0:
            if not self._chat.whole:
                self._chat.read_whole()
        else:
            self._build(index, index + 2)
            view = self.views[self._ids[index]]
            self.hold(view, round(part * view.height()) if fraction else -view.y())
