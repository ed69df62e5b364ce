"""A preset's greeting, in a chat that has no message yet. Sending one stores it as the first."""

from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.markdown_view import MarkdownView
from inglenook.gui.widgets.layouts import STRETCH
from inglenook.gui.widgets.pages import ColumnPage, Elided


class Greeting(ColumnPage):
    def __init__(self, formulas: Formulas) -> None:
        super().__init__()
        self._shown = ""
        self.speaker = Elided(look="section")
        self.text = MarkdownView(self.tr("Greeting"), formulas)
        self.fill(self.speaker, self.text, STRETCH, gap=3, ends=(14, 8))

    def show_greeting(self, speaker: str, text: str) -> None:
        self.speaker.setText(speaker)
        self.speaker.setVisible(bool(speaker))
        if text != self._shown:
            self._shown = text
            self.text.start_over()
            self.text.finish(text)
