"""A call that waits in a chat which isn't in sight, to be decided without going there."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from inglenook.gui.state.answers import Answers, LiveAnswer
from inglenook.gui.tools.approval import ApprovalCard
from inglenook.gui.tools.decisions import DECISIONS
from inglenook.gui.widgets.basics import Button
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.pages import Elided
from inglenook.gui.widgets.sheet import Sheet


class ReviewDialog(Sheet):
    def __init__(
        self, answers: Answers, live: LiveAnswer, parent: QWidget, go: Callable[[], object]
    ) -> None:
        super().__init__(parent, 560)
        self._live = live
        self._card = card = ApprovalCard(answers)
        later = Button(self.tr("Later"), self.reject)
        chat = Button(self.tr("Open the chat"), self.accept)
        stop = Button(self.tr("Stop the answer"), partial(answers.stop, live.turn.chat.id))
        self.accepted.connect(go)
        where = Elided(self.tr("In “{title}”").format(title=live.turn.chat.title), "muted")
        self.fill(
            self.tr("A tool needs your approval"), where, card, row(chat, stop, STRETCH, later)
        )
        card.ask(live.asking)
        for decision, (_, _, keys) in DECISIONS.items():
            QShortcut(QKeySequence(keys), self, partial(card.decide, decision))
        later.setDefault(True)
        later.setFocus()
        answers.asked.connect(self._close_if_settled)

    def _close_if_settled(self) -> None:
        if self._live.asking is not self._card.asking:
            self.reject()
