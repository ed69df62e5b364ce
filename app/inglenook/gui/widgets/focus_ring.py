"""A focus ring for a widget that has no margin of its own in which to draw one."""

from PySide6.QtCore import QEvent, QMargins, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from inglenook.gui.theme import theme

_GAP = QMargins(5, 3, 5, 3)


class FocusRing(QWidget):
    """It follows `target` until that loses the focus. QFocusFrame would be cut off by a parent."""

    def __init__(self, target: QWidget) -> None:
        followed = [target]
        while (parent := followed[-1].parentWidget()) and not followed[-1].isWindow():
            if isinstance(parent.parentWidget(), QScrollArea):
                break
            followed.append(parent)
        super().__init__(followed[-1])
        self._target, self._page = target, followed[-1]
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for widget in followed:
            widget.installEventFilter(self)
        target.destroyed.connect(self.close)
        self._follow()
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize) and not self.isHidden():
            self._follow()
        elif watched is self._target and event.type() == QEvent.Type.FocusOut:
            self.close()
        return False

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme().colour("accent"))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)

    def _follow(self) -> None:
        area = QRect(self._target.mapTo(self._page, QPoint()), self._target.size())
        self.setGeometry(area.marginsAdded(_GAP) & self._page.rect())
