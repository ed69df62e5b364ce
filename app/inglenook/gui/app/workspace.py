"""Fills the shell: chats on the left, the open page in the middle, settings on the right."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from inglenook.chat.services import Services
from inglenook.core.errors import UnexpectedError, UserError
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.gui.app.bugs import BugWatch
from inglenook.gui.app.closing import Closing, bring_to_front
from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.gui.app.shell import Shell
from inglenook.gui.app.transfers import Transfers
from inglenook.gui.app.update_news import UpdateNews
from inglenook.gui.chat.page import ChatPage
from inglenook.gui.chat.undo_bar import UndoBar
from inglenook.gui.models.news import ModelNews
from inglenook.gui.models.picker import ModelPicker
from inglenook.gui.projects.actions import ProjectActions
from inglenook.gui.settings.rules import RuleChips
from inglenook.gui.sidebar.sidebar import Sidebar
from inglenook.gui.sidebar.trash_note import TrashNote
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.idle_work import IdleWork
from inglenook.gui.tools.controls import ToolControls
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import IconButton, set_window_title
from inglenook.gui.widgets.file_dialogs import ask_for_files, last_folders
from inglenook.gui.widgets.layouts import column, row
from inglenook.storage.preferences import Preferences
from inglenook.storage.records import Chat

if TYPE_CHECKING:
    from inglenook.core.messages import Attachment
    from inglenook.gui.app.palette import Palette, Scope
    from inglenook.gui.models.page import ModelsPage
    from inglenook.gui.quick.window import QuickWindow
    from inglenook.gui.settings.panel import SettingsPanel


class Workspace(QObject):
    started = Signal()  # Every panel is filled.
    closed = Signal()

    def __init__(
        self, shell: Shell, preferences: Preferences, file: Path | None, bugs: BugWatch
    ) -> None:
        super().__init__(shell)
        self._bugs = bugs
        self._is_closed = False
        self._warned = ""
        self._pages = shell.middle.pages
        self._models_page: ModelsPage | None = None
        self.settings: SettingsPanel | None = None
        self.palette: Palette | None = None
        self.quick: QuickWindow | None = None
        self.shell = shell
        self.panels = shell.panels
        self.state = state = AppState(Services(preferences), self)
        state.commands.give_keys_to(shell)
        state.models.start(file)
        last_folders.known = preferences.get("last_folders", dict[str, str]())
        last_folders.is_paused = lambda: state.chat.temporary
        last_folders.store = partial(state.remember, "last_folders")
        self.projects = ProjectActions(state, shell, self._show_page, self.show_chat)
        self.sidebar = Sidebar(state, self.projects)
        self.trash_note = TrashNote(state, self.sidebar.filing)
        self.banner = Banner()
        self.undo_bar = UndoBar(state.undo)
        self.news = ModelNews(state, self.banner, self.on_models_page, self.show_models)
        self.update_news = UpdateNews(state, self.banner)
        self.picker = ModelPicker(
            state, self.ask_for_model_file, self.show_models, self.news.open_load_settings
        )
        self.transfers = Transfers(state, self.banner)
        self.chat_page = ChatPage(state, shell.composer)
        self.rule_chips = RuleChips(state, self.show_setting, shell.composer.field)
        self._banners = column(margins=(18, 0, 18, 0))
        manage = partial(self.show_preferences, "tools")
        self.tools = ToolControls(state, shell, self._banners, self.show_chat, manage)
        self.idle_work = IdleWork(state, shell.composer.field)
        self.tuning = Banner(closable=False, look="card")
        self._lay_out()
        self.closing = Closing(shell, state, self._running_work, self.handle_launch)
        self._connect()
        state.threads.call(
            lambda: state.services.preferences.get("last_chat", ""), self._open_first_page
        )

    @property
    def models_page(self) -> "ModelsPage":
        if not self._models_page:
            from inglenook.gui.models.page import ModelsPage

            self._models_page = ModelsPage(self.state, self.ask_for_model_file)
            self._models_page.chosen.connect(self.show_chat)
            self._pages.addWidget(self._models_page)
        return self._models_page

    def show_chat(self) -> None:
        self._show_page(self.chat_page)
        self.shell.composer.setFocus()

    def show_models(self) -> None:
        self._show_page(self.models_page)
        self.models_page.enter()

    def new_chat(self) -> None:
        # Otherwise the list would hide the chat that is about to begin.
        self.sidebar.search.clear()
        self.state.chat.open(None)
        self.projects.leave()
        self.show_chat()

    def start_search(self) -> None:
        self.panels.show("chats")
        self.sidebar.search.setFocus()
        self.sidebar.search.selectAll()

    def toggle_trash(self) -> None:
        self.panels.show("chats")
        self.sidebar.search.clear()
        self.sidebar.trash.click()
        self.sidebar.list.setFocus()

    def toggle_settings(self) -> None:
        self.show_chat()
        self.panels.toggle("settings")
        self._fill_settings()
        if self.settings and self.panels.is_shown("settings"):
            self.settings.editors["system"].control.setFocus()

    def show_setting(self, key: str) -> None:
        self.panels.show("settings")
        self._fill_settings()
        if self.settings:
            self.settings.reveal(key)

    def show_palette(self, scope: "Scope" = "all") -> None:
        if not self.palette:
            from inglenook.gui.app.palette import Palette

            self.palette = Palette(self.state, self.shell, self._open_chat, self.show_chat)
        self.palette.open(scope)

    def show_preferences(self, page: str = "general") -> None:
        from inglenook.gui.preferences.dialog import PreferencesDialog

        PreferencesDialog(self.state, self.shell, self.closing.restart, page).open()

    def ask_for_model_file(self) -> None:
        kinds = self.tr("Models (*.gguf *.GGUF *.bin);;All files (*)")
        ask_for_files(self.shell, self.tr("Open a model"), kinds, self.open_files)

    def open_files(self, paths: list[Path]) -> None:
        exports = [path for path in paths if path.suffix.lower() in (".json", ".jsonl", ".zip")]
        if exports:
            self.transfers.import_files(exports)
        for path in paths:
            if path not in exports:
                self.banner.hide()
                self.state.models.open_file(path)

    def handle_launch(self, request: LaunchRequest) -> None:
        if not request.quick:
            bring_to_front(self.shell)
            self.closing.update_tray()
            self.open_files([request.file] if request.file else [])
            return
        if not self.quick:
            from inglenook.gui.quick.window import QuickWindow

            self.quick = QuickWindow(self.state)
            self.quick.handed_over.connect(self._continue_quick_chat)
            self.quick.closed.connect(self.closing.quit_if_unseen)
        self.quick.open(clipboard=request.clipboard)

    def on_closing(self, event: QCloseEvent) -> None:
        if self._is_closed:
            return
        layout = self.shell.saved_layout()
        if not self.closing.may_close(by_its_button=event.spontaneous()):
            event.ignore()
            return
        self._is_closed = True
        self.state.remember("window", layout)
        self.chat_page.shut_down()
        if self.quick:
            self.quick.shut_down()
        self.closed.emit()

    def _continue_quick_chat(
        self, chat_id: str | None, text: str, files: "list[Attachment]"
    ) -> None:
        self.handle_launch(LaunchRequest())
        self.state.chat.open(chat_id)
        self.chat_page.drafts.give_back(chat_id, text)
        self.state.attachments.add(files, chat_id)
        if self.state.models.current:
            self.show_chat()
        else:
            self.show_models()

    def _take_dropped(self, paths: list[Path], onto_composer: bool) -> None:
        """Beside the composer, JSON means exported chats, and a folder a model or a project."""
        is_for_reading = onto_composer or self.projects.shown
        ours = (
            ".gguf",
            ".bin",
            ".safetensors",
            ".zip",
            *[".json", ".jsonl"] * (not is_for_reading),
        )

        def is_ours(path: Path) -> bool:
            if not path.is_dir():
                return path.suffix.lower() in ours
            weights = ("*.safetensors", "*.gguf", "model.bin", "pytorch_model*.bin")
            return not onto_composer and any(any(path.glob(pattern)) for pattern in weights)

        documents = [path for path in paths if not is_ours(path)]
        self.open_files([path for path in paths if path not in documents])
        if documents and not onto_composer and self.projects.take_dropped(documents):
            return
        if (
            documents
            and not onto_composer
            and (editor := self.chat_page.commands.question_editor())
        ):
            editor.attach(documents)
        elif documents:
            self.show_chat()
            self.chat_page.chips.attach(documents)

    def _lay_out(self) -> None:
        left = IconButton(
            "sidebar", self.tr("Show or hide the chat list"), lambda: self.panels.toggle("chats")
        )
        right = IconButton("sliders", self.tr("Show or hide the settings"), self.toggle_settings)
        top = row(left, self.picker, right, gap=4, margins=(10, 10, 10, 4))
        middle = self.shell.middle
        middle.top.addLayout(top)
        middle.top.addLayout(self._banners)
        for banner in (self.banner, self.undo_bar, self.transfers, self.tuning):
            self._banners.addWidget(banner)
        middle.bottom.insertWidget(0, self.chat_page.refusal)
        middle.bottom.insertWidget(0, self.chat_page.notes)
        middle.bottom.insertWidget(0, self.trash_note)
        self.shell.composer.above_field.insertWidget(0, self.rule_chips)
        self._pages.addWidget(self.chat_page)
        column(self.sidebar, on=self.shell.left)

    def _connect(self) -> None:
        state, sidebar, shell = self.state, self.sidebar, self.shell
        shell.resized.connect(self._fill_settings)
        shell.activated.connect(self._refresh_lists)
        shell.files_dropped.connect(self._take_dropped)
        shell.closing.connect(self.on_closing)
        self.chat_page.welcome.more_wanted.connect(partial(self.show_palette, "presets"))
        state.chat_preset.model_missing.connect(self._tell_of_missing_model)
        sidebar.new_chat.clicked.connect(self.new_chat)
        sidebar.models.clicked.connect(self.show_models)
        sidebar.chat_chosen.connect(self._open_chat)
        sidebar.filing.export_wanted.connect(self.transfers.ask_to_export)
        self.idle_work.tuning_advanced.connect(self._show_tuning)
        state.threads.failed.connect(self._show_error)
        state.threads.saved.connect(lambda phrase: self.banner.tell(say(phrase), done=True))
        state.threads.failed.connect(state.maintenance.look_for_warnings)
        state.maintenance.warned.connect(self._show_warnings)
        state.models.opened.connect(self.show_chat)
        self.chat_page.wanted.connect(self.show_chat)
        self.chat_page.chips.project_wanted.connect(self.projects.take_dropped)
        state.edits.reopened.connect(self._show_chat_page)
        state.chat_actions.needs_model.connect(self.show_models)
        state.chat.changed.connect(self._show_title)
        state.chat.switched.connect(self._remember_chat)
        state.answers.began.connect(self._remember_chat)

    def _open_first_page(self, last_chat: str) -> None:
        state = self.state

        def finish() -> None:
            if self._pages.currentIndex() == 0:
                self._show_page(self.chat_page)
            state.chat_model.active = True
            state.maintenance.look_for_warnings()
            self.started.emit()

        untouched = (
            not state.chat_actions.busy and not self.shell.composer.field.document().isModified()
        )
        if last_chat and untouched and not state.chat.id:
            state.chat.open(last_chat)
        elif not state.models.current:
            self.show_models()
        state.threads.after_calls(finish)

    def _refresh_lists(self) -> None:
        """The command line may have added chats or models."""
        self.sidebar.refresh()
        self.state.maintenance.look_for_warnings()
        if self.state.installed_models.known:
            self.state.installed_models.refresh()

    def on_models_page(self) -> bool:
        return self._pages.currentWidget() is self._models_page

    def _fill_settings(self) -> None:
        if not self.settings and self.panels.is_shown("settings"):
            from inglenook.gui.settings.panel import SettingsPanel
            from inglenook.gui.settings.preset_button import PresetButton

            find, manage = (
                partial(self.show_palette, "presets"),
                partial(self.show_preferences, "presets"),
            )
            presets = PresetButton(self.state, find, manage)
            self.settings = SettingsPanel(self.state, self.news.open_load_settings, presets)
            column(self.settings, on=self.shell.right)

    def _show_chat_page(self) -> None:
        self._show_page(self.chat_page)

    def _show_page(self, page: QWidget) -> None:
        self.shell.middle.show_page(page, with_composer=page is self.chat_page)
        if page is not self.chat_page:
            self.chat_page.refusal.hide()
        self.chat_page.notes.set_on_chat_page(page is self.chat_page)
        self.trash_note.set_on_chat_page(page is self.chat_page)
        self.tools.set_on_chat_page(page is self.chat_page)
        self.panels.suppress("settings", page is not self.chat_page)
        self._fill_settings()

    def _open_chat(self, chat: Chat, message_id: int | None, query: str) -> None:
        self.show_chat()
        if message_id:
            self.state.chat.open_at(
                chat.id, message_id, lambda: self.chat_page.transcript.go_to(message_id, query)
            )
        else:
            self.state.chat.open(chat.id)

    def _remember_chat(self) -> None:
        chat = self.state.chat
        self.state.remember("last_chat", "" if chat.temporary else chat.id or "")

    def _running_work(self) -> list[str]:
        answering = self.tr("Writing an answer in “{title}”")
        work = [answering.format(title=a.turn.chat.title) for a in self.state.answers.live.values()]
        for task in self.state.downloads.running:
            text = (
                self.tr("Downloading: {name}") if task.reference else self.tr("Working on: {name}")
            )
            work.append(text.format(name=task.name))
        if self.state.serving.address and not work and self.state.serving.counts[0]:
            work.append(self.tr("Answering another app"))
        if self.transfers.running:
            work.append(self.transfers.running)
        return work

    def _show_title(self) -> None:
        chat = self.state.chat.chat
        set_window_title(self.shell, f"{chat.title} – Inglenook" if chat else "Inglenook")

    def _show_tuning(self, progress: Progress | None) -> None:
        if not progress:
            self.tuning.hide()
            return
        if self.tuning.isHidden():
            text = self.tr("Tuning this model to your computer, once. You can type at any time.")
            self.tuning.tell(text, (self.tr("Not now"), self.idle_work.stop_tuning))
        self.tuning.progress.show_fraction(progress.fraction)

    def _tell_of_missing_model(self, name: str) -> None:
        text = self.tr(
            "This preset is meant for {name}, which isn't here. The model stays as it was."
        )
        self.banner.tell(text.format(name=name[:80]), (self.tr("Models"), self.show_models))

    def _show_warnings(self, warnings: list[Phrase]) -> None:
        unread = [self._warned] if self.banner.is_telling(self._warned) else []
        self._warned = "\n".join([*unread, *map(say, warnings)])
        self.banner.tell(self._warned)
        self.sidebar.refresh()
        self.state.chat.reload()

    def _show_error(self, error: UserError) -> None:
        if isinstance(error, UnexpectedError):
            self._bugs.show(error)
        else:
            self.banner.tell_error(error)
