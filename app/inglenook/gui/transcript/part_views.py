"""What every widget for a part of a message offers, and the widgets for text and files."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QWidget

from inglenook.core.messages import File, Part, Text
from inglenook.core.phrases import Phrase
from inglenook.gui.chat.attachment_chips import FileChips
from inglenook.gui.state.app_state import AppState
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.markdown_view import MarkdownView
from inglenook.gui.transcript.text_view import TextView
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import label
from inglenook.gui.widgets.layouts import column, row


class PartView(QWidget):
    unfolding = Signal()  # It is about to change its height, because the user asked.
    part: Part | None = None

    def show_part(self, part: Part, *, growing: bool) -> bool:
        """False if `part` needs a new view."""
        return part == self.part

    def folded_text(self) -> str:
        """The text that `unfold` would show."""
        return ""

    def unfold(self) -> None:
        pass


class TextPartView(PartView):
    text: TextView

    def select_match(self, query: str) -> int:
        return self.text.select_match(query)


class MarkdownPartView(TextPartView):
    text: MarkdownView

    def __init__(self, name: str, formulas: Formulas, *, muted: bool = False) -> None:
        super().__init__()
        self._shown, self._growing = "", False
        self._explanation: QLabel | None = None
        self.text = MarkdownView(name, formulas, muted=muted)
        self.text.shown_as_text.connect(self._explain)
        self._column = column(self.text, on=self)

    def show_part(self, part: Part, *, growing: bool) -> bool:
        if not isinstance(part, Text):
            return False
        if not part.text.startswith(self._shown):  # A trailing U+FFFD was removed.
            self._shown = ""
            self.text.start_over()
        new, has_ended = part.text[len(self._shown) :], self._growing and not growing
        self._shown, self._growing = part.text, growing
        if new or has_ended:
            (self.text.append if growing else self.text.finish)(new)
        return True

    def append(self, text: str) -> None:
        self._shown += text
        self._growing = True
        self.text.append(text)

    def _explain(self, reasons: list[Phrase]) -> None:
        if reasons and not self._explanation:
            self._explanation = label(look="small", wrap=True)
            self._column.addWidget(self._explanation)
        if self._explanation:
            self._explanation.setText("\n".join(map(say, reasons)))
            self._explanation.setVisible(bool(reasons))


class FilesView(PartView):
    """Files that follow each other. The first stands for them all among the parts."""

    def __init__(self, state: AppState, files: Sequence[File], *, to_the_right: bool) -> None:
        super().__init__()
        self.part = files[0]
        row(chips := FileChips(state, to_the_right=to_the_right), on=self)
        chips.show_files(files)
