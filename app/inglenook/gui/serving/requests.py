"""The live log of the server's requests."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QListWidget, QWidget

from inglenook.gui.preferences.controls import toggle_line
from inglenook.gui.state.serving import Serving
from inglenook.gui.theme import theme
from inglenook.gui.widgets.basics import Button, label, set_look
from inglenook.gui.widgets.layouts import column, row
from inglenook.gui.widgets.pages import joined
from inglenook.gui.widgets.text_input import text_reader
from inglenook.server.log import Entry
from inglenook.server.origins import is_allowed

# Polled, so that the window's work doesn't grow with the number of requests.
_REFRESH_MS = 500


class RequestsTab(QWidget):
    def __init__(self, serving: Serving) -> None:
        super().__init__()
        self._serving, self._log = serving, serving.log
        self._entries: list[Entry] = []  # The newest first, as in the list.
        self._ended = set[Entry]()
        self.list = QListWidget()
        set_look(self.list, "plain")
        self.list.setAccessibleName(self.tr("Requests"))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setWordWrap(True)
        self.list.setMinimumHeight(theme().px(90))
        self._empty = label(self.tr("Requests show here as they come."), "small")
        self.text = text_reader(self.tr("The request's text"))
        self.text.setFixedHeight(theme().px(100))
        self.text.setPlaceholderText(self.tr("Choose a request to see its text."))
        self.allow = Button(self.tr("Allow"), lambda: serving.allow(self._refused_origin()))
        self._refusal = label(wrap=True)
        refusal = row(self._refusal, self.allow, grow=0)
        showing_text = toggle_line(
            self.tr("Show the text of new requests"),
            self.tr("The last message and the answer. They stay in memory only."),
            self._log.keeps_text,
            self._keep_text,
        )
        footer = row(showing_text, Button(self.tr("Clear the log"), self._clear), gap=16, grow=0)
        column(
            refusal, self._empty, self.list, self.text, footer, on=self, margins=(0, 2, 8, 0)
        ).setStretchFactor(self.list, 1)
        self.list.currentRowChanged.connect(self._show_chosen)
        serving.changed.connect(self._show_chosen)
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)

    def showEvent(self, _event: object) -> None:
        self._refresh()
        self._timer.start()

    def hideEvent(self, _event: object) -> None:
        self._timer.stop()

    def _keep_text(self, wanted: bool) -> None:
        self._log.keep_text(wanted)
        self._show_chosen()

    def _clear(self) -> None:
        self._log.clear()
        self._refresh()

    def _refresh(self) -> None:
        entries = self._log.entries()
        kept, known = set(entries), set(self._entries)
        self.list.blockSignals(True)
        while self._entries and self._entries[-1] not in kept:
            self._ended.discard(self._entries.pop())
            self.list.takeItem(len(self._entries))
        for entry in (entry for entry in entries if entry not in known):
            self._entries.insert(0, entry)
            self.list.insertItem(0, "")
        self.list.blockSignals(False)
        for place, entry in enumerate(self._entries):
            if entry not in self._ended:
                if entry.ended:  # Read first, since the server may end it while it is described.
                    self._ended.add(entry)
                self.list.item(place).setText(self._describe(entry))
                if entry.ended:
                    mark = ("close", "danger") if entry.problem else ("check", "muted")
                    self.list.item(place).setIcon(theme().icon(*mark))
        self._empty.setVisible(not entries)
        self._show_chosen()

    def _describe(self, entry: Entry) -> str:
        read = self.tr("{prompt:,} tokens in, {cached:,} of them cached")
        written, speed = self.tr("{count:,} out"), self.tr("{rate:.1f} tokens/s")
        facts = joined(
            not entry.ended and self.tr("Under way"),
            entry.problem and f"{entry.status or ''} {entry.problem}".strip(),
            entry.refused_origin,
            entry.prompt_tokens
            and read.format(prompt=entry.prompt_tokens, cached=entry.cached_tokens),
            entry.output_tokens and written.format(count=entry.output_tokens),
            entry.tokens_per_s and speed.format(rate=entry.tokens_per_s),
        )
        omitted = self.tr("Old messages left out to fit: {count}")
        passed_over = self.tr("Passed over: {names}")
        lines = (
            joined(time.strftime("%H:%M:%S", time.localtime(entry.at)), entry.route, entry.model),
            facts,
            entry.omitted_messages and omitted.format(count=entry.omitted_messages),
            entry.passed_over and passed_over.format(names=", ".join(entry.passed_over)),
        )
        return "\n".join(str(line) for line in lines if line)

    def _chosen(self) -> list[Entry]:
        return self._entries[self.list.currentRow() :][:1] if self.list.currentRow() >= 0 else []

    def _refused_origin(self) -> str:
        """The chosen request's, or else the oldest, which a new request can't swap for another."""
        origins = (entry.refused_origin for entry in (*self._chosen(), *self._entries[::-1]))
        allowed = self._serving.origins
        return next((o for o in origins if "://" in o and not is_allowed(o, allowed)), "")

    def _show_chosen(self) -> None:
        origin = self._refused_origin()
        self._refusal.setText(self.tr("{origin} was kept out.").format(origin=origin))
        self._refusal.setVisible(bool(origin))
        self.allow.setVisible(bool(origin))
        self.text.setVisible(self._log.keeps_text)
        text = "".join(f"{each.question}\n\n{each.answer}" for each in self._chosen()).strip()
        if text != self.text.toPlainText():
            self.text.setPlainText(text)
