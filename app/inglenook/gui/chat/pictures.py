"""Stored pictures on screen. They are read and decoded off the GUI thread."""

from collections.abc import Callable

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QGuiApplication, QImage, QImageReader, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget
from shiboken6 import isValid

from inglenook.core.messages import Image
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import room_for_a_window
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.sheet import Sheet

# Not SVG, which can refer to other files.
_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")
_AROUND_THE_PICTURE = QSize(44, 130)


def load_picture(
    state: AppState,
    picture: Image,
    widget: QWidget,
    largest: QSize | None,
    show: Callable[[QImage], object],
) -> None:
    """`show` gets a null image for one that is missing, and nothing once `widget` is gone."""
    blobs, pixels = state.history.blobs, largest and largest * widget.devicePixelRatioF()
    state.threads.start(
        lambda *_: _decode(blobs.get(picture.sha256) or b"", pixels),
        on_result=lambda image: show(image) if isValid(widget) else None,
    )


def within(size: QSize, largest: QSize) -> QSize:
    scaled = size.scaled(size.boundedTo(largest), Qt.AspectRatioMode.KeepAspectRatio)
    return scaled.expandedTo(QSize(1, 1))


def _decode(data: bytes, largest: QSize | None) -> QImage:
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer)
    if reader.format().data() not in _FORMATS:
        return QImage()
    reader.setAutoTransform(True)
    if largest:
        reader.setScaledSize(within(reader.size(), largest))
    return reader.read()  # Qt refuses one that would take more than 256 MB.


class _Canvas(QWidget):
    image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.rect()
        area.setSize(within(self.image.size(), self.size()))
        area.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(area, self.image)


class PictureViewer(Sheet):
    def __init__(self, state: AppState, parent: QWidget, picture: Image) -> None:
        super().__init__(parent, 420)
        self.canvas, self._whole, self._fitted = _Canvas(), QImage(), QImage()
        self._size = label(look="small")
        area = QScrollArea(widgetResizable=True)
        area.setFrameShape(QScrollArea.Shape.NoFrame)
        area.setWidget(self.canvas)
        area.setAccessibleName(picture.name or self.tr("Picture"))
        self._actual = Button(self.tr("Actual size"), self._zoom, "chip")
        self._actual.setCheckable(True)
        copy = Button(self.tr("Copy"), lambda: QGuiApplication.clipboard().setImage(self._whole))
        close = Button(self.tr("Close"), self.reject)
        close.setDefault(True)
        buttons = row(self._actual, self._size, STRETCH, copy, close)
        self.fill(area.accessibleName()[:80], area, buttons)
        close.setFocus()
        room = room_for_a_window(self) * 0.9 - _AROUND_THE_PICTURE
        load_picture(state, picture, self, room, self._show_fitted)
        load_picture(state, picture, self, None, self._keep_whole)

    def _show_fitted(self, image: QImage) -> None:
        self._fitted = image
        self.resize(image.size() / self.devicePixelRatioF() + _AROUND_THE_PICTURE)
        self._zoom()
        self.open()

    def _keep_whole(self, image: QImage) -> None:
        self._whole = image
        self._size.setText("" if image.isNull() else f"{image.width()} × {image.height()}")
        self._zoom()

    def _zoom(self) -> None:
        is_actual = self._actual.isChecked()
        self.canvas.image = self._whole if is_actual else self._fitted
        self.canvas.setMinimumSize(self._whole.size() if is_actual else QSize(0, 0))
        self.canvas.update()
