"""The sampling that a GGUF file recommends for its model."""

import re
from contextlib import suppress
from typing import Any

from inglenook.core.errors import SettingError
from inglenook.core.settings.table import CHAT_ROWS
from inglenook.engines.files.gguf_header import Header

_ALIKE = ("top_k", "top_p", "min_p", "xtc_probability", "xtc_threshold")
_SETTING_OF = {
    **{key: key for key in (*_ALIKE, "mirostat", "mirostat_tau", "mirostat_eta")},
    "temp": "temperature",
    "penalty_repeat": "repeat_penalty",
    "penalty_last_n": "penalty_window",
}
# llama.cpp's -1 stands for every token, and for the whole context.
_UNLIMITED = {"top_k": 0, "penalty_window": 8192}
_SWITCHED_OFF = re.compile(r"enable_thinking\s+(is|==)\s+false|not\s+enable_thinking\b", re.I)


def sampling_in(header: Header) -> dict[str, Any]:
    """A value that the settings can't take is left out."""
    values = {}
    for name, key in _SETTING_OF.items():
        value = header.metadata.get(f"general.sampling.{name}")
        if isinstance(value, int | float):
            # A 32-bit float holds 0.95 as 0.949999988.
            value = _UNLIMITED.get(key, value) if value == -1 else round(value, 5)
            with suppress(SettingError):
                values[key] = CHAT_ROWS[key].parse(value)
    return values


def thinks_unless_told(header: Header) -> bool:
    """Copies of one model differ in this. A template asks for the state that isn't its default."""
    return bool(_SWITCHED_OFF.search(header.text("tokenizer.chat_template")))
