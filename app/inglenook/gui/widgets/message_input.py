"""A field for a message, into which files and pictures can be pasted too."""

import sys
from pathlib import Path

from PySide6.QtCore import QMimeData, Signal

from inglenook.gui.widgets.text_input import TextInput

LONG_PASTE_CHARACTERS = 10_000  # From here on, a pasted text becomes an attachment.


class MessageInput(TextInput):
    paste_refused = Signal()
    files_pasted = Signal(object)
    picture_pasted = Signal(object)  # A QImage.
    long_paste = Signal(str)
    # Until these are set, any text is taken as it is.
    paste_limit = long_paste_from = sys.maxsize

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """A dropped file goes to the window."""
        is_file = any(url.isLocalFile() for url in source.urls())
        return (source.hasText() or source.hasImage()) and not is_file

    def insertFromMimeData(self, source: QMimeData) -> None:
        if files := [url.toLocalFile() for url in source.urls() if url.isLocalFile()]:
            self.files_pasted.emit(list(map(Path, files)))
        # Office apps copy a picture of the text too, and browsers a picture's address.
        elif source.hasImage() and _is_no_prose(source.text()):
            self.picture_pasted.emit(source.imageData())
        elif len(source.text()) > self.paste_limit:
            self.paste_refused.emit()
        elif len(source.text()) >= self.long_paste_from:
            self.long_paste.emit(source.text())
        else:
            super().insertFromMimeData(source)


def _is_no_prose(text: str) -> bool:
    return not text.strip() or text.startswith(("http://", "https://", "data:image/", "blob:"))
