"""Asks how to convert a folder or quantise a model, and queues the work."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLayout, QWidget

from inglenook.engines.files.quants import BYTES_PER_WEIGHT, QuantOptions
from inglenook.gui.models.wording import quant_note
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.downloads import Task
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.pages import joined
from inglenook.gui.widgets.sheet import Sheet, control_line
from inglenook.gui.widgets.switch import Switch
from inglenook.library.conversion.jobs import make_in_library


class ConvertDialog(Sheet):
    def __init__(
        self, state: AppState, parent: QWidget, source: Path, name: str, *, is_gguf: bool = False
    ) -> None:
        super().__init__(parent, 460)
        self._state = state
        self._source = source
        self._name = name
        self.quant = QComboBox()
        self.quant.setAccessibleName(self.tr("Quantisation"))
        for quant in BYTES_PER_WEIGHT:
            self.quant.addItem(joined(quant, quant_note(quant)), quant)
        self.quant.setCurrentIndex(self.quant.findData("Q4_K_M" if is_gguf else "Q8_0"))
        self._unfold = Button(self.tr("Advanced"), self._toggle_advanced, "quiet", "chevron-right")
        self._requantize, self._pure, self._keep_split = Switch(), Switch(), Switch()
        options = [
            (
                self._pure,
                self.tr("Pure"),
                self.tr("The same type for every tensor: smaller, and worse."),
            ),
            (
                self._requantize,
                self.tr("Requantise"),
                self.tr("Allow a file that is quantised already, at a further loss of quality."),
            ),
            (
                self._keep_split,
                self.tr("Keep split"),
                self.tr("Write as many files as the model has."),
            ),
        ]
        self._advanced = QWidget(self)
        column(*(control_line(*o) for o in options[: 3 if is_gguf else 1]), on=self._advanced)
        self._advanced.hide()
        start = Button(self.tr("Start"), self._start, "primary")
        note = self.tr("The result is added to your models. The original stays as it is.")
        title = self.tr("Quantise {name}") if is_gguf else self.tr("Convert {name}")
        lines = self.fill(
            title.format(name=name[:60]),
            label(note, "muted", wrap=True),
            self.quant,
            row(self._unfold, STRETCH),
            self._advanced,
            row(STRETCH, Button(self.tr("Cancel"), self.reject), start),
        )
        lines.addStrut(420)
        lines.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        start.setDefault(True)

    def _toggle_advanced(self) -> None:
        self._advanced.setVisible(unfold := self._advanced.isHidden())
        self._unfold.show_as(self.tr("Advanced"), "chevron-down" if unfold else "chevron-right")

    def _start(self) -> None:
        switches = (self._requantize, self._pure, self._keep_split)
        options = QuantOptions(self.quant.currentData(), *(s.isChecked() for s in switches))
        library = self._state.services.library
        work = partial(make_in_library, library, self._source, self._name, options)
        self._state.downloads.add(Task(joined(self._name, options.quant), work=work))
        self.accept()
