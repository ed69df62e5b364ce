"""The open chat's preset, and what a new chat starts with."""

from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from inglenook.chat.presets import Preset
from inglenook.core.settings.kinds import Values
from inglenook.gui.state.choices import Choices
from inglenook.gui.state.installed_models import InstalledModels
from inglenook.gui.state.models import Models
from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.state.presets import Presets
from inglenook.gui.state.typed.resets import Resets
from inglenook.gui.state.typed.unsent import Unsent, paragraphs
from inglenook.gui.threads import Threads
from inglenook.library.local_model import LocalModel
from inglenook.storage.history import History

_SEED = "first settings"
_DEFAULTS = ("default_model", "default_preset")


class Start(NamedTuple):
    settings: Values
    details: dict[str, str]


class ChatPreset(QObject):
    """Standing instructions become the start of a chat's system prompt, where they can be seen."""

    changed = Signal()
    model_missing = Signal(str)

    def __init__(
        self,
        history: History,
        threads: Threads,
        chat: OpenChat,
        presets: Presets,
        choices: Choices,
        resets: Resets,
        unsent: Unsent,
        models: Models,
        installed_models: InstalledModels,
    ) -> None:
        super().__init__(chat)
        self._chat, self._presets, self._choices, self._resets = chat, presets, choices, resets
        self._unsent, self._models, self._installed_models = unsent, models, installed_models
        self._history, self._threads = history, threads
        self._just_switched = False
        self._defaults: list[str] = []
        for signal in (chat.settings_changed, chat.details_changed, presets.changed):
            signal.connect(self.changed)
        for signal in (choices.changed, presets.changed, unsent.loaded):
            signal.connect(self._seed)
        choices.changed.connect(self._on_choices_changed)
        chat.switched.connect(self._on_switched)
        chat.changed.connect(self._on_shown)
        presets.renamed.connect(self._on_renamed)

    @property
    def name(self) -> str:
        """It stays after a change of the settings, and after the preset is deleted."""
        if name := self._chat.details.get("preset"):
            return str(name)
        settings = self._chat.settings  # An older chat has only these to go by.
        return next((p.key for p in self._presets.all() if settings and p.matches(settings)), "")

    @property
    def preset(self) -> Preset | None:
        return self._presets.find(self.name)

    @property
    def is_changed(self) -> bool:
        """Whether the settings differ from the preset's, or from none at all."""
        now, preset = Preset("", self._chat.settings), self.preset
        starts = self.start_with(preset).settings, preset.settings if preset else {}
        return not any(map(now.matches, starts))

    @property
    def default_model(self) -> LocalModel | None:
        preset = self._presets.find(self._choices["default_preset"])
        return self.model_of(preset) or self._find_model(self._choices["default_model"], "")

    def first_start(self) -> Start:
        return self.start_with(self._presets.find(self._choices["default_preset"]))

    def start_with(self, preset: Preset | None) -> Start:
        filled = self._filled(preset or Preset("", {}))
        system = paragraphs(self._choices["standing_instructions"].strip(), filled.system)
        details = {"preset": filled.key, "speaker": filled.speaker, "greeting": filled.greeting}
        return Start(filled.with_system(system).settings, details)

    def choose(self, preset: Preset | None) -> None:
        self._chat.committing.emit()
        self._apply(preset, worth_an_offer=self.is_changed)
        if model := self.model_of(preset):
            self._models.use(model)
        elif preset and preset.model_name:
            self.model_missing.emit(preset.model_name)

    def as_preset(self) -> Preset:
        """The chat's preset with the chat's settings, but for the standing instructions."""
        self._chat.committing.emit()
        original = self.preset or Preset("", {}, speaker=str(self._chat.details.get("speaker", "")))
        preset = replace(original, settings=self._chat.settings)
        standing = self._choices["standing_instructions"].strip()
        system = "" if preset.system == standing else preset.system.removeprefix(f"{standing}\n\n")
        # If it is unchanged, {{char}} and {{user}} come back.
        return preset.with_system(
            original.system if system == self._filled(original).system else system
        )

    def adopt(self, preset: Preset) -> None:
        """Gives the chat a preset that was just saved from it or edited, but not its model."""
        self._apply(preset, worth_an_offer=False)

    def _apply(self, preset: Preset | None, *, worth_an_offer: bool) -> None:
        settings, details = self.start_with(preset)
        if self._chat.messages:
            del details["greeting"]  # It is too late for one.
        self._resets.replace_all(
            settings, details, is_reset=not preset, worth_an_offer=worth_an_offer
        )

    def model_of(self, preset: Preset | None) -> LocalModel | None:
        return self._find_model(preset.model, preset.model_name) if preset else None

    def _find_model(self, model_id: str, name: str) -> LocalModel | None:
        models = list(filter(None, (self._models.current, *self._installed_models.usable)))
        by_name = (model for model in models if name and name in (model.label, model.name))
        return next((model for model in models if model.id == model_id), None) or next(
            by_name, None
        )

    def _filled(self, preset: Preset) -> Preset:
        return preset.addressed_to(self._choices["user_name"].strip() or self.tr("User"))

    def _on_switched(self) -> None:
        self._just_switched = True

    def _on_shown(self) -> None:
        if self._just_switched and self._chat.settings_known:
            self._just_switched = False
            self._seed()
            self._use_default_model()

    def _on_choices_changed(self) -> None:
        before, self._defaults = self._defaults, [self._choices[key] for key in _DEFAULTS]
        if before not in ([], self._defaults):  # At the start, `Models` has seen to it.
            self._use_default_model()

    def _use_default_model(self) -> None:
        if self._is_empty and (model := self.model_of(self.preset) or self.default_model):
            self._models.use_for_now(model)

    @property
    def _is_empty(self) -> bool:
        return not self._chat.messages and (self._chat.id is None or self._chat.temporary)

    def _seed(self) -> None:
        """Gives an empty chat the defaults, unless the user has set something else in it."""
        chat, unsent = self._chat, self._unsent
        if not (self._is_empty and unsent.is_loaded and self._choices.is_loaded):
            return
        if not chat.details.get("tools_chosen") and chat.tools != self._choices["default_tools"]:
            chat.change_details(tools=self._choices["default_tools"])
        seeded = unsent.get_values(None, _SEED)
        name = chat.details.get("preset", "")
        is_as_seeded = Preset("", chat.settings).matches(seeded.get("settings", {}))
        if (chat.settings or name) and not (is_as_seeded and name == seeded.get("preset", "")):
            return
        settings, details = self.first_start()
        if settings or chat.settings or name or details["preset"]:
            if not chat.temporary:
                seed = {"settings": settings, "preset": details["preset"]}
                unsent.put_values(None, _SEED, seed if any(seed.values()) else {})
            chat.change_settings(settings)
            chat.change_details(**details)

    def _on_renamed(self, old: str, new: str) -> None:
        def rename_in_chats() -> None:
            chats = self._history.chats
            with self._history.transaction(write=True):
                for chat in (*chats.all(), *chats.trash()):
                    if chat.details.get("preset") == old:
                        chats.note(chat.id, preset=new)

        self._threads.call(rename_in_chats)
        if self._chat.details.get("preset") == old:
            self._chat.change_details(preset=new)
        if self._choices["default_preset"] == old:
            self._choices.set("default_preset", new)
