"""Shows what a call would do, and takes the user's decision."""

from functools import partial

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QSizePolicy, QWidget

from inglenook.gui.state.answers import Answers, PendingApproval
from inglenook.gui.theme import theme
from inglenook.gui.tools.decisions import DECISIONS
from inglenook.gui.tools.exact_text import ExactText, readable_diff
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import announce
from inglenook.gui.widgets.basics import Button, IconButton, key_text, label, set_tooltip
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.flow import FlowLayout
from inglenook.gui.widgets.layouts import clear, column, row
from inglenook.gui.widgets.pages import Elided, joined, tab_after, tab_stops
from inglenook.tools.approval import Decision
from inglenook.tools.built_in import BUILT_IN

# So that a key or a click that was meant for one call can't allow the next, unread.
_UNREAD_MS = 400
_ROOMY_HEIGHT = 500


class ApprovalCard(QFrame):
    """It never takes the focus: the user may be typing, and about to press Enter."""

    left = Signal()  # It had the focus, and has gone.

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self._answers = answers
        self.asking: PendingApproval | None = None
        self.setProperty("look", "asking")
        self._title = Elided(look="strong")
        self._enlarge = IconButton("enlarge", self.tr("Show it larger"), self._show_larger, size=28)
        self._details = column(gap=5)
        self._shown: list[tuple[str, str, bool]] = []
        self._buttons: dict[Decision, Button] = {}
        buttons = FlowLayout(line := QWidget())
        for decision, (text, _, keys) in DECISIONS.items():
            look = "primary" if decision == "once" else ""
            self._buttons[decision] = button = Button(
                say(text), partial(self.decide, decision), look
            )
            button.setAutoDefault(False)  # In a dialog, Enter must not choose for the user.
            set_tooltip(button, key_text(keys))
            buttons.addWidget(button)
        self._keys = Elided(look="small")
        head = row(self._title, self._enlarge, grow=0)
        column(head, self._details, 2, line, self._keys, on=self, gap=5, margins=(14, 8, 12, 10))
        self._reading = QTimer(self, singleShot=True, interval=_UNREAD_MS)
        self._reading.timeout.connect(self._enable)
        self.hide()

    def ask(self, asking: PendingApproval | None) -> None:
        if asking is self.asking:
            return
        self.asking = asking
        if self.isAncestorOf(QApplication.focusWidget() or self.window()):
            self.left.emit()
        clear(self._details)
        self.setVisible(bool(asking))
        if asking:
            self._fill(asking)
            self._reading.start()
            self._enable()
            announce(self, self._title.text())

    def decide(self, decision: Decision) -> None:
        if self.asking and self._buttons[decision].isEnabled():
            self._answers.decide(self.asking, decision)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a low window, what is to be allowed needs the room. Tooltips still have the keys."""
        self._keys.setVisible(self.window().height() >= theme().px(_ROOMY_HEIGHT))

    def _fill(self, asking: PendingApproval) -> None:
        question = asking.question
        tool, source = (" ".join(name[:120].split()) for name in (question.tool, question.source))
        if source in (tool, *BUILT_IN):
            self._title.setText(self.tr("Allow {tool}?").format(tool=tool))
        else:
            title = self.tr("Allow {tool}, from {source}?")
            self._title.setText(title.format(tool=tool, source=source))
        self.setAccessibleName(self._title.text())
        self._shown = []
        if question.sends:
            caption = self.tr("Exactly this is sent to {destination}:")
            caption = caption.format(destination=question.destination[:300])
            self._shown.append((caption, question.sends, False))
        if question.diff:
            is_new = question.diff.startswith("--- /dev/null\n")
            caption = (
                self.tr("It creates this file:") if is_new else self.tr("It changes this file:")
            )
            self._shown.append((caption, readable_diff(question.diff), True))
        if not self._shown:
            self._shown.append((self.tr("It is given this:"), question.arguments, False))
        if question.warning:
            warning = label(say(question.warning), "caution", wrap=True)
            warning.setContentsMargins(4, 4, 4, 4)
            self._details.addWidget(warning)
        for caption, text, is_diff in self._shown:
            self._details.addWidget(label(caption, "small", wrap=True))
            self._details.addWidget(ExactText(caption, text, is_diff=is_diff))
        for decision, button in self._buttons.items():
            button.setVisible(self._is_offered(decision))
        keys = (
            f"{key_text(keys)} {say(text)}"
            for decision, (text, _, keys) in DECISIONS.items()
            if self._is_offered(decision)
        )
        self._keys.setText(joined(*keys))
        tab_after(self._enlarge, tab_stops(self)[1:])

    def _is_offered(self, decision: Decision) -> bool:
        may_remember = bool(self.asking and self.asking.question.may_remember)
        return may_remember or decision in ("once", "decline")

    def _enable(self) -> None:
        for decision, button in self._buttons.items():
            is_read = decision == "decline" or not self._reading.isActive()
            button.setEnabled(is_read and self._is_offered(decision))

    def _show_larger(self) -> None:
        lines = column(on=(body := QWidget()))
        for caption, text, is_diff in self._shown:
            lines.addWidget(label(caption, "small", wrap=True))
            lines.addWidget(box := ExactText(caption, text, is_diff=is_diff))
            box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        show_dialog(self, self._title.text(), body, (), size=QSize(760, 560))
