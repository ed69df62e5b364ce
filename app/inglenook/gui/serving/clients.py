"""The models' ids, how to set a client up, and what is kept of clients' prompts."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from inglenook.core.settings.kinds import Choice
from inglenook.core.settings.table import SETTINGS
from inglenook.engines.capabilities import supports
from inglenook.engines.hardware.planning import AUTOMATIC_CONTEXT
from inglenook.gui.serving.access import WhileOpen
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, IconButton, copy_text, label
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.pages import choice_box
from inglenook.gui.widgets.sheet import control_line
from inglenook.gui.widgets.text_input import text_reader
from inglenook.library.local_model import LocalModel
from inglenook.server.snippets import FILES, snippets

_AGENTS_CONTEXT = 32_000
(_KEEPING,) = (row for row in SETTINGS if isinstance(row, Choice) and row.key == "api_cache")


class ClientsTab(QWidget):
    def __init__(self, state: AppState, while_open: WhileOpen) -> None:
        super().__init__()
        self._state, self._serving, self._while_open = state, state.serving, while_open
        self._models: list[LocalModel] = []
        self._context = AUTOMATIC_CONTEXT
        self.model = choice_box(self.tr("Model id"))
        self.model.setPlaceholderText(self.tr("No model is installed"))
        self.client = choice_box(self.tr("Client"))
        self.client.addItems(list(self._snippets()))
        self.place = label(look="small")
        self.snippet = text_reader(self.tr("Set-up for this client"))
        self.snippet.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.snippet.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.snippet.setMinimumHeight(theme().px(150))
        self.keeping = choice_box(say(_KEEPING.label))
        self.keeping.addItems([say(name) for name in _KEEPING.options.values()])
        self.keeping.setEnabled(False)
        self.saved = label(look="small", wrap=True)

        copy_id = IconButton(
            "copy", self.tr("Copy the id"), lambda: copy_text(self.model.currentText())
        )
        copy_snippet = IconButton(
            "copy", self.tr("Copy the set-up"), lambda: copy_text(self.snippet.toPlainText())
        )
        model = row(label(self.tr("Model id")), self.model, copy_id, grow=1)
        self._erasing = Button(self.tr("Erase them"), self._erase)
        saved = row(self.saved, self._erasing, grow=0)
        too_small = self.tr(
            "A coding agent needs a context of 32,000 tokens or more. Raise it in this model's "
            "settings."
        )
        self.too_small = label(too_small, "small", wrap=True)
        column(
            model,
            control_line(self.keeping, say(_KEEPING.label), say(_KEEPING.help)),
            saved,
            row(label(self.tr("Client")), self.client, self.place, STRETCH, copy_snippet),
            self.too_small,
            self.snippet,
            on=self,
            gap=12,
            margins=(0, 2, 8, 0),
        ).setStretchFactor(self.snippet, 1)
        self.model.currentIndexChanged.connect(self._on_model_chosen)
        self.client.currentIndexChanged.connect(self._show_snippet)
        self.keeping.activated.connect(self._on_keeping_chosen)
        self._serving.changed.connect(self._show_snippet)
        self._serving.list_models(while_open(self._show_models))
        self._show_snippet()

    def showEvent(self, _event: object) -> None:
        self._serving.measure_saved_prompts(self._while_open(self._show_saved))

    def _snippets(self) -> dict[str, str]:
        serving = self._serving
        root = serving.address.removesuffix("/v1") or f"http://127.0.0.1:{serving.port}"
        model = self.model.currentText() or "MODEL"
        return snippets(root, model, self._context, has_key=serving.has_key)

    def _show_snippet(self) -> None:
        file = FILES.get(self.client.currentText())
        self.place.setText(self.tr("Add this to {file}").format(file=file) if file else "")
        self.too_small.setVisible(bool(file) and self._context < _AGENTS_CONTEXT)
        if (text := self._snippets()[self.client.currentText()]) != self.snippet.toPlainText():
            self.snippet.setPlainText(text)

    def _show_models(self, models: list[LocalModel]) -> None:
        self._models, current = models, self._state.models.current
        self.model.addItems([model.id for model in models])
        self.model.setCurrentIndex(models.index(current) if current in models else 0)

    def _on_model_chosen(self, index: int) -> None:
        def look_up() -> tuple[str, int]:
            from inglenook.server.models import served_context

            spec = services.spec_for(model)
            return spec.settings["api_cache"], served_context(services, model, spec)

        def show(found: tuple[str, int]) -> None:
            keeping, self._context = found[0], found[1] or AUTOMATIC_CONTEXT
            self._show_snippet()
            self.keeping.setCurrentIndex(list(_KEEPING.options).index(keeping))
            self.keeping.setEnabled(supports(model.engine, _KEEPING.key))

        model, services = self._models[index], self._state.services
        self._state.threads.call(look_up, self._while_open(show))
        self._show_snippet()

    def _on_keeping_chosen(self, index: int) -> None:
        model, state = self._models[self.model.currentIndex()], self._state
        keeping = list(_KEEPING.options)[index]
        state.threads.call(
            lambda: state.services.library.load_settings(model),
            lambda saved: state.models.change_settings(model, {**saved, _KEEPING.key: keeping}),
        )
        if keeping != "on":  # What is on disk may be more than the new choice allows.
            self._erase()

    def _erase(self) -> None:
        self._serving.erase_saved_prompts()
        self._serving.measure_saved_prompts(self._while_open(self._show_saved))

    def _show_saved(self, size: int) -> None:
        self._erasing.setEnabled(bool(size))
        some = self.tr("Clients' prompts take {size} on disk, for all models.")
        shown = some.format(size=self.locale().formattedDataSize(size, 1))
        self.saved.setText(shown if size else self.tr("Nothing of theirs is on disk."))
