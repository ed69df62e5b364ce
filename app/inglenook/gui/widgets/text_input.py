"""Text fields in which the Enter that confirms an input method's candidate does nothing else."""

import math
from collections.abc import Iterator
from itertools import islice

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QResizeEvent, QTextLine, QTextOption
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from inglenook.gui.theme import theme

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class CompositionGuard(QObject):
    """Swallows Enter while a candidate is open.

    Some input methods commit first and then pass the key on, so the guard stays up until the
    events that came with the commit have been handled.
    """

    def __init__(self, field: QWidget) -> None:
        super().__init__(field)
        self._composing = False
        self._just_committed = QTimer(self, singleShot=True, interval=0)
        field.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QInputMethodEvent):
            if self._composing and not event.preeditString():
                self._just_committed.start()
            self._composing = bool(event.preeditString())
        elif event.type() == QEvent.Type.FocusOut:
            self._composing = False
        elif isinstance(event, QKeyEvent) and event.key() in ENTER_KEYS:
            return self._composing or self._just_committed.isActive()
        return False


def wrapping_for(text: str) -> QTextOption.WrapMode:
    """Looking for word breaks in a long run without any, such as base64, takes Qt seconds."""
    modes = QTextOption.WrapMode
    unbroken = max(map(len, text.split()), default=0) > 2000
    return modes.WrapAnywhere if unbroken else modes.WrapAtWordBoundaryOrAnywhere


def line_input(name: str, placeholder: str = "", parent: QWidget | None = None) -> QLineEdit:
    field = QLineEdit(parent, placeholderText=placeholder)
    field.setAccessibleName(name)
    CompositionGuard(field)
    return field


def text_reader(name: str, text: str = "") -> QPlainTextEdit:
    view = text_area(name, text)
    view.setReadOnly(True)
    view.setTextInteractionFlags(
        view.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
    )
    return view


def text_area(name: str, text: str = "") -> QPlainTextEdit:
    """Unlike a `TextInput`, it takes the height that it is given."""
    box = QPlainTextEdit(tabChangesFocus=True)
    box.setWordWrapMode(wrapping_for(text))
    box.setPlainText(text)
    box.setAccessibleName(name)
    return box


def text_of(box: QPlainTextEdit | QLineEdit) -> str:
    """Unlike toPlainText, keeps no-break spaces."""
    if isinstance(box, QLineEdit):
        return box.text()
    return box.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")


class TextInput(QPlainTextEdit):
    """Grows with its text. With `submits`, the user's send key submits, and so does Ctrl+Enter."""

    submitted = Signal()
    enter_submits = True  # A preference, which holds for every field.

    def __init__(self, name: str, lines: tuple[int, int], *, submits: bool = False) -> None:
        super().__init__(tabChangesFocus=True)
        self._lines = lines
        self._submits = submits
        self.setAccessibleName(name)
        option = QTextOption(self.document().defaultTextOption())
        option.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)
        self.document().setDefaultTextOption(option)
        CompositionGuard(self)
        self.document().documentLayout().documentSizeChanged.connect(self.fit_height)
        self.textChanged.connect(self.fit_height)
        self.fit_height()

    def use_reading_font(self) -> None:
        theme().changed.connect(self._take_reading_font)
        self._take_reading_font()

    def _take_reading_font(self) -> None:
        self.setFont(theme().reading_font())
        self.fit_height()

    def text(self) -> str:
        return text_of(self)

    def set_text(self, text: str) -> None:
        if text != self.text():
            self.setWordWrapMode(wrapping_for(text))
            self.setPlainText(text)
            self.moveCursor(self.textCursor().MoveOperation.End)

    def replace_text(self, text: str) -> None:
        """Unlike `set_text`, this can be taken back with the box's own Undo."""
        self.setWordWrapMode(wrapping_for(self.text() + text))
        cursor = self.textCursor()
        cursor.select(cursor.SelectionType.Document)
        cursor.insertText(text)
        self.setFocus()

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.setWordWrapMode(wrapping_for(self.text() + source.text()))
        super().insertFromMimeData(source)

    def fit_height(self) -> None:
        lines = min(max(int(self.document().size().height()), self._lines[0]), self._lines[1])
        edges = self.contentsMargins()
        padding = edges.top() + edges.bottom() + 2 * int(self.document().documentMargin()) + 2
        # Chinese comes from another font, whose lines are taller.
        usual, shown = self.fontMetrics().lineSpacing() + 1, islice(self._laid_out_lines(), lines)
        extra = sum(max(0, math.ceil(line.height()) - usual) for line in shown)
        self._take_height(lines * usual + extra + padding, least=usual + padding)

    def _take_height(self, wanted: int, least: int) -> None:
        self.setFixedHeight(wanted)

    def _laid_out_lines(self) -> Iterator[QTextLine]:
        block = self.document().begin()
        while block.isValid() and (layout := block.layout()).lineCount():
            yield from map(layout.lineAt, range(layout.lineCount()))
            block = block.next()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.viewport().setFont(
                self.font()
            )  # The placeholder's, which a style sheet holds back.

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_height()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER_KEYS:
            super().keyPressEvent(event)
        elif self._submits and self._is_send_key(event.modifiers()):
            self.submitted.emit()
        else:
            self.insertPlainText("\n")
            self.ensureCursorVisible()

    def _is_send_key(self, held: Qt.KeyboardModifier) -> bool:
        plain = self.enter_submits and not held & held.ShiftModifier
        return plain or bool(held & held.ControlModifier)
