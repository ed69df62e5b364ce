"""Offers the steps that can be undone: by a button, by the usual key, and in a menu."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QInputMethodEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from inglenook.gui.state.typed.undo import Step, Undo
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import add_action, key_text, set_tooltip

_MOST_IN_MENU, _MENU_WIDTH = 20, 420


class UndoBar(Banner):
    """A text box keeps the key for its own Undo, except between an offer and the next typing."""

    def __init__(self, undo: Undo) -> None:
        super().__init__(look="card")
        self._undo = undo
        self._shown: Step | None = None
        self._claims_key = False
        self.action = QAction(self.tr("Undo"), self, autoRepeat=False, enabled=False)
        self.action.setShortcuts(QKeySequence.StandardKey.Undo)
        self.action.triggered.connect(lambda: undo.undo())
        keys = key_text(self.action.shortcut())
        set_tooltip(self.button, keys)
        self.dismissed.connect(self._on_dismissed)
        undo.changed.connect(self._on_changed)
        undo.offered.connect(self._show)
        undo.offer_ended.connect(self._on_offer_ended)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._watch_focus)

    def add_to(self, menu: QMenu) -> None:
        if steps := self._undo.steps[-_MOST_IN_MENU:]:
            inner = menu.addMenu(self.action.text())
            for step in reversed(steps):
                text = inner.fontMetrics().elidedText(
                    step.text, Qt.TextElideMode.ElideMiddle, _MENU_WIDTH
                )
                add_action(inner, text, partial(self._undo.undo, step))
            menu.addSeparator()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo):
            # A text box claims the key in this event, even if it has nothing to undo.
            return self._claims_key and event.type() == QEvent.Type.ShortcutOverride
        is_key = (
            isinstance(event, QKeyEvent) and event.type() == event.Type.KeyPress and event.text()
        )
        if is_key or (isinstance(event, QInputMethodEvent) and event.commitString()):
            self._claims_key = False
        return False

    def _watch_focus(self) -> None:
        focus = QApplication.focusWidget()
        if self._claims_key and focus and focus.window() is self.window():
            focus.installEventFilter(self)

    def _show(self, step: Step) -> None:
        self._shown, self._claims_key = step, True
        self._watch_focus()
        self.tell(step.text, (self.action.text(), partial(self._undo.undo, step)))

    def _on_changed(self) -> None:
        self.action.setEnabled(bool(self._undo.steps))

    def _on_dismissed(self) -> None:
        if self._shown:
            self._undo.end_offer(self._shown)

    def _on_offer_ended(self, step: Step) -> None:
        if step is self._shown:
            self._shown, self._claims_key = None, False
            self.hide()
