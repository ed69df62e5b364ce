"""The chosen model at the top of the window, with its state and a menu of the others."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from inglenook.gui.models.wording import SEES, explain_quant, origin, placement
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, add_action, set_tooltip
from inglenook.gui.widgets.layouts import row
from inglenook.gui.widgets.pages import Elided, joined

_MAX_MODELS = 15


class ModelPicker(QWidget):
    def __init__(
        self,
        state: AppState,
        open_file: Callable[[], None],
        show_library: Callable[[], None],
        open_load_settings: Callable[[], None],
    ) -> None:
        super().__init__()
        self._state = state
        self._open_file = open_file
        self._show_library = show_library
        self._open_load_settings = open_load_settings
        self.button = Button("", look="flat")
        self.button.setObjectName("picker")
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.button.setMenu(self.menu)
        self.status = Elided(look="small")
        row(self.button, self.status, on=self, gap=4, grow=1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        state.models.changed.connect(self._show_state)
        theme().changed.connect(self._show_state)
        state.serving.changed.connect(self._show_status)
        state.downloads.changed.connect(self._show_status)
        state.downloads.advanced.connect(self._show_status)
        self._show_state()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_state()

    def _show_state(self) -> None:
        models = self._state.models
        name = models.current.name if models.current else self.tr("Choose a model")
        quant = models.current.quant if models.current else ""
        room = max(80, self.width() - 60)
        self.button.show_as(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room))
        set_tooltip(self.button, f"{name}\n{explain_quant(quant)}".strip())
        self.button.setAccessibleName(self.tr("Model: {name}").format(name=name))
        self._show_status()

    def _show_status(self) -> None:
        models, text = self._state.models, ""
        layers = models.facts.layers if models.loaded and models.facts else {}
        if models.loading:
            text = self.tr("Loading… {share:.0%}").format(share=models.load_fraction)
        elif models.current and not models.loaded and not models.current.server:
            text = self.tr("Not loaded")
        elif offloaded := sum(layers.values()) - layers.get("CPU", 0):
            text = self.tr("{count} of {total} layers on the GPU")
            text = text.format(count=offloaded, total=sum(layers.values()))
        tasks = (
            f"{task.name} {task.progress.fraction:.0%}"
            for task in self._state.downloads.running
            if task.progress and task.progress.fraction
        )
        serving, (active, waiting) = self._state.serving, self._state.serving.counts
        served = self.tr("Serving: {active} active, {waiting} waiting")
        self.status.setText(
            joined(text, *tasks, serving.address and served.format(active=active, waiting=waiting))
        )
        set_tooltip(self.status, placement(layers) if layers else "")

    def _fill_menu(self) -> None:
        menu, models = self.menu, self._state.models
        menu.clear()
        usable = self._state.installed_models.usable
        first = sorted(usable, key=lambda m: m != models.current and not models.loaded_for(m))
        for model in (model for model in usable if model in first[:_MAX_MODELS]):
            sees = bool(model.projector) and say(SEES)
            name = joined(model.label, sees, model.source != "file" and origin(model))
            add_action(menu, name, partial(models.use, model), checked=model == models.current)
        menu.addSeparator()
        more = self.tr("All models…") if len(usable) > _MAX_MODELS else self.tr("Get more models…")
        add_action(menu, more, self._show_library)
        add_action(menu, self.tr("Open a model file…"), self._open_file)
        add_action(
            menu,
            self.tr("GPU and memory…"),
            self._open_load_settings,
            enabled=models.current is not None,
        )
        menu.addSeparator()
        for model in usable:
            held = models.loaded_for(model) or (model == models.current and models.loading)
            if held and not model.server:
                text = self.tr("Eject {name}").format(name=model.label)
                add_action(menu, text, partial(models.unload, model.path)).setIcon(
                    theme().icon("eject")
                )
