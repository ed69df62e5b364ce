"""The choice of a project's embedding model, which is downloaded with one click if need be."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QComboBox, QWidget

from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, ProgressLine, label
from inglenook.gui.widgets.layouts import column, row
from inglenook.gui.widgets.pages import Elided, choice_box
from inglenook.library.catalog import embedder_entry
from inglenook.library.local_model import LocalModel
from inglenook.storage.records import Project


def show_models(box: QComboBox, names: Mapping[str, str], chosen: str) -> None:
    """`names` are by id. A chosen model that isn't installed is shown by its id."""
    items = list({**names, chosen: names.get(chosen, chosen)}.items())
    if items != [(box.itemData(at), box.itemText(at)) for at in range(box.count())]:
        box.clear()
        for model_id, name in items:
            box.addItem(name, model_id)
    box.setCurrentIndex(box.findData(chosen))


class MeaningRow(QWidget):
    def __init__(self, state: AppState, project: Callable[[], Project]) -> None:
        super().__init__()
        self._state, self._project = state, project
        self._embedders: list[LocalModel] = []
        self._waiting: set[str] = set()  # The ids of the projects that the download is for.
        name = self.tr("Search by meaning")
        self._note = label(look="small", wrap=True)
        self.box = choice_box(name)
        self.box.activated.connect(self._choose)
        self._get = Button("", self._turn_on)
        self._progress = ProgressLine(self.tr("Progress"))
        line = row(column(Elided(name), self._note, gap=1), self._get, self.box, gap=16, grow=0)
        column(line, self._progress, on=self, gap=6)
        state.downloads.changed.connect(self._show_if_seen)
        state.downloads.advanced.connect(self._show_if_seen)
        state.downloads.installed.connect(self._on_installed)
        state.installed_models.listed.connect(self.list_embedders)

    def list_embedders(self) -> None:
        def show(models: list[LocalModel]) -> None:
            self._embedders = models
            self._show_if_seen()

        services = self._state.services
        self._state.threads.start(lambda *_: services.retrieval.embedders(), on_result=show)

    def show_project(self) -> None:
        chosen, entry = self._project().embedder, embedder_entry()
        names = {m.id: entry.name if entry.is_installed_as(m) else m.name for m in self._embedders}
        show_models(self.box, {"": self.tr("Off"), **names}, chosen)
        self.box.setVisible(bool(chosen))
        task = None if chosen else self._state.downloads.task_for(entry.reference)
        is_coming = bool(task and task.state in ("running", "waiting"))
        get = self.tr("Download ({size:,} MB)").format(size=round(entry.download_bytes / 1e6))
        self._get.show_as(self.tr("Turn on") if self._embedders else get)
        self._get.setVisible(not chosen)
        self._get.setEnabled(not is_coming)
        note = self.tr("Also finds passages that use other words, or another language.")
        told = task and (task.error.phrase if task.error else task.progress and task.progress.label)
        self._note.setText(say(told) if told else note)
        self._progress.show_fraction(task.fraction if task else None)
        self._progress.setVisible(is_coming)

    def _show_if_seen(self) -> None:
        if self.isVisible():
            self.show_project()

    def _choose(self) -> None:
        self._state.projects.change(self._project(), embedder=self.box.currentData())

    def _turn_on(self) -> None:
        if self._embedders:
            self._state.projects.change(self._project(), embedder=self._embedders[0].id)
        else:
            self._waiting.add(self._project().id)
            self._state.downloads.download(embedder_entry().name, embedder_entry().reference)

    def _on_installed(self, model: LocalModel) -> None:
        while model.facts.embeds and self._waiting:
            if project := self._state.projects.with_id(self._waiting.pop()):
                self._state.projects.change(project, embedder=model.id)
