"""Works the window as a user would: by what its controls are called."""

from PySide6.QtCore import QCoreApplication, QEvent, Qt, QTimer, QTranslator
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
)

from inglenook.gui.app.startup import Startup
from inglenook.gui.state import choices
from inglenook.gui.theme import theme
from tests.support.helpers import PATIENCE_S


class Driver:
    def __init__(self, qtbot, qapp, file, early=None):
        self.qtbot = qtbot
        # These act by themselves, at moments that a test can't know. One that is about them
        # turns them on again.
        choices.DEFAULTS.update(model_titles=False, stop_loops=False)
        startup = Startup(qapp, file)
        self.window = window = startup.shell
        self.field, self.bugs = window.composer.field, startup.bugs
        if early:
            early(window)
        self.ui = ui = startup.workspace()
        self.state, self.page, self.sidebar = ui.state, ui.chat_page, ui.sidebar
        self.state.outside_changes.stop()
        with qtbot.waitSignal(ui.started, timeout=PATIENCE_S * 1000):
            window.resize(1180, 800)
            window.activateWindow()
        self.wait(window.isActiveWindow)

    def quit(self):
        self.ui.closing.quit_even_if_unsaved()
        self.window.deleteLater()
        for translator in QApplication.instance().findChildren(QTranslator):
            translator.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_S * 1000)

    def settle(self):
        """Until no work is left, and the layout has caught up."""
        self.qtbot.wait(40)
        self.wait(lambda: self.state.threads.idle and not theme().is_changing)
        self.qtbot.wait(40)

    def wait_for_timers(self):
        """Until nothing is put off for a moment, as prefilling and loading messages are."""

        def is_pending(timer):
            return timer.isActive() and timer.isSingleShot() and timer.interval() < 1000

        self.wait(lambda: not any(map(is_pending, self.window.findChildren(QTimer))))
        self.settle()

    @property
    def views(self):
        return [view for _, view in sorted(self.page.transcript.views.items())]

    @property
    def texts(self):
        return [view.body.text.toPlainText() for view in self.views]

    @property
    def rows(self):
        return [row.title for row in self.sidebar.list.rows]

    def says(self, text):
        self.settle()
        labels = self.window.findChildren(QLabel)
        return any(text in label.text() for label in labels if label.isVisible())

    def keys(self, *sequences):
        for sequence in sequences:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(sequence))

    def send(self, text, *, wait=True):
        self.field.insertPlainText(text)
        QTest.keyClick(self.field, Qt.Key.Key_Return)
        if wait:
            self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def type_setting(self, key, text):
        control = self.ui.settings.reveal(key).control
        control.selectAll()
        QTest.keyClicks(control, text)
        self.field.setFocus()

    def prefer(self, name, text):
        """Choose in Preferences, which stays open."""
        boxes = self.dialog().findChildren(QComboBox)
        (box,) = (box for box in boxes if box.accessibleName() == name and box.isVisible())
        assert box.findText(text) >= 0
        box.setCurrentText(text)

    def close_dialog(self):
        self.dialog().reject()
        self.refocus()

    def boxes_with(self, text):
        boxes = self.window.findChildren(QPlainTextEdit)
        return [box for box in boxes if box.isVisible() and text in box.toPlainText()]

    def button(self, name, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        return next((b for b in buttons if b.accessibleName() == name and b.isVisible()), None)

    def click(self, name, within=None):
        def is_ready():
            """One that has just appeared has no height yet, and a click would miss it."""
            found = self.button(name, within)
            return found and found.isEnabled() and not found.size().isEmpty()

        self.wait(is_ready)
        QTest.mouseClick(self.button(name, within), Qt.MouseButton.LeftButton)

    def choose(self, *path, menu=None):
        """Pick from the menu that is open, or from `menu`."""
        root = menu = menu or QApplication.activePopupWidget()
        menu.aboutToShow.emit()
        for text in path:
            (action,) = (action for action in menu.actions() if action.text() == text)
            menu = action.menu()
        assert action.isEnabled()
        root.close()
        self.window.activateWindow()
        action.trigger()

    def dialog(self, kind=QDialog):
        self.wait(lambda: any(d.isVisible() for d in self.window.findChildren(kind)))
        return next(d for d in self.window.findChildren(kind) if d.isVisible())

    def give_name(self, name):
        field = self.dialog().findChild(QLineEdit)
        field.setText(name)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.refocus()

    def give_file(self, path, *, refocus=True):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        if refocus:
            self.refocus()

    def refocus(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        self.settle()

    def click_row(self, title, *, menu=False):
        self.wait(lambda: title in self.rows)
        chats = self.sidebar.list
        area = chats.visualItemRect(chats.item(self.rows.index(title)))
        point = area.center()
        if menu:
            point.setX(area.right() - 10)
        QTest.mouseClick(chats.viewport(), Qt.MouseButton.LeftButton, pos=point)

    def row_centre(self, title):
        self.wait(lambda: title in self.rows)
        chats = self.sidebar.list
        return chats.visualItemRect(chats.item(self.rows.index(title))).center()

    def drag(self, widget, start, end):
        """With the mouse, between two points of `widget`."""
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
        QTest.mouseMove(widget, (start + end) / 2)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)
        self.settle()

    def open_chat(self, title):
        self.sidebar.refresh()
        self.click_row(title)
        self.settle()
