"""The rows of the settings table that constrain what an answer may say."""

from typing import Final

from inglenook.core.phrases import Phrase
from inglenook.core.settings.forms import SCRIPTS, read_bias, read_script
from inglenook.core.settings.kinds import Group, Setting, Text, TextList

# Each of these fixes the form of the whole answer.
STRUCTURES: Final = ("json_schema", "regex", "grammar", "choices")
_MAX_GRAMMAR = 200_000

CONSTRAINT_SETTINGS: tuple[Setting, ...] = (
    TextList(
        key="avoid",
        label=Phrase("settings", "Avoid"),
        help=Phrase(
            "settings",
            "Words and phrases that never appear, in any letter case. English matches whole "
            "words, and Chinese anywhere.",
        ),
        group=Group.CONSTRAINTS,
        max_length=200,
        max_items=10_000,
    ),
    TextList(
        key="include",
        label=Phrase("settings", "Must include"),
        help=Phrase(
            "settings", "Phrases that are sure to appear, exactly as they are written here."
        ),
        group=Group.CONSTRAINTS,
        max_length=500,
        max_items=64,
    ),
    TextList(
        key="choices",
        label=Phrase("settings", "Choices"),
        help=Phrase("settings", "The whole answer is one of these."),
        group=Group.CONSTRAINTS,
        max_length=2000,
        max_items=1000,
    ),
    TextList(
        key="words",
        label=Phrase("settings", "Only these words"),
        help=Phrase("settings", "The answer is made of these words, with spaces and punctuation."),
        group=Group.CONSTRAINTS,
        max_length=64,
        max_items=5000,
    ),
    TextList(
        key="scripts",
        label=Phrase("settings", "Only these scripts"),
        help=Phrase(
            "settings",
            "The writing systems that the answer may use, beside digits and symbols. Latin keeps "
            "stray Chinese out of an English answer.",
        ),
        group=Group.CONSTRAINTS,
        max_length=16,
        max_items=len(SCRIPTS),
        read=read_script,
        form=Phrase(
            "settings",
            "Latin, Han, Hiragana, Katakana, Hangul, Cyrillic, Greek, Arabic, Hebrew, "
            "Devanagari, Thai",
        ),
    ),
    TextList(
        key="logit_bias",
        label=Phrase("settings", "Logit bias"),
        help=Phrase(
            "settings",
            "Makes a token more or less likely, from -100 (never) to 100. A number is a token's "
            "id; of a longer word, the first token counts.",
        ),
        group=Group.CONSTRAINTS,
        max_length=200,
        max_items=1024,
        read=read_bias,
        form=Phrase("settings", "WORD:BIAS, such as tea:2"),
    ),
    Text(
        key="json_schema",
        label=Phrase("settings", "JSON Schema"),
        help=Phrase("settings", "The answer is JSON that fits this schema."),
        group=Group.CONSTRAINTS,
        max_length=_MAX_GRAMMAR,
        example='{"type": "object"}',
        flag_names_a_file=True,
    ),
    Text(
        key="regex",
        label=Phrase("settings", "Regular expression"),
        help=Phrase("settings", "The whole answer matches this."),
        group=Group.CONSTRAINTS,
        max_length=_MAX_GRAMMAR,
        example=r"\d{4}-\d{2}-\d{2}",
    ),
    Text(
        key="grammar",
        label=Phrase("settings", "GBNF grammar"),
        help=Phrase("settings", "The answer follows this grammar, in llama.cpp's notation."),
        group=Group.CONSTRAINTS,
        max_length=_MAX_GRAMMAR,
        example='root ::= "yes" | "no"',
        flag_names_a_file=True,
    ),
)
