"""How one model is loaded: generated from the settings table, with what it would take."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QScrollArea, QStackedWidget, QWidget

from inglenook.core.errors import UserError, WorkerError
from inglenook.core.phrases import Phrase, byte_size
from inglenook.core.settings.kinds import Group, Values
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.core.settings.table import changed, resolve_model, tolerant
from inglenook.engines.capabilities import supports
from inglenook.engines.hardware.devices import Device, choose_devices, lasting_names
from inglenook.gui.models.wording import placement
from inglenook.gui.settings.editors import Editor, TextEditor, editor_for
from inglenook.gui.settings.gauges import Gauges
from inglenook.gui.settings.gpu_editors import DevicesEditor, LayersEditor
from inglenook.gui.settings.pairing_form import PairingForm
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.load_estimate import LoadEstimate
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import STRETCH, column, frame, row, scrolling
from inglenook.gui.widgets.pages import joined, tabs
from inglenook.gui.widgets.sheet import Sheet
from inglenook.library.local_model import LocalModel

_WORTH_SAYING_BYTES = 50_000_000
_PAGES = {
    Group.CTRANSLATE2: Phrase.verbatim("CTranslate2"),
    Group.REMOTE: Phrase("settings", "Server"),
    Group.GPU: Phrase("settings", "GPU"),
    Group.MEMORY: Phrase("settings", "Memory"),
    Group.PROCESSOR: Phrase("settings", "Processor"),
    Group.SPEED: Phrase("settings", "Speed"),
    Group.ROPE: Phrase("settings", "Long context"),
    Group.ADD_ONS: Phrase("settings", "Add-ons"),
    Group.WORKERS: Phrase("settings", "Workers"),
}


class LoadDialog(Sheet):
    begun = Signal()  # It shows the stored settings.

    def __init__(self, state: AppState, parent: QWidget, model: LocalModel) -> None:
        super().__init__(parent, 560)
        self._state = state
        self._model = model
        self._values = resolve_model()
        self.editors: dict[str, Editor] = {}
        self.estimate = LoadEstimate(state, model, self)
        self.gauges = Gauges()
        self.summary = label(self.tr("Measuring…"), "small", wrap=True)
        self.problem = Banner(closable=False)
        self.advice = Banner(closable=False)
        self._held_back = Banner(closable=False)
        self.devices = DevicesEditor()
        text = self.tr(
            "No GPU was found, so the processor does all the work, and there is nothing to set "
            "here. Another computer can lend its GPU under Workers."
        )
        self.no_gpu = label(text, "muted", wrap=True)
        self.no_gpu.hide()
        self.pairing = PairingForm(state.threads)
        self._pages = QStackedWidget()
        # A page with no setting that the engine supports is left out. On the others, rows are
        # greyed.
        supported = {row.group for row in MODEL_SETTINGS if supports(model.engine, row.key)}
        self._groups = [group for group in _PAGES if group in supported]
        titles = [say(_PAGES[group]) for group in self._groups]
        self.tabs = tabs(self.tr("Kinds of setting"), titles, self._pages.setCurrentIndex)
        for group in self._groups:
            self._pages.addWidget(self._page(group))
        if Group.GPU in self._groups and self._lacks_a_gpu():
            self.tabs.setCurrentIndex(self._groups.index(Group.MEMORY))
        self.apply = Button(self.tr("Apply"), self._apply, "primary")
        column(self.gauges, self.summary, on=(card := frame("card")), margins=14)
        lines = self.fill(
            self.tr("GPU and memory: {name}").format(name=model.name),
            card,
            self.problem,
            self.tabs,
            self._pages,
            row(
                Button(self.tr("Reset all"), self._reset, "quiet"),
                STRETCH,
                Button(self.tr("Cancel"), self.reject),
                self.apply,
            ),
        )
        card.setHidden(bool(model.server))
        lines.setStretchFactor(self._pages, 1)
        self.resize(620, max(440, min(720, parent.window().height() - 30)))
        self.apply.setDefault(True)
        self.apply.setEnabled(False)
        self._pages.setEnabled(False)
        self.tabs.setFocus()
        self.estimate.changed.connect(self._show_estimate)
        self.devices.edited.connect(self._choose_devices)
        self.pairing.paired.connect(self._add_worker)
        self.finished.connect(self.estimate.stop)
        self.finished.connect(self.pairing.stop)
        state.threads.call(self._read, self.while_open(self._begin))

    def _lacks_a_gpu(self) -> bool:
        """As far as is known before the devices have been asked again."""
        loaded = self._state.models.loaded_for(self._model)
        known = self._state.installed_models.computer or (loaded and loaded.survey)
        is_in_use = loaded and (loaded.plan.shares or loaded.fallback.has_begun)
        return bool(known and len(known.devices) == 1 and not is_in_use)

    def _page(self, group: Group) -> QWidget:
        content = QWidget()
        lines = column(on=content, gap=12, margins=(0, 2, 10, 4))
        if group is Group.GPU:
            for widget in (self.advice, self._held_back, self.devices, self.no_gpu):
                lines.addWidget(widget)
        for setting in MODEL_SETTINGS:
            if setting.group is group and setting.key != "device":
                editor = (LayersEditor if setting.key == "gpu_layers" else editor_for)(setting)
                editor.explain()
                editor.edited.connect(self._on_edited)
                lines.addWidget(editor)
                self.editors[setting.key] = editor
        if group is Group.WORKERS:
            lines.addWidget(self.pairing)
        lines.addStretch(1)
        return scrolling(QScrollArea(), content)

    def _read(self) -> tuple[Values, int | None]:
        services, limit = self._state.services, None
        with suppress(UserError):
            limit = services.scheduler.gpu_limits.get(services.spec_for(self._model))
        return services.library.load_settings(self._model), limit

    def _begin(self, stored: tuple[Values, int | None]) -> None:
        saved, limit = stored
        if limit is not None:
            text = self.tr("More than {count} GPU layers failed last time with these settings.")
            retry = partial(self._state.models.retry_gpu, self._model)
            self._held_back.tell(text.format(count=limit), (self.tr("Try the GPU again"), retry))
        self._pages.setEnabled(True)
        self._take(saved)
        self.rejected.connect(partial(self._offer_changes_back, self._values))
        self.begun.emit()

    def _offer_changes_back(self, saved: Values) -> None:
        state, model, window, values = self._state, self._model, self.main_window(), self._values
        invalid = {
            key: editor.text()
            for key, editor in self.editors.items()
            if isinstance(editor, TextEditor) and not editor.is_valid
        }
        changes = {key: value for key, value in values.items() if value != saved[key]}

        def open_again() -> None:
            dialog = LoadDialog(state, window, model)
            dialog.begun.connect(partial(dialog.resume, changes, invalid))
            dialog.open()

        if changes or invalid:
            state.undo.offer(self.tr("Your changes were discarded."), open_again)

    def resume(self, changes: Values, invalid: dict[str, str]) -> None:
        self._take({**self._values, **changes})
        for key, text in invalid.items():
            if isinstance(editor := self.editors[key], TextEditor):
                editor.show_text(text)

    def _take(self, values: Values) -> None:
        self._values = resolve_model(tolerant(MODEL_SETTINGS, values))
        for key, editor in self.editors.items():
            if editor.is_valid:  # Otherwise what was typed would be lost.
                editor.show_value(self._values.get(key))
        self.estimate.follow(self._values)

    def _on_edited(self, key: str, value: object) -> None:
        self._take({**self._values, key: value})

    def _reset(self) -> None:
        for editor in self.editors.values():
            editor.restore_default()
        self._take({"chat_template": self._values["chat_template"]})

    def _choose_devices(self, chosen: list[Device]) -> None:
        assert self.estimate.hardware
        names = lasting_names(chosen, self.estimate.hardware.devices)
        self._on_edited("device", () if set(chosen) == set(self._in_use({"device": ()})) else names)

    def _add_worker(self, address: str) -> None:
        self.estimate.forget_devices()
        listed = (*(known.strip() for known in self._values["rpc"]), address)
        self._on_edited("rpc", tuple(dict.fromkeys(listed)))

    def _in_use(self, changes: Values) -> list[Device]:
        """The chosen devices, before the split mode narrows them down."""
        with suppress(UserError):
            if hardware := self.estimate.hardware:
                values = resolve_model(self._values, changes, {"split_mode": "layer"})
                return choose_devices(hardware.devices, values)
        return []

    def _show_estimate(self) -> None:
        estimate, values = self.estimate, self._values
        hardware, plan = estimate.hardware, estimate.plan
        layers = self.editors.get("gpu_layers")
        if hardware and layers:
            self.devices.show_devices(hardware.devices, self._in_use({}), layers.control)
            if hardware.advice and self.advice.isHidden():
                self.advice.tell(say(hardware.advice))
        has_no_gpu = bool(hardware and len(hardware.devices) == 1)
        self.no_gpu.setVisible(has_no_gpu and bool(layers) and self.advice.isHidden())
        for editor in self.editors.values():
            # A setting that was changed stays enabled, so that it can be reset.
            idle = editor.setting.group is Group.GPU and not estimate.chosen
            usable = not idle or values.get(editor.setting.key) != editor.default
            editor.setEnabled(usable and supports(self._model.engine, editor.setting.key))
            editor.setHidden(has_no_gpu and not usable)
        if plan:
            self.gauges.show_plan(plan, estimate.chosen)
        if plan and isinstance(layers, LayersEditor):
            layers.show_layers(plan.gpu_layers, plan.total_layers)
        self.summary.setText(self._summary())
        problem = estimate.problem or next(iter(hardware.failures if hardware else ()), None)
        if not problem:
            self.problem.hide()
        elif not self.problem.is_telling(say(problem.phrase)):
            # A device that has gone has no switch left to turn off.
            gone = values["device"] and "name" in problem.phrase.values
            offer = self.tr("Use the usual devices"), partial(self._on_edited, "device", ())
            self.problem.tell_error(problem, offer if gone else None)
            if isinstance(problem, WorkerError):
                self.pairing.suggest(problem.phrase.values["address"])
        self.apply.setEnabled(not estimate.problem)

    def _summary(self) -> str:
        if not (plan := self.estimate.plan):
            return "" if self.estimate.problem else self.tr("Measuring…")
        text = joined(
            self.tr("A context of {count:,} tokens").format(count=plan.context),
            self.tr("{count} of {total} layers on the GPU").format(
                count=plan.gpu_layers, total=plan.total_layers
            )
            if plan.shares
            else self._values["compute_device"] == "cpu" and self.tr("All on the processor"),
            plan.cpu_experts
            and self.tr("Experts of {count} layers in RAM").format(count=plan.cpu_experts),
            plan.checkpoint_bytes >= _WORTH_SAYING_BYTES
            and self.tr("Up to {size} of the RAM is for going back in a chat").format(
                size=byte_size(plan.checkpoint_bytes)
            ),
            not plan.fits and self.tr("This is more than is free"),
        )
        if (loaded := self._state.models.loaded_for(self._model)) and loaded.engine.facts.layers:
            now = placement(loaded.engine.facts.layers)
            text += "\n" + joined(self.tr("Loaded now"), now)
        return text

    def _apply(self) -> None:
        self.apply.setFocus()  # Takes the number that is being typed.
        if invalid := next((e for e in self.editors.values() if not e.is_valid), None):
            self.tabs.setCurrentIndex(self._groups.index(invalid.setting.group))
            invalid.control.setFocus()
        elif self.pairing.code.text().strip():  # Typed, but Pair wasn't pressed.
            self.tabs.setCurrentIndex(self._groups.index(Group.WORKERS))
            self.pairing.submit()
        elif not self.estimate.problem:
            values = changed(MODEL_SETTINGS, self._values)
            self._state.models.change_settings(self._model, values)
            self.accept()
