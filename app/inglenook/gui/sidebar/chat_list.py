"""Shows the History panel's rows."""

import sys
from collections.abc import Collection, Sequence
from itertools import groupby

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QPoint,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QApplication,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from inglenook.gui.sidebar.dragging import Drag
from inglenook.gui.sidebar.row_painter import MORE_WIDTH, RowPainter
from inglenook.gui.sidebar.rows import Place, Row
from inglenook.gui.widgets.basics import set_tooltip
from inglenook.gui.widgets.text_input import ENTER_KEYS
from inglenook.storage.records import Chat

_DELETE_KEYS = (Qt.Key.Key_Delete, *[Qt.Key.Key_Backspace] * (sys.platform == "darwin"))
_SELECTING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class ChatList(QListWidget):
    chosen = Signal(object)
    menu_wanted = Signal(object, object)  # The row, and a point on the screen.
    delete_wanted = Signal(object)  # Chats.
    dropped = Signal(object, object)  # Chats, and their new Place.
    dropped_outside = Signal(object, object)  # Chats, and a point on the screen.
    renamed = Signal(object, str)
    renaming_cancelled = Signal(object, str)  # The chat, and what had been typed.

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.rows: list[Row] = []
        self._painter = RowPainter(self, lambda number: self.rows[number])
        self._waiting_rows: Sequence[Row] | None = None
        self._pressed: tuple[QPoint, Row] | None = None
        self._drag: Drag | None = None
        self.setAccessibleName(self.tr("Chats"))
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.itemSelectionChanged.connect(self._on_selected)
        self.setItemDelegate(self._painter)
        self.setEditTriggers(self.EditTrigger.EditKeyPressed)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._ask_for_menu)
        self.itemChanged.connect(self._on_edited)
        self.itemDelegate().closeEditor.connect(
            self._show_waiting_rows, Qt.ConnectionType.QueuedConnection
        )

    @property
    def selected(self) -> list[Chat]:
        numbers = sorted(index.row() for index in self.selectedIndexes())
        chats = (self.rows[number].chat for number in numbers)
        return list({chat.id: chat for chat in chats if chat}.values())

    def chats_at(self, entry: Row) -> list[Chat]:
        """What an action on this row is about: the selection, if it is a part of that."""
        if not entry.chat:
            return []
        selected = self.selected
        return selected if any(chat.id == entry.chat.id for chat in selected) else [entry.chat]

    def select(self, ids: Collection[str | None]) -> None:
        selection, index = QItemSelection(), self.model().index
        wanted = [bool(entry.chat and entry.chat.id in ids) for entry in self.rows]
        for is_wanted, run in groupby(range(len(wanted)), wanted.__getitem__):
            if is_wanted:
                numbers = list(run)
                selection.select(index(numbers[0], 0), index(numbers[-1], 0))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def show_rows(self, rows: Sequence[Row]) -> None:
        if self.state() == self.State.EditingState:  # Rebuilding would throw the typing away.
            self._waiting_rows = rows
            return
        if list(rows) == self.rows:
            return
        position, current = self.verticalScrollBar().value(), self.currentRow()
        selected = {chat.id for chat in self.selected}
        self.clear()
        self.rows = list(rows)
        for entry in rows:
            item = QListWidgetItem(entry.title)
            if hit := entry.hit:
                spoken = f"{entry.title}: {hit.before}{hit.match}{hit.after}"
                item.setData(Qt.ItemDataRole.AccessibleTextRole, spoken)
            if entry.chat:
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                set_tooltip(item, entry.title)
            else:
                flags = Qt.ItemFlag
                item.setFlags(flags.ItemIsEnabled if entry.is_folder else flags.NoItemFlags)
            self.addItem(item)
        self.setCurrentRow(min(current, len(rows) - 1))
        self.select(selected or {self._painter.open_id})
        self.doItemsLayout()
        self.verticalScrollBar().setValue(position)

    def mark(self, open_id: str | None, answering: set[str]) -> None:
        if open_id != self._painter.open_id:
            self.select({open_id})
        affected = answering | self._painter.answering
        self._painter.open_id, self._painter.answering = open_id, answering
        with QSignalBlocker(self):  # Otherwise a changed item would count as renamed.
            for number, entry in enumerate(self.rows):
                if entry.chat and entry.chat.id in affected:
                    spoken = self.tr("Being answered") if entry.chat.id in answering else None
                    self.item(number).setData(Qt.ItemDataRole.AccessibleDescriptionRole, spoken)
        self.viewport().update()

    def mark_project(self, name: str) -> None:
        self._painter.open_project = name
        self.viewport().update()

    def start_renaming(self, entry: Row, typed: str = "") -> None:
        if entry in self.rows:
            self.setCurrentRow(
                self.rows.index(entry), QItemSelectionModel.SelectionFlag.ClearAndSelect
            )
            self.editItem(self.currentItem())
            if typed and isinstance(field := self.indexWidget(self.currentIndex()), QLineEdit):
                field.setText(typed)

    def finish_renaming(self) -> None:
        if self.state() == self.State.EditingState:
            self.setFocus()

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        if hint == hint.RevertModelCache and isinstance(editor, QLineEdit):
            entry, typed = self.rows[self.currentRow()], " ".join(editor.text().split())
            if entry.chat and typed not in ("", entry.title):
                self.renaming_cancelled.emit(entry.chat, typed)
        super().closeEditor(editor, hint)

    def focus_first(self) -> Row | None:
        index = next((n for n, entry in enumerate(self.rows) if entry.chat), None)
        if index is None:
            return None
        self.setCurrentRow(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.setFocus()
        return self.rows[index]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        number = self.indexAt(point).row()
        is_plain = (
            event.button() == Qt.MouseButton.LeftButton and not event.modifiers() & _SELECTING
        )
        self._pressed = (point, self.rows[number]) if is_plain and number >= 0 else None
        # A press on a part of the selection may begin a drag of it all.
        if not (
            self._pressed and self._painter.several_selected and self.item(number).isSelected()
        ):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._pressed or not event.buttons():
            if not self._drag and not event.buttons():
                super().mouseMoveEvent(event)
            return
        point, (start, entry) = event.position().toPoint(), self._pressed
        has_moved = (point - start).manhattanLength() >= QApplication.startDragDistance()
        if not self._drag and has_moved and entry.chat:
            self._drag = Drag(self, self.chats_at(entry))
            self._drag.scrolled.connect(self._mark_drop_place)
        if self._drag:
            self._drag.move_to(point)
            self._mark_drop_place()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point, pressed, drag = event.position().toPoint(), self._pressed, self._drag
        self._end_drag()
        number = self.indexAt(point).row()
        if drag and (place := self._place_at(point)) is not None:
            self.dropped.emit(drag.chats, place)
        elif drag:
            self.dropped_outside.emit(drag.chats, self.viewport().mapToGlobal(point))
        elif not pressed or number < 0 or self.rows[number].title != pressed[1].title:
            super().mouseReleaseEvent(event)
        elif point.x() > self.viewport().width() - MORE_WIDTH:
            self._ask_for_menu(point)
        else:
            self.setCurrentRow(number, QItemSelectionModel.SelectionFlag.ClearAndSelect)
            self.chosen.emit(self.rows[number])

    def event(self, event: QEvent) -> bool:
        """Esc ends a drag or a selection, before it would stop an answer."""
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        is_offered = is_escape and event.type() == QEvent.Type.ShortcutOverride
        if is_offered and (self._drag or self._painter.several_selected):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        idle = self.currentRow() >= 0 and self.state() != self.State.EditingState
        is_plain = not event.modifiers() & _SELECTING
        if event.key() == Qt.Key.Key_Escape and self._drag:
            self._end_drag()
        elif event.key() == Qt.Key.Key_Escape:
            self.select({self._painter.open_id})
        elif idle and is_plain and event.key() in (*ENTER_KEYS, Qt.Key.Key_Space):
            self.chosen.emit(self.rows[self.currentRow()])
        elif idle and event.key() in _DELETE_KEYS:
            self.delete_wanted.emit(self.in_focus)
        else:
            super().keyPressEvent(event)

    @property
    def in_focus(self) -> list[Chat]:
        """What a key is about."""
        if self._painter.several_selected or self.currentRow() < 0:
            return self.selected
        return self.chats_at(self.rows[self.currentRow()])

    def _on_selected(self) -> None:
        self._painter.several_selected = len(self.selected) > 1
        self.viewport().update()

    def _place_at(self, point: QPoint) -> Place | None:
        """The space below the rows is outside every folder."""
        if not self.viewport().rect().contains(point) or self.rows[0].place is None:
            return None
        number = self.indexAt(point).row()
        return self.rows[number].place if number >= 0 else Place()

    def _mark_drop_place(self) -> None:
        place = self._place_at(self._drag.point) if self._drag else None
        moves = self._drag and any(Place.of(chat) != place for chat in self._drag.chats)
        self._painter.drop_place = place if moves else None
        self.viewport().update()

    def _end_drag(self) -> None:
        if self._drag:
            self._drag.end()
        self._drag = self._pressed = None
        self._mark_drop_place()

    def _ask_for_menu(self, point: QPoint) -> None:
        if (index := self.indexAt(point).row()) >= 0:
            self.menu_wanted.emit(self.rows[index], self.viewport().mapToGlobal(point))
            # The menu swallows the pointer's leaving, and the row would stay lit.
            QApplication.sendEvent(self.viewport(), QEvent(QEvent.Type.Leave))

    def _on_edited(self, item: QListWidgetItem) -> None:
        self.renamed.emit(self.rows[self.row(item)], " ".join(item.text().split()))

    def _show_waiting_rows(self) -> None:
        rows, self._waiting_rows = self._waiting_rows, None
        if rows is not None:
            self.show_rows(rows)
