"""The messages that wait above the composer for an answer to end."""

from functools import partial

from PySide6.QtWidgets import QAbstractButton, QScrollArea, QWidget

from inglenook.gui.chat.composer import Composer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.typed.queue import Queued
from inglenook.gui.widgets.basics import Button, IconButton, label, set_tooltip
from inglenook.gui.widgets.layouts import clear, column, frame, row, scrolling
from inglenook.gui.widgets.pages import Elided, joined, tab_before

_MOST_IN_VIEW, _GAP = 3, 4


class QueueList(QScrollArea):
    def __init__(self, state: AppState, composer: Composer) -> None:
        super().__init__()
        self._state, self._composer = state, composer
        self._shown: object = ([], False)
        self._lines = column(on=(content := QWidget()), gap=_GAP)
        scrolling(self, content)
        self.setAccessibleName(self.tr("Queued messages"))
        composer.above_field.insertWidget(0, self)
        state.queue.changed.connect(self._show)
        state.chat_actions.busy_changed.connect(self._show)
        self.hide()

    def _show(self) -> None:
        waiting, busy = self._state.queue.waiting, self._state.chat_actions.busy
        if self._shown == (shown := (waiting, busy and bool(waiting))):
            return
        self._shown = shown
        if (focus := self.window().focusWidget()) and self.isAncestorOf(focus):
            self._composer.setFocus()
        clear(self._lines)
        cards = [self._card(message, busy) for message in waiting]
        for card in cards:
            self._lines.addWidget(card)
        self.setFixedHeight(sum(card.sizeHint().height() + _GAP for card in cards[:_MOST_IN_VIEW]))
        self.setVisible(bool(cards))
        tab_before(
            self._composer.field, [b for c in cards for b in c.findChildren(QAbstractButton)]
        )

    def _card(self, message: Queued, busy: bool) -> QWidget:
        queue = self._state.queue
        words = joined(" ".join(message.text[:300].split()), *(f.name for f in message.files[:5]))
        text = Elided(words)
        set_tooltip(text, words)
        line = row(
            label(self.tr("Queued") if busy else self.tr("Not sent yet"), "small"),
            text,
            on=(card := frame("card")),
            gap=8,
            margins=(12, 3, 6, 3),
            grow=1,
        )
        if not busy:
            line.addWidget(Button(self.tr("Send now"), partial(queue.send, message), "quiet"))
        edit, remove = partial(queue.edit, message), partial(queue.remove, message)
        line.addWidget(IconButton("edit", self.tr("Edit the queued message"), edit, size=26))
        line.addWidget(IconButton("close", self.tr("Remove the queued message"), remove, size=26))
        return card
