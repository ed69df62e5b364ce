"""Answers every line of a file, while the window stays free for chatting."""

from pathlib import Path
from threading import Event as Cancel

from PySide6.QtWidgets import QLineEdit

from inglenook.chat.batch.files import run_batch
from inglenook.chat.batch.lines import Batch
from inglenook.core.events import Event, Notice, Progress, Report
from inglenook.core.phrases import Phrase
from inglenook.gui.app.transfers import Transfers
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.file_dialogs import ask_for_files
from inglenook.gui.widgets.layouts import STRETCH, Item, column, row
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import line_input
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain

_DONE = Phrase("notices", "Lines answered: {count:,}. The results are in {path}.")
_FAILED = Phrase("notices", "Lines that failed: {count:,}. Each has its cause in the results.")
_NOTICES_KEPT = 10
_SOURCE, _TARGET = "batch questions", "batch results"


def _suggested(source: str) -> str:
    return source and f"{source.removesuffix(Path(source).suffix)}.answers.jsonl"


class BatchDialog(Sheet):
    """The work is shown in the window's line for long transfers."""

    def __init__(self, state: AppState, transfers: Transfers, model: LocalModel) -> None:
        super().__init__(transfers, 520)
        self._state, self._transfers, self._model = state, transfers, model
        self.source, self.target = line_input(self.tr("Questions")), line_input(self.tr("Results"))
        self._start = Button(self.tr("Start"), self._run, "primary")
        hint = self.tr(
            "{name} answers each line of a .txt or JSON Lines file, with this chat's settings. If "
            "it is interrupted, start it again with the same files to resume."
        ).format(name=model.label)
        self.fill(
            self.tr("Answer a batch"),
            label(hint, "small", wrap=True),
            self._line(self.source, save_as=""),
            self._line(self.target, save_as="answers.jsonl"),
            row(STRETCH, Button(self.tr("Cancel"), self.reject), self._start),
        )
        self._start.setDefault(True)
        self._start.setEnabled(False)
        state.unsent.follow(self.source, None, _SOURCE)
        state.unsent.follow(self.target, None, _TARGET)
        self.target.setModified(self.target.text() not in ("", _suggested(self.source.text())))
        self.source.textChanged.connect(self._suggest_target)

    def _line(self, field: QLineEdit, save_as: str) -> Item:
        def take(paths: list[Path]) -> None:
            field.setText(str(paths[0]))
            field.setModified(True)

        def browse() -> None:
            kinds = self.tr("Lines (*.jsonl *.json *.csv *.tsv *.txt);;All files (*)")
            ask_for_files(field, name, kinds, take, save_as=save_as)

        name, button = field.accessibleName(), Button(self.tr("Choose…"), browse)
        button.setAccessibleName(self.tr("Choose the file: {name}").format(name=name))
        field.textChanged.connect(
            lambda: self._start.setEnabled(bool(self.source.text() and self.target.text()))
        )
        return column(label(name), row(field, button), gap=4)

    def _suggest_target(self, source: str) -> None:
        if not self.target.isModified():
            self.target.setText(_suggested(source))

    def _run(self) -> None:
        batch = Batch(self._state.services, self._model, self._state.chat.settings)
        source, target = (Path(field.text()).expanduser() for field in (self.source, self.target))

        def work(report: Report, cancel: Cancel) -> list[Phrase]:
            notices: list[Phrase] = []

            def on_event(event: Event) -> None:
                if isinstance(event, Progress):
                    report(event)
                elif isinstance(event, Notice) and len(notices) < _NOTICES_KEPT:
                    notices.append(event.phrase)

            counts = drain(run_batch(batch, source, target, cancel), on_event)
            failed = [_FAILED.fill(count=counts.failed)] if counts.failed else []
            return [_DONE.fill(count=counts.answered, path=target), *failed, *notices]

        if self._transfers.run(self.tr("Answering {name}").format(name=source.name), work):
            for field in (_SOURCE, _TARGET):
                self._state.unsent.put(None, field, "")
        self.accept()
