"""The buttons on a text's code blocks, diagrams and tables."""

from bisect import bisect_left
from functools import partial

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from inglenook.gui.threads import Threads
from inglenook.gui.transcript.document import DocumentWriter, cell_texts
from inglenook.gui.transcript.saving import save_code
from inglenook.gui.widgets.basics import IconButton, copy_text, set_look
from inglenook.gui.widgets.copy_button import CopyButton
from inglenook.gui.widgets.layouts import discard
from inglenook.markup.spreadsheet import cells_as_html, cells_as_text

_SIZE, _INSET = 28, 5


def text_and_html(text: str, html: str) -> QMimeData:
    data = QMimeData()
    data.setText(text)
    data.setHtml(html)
    return data


class BlockTools(QObject):
    changed = Signal(int)  # The blocks from this index on must be written again.
    writer: DocumentWriter

    def __init__(self, surface: QWidget, threads: Threads) -> None:
        super().__init__(surface)
        self._surface, self._threads = surface, threads
        self._on_code: list[list[IconButton]] = []  # For each block, from the right.
        self._on_tables: list[IconButton] = []

    def place(self, start: int) -> None:
        """The blocks from `start` on have changed or moved."""
        writer, width = self.writer, self._surface.width()
        while len(self._on_code) > len(writer.code):
            for button in self._on_code.pop():
                discard(button)
        while len(self._on_tables) > len(writer.tables):
            discard(self._on_tables.pop())
        for number in range(
            bisect_left(writer.code, start, key=lambda s: s.head), len(writer.code)
        ):
            top = int(writer.bounds(writer.code[number].head).top())
            for place, button in enumerate(self._code_buttons(number), 1):
                button.move(width - _INSET - place * button.width(), top + 4)
        first = bisect_left(writer.tables, start, key=lambda span: span.last)
        for number, span in enumerate(writer.tables[first:], first):
            if number == len(self._on_tables):
                button = CopyButton(self.tr("Copy table"), partial(self._copy_table, number))
                set_look(button, "raised")
                button.revealed = False
                self._on_tables.append(self._added(button))
            box, button = writer.table_bounds(span), self._on_tables[number]
            size = button.width()
            left = box.right() + _INSET if box.right() < width / 2 or box.left() < size * 2 else 0
            left = left or box.left() - size - _INSET
            button.move(int(min(left, width - size - _INSET)), int(box.top()) + _INSET)

    def set_shown(self, shown: bool) -> None:
        for buttons in self._on_code:
            for button in buttons:
                button.setVisible(shown)

    def point_at(self, index: int) -> None:
        """A table's button shows only while the pointer is level with it, as it may cover text."""
        for span, button in zip(self.writer.tables, self._on_tables, strict=False):
            if button.revealed != (revealed := span.head <= index <= span.last):
                button.revealed = revealed
                button.update()

    def _code_buttons(self, number: int) -> list[IconButton]:
        if number == len(self._on_code):
            save = IconButton(
                "save", self.tr("Save code…"), partial(self._save, number), size=_SIZE
            )
            copy = CopyButton(self.tr("Copy code"), partial(self._copy, number))
            self._on_code.append([self._added(copy), self._added(save)])
        buttons, span = self._on_code[number], self.writer.code[number]
        is_source = span.head in self.writer.as_source
        if (span.is_drawn or is_source) and len(buttons) == 2:
            switch = IconButton("source", "", partial(self._switch, number), size=_SIZE)
            buttons.append(self._added(switch))
        for switch in buttons[2:]:
            switch.setVisible(span.is_drawn or is_source)
            if is_source:
                switch.show_as("diagram", self.tr("Show the diagram"))
            else:
                switch.show_as("source", self.tr("Show the source"))
        return buttons

    def _added(self, button: IconButton) -> IconButton:
        button.setParent(self._surface)
        button.show()
        if view := self._surface.parentWidget():
            QWidget.setTabOrder(view, button)
        return button

    def _code(self, number: int) -> str:
        span = self.writer.code[number]
        return "\n".join(line.text for line in self.writer.blocks[span.head + 1 : span.last + 1])

    def _copy(self, number: int) -> None:
        copy_text(self._code(number))

    def _save(self, number: int) -> None:
        head = self.writer.blocks[self.writer.code[number].head]
        save_code(self._surface, self._threads, self._code(number) + "\n", head.label)

    def _switch(self, number: int) -> None:
        head = self.writer.code[number].head
        self.writer.as_source ^= {head}
        self.changed.emit(head)

    def _copy_table(self, number: int) -> None:
        span = self.writer.tables[number]
        rows = self.writer.blocks[span.head : span.last + 1]

        def write() -> tuple[str, str]:
            cells = list(map(cell_texts, rows))
            return cells_as_text(cells), cells_as_html(cells)

        def copy(forms: tuple[str, str]) -> None:
            QGuiApplication.clipboard().setMimeData(text_and_html(*forms))

        self._threads.call(write, copy)
