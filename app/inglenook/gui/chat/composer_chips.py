"""The files in the composer: how they get there, and what can be chosen for each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QMenu

from inglenook.core.errors import EncodingError, UserError
from inglenook.core.messages import DETAILS, PAGE_BREAK, Attachment, File, Image
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import Detail
from inglenook.gui.chat.attachment_chips import Chip, FileChips, show_text
from inglenook.gui.chat.composer import Composer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner, Offer
from inglenook.gui.widgets.basics import Button, add_action, literal
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.file_dialogs import ask_for_files, ask_for_folder
from inglenook.gui.widgets.pages import tab_before

_MOST_UNFOLDED, _REFUSALS_SHOWN = 100_000, 3
_ENCODINGS = (
    *("UTF-8", "GB18030", "Big5", "Shift_JIS", "EUC-KR"),
    *("Windows-1252", "Windows-1250", "Windows-1251", "UTF-16"),
)
_DETAILS: dict[Detail, Phrase] = {
    "low": Phrase("settings", "Low detail"),
    "medium": Phrase("settings", "Medium detail"),
    "high": Phrase("settings", "High detail"),
}


class ComposerChips(FileChips):
    project_wanted = Signal(object)  # Folders that were too large to attach.

    def __init__(self, state: AppState, composer: Composer, refusal: Banner) -> None:
        super().__init__(state, self._discard)
        self._composer, self._refusal = composer, refusal
        self._attachments = attachments = state.attachments
        self._refused: list[Phrase] = []
        self._reading: Chip | None = None
        self._when_read: Callable[[], object] | None = None
        self._detail_buttons: dict[Image, Button] = {}
        self.setContentsMargins(0, 0, 0, 4)
        self.hide()
        composer.above_field.addWidget(self)
        composer.attach.clicked.connect(self.ask_for_files)
        composer.field.long_paste.connect(attachments.add_pasted)
        composer.field.picture_pasted.connect(attachments.read_picture)
        attachments.changed.connect(self._show)
        attachments.advanced.connect(self._show_reading)
        attachments.tokens.changed.connect(self.show_sizes)
        attachments.refused.connect(self._explain)
        attachments.listed.connect(self._tell_of_folder)
        state.chat.switched.connect(partial(self.when_read, None))

    def ask_for_files(self) -> None:
        ask_for_files(
            self._composer, self.tr("Attach files"), self.tr("All files (*)"), self.attach
        )

    def ask_for_folder(self) -> None:
        ask_for_folder(self._composer, self.tr("Attach a folder"), lambda path: self.attach([path]))

    def attach(self, paths: Sequence[Path]) -> None:
        self._refusal.hide()
        self._attachments.read(paths)

    def when_read(self, act: Callable[[], object] | None) -> None:
        """Once every file has been read, unless one is refused or the user stops that."""
        self._when_read = act

    def size_of(self, file: File) -> str:
        if count := self._attachments.tokens.exact(file):
            return self.tr("{count:,} tokens").format(count=count)
        return super().size_of(file)

    def show_sizes(self) -> None:
        super().show_sizes()
        self._detail_buttons = {f: b for f, b in self._detail_buttons.items() if f in self._chips}
        for picture, button in self._detail_buttons.items():
            detail = say(_DETAILS[self._attachments.tokens.detail_of(picture)])
            button.setAccessibleDescription(detail)
            button.setText(button.text() or literal(detail))  # Until its cost is known.

    def new_chip(self, file: File) -> Chip:
        chip = super().new_chip(file)
        if isinstance(file, Image):
            name = self.tr("Detail of {name}").format(name=file.name)
            self._detail_buttons[file] = chip.offer_choice(name, "", partial(self._details, file))
        elif file.encoding:
            name = self.tr("Encoding of {name}").format(name=file.name)
            chip.offer_choice(name, file.encoding, partial(self._encodings, file))
        return chip

    def preview(self, file: File) -> None:
        if not isinstance(file, Attachment):
            super().preview(file)
            return

        def unfold() -> None:
            self._composer.field.insertPlainText(file.text.replace(PAGE_BREAK, "\n\n"))
            self._attachments.remove(file)
            self._composer.setFocus()

        offers: list[Offer] = []
        if listing := self._attachments.listings.get(file):
            offers.append((self.tr("Show the list"), partial(self._show_lines, listing)))
        if file.encoding:
            offers.append((self.tr("Choose the encoding…"), partial(self._ask_for_encoding, file)))
        if len(file.text) <= _MOST_UNFOLDED:
            offers.append((self.tr("Put it in the message"), unfold))
        show_text(self._composer, file, offers)

    def _show(self) -> None:
        attachments = self._attachments
        if not attachments.being_read:
            self._reading = None
        elif not self._reading:
            self._reading = Chip(self.tr("Reading…"), "", lambda: None, self._stop_reading)
        self.show_files(attachments.files, self._reading)
        tab_before(self._composer.field, self.buttons())
        self._composer.set_attached(bool(attachments.files))

    def _show_reading(self) -> None:
        paths, progress = self._attachments.being_read, self._attachments.progress
        if bool(paths) != bool(self._reading):
            self._show()
        if self._reading:
            left = self.tr("{count:,} to go").format(count=len(paths))
            alone = say(progress.label) if progress else paths[0].name[:30]
            self._reading.show_size(left if len(paths) > 1 else alone)
        else:
            act, self._when_read, self._refused = self._when_read, None, []
            if act:
                act()

    def _stop_reading(self) -> None:
        self.when_read(None)
        self._attachments.stop_reading()
        self._composer.setFocus()

    def _discard(self, files: Sequence[File]) -> None:
        from inglenook.documents.scans import scans_of

        chat, held = self._state.chat, self._attachments.files
        gone = [each for file in files for each in (file, *scans_of(file, held))]
        self._attachments.remove(*gone)
        self._composer.setFocus()
        if len(files) == 1:
            text = self.tr("“{name}” was removed.").format(name=files[0].name)
        else:
            text = self.tr("Files that were removed: {count:,}").format(count=len(files))
        chat.undo_here(text, lambda: self._attachments.add(gone, chat.id))

    def _details(self, picture: Image, menu: QMenu) -> None:
        attachments = self._attachments
        for detail in DETAILS:
            text = f"{say(_DETAILS[detail])}\t{self.size_of(replace(picture, detail=detail))}"
            add_action(
                menu,
                text.strip(),
                partial(self._set_detail, picture, detail),
                checked=detail == attachments.tokens.detail_of(picture),
            )

    def _set_detail(self, picture: Image, detail: Detail) -> None:
        self._attachments.set_detail(picture, detail)
        self._composer.setFocus()

    def _encodings(self, file: Attachment, menu: QMenu) -> None:
        for name in _ENCODINGS:
            add_action(
                menu,
                name,
                partial(self._attachments.read_as, file, name),
                checked=name.lower() == file.encoding.lower(),
            )
        add_action(menu, self.tr("Another…"), partial(self._ask_for_encoding, file))

    def _ask_for_encoding(self, source: Path | Attachment) -> None:
        def read() -> None:
            self._attachments.read_as(source, box.currentText().strip())

        box = QComboBox(editable=True)
        box.addItems(_ENCODINGS)
        box.setAccessibleName(self.tr("Encoding"))
        show_dialog(self._composer, self.tr("Encoding"), box, [(self.tr("Attach"), read)])

    def _explain(self, path: Path, error: UserError) -> None:
        """Of several files, each refusal joins those before it."""
        self.when_read(None)
        refused = self._refused = [*self._refused, error.phrase]
        offer: Offer | None = None
        if len(refused) > _REFUSALS_SHOWN:
            summary = Phrase("errors", "Files that couldn't be attached: {count:,}")
            refused = [summary.fill(count=len(refused))]
            offer = self.tr("Show the list"), partial(self._show_lines, [*refused, *self._refused])
        elif isinstance(error, EncodingError):
            offer = self.tr("Choose the encoding…"), partial(self._ask_for_encoding, path)
        elif not isinstance(error.__cause__, OSError) and path.is_dir():
            offer = self.tr("Make it a project"), partial(self._make_project, path)
        self._refusal.tell("\n".join(map(say, refused)), offer, problem=True)

    def _make_project(self, folder: Path) -> None:
        self._refusal.hide()
        self.project_wanted.emit([folder])

    def _tell_of_folder(self, listing: list[Phrase]) -> None:
        if not self._refused:
            offer = self.tr("Show the list"), partial(self._show_lines, listing)
            self._refusal.tell(say(listing[0]), offer, done=True)

    def _show_lines(self, lines: list[Phrase]) -> None:
        show_text(self._composer, Attachment(say(lines[0]), "\n".join(map(say, lines[1:]))))
