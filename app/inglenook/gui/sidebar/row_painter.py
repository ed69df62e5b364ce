"""Draws one row of the History panel."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from inglenook.gui.sidebar.rows import Place, Row
from inglenook.gui.theme import theme
from inglenook.gui.widgets.painted_rows import Index, draw_elided
from inglenook.gui.widgets.text_input import CompositionGuard, line_input
from inglenook.storage.search import Hit

MORE_WIDTH = 30


class RowPainter(QStyledItemDelegate):
    def __init__(self, view: QWidget, row_at: Callable[[int], Row]) -> None:
        super().__init__(view)
        self._view, self._row_at = view, row_at
        self.open_id: str | None = None
        self.open_project = ""  # The name of the one whose page is shown.
        self.answering: set[str] = set()
        self.several_selected = False
        self.drop_place: Place | None = None

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        hit = self._row_at(index.row()).hit
        return QSize(
            10, self._view.fontMetrics().height() * (2 if hit and hit.message_id else 1) + 15
        )

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        field = line_input(self.tr("Chat title"), parent=parent)
        field.setMaxLength(200)
        return field

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The delegate sees the editor's keys before the editor's own guard does.
        guard = watched.findChild(CompositionGuard)
        return bool(guard and guard.eventFilter(watched, event)) or super().eventFilter(
            watched, event
        )

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry = self._row_at(index.row())
        area = option.rect.adjusted(10, 0, -8, 0)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.drop_place is not None and entry.place == self.drop_place:
            painter.fillRect(option.rect, theme().colour("wash"))
        if not entry.chat and not entry.is_folder:
            painter.setFont(_smaller(self._view.font(), bold=True))
            draw_elided(painter, area.adjusted(0, 10, 0, 0), entry.title, "muted")
        else:
            hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
            self._paint_background(painter, option, entry, hovered)
            end = QRect(option.rect.right() - 24, area.center().y() - 8, 18, 18)
            if hovered:
                theme().icon("more").paint(painter, end)
                area.setRight(end.left() - 4)
            elif entry.chat and entry.chat.id in self.answering:
                painter.setBrush(theme().colour("accent"))
                painter.drawEllipse(end.toRectF().center(), 3, 3)
                area.setRight(end.left() - 4)
            self._paint_text(painter, area, entry, index.data())
        painter.restore()

    def _paint_background(
        self, painter: QPainter, option: QStyleOptionViewItem, entry: Row, hovered: bool
    ) -> None:
        is_open = entry.chat and entry.chat.id == self.open_id and not entry.hit
        if self.open_project:
            is_open = entry.is_project and entry.title == self.open_project
        focused = option.state & QStyle.StateFlag.State_HasFocus
        painter.setPen(theme().colour("accent") if focused else Qt.PenStyle.NoPen)
        if self.several_selected and option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(theme().colour("selection"))
        elif is_open or hovered:
            painter.setBrush(theme().colour("selected" if is_open else "hover"))
        painter.drawRoundedRect(option.rect.toRectF().adjusted(0.5, 1.5, -0.5, -0.5), 8, 8)
        painter.setPen(Qt.PenStyle.NoPen)

    def _paint_text(self, painter: QPainter, area: QRect, entry: Row, title: str) -> None:
        if entry.is_folder:
            name = "chevron-right" if entry.folded else "project" if entry.is_project else "folder"
            icon = theme().icon(name, "accent" if entry.is_project else "muted")
            icon.paint(painter, QRect(area.left() - 1, area.top(), theme().px(18), area.height()))
        if entry.is_folder or entry.indented:
            area.setLeft(area.left() + theme().px(23))
        if entry.hit and entry.hit.message_id:
            middle = area.height() // 2
            draw_elided(painter, area.adjusted(0, 6, 0, -middle), title, "text")
            self._paint_snippet(painter, area.adjusted(0, middle, 0, -6), entry.hit)
        else:
            draw_elided(painter, area, title, "text")

    def _paint_snippet(self, painter: QPainter, area: QRect, hit: Hit) -> None:
        painter.setFont(_smaller(self._view.font(), bold=False))
        before = painter.fontMetrics().elidedText(
            hit.before, Qt.TextElideMode.ElideLeft, area.width() // 2
        )
        for text, matches in ((before, False), (hit.match, True), (hit.after, False)):
            painter.setFont(_smaller(self._view.font(), bold=matches))
            area.setLeft(
                area.left() + draw_elided(painter, area, text, "accent" if matches else "muted")
            )


def _smaller(font: QFont, *, bold: bool) -> QFont:
    font.setPointSizeF(font.pointSizeF() * 0.9)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font
