"""The Models page, which is also the first thing that a newcomer sees."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from inglenook.gui.models.discover import Discover
from inglenook.gui.models.installed import Installed
from inglenook.gui.models.queue import QueueView
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.basics import label
from inglenook.gui.widgets.layouts import STRETCH, column, discard
from inglenook.gui.widgets.pages import ColumnPage, tabs
from inglenook.library.hub.references import Reference
from inglenook.library.local_model import LocalModel


class ModelsPage(QWidget):
    chosen = Signal()

    def __init__(self, state: AppState, open_file: Callable[[], None]) -> None:
        super().__init__()
        self._state = state
        self._greeted = False
        self._title = label(look="title", wrap=True)
        self._lead = label(look="muted", wrap=True)
        self.discover = Discover(state)
        self.installed = Installed(state, open_file)
        titles = (self.tr("Get models"), self.tr("On this computer"))
        self.tabs = tabs(self.tr("Models"), titles, self._show_tab)
        self.home = ColumnPage()
        self.home.fill(
            column(self._title, self._lead),
            self.tabs,
            self.discover,
            self.installed,
            STRETCH,
            gap=14,
        )
        self.subpage: QWidget | None = None
        self._stack = QStackedLayout()
        self.queue = QueueView(state)
        column(self._stack, self.queue, on=self, gap=0, grow=0)
        self._stack.addWidget(self.home)
        self._show_tab(0)
        self.discover.opened.connect(self.show_repository)
        self.discover.recommended.connect(self._focus_recommendation)
        self.installed.list.used.connect(self._use)
        self.installed.list.opened.connect(self.show_details)
        self.installed.list.moved_to.connect(self._keep_in_view)
        self.queue.others_wanted.connect(self._show_others)
        state.installed_models.listed.connect(self._show_heading)
        state.installed_models.wants_details = True
        self._show_heading()

    def enter(self) -> None:
        self._state.installed_models.refresh()
        self._state.installed_models.measure_computer()
        self.go_back()

    def show_details(self, model: LocalModel) -> None:
        # The subpages take long to import, and this page is the first that a newcomer waits for.
        from inglenook.gui.models.details import DetailsView

        view = DetailsView(self._state, model, self.go_back)
        view.used.connect(self._use)
        self._show_subpage(view)

    def show_repository(self, reference: Reference) -> None:
        from inglenook.gui.models.repository import RepositoryView

        self._show_subpage(RepositoryView(self._state, reference, self.go_back))

    def go_back(self) -> None:
        self._show_subpage(None)
        (self.installed if self.tabs.currentIndex() else self.discover).focus_first()

    def _show_subpage(self, page: QWidget | None) -> None:
        if self.subpage:
            self.subpage.close()
            self._stack.removeWidget(self.subpage)
            discard(self.subpage)
        self.subpage = page
        if page:
            self._stack.setCurrentIndex(self._stack.addWidget(page))
            page.setFocus()

    def _show_tab(self, index: int) -> None:
        leaving, focus = self.discover if index else self.installed, self.focusWidget()
        if focus and focus.hasFocus() and leaving.isAncestorOf(focus):
            self.tabs.setFocus()  # Or it would fall to whatever comes next.
        self.discover.setVisible(index == 0)
        self.installed.setVisible(index == 1)

    def _show_heading(self) -> None:
        installed_models = self._state.installed_models
        count = f"  {len(installed_models.all)}" if installed_models.all else ""
        self.tabs.setTabText(1, self.tr("On this computer") + count)
        if self._state.models.current or any(model.owned for model in installed_models.all):
            self._title.setText(self.tr("Models"))
            self._lead.setText(self.tr("Larger models know more; smaller ones answer sooner."))
        else:
            self._title.setText(self.tr("Welcome to Inglenook"))
            self._lead.setText(
                self.tr("These models are on this computer already. Choose one, or get another.")
                if installed_models.usable
                else self.tr(
                    "A private AI on your own computer. Download a model once; after that, "
                    "you need no connection and nothing you say leaves this machine."
                )
            )
        if installed_models.known and not self._greeted:
            self._greeted = True
            self.tabs.setCurrentIndex(int(bool(installed_models.all)))
            if installed_models.all and self.isVisible() and not self.subpage:
                self.installed.focus_first()

    def _focus_recommendation(self) -> None:
        search = self.discover.search.field
        if search.hasFocus() and not search.text():
            self.discover.focus_first()

    def _keep_in_view(self, y: int) -> None:
        view = self.installed.list
        if content := self.home.widget():
            self.home.ensureVisible(0, view.mapTo(content, view.rect().topLeft()).y() + y, 0, 60)

    def _show_others(self) -> None:
        self.tabs.setCurrentIndex(0)
        self.go_back()
        self.home.verticalScrollBar().setValue(0)

    def _use(self, model: LocalModel) -> None:
        self._state.models.use(model)
        self.chosen.emit()
