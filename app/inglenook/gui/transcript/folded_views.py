"""The widgets for the parts of a message that fold to one line."""

import json
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from inglenook.core.messages import Attachment, Part, Reasoning, Text, Unknown, well_formed
from inglenook.gui.chat.attachment_chips import show_text
from inglenook.gui.theme import theme
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.part_views import MarkdownPartView, PartView
from inglenook.gui.transcript.text_view import TextView
from inglenook.gui.widgets.basics import Button
from inglenook.gui.widgets.layouts import STRETCH, column, frame, row
from inglenook.gui.widgets.pages import tab_after

_TITLE_WIDTH = 380
_SHOWN_CHARACTERS, _SHOWN_LINES = 2000, 24


class FoldedView(PartView):
    """A title, with content that is built only when it is first unfolded."""

    def __init__(self) -> None:
        super().__init__()
        self._title = ""
        self._content: QWidget | None = None
        self.fold = Button("", self._toggle, "quiet")
        self.fold.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # Puts the arrow last.
        self._head = row(self.fold, STRETCH)
        self._column = column(self._head, on=self, gap=4)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self._show_title()

    def align_title(self, side: Qt.AlignmentFlag) -> None:
        if side == Qt.AlignmentFlag.AlignRight:
            self._head.setDirection(self._head.Direction.RightToLeft)

    def unfold(self) -> None:
        if not self._content or self._content.isHidden():
            self._toggle()

    def _build_content(self) -> QWidget:
        raise NotImplementedError

    def _toggle(self) -> None:
        self.unfolding.emit()
        if self._content:
            self._content.setVisible(self._content.isHidden())
        else:
            self._content = self._build_content()
            self._column.addWidget(self._content)
            self._content.show()
            children = self._content.findChildren(QWidget)
            stops = [w for w in children if w.focusPolicy() & Qt.FocusPolicy.TabFocus]
            tab_after(self.fold, [stop for stop in stops if not stop.focusProxy()])
        self._show_title()

    def _show_title(self) -> None:
        unfolded = self._content and not self._content.isHidden()
        title = " ".join(self._title[:200].split())  # A model may have named a tool anything.
        shown = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, _TITLE_WIDTH)
        self.fold.show_as(shown, "chevron-down" if unfolded else "chevron-right")
        self.fold.setAccessibleName(title)


class ReasoningView(FoldedView):
    def __init__(self, formulas: Formulas, answer_now: Callable[[], object]) -> None:
        super().__init__()
        self._formulas = formulas
        self._text, self._growing = "", False
        self._markdown: MarkdownPartView | None = None
        self._answer_now = Button(self.tr("Answer now"), answer_now, "chip")
        self._head.insertWidget(1, self._answer_now)
        self.show_time(None)

    def show_part(self, part: Part, *, growing: bool) -> bool:
        if not isinstance(part, Reasoning):
            return False
        self._text, self._growing = part.text, growing
        if self._markdown:
            self._markdown.show_part(Text(part.text), growing=growing)
        return True

    def folded_text(self) -> str:
        return self._text

    def append(self, text: str) -> None:
        self._text += text
        if self._markdown:
            self._markdown.append(text)

    def show_time(
        self, seconds: float | None, *, thinking: bool = False, can_end: bool = False
    ) -> None:
        if seconds is None:
            self.set_title(self.tr("Thought"))
        else:
            template = self.tr("Thinking… {s} s") if thinking else self.tr("Thought for {s} s")
            self.set_title(template.format(s=max(1, round(seconds))))
        self._answer_now.setVisible(can_end)

    def _build_content(self) -> QWidget:
        self._markdown = MarkdownPartView(self.tr("Reasoning"), self._formulas, muted=True)
        self._markdown.show_part(Text(self._text), growing=self._growing)
        column(self._markdown, on=(ruled := frame("thought")), margins=(8, 0, 0, 0))
        return ruled


class PlainText(QWidget):
    """Text exactly as it is, in a card. Of a long one only the start is laid out."""

    def __init__(self, name: str, text: str, *, is_code: bool, framed: bool = True) -> None:
        super().__init__()
        self._name, self._whole, self._is_code = name, text, is_code
        self.view = TextView(name)
        self._all = Button(self.tr("Show all"), self._show_all, "quiet")
        card, margins = (frame("card"), (12, 9, 12, 9)) if framed else (QWidget(), (0, 0, 0, 0))
        self.items = column(self.view, row(self._all, STRETCH), on=card, margins=margins)
        column(card, on=self, margins=(0, 0, 0, 4))
        theme().changed.connect(self._restyle)
        self._restyle()
        self.set_text(text)

    def set_text(self, text: str) -> None:
        self._whole = text = text.rstrip()
        shown = "\n".join(text[:_SHOWN_CHARACTERS].split("\n")[:_SHOWN_LINES])
        self._all.setVisible(shown != text)
        self.view.setPlainText(shown + "…" * (shown != text))
        self.view.fit_height()

    def _restyle(self) -> None:
        self.view.setFont(theme().code_font() if self._is_code else theme().reading_font())
        self.view.fit_height()

    def _show_all(self) -> None:
        show_text(self, Attachment(self._name, self._whole))


class UnknownView(FoldedView):
    part: Unknown

    def __init__(self, part: Unknown) -> None:
        super().__init__()
        self.part = part
        self.set_title(self.tr("Content of an unknown kind: {kind}").format(kind=part.type))

    def _build_content(self) -> QWidget:
        return PlainText(self._title, _indented(self.part.json), is_code=True)


def _indented(json_text: str) -> str:
    """Unfinished or long JSON stays as it was written."""
    with suppress(ValueError, RecursionError):
        if len(json_text) <= _SHOWN_CHARACTERS:
            return well_formed(json.dumps(json.loads(json_text), ensure_ascii=False, indent=2))
    return json_text
