"""Says before sending that the model can't see the attached pictures, and offers one that can."""

from functools import partial

from PySide6.QtCore import QLocale

from inglenook.core.messages import Attachment, Image
from inglenook.core.phrases import byte_size
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.banner import Banner, Offer
from inglenook.library.local_model import LocalModel


class SightNote(Banner):
    def __init__(self, state: AppState) -> None:
        super().__init__(closable=False)
        self._state = state
        self._would_be_refused = False
        self._downloading = False
        for signal in (
            state.attachments.changed,
            state.models.changed,
            state.installed_models.listed,
            state.downloads.changed,
        ):
            signal.connect(self._update)
        state.downloads.installed.connect(self._on_installed)

    def holds_back(self) -> bool:
        """Whether the message can't go as it is. The note then stands out."""
        self._update(problem=True)
        return self._would_be_refused

    def _update(self, *, problem: bool = False) -> None:
        files, model = self._state.attachments.files, self._state.models.current
        self._would_be_refused = False
        if not model or model.sees or not any(isinstance(file, Image) for file in files):
            self.hide()
            return
        from inglenook.documents.omissions import page_ranges
        from inglenook.documents.scans import scanned_pages, without_scans

        scans = self.tr("These pages of {name} are scans, and gave no text: {pages}.")
        lines = [self.tr("{model} can't see pictures.").format(model=model.label)]
        for file in files:
            if isinstance(file, Attachment) and (pages := scanned_pages(file)):
                lines.append(scans.format(name=file.name, pages=page_ranges(pages)))
        self._would_be_refused = any(isinstance(file, Image) for file in without_scans(files))
        problem = problem and self._would_be_refused
        text, offer = " ".join(lines[:4]), self._offer(model)
        is_shown = self.is_telling(text) and self.button.accessibleName() == (offer or [""])[0]
        if problem or not is_shown:
            self.tell(text, offer, problem=problem)

    def _offer(self, model: LocalModel) -> Offer | None:
        from inglenook.library.vision_models import seeing_alternative

        state = self._state
        other = seeing_alternative(state.installed_models.usable, QLocale().name()[:2], model)
        if isinstance(other, LocalModel):
            return self.tr("Use {name}").format(name=other.label), partial(state.models.use, other)
        if not other:
            return None
        if state.downloads.task_for(other.reference) in state.downloads.running:
            return self.tr("Downloading {name}…").format(name=other.name), self.show

        def download() -> None:
            state.downloads.download(other.name, other.reference)
            self._downloading = True
            self._update()

        text = self.tr("Download {name} ({size})")
        return text.format(name=other.name, size=byte_size(other.download_bytes)), download

    def _on_installed(self, model: LocalModel) -> None:
        if self._downloading and model.sees:
            self._downloading = False
            if not self.isHidden():
                self._state.models.use(model)
