"""The window's state objects, wired together."""

from collections.abc import Collection
from functools import cached_property, partial
from threading import Event as Cancel
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from inglenook.chat.services import Services
from inglenook.gui.state.answers import Answers
from inglenook.gui.state.chat_actions import ChatActions
from inglenook.gui.state.chat_model import ChatModel
from inglenook.gui.state.chat_preset import ChatPreset
from inglenook.gui.state.choices import Choices
from inglenook.gui.state.commands import CommandList
from inglenook.gui.state.deletions import Deletions
from inglenook.gui.state.downloads import Downloads
from inglenook.gui.state.installed_models import InstalledModels
from inglenook.gui.state.maintenance import Maintenance
from inglenook.gui.state.models import Models
from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.state.outside_changes import OutsideChanges
from inglenook.gui.state.presets import Presets
from inglenook.gui.state.projects import Projects
from inglenook.gui.state.serving import Serving
from inglenook.gui.state.summaries import Summaries
from inglenook.gui.state.temporary_chats import TemporaryChats
from inglenook.gui.state.titles import Titles
from inglenook.gui.state.typed.attachments import Attachments
from inglenook.gui.state.typed.backlog import Backlog
from inglenook.gui.state.typed.edits import Edits
from inglenook.gui.state.typed.queue import MessageQueue
from inglenook.gui.state.typed.resets import Resets
from inglenook.gui.state.typed.undo import Undo
from inglenook.gui.state.typed.unsent import Unsent
from inglenook.gui.state.updates import Updates
from inglenook.gui.threads import Threads

if TYPE_CHECKING:
    from inglenook.gui.state.tools import Tools


class AppState:
    def __init__(self, services: Services, parent: QObject) -> None:
        self.services = services
        self.history = history = services.history
        self.threads = threads = Threads(parent)
        self.commands = CommandList(threads)
        self.undo = undo = Undo(threads)
        self.backlog = Backlog(threads)
        self.unsent = unsent = Unsent(history, threads, self.backlog)
        self.installed_models = InstalledModels(services, threads)
        self.presets = Presets(services.preferences, threads, undo)  # Read before the default one.
        self.choices = Choices(services.preferences, threads, self.backlog)
        self.answers = Answers(services, threads, self.choices)
        self.models = Models(services, threads, self.installed_models, self.answers)
        self.downloads = Downloads(services, threads, self.installed_models, undo)
        self.chat = OpenChat(history, threads, self.answers, self.backlog, unsent, undo)
        self.chat_model = ChatModel(self.chat, self.models, self.installed_models)
        self.edits = Edits(unsent, self.chat, undo)
        self.chat_actions = ChatActions(
            history, threads, self.chat, self.answers, self.models, self.edits
        )
        self.attachments = Attachments(services, threads, self.chat, self.models)
        self.chat_actions.files_returned.connect(self.attachments.add)
        threads.call(history.messages.recover)
        self.maintenance = Maintenance(services, threads)
        chat, actions = self.chat, self.chat_actions
        self.queue = MessageQueue(unsent, chat, self.answers, actions)
        self.deletions = Deletions(history, threads, chat, undo, self.maintenance)
        self.temporary_chats = TemporaryChats(
            history, threads, chat, actions, self.edits, undo, self.forget
        )
        self.summaries = Summaries(services, threads, chat, actions, self.models, undo)
        self.titles = Titles(services, threads, chat, self.answers, self.models, self.choices)
        self.outside_changes = OutsideChanges(history, chat)
        self.projects = Projects(services, threads, chat, self.maintenance)
        self.serving = Serving(services, threads)
        self.updates = Updates(services.preferences, threads, self.choices)
        self.resets = Resets(self.chat)
        self.chat_preset = ChatPreset(
            history,
            threads,
            self.chat,
            self.presets,
            self.choices,
            self.resets,
            unsent,
            self.models,
            self.installed_models,
        )

    @cached_property
    def tools(self) -> "Tools":
        """Built on first use, since most chats have none."""
        from inglenook.gui.state.tools import Tools

        return Tools(self.services, self.threads, self.chat, self.models, self.choices)

    def remember(self, key: str, value: object) -> None:
        self.threads.call(lambda: self.services.preferences.set(key, value))

    def keep_temporary_chat(self) -> None:
        queued = (file for message in self.queue.waiting for file in message.files)
        self.temporary_chats.keep([*self.attachments.files, *queued])

    def follow_moved_models(self) -> None:
        """Reads again whatever names a model by its path."""
        self.models.follow_move()
        read = partial(self.services.preferences.get, "default_model", "")
        self.threads.call(read, partial(self.choices.set, "default_model"))
        self.presets.reload()
        self.projects.reload()
        self.chat.reload()

    def forget(self, chat_ids: Collection[str]) -> None:
        """These chats have been erased, so nothing may bring their text back."""
        for keeper in (self.undo, self.unsent, self.backlog):
            keeper.forget(chat_ids)

    def save_everything(self) -> None:
        """Stop the answers, and block until all is stored, or is in the backlog as refused."""
        self.chat.committing.emit()
        self.threads.finish_calls()
        self.models.stop_using(None)
        for live in list(self.answers.live.values()):
            self.threads.finish(live.cancel)
        self.unsent.save()
        self.choices.save()
        self.backlog.retry()
        self.threads.finish_calls()

    def close(self) -> None:
        self.undo.close()
        self.threads.call(self.serving.close)
        self.threads.close()
        self.history.finish_erasing(Cancel())
        self.services.close()
