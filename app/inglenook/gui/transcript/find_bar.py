"""Finds a text in the whole chat, and steps through its matches."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from inglenook.gui.state.app_state import AppState
from inglenook.gui.throttle import Throttle
from inglenook.gui.transcript.matching import MessageTexts, folded
from inglenook.gui.transcript.message import MessageView
from inglenook.gui.transcript.part_views import PartView
from inglenook.gui.transcript.text_view import TextView
from inglenook.gui.widgets.basics import IconButton, label
from inglenook.gui.widgets.layouts import row
from inglenook.gui.widgets.text_input import line_input


class FindBar(QFrame):
    """Messages are counted by their source, and again by what they show once they are built."""

    wanted = Signal(int)  # The id of a message that must be built.
    left = Signal()
    found = Signal(object, object, int)  # The view, its text, and how far down that the match is.

    def __init__(
        self,
        state: AppState,
        views: dict[int, MessageView],
        in_sight: Callable[[], int],
        top_edge: Callable[[], QPoint],
    ) -> None:
        """Matches above `top_edge`, a point on the screen, have been scrolled past."""
        super().__init__()
        self._top_edge = top_edge
        self._state, self._views, self._in_sight = state, views, in_sight
        self._texts = MessageTexts()
        self._counts: dict[int, int] = {}  # By message, in the chat's order.
        self._query = ""
        self._current: tuple[int, int] | None = None  # A message, and which of its matches.
        self._direction = 1
        self._must_show = False
        self.setProperty("look", "card")
        self.field = line_input(self.tr("Find in this chat"), self.tr("Find in this chat"))
        self.field.setMaxLength(1000)
        self.field.setMinimumWidth(150)
        self.field.installEventFilter(self)
        self.tally = label(look="small")
        self.tally.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.tally.setMinimumWidth(self.fontMetrics().horizontalAdvance("000/000") + 16)
        self._steps = [
            IconButton("chevron-up", self.tr("Previous match"), partial(self.step, -1), size=28),
            IconButton("chevron-down", self.tr("Next match"), partial(self.step, 1), size=28),
        ]
        close = IconButton("close", self.tr("Close find"), self.leave, size=28)
        row(self.field, self.tally, *self._steps, close, on=self, gap=2, margins=6)
        self._marking = Throttle(self, 20, self._mark)
        # Text changes under the marks as it streams, unfolds or is drawn.
        self._watch = QTimer(self, interval=200)
        self._watch.timeout.connect(self.mark_soon)
        self.field.textChanged.connect(self._count)
        state.chat.changed.connect(self._count)

    def enter(self, text: str = "") -> None:
        self.show()
        self._watch.start()
        self.raise_()
        if text:
            self.field.setText(text)
        self.field.setFocus()
        self.field.selectAll()
        self._count()

    def leave(self) -> None:
        self.left.emit()
        self.hide()
        self._watch.stop()
        self._query, self._counts, self._current, self._texts = "", {}, None, MessageTexts()
        self._mark()

    def step(self, direction: int) -> None:
        if self.isHidden():
            self.enter()
        elif self._current:
            self._direction, self._must_show = direction, True
            message_id, number = self._current
            self._current = message_id, number + direction
            if not 0 <= number + direction < self._counts[message_id]:
                self._leave_message()
            self._mark()

    def mark_soon(self) -> None:
        """What is built, or its text, has changed."""
        if self._query:
            self._marking.request()

    def event(self, event: QEvent) -> bool:
        # Escape closes the bar, and so must not reach the window's Stop shortcut.
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self.leave()
            return True
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.text():
            return True  # The transcript would pass it to the composer.
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.text() == "\r":
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
            return True
        return False

    def _count(self) -> None:
        chat = self._state.chat
        if self.isHidden():
            return
        if chat.messages and not chat.whole:
            chat.read_whole()
            return
        query, live = self.field.text(), chat.live
        messages = [
            live.message() if live and live.turn.answer.id == m.id else m for m in chat.messages
        ]
        count = partial(self._texts.counts, messages, query)
        self._state.threads.call(count, partial(self._take_counts, query))

    def _take_counts(self, query: str, counts: dict[int, int]) -> None:
        if query != self.field.text() or self.isHidden():
            return
        is_new, self._query, self._counts = query != self._query, query, counts
        if is_new or not self._current or self._current[0] not in counts:
            self._current = self._nearest_match() if counts else None
            self._direction, self._must_show = 1, is_new
        self._mark()

    def _nearest_match(self) -> tuple[int, int]:
        """The first in sight or below, or else the last, so that typing on leaves it in sight."""
        top, edge = self._in_sight(), self._top_edge()
        for message_id in (id_ for id_ in self._counts if id_ >= top):
            texts = _shown_texts(view) if (view := self._views.get(message_id)) else []
            above = sum(text.matches_above(self._query, edge) for text in texts)
            if above < self._counts[message_id]:
                return message_id, above
        last = max(self._counts)
        return last, self._counts[last] - 1

    def _leave_message(self) -> None:
        assert self._current
        ids = list(self._counts)
        following = ids[(ids.index(self._current[0]) + self._direction) % len(ids)]
        self._current = following, 0 if self._direction > 0 else self._counts[following] - 1

    def _mark(self) -> None:
        if self._current and self._must_show:
            self.wanted.emit(self._current[0])
        for message_id, view in list(self._views.items()):
            self._mark_message(message_id, view)
        self._show_tally()

    def _mark_message(self, message_id: int, view: MessageView) -> None:
        number = self._current[1] if self._current and self._current[0] == message_id else None
        is_sought = number is not None and self._must_show
        if is_sought:
            for part in view.body.findChildren(PartView):
                if folded(self._query) in folded(part.folded_text()):
                    part.unfold()
        texts = _shown_texts(view)
        count, place = 0, None
        for text in texts:
            matches, top = text.mark(self._query, None if number is None else number - count)
            count, place = count + matches, place if top is None else (text, top)
        if any(text.is_loading for text in texts) or view.message.unfinished:
            self._count_live(message_id, count)
            if not place:
                return
        elif is_sought and number is not None and count != self._counts[message_id]:
            self._correct(message_id, min(number, count - 1), count)
            return
        if is_sought and place:
            self._must_show = False
            self.found.emit(view, *place)

    def _count_live(self, message_id: int, count: int) -> None:
        """An answer that is being written may have gained matches."""
        if count > self._counts.get(message_id, 0):
            self._counts = dict(sorted((self._counts | {message_id: count}).items()))
            self._current = self._current or (message_id, 0)

    def _correct(self, message_id: int, number: int, count: int) -> None:
        """The source had more or fewer, as when a match is in a formula."""
        self._counts[message_id], self._current = count, (message_id, number)
        if not count:
            self._leave_message()
            del self._counts[message_id]
            self._current = self._current if self._counts else None
        self.mark_soon()

    def _show_tally(self) -> None:
        text = self.tr("No matches") if self._query else ""
        if self._current:
            message_id, number = self._current
            before = sum(count for id_, count in self._counts.items() if id_ < message_id)
            text = f"{before + number + 1:,}/{sum(self._counts.values()):,}"
        self.tally.setText(text)
        self.field.setAccessibleDescription(text)
        for button in self._steps:
            button.setEnabled(bool(self._current))


def _shown_texts(view: MessageView) -> list[TextView]:
    return [text for text in view.body.findChildren(TextView) if text.isVisibleTo(view)]
