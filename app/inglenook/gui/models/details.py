"""One model on this computer: its facts, its chat template, and what can be done with it."""

from collections.abc import Callable
from functools import partial
from threading import Event as Cancel

from PySide6.QtCore import QLocale, Qt, QUrl, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from inglenook.core.errors import UserError
from inglenook.core.events import Report
from inglenook.core.phrases import byte_size
from inglenook.engines.capabilities import supports
from inglenook.engines.files.detection import own_template
from inglenook.engines.files.gguf_header import shards
from inglenook.engines.hardware.probes import try_template
from inglenook.gui.app.desktop import open_outside
from inglenook.gui.models.converting import ConvertDialog
from inglenook.gui.models.wording import origin
from inglenook.gui.settings.load_dialog import LoadDialog
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label, set_tooltip
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.layouts import STRETCH, clear, column, frame, row
from inglenook.gui.widgets.pages import ColumnPage, Elided, joined
from inglenook.gui.widgets.text_input import TextInput
from inglenook.library.catalog import entry_for
from inglenook.library.file_facts import FileFacts, read_facts
from inglenook.library.local_model import LocalModel
from inglenook.library.vision_models import may_lack_its_projector


class DetailsView(ColumnPage):
    used = Signal(object)

    def __init__(self, state: AppState, model: LocalModel, go_back: Callable[[], None]) -> None:
        super().__init__()
        self._state = state
        self._model = model
        self._go_back = go_back
        self._closed = False
        self._own_template = self._saved_template = ""
        self._place = None, f"template {model.id!r}"  # Where unsaved changes are kept.
        back = Button(self.tr("Models"), go_back, "quiet", "chevron-left")
        self.setFocusProxy(back)
        actions = [
            Button(self.tr("Chat"), lambda: self.used.emit(model), "primary"),
            Button(
                self.tr("Timeout…") if model.server else self.tr("GPU and memory…"),
                lambda: LoadDialog(state, self, model).open(),
            ),
            Button(self.tr("Quantise…"), self._quantise),
        ]
        show = Button(self.tr("Show in folder"), self._show_in_folder, icon="folder")
        self._grid = QGridLayout(facts := frame("card"))
        self._grid.setContentsMargins(16, 14, 16, 14)
        self._grid.setHorizontalSpacing(24)
        self._grid.setColumnStretch(1, 1)
        self.template = TextInput(self.tr("Chat template"), (4, 14))
        self.template.setFont(theme().code_font())
        self.template.setPlaceholderText(self.tr("This file has none, so a usual format is used."))
        self.template.setEnabled(False)
        self.template.textChanged.connect(self._show_template_state)
        self._save = Button(self.tr("Save the template"), self._save_template)
        self._restore = Button(self.tr("Use the model's own"), self._restore_template)
        self.problem = Banner()
        column(
            label(self.tr("Chat template"), "section"),
            self.template,
            self.problem,
            row(self._save, self._restore, STRETCH),
            on=(templates := QWidget()),
        )
        self.fill(
            column(row(back, STRETCH), Elided(model.name, "title"), gap=4),
            row(*actions, STRETCH),
            column(facts, row(show, STRETCH, *self._removal())),
            templates,
            STRETCH,
        )
        for button in (*actions, show):
            button.setEnabled(model.available)
        actions[0].setEnabled(model.available and model.facts.chats)
        self._show_facts(model.facts)
        self._show_template_state()
        templates.setVisible(supports(model.engine, "chat_template"))
        actions[2].setVisible(model.engine == "llama.cpp")
        show.setHidden(bool(model.server))
        if model.available and not model.server:
            state.threads.start(self._read, on_result=self._show_read)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._closed = True

    def _removal(self) -> list[Button]:
        model = self._model
        if model.owned and model.available:
            return [Button(self.tr("Delete…"), self._ask_to_delete, icon="trash")]
        if model.source == "file" or not model.available:
            return [Button(self.tr("Remove from the list"), self._forget)]
        return []

    def _read(self, _report: Report, _cancel: Cancel) -> tuple[FileFacts, str, str]:
        model = self._model
        own = own_template(model.path)
        saved = self._state.services.library.load_settings(model).get("chat_template", "")
        return read_facts(model.path), own, str(saved)

    def _show_read(self, read: tuple[FileFacts, str, str]) -> None:
        if not self._closed:
            facts, self._own_template, saved = read
            self._show_facts(facts)
            self.template.setPlainText(saved or self._own_template)
            self._own_template = self._own_template if saved else self.template.text()
            self._saved_template = self.template.text()
            self.template.set_text(self._state.unsent.get(*self._place) or self._saved_template)
            self.template.setEnabled(True)
            self._show_template_state()

    def _show_facts(self, facts: FileFacts) -> None:
        model, entry = self._model, entry_for(self._model)
        billions, files = facts.parameters / 1e9, len(shards(model.path))
        parameters = f"{billions:.1f} B" if billions >= 1 else f"{billions * 1000:.3g} M"
        context = self.tr("{count} tokens").format(count=QLocale().toString(facts.context))
        split = files > 1 and self.tr("{count} files").format(count=files)
        lines = {
            self.tr("Architecture"): facts.architecture,
            self.tr("Parameters"): facts.parameters and parameters,
            self.tr("Quantisation"): model.quant or facts.quant,
            self.tr("Longest context"): facts.context and context,
            self.tr("Licence"): entry.licence if entry else facts.licence,
            self.tr("Disk use"): joined(byte_size(model.size_bytes + model.projector_bytes), split),
            self.tr("Pictures"): self._sight(),
            self.tr("From"): joined(origin(model), model.repo) or "Inglenook",
            self.tr("File"): str(model.path),
        }
        if model.server:
            lines = {self.tr("Server"): model.server[0].address, self.tr("Model"): model.name}
        clear(self._grid)
        for number, (name, value) in enumerate(lines.items()):
            shown = Elided(str(value or self.tr("Not stated")))
            set_tooltip(shown, shown.text())
            self._grid.addWidget(label(name, "muted"), number, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(shown, number, 1)

    def _sight(self) -> str:
        if projector := self._model.projector:
            return self.tr("Sees them, with {file}").format(file=projector.name)
        if may_lack_its_projector(self._model):
            return self.tr("Can't see them without a projector (mmproj)")
        return self.tr("Can't see them")

    def _show_template_state(self) -> None:
        is_changed = self.template.text() != self._saved_template
        if self.template.isEnabled():
            self._state.unsent.put(*self._place, self.template.text() if is_changed else "")
        self._save.setEnabled(is_changed)
        self._restore.setEnabled(self.template.text() != self._own_template)

    def _restore_template(self) -> None:
        saved, typed = self._saved_template, self.template.text()

        def undo() -> None:
            if self._closed:
                self._state.unsent.put(*self._place, typed if typed != saved else "")
            else:
                self.template.replace_text(typed)
            self._store_template(saved)

        self._state.undo.offer(self.tr("Your chat template was removed."), undo)
        self.template.setPlainText(self._own_template)
        self._own_template = self.template.text()
        self._save_template()

    def _save_template(self) -> None:
        self._store_template(self.template.text())

    def _store_template(self, text: str) -> None:
        model, library = self._model, self._state.services.library
        replacement = text if text.strip() and text != self._own_template else ""

        def check(_report: Report, cancel: Cancel) -> dict[str, object]:
            others = {k: v for k, v in library.load_settings(model).items() if k != "chat_template"}
            if not replacement:
                return others
            try_template(replacement, cancel)
            return others | {"chat_template": replacement}

        def on_stored() -> None:
            if not self._closed:
                self._saved_template = text
                self._show_template_state()
            elif self._state.unsent.get(*self._place) == text:
                self._state.unsent.put(*self._place, "")

        if not self._closed:
            self.problem.hide()
        save = partial(self._state.models.change_settings, model, then=on_stored)
        self._state.threads.start(check, on_result=save, on_error=self._refuse)

    def _refuse(self, error: UserError) -> None:
        if self._closed:
            self._state.threads.failed.emit(error)
        else:
            self.problem.tell_error(error)

    def _quantise(self) -> None:
        ConvertDialog(self._state, self, self._model.path, self._model.name, is_gguf=True).open()

    def _show_in_folder(self) -> None:
        open_outside(QUrl.fromLocalFile(self._model.path.parent))

    def _ask_to_delete(self) -> None:
        text = self.tr("This frees {size}. Your chats are kept.")
        show_dialog(
            self,
            self.tr("Delete {name}?").format(name=self._model.label[:60]),
            label(text.format(size=byte_size(self._model.size_bytes)), wrap=True),
            [(self.tr("Delete"), self._delete)],
            safe_default=True,
        )

    def _delete(self) -> None:
        self._state.unsent.put(*self._place, "")
        self._state.models.delete(self._model)
        self._go_back()

    def _forget(self) -> None:
        models, model = self._state.models, self._model
        models.forget(model)
        if model.available:
            text = self.tr("“{name}” was removed.").format(name=model.label)
            library = self._state.services.library
            put_back = partial(
                self._state.installed_models.change, lambda: library.open_file(model.path)
            )
            self._state.undo.offer(text, put_back)
        self._go_back()
