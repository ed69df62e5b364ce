"""The parts that every front end works with, wired to one data folder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from threading import Event as Cancel
from typing import TYPE_CHECKING

from inglenook.core.errors import UserError, drive_missing
from inglenook.core.files.drives import is_unplugged
from inglenook.core.files.folders import data_folder, settings_file
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Values
from inglenook.core.settings.resolved import ChatSettings
from inglenook.core.settings.table import resolve_chat, resolve_model
from inglenook.core.tools import Tool
from inglenook.engines.model_spec import ModelSpec
from inglenook.library.catalog import recommended_sampling
from inglenook.library.installed import Library
from inglenook.library.local_model import LocalModel
from inglenook.library.vision_models import blind_error
from inglenook.runtime.scheduler import Scheduler
from inglenook.storage.history import History
from inglenook.storage.preferences import Preferences

if TYPE_CHECKING:
    from inglenook.documents.reader_pool import DocumentReaders
    from inglenook.retrieval.embedder import Embedder
    from inglenook.retrieval.service import Retrieval
    from inglenook.tools.toolbox import Toolbox

_OWN_FOLDERS = ("backups", "cache", "damaged", "logs", "models")


class Services:
    """Creating this touches no file."""

    def __init__(self, preferences: Preferences | None = None) -> None:
        self.preferences = preferences or Preferences(settings_file())
        self.history = History(data_folder() / "chats.sqlite")
        self.library = Library(self.preferences)
        self.scheduler = Scheduler(self.preferences, self.blind_error)
        self._missing: set[Path] = set()

    @cached_property
    def documents(self) -> "DocumentReaders":
        from inglenook.documents.reader_pool import DocumentReaders

        return DocumentReaders()

    @cached_property
    def retrieval(self) -> "Retrieval":
        from inglenook.retrieval.service import Retrieval

        return Retrieval(self.history.projects, self.library, self.scheduler, self.documents)

    def any_embedder(self, cancel: Cancel) -> "Embedder | None":
        return self.retrieval.any_embedder(cancel)

    @cached_property
    def tools(self) -> "Toolbox":
        from inglenook.tools.toolbox import Toolbox

        return Toolbox(self.preferences)

    def offered_tools(self, names: Sequence[str]) -> tuple[Tool, ...]:
        """Those of a chat's tools that are known without starting a server."""
        return tuple(each.tool for each in self.tools.offered(names)) if names else ()

    def spec_for(self, model: LocalModel, *overrides: Values) -> ModelSpec:
        saved = self.library.load_settings(model)
        settings = resolve_model(model.defaults, saved, *overrides)
        if model.projector and not settings["projector"]:
            settings["projector"] = (str(model.projector),)
        return ModelSpec(
            model.path, settings, model.engine, model.server, model.recipe, model.variant
        )

    def blind_error(self, spec: ModelSpec) -> UserError:
        """For a picture that this model can't see. It names one that can."""
        models = self.library.models(patience_s=0)
        return blind_error(models, next((m for m in models if m.path == spec.path), None))

    def sampling_for(self, model: LocalModel, *layers: Values) -> ChatSettings:
        chosen = {key: value for layer in layers for key, value in layer.items()}
        recommended = dict(recommended_sampling(model, chosen))
        if any(layer.get(key) for layer in layers for key in ("json_schema", "regex", "grammar")):
            # These constraints end the answer, and can't have stop strings.
            recommended.pop("stop", None)
        return resolve_chat(*layers, recommended=recommended)

    def take_warnings(self) -> list[Phrase]:
        """What was found damaged or missing since the last call."""
        folders = (data_folder() / name for name in _OWN_FOLDERS if not is_unplugged(data_folder()))
        missing = set(filter(is_unplugged, folders))
        taken = [drive_missing(folder).phrase for folder in sorted(missing - self._missing)]
        self._missing = missing
        for warnings in (self.preferences.warnings, self.history.warnings):
            while warnings:
                taken.append(warnings.pop(0))
        return taken

    def close(self) -> None:
        self.scheduler.unload()
        if "tools" in vars(self):
            self.tools.close()
        if "documents" in vars(self):
            self.documents.close()
        self.history.close()
