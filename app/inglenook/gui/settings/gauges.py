"""Bars that show what a plan takes of each device's free memory."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from inglenook.core.phrases import byte_size
from inglenook.engines.hardware.devices import Device
from inglenook.engines.hardware.planning import Plan
from inglenook.gui.widgets.basics import ProgressLine, label, set_look
from inglenook.gui.widgets.layouts import clear


class Gauges(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(12)
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnMinimumWidth(2, 190)
        self.lines: dict[str, tuple[ProgressLine, QLabel]] = {}

    def show_plan(self, plan: Plan, devices: list[Device]) -> None:
        """Each of `devices` keeps its bar while it is empty, so that the layout doesn't jump."""
        used = {share.device: share.bytes for share in plan.shares}
        uses = {self.tr("RAM"): (plan.ram_bytes, plan.processor.free_bytes)}
        uses |= {device.name: (used.get(device, 0), device.free_bytes) for device in devices}
        if list(uses) != list(self.lines):
            clear(self._grid)
            self.lines = {name: (ProgressLine(name), label(look="small")) for name in uses}
            for number, (name, (bar, text)) in enumerate(self.lines.items()):
                self._grid.addWidget(label(name), number, 0)
                self._grid.addWidget(bar, number, 1)
                self._grid.addWidget(text, number, 2, Qt.AlignmentFlag.AlignRight)
        for name, (size, free) in uses.items():
            bar, text = self.lines[name]
            set_look(bar, "full" if size > free else "gauge")
            bar.show_fraction(min(1, size / max(1, free)))
            told = self.tr("{size} needed, {free} free")
            text.setText(told.format(size=byte_size(size), free=byte_size(free)))
            bar.setAccessibleDescription(text.text())
