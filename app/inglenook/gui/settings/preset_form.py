"""Asks for a preset's name, system prompt, model, speaker and greeting."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QWidget

from inglenook.chat.presets import MAX_NAME, Preset
from inglenook.core.errors import SettingError
from inglenook.core.settings.table import CHAT_SETTINGS, resolve
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.dialogs import DISCARDED
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.pages import captioned, choice_box, joined
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import line_input, text_area, text_of


class PresetForm(Sheet):
    def __init__(
        self,
        state: AppState,
        parent: QWidget,
        preset: Preset,
        *,
        instead_of: str = "",
        on_saved: Callable[[Preset], object] | None = None,
    ) -> None:
        """`instead_of` is the name of the stored preset that is edited."""
        super().__init__(parent, 520)
        self._state, self._preset = state, preset
        self._instead_of, self._on_saved = instead_of, on_saved
        self.name = line_input(self.tr("Name"))
        self.speaker = line_input(self.tr("Speaker's name"), self.tr("Shown above the answers"))
        for field, text in ((self.name, say(preset.name)), (self.speaker, preset.speaker)):
            field.setMaxLength(max(MAX_NAME, len(text)))
            field.setText(text)
        self.system = text_area(self.tr("System prompt"), preset.system)
        self.greeting = text_area(self.tr("Greeting"), preset.greeting)
        self.greeting.setPlaceholderText(self.tr("A first message, with which a new chat opens"))
        self.model = self._model_box()
        self._problem = label(look="danger", wrap=True)
        self._problem.hide()
        names = self.tr("{{char}} stands for the speaker's name, and {{user}} for yours.")
        save = Button(self.tr("Save"), self._save, "primary")
        save.setDefault(True)
        pair = row(captioned(self.speaker), captioned(self.model), gap=12)
        texts = column(captioned(self.system), captioned(self.greeting), gap=12)
        for layout, shares in ((pair, (1, 1)), (texts, (3, 2))):
            for place, share in enumerate(shares):
                layout.setStretch(place, share)
        lines = self.fill(
            self.tr("Edit the preset") if instead_of else self.tr("New preset"),
            captioned(self.name),
            pair,
            texts,
            label(f"{names}\n{self._other_settings()}".strip(), "small", wrap=True),
            self._problem,
            row(STRETCH, Button(self.tr("Cancel"), self.reject), save),
        )
        lines.setStretchFactor(texts, 1)
        self.prefer_size(600, 560)
        self._untouched: Preset | None = self._typed()
        self.rejected.connect(self._offer_back)
        self.name.setFocus()
        self.name.selectAll()

    def _model_box(self) -> QComboBox:
        preset, box = self._preset, choice_box(self.tr("Model"))
        box.addItem(self.tr("Whichever is chosen"), ["", ""])
        own = self._state.chat_preset.model_of(preset)
        if preset.model_name and not own:
            box.addItem(preset.model_name, [preset.model, preset.model_name])
            box.setCurrentIndex(1)
        for model in self._state.installed_models.usable:
            box.addItem(model.label, [model.id, model.label])
            if model == own:
                box.setCurrentIndex(box.count() - 1)
        return box

    def _other_settings(self) -> str:
        rows = (r for r in CHAT_SETTINGS if r.key in self._preset.settings and r.key != "system")
        names = joined(*(say(setting.label) for setting in rows))
        return names and self.tr("It also sets: {settings}").format(settings=names)

    def _typed(self) -> Preset:
        model, model_name = self.model.currentData()
        return replace(
            self._preset.with_system(text_of(self.system)),
            name=" ".join(self.name.text().split()),
            speaker=self.speaker.text().strip(),
            greeting=text_of(self.greeting),
            model=model,
            model_name=model_name,
        )

    def _save(self) -> None:
        preset, own = self._typed(), self._state.chat_preset
        try:
            resolve(CHAT_SETTINGS, preset.settings)
        except SettingError as error:
            self._complain(say(error.phrase), self.system)
            return
        is_taken = any(other.key == preset.key for other in self._state.presets.own)
        if not preset.key:
            self._complain(self.tr("Give the preset a name."), self.name)
        elif is_taken and self._instead_of not in ("", preset.key):
            self._complain(self.tr("Another preset has this name."), self.name)
        else:
            follows = self._instead_of and own.name == self._instead_of and not own.is_changed
            self._state.presets.save(preset, self._instead_of)
            if then := own.adopt if follows else self._on_saved:
                then(preset)
            self.accept()

    def _complain(self, text: str, field: QWidget) -> None:
        self._problem.setText(text)
        self._problem.show()
        field.setFocus()

    def _offer_back(self) -> None:
        state, typed, window = self._state, self._typed(), self.main_window()
        instead_of, on_saved = self._instead_of, self._on_saved

        def reopen() -> None:
            form = PresetForm(state, window, typed, instead_of=instead_of, on_saved=on_saved)
            form._untouched = None
            form.open()

        if typed != self._untouched:
            state.undo.offer(say(DISCARDED), reopen)


def save_chat_as_preset(state: AppState, parent: QWidget) -> None:
    chat_id, preset = state.chat.id, replace(state.chat_preset.as_preset(), name="")

    def adopt(saved: Preset) -> None:
        if state.chat.id == chat_id:
            state.chat_preset.adopt(saved)

    PresetForm(state, parent, preset, on_saved=adopt).open()
