"""Shows a cited document with the passage marked: the real page for a PDF, and else its text."""

from pathlib import Path
from threading import Event as Cancel

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, QTimer, QUrl
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent, QTextCharFormat
from PySide6.QtWidgets import QScrollArea, QTextEdit, QWidget

from inglenook.chat.projects.viewing import Excerpt, Page, view_of
from inglenook.core.errors import UserError
from inglenook.core.messages import Citation
from inglenook.gui.app.desktop import open_outside
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.transcript.highlighter import utf16_length
from inglenook.gui.transcript.source_marks import place_of
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, IconButton, label
from inglenook.gui.widgets.layouts import STRETCH, row, scrolling
from inglenook.gui.widgets.pages import Elided
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import text_reader, wrapping_for

_MARKER, _MARKER_ON_PAPER = QColor(255, 196, 0, 84), QColor(255, 232, 150)


class PagePicture(QWidget):
    """As wide as it is given room for."""

    def __init__(self) -> None:
        super().__init__()
        self.image, self.areas = QImage(), list[QRect]()

    @property
    def scale(self) -> float:
        return self.width() / max(1, self.image.width())

    def show_page(self, image: QImage, page: Page) -> None:
        self.image = image
        self.areas = [QRect(QPoint(*area[:2]), QPoint(*area[2:])) for area in page.areas]
        self._fit()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.drawImage(QRectF(self.rect()), self.image)
            painter.setPen(theme().colour("line"))
            painter.drawRect(self.rect())
            painter.scale(self.scale, self.scale)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Darken)
            for area in self.areas:
                painter.fillRect(area.adjusted(-4, -4, 4, 4), _MARKER_ON_PAPER)

    def _fit(self) -> None:
        self.setFixedHeight(round(self.image.height() * self.scale))


class SourceViewer(Sheet):
    """The passage that was saved with the answer stands in for a document that can't be shown."""

    def __init__(self, state: AppState, parent: QWidget, citation: Citation) -> None:
        super().__init__(parent, 420)
        self._state, self._citation = state, citation
        self._loading, self._page = Cancel(), 0
        self.problem = Banner(closable=False)
        self.text = text_reader(place_of(citation))
        self.text.setFont(theme().reading_font())
        self.text.document().setDocumentMargin(12)
        self.picture = PagePicture()
        self._scroller = scrolling(QScrollArea(), self.picture)
        self._scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._scroller.setAccessibleName(place_of(citation))
        self._scroller.setAccessibleDescription(citation.text)
        self._back = IconButton("chevron-left", self.tr("Previous page"), lambda: self._turn(-1))
        self._on = IconButton("chevron-right", self.tr("Next page"), lambda: self._turn(1))
        self.status = label(self.tr("Opening…"), "muted")
        self._reveal = Button(self.tr("Show in folder"), self._show_folder)
        close = Button(self.tr("Close"), self.reject, "primary")
        close.setDefault(True)
        bottom = row(self._back, self.status, self._on, STRETCH, self._reveal, close)
        path = Elided(citation.source, "small")
        self.fill(place_of(citation), path, self.problem, self.text, self._scroller, bottom)
        for widget in (self._scroller, self._back, self._on, self._reveal):
            widget.hide()
        self.prefer_size(780, 760)
        self._show_text(Excerpt(saved := citation.text.strip(), 0, len(saved)))
        close.setFocus()
        self.finished.connect(lambda: self._loading.set())
        if "://" in citation.source:
            self.status.hide()
        else:
            self._load(citation.page)

    def _turn(self, step: int) -> None:
        self._load(self._page + step)

    def _load(self, page: int | None) -> None:
        services, citation = self._state.services, self._citation

        def read(cancel: Cancel) -> tuple[Excerpt | Page, QImage]:
            view = view_of(services, citation, page, cancel)
            return view, QImage.fromData(view.png) if isinstance(view, Page) else QImage()

        self._loading.set()
        self._loading = self._state.threads.query(read, self._show, self._show_problem)

    def _show(self, loaded: tuple[Excerpt | Page, QImage]) -> None:
        view, image = loaded
        self.problem.hide()
        self._reveal.show()
        if isinstance(view, Excerpt):
            self._show_text(view)
            self.status.setText(self.tr("Only the text around the passage") * view.is_cut)
            return
        if not self._page:
            for widget in (self._scroller, self._back, self._on):
                widget.show()
            self._scroller.setFocus()
            self.text.hide()
        self._page = view.number
        self._back.setEnabled(view.number > 1)
        self._on.setEnabled(view.number < view.count)
        pages = self.tr("Page {number:,} of {count:,}")
        self.status.setText(pages.format(number=view.number, count=view.count))
        self.picture.show_page(image, view)
        QTimer.singleShot(0, self, self._scroll_to_passage)  # Once it has been laid out.

    def _scroll_to_passage(self) -> None:
        top = min((area.top() for area in self.picture.areas), default=0) * self.picture.scale
        self._scroller.verticalScrollBar().setValue(round(top) - self._scroller.height() // 4)

    def _show_text(self, excerpt: Excerpt) -> None:
        self.text.setWordWrapMode(wrapping_for(excerpt.text))
        self.text.setPlainText(excerpt.text)
        ends = (excerpt.text[:at].replace("\r\n", "\n") for at in (excerpt.start, excerpt.end))
        start, end = map(utf16_length, ends)
        mark, cursor, form = QTextEdit.ExtraSelection(), self.text.textCursor(), QTextCharFormat()
        cursor.setPosition(start)
        self.text.setTextCursor(cursor)
        self.text.centerCursor()
        cursor.setPosition(end, cursor.MoveMode.KeepAnchor)
        form.setBackground(_MARKER)
        mark.cursor, mark.format = cursor, form
        self.text.setExtraSelections([mark])

    def _show_problem(self, error: UserError) -> None:
        told = say(error.phrase)
        if not self._page:
            self.status.hide()
            told = self.tr("{problem} This is the passage as it was cited.").format(problem=told)
        self.problem.tell(told)

    def _show_folder(self) -> None:
        open_outside(QUrl.fromLocalFile(Path(self._citation.source).parent))
