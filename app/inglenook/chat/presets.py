"""Named sets of a system prompt and sampling settings, perhaps with a model and a character."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from inglenook.core.errors import SettingError
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Values
from inglenook.core.settings.table import CHAT_ROWS
from inglenook.storage.preferences import Preferences

MAX_NAME = 100
# They are stored among the settings, none of which has one of these names.
_DETAILS = ("model", "model_name", "speaker", "greeting")
_NAMES = re.compile(r"\{\{\s*(char|user)\s*\}\}", re.IGNORECASE)


@dataclass(frozen=True)
class Preset:
    """Only the built-in ones have translatable names."""

    name: Phrase | str
    settings: Values
    model: str = ""  # Its id on this computer.
    model_name: str = ""
    speaker: str = ""
    greeting: str = ""

    @property
    def key(self) -> str:
        """Its name in every language."""
        return str(self.name)

    @property
    def system(self) -> str:
        return str(self.settings.get("system", ""))

    def matches(self, settings: Values) -> bool:
        # Through JSON, because a stored tuple comes back as a list.
        return json.dumps(self.settings, sort_keys=True) == json.dumps(settings, sort_keys=True)

    def with_system(self, system: str) -> "Preset":
        others = {key: value for key, value in self.settings.items() if key != "system"}
        return replace(self, settings={"system": system, **others} if system else others)

    def addressed_to(self, user: str) -> "Preset":
        """With the names in place of {{char}} and {{user}}."""
        names = {"char": self.speaker or self.key, "user": user}

        def filled(text: str) -> str:
            return _NAMES.sub(lambda match: names[match[1].casefold()], text)

        return replace(self.with_system(filled(self.system)), greeting=filled(self.greeting))

    def to_stored(self) -> Values:
        return {**self.settings, **{key: text for key in _DETAILS if (text := getattr(self, key))}}

    @classmethod
    def from_stored(cls, name: str, stored: Values, report: Callable[[str], object]) -> "Preset":
        """Drops and reports the keys whose values would fail every chat with this preset."""
        settings, details = {}, {}
        for key, value in stored.items():
            try:
                if key in _DETAILS and isinstance(value, str):
                    details[key] = value
                else:
                    CHAT_ROWS[key].parse(value)
                    settings[key] = value
            except (KeyError, SettingError):
                report(key)
        return cls(name, settings, **details)


_BUILT_IN = (
    (
        Phrase("presets", "Translate Chinese ⇄ English"),
        Phrase(
            "presets",
            "You are a translator. If the message is in Chinese, translate it into "
            "natural English; otherwise translate it into natural Simplified Chinese. Translate "
            "questions and instructions too, and never answer them. Keep the formatting, and "
            "reply with the translation alone.",
        ),
        0.2,
    ),
    (
        Phrase("presets", "Polish my writing"),
        Phrase(
            "presets",
            "You are a careful editor. Correct the grammar and spelling of each message "
            "and make it clearer, keeping its meaning, tone and language. Reply with the "
            "improved text alone.",
        ),
        0.3,
    ),
    (
        Phrase("presets", "Help with code"),
        Phrase(
            "presets",
            "You are an experienced programmer. Give correct, idiomatic code in fenced "
            "blocks that name their language, then explain only what isn't obvious. Say so when "
            "you are unsure. Reply in the language that the user writes in.",
        ),
        0.2,
    ),
    (
        Phrase("presets", "Brainstorm ideas"),
        Phrase(
            "presets",
            "You are an inventive partner. Offer a short list of distinct, specific "
            "ideas, some of them unexpected, and then recommend one. Reply in the language that "
            "the user writes in.",
        ),
        1.0,
    ),
)
NEEDS_CHINESE = str(_BUILT_IN[0][0])


def built_in_presets(say: Callable[[Phrase], str]) -> list[Preset]:
    return [
        Preset(name, {"system": say(prompt), "temperature": temperature})
        for name, prompt, temperature in _BUILT_IN
    ]


def own_presets(preferences: Preferences) -> list[Preset]:
    saved = preferences.get("presets", dict[str, Values]())

    def read(name: str) -> Preset:
        return Preset.from_stored(
            name, saved[name], lambda key: preferences.report_bad_key(f"presets.{name}.{key}")
        )

    return list(map(read, sorted(saved, key=str.casefold)))


def put_presets(
    preferences: Preferences, changes: dict[str, Values | None]
) -> dict[str, Values | None]:
    """Stores presets by their names, and deletes those that are None. Returns what they were."""
    before: dict[str, Values | None] = {}

    def change(presets: dict[str, Values]) -> dict[str, Values]:
        before.update({name: presets.get(name) for name in changes})
        return {name: kept for name, kept in {**presets, **changes}.items() if kept is not None}

    preferences.update("presets", dict[str, Values](), change)
    return before
