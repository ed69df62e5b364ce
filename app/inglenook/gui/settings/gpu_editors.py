"""Controls for the two settings whose choices depend on the computer and on the model."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from inglenook.core.phrases import byte_size
from inglenook.core.settings.kinds import AUTOMATIC, Setting
from inglenook.engines.hardware.devices import Device
from inglenook.gui.settings.editors import Editor
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import label
from inglenook.gui.widgets.layouts import clear, column, row
from inglenook.gui.widgets.pages import Elided, joined, tab_before
from inglenook.gui.widgets.sheet import control_line
from inglenook.gui.widgets.switch import Switch


class LayersEditor(Editor):
    """While it is automatic, the slider shows what was chosen. Moving it takes over."""

    def __init__(self, setting: Setting) -> None:
        self.automatic = Switch()
        super().__init__(setting, self.automatic)
        self.top.insertWidget(self.top.count() - 1, label(say(AUTOMATIC), "muted"))
        self.top.setSpacing(6)
        self.automatic.setAccessibleName(self.tr("Automatic GPU layers"))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.adopt(self.slider)
        self._count = label(look="small")
        self._count.setMinimumWidth(56)
        self._count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.lines.insertLayout(1, row(self.slider, self._count))
        self.slider.valueChanged.connect(self._submit)
        self.automatic.toggled.connect(lambda on: self._submit(None if on else self.slider.value()))

    def show_layers(self, count: int, total: int) -> None:
        self.slider.blockSignals(True)
        self.slider.setRange(0, total)
        self.slider.setValue(count)
        self.slider.blockSignals(False)
        self._count.setText(f"{count} / {total}")

    def _display(self, value: Any) -> None:
        self.automatic.setChecked(value is None)


class DevicesEditor(QWidget):
    edited = Signal(object)  # The devices that are switched on.

    def __init__(self) -> None:
        super().__init__()
        self._lines = column(on=self, gap=8)
        self._shown: Sequence[Device] = ()
        self.switches: dict[Device, Switch] = {}

    def show_devices(
        self, devices: Sequence[Device], chosen: Sequence[Device], then: QWidget
    ) -> None:
        if devices != self._shown:
            self._shown = devices
            clear(self._lines)
            self.switches = {device: Switch() for device in devices[1:]}
            for device in devices:
                name, facts = joined(device.name, device.description), self._facts(device)
                if switch := self.switches.get(device):
                    switch.clicked.connect(self._on_clicked)
                    self._lines.addLayout(control_line(switch, name, facts))
                else:
                    self._lines.addLayout(column(Elided(name), label(facts, "small"), gap=1))
            tab_before(then, list(self.switches.values()))
        for device, switch in self.switches.items():
            switch.setChecked(device in chosen)

    def _facts(self, device: Device) -> str:
        memory = self.tr("{free} free of {total}").format(
            free=byte_size(device.free_bytes), total=byte_size(device.total_bytes)
        )
        if device.software:
            return joined(memory, self.tr("Simulated in software, and slower than the processor"))
        if device.slower:
            return joined(memory, self.tr("Measured to be slower than the processor"))
        return joined(memory, device.shares_ram and self.tr("Shares the computer's RAM"))

    def _on_clicked(self) -> None:
        self.edited.emit([device for device, switch in self.switches.items() if switch.isChecked()])
