"""Models to get: the two that suit this computer, a search of the hub, and the catalog."""

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QFrame, QWidget

from inglenook.core.errors import HubUnreachableError
from inglenook.core.phrases import Phrase, byte_size
from inglenook.gui.models.search import HubSearch
from inglenook.gui.models.wording import SEES, USES_TOOLS, badge, show_verdict
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label, set_look, set_tooltip
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row
from inglenook.gui.widgets.pages import Elided, joined, tab_before
from inglenook.library.catalog import CatalogEntry, catalog, embedder_entry
from inglenook.library.recommending import recommend

_NAMED_LANGUAGES = 2
_LACKS_PROJECTOR = Phrase("models", "You have this model. Download the file that lets it see.")


class CatalogCard(QFrame):
    def __init__(self, state: AppState, entry: CatalogEntry, reason: str = "") -> None:
        super().__init__()
        self._state = state
        self.entry = entry
        self.setProperty("look", "card")
        self._badge = badge()
        self.button = Button("", lambda: state.downloads.download(entry.name, entry.reference))
        self.button.setMinimumWidth(110)
        summary = entry.summary.get(QLocale().name()[:2], entry.summary["en"])
        self._facts = label(look="small", wrap=True)
        text = column(
            *[label(reason, "section", wrap=True)] if reason else (),
            row(Elided(entry.name, "strong"), self._badge, STRETCH),
            label(summary, wrap=True),
            self._facts,
            gap=3,
        )
        row(text, self.button, on=self, gap=16, margins=(16, 13, 16, 13), grow=0)
        self.show_state()

    def show_state(self) -> None:
        entry, installed_models = self.entry, self._state.installed_models
        task = self._state.downloads.task_for(entry.reference)
        copies = list(filter(entry.is_installed_as, installed_models.all))
        here = any(model.sees or not entry.sees for model in copies)
        lacking = entry.projector_bytes if copies and not here else entry.download_bytes
        size = self.tr("{size} download").format(size=byte_size(lacking))
        sees = entry.sees and say(SEES)
        calls = entry.uses_tools and say(USES_TOOLS)
        self._facts.setText(joined(size, sees, calls, self._languages(), entry.licence))
        under_way = task and task.state in ("waiting", "running")
        names = {
            "paused": self.tr("Resume"),
            "waiting": self.tr("In the queue"),
            "running": self.tr("Downloading"),
        }
        usual = self.tr("Add vision") if copies else self.tr("Download")
        name = names.get(task.state if task else "", usual)
        set_tooltip(self.button, say(_LACKS_PROJECTOR) if copies and not here else "")
        self.button.show_as(self.tr("Installed") if here else name)
        self.button.setEnabled(not here and not under_way)
        self.button.setAccessibleName(f"{self.button.text()} {entry.name}")
        if computer := installed_models.computer:
            show_verdict(self._badge, computer.judge(entry.size_bytes, entry.projector_bytes))

    def _languages(self) -> str:
        codes = self.entry.languages
        if "multilingual" in codes or len(codes) > _NAMED_LANGUAGES:
            fluent = self.entry.merit["zh"] or self.entry.embeds
            return self.tr("Many languages") if fluent else self.tr("Several languages, no Chinese")
        return self.tr("Chinese and English") if "zh" in codes else self.tr("English")


class Discover(QWidget):
    opened = Signal(object)
    recommended = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._refused: list[CatalogEntry] = []
        self._refusal = Banner(closable=False)
        self.suggested: list[CatalogCard] = []
        self._suggestions = column()
        self._suggestions.addWidget(label(self.tr("Looking at this computer…"), "muted"))
        self.search = HubSearch(state)
        self.search.opened.connect(self.opened)
        self.cards = [CatalogCard(state, entry) for entry in catalog()]
        self.embedder = CatalogCard(state, embedder_entry())
        column(
            column(self._refusal, self._suggestions),
            column(label(self.tr("Any model on Hugging Face"), "section"), self.search),
            column(label(self.tr("Our selection, from small to large"), "section"), *self.cards),
            column(label(self.tr("For searching projects"), "section"), self.embedder),
            on=self,
            gap=22,
        )
        state.downloads.changed.connect(self._show_states)
        state.installed_models.listed.connect(self._show_states)
        state.installed_models.measured.connect(self._show_states)
        self._show_states()

    def focus_first(self) -> None:
        buttons = (card.button for card in self.suggested if card.button.isEnabled())
        first: QWidget = next(buttons, None) or self.search.field
        first.setFocus()

    def _show_states(self) -> None:
        refused = [
            card.entry
            for card in self.suggested
            if (task := self._state.downloads.task_for(card.entry.reference)) and task.error
            if not task.begun and not isinstance(task.error, HubUnreachableError)
        ]
        self._refused += refused
        for entry in refused:
            task = self._state.downloads.task_for(entry.reference)
            assert task
            assert task.error
            text = self.tr("{name} could not be downloaded, so here is another. {reason}")
            self._refusal.tell(text.format(name=entry.name, reason=say(task.error.phrase)))
        # Otherwise keep the suggestions, since free memory changes by the minute.
        if self._state.installed_models.computer and (refused or not self.suggested):
            self._suggest()
        for card in (*self.suggested, *self.cards, self.embedder):
            card.show_state()

    def _suggest(self) -> None:
        assert self._state.installed_models.computer
        best, starter = recommend(
            self._state.installed_models.computer, QLocale().name()[:2], self._refused
        )
        reason = (
            self.tr("The next best for this computer")
            if self._refused
            else self.tr("The best for this computer")
        )
        clear(self._suggestions)
        self.suggested = [CatalogCard(self._state, best, reason)]
        set_look(self.suggested[0].button, "primary")
        originals = [e for e in catalog() if e.source_bytes and e not in (best, *self._refused)]
        if self._refused and originals:
            # Where one GGUF repository is refused, the next one may well be too.
            reason = self.tr("A small one, in case that is refused too")
            self.suggested.append(CatalogCard(self._state, originals[-1], reason))
        elif starter:
            reason = self.tr("A small one to chat with while you wait")
            self.suggested.append(CatalogCard(self._state, starter, reason))
        for card in self.suggested:
            self._suggestions.addWidget(card)
            card.show()
        tab_before(self.search.field, [card.button for card in self.suggested])
        self.recommended.emit()
