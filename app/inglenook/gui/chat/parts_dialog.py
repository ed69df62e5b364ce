"""Each part of a long text beside its result, while that is written and afterwards."""

from threading import Event as Cancel

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from inglenook.chat.attachments.part_by_part import source_text
from inglenook.chat.attachments.redoing import Pair, pairs_of, redo_part
from inglenook.core.events import Event, PartsDone, TextDelta
from inglenook.documents.splitting import part_end
from inglenook.gui.state.app_state import AppState
from inglenook.gui.throttle import Throttle
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, IconButton, ProgressLine, label
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import text_reader
from inglenook.processes.child import drain
from inglenook.storage.records import StoredMessage

_REFRESH_MS = 200


class PartsDialog(Sheet):
    def __init__(self, state: AppState, parent: QWidget, question: StoredMessage) -> None:
        super().__init__(parent, 520)
        self._state, self._question, self._text = state, question, source_text(question).rstrip()
        self._redoing: Cancel | None = None
        self._index, self._follows = 0, bool(state.chat.live)
        self.source, self.result_box = (
            text_reader(self.tr("Source")),
            text_reader(self.tr("Result")),
        )
        self._earlier = IconButton("chevron-left", self.tr("Previous part"), lambda: self._step(-1))
        self._later = IconButton("chevron-right", self.tr("Next part"), lambda: self._step(1))
        self._place, self._share = label(), label(look="small")
        self._progress, self._problem = ProgressLine(self.tr("Progress")), Banner()
        self._redo = Button("", self._redo_or_stop)
        boxes = (self.source, self.result_box)
        sides = (column(label(box.accessibleName(), "section"), box, gap=4) for box in boxes)
        self.fill(
            self.tr("Part by part"),
            row(self._earlier, self._place, self._later, STRETCH, self._share),
            self._progress,
            row(*sides, gap=12),
            self._problem,
            row(STRETCH, self._redo, Button(self.tr("Close"), self.reject)),
        )
        self.prefer_size(940, 620)
        self._soon = Throttle(self, _REFRESH_MS, self._show)
        state.answers.advanced.connect(self._soon.request)
        state.chat.changed.connect(self._show)
        state.chat_actions.busy_changed.connect(self._show)
        self.finished.connect(lambda: self._redoing and self._redoing.set())
        self._show()

    def _answer(self) -> StoredMessage | None:
        chat = self._state.chat
        if (live := chat.live) and live.turn.question.id == self._question.id:
            return live.message()
        return next((m for m in chat.messages if m.parent_id == self._question.id), None)

    def _step(self, direction: int) -> None:
        self._index, self._follows = self._index + direction, False
        self._show()

    def _show(self) -> None:
        answer = self._answer()
        done = (answer and answer.details.parts_done) or PartsDone()
        finished = len(pairs := pairs_of(done))
        if (start := done.ends[-1] if done.ends else (0, 0))[0] < len(self._text):
            # An answer of an earlier release has no record of its parts, and is shown whole.
            end = part_end(self._text, done.read, done.part_bytes) if done.part_bytes else 0
            pairs.append(Pair(slice(start[0], end), slice(start[1], None)))
        self._index = len(pairs) - 1 if self._follows else min(self._index, len(pairs) - 1)
        share = min(1, done.read / max(1, len(self._text)))
        place = self.tr("Part {number:,} of {count:,}")
        self._place.setText(place.format(number=self._index + 1, count=len(pairs)))
        self._share.setText(self.tr("{share:.0%} done").format(share=share))
        self._progress.show_fraction(share)
        self._earlier.setEnabled(self._index > 0 and not self._redoing)
        self._later.setEnabled(self._index < len(pairs) - 1 and not self._redoing)
        self._redo.show_as(self.tr("Stop") if self._redoing else self.tr("Redo this part"))
        is_free = self._state.models.current and not self._state.chat_actions.busy
        self._redo.setEnabled(bool(is_free and self._index < finished))
        _put(self.source, self._text[pairs[self._index].source])
        if not self._redoing:
            text, result = answer.text if answer else "", pairs[self._index].result
            indent = text[text.rfind("\n", 0, result.start) + 1 : result.start]
            _put(self.result_box, indent * indent.isspace() + text[result])

    def _redo_or_stop(self) -> None:
        state, answer, model = self._state, self._answer(), self._state.models.current
        if self._redoing:
            self._redoing.set()
        elif answer and model:
            work = (state.services, model, self._question, answer, self._index)
            self._follows = False
            self._problem.hide()
            self.result_box.clear()
            state.chat.adopt_preview()
            self._redoing = state.threads.start(
                lambda report, cancel: drain(redo_part(*work, cancel), report),
                self.while_open(self._on_event),
                on_error=self.while_open(self._problem.tell_error),
                on_end=lambda: state.chat.reload(self.while_open(self._on_redone)),
            )
            self._show()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            self.result_box.insertPlainText(event.text)

    def _on_redone(self) -> None:
        self._redoing = None
        self._show()


def _put(box: QPlainTextEdit, text: str) -> None:
    """Keeps the place that the user has scrolled to, while the same text grows."""
    if (text := text.strip("\n").rstrip()) != (old := box.toPlainText()):
        place = box.verticalScrollBar().value() if text.startswith(old) else 0
        box.setPlainText(text)
        box.verticalScrollBar().setValue(place)
