"""Importing and exporting chats from the window, with progress and cancel."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from threading import Event as Cancel
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from inglenook.chat import transfer_jobs
from inglenook.core.events import Event, Notice, Progress, Report
from inglenook.core.files.atomic import clearing_leftovers
from inglenook.core.phrases import Phrase
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.dialogs import show_dialog, tell_lines
from inglenook.gui.widgets.file_dialogs import ask_for_files, file_stem_for
from inglenook.gui.widgets.layouts import column
from inglenook.gui.widgets.sheet import control_line
from inglenook.gui.widgets.switch import Switch
from inglenook.processes.child import drain, run_in_child
from inglenook.storage.records import Chat

if TYPE_CHECKING:
    from inglenook.chat.preset_files import PresetImport

_FORMATS = {"json": "JSON", "pdf": "PDF", "html": "HTML", "md": "Markdown"}
_TIDY_AFTER_MS = 15_000


class Transfers(Banner):
    """Runs one transfer at a time, in a child process, which keeps the window smooth."""

    def __init__(self, state: AppState, news: Banner) -> None:
        super().__init__(look="card")
        self._state, self._news = state, news
        self.running = ""
        QTimer.singleShot(_TIDY_AFTER_MS, self, self.remove_abandoned_imports)

    def remove_abandoned_imports(self) -> None:
        remove = partial(transfer_jobs.remove_abandoned_imports, self._state.history)
        self._state.threads.start(lambda _report, cancel: remove(cancel))

    def ask_to_import(self) -> None:
        kinds = self.tr("Chat exports (*.json *.jsonl *.zip);;All files (*)")
        ask_for_files(self, self.tr("Import chats"), kinds, self.import_files)

    def import_files(self, paths: list[Path]) -> None:
        """Presets and character cards may be among them."""

        def find_presets() -> list[Path]:
            from inglenook.chat.preset_files import holds_presets

            return list(filter(holds_presets, paths))

        def start(presets: list[Path]) -> None:
            if presets:
                self._state.presets.import_files(presets, self._on_presets_imported)
            if chats := [path for path in paths if path not in presets]:
                work = partial(_in_child, transfer_jobs.import_files, chats)
                self.run(self.tr("Importing chats"), work)

        self._state.threads.call(find_presets, start)

    def _on_presets_imported(self, result: "PresetImport") -> None:
        tell_lines(self._news, list(map(say, result.lines())), problem=bool(result.problems))

    def ask_to_export(self, chats: Sequence[Chat], *, answers_only: bool = False) -> None:
        """Asks where to export these chats. An empty list stands for all."""
        chat = chats[0] if len(chats) == 1 else None
        title = self.tr("Export this chat") if chat else self.tr("Export all chats")
        if len(chats) > 1:
            title = self.tr("Export {count:,} chats").format(count=len(chats))

        def choose_file(kind: str) -> None:
            alone = manuscript.isChecked()
            ask_for_files(
                self,
                title,
                f"{_FORMATS[kind]} (*.{kind})",
                lambda paths: self.export(chats, kind, paths[0], answers_only=alone),
                save_as=f"{file_stem_for(chat.title if chat else '')}.{kind}",
            )

        hint = self.tr(
            "JSON keeps every version of every message, and can be imported again. The others "
            "hold the conversation as it is shown."
        )
        offers = [(text, partial(choose_file, kind)) for kind, text in _FORMATS.items()]
        manuscript = Switch()
        explanation = self.tr("A manuscript: no questions, speakers or reasoning.")
        line = control_line(manuscript, self.tr("Only the answers"), explanation)
        column(label(hint, wrap=True), line, on=(body := QWidget()), gap=14)
        buttons = show_dialog(self, title, body, offers).findChildren(Button)
        (as_json,) = (button for button in buttons if button.text() == _FORMATS["json"])
        manuscript.toggled.connect(as_json.setDisabled)
        manuscript.setChecked(answers_only)

    def export(
        self, chats: Sequence[Chat], kind: str, path: Path, *, answers_only: bool = False
    ) -> None:
        from inglenook.gui.app.exporting import Order, export_chats

        order = Order([chat.id for chat in chats], kind, path, answers_only)
        grace_s = 0 if kind == "pdf" else 2  # Laying out pages can't be interrupted.

        def work(report: Report, cancel: Cancel) -> list[Phrase]:
            with clearing_leftovers(path):
                return _in_child(export_chats, order, report, cancel, grace_s)

        self.run(self.tr("Exporting chats"), work)

    def run(self, name: str, work: Callable[[Report, Cancel], list[Phrase]]) -> bool:
        """Whether it has begun."""
        if self.running:
            self._state.threads.noticed.emit(
                Notice(
                    Phrase(
                        "notices",
                        "Another import, export or batch is running. Try again when it ends.",
                    )
                )
            )
            return False
        self.running = name
        cancel = self._state.threads.start(work, self._on_event, self._on_done, on_end=self._on_end)
        self.tell(f"{name}…", (self.tr("Cancel"), cancel.set))
        return True

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.progress.show_fraction(event.fraction)

    def _on_end(self) -> None:
        self.running = ""
        self.hide()
        self._state.chat.list_changed.emit()

    def _on_done(self, lines: list[Phrase]) -> None:
        tell_lines(self, list(map(say, lines)))


def _in_child(
    job: Callable[..., list[Phrase]],
    argument: object,
    report: Report,
    cancel: Cancel,
    grace_s: float = 2,
) -> list[Phrase]:
    return drain(run_in_child(job, argument, cancel=cancel, grace_s=grace_s), report)
