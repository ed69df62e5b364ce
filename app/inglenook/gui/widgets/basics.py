"""Labels, buttons and menus in the app's look. No text given to them is ever read as HTML."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QPaintEvent, QTextCharFormat
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QLabel,
    QListWidgetItem,
    QMenu,
    QProgressBar,
    QPushButton,
    QToolButton,
    QWidget,
)

from inglenook.gui.theme import theme
from inglenook.gui.widgets.text_input import ENTER_KEYS

_FULL_SIZE, _UNWRAPPED_TOOLTIP = 32, 60


def label(text: str = "", look: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setProperty("look", look)
    return widget


def set_look(widget: QWidget, look: str) -> None:
    """Change the style sheet's look of a widget that may be on screen."""
    if widget.property("look") != look:
        widget.setProperty("look", look)
        widget.style().polish(widget)
        QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))  # For its new padding.


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML. This always is, so that its text can be escaped."""
    spacing = "pre" if len(text) <= _UNWRAPPED_TOOLTIP else "pre-wrap"
    return text and f'<div style="white-space: {spacing}">{escape(text)}</div>'


def set_tooltip(target: QWidget | QAction | QListWidgetItem | QTextCharFormat, text: str) -> None:
    target.setToolTip(tooltip(text))


def set_window_title(window: QWidget, title: str) -> None:
    window.setWindowTitle(title.replace("[*]", "[*][*]"))  # One alone is Qt's mark for "modified".


def literal(text: str) -> str:
    """For buttons and menus, where `&` would mark a shortcut."""
    return text.replace("&", "&&")


def add_action(
    menu: QMenu,
    text: str,
    act: Callable[[], object],
    *,
    enabled: object = True,
    checked: bool | None = None,
) -> QAction:
    action = menu.addAction(literal(text))
    action.setEnabled(bool(enabled))
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: act())
    return action


def pop_up_below(button: QWidget, menu: QMenu) -> None:
    menu.popup(button.mapToGlobal(button.rect().bottomLeft()))


def copy_text(text: str) -> None:
    QApplication.clipboard().setText(text)


def key_text(keys: QKeySequence | str) -> str:
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


def popup_menu(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def _wire(button: QAbstractButton, look: str, act: Callable[[], object] | None) -> None:
    button.setProperty("look", look)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the caret in the composer.
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    button.released.connect(lambda: QTimer.singleShot(0, button, lambda: _after_click(button)))
    if act:
        button.clicked.connect(lambda: act())


def _clear_hover(button: QAbstractButton) -> None:
    """A menu or a dialog swallows the pointer's leaving, and its button would stay lit."""
    button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
    button.update()


def _after_click(button: QAbstractButton) -> None:
    if QApplication.activePopupWidget() or QApplication.activeModalWidget():
        _clear_hover(button)


class Button(QPushButton):
    def __init__(
        self, text: str, act: Callable[[], object] | None = None, look: str = "", icon: str = ""
    ) -> None:
        super().__init__()
        _wire(self, look, act)
        self.setAutoDefault(True)  # Enter presses it, as Space does.
        self.show_as(text, icon)
        theme().changed.connect(self._tint)

    def show_as(self, text: str, icon: str = "") -> None:
        self._icon = icon
        self.setText(" " * bool(icon) + literal(text))
        self.setAccessibleName(text)
        self._tint()

    def setEnabled(self, enabled: bool) -> None:
        """Qt would hand the focus to the next button, for a second Enter to press."""
        if not enabled and self.hasFocus() and (parent := self.parentWidget()):
            parent.setFocus()
        super().setEnabled(enabled)

    def setMenu(self, menu: QMenu) -> None:
        super().setMenu(menu)
        menu.aboutToHide.connect(lambda: _clear_hover(self))

    def _tint(self) -> None:
        if self._icon:
            self.setIconSize(QSize(theme().px(18), theme().px(18)))
            self.setIcon(theme().icon(self._icon))


class IconButton(QToolButton):
    def __init__(
        self,
        icon: str,
        name: str,
        act: Callable[[], object] | None = None,
        look: str = "",
        size: int = _FULL_SIZE,
    ) -> None:
        super().__init__()
        _wire(self, look, act)
        self._colour = "on_accent" if look == "send" else "muted"
        # While false it is drawn only with the focus, yet keeps its place and its keyboard access.
        self.revealed = True
        self._size = size
        self.show_as(icon, name)
        theme().changed.connect(self._tint)

    def show_as(self, icon: str, name: str) -> None:
        self._icon = icon
        self.setAccessibleName(name)
        set_tooltip(self, name)
        self._tint()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.revealed or self.hasFocus():
            super().paintEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)

    def _tint(self) -> None:
        # The smaller ones sit in lines and margins of a fixed size.
        size = theme().px(self._size) if self._size >= _FULL_SIZE else self._size
        self.setFixedSize(size, size)
        self.setIconSize(QSize(size // 2 + 4, size // 2 + 4))
        self.setIcon(theme().icon(self._icon, self._colour))


class ProgressLine(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__(maximum=1000, textVisible=False)
        self.setAccessibleName(name)

    def show_fraction(self, fraction: float | None) -> None:
        self.setValue(int((fraction or 0) * 1000))
        self.show()
