"""The History panel: search, the list of chats, and the trash."""

from dataclasses import replace
from datetime import date
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from inglenook.gui.projects.actions import ProjectActions
from inglenook.gui.sidebar.chat_list import ChatList
from inglenook.gui.sidebar.filing import Filing
from inglenook.gui.sidebar.rows import Row, chat_rows
from inglenook.gui.sidebar.selection_bar import SelectionBar
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.commands import Section
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, IconButton, add_action, popup_menu
from inglenook.gui.widgets.dialogs import DISCARDED
from inglenook.gui.widgets.layouts import column, row
from inglenook.gui.widgets.text_input import line_input
from inglenook.storage.records import Chat
from inglenook.storage.search import Hit

_PAGE = 60


class Sidebar(QFrame):
    # A chat, the id of a message to go to or None, and the query that found it.
    chat_chosen = Signal(object, object, str)

    def __init__(self, state: AppState, projects: ProjectActions) -> None:
        super().__init__()
        self._state, self._projects = state, projects
        self._limit = _PAGE
        self._chats: list[Chat] = []
        self._trashed: list[Chat] = []
        self._asked = 0
        self.folded = set(map(str, state.services.preferences.get("folded", list[str]())))
        self.filing = Filing(state, self)
        self.new_chat = Button(self.tr("New chat"), look="flat", icon="compose")
        self.search = line_input(self.tr("Search chats"), self.tr("Search chats"))
        self.search.setClearButtonEnabled(True)
        self._lens = self.search.addAction(
            theme().icon("search"), QLineEdit.ActionPosition.LeadingPosition
        )
        self._lens.setText(self.tr("Search chats"))
        self.list = ChatList()
        self.empty_trash = Button(
            self.tr("Empty the trash…"), lambda: self.filing.purge(self._trashed)
        )
        self.models = Button(self.tr("Models"), look="flat", icon="models")
        self.trash = IconButton("trash", self.tr("Trash"), self._reload_from_top)
        self.trash.setCheckable(True)
        self.menu = IconButton("more", self.tr("Menu"))
        bottom = row(self.models, self.trash, self.menu, gap=2)
        self.selection_bar = SelectionBar()
        lists = self.list, self.selection_bar, self.empty_trash
        column(self.new_chat, self.search, *lists, bottom, on=self, margins=(10, 10, 7, 10))
        self.empty_trash.hide()

        self.search.textChanged.connect(self._reload_from_top)
        self.search.returnPressed.connect(self._choose_first)
        self.search.installEventFilter(self)
        self.list.chosen.connect(self._choose)
        self.list.menu_wanted.connect(self._show_menu)
        self.list.delete_wanted.connect(self.filing.delete)
        self.list.dropped.connect(self.filing.move)
        self.list.dropped_outside.connect(self._on_dropped_outside)
        self._connect_selection()
        self._add_commands()
        self.list.renamed.connect(self._rename)
        self.list.renaming_cancelled.connect(self._offer_title_back)
        self.list.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        state.chat.list_changed.connect(self.refresh)
        projects.shown_changed.connect(self.list.mark_project)
        state.projects.changed.connect(self.refresh)
        state.chat.changed.connect(self._mark_rows)
        self.refresh()

    def refresh(self) -> None:
        chats, query, limit = self._state.history.chats, self.search.text().strip(), self._limit
        self._asked = asked = self._asked + 1
        call = self._state.threads.call
        if query:
            # Fast typing queues searches, and only the last is worth running.
            call(
                lambda: chats.search(query, limit) if asked == self._asked else None,
                self._show_hits,
            )
        elif self.trash.isChecked():
            call(chats.trash, self._show_trash)
        else:
            call(lambda: chats.overview(limit), self._show_chats)

    def step(self, direction: int) -> None:
        """Open the chat before or after the open one."""
        chats = [entry.chat for entry in self.list.rows if entry.chat]
        here = next((n for n, chat in enumerate(chats) if chat.id == self._state.chat.id), -1)
        if 0 <= here + direction < len(chats):
            self.chat_chosen.emit(chats[here + direction], None, "")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if pressed and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Down:
            return bool(self.list.focus_first())
        return False

    def _connect_selection(self) -> None:
        bar, chats, filing = self.selection_bar, self.list, self.filing
        chats.itemSelectionChanged.connect(lambda: bar.show_for(chats.selected))
        bar.restore.clicked.connect(lambda: filing.change(chats.selected, trashed=False))
        bar.file.clicked.connect(lambda: self._ask_where_to(chats.selected))
        bar.export.clicked.connect(lambda: filing.export_wanted.emit(chats.selected))
        bar.delete.clicked.connect(lambda: filing.delete(chats.selected))
        bar.clear.clicked.connect(lambda: chats.select({self._state.chat.id}))

    def _add_commands(self) -> None:
        filing, targets = self.filing, self._targets
        add = partial(self._state.commands.add, Section.CHAT, when=targets)
        add(
            self.tr("Rename the chat"),
            "F2",
            lambda: self._start_renaming(*targets()),
            when=lambda: len(targets()) == 1,
        )
        add(self.tr("Pin or unpin the chat"), "Ctrl+D", lambda: filing.toggle_pin(targets()))
        add(
            self.tr("Move the chat to a folder…"),
            "Ctrl+Shift+D",
            lambda: self._ask_where_to(targets()),
        )
        add(self.tr("Delete the chat"), "Ctrl+Shift+Backspace", lambda: filing.delete(targets()))

    def _targets(self) -> list[Chat]:
        """The chats that a command is about: those picked in the list, or else the open one."""
        if self.list.hasFocus() or self.selection_bar.isVisible():
            return self.list.in_focus
        return [chat] if (chat := self._state.chat.chat) and not self._state.chat.temporary else []

    def _folders(self) -> list[str]:
        projects = {project.name for project in self._state.projects.all}
        return sorted({chat.folder for chat in self._chats} - {""} | projects)

    def _ask_where_to(self, chats: list[Chat]) -> None:
        menu, button = popup_menu(self.window()), self.selection_bar.file
        self.filing.fill_places_menu(menu, chats, self._folders())
        anchor = button if button.isVisible() else self.window()
        menu.popup(anchor.mapToGlobal(anchor.rect().center()))

    def _on_dropped_outside(self, chats: list[Chat], point: QPoint) -> None:
        def is_on(widget: QWidget) -> bool:
            return widget.isVisible() and widget.rect().contains(widget.mapFromGlobal(point))

        if is_on(self.trash) or is_on(self.selection_bar.delete):
            self.filing.delete(chats)
        elif is_on(self.selection_bar.file):
            self._ask_where_to(chats)

    def _row_of(self, chat: Chat) -> Row | None:
        rows = (entry for entry in self.list.rows if entry.chat and entry.chat.id == chat.id)
        return next(rows, None) if self.isVisible() else None

    def _start_renaming(self, chat: Chat) -> None:
        if entry := self._row_of(chat):
            self.list.start_renaming(entry)
        else:
            self.filing.ask_for_title(chat)

    def _reload_from_top(self) -> None:
        self._limit = _PAGE
        self.list.finish_renaming()
        self.list.scrollToTop()
        self.refresh()

    def _show_chats(self, chats: list[Chat]) -> None:
        self._chats = chats
        projects = [project.name for project in self._state.projects.all]
        self._show(
            list(chat_rows(chats, self.folded, date.today(), projects)), self.tr("No chats yet")
        )

    def _show_hits(self, hits: list[Hit] | None) -> None:
        if hits is not None:
            self._show(
                [Row(hit.chat.title, hit.chat, hit) for hit in hits], self.tr("Nothing found")
            )

    def _show_trash(self, chats: list[Chat]) -> None:
        self._trashed = chats
        rows = [Row(self.tr("Trash")), *(Row(chat.title, chat) for chat in chats)] if chats else []
        self._show(rows, self.tr("The trash is empty"))
        self.empty_trash.setVisible(bool(chats))

    def _show(self, rows: list[Row], if_none: str) -> None:
        self.empty_trash.hide()
        self.list.show_rows(rows or [Row(if_none)])
        self._mark_rows()

    def _mark_rows(self) -> None:
        self.list.mark(self._state.chat.id, set(self._state.answers.live))

    def _on_scrolled(self, position: int) -> None:
        near_end = position > self.list.verticalScrollBar().maximum() - 200
        shown = len(self.list.rows)
        if near_end and shown >= self._limit:
            self._limit *= 2
            self.refresh()

    def _choose_first(self) -> None:
        if first := self.list.focus_first():
            self._choose(first)

    def _choose(self, entry: Row) -> None:
        if entry.chat:
            message_id = entry.hit.message_id if entry.hit else None
            self.chat_chosen.emit(entry.chat, message_id, self.search.text())
        elif (
            project := self._state.projects.named(entry.title)
        ) and project != self._projects.shown:
            self._projects.show(project)
        elif entry.is_folder:
            self.folded ^= {entry.title}
            self._state.remember("folded", sorted(self.folded))
            self._show_chats(self._chats)

    def _show_menu(self, entry: Row, point: QPoint) -> None:
        if not entry.chat and not entry.is_folder:
            return
        menu = popup_menu(self)
        if entry.chat:
            rename = partial(self.list.start_renaming, entry)
            self.filing.fill_chat_menu(menu, self.list.chats_at(entry), self._folders(), rename)
        else:
            filed = [chat for chat in self._chats if chat.folder == entry.title]
            if project := self._state.projects.named(entry.title):
                self._projects.fill_menu(project, menu)
                export = partial(self.filing.export_wanted.emit, filed)
                action = add_action(menu, self.tr("Export its chats…"), export, enabled=filed)
                menu.insertAction(menu.actions()[-2], action)
            else:
                create = partial(self._projects.create, entry.title)
                add_action(menu, self.tr("Make it a project"), create)
                self.filing.fill_folder_menu(menu, entry.title, filed)
        menu.popup(point)

    def _rename(self, entry: Row, title: str) -> None:
        if entry.chat:
            self.list.rows[self.list.rows.index(entry)] = replace(entry, title=title)
            self.filing.rename(entry.chat, title or entry.chat.title)

    def _offer_title_back(self, chat: Chat, typed: str) -> None:
        def type_again() -> None:
            if entry := self._row_of(chat):
                self.list.start_renaming(entry, typed)
            else:
                self.filing.rename(chat, typed)

        self._state.undo.offer(say(DISCARDED), type_again, chat.id)
