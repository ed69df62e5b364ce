"""All presets: to find, edit, delete, import and export."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QWidget
from shiboken6 import isValid

from inglenook.chat.preset_files import PresetImport, export_presets
from inglenook.chat.presets import Preset
from inglenook.chat.transfer_jobs import SAVED
from inglenook.core.errors import UserError
from inglenook.gui.settings.preset_form import PresetForm
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.typed.undo import Step
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label, set_look
from inglenook.gui.widgets.dialogs import tell_lines
from inglenook.gui.widgets.file_dialogs import ask_for_files
from inglenook.gui.widgets.layouts import STRETCH, column, frame, row
from inglenook.gui.widgets.pages import joined
from inglenook.gui.widgets.text_input import line_input
from inglenook.storage.folding import plain


class PresetsPage(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.shown: list[Preset] = []
        self.filter = line_input(self.tr("Find a preset"), self.tr("Find a preset"))
        self.list = QListWidget()
        set_look(self.list, "plain")
        self.list.setAccessibleName(self.tr("Presets"))
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column(self.list, on=(card := frame("card")), margins=5)
        self._edit = Button(self.tr("Edit…"), self._edit_selected)
        self._delete = Button(self.tr("Delete"), self._delete_selected)
        self._export = Button("", self._ask_where_to)
        new = Button(self.tr("New…"), lambda: PresetForm(state, self, Preset("", {})).open())
        buttons = new, self._edit, self._delete, 12, Button(self.tr("Import…"), self._ask_for_files)
        self.news = Banner()
        sources = self.tr(
            "Imports Inglenook's and LM Studio's presets, and character cards (PNG or JSON)."
        )
        middle = row(card, column(*buttons, self._export, STRETCH, gap=6), gap=10, grow=0)
        lines = column(self.filter, middle, self.news, label(sources, "small", wrap=True), on=self)
        lines.setStretchFactor(middle, 1)
        self.filter.textChanged.connect(self._show_presets)
        self.list.itemSelectionChanged.connect(self._show_buttons)
        self.list.doubleClicked.connect(self._edit.click)
        for key, button in (("Return", self._edit), ("Del", self._delete)):
            shortcut = QShortcut(QKeySequence(key), self.list, button.click)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        state.presets.changed.connect(self._show_presets)
        # The window's own offer lies behind this dialog.
        state.undo.offered.connect(self._offer_undo)
        self._show_presets()

    @property
    def _selected(self) -> list[Preset]:
        return [
            self.shown[number] for number in sorted(i.row() for i in self.list.selectedIndexes())
        ]

    def _show_presets(self) -> None:
        words, own = plain(self.filter.text()).split(), {p.key for p in self._state.presets.own}
        selected = {preset.key for preset in self._selected}
        self.list.clear()
        self.shown = [
            preset
            for preset in self._state.presets.all()
            if all(word in plain(f"{say(preset.name)} {preset.system[:200]}") for word in words)
        ]
        for preset in self.shown:
            origin = preset.model_name if preset.key in own else self.tr("Built in")
            self.list.addItem(joined(say(preset.name), origin))
            self.list.item(self.list.count() - 1).setSelected(preset.key in selected)
        self._show_buttons()

    def _show_buttons(self) -> None:
        selected, own = self._selected, self._state.presets.own
        self._edit.setEnabled(len(selected) == 1)
        self._delete.setEnabled(any(preset in own for preset in selected))
        self._export.show_as(self.tr("Export…") if selected else self.tr("Export all…"))
        self._export.setEnabled(bool(selected or own))

    def _edit_selected(self) -> None:
        """A built-in preset becomes one of the user's."""
        (preset,) = self._selected
        instead_of = preset.key if preset in self._state.presets.own else ""
        PresetForm(
            self._state, self, replace(preset, name=say(preset.name)), instead_of=instead_of
        ).open()

    def _delete_selected(self) -> None:
        presets = self._state.presets
        presets.delete(*(preset.key for preset in self._selected if preset in presets.own))

    def _offer_undo(self, step: Step) -> None:
        self.news.tell(step.text, (self.tr("Undo"), lambda: self._state.undo.undo(step)))

    def _ask_for_files(self) -> None:
        def on_done(result: PresetImport) -> None:
            if isValid(self):
                tell_lines(self.news, list(map(say, result.lines())), problem=bool(result.problems))

        kinds = self.tr("Presets and character cards (*.json *.png);;All files (*)")
        import_files = self._state.presets.import_files
        ask_for_files(
            self, self.tr("Import presets"), kinds, lambda paths: import_files(paths, on_done)
        )

    def _ask_where_to(self) -> None:
        presets, threads = self._selected or self._state.presets.own, self._state.threads

        def on_error(error: UserError) -> None:
            if isValid(self):
                self.news.tell_error(error)
            else:
                threads.failed.emit(error)

        def on_saved(path: Path) -> None:
            if isValid(self):
                self.news.tell(say(SAVED.fill(path=path)), done=True)

        def export(paths: list[Path]) -> None:
            threads.start(
                lambda *_: export_presets(presets, paths[0], say),
                on_result=lambda _: on_saved(paths[0]),
                on_error=on_error,
            )

        name = self.tr("Presets") + ".json"
        ask_for_files(self, self.tr("Export presets"), "JSON (*.json)", export, save_as=name)
