"""One field that searches Hugging Face, or takes a model's name or address."""

from functools import partial
from threading import Event as Cancel

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QWidget

from inglenook.core.errors import UserError
from inglenook.gui.models.remedies import Remedies
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.banner import Banner, announce
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import clear, column, frame, row
from inglenook.gui.widgets.pages import Elided, joined, tab_after
from inglenook.gui.widgets.text_input import line_input
from inglenook.library.hub.listings import SearchHit
from inglenook.library.hub.queries import search_hub
from inglenook.library.hub.references import Reference, host_of, mirror_address, parse_reference


class HubSearch(QWidget):
    opened = Signal(object)

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._asking = Cancel()
        self._remedies = Remedies(state, self)
        self.field = line_input(
            self.tr("Search Hugging Face"), self.tr("Search, or paste a model's name or address")
        )
        self.field.setMaxLength(2000)
        self.field.setMinimumHeight(34)
        self.field.returnPressed.connect(self._submit)
        self.field.textChanged.connect(lambda text: None if text else self._clear())
        self._button = Button(self.tr("Search"), self._submit)
        self._mirror = Banner(closable=False)
        self.status = label(look="muted", wrap=True)
        self.problem = Banner()
        self._results = column(gap=6)
        top = row(self.field, self._button)
        column(top, self._mirror, self.status, self.problem, self._results, on=self)
        state.downloads.changed.connect(self._show_mirror)
        self._show_mirror()
        self._clear()

    def _submit(self) -> None:
        self._clear()
        if not (text := self.field.text().strip()):
            return
        try:
            self.opened.emit(parse_reference(text))
        except UserError as error:
            if "://" in text:
                self._fail(error)
            else:
                self._search(text)

    def _search(self, words: str) -> None:
        mirror = self._state.downloads.mirror
        self._tell(self.tr("Searching…"))
        work = partial(search_hub, words, mirror)
        self._asking = self._state.threads.query(work, self._show, self._fail)

    def _show(self, hits: list[SearchHit]) -> None:
        self._tell("" if hits else self.tr("No GGUF model has that name. Try fewer words."))
        announce(self, self.tr("Models found: {count}").format(count=len(hits)))
        buttons = []
        for hit in hits:
            downloads = self.tr("{count} downloads").format(count=QLocale().toString(hit.downloads))
            facts = joined(downloads, hit.licence, hit.gated and self.tr("Needs an account"))
            button = Button(self.tr("View"), partial(self.opened.emit, Reference(hit.repo)))
            button.setAccessibleName(self.tr("View {name}").format(name=hit.repo))
            text = column(Elided(hit.repo), Elided(facts, "small"), gap=1)
            row(text, button, on=(card := frame("card")), margins=(16, 8, 10, 8), grow=0)
            self._results.addWidget(card)
            buttons.append(button)
        tab_after(self._button, buttons)

    def _fail(self, error: UserError) -> None:
        self._tell("")
        offer = self._remedies.offer_for(error, self._submit)
        self.problem.tell_error(error, offer)

    def _clear(self) -> None:
        self._asking.set()
        clear(self._results)
        self.problem.hide()
        self._tell("")

    def _tell(self, text: str) -> None:
        self.status.setText(text)
        self.status.setVisible(bool(text))

    def _show_mirror(self) -> None:
        downloads = self._state.downloads
        text = self.tr("Using the mirror {mirror}. Your access token is never sent to it.")
        stop = self.tr("Stop using the mirror"), lambda: downloads.use_mirror(False)
        text = text.format(mirror=host_of(mirror_address())) if downloads.mirror else ""
        self._mirror.keep_telling(text, stop)
