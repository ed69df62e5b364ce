"""What the lists that paint their own rows share."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QPainter

from inglenook.gui.theme import theme

Index = QModelIndex | QPersistentModelIndex
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute


def draw_elided(
    painter: QPainter, area: QRect, text: str, colour: str, *, middle: bool = False
) -> int:
    """Draws one line, and returns the width that it took."""
    mode = Qt.TextElideMode.ElideMiddle if middle else Qt.TextElideMode.ElideRight
    text = painter.fontMetrics().elidedText(text, mode, area.width())
    painter.setPen(theme().colour(colour))
    painter.drawText(area, _LEFT | Qt.TextFlag.TextSingleLine, text)
    return painter.fontMetrics().horizontalAdvance(text)
