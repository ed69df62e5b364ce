"""The command palette: one field that finds commands, chats, models and presets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)
from shiboken6 import isValid

from inglenook.gui.models.wording import origin
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.commands import Section
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import announce
from inglenook.gui.widgets.basics import key_text, label, set_look
from inglenook.gui.widgets.layouts import column, frame
from inglenook.gui.widgets.painted_rows import Index, draw_elided
from inglenook.gui.widgets.text_input import line_input
from inglenook.storage.folding import plain
from inglenook.storage.records import Chat
from inglenook.storage.search import Hit

Scope = Literal["all", "presets", "models"]


_RECENT_CHATS, _FOUND_CHATS, _MOST_ENTRIES, _LINES = 4, 20, 200, 10
_STEPS = {
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_Tab: 1,
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Backtab: -1,
    Qt.Key.Key_PageDown: _LINES,
    Qt.Key.Key_PageUp: -_LINES,
}


@dataclass(frozen=True)
class Entry:
    title: str
    kind: str
    act: Callable[[], object]
    detail: str = ""  # It is searched too.
    keys: str = ""


class Palette(QWidget):
    """Lies over the window. A pop-up window would get no input method on some systems."""

    def __init__(
        self,
        state: AppState,
        window: QWidget,
        open_chat: Callable[[Chat, int | None, str], object],
        show_chat: Callable[[], object],
    ) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self._open_chat, self._show_chat = open_chat, show_chat
        self._scope: Scope = "all"
        self._known: list[tuple[Entry, str, str]] = []  # With its title and all its text, folded.
        self._focus_before: QWidget | None = None
        self._asked = 0
        self.entries: list[Entry] = []
        self.field = line_input(self.tr("Command palette"))
        set_look(self.field, "bare")
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName(self.tr("Results"))
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setMouseTracking(True)
        self.list.setItemDelegate(_Painter(self))
        self._nothing = label(self.tr("Nothing found"), "muted")
        self._nothing.setMargin(10)
        self._card = frame("card")
        self._card.setParent(self)
        self._card.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        column(self.field, self.list, self._nothing, on=self._card, gap=6, margins=8)
        self.field.textChanged.connect(self._search)
        # Chats that are still being looked for may be what was meant.
        self.field.returnPressed.connect(lambda: state.threads.after_calls(self._run))
        self.list.clicked.connect(self._run)
        self.field.installEventFilter(self)
        window.installEventFilter(self)
        self.hide()

    def open(self, scope: Scope = "all") -> None:
        if self.isVisible() and scope == self._scope:
            self._close()
            return
        if not self.isVisible():
            self._focus_before = self._window.focusWidget()
        self._scope = scope
        self._known = [
            (entry, plain(entry.title), plain(f"{entry.title} {entry.kind} {entry.detail}"))
            for entry in self._collect()
        ]
        hints = {
            "all": self.tr("Find a command, a chat, a model or a preset"),
            "presets": self.tr("Find a preset"),
            "models": self.tr("Find a model"),
        }
        self.field.setPlaceholderText(hints[scope])
        self.field.clear()
        self._search()
        self.show()
        self.raise_()
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if watched is not self.field:
            if kind == QEvent.Type.Resize and self.isVisible():
                self._place()
            elif kind == QEvent.Type.WindowBlocked and self.isVisible():  # A key opened a dialog.
                self._close()
        elif kind == QEvent.Type.FocusOut:
            # A shortcut has taken the focus elsewhere in the window.
            if self._window.focusWidget() is not self.field:
                self.hide()
        elif isinstance(event, QKeyEvent) and event.key() in (*_STEPS, Qt.Key.Key_Escape):
            if kind == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
                self._close()
            elif kind == QEvent.Type.KeyPress:
                self._step(_STEPS[Qt.Key(event.key())])
            event.accept()
            return True
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._close()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(0, 0, 0, 80))

    def _collect(self) -> Iterator[Entry]:
        state = self._state
        commands = (command for section in Section for command in state.commands.of(section))
        for command in commands if self._scope == "all" else ():
            if command.act and command.is_possible():
                keys = key_text(command.action.shortcut())
                yield Entry(command.text, say(command.section.value), command.run, keys=keys)
        if self._scope == "all" and state.undo.steps:
            yield Entry(self.tr("Undo"), "", state.undo.undo, state.undo.steps[-1].text)
        for preset in state.presets.all() if self._scope != "models" else ():
            choose = partial(self._in_chat, partial(state.chat_preset.choose, preset))
            detail = " ".join(preset.addressed_to("…").system[:200].split())
            yield Entry(say(preset.name), self.tr("Preset"), choose, detail)
        for model in state.installed_models.usable if self._scope != "presets" else ():
            use = partial(self._in_chat, partial(state.models.use, model))
            yield Entry(model.label, self.tr("Model"), use, origin(model))

    def _in_chat(self, act: Callable[[], object]) -> None:
        self._show_chat()
        act()

    def _search(self) -> None:
        query, chats = self.field.text().strip(), self._state.history.chats
        whole = plain(query)
        matches = [
            known for known in self._known if all(word in known[2] for word in whole.split())
        ]
        matches.sort(
            key=lambda known: (
                not known[1].startswith(whole),
                not all(f" {word}" in f" {known[1]}" for word in whole.split()),
                not all(word in known[1] for word in whole.split()),
            )
        )
        found = [known[0] for known in matches[:_MOST_ENTRIES]]
        named = sum(all(word in known[1] for word in whole.split()) for known in matches)
        self._asked = asked = self._asked + 1

        def look_up() -> list[Hit | Chat]:
            if asked != self._asked:  # Fast typing queues searches; only the last is worth running.
                return []
            if query:
                return [*chats.search(query, _FOUND_CHATS)]
            latest = sorted(chats.overview(_RECENT_CHATS), key=lambda chat: -chat.updated)
            return [*latest[:_RECENT_CHATS]]

        def add(hits: list[Hit | Chat]) -> None:
            if asked == self._asked and hits:
                # Before what matches by its description alone.
                place, moved = named if query else 0, self.list.currentRow()
                entries = [
                    *found[:place],
                    *(self._chat_entry(h, query) for h in hits),
                    *found[place:],
                ]
                self._show(entries, entries.index(found[moved]) if moved > 0 else 0)

        self._show(found, 0)
        if self._scope == "all":
            self._state.threads.call(look_up, add)

    def _chat_entry(self, hit: Hit | Chat, query: str) -> Entry:
        if isinstance(hit, Chat):
            return Entry(hit.title, self.tr("Saved chat"), partial(self._open_chat, hit, None, ""))
        words = f"{hit.before[-20:]}{hit.match}{hit.after}" if hit.message_id else ""
        go = partial(self._open_chat, hit.chat, hit.message_id, query)
        return Entry(hit.chat.title, self.tr("Saved chat"), go, words)

    def _show(self, entries: list[Entry], current: int) -> None:
        self.entries = entries
        self.list.clear()
        self.list.addItems([f"{entry.title}, {entry.kind}" for entry in entries])
        self.list.setVisible(bool(entries))
        self._nothing.setVisible(not entries)
        self.list.setCurrentRow(current)
        self._place()
        self._announce()

    def _place(self) -> None:
        self.setGeometry(self._window.rect())
        top, width = self.height() // 8, min(theme().px(620), self.width() - 40)
        line, room = _line_height(self), self.height() - top - self.field.sizeHint().height() - 44
        self.list.setFixedHeight(line * max(1, min(len(self.entries), _LINES, room // line)) + 2)
        if layout := self._card.layout():
            layout.activate()
        self._card.setGeometry(
            (self.width() - width) // 2, top, width, self._card.sizeHint().height()
        )

    def _step(self, step: int) -> None:
        if count := len(self.entries):
            number = self.list.currentRow() + step
            self.list.setCurrentRow(
                number % count if abs(step) == 1 else min(max(number, 0), count - 1)
            )
            self._announce()

    def _announce(self) -> None:
        if self.isVisible():
            announce(self, self.list.currentItem().text() if self.entries else self._nothing.text())

    def _close(self) -> None:
        self.hide()
        if self._focus_before and isValid(self._focus_before):
            self._focus_before.setFocus()

    def _run(self) -> None:
        if self.isVisible() and self.entries:
            entry = self.entries[max(self.list.currentRow(), 0)]
            self._close()
            entry.act()


def _line_height(widget: QWidget) -> int:
    return widget.fontMetrics().height() + 18


class _Painter(QStyledItemDelegate):
    def __init__(self, palette: Palette) -> None:
        super().__init__(palette)
        self._palette = palette

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(10, _line_height(self._palette))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, colour = self._palette.entries[index.row()], theme().colour
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            is_current = option.state & QStyle.StateFlag.State_Selected
            painter.setBrush(colour("selected" if is_current else "sunken"))
            painter.drawRoundedRect(option.rect.adjusted(0, 1, 0, -1), 8, 8)
        area, metrics = option.rect.adjusted(10, 0, -10, 0), painter.fontMetrics()
        middle, note = Qt.AlignmentFlag.AlignVCenter, entry.keys or entry.kind
        painter.setPen(colour("muted"))
        painter.drawText(area, middle | Qt.AlignmentFlag.AlignRight, note)
        area.setRight(area.right() - metrics.horizontalAdvance(note) - 20)
        for text, ink in ((entry.title, "text"), (entry.detail, "muted")):
            if area.width() > 40:
                area.setLeft(area.left() + draw_elided(painter, area, text, ink) + 12)
        painter.restore()
