"""A picture in a message. A click shows it in full."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton

from inglenook.core.messages import Image
from inglenook.gui.chat.pictures import PictureViewer, load_picture, within
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.transcript.part_views import PartView
from inglenook.gui.widgets.basics import label, set_tooltip
from inglenook.gui.widgets.layouts import row

_LARGEST = QSize(340, 260)
_RADIUS = 10


class _Overlay(QPushButton):
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.hasFocus():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(theme().colour("accent"), 2))
                painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), _RADIUS, _RADIUS)


class PictureView(PartView):
    def __init__(self, state: AppState, picture: Image) -> None:
        super().__init__()
        self.part = picture
        self.image = QImage()
        name = " ".join(picture.name[:80].split())
        self._name = self.tr("Picture: {name}").format(name=name) if name else self.tr("Picture")
        self._caption = label(self._name, "muted")
        row(self._caption, on=self, margins=(11, 3, 11, 3))
        self.setAccessibleName(self._name)
        set_tooltip(self, self._name)
        self._button = _Overlay(self)
        self._button.setAccessibleName(self._name)
        self._button.setCursor(Qt.CursorShape.PointingHandCursor)
        self._button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._button.setAutoDefault(True)
        self._button.clicked.connect(lambda: PictureViewer(state, self, picture))
        self._button.hide()
        load_picture(state, picture, self, _LARGEST, self._show)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), _RADIUS, _RADIUS)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setClipPath(outline)
            painter.drawImage(self.rect(), self.image)
            painter.setClipping(False)
            painter.setPen(theme().colour("line"))
            painter.drawPath(outline)

    def _show(self, image: QImage) -> None:
        self.image = image
        if image.isNull():
            self._caption.setText(self.tr("{name} (missing or unreadable)").format(name=self._name))
        else:
            self._caption.hide()
            self.setFixedSize(within(image.size(), _LARGEST))
            self._button.setGeometry(self.rect())
            self._button.show()
