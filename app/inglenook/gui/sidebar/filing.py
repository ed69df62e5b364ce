"""What can be done to chats or a folder in the History panel."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from inglenook.gui.sidebar.rows import Place
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.basics import add_action, label
from inglenook.gui.widgets.dialogs import ask_for_name, show_dialog
from inglenook.storage.records import Chat


class Filing(QObject):
    export_wanted = Signal(object)  # Chats.

    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self._parent = parent
        self._chats = state.history.chats

    def change(self, chats: Sequence[Chat], **fields: Any) -> None:
        self._change_each({chat.id: fields for chat in chats})

    def rename(self, chat: Chat, title: str) -> None:
        self.change([chat], title=title)
        if title != chat.title:
            text = self.tr("“{title}” was renamed.").format(title=chat.title)
            self._state.undo.record(text, partial(self.change, [chat], title=chat.title), chat.id)

    def ask_for_title(self, chat: Chat) -> None:
        rename = partial(self.rename, chat)
        ask_for_name(self._parent, self.tr("Rename"), chat.title, rename, self._state.undo.offer)

    def toggle_pin(self, chats: Sequence[Chat]) -> None:
        self.change(chats, pinned=not all(chat.pinned for chat in chats))

    def move(self, chats: Sequence[Chat], place: Place) -> None:
        if not (chats := [chat for chat in chats if Place.of(chat) != place or chat.trashed]):
            return
        self.change(chats, **({"pinned": True} if place.pinned else place._asdict()))
        before = {chat.id: {"pinned": chat.pinned, "folder": chat.folder} for chat in chats}
        undo = partial(self._change_each, before)
        if len(chats) == 1:
            text = self.tr("“{title}” was moved.").format(title=chats[0].title)
            self._state.undo.record(text, undo, chats[0].id)
        else:
            self._state.undo.offer(
                self.tr("{count:,} chats were moved.").format(count=len(chats)), undo
            )

    def delete(self, chats: Sequence[Chat]) -> None:
        if not chats:
            return
        if all(chat.trashed for chat in chats):
            self.purge(chats)
            return
        state, ids = self._state, {chat.id for chat in chats}
        was_open = state.chat.id if state.chat.id in ids else None
        for chat_id in ids & {was_open, *state.answers.live}:
            state.chat_actions.stop_in(chat_id)
        if was_open:
            state.chat.open(None)
        self.change(chats, trashed=True)

        def undo() -> None:
            self.change(chats, trashed=False)
            if was_open:  # After the list has been drawn, or the two together would stall.
                state.threads.after_calls(partial(state.chat.open, was_open))

        if len(chats) == 1:
            text = self.tr("“{title}” is in the trash.").format(title=chats[0].title)
            state.undo.offer(text, undo, chats[0].id)
        else:
            state.undo.offer(
                self.tr("{count:,} chats are in the trash.").format(count=len(chats)), undo
            )

    def purge(self, chats: Sequence[Chat]) -> None:
        question = self.tr(
            "Chats to delete for good: {count}. This can't be undone. Backups and damaged files "
            "that hold them go too."
        )
        ids = [chat.id for chat in chats]

        def delete() -> None:
            self._state.forget(ids)
            self._do(lambda: self._chats.purge(ids))
            self._state.threads.after_calls(self._state.maintenance.back_up)

        show_dialog(
            self._parent,
            self.tr("Delete for good?"),
            label(question.format(count=len(ids)), wrap=True),
            [(self.tr("Delete"), delete)],
            safe_default=True,
        )

    def fill_chat_menu(
        self, menu: QMenu, chats: Sequence[Chat], folders: Sequence[str], rename: Callable[[], None]
    ) -> None:
        if chats[0].trashed:
            add_action(menu, self.tr("Restore"), lambda: self.change(chats, trashed=False))
            add_action(menu, self.tr("Delete for good…"), lambda: self.purge(chats))
            return
        if len(chats) == 1:
            if chats[0].id in self._state.answers.live:
                stop = partial(self._state.chat_actions.stop_in, chats[0].id)
                add_action(menu, self.tr("Stop the answer"), stop)
                menu.addSeparator()
            add_action(menu, self.tr("Rename"), rename)
        pin = self.tr("Unpin") if all(chat.pinned for chat in chats) else self.tr("Pin")
        add_action(menu, pin, partial(self.toggle_pin, chats))
        self.fill_places_menu(menu.addMenu(self.tr("Move to folder")), chats, folders)
        add_action(menu, self.tr("Export…"), lambda: self.export_wanted.emit(chats))
        menu.addSeparator()
        add_action(menu, self.tr("Delete"), lambda: self.delete(chats))

    def fill_places_menu(self, menu: QMenu, chats: Sequence[Chat], folders: Sequence[str]) -> None:
        def move(folder: str) -> None:
            self.move(chats, Place(folder=folder))

        now = {Place.of(chat) for chat in chats}
        for folder in folders:
            add_action(menu, folder, partial(move, folder), enabled=now != {Place(folder=folder)})
        menu.addSeparator()
        add_action(menu, self.tr("New folder…"), lambda: self._ask_for_folder("", move))
        filed = any(chat.folder for chat in chats)
        add_action(menu, self.tr("No folder"), partial(move, ""), enabled=filed)

    def fill_folder_menu(self, menu: QMenu, folder: str, chats: Sequence[Chat]) -> None:
        rename = partial(self._rename_folder, folder)
        add_action(menu, self.tr("Rename…"), lambda: self._ask_for_folder(folder, rename))
        add_action(menu, self.tr("Export…"), lambda: self.export_wanted.emit(chats))
        add_action(menu, self.tr("Remove the folder, keep its chats"), partial(rename, ""))

    def _ask_for_folder(self, name: str, use: Callable[[str], object]) -> None:
        ask_for_name(self._parent, self.tr("Name the folder"), name, use, self._state.undo.offer)

    def _rename_folder(self, old: str, new: str) -> None:
        """An empty name removes the folder, and one that is taken joins the two."""
        chats, undo, folders = self._chats, self._state.undo, dict[str, str]()

        def rename() -> None:
            folders.update((chat.id, chat.folder) for chat in (*chats.overview(0), *chats.trash()))
            chats.rename_folder(old, new)

        def put_back() -> None:
            with self._state.history.transaction(write=True):
                for chat_id in [chat_id for chat_id in folders if folders[chat_id] == old]:
                    if (chat := chats.find(chat_id)) and chat.folder == new:
                        chats.change(chat_id, folder=old)

        def record() -> None:
            is_gone = not new or new in folders.values()
            text = self.tr("The folder “{name}” was renamed.")
            if is_gone:
                text = self.tr("The folder “{name}” was removed.")
            add = undo.offer if is_gone else undo.record
            add(text.format(name=old), lambda: self._do(put_back))

        if new != old:
            self._do(rename)
            self._state.threads.after_calls(record)

    def _change_each(self, changes: dict[str, dict[str, Any]]) -> None:
        def write() -> None:
            with self._state.history.transaction(write=True):
                for chat_id, fields in changes.items():
                    if self._chats.find(chat_id):  # By an undo, some may have been erased.
                        self._chats.change(chat_id, **fields)

        self._do(write)

    def _do(self, change: Callable[[], object]) -> None:
        self._state.threads.call(change)
        self._state.chat.reload()
        self._state.chat.list_changed.emit()
