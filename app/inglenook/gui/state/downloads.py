"""The queue of downloads, which outlives the window, and the other long work on model files."""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import asdict, dataclass
from threading import Event as Cancel
from typing import Any, Literal

from PySide6.QtCore import QObject, QTimer, Signal

from inglenook.chat.services import Services
from inglenook.core.errors import HubUnreachableError, UserError
from inglenook.core.events import Event, Progress
from inglenook.gui.state.installed_models import InstalledModels
from inglenook.gui.state.typed.undo import Step, Undo
from inglenook.gui.threads import Threads
from inglenook.library.hub.references import Reference, parse_reference
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain

Work = Callable[[Cancel], Generator[Event, None, LocalModel | None]]

# Two, so that a small model to start with needn't wait for the large one.
_AT_ONCE = 2
RETRY_AFTER_MS = 30_000


@dataclass(eq=False)
class Task:
    """A download has a `reference`, and can be paused. Anything else has its `work`."""

    name: str
    reference: Reference | None = None
    work: Work | None = None
    # Whether it needs the model folder to itself.
    exclusive: bool = False
    state: Literal["waiting", "running", "paused", "failed", "cancelled"] = "waiting"
    progress: Progress | None = None
    fraction: float = 0.0  # The last that was known, also from an earlier run.
    error: UserError | None = None
    begun: bool = False
    # One that has begun, or has waited for its turn, waits out an outage rather than giving up.
    waits_for_network: bool = False
    stop: Cancel | None = None

    @property
    def will_retry(self) -> bool:
        outage = self.state == "failed" and isinstance(self.error, HubUnreachableError)
        return outage and (self.begun or self.waits_for_network)

    def fetches(self, other: Reference) -> bool:
        own = self.reference
        return bool(
            own and (own.repo, own.quant, own.file) == (other.repo, other.quant, other.file)
        )


class Downloads(QObject):
    changed = Signal()
    advanced = Signal(object)
    installed = Signal(object)
    failed = Signal(object)

    def __init__(
        self, services: Services, threads: Threads, installed_models: InstalledModels, undo: Undo
    ) -> None:
        super().__init__(threads)
        self._services = services
        self._threads = threads
        self._installed_models = installed_models
        self._undo = undo
        # Cancelled downloads whose files stay while that can be undone.
        self._undoable: dict[Task, Step] = {}
        self._saved: list[dict[str, Any]] = []
        self.tasks: list[Task] = []
        self.mirror = False
        self._retry = QTimer(self, singleShot=True)
        self._retry.timeout.connect(lambda: self._resume_all(lambda task: task.will_retry))
        get = services.preferences.get
        threads.call(lambda: (get("downloads", list[Any]()), get("mirror", False)), self._restore)

    @property
    def running(self) -> list[Task]:
        return [task for task in self.tasks if task.state == "running"]

    def task_for(self, reference: Reference) -> Task | None:
        return next(
            (t for t in self.tasks if t.fetches(reference) and t.state != "cancelled"), None
        )

    def download(self, name: str, reference: Reference) -> None:
        for cancelled, step in list(self._undoable.items()):
            if cancelled.fetches(reference):
                self._undo.undo(step)
        if task := self.task_for(reference):
            self.resume(task)
        else:
            self.add(Task(name, reference))

    def add(self, task: Task) -> None:
        for step in list(self._undoable.values()) if task.exclusive else ():
            self._undo.end_offer(step)
        self.tasks.append(task)
        self._advance()

    def pause(self, task: Task) -> None:
        self._halt(task, "paused")

    def cancel(self, task: Task) -> None:
        was_halted = task.state in ("paused", "failed")

        def take_back() -> None:
            del self._undoable[task]
            task.state = "paused" if was_halted else "waiting"
            if task not in self.tasks:
                self.tasks.append(task)
            self._advance()

        def expire() -> None:
            del self._undoable[task]
            if task not in self.tasks:  # Otherwise it is discarded once it has stopped.
                self._discard(task)
            self._save()

        if task.reference and task.begun and task.state != "cancelled":
            text = self.tr("The download of {name} was cancelled.").format(name=task.name)
            self._undoable[task] = self._undo.offer(text, take_back, expire=expire)
        self._halt(task, "cancelled")

    def resume(self, task: Task) -> None:
        if task.state in ("paused", "failed"):
            task.state, task.error = "waiting", None
            self._advance()

    def use_mirror(self, wanted: bool) -> None:
        self.mirror = wanted
        self._threads.call(lambda: self._services.preferences.set("mirror", wanted))
        self._resume_all(lambda task: isinstance(task.error, HubUnreachableError))

    def _resume_all(self, which: Callable[[Task], bool]) -> None:
        for task in list(filter(which, self.tasks)):
            self.resume(task)
        self.changed.emit()

    def _restore(self, stored: tuple[list[Any], bool]) -> None:
        self._saved, self.mirror = stored
        for entry in self._saved:
            with suppress(TypeError, KeyError, AttributeError, UserError):
                reference = Reference(**entry["reference"])
                parse_reference(reference.repo)  # It becomes a path.
                task = Task(
                    str(entry["name"]),
                    reference,
                    begun=bool(entry["begun"]),
                    waits_for_network=True,
                )
                task.state = "paused" if entry["paused"] else "waiting"
                task.fraction = float(entry.get("fraction", 0))
                if entry.get("cancelled"):
                    task.state = "cancelled"
                self.tasks.append(task)
        self._advance()

    def _halt(self, task: Task, state: Literal["paused", "cancelled"]) -> None:
        task.state, task.error = state, None
        if task.stop:
            task.stop.set()
        self._advance()

    def _advance(self) -> None:
        for task in [t for t in self.tasks if t.state == "cancelled" and not t.stop]:
            self.tasks.remove(task)
            if task not in self._undoable:
                self._discard(task)
        alone = next(
            (t for t in self.tasks if t.exclusive and t.state in ("waiting", "running")), None
        )
        for task in self.running if alone else ():
            if task.reference and task.stop:
                task.state = "waiting"  # It carries on afterwards, in the new place.
                task.stop.set()
        for task in [alone] if alone else self.tasks:
            busy = [other for other in self.tasks if other.stop]
            # Conversions count as one repository: each takes every core, and could take one name.
            repos = [other.reference and other.reference.repo for other in busy]
            free = len(busy) < (1 if alone else _AT_ONCE) and not any(t.exclusive for t in busy)
            clashes = (task.reference and task.reference.repo) in repos
            if task.state == "waiting" and free and not clashes:
                self._start(task)
            task.waits_for_network |= task.state == "waiting"
        self._save()
        self.changed.emit()

    def _start(self, task: Task) -> None:
        from inglenook.library.download.pull import pull

        library, mirror, reference = self._services.library, self.mirror, task.reference

        def work(cancel: Cancel) -> Generator[Event, None, LocalModel | None]:
            if reference:
                return (
                    yield from pull(library, reference, cancel, mirror=mirror, needs_projector=True)
                )
            assert task.work
            return (yield from task.work(cancel))

        def on_event(event: Event) -> None:
            if isinstance(event, Progress):
                task.progress, task.fraction = event, event.fraction or task.fraction
                if event.fraction and not task.begun:
                    task.begun = True
                    self._save()
                self.advanced.emit(task)

        def on_result(model: LocalModel | None) -> None:
            if step := self._undoable.pop(task, None):
                self._undo.withdraw(step)
            self.tasks.remove(task)
            self._installed_models.refresh()
            if model:
                self.installed.emit(model)

        def on_error(error: UserError) -> None:
            if task.state == "running":
                task.state, task.error = "failed", error
                if task.will_retry:
                    self._retry.start(RETRY_AFTER_MS)
                else:
                    self.failed.emit(task)

        def on_end() -> None:
            task.stop = None
            self._threads.after_calls(self._advance)  # Once its result or its error is in.

        task.state = "running"
        task.stop = self._threads.start(
            lambda report, stop: drain(work(stop), report), on_event, on_result, on_error, on_end
        )

    def _discard(self, task: Task) -> None:
        from inglenook.library.download.staging import Staging

        if reference := task.reference:
            self._threads.call(lambda: Staging(self._services.library.folder, reference).discard())

    def _save(self) -> None:
        entries = [
            {
                "name": task.name,
                "reference": asdict(task.reference),
                # What was refused is not asked for again behind the user's back.
                "paused": task.state in ("paused", "failed") and not task.will_retry,
                "begun": task.begun,
                "fraction": round(task.fraction, 3),
            }
            # If the program ends before its files are removed, the next start removes them.
            | ({"cancelled": True, "paused": True} if task.state == "cancelled" else {})
            for task in dict.fromkeys((*self.tasks, *self._undoable))
            if task.reference
            if task.begun or task.waits_for_network or task.state != "failed"
        ]
        if entries != self._saved:
            self._saved = entries
            self._threads.call(lambda: self._services.preferences.set("downloads", entries))
