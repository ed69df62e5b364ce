"""The Models page, which is also the first thing that a newcomer sees."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QLocale, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from inglenook.core.phrases import Phrase, byte_size
from inglenook.gui.models.download_card import DownloadCard
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.basics import (
    STRETCH,
    Button,
    clear,
    column,
    frame,
    label,
    row,
    scrolling,
    side_margin,
    tooltip,
)
from inglenook.gui.widgets.text_input import line_input
from inglenook.library.catalog import CatalogEntry, catalog
from inglenook.library.installed import LocalModel


class ModelsPage(QScrollArea):
    chosen = Signal()

    def __init__(self, state: AppState, open_file: Callable[[], None]) -> None:
        super().__init__()
        self._state = state
        self._shown: object = None
        self._title = label(look="title", wrap=True)
        self._lead = label(look="muted", wrap=True)
        self._own_title = label(self.tr("On this computer"), "section")
        self._own = column()
        self._offers_title = label(self.tr("Ready to download"), "section")
        self.offers = {entry: self._offer(entry, entry is catalog()[0]) for entry in catalog()}
        self.address = line_input(
            self.tr("A model on Hugging Face"), self.tr("owner/repo, or a Hugging Face address")
        )
        self.custom = DownloadCard(state, self.address, self.tr("A model on Hugging Face"))
        self.address.textChanged.connect(self._on_typed)
        self.address.returnPressed.connect(self._on_entered)
        opener = Button(self.tr("Open a model file…"), open_file, icon="folder")
        content = QWidget()
        self._column = column(
            column(self._title, self._lead),
            column(self._own_title, self._own),
            column(self._offers_title, *self.offers.values()),
            column(label(self.tr("Any other model"), "section"), self.custom),
            row(opener, label(self.tr("or drop a .gguf file on this window"), "muted"), STRETCH),
            STRETCH,
            on=content,
            gap=20,
        )
        scrolling(self, content)
        for card in self.cards():
            card.installed.connect(self._on_installed)
            card.failed.connect(state.workers.failed)
        state.models.listed.connect(self._show_models)
        state.models.changed.connect(self._show_models)
        self._on_typed("")
        self._show_models()

    def cards(self) -> list[DownloadCard]:
        return [*self.offers.values(), self.custom]

    def focus_first(self) -> None:
        next(card.button for card in self.cards() if not card.isHidden()).setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        margin = side_margin(self.width())
        self._column.setContentsMargins(margin, 12, margin, 24)
        super().resizeEvent(event)

    def _offer(self, entry: CatalogEntry, first: bool) -> DownloadCard:
        body = QWidget()
        facts = self.tr("{size} download  ·  {licence}").format(
            size=byte_size(entry.download_bytes), licence=entry.licence
        )
        summary = label(entry.summary.get(QLocale().name()[:2], entry.summary["en"]), wrap=True)
        column(label(entry.name, "strong"), summary, label(facts, "small"), on=body, gap=3)
        card = DownloadCard(self._state, body, entry.name, primary=first)
        card.wanted = entry.id
        return card

    def _show_models(self) -> None:
        models = self._state.models
        if self._shown == (shown := (models.all, models.current, models.loaded)):
            return
        self._shown = shown
        if models.all:
            self._title.setText(self.tr("Models"))
            self._lead.setText(self.tr("Larger models know more; smaller ones answer sooner."))
        else:
            self._title.setText(self.tr("Welcome to Inglenook"))
            self._lead.setText(
                self.tr(
                    "A private AI on your own computer. Download a model once; after that, "
                    "you need no connection and nothing you say leaves this machine."
                )
            )
        self._own_title.setVisible(bool(models.all))
        clear(self._own)
        for model in models.all:
            self._own.addWidget(self._installed_card(model))
        for entry, card in self.offers.items():
            card.setHidden(any(model.satisfies(entry.reference) for model in models.all))
        self._offers_title.setHidden(all(card.isHidden() for card in self.offers.values()))

    def _installed_card(self, model: LocalModel) -> QWidget:
        models = self._state.models
        loaded = model == models.current and models.loaded
        facts = (model.quant, byte_size(model.size_bytes), self.tr("Loaded") if loaded else "")
        name = self.fontMetrics().elidedText(model.name, Qt.TextElideMode.ElideMiddle, 300)
        text = column(
            label(name, "strong"), label("  ·  ".join(filter(None, facts)), "small"), gap=2
        )
        use = Button(self.tr("Chat"), partial(self._use, model))
        use.setAccessibleName(self.tr("Chat with {name}").format(name=model.label))
        use.setMinimumWidth(110)
        unload = [Button(self.tr("Unload"), models.unload, "flat")] if loaded else []
        card = frame("card")
        card.setToolTip(tooltip(str(model.path)))
        row(text, STRETCH, *unload, use, on=card, margins=(16, 12, 16, 12))
        return card

    def _use(self, model: LocalModel) -> None:
        self._state.models.use(model)
        self.chosen.emit()

    def _on_installed(self, model: LocalModel) -> None:
        self._state.models.refresh()
        if self.isVisible() or not self._state.models.current:
            self._use(model)
        else:
            ready = Phrase("notices", "{name} is ready. Choose it at the top of the window.")
            self._state.models.noticed.emit(ready.fill(name=model.name))

    def _on_typed(self, text: str) -> None:
        self.custom.wanted = text

    def _on_entered(self) -> None:
        if not self.custom.running:
            self.custom.start_or_cancel()
