"""The controls that the pages of Preferences share."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtWidgets import QBoxLayout

from inglenook.gui.widgets.pages import choice_box
from inglenook.gui.widgets.sheet import control_line
from inglenook.gui.widgets.switch import Switch


def choice_line(
    name: str,
    explanation: str,
    options: Mapping[Any, str],
    chosen: object,
    choose: Callable[[Any], object],
) -> QBoxLayout:
    box, values = choice_box(name), list(options)
    box.addItems(list(options.values()))
    box.setCurrentIndex(values.index(chosen) if chosen in values else 0)
    box.currentIndexChanged.connect(lambda index: choose(values[index]))
    return control_line(box, name, explanation)


def toggle_line(
    name: str, explanation: str, on: bool, turn: Callable[[bool], object], *, possible: bool = True
) -> QBoxLayout:
    switch = Switch()
    switch.setChecked(on and possible)
    switch.setEnabled(possible)
    switch.toggled.connect(turn)
    return control_line(switch, name, explanation)
