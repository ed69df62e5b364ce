"""The rows of llama.cpp's further samplers, and their types once they are resolved."""

from typing import Literal, TypedDict

from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import MAX_TOKENS, Choice, Group, Number, Setting

IF_RANDOM = ("sampling", "temperature")


class SamplerSettings(TypedDict):
    typical_p: float
    penalty_window: int
    frequency_penalty: float
    presence_penalty: float
    dynatemp_range: float
    dynatemp_exponent: float
    mirostat: Literal[0, 1, 2]
    mirostat_tau: float
    mirostat_eta: float
    dry_multiplier: float
    dry_base: float
    dry_allowed_length: int
    xtc_probability: float
    xtc_threshold: float


SAMPLER_SETTINGS: tuple[Setting, ...] = (
    Number(
        key="typical_p",
        label=Phrase("settings", "Typical-p"),
        help=Phrase(
            "settings",
            "Prefers words that are neither too obvious nor too surprising. 1 turns it off.",
        ),
        default=1.0,
        group=Group.ADVANCED,
        low=0,
        high=1,
        step=0.01,
        decimals=2,
        needs=IF_RANDOM,
        unless=("mirostat",),
    ),
    Number(
        key="penalty_window",
        label=Phrase("settings", "Penalty window"),
        help=Phrase(
            "settings",
            "How many of the latest tokens the repetition, frequency and presence penalties look "
            "at. 0 turns them off.",
        ),
        default=64,
        group=Group.ADVANCED,
        low=0,
        high=MAX_TOKENS,
        step=32,
    ),
    Number(
        key="frequency_penalty",
        label=Phrase("settings", "Frequency penalty"),
        help=Phrase(
            "settings", "Makes a word less likely the more often it has been used. 0 turns it off."
        ),
        default=0.0,
        group=Group.ADVANCED,
        low=-2,
        high=2,
        step=0.05,
        decimals=2,
        needs=("penalty_window",),
    ),
    Number(
        key="presence_penalty",
        label=Phrase("settings", "Presence penalty"),
        help=Phrase(
            "settings",
            "Makes any word that has been used less likely, which favours new topics. 0 turns it "
            "off.",
        ),
        default=0.0,
        group=Group.ADVANCED,
        low=-2,
        high=2,
        step=0.05,
        decimals=2,
        needs=("penalty_window",),
    ),
    Number(
        key="dynatemp_range",
        label=Phrase("settings", "Dynamic temperature"),
        help=Phrase(
            "settings",
            "Lets the temperature move this far up when the model is unsure, and down when it is "
            "sure. 0 turns it off.",
        ),
        default=0.0,
        group=Group.ADVANCED,
        low=0,
        high=5,
        step=0.05,
        decimals=2,
        needs=IF_RANDOM,
        unless=("mirostat",),
    ),
    Number(
        key="dynatemp_exponent",
        label=Phrase("settings", "Dynamic exponent"),
        help=Phrase(
            "settings", "Above 1, the dynamic temperature stays low until the model is very unsure."
        ),
        default=1.0,
        group=Group.ADVANCED,
        low=0.01,
        high=10,
        step=0.05,
        decimals=2,
        needs=(*IF_RANDOM, "dynatemp_range"),
        unless=("mirostat",),
    ),
    Choice(
        key="mirostat",
        label=Phrase("settings", "Mirostat"),
        help=Phrase(
            "settings",
            "Steers towards a steady level of surprise, in place of top-k, top-p and the other "
            "filters.",
        ),
        default=0,
        group=Group.ADVANCED,
        options={
            0: Phrase("settings", "Off"),
            1: Phrase("settings", "Version 1"),
            2: Phrase("settings", "Version 2"),
        },
        needs=IF_RANDOM,
    ),
    Number(
        key="mirostat_tau",
        label=Phrase("settings", "Mirostat target"),
        help=Phrase(
            "settings", "The level of surprise that Mirostat aims for. Lower is more focused."
        ),
        default=5.0,
        group=Group.ADVANCED,
        low=0,
        high=20,
        step=0.5,
        decimals=2,
        needs=(*IF_RANDOM, "mirostat"),
    ),
    Number(
        key="mirostat_eta",
        label=Phrase("settings", "Mirostat rate"),
        help=Phrase("settings", "How quickly Mirostat corrects its course."),
        default=0.1,
        group=Group.ADVANCED,
        low=0,
        high=1,
        step=0.01,
        decimals=2,
        needs=(*IF_RANDOM, "mirostat"),
    ),
    Number(
        key="dry_multiplier",
        label=Phrase("settings", "DRY strength"),
        help=Phrase(
            "settings",
            "“Don't repeat yourself” discourages repeating whole phrases. Try 0.8; 0 turns it off.",
        ),
        default=0.0,
        group=Group.ADVANCED,
        low=0,
        high=10,
        step=0.1,
        decimals=2,
    ),
    Number(
        key="dry_base",
        label=Phrase("settings", "DRY growth"),
        help=Phrase(
            "settings", "How steeply the DRY penalty grows with the length of the repeated phrase."
        ),
        default=1.75,
        group=Group.ADVANCED,
        low=1,
        high=10,
        step=0.05,
        decimals=2,
        needs=("dry_multiplier",),
    ),
    Number(
        key="dry_allowed_length",
        label=Phrase("settings", "DRY allowed length"),
        help=Phrase("settings", "Repeats of up to this many tokens go unpunished."),
        default=2,
        group=Group.ADVANCED,
        low=1,
        high=1000,
        needs=("dry_multiplier",),
    ),
    Number(
        key="xtc_probability",
        label=Phrase("settings", "XTC chance"),
        help=Phrase(
            "settings",
            "“Exclude top choices”: how often the most obvious words are set aside, for fresher "
            "writing. 0 turns it off.",
        ),
        default=0.0,
        group=Group.ADVANCED,
        low=0,
        high=1,
        step=0.05,
        decimals=2,
        needs=IF_RANDOM,
        unless=("mirostat",),
    ),
    Number(
        key="xtc_threshold",
        label=Phrase("settings", "XTC threshold"),
        help=Phrase(
            "settings",
            "Words at least this likely count as obvious. The least likely of them is kept.",
        ),
        default=0.1,
        group=Group.ADVANCED,
        low=0,
        high=0.5,
        step=0.01,
        decimals=2,
        needs=(*IF_RANDOM, "xtc_probability"),
        unless=("mirostat",),
    ),
)
