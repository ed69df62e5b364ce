"""Background work while the user isn't waiting: prefilling the draft message, and tuning."""

from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from threading import Event as Cancel

from PySide6.QtCore import QObject, QTimer, Signal

from inglenook.chat.services import Services
from inglenook.core.events import Event, Progress
from inglenook.core.messages import File
from inglenook.core.settings.kinds import Values
from inglenook.gui.state.app_state import AppState
from inglenook.gui.throttle import Throttle
from inglenook.gui.widgets.text_input import TextInput
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain
from inglenook.storage.records import StoredMessage

_PREFILL_AFTER_MS = 300
TUNE_AFTER_MS = 60_000
# After a change this near the end of a draft, its running prefill is still worth finishing.
_TAIL_CHARACTERS = 200
_COMPARED_MESSAGES = 20
_FOR_THE_FIRST_ANSWER = (
    *("inglenook.chat.pipeline", "inglenook.chat.several_models"),
    *("inglenook.markup.growing", "inglenook.markup.formulas", "inglenook.markup.code"),
)


@dataclass(frozen=True)
class _PrefillInput:
    engine: object
    chat_id: str | None
    # The latest messages, which an edit or an exclusion changes without moving the leaf.
    messages: tuple[StoredMessage, ...]
    settings: Values
    draft: str
    files: tuple[File, ...]
    folder: str
    tools: tuple[str, ...]
    offered: object  # It changes when a server has started.

    def prefill(self, services: Services, model: LocalModel, cancel: Cancel) -> bool:
        from inglenook.chat.prefill_ahead import prefill_ahead

        chat = self.chat_id, self.settings, self.draft, self.files
        return prefill_ahead(services, model, *chat, cancel, folder=self.folder, tools=self.tools)

    def extends(self, other: "_PrefillInput") -> bool:
        same_start = self.draft.startswith(other.draft[:-_TAIL_CHARACTERS])
        return same_start and replace(self, draft=other.draft) == other


class IdleWork(QObject):
    """Failures are ignored: a real message will meet the same ones, and report them."""

    tuning_advanced = Signal(object)  # A Progress, or None at the end.

    def __init__(self, state: AppState, field: TextInput) -> None:
        super().__init__(field)
        self._state = state
        self._field = field
        self._last: _PrefillInput | None = None
        self._prefilling: Cancel | None = None
        self._tuning = Cancel()
        self._warm = self._watches_tools = False
        self._prefills_drafts = True
        self._soon = Throttle(self, _PREFILL_AFTER_MS, self._prefill)
        self._idle = QTimer(self, singleShot=True, interval=TUNE_AFTER_MS)
        self._idle.timeout.connect(self._tune)
        field.textChanged.connect(self._on_activity)
        state.attachments.changed.connect(self._on_activity)
        chat = state.chat
        for signal in (
            chat.changed,
            chat.settings_changed,
            chat.details_changed,
            state.models.changed,
            state.answers.ended,
        ):
            signal.connect(self._on_change)

    def stop_tuning(self) -> None:
        self._tuning.set()

    def _on_change(self) -> None:
        self._prefills_drafts = True  # The next prefill finds out.
        self._on_activity()

    def _on_activity(self) -> None:
        self.stop_tuning()
        self._idle.start()
        self._soon.request()

    def _prefill_input(self) -> _PrefillInput | None:
        state, chat = self._state, self._state.chat
        loaded = state.models.loaded_for(state.models.current)
        if (
            not loaded
            or not state.models.supports("read_ahead")
            or any(not live.model.server for live in state.answers.live.values())
            or state.chat_actions.busy
        ):
            return None
        if chat.id and not chat.chat:  # Its settings are still to be read.
            return None
        messages = tuple(chat.messages[-_COMPARED_MESSAGES:])
        draft = self._field.text() if self._prefills_drafts else ""
        files, tools = state.attachments.files, tuple(chat.tools)
        if tools and not self._watches_tools:
            self._watches_tools = True
            state.tools.changed.connect(self._on_change)
        offered = state.tools.chosen if tools else None
        return _PrefillInput(
            loaded.engine,
            chat.id,
            messages,
            dict(chat.settings),
            draft,
            files,
            chat.folder,
            tools,
            offered,
        )

    def _prefill(self) -> None:
        state, wanted, model = self._state, self._prefill_input(), self._state.models.current
        if self._prefilling:
            if not (wanted and self._last and wanted.extends(self._last)):
                self._prefilling.set()
        elif wanted and model and wanted != self._last:
            if not self._warm:
                self._warm = True
                state.threads.start(lambda *_: list(map(import_module, _FOR_THE_FIRST_ANSWER)))
            self._last = wanted
            self._prefilling = state.threads.start(
                lambda _, stop: wanted.prefill(state.services, model, stop),
                on_result=partial(setattr, self, "_prefills_drafts"),
                on_error=lambda _error: state.models.check_loaded(),
                on_end=self._on_prefilled,
            )

    def _on_prefilled(self) -> None:
        if self._prefilling and self._prefilling.is_set():  # Preempted by other work.
            self._last = None
            self._soon.start()
        self._prefilling = None
        if self._last:
            self._prefill()

    def _tune(self) -> None:
        services, model = self._state.services, self._state.models.current

        def on_event(event: Event) -> None:
            if isinstance(event, Progress):
                self.tuning_advanced.emit(event)

        if model and self._prefill_input() and not self._state.answers.live:
            self._tuning = self._state.threads.start(
                lambda report, stop: drain(
                    services.scheduler.tune(services.spec_for(model), stop), report
                ),
                on_event,
                on_error=lambda _error: None,
                on_end=lambda: self.tuning_advanced.emit(None),
            )
