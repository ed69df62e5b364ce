"""The commands of the window as a whole, and the main menu."""

import sys
from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractSlider

from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.gui.app.workspace import Workspace
from inglenook.gui.state.commands import Section
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import add_action, popup_menu


class Commands(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._window = workspace.shell
        self._state = workspace.state
        self._window.addAction(workspace.undo_bar.action)
        commands = self._state.commands
        others, commands.all = commands.all, []  # The commonest come first in each section.
        self._add_for_chats()
        self._add_for_moving()
        self._add_for_files_and_models()
        self._add_for_the_app()
        commands.all += others
        workspace.sidebar.menu.clicked.connect(self.show_menu)
        if sys.platform == "darwin":
            from inglenook.gui.app.menu_bar import MenuBar

            MenuBar(self._window, commands)

    def show_menu(self) -> None:
        window, commands = self._window, self._state.commands
        menu = popup_menu(window)
        self._workspace.undo_bar.add_to(menu)
        for section in Section:
            if section is Section.APP:
                menu.addSeparator()
            inner = menu if section is Section.APP else menu.addMenu(say(section.value))
            for command in commands.of(section):
                if command.act:
                    action = add_action(
                        inner, command.text, command.run, enabled=command.is_possible()
                    )
                    action.setShortcut(command.action.shortcut())
        corner = window.mapToGlobal(window.rect().bottomLeft())
        menu.popup(corner + QPoint(10, -menu.sizeHint().height() - 48))

    def _add_for_chats(self) -> None:
        workspace, page = self._workspace, self._workspace.chat_page
        add = partial(self._state.commands.add, Section.CHAT)
        add(self.tr("New chat"), "Ctrl+N", workspace.new_chat)
        quick = partial(workspace.handle_launch, LaunchRequest(quick=True))
        add(self.tr("Quick question"), "Ctrl+Shift+Space", quick)
        add(self.tr("Choose a preset…"), "Ctrl+P", partial(workspace.show_palette, "presets"))
        add(self.tr("Save these settings as a preset…"), "Shift+F2", self._save_preset)
        add(self.tr("Add a steering rule…"), "Ctrl+Shift+G", self._add_rule)
        reset = partial(self._state.chat_preset.choose, None)
        add(self.tr("Reset the chat's settings"), "Ctrl+Shift+Del", reset)
        add = partial(self._state.commands.add, Section.MESSAGE)
        add(self.tr("Stop"), "Esc", self._stop)
        add(self.tr("Answer again"), "Ctrl+R", self._answer_again)
        add(self.tr("Edit the last question"), "Ctrl+Up", page.edit_last_question)
        add(self.tr("Look inside the last answer"), "Ctrl+Shift+I", self._inspect)

    def _add_for_moving(self) -> None:
        workspace, page = self._workspace, self._workspace.chat_page
        pages = QAbstractSlider.SliderAction
        add = partial(self._state.commands.add, Section.GO)
        add(self.tr("Command palette"), "Ctrl+K; Ctrl+Shift+P", workspace.show_palette)
        # Chinese input methods keep the first key, so that translation shows the second.
        add(self.tr("Search chats"), self.tr("Ctrl+Shift+F; Ctrl+H"), workspace.start_search)
        add(self.tr("Show or hide the trash"), "Ctrl+Shift+T", workspace.toggle_trash)
        add(self.tr("Go to the message box"), "Ctrl+L", workspace.show_chat)
        add(self.tr("Previous chat"), "Ctrl+PgUp", lambda: workspace.sidebar.step(-1))
        add(self.tr("Next chat"), "Ctrl+PgDown", lambda: workspace.sidebar.step(1))
        add(self.tr("Previous message"), "Alt+Up", lambda: page.transcript.step_focus(-1))
        add(self.tr("Next message"), "Alt+Down", lambda: page.transcript.step_focus(1))
        add(self.tr("Scroll up"), "Alt+PgUp", partial(self._scroll, pages.SliderPageStepSub))
        add(self.tr("Scroll down"), "Alt+PgDown", partial(self._scroll, pages.SliderPageStepAdd))

    def _add_for_files_and_models(self) -> None:
        workspace, state, transfers = self._workspace, self._state, self._workspace.transfers

        def has_model() -> bool:
            return state.models.current is not None

        add = partial(state.commands.add, Section.FILE)
        add(self.tr("Import chats…"), "Ctrl+I", transfers.ask_to_import)

        def is_stored() -> bool:
            return bool(state.chat.chat) and not state.chat.temporary

        add(self.tr("Export this chat…"), "Ctrl+E", self._export_chat, is_stored)
        manuscript = partial(self._export_chat, answers_only=True)
        add(self.tr("Export as a manuscript…"), "Ctrl+Shift+H", manuscript, is_stored)
        add(self.tr("Export all chats…"), "Ctrl+Shift+E", lambda: transfers.ask_to_export([]))
        presets = partial(workspace.show_preferences, "presets")
        add(self.tr("Manage, import and export presets…"), "Ctrl+Shift+F2", presets)
        add = partial(state.commands.add, Section.MODEL)
        add(self.tr("Choose a model…"), "Ctrl+Shift+K", partial(workspace.show_palette, "models"))
        add(self.tr("Models"), "Ctrl+Shift+M", workspace.show_models)
        add(self.tr("Open a model file…"), "Ctrl+O", workspace.ask_for_model_file)
        add(self.tr("GPU and memory…"), "Ctrl+G", workspace.news.open_load_settings, has_model)
        add(self.tr("Models on other servers…"), "F12", self._show_servers)
        add(self.tr("Eject the model"), "Ctrl+F12", self._eject, lambda: state.models.loaded)
        add = partial(state.commands.add, Section.TOOLS)
        add(self.tr("Server for other apps…"), "Ctrl+Shift+S", self._show_server)
        add(self.tr("Complete raw text…"), "Ctrl+Shift+X", self._complete_raw, has_model)
        add(self.tr("Answer a batch…"), "Ctrl+Shift+A", self._answer_batch, has_model)

    def _add_for_the_app(self) -> None:
        workspace = self._workspace
        add = partial(self._state.commands.add, Section.VIEW)
        chats = partial(workspace.panels.toggle, "chats")
        add(self.tr("Show or hide the chat list"), "Ctrl+B", chats)
        keys = self.tr("Ctrl+Shift+B; Shift+F7")  # Microsoft Pinyin keeps the first.
        add(self.tr("Show or hide the settings"), keys, workspace.toggle_settings)
        add(self.tr("Larger text"), "Ctrl++; Ctrl+=", lambda: self._zoom(10))
        add(self.tr("Smaller text"), "Ctrl+-", lambda: self._zoom(-10))
        add(self.tr("Normal text size"), "Ctrl+0", lambda: self._zoom(0))
        add(self.tr("Switch between light and dark"), "Ctrl+Shift+L", self._switch_theme)
        add(self.tr("Menu"), "F10", self.show_menu)
        add = partial(self._state.commands.add, Section.HELP)
        add(self.tr("Manual"), "Shift+F1", self._show_manual)
        add(self.tr("Keyboard shortcuts"), "F1; Ctrl+/", self._show_shortcuts)
        add(self.tr("Copy diagnostics"), "Ctrl+Shift+F12", self._copy_diagnostics)
        add(self.tr("Check for updates"), "Shift+F11", self._state.updates.check)
        about = add(self.tr("About Inglenook"), "Shift+F12", self._show_about)
        add = partial(self._state.commands.add, Section.APP)
        preferences = add(self.tr("Preferences…"), "Ctrl+,", workspace.show_preferences)
        leave = add(self.tr("Quit"), "Ctrl+Q", workspace.shell.close)
        about.action.setMenuRole(QAction.MenuRole.AboutRole)
        preferences.action.setMenuRole(QAction.MenuRole.PreferencesRole)
        leave.action.setMenuRole(QAction.MenuRole.QuitRole)

    def _stop(self) -> None:
        workspace = self._workspace
        if workspace.sidebar.search.hasFocus():
            workspace.sidebar.search.clear()
            workspace.show_chat()
        elif not workspace.on_models_page():
            self._state.chat_actions.stop()
        elif workspace.models_page.subpage or not self._state.models.current:
            workspace.models_page.go_back()
        else:
            workspace.show_chat()

    def _scroll(self, step: QAbstractSlider.SliderAction) -> None:
        self._workspace.chat_page.transcript.bar.triggerAction(step)

    def _answer_again(self) -> None:
        for last in self._state.chat.messages[-1:]:
            if last.role == "assistant" and last.parent_id:
                self._state.chat_actions.regenerate(last)

    def _export_chat(self, *, answers_only: bool = False) -> None:
        if chat := self._state.chat.chat:
            self._state.chat.adopt_preview()  # An export holds the current version.
            self._workspace.transfers.ask_to_export([chat], answers_only=answers_only)

    def _show_server(self) -> None:
        from inglenook.gui.serving.dialog import ServingDialog

        ServingDialog(self._state, self._window).open()

    def _inspect(self) -> None:
        if not self._state.chat_actions.busy:
            for answer in [m for m in self._state.chat.messages if m.role == "assistant"][-1:]:
                self._workspace.chat_page.transcript.more.inspect(answer)

    def _complete_raw(self) -> None:
        from inglenook.gui.dialogs.raw_text import RawTextDialog

        if model := self._state.models.current:
            RawTextDialog(self._state, self._window, model).open()

    def _answer_batch(self) -> None:
        from inglenook.gui.dialogs.batch import BatchDialog

        if model := self._state.models.current:
            BatchDialog(self._state, self._workspace.transfers, model).open()

    def _show_about(self) -> None:
        from inglenook.gui.dialogs.help import AboutDialog

        AboutDialog(self._state, self._window).open()

    def _copy_diagnostics(self) -> None:
        from inglenook.gui.dialogs.help import Diagnostics

        Diagnostics(self).copy(self._state, self._workspace.banner)

    def _zoom(self, step: int) -> None:
        self._state.choices.set_zoom(theme().zoom + step if step else 100)

    def _switch_theme(self) -> None:
        is_dark = theme().colour("page").lightnessF() < 0.5
        self._state.choices.set_theme("light" if is_dark else "dark")

    def _show_shortcuts(self) -> None:
        from inglenook.gui.dialogs.shortcuts import ShortcutList

        ShortcutList(self._state.commands).show_over(self._window)

    def _show_manual(self) -> None:
        from inglenook.gui.dialogs.manual import Manual

        Manual(self._state, self._window).open()

    def _show_servers(self) -> None:
        from inglenook.gui.models.servers import ServersDialog

        ServersDialog(self._state, self._window).open()

    def _eject(self) -> None:
        if model := self._state.models.current:
            self._state.models.unload(model.path)

    def _save_preset(self) -> None:
        from inglenook.gui.settings.preset_form import save_chat_as_preset

        save_chat_as_preset(self._state, self._window)

    def _add_rule(self) -> None:
        self._workspace.show_chat()
        self._workspace.rule_chips.show_menu()
