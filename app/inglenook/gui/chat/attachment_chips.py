"""Files as chips: in the composer, in an editor, and above a question that was sent."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QBrush, QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QAbstractButton, QListWidget, QMenu, QWidget

from inglenook.chat.attachments.fit import estimated_tokens
from inglenook.core.messages import PAGE_BREAK, Attachment, File, Image
from inglenook.gui.chat.pictures import PictureViewer, load_picture
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.widgets.banner import Offer
from inglenook.gui.widgets.basics import (
    Button,
    IconButton,
    label,
    literal,
    pop_up_below,
    popup_menu,
    set_tooltip,
)
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.flow import FlowLayout
from inglenook.gui.widgets.layouts import discard, frame, row
from inglenook.gui.widgets.text_input import text_reader

_PREVIEW_CHARACTERS, _NAME_WIDTH, _THUMBNAIL = 100_000, 140, 32
_MOST_CHIPS = 6


class Chip(QWidget):
    def __init__(
        self,
        name: str,
        size: str,
        on_click: Callable[[], object],
        remove: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        width = theme().px(_NAME_WIDTH)
        short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, width)
        self.open = Button(short, on_click, "quiet", "folder" if name.endswith("/") else "attach")
        self.open.setAccessibleName(name)
        set_tooltip(self.open, name if short != name else "")
        self._size = label(look="small")
        self._choice: tuple[Button, str] | None = None
        margins = (2, 1, 4 if remove else 12, 1)
        self._line = row(self.open, self._size, on=(card := frame("card")), gap=2, margins=margins)
        if remove:
            self._line.addWidget(
                IconButton("close", self.tr("Remove {name}").format(name=name), remove, size=24)
            )
        row(card, on=self)
        self.show_size(size)

    def show_size(self, size: str) -> None:
        self._size.setText(size)
        self.open.setAccessibleDescription(size)
        if self._choice:
            button, text = self._choice
            button.setText(literal(" · ".join(filter(None, (size, text)))))

    def offer_choice(self, name: str, text: str, fill: Callable[[QMenu], object]) -> Button:
        """Makes the size, with `text` after it, a button for a menu."""

        def show() -> None:
            fill(menu := popup_menu(self))
            pop_up_below(button, menu)

        button = Button(text, show, "quiet", "chevron-down")
        button.setIconSize(QSize(14, 14))
        button.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # The arrow comes last.
        button.setAccessibleName(name)
        set_tooltip(button, name)
        button.setProperty("small", True)
        self._line.insertWidget(2, button)
        self._size.hide()
        self._choice = button, text
        return button

    def show_thumbnail(self, image: QImage) -> None:
        if image.isNull():
            return
        side = min(image.width(), image.height())
        square = image.copy((image.width() - side) // 2, (image.height() - side) // 2, side, side)
        side = 4 * _THUMBNAIL
        square = square.scaled(side, side, mode=Qt.TransformationMode.SmoothTransformation)
        (pixmap := QPixmap(side, side)).fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme().colour("line"))
            painter.setBrush(QBrush(square))
            painter.drawRoundedRect(pixmap.rect(), side / 5, side / 5)
        name, text = self.open.accessibleName(), self.open.text()
        self.open.show_as("")  # Or a change of theme would bring its icon back.
        self.open.setText(text)
        self.open.setAccessibleName(name)
        self.open.setIcon(QIcon(pixmap))


class FileChips(QWidget):
    """The first few files have a chip each, and the others share one, which lists them all."""

    def __init__(
        self,
        state: AppState,
        remove: Callable[[Sequence[File]], object] | None = None,
        *,
        to_the_right: bool = False,
    ) -> None:
        super().__init__()
        self._state, self._remove = state, remove
        self._lines = FlowLayout(self, to_the_right=to_the_right)
        self._files: Sequence[File] = ()
        self._chips: dict[File, Chip] = {}
        self._others: list[Chip] = []

    def show_files(self, files: Sequence[File], extra: Chip | None = None) -> None:
        self._files, old = files, self._chips
        first = files if len(files) <= _MOST_CHIPS else files[: _MOST_CHIPS - 1]
        self._chips = {
            f: old.pop(f) if f in old else self.new_chip(f) for f in dict.fromkeys(first)
        }
        for chip in (*old.values(), *self._others):
            if chip is not extra:
                discard(chip)
        more = self.tr("{count:,} more").format(count=len(files) - len(first))
        self._others = [Chip(more, "", self._list)] if len(first) < len(files) else []
        self._others += [extra] if extra else []
        while self._lines.takeAt(0):
            pass
        for chip in (*self._chips.values(), *self._others):
            self._lines.addWidget(chip)
        self._lines.invalidate()
        self.show_sizes()
        if self.parent():  # Or it would open as a window.
            self.setVisible(bool(self._lines.count()))

    def buttons(self) -> list[QAbstractButton]:
        chips = (*self._chips.values(), *self._others)
        return [button for chip in chips for button in chip.findChildren(QAbstractButton)]

    def show_sizes(self) -> None:
        for file, chip in self._chips.items():
            chip.show_size(self.size_of(file))

    def size_of(self, file: File) -> str:
        if isinstance(file, Image):
            return ""
        return self.tr("about {count:,} tokens").format(count=estimated_tokens(file.text))

    def new_chip(self, file: File) -> Chip:
        remove = self._remove and partial(self._remove, [file])
        chip = Chip(file.name or self.tr("Picture"), "", partial(self.preview, file), remove)
        if isinstance(file, Image):
            side = theme().px(_THUMBNAIL)
            chip.open.setIconSize(QSize(side, side))
            load_picture(self._state, file, chip, QSize(side, side) * 4, chip.show_thumbnail)
        return chip

    def preview(self, file: File) -> None:
        if isinstance(file, Image):
            PictureViewer(self._state, self, file)
        else:
            show_text(self, file)

    def _list(self) -> None:
        files, box = self._files, QListWidget()
        box.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        box.setAccessibleName(title := self.tr("Attached files"))
        box.addItems([f"{file.name}    {self.size_of(file)}" for file in files])
        box.setCurrentRow(0)
        offers: list[Offer] = []
        if remove := self._remove:
            offers += [
                (self.tr("Remove all"), partial(remove, files)),
                (
                    self.tr("Remove"),
                    lambda: remove([files[at.row()] for at in box.selectedIndexes()]),
                ),
            ]
        offers.append((self.tr("Open"), lambda: self.preview(files[box.currentRow()])))
        box.itemDoubleClicked.connect(offers[-1][1])
        show_dialog(self, title, box, offers).resize(520, min(460, self.window().height()))


def show_text(parent: QWidget, file: Attachment, offers: Sequence[Offer] = ()) -> None:
    text = file.text[:_PREVIEW_CHARACTERS].replace(PAGE_BREAK, "\n\n")
    reader = text_reader(file.name, text + "…" * (len(file.text) > _PREVIEW_CHARACTERS))
    show_dialog(parent, file.name[:60], reader, offers).resize(
        620, min(520, parent.window().height())
    )
