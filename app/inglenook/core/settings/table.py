"""The one table behind the settings panel, the command line's flags and the reference."""

from typing import Any, cast

from inglenook.core.errors import SettingError
from inglenook.core.phrases import Phrase
from inglenook.core.settings.constraints import CONSTRAINT_SETTINGS
from inglenook.core.settings.kinds import (
    AUTOMATIC,
    MAX_TOKENS,
    Choice,
    Group,
    Number,
    Setting,
    Text,
    TextList,
    Toggle,
    Values,
)
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.core.settings.resolved import ChatSettings, ModelSettings, Origin
from inglenook.core.settings.samplers import IF_RANDOM, SAMPLER_SETTINGS

MAX_SEED = 2**32 - 2  # llama.cpp takes the next number to mean "random".
# A temperature or a top-p below this leaves only the likeliest token, and would overflow or vanish
# in an engine's own floats.
NEXT_TO_ZERO = 1e-4

CHAT_SETTINGS: tuple[Setting, ...] = (
    Text(
        key="system",
        label=Phrase("settings", "System prompt"),
        help=Phrase(
            "settings",
            "Instructions that the model reads before the chat, such as a role, a tone or a "
            "language.",
        ),
        group=Group.BASIC,
        max_length=200_000,
    ),
    Choice(
        key="thinking",
        label=Phrase("settings", "Thinking"),
        help=Phrase(
            "settings",
            "Whether the model reasons before it answers, if its template has such a switch. "
            "Thinking is slower, and better at hard questions.",
        ),
        default="auto",
        group=Group.COMPOSER,
        options={
            "auto": Phrase("settings", "The model's default"),
            "on": Phrase("settings", "On"),
            "off": Phrase("settings", "Off"),
        },
    ),
    Number(
        key="max_tokens",
        label=Phrase("settings", "Max tokens"),
        help=Phrase(
            "settings",
            "The longest an answer may be. A token is about three quarters of an English word. "
            "Automatic allows all the room left in the context.",
        ),
        group=Group.BASIC,
        low=1,
        high=MAX_TOKENS,
        step=64,
        automatic=AUTOMATIC,
    ),
    Toggle(
        key="sampling",
        label=Phrase("settings", "Sampling"),
        help=Phrase(
            "settings",
            "On, the model picks among likely words, so answers vary. Off, it always takes the "
            "likeliest.",
        ),
        default=True,
        group=Group.BASIC,
    ),
    Number(
        key="temperature",
        label=Phrase("settings", "Temperature"),
        help=Phrase(
            "settings",
            "Low is focused and predictable; high is varied and surprising. 0 always takes the "
            "likeliest word.",
        ),
        default=0.7,
        group=Group.BASIC,
        low=0,
        high=5,
        step=0.05,
        decimals=2,
        slider=True,
        needs=("sampling",),
    ),
    Number(
        key="top_k",
        label=Phrase("settings", "Top-k"),
        help=Phrase(
            "settings", "Considers only this many of the likeliest words. 0 considers them all."
        ),
        default=40,
        off=0,
        group=Group.BASIC,
        low=0,
        high=1_000_000,
        needs=IF_RANDOM,
        unless=("mirostat",),
    ),
    Number(
        key="top_p",
        label=Phrase("settings", "Top-p"),
        help=Phrase(
            "settings",
            "Considers only the likeliest words that together make up this share of the "
            "probability. 1 turns it off.",
        ),
        default=0.95,
        group=Group.BASIC,
        low=0,
        high=1,
        step=0.01,
        decimals=2,
        slider=True,
        needs=IF_RANDOM,
        unless=("mirostat",),
    ),
    Number(
        key="min_p",
        label=Phrase("settings", "Min-p"),
        help=Phrase(
            "settings",
            "Skips words that are less likely than this share of the best one. 0 turns it off.",
        ),
        default=0.05,
        off=0,
        group=Group.BASIC,
        low=0,
        high=1,
        step=0.01,
        decimals=2,
        slider=True,
        needs=IF_RANDOM,
        unless=("mirostat",),
    ),
    Number(
        key="repeat_penalty",
        label=Phrase("settings", "Repetition penalty"),
        help=Phrase(
            "settings",
            "Above 1, words that were used lately become less likely. Try 1.1 if the model "
            "repeats itself.",
        ),
        default=1.0,
        group=Group.BASIC,
        low=0.1,
        high=10,
        step=0.05,
        decimals=2,
    ),
    Number(
        key="seed",
        label=Phrase("settings", "Seed"),
        help=Phrase(
            "settings", "With a fixed seed, the same chat and settings give the same answer again."
        ),
        group=Group.BASIC,
        low=0,
        high=MAX_SEED,
        automatic=Phrase("settings", "Random"),
        needs=IF_RANDOM,
    ),
    *SAMPLER_SETTINGS,
    Choice(
        key="reasoning_effort",
        label=Phrase("settings", "Reasoning effort"),
        help=Phrase(
            "settings",
            "How long the model thinks, if it has such levels, as gpt-oss does. Higher is slower, "
            "and better at hard questions.",
        ),
        default="auto",
        group=Group.ADVANCED,
        options={
            "auto": Phrase("settings", "The model's default"),
            "low": Phrase("settings", "Low"),
            "medium": Phrase("settings", "Medium"),
            "high": Phrase("settings", "High"),
        },
    ),
    Choice(
        key="picture_detail",
        label=Phrase("settings", "Picture detail"),
        help=Phrase(
            "settings",
            "How closely the model looks at a picture. Low is quickest, and enough to tell what it "
            "shows. High reads the smallest print, and takes the most time and tokens.",
        ),
        default="medium",
        group=Group.ADVANCED,
        options={
            "low": Phrase("settings", "Low detail"),
            "medium": Phrase("settings", "Medium detail"),
            "high": Phrase("settings", "High detail"),
        },
    ),
    Choice(
        key="speculate",
        label=Phrase("settings", "Guess ahead"),
        help=Phrase(
            "settings",
            "Guesses the next words and checks them all at once, which speeds up edits, quotes "
            "and code. It doesn't change what the model says.",
        ),
        default="auto",
        group=Group.ADVANCED,
        options={"auto": AUTOMATIC, "off": Phrase("settings", "Off")},
    ),
    TextList(
        key="stop",
        label=Phrase("settings", "Stop strings"),
        help=Phrase("settings", "The answer ends just before any of these."),
        group=Group.ADVANCED,
        max_length=256,
        max_items=64,
    ),
    *CONSTRAINT_SETTINGS,
)

SETTINGS = (*CHAT_SETTINGS, *MODEL_SETTINGS)
CHAT_ROWS = {row.key: row for row in CHAT_SETTINGS}


def resolve(rows: tuple[Setting, ...], *layers: Values) -> dict[str, Any]:
    """A checked value for every row: its default, overridden by each layer in turn."""
    merged = {key: value for layer in layers for key, value in layer.items()}
    return {row.key: row.parse(merged.get(row.key, row.default)) for row in rows}


def resolve_chat(*layers: Values, recommended: Values | None = None) -> ChatSettings:
    """`layers` are the user's choices. They override what the model recommends."""
    values = resolve(CHAT_SETTINGS, recommended or {}, *layers)
    set_by: dict[str, Origin] = dict.fromkeys(values, "default")
    set_by |= {key: "model" for key in recommended or {} if key in values}
    set_by |= {key: "user" for layer in layers for key in layer if key in values}
    return cast(ChatSettings, values | {"set_by": set_by})


def resolve_model(*layers: Values) -> ModelSettings:
    return cast(ModelSettings, resolve(MODEL_SETTINGS, *layers))


def changed(rows: tuple[Setting, ...], values: Values) -> dict[str, Any]:
    """The values that differ from their defaults, and so need storing."""
    shown = tolerant(rows, values)
    return {row.key: shown[row.key] for row in rows if shown[row.key] != row.default}


def tolerant(rows: tuple[Setting, ...], *layers: Values) -> dict[str, Any]:
    """Like `resolve`, but an invalid value becomes its default. For display only."""
    values: dict[str, Any] = {}
    for row in rows:
        try:
            values |= resolve((row,), *layers)
        except SettingError:
            values[row.key] = row.default
    return values
