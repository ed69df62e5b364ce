"""The parts that every front end works with, wired to one data folder."""

from inglenook.chat.scheduler import Load, Scheduler
from inglenook.core.folders import data_folder, models_folder, settings_file
from inglenook.core.setting_types import Values
from inglenook.core.settings import MODEL_SETTINGS, resolve
from inglenook.library.installed import Library, LocalModel
from inglenook.storage.history import History
from inglenook.storage.preferences import Preferences


class Services:
    """Creating this touches no file."""

    def __init__(self, preferences: Preferences | None = None) -> None:
        self.preferences = preferences or Preferences(settings_file())
        self.history = History(data_folder() / "chats.sqlite")
        self.library = Library(models_folder(), self.preferences)
        self.scheduler = Scheduler()

    def load_for(self, model: LocalModel, *overrides: Values) -> Load:
        saved = self.library.load_settings(model)
        return Load(model.path, resolve(MODEL_SETTINGS, saved, *overrides))

    def close(self) -> None:
        self.scheduler.unload()
        self.history.close()
