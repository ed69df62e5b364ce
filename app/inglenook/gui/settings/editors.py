"""A control for each kind of row in the settings table."""

import math
from collections.abc import Callable
from pathlib import Path
from textwrap import shorten
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSlider, QWidget

from inglenook.core.errors import SettingError
from inglenook.core.settings.kinds import (
    Choice,
    Group,
    Number,
    Setting,
    Text,
    TextList,
    Textual,
    Toggle,
)
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, IconButton, label, set_tooltip
from inglenook.gui.widgets.file_dialogs import ask_for_files
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.switch import Switch
from inglenook.gui.widgets.text_input import TextInput

_CONTROL_WIDTH, _WIDE_CONTROL = 98, 132
_PROMPT_LINES = 5, 16
_SLIDER_TOP = 2  # Higher values can be typed, but are rarely of use.
_LONGEST_FORM = 40  # An empty field in the narrow panel shows two lines.


class Editor(QWidget):
    edited = Signal(str, object)
    refused = Signal(str)  # The key of a setting that can't take what its control holds.

    def __init__(self, setting: Setting, control: QWidget, *, below: bool = False) -> None:
        super().__init__()
        self.setting = setting
        self.control = control
        self.default = setting.default
        self._width = _CONTROL_WIDTH
        self.on_reset: Callable[[], object] = self.restore_default
        self._showing = False
        # A rule is there or not, so its button takes it away, also while it is empty.
        self._is_rule = setting.group is Group.CONSTRAINTS
        name = say(setting.label)
        icon, text = "reset", self.tr("Reset {name}")
        if self._is_rule:
            icon, text = "close", self.tr("Remove the rule {name}")
        self._reset = IconButton(icon, text.format(name=name), self._on_reset_clicked, size=24)
        self._problem = label(look="danger", wrap=True)
        title = label(name)
        title.setBuddy(control)
        title.setMinimumHeight(26)
        self.top = top = row(title, STRETCH, self._reset, gap=2)
        self.lines = column(top, self._problem, on=self, gap=2)
        if below:
            self.lines.insertWidget(1, control)
        else:
            top.addWidget(control)
        self._problem.hide()
        set_tooltip(self, say(setting.help))
        self.adopt(control)

    def adopt(self, control: QWidget) -> None:
        control.setAccessibleName(say(self.setting.label))
        control.setAccessibleDescription(say(self.setting.help))
        if not isinstance(control, Switch | TextInput):
            control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            control.installEventFilter(self)

    def show_supported(self, supported: bool) -> None:
        unsupported = self.tr("This model's engine can't honour this setting.")
        set_tooltip(self, say(self.setting.help) if supported else unsupported)

    def explain(self) -> None:
        """Where there is room, the help is on the page and not in a tooltip."""
        self.lines.insertWidget(1, label(say(self.setting.help), "small", wrap=True))
        set_tooltip(self, "")
        if isinstance(self.control, QDoubleSpinBox | QComboBox):
            self._width = _WIDE_CONTROL
            self._fit_width()

    def _fit_width(self) -> None:
        self.control.setFixedWidth(theme().px(self._width))

    def show_value(self, value: Any) -> None:
        self._showing = True
        self._display(value)
        self._showing = False
        self._problem.hide()
        self._reset.setVisible(value != self.default or self._is_rule)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the panel must not change the values that pass under the pointer."""
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        if event.type() == QEvent.Type.FocusIn and isinstance(watched, QDoubleSpinBox):
            QTimer.singleShot(0, watched, watched.selectAll)
        return False

    def _display(self, value: Any) -> None:
        raise NotImplementedError

    def _submit(self, raw: object) -> None:
        if self._showing:
            return
        if self._check(raw):
            self.edited.emit(self.setting.key, self.setting.parse(raw))
        else:
            self.refused.emit(self.setting.key)

    def _check(self, raw: object) -> bool:
        try:
            self.setting.parse(raw)
        except SettingError as error:
            self._problem.setText(say(error.phrase))
            self._problem.show()
            self._reset.show()
        else:
            self._problem.hide()
        return self.is_valid

    @property
    def is_valid(self) -> bool:
        return self._problem.isHidden()

    def restore_default(self) -> None:
        self._submit(self.default)

    def _on_reset_clicked(self) -> None:
        had_focus = self._reset.hasFocus()
        self.control.clearFocus()
        self.on_reset()
        if had_focus:
            self.control.setFocus()


class _SpinBox(QDoubleSpinBox):
    def stepBy(self, steps: int) -> None:
        """Step to round numbers, also from "Automatic", which sits just below the range."""
        place = round(self.value() / self.singleStep(), 6)
        self.setValue(((math.floor if steps > 0 else math.ceil)(place) + steps) * self.singleStep())


class NumberEditor(Editor):
    def __init__(self, setting: Number) -> None:
        self._box = box = _SpinBox(decimals=setting.decimals)
        box.setKeyboardTracking(False)
        super().__init__(setting, box)
        box.setRange(setting.low - 10**-setting.decimals * bool(setting.automatic), setting.high)
        self._automatic = box.minimum() if setting.automatic else None
        box.setSingleStep(setting.step)
        box.setSpecialValueText(say(setting.automatic or ""))
        box.setButtonSymbols(box.ButtonSymbols.NoButtons)
        box.setCorrectionMode(box.CorrectionMode.CorrectToNearestValue)
        box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._fit_width()
        theme().changed.connect(self._fit_width)
        box.valueChanged.connect(self._on_changed)
        self._slider = None
        if setting.slider:
            self._slider = QSlider(Qt.Orientation.Horizontal)
            self._slider.setRange(int(setting.low * 100), int(min(setting.high, _SLIDER_TOP) * 100))
            self._slider.valueChanged.connect(self._on_slid)
            self.adopt(self._slider)
            self.lines.insertWidget(1, self._slider)

    def _display(self, value: Any) -> None:
        shown = self._box.minimum() if value is None else value
        if shown != self._box.value():
            self._box.setValue(shown)
        if self._slider:
            self._slider.setValue(round(shown * 100))

    def _on_changed(self, value: float) -> None:
        self._submit(None if value == self._automatic else value)

    def _on_slid(self, hundredths: int) -> None:
        self._submit(hundredths / 100)


class ToggleEditor(Editor):
    def __init__(self, setting: Toggle) -> None:
        self._switch = Switch()
        super().__init__(setting, self._switch)
        self._switch.toggled.connect(self._submit)

    def _display(self, value: Any) -> None:
        self._switch.setChecked(value)


class ChoiceEditor(Editor):
    def __init__(self, setting: Choice) -> None:
        self._box = QComboBox()
        self._box.setMinimumWidth(_CONTROL_WIDTH)
        super().__init__(setting, self._box)
        self._options = list(setting.options)
        self._box.addItems([say(text) for text in setting.options.values()])
        self._box.currentIndexChanged.connect(self._on_chosen)

    def _fit_width(self) -> None:
        self._box.setMinimumWidth(theme().px(self._width))  # A long option makes it wider.

    def _display(self, value: Any) -> None:
        self._box.setCurrentIndex(self._options.index(value))

    def _on_chosen(self, index: int) -> None:
        self._submit(self._options[index])


class TextEditor(Editor):
    """A list has an item on each line. In free text, `\\n` is a line break inside an item."""

    def __init__(self, setting: Textual) -> None:
        self._is_list = isinstance(setting, TextList)
        self._has_form = bool(setting.form)
        lines = 1 + (self._is_list or not setting.form), 9
        self._field = TextInput(
            say(setting.label), _PROMPT_LINES if setting.key == "system" else lines
        )
        super().__init__(setting, self._field, below=True)
        if setting.form:
            several = isinstance(setting, TextList) and setting.max_items > 1
            hint = self.tr("One on each line: {form}") if several else "{form}"
            form = say(setting.form)
            if setting.group is Group.CONSTRAINTS:
                form = shorten(form, _LONGEST_FORM, placeholder=" …")
            self._field.setPlaceholderText(hint.format(form=form))
        elif self._is_list:
            self._field.setPlaceholderText(self.tr("One on each line; \\n is a line break"))
        elif isinstance(setting, Text) and setting.example:
            self._field.setPlaceholderText(setting.example)
        else:
            self._field.setPlaceholderText(self.tr("How should the model behave?"))
        if isinstance(setting, TextList) and setting.names_files:
            add = Button(self.tr("Add a file…"), self._ask_for_files, "quiet")
            add.setAccessibleName(self.tr("Add a file to {name}").format(name=say(setting.label)))
            self.top.addWidget(add)
        self._field.textChanged.connect(self._on_typed)

    def text(self) -> str:
        return self._field.text()

    def take_text(self, text: str) -> None:
        """As if it had been typed here."""
        self._field.set_text(text)

    def show_text(self, text: str) -> None:
        """For text that the setting has refused."""
        self._showing = True
        self._field.set_text(text)
        self._showing = False
        self._check(self._value())

    def restore_default(self) -> None:
        if self.default != self._value():
            self._field.replace_text(self._as_text(self.default))

    def _ask_for_files(self) -> None:
        def add(paths: list[Path]) -> None:
            lines = (self._field.text().strip(), *(f"{path}:1.0" for path in paths))
            if isinstance(self.setting, TextList) and self.setting.max_items == 1:
                lines = (str(paths[0]),)
            self._field.replace_text("\n".join(filter(None, lines)))

        ask_for_files(self, say(self.setting.label), "GGUF (*.gguf *.GGUF)", add)

    def _value(self) -> object:
        text = self._field.text()
        if not self._is_list:
            return text
        if self._has_form:  # A Windows path may well hold a backslash and an n.
            return tuple(line for line in text.split("\n") if line.strip())
        return tuple(line.replace("\\n", "\n") for line in text.split("\n") if line)

    def _display(self, value: Any) -> None:
        if value != self._value():
            self._field.set_text(self._as_text(value))

    def _as_text(self, value: Any) -> str:
        return "\n".join(item.replace("\n", "\\n") for item in value) if self._is_list else value

    def _on_typed(self) -> None:
        self._submit(self._value())


def editor_for(setting: Setting) -> Editor:
    if isinstance(setting, Number):
        return NumberEditor(setting)
    if isinstance(setting, Toggle):
        return ToggleEditor(setting)
    if isinstance(setting, Choice):
        return ChoiceEditor(setting)
    assert isinstance(setting, Textual)
    return TextEditor(setting)
