"""The kinds of row in the settings table, and how each checks a value."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from inglenook.core.errors import SettingError
from inglenook.core.phrases import Phrase

Values = Mapping[str, Any]


class Group(Enum):
    """Where a row is shown: the first four for a chat, the others for a model."""

    COMPOSER = auto()
    BASIC = auto()
    ADVANCED = auto()
    CONSTRAINTS = auto()
    GPU = auto()
    WORKERS = auto()
    MEMORY = auto()
    PROCESSOR = auto()
    SPEED = auto()
    ROPE = auto()
    ADD_ONS = auto()
    CTRANSLATE2 = auto()
    REMOTE = auto()
    DETAILS = auto()


MAX_TOKENS = 2**20
AUTOMATIC = Phrase("settings", "Automatic")


@dataclass(frozen=True, kw_only=True)
class Setting(ABC):
    key: str
    label: Phrase
    help: Phrase
    default: Any
    group: Group
    off: Any = None  # The value that turns it off, where that isn't the default.
    # Other settings that must be on, or off, for this one to have any effect.
    needs: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    # For a model's rows: whether the chat's panel has it too, and whether a change needs a reload.
    in_panel: bool = False
    reloads: bool = True

    @property
    def flag(self) -> str:
        return "--" + self.key.replace("_", "-")

    def applies(self, values: Values) -> bool:
        return all(values[key] for key in self.needs) and not any(values[k] for k in self.unless)

    @abstractmethod
    def allowed(self) -> Phrase: ...

    @abstractmethod
    def _convert(self, raw: Any) -> Any:
        """Return the value, or raise ValueError or TypeError."""

    def parse(self, raw: object) -> Any:
        with suppress(ValueError, TypeError, OverflowError):
            return self._convert(raw)
        raise SettingError(
            Phrase("settings", "{label} can't be {value}. Use {allowed}."),
            label=self.label,
            value=repr(raw)[:60],
            allowed=self.allowed(),
        )


@dataclass(frozen=True, kw_only=True)
class Number(Setting):
    """A whole number when `decimals` is 0. With `automatic`, None is a value, and the default."""

    default: float | None = None
    low: float
    high: float
    step: float = 1
    decimals: int = 0
    automatic: Phrase | None = None
    slider: bool = False

    def allowed(self) -> Phrase:
        if self.automatic and self.decimals:
            phrase = Phrase("settings", "auto or a number from {low} to {high}")
        elif self.automatic:
            phrase = Phrase("settings", "auto or a whole number from {low} to {high}")
        elif self.decimals:
            phrase = Phrase("settings", "a number from {low} to {high}")
        else:
            phrase = Phrase("settings", "a whole number from {low} to {high}")
        return phrase.fill(low=self.low, high=self.high)

    def _convert(self, raw: Any) -> float | None:
        # -1 is how llama.cpp's own tools spell "automatic".
        if self.automatic and raw in (None, "auto", -1, "-1"):
            return None
        value = float(raw)
        if not self.low <= value <= self.high or not (self.decimals or value.is_integer()):
            raise ValueError
        return value if self.decimals else int(value)


@dataclass(frozen=True, kw_only=True)
class Toggle(Setting):
    def allowed(self) -> Phrase:
        return Phrase("settings", "on or off")

    def _convert(self, raw: Any) -> bool:
        if not isinstance(raw, bool):
            raise TypeError
        return raw


@dataclass(frozen=True, kw_only=True)
class Choice(Setting):
    options: Mapping[Any, Phrase]

    def allowed(self) -> Phrase:
        return Phrase("settings", "one of {options}").fill(
            options=", ".join(map(str, self.options))
        )

    def _convert(self, raw: Any) -> Any:
        (value,) = (option for option in self.options if str(option) == str(raw).lower())
        return value


@dataclass(frozen=True, kw_only=True)
class Textual(Setting):
    """`read` raises ValueError for a text that isn't of the `form` that is described."""

    max_length: int
    form: Phrase | None = None
    read: Callable[[str], object] = str

    def _checked(self, raw: object) -> str:
        if not isinstance(raw, str) or len(raw) > self.max_length:
            raise ValueError
        raw.encode()  # Raises on the lone surrogates that undecodable arguments turn into.
        self.read(raw)
        return raw


@dataclass(frozen=True, kw_only=True)
class Text(Textual):
    default: str = ""
    example: str = ""
    flag_names_a_file: bool = False

    def allowed(self) -> Phrase:
        phrase = Phrase("settings", "text of up to {length:,} characters")
        return self.form or phrase.fill(length=self.max_length)

    def _convert(self, raw: Any) -> str:
        return self._checked(raw)


@dataclass(frozen=True, kw_only=True)
class TextList(Textual):
    default: tuple[str, ...] = ()
    max_items: int
    names_files: bool = False

    def allowed(self) -> Phrase:
        phrase = Phrase("settings", "up to {items} texts of 1 to {length} characters")
        return self.form or phrase.fill(items=self.max_items, length=self.max_length)

    def _convert(self, raw: Any) -> tuple[str, ...]:
        if not isinstance(raw, list | tuple) or len(raw) > self.max_items or not all(raw):
            raise ValueError
        return tuple(map(self._checked, raw))
