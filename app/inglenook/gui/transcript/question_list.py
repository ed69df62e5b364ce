"""A list of the chat's questions, narrowed by typing, to jump to one."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QListWidget, QWidget

from inglenook.gui.transcript.matching import folded
from inglenook.gui.widgets.basics import label
from inglenook.gui.widgets.layouts import column
from inglenook.gui.widgets.text_input import line_input
from inglenook.storage.records import StoredMessage

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_MOST_ROWS = 12


class QuestionList(QFrame):
    def __init__(
        self,
        area: QWidget,
        messages: Sequence[StoredMessage],
        in_sight: int,
        go_to: Callable[[int], object],
    ) -> None:
        super().__init__(area, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setObjectName("questions")
        self._go_to, self._in_sight = go_to, in_sight
        questions = (message for message in messages if message.role == "user")
        self._titles = {m.id: f"{number}.  {_title(m)}" for number, m in enumerate(questions, 1)}
        self._shown: list[int] = []
        name = self.tr("Go to a question")
        self.setAccessibleName(name)
        self.field = line_input(name, name)
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._fill)
        self.field.returnPressed.connect(self._choose)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName(self.tr("Questions"))
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.clicked.connect(self._choose)
        self._nothing = label(self.tr("No matches"), "muted")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column(self.field, self.list, self._nothing, on=self, gap=6, margins=8)
        self._fill()
        self.ensurePolished()
        rows = max(2, min(len(self._shown), _MOST_ROWS)) * self.list.sizeHintForRow(0)
        size = QSize(560, rows + self.field.sizeHint().height() + 30)
        self.setFixedSize(size.boundedTo(area.size() - QSize(24, 16)))
        self.move(area.mapToGlobal(QPoint((area.width() - self.width()) // 2, 8)))
        self.show()
        self.list.scrollTo(self.list.currentIndex(), self.list.ScrollHint.PositionAtCenter)
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            return QApplication.sendEvent(self.list, event)
        return False

    def _fill(self) -> None:
        words = folded(self.field.text()).split()
        self._shown = [
            id_ for id_, title in self._titles.items() if all(w in folded(title) for w in words)
        ]
        self.list.clear()
        self.list.addItems([self._titles[id_] for id_ in self._shown])
        self.list.setCurrentRow(max(0, sum(id_ <= self._in_sight for id_ in self._shown) - 1))
        self.list.setVisible(bool(self._shown))
        self._nothing.setVisible(not self._shown)

    def _choose(self) -> None:
        if self._shown:
            self.close()
            self._go_to(self._shown[self.list.currentRow()])


def _title(question: StoredMessage) -> str:
    lines = question.text[:2000].split("\n")
    own_words = " ".join(line for line in lines if not line.startswith((">", "```"))).strip()
    names = [file.name for file in question.attachments] + [i.name for i in question.images]
    text = own_words or question.text or ", ".join(names)
    return " ".join(text[:200].split())
