"""Asks for files and folders, starting where the user last was."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from inglenook.gui.theme import room_for_a_window, theme

# The arrows of Qt's own dialog are black, also in the dark theme. A system's dialog has none.
_ARROWS = {
    "backButton": "chevron-left",
    "forwardButton": "chevron-right",
    "toParentButton": "chevron-up",
}


class LastFolders:
    """Where each kind of file was last opened or saved. The window keeps it between runs."""

    def __init__(self) -> None:
        self.known: dict[str, str] = {}
        self.is_paused: Callable[[], bool] = lambda: False
        self.store: Callable[[dict[str, str]], object] = lambda _known: None

    def recall(self, kind: str) -> str:
        home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation)
        return self.known.get(kind) or self.known.get("latest") or home

    def note(self, kind: str, chosen: str) -> None:
        if not self.is_paused():
            self.known = self.known | dict.fromkeys((kind, "latest"), str(Path(chosen).parent))
            self.store(self.known)


last_folders = LastFolders()


def _file_dialog(
    parent: QWidget, title: str, kinds: str = "", *, saves: bool = False
) -> QFileDialog:
    kind = "saved" if saves else "".join(re.findall(r"\*\.?\w*", kinds)[:1]) or "folder"
    # Without a final separator, a folder that has gone would be taken for a file's name.
    dialog = QFileDialog(parent.window(), title, f"{last_folders.recall(kind)}/", kinds)
    dialog.filesSelected.connect(lambda names: last_folders.note(kind, names[0]))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    # Qt's default size is cramped.
    dialog.resize(QSize(820, 520).boundedTo(room_for_a_window(dialog)))
    for name, icon in _ARROWS.items():
        if button := dialog.findChild(QToolButton, name):
            button.setIcon(theme().icon(icon, "text"))
    return dialog


def ask_for_folder(parent: QWidget, title: str, use: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.filesSelected.connect(lambda names: use(Path(names[0])))
    dialog.open()


def ask_for_files(
    parent: QWidget,
    title: str,
    kinds: str,
    use: Callable[[list[Path]], object],
    *,
    save_as: str = "",
) -> None:
    dialog = _file_dialog(parent, title, kinds, saves=bool(save_as))
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(save_as).suffix)
        dialog.selectFile(save_as)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.filesSelected.connect(lambda names: use([Path(name) for name in names]))
    dialog.open()


def file_stem_for(title: str) -> str:
    return re.sub(r'[\x00-\x1f<>:"/\\|?*…]', "", title)[:60].strip(" .") or "Inglenook"
