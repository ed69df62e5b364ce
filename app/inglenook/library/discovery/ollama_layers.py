"""Reads the layers that an Ollama manifest names beside the weights."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from inglenook.core.errors import MALFORMED, SettingError
from inglenook.core.messages import Message, well_formed
from inglenook.core.phrases import Phrase
from inglenook.core.settings.table import SETTINGS
from inglenook.engines.hardware.planning import AUTOMATIC_CONTEXT
from inglenook.prompts.recipe import Recipe

# The text of each kind of layer, or None where it can't be read.
Layers = dict[str, str | None]

_MAX_BYTES = 1_000_000
_MEDIA_TYPE = "application/vnd.ollama.image."
_TEXTS = {
    **{kind: kind for kind in ("template", "system", "params", "messages")},
    "prompt": "template",  # Its older name.
}
UNREADABLE = (OSError, *MALFORMED)
_SAME_NAME = (
    *("temperature", "top_k", "top_p", "min_p", "typical_p", "seed", "stop"),
    *("repeat_penalty", "presence_penalty", "frequency_penalty"),
    *("mirostat", "mirostat_tau", "mirostat_eta"),
)
# Its other parameters, such as num_gpu, are about the computer that the model was set up on.
_SETTING_OF = {
    **{name: name for name in _SAME_NAME},
    "num_ctx": "context",
    "num_predict": "max_tokens",
    "repeat_last_n": "penalty_window",
}
_DAMAGED = Phrase(
    "notices",
    "Ollama's “{layer}” layer of this model is missing or damaged, and is left out. Pull the "
    "model again in Ollama.",
)
_UNUSABLE = Phrase("notices", "One of Ollama's settings for this model is left out: {reason}")


def read_small(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise ValueError
    return path.read_bytes()


def read_layers(blobs: Path, manifest: Mapping[str, Any]) -> tuple[Path, Path | None, Layers]:
    """The weights' file, the projector's, and the rest. Of several texts, the last counts."""
    files: dict[str, list[Path]] = {}
    for layer in manifest["layers"]:
        kind = layer.get("mediaType", "").removeprefix(_MEDIA_TYPE)
        if kind in ("model", "projector", "adapter", *_TEXTS):
            files.setdefault(kind, []).append(_blob(blobs, layer))
    layers: Layers = {}
    for kind in files.keys() & _TEXTS.keys():
        layers[_TEXTS[kind]] = None
        with suppress(*UNREADABLE):
            layers[_TEXTS[kind]] = read_small(files[kind][-1]).decode(errors="replace")
    if "adapter" in files:
        layers["adapter"] = json.dumps(list(map(str, files["adapter"])))
    with suppress(*UNREADABLE):
        if renderer := json.loads(read_small(_blob(blobs, manifest["config"])))["renderer"]:
            layers["renderer"] = str(renderer)
    return (
        files["model"][0],
        next(iter(files.get("projector", ())), None),
        dict(sorted(layers.items())),
    )


def recipe_of(layers: Layers) -> Recipe:
    problems = []

    def read(kind: str, parse: Callable[[str], Any], absent: Any) -> Any:
        if kind not in layers:
            return absent
        with suppress(*UNREADABLE):
            if (text := layers[kind]) is not None:
                return parse(text)
        problems.append(_DAMAGED.fill(layer=kind))
        return absent

    given = read("params", _parameters, {})
    given |= {"system": read("system", str, ""), "lora": read("adapter", json.loads, [])}
    settings = {}
    for row in (row for row in SETTINGS if given.get(row.key) not in (None, "", [])):
        try:
            settings[row.key] = row.parse(given[row.key])
        except SettingError as error:
            problems.append(_UNUSABLE.fill(reason=error.phrase))
    template, renderer = read("template", str, ""), read("renderer", str, "")
    examples = read("messages", _examples, ())
    return Recipe(template, renderer, examples, settings, tuple(problems))


def _blob(blobs: Path, layer: Mapping[str, str]) -> Path:
    if not re.fullmatch(r"sha256:[0-9a-f]{64}", layer["digest"]):
        raise ValueError
    return blobs / layer["digest"].replace(":", "-")


def _parameters(text: str) -> dict[str, Any]:
    given = {_SETTING_OF[k]: value for k, value in json.loads(text).items() if k in _SETTING_OF}
    for key in ("max_tokens", "context"):
        if given.get(key) in (0, -1, -2):  # No limit of its own.
            del given[key]
    if given.get("penalty_window") == -1:  # The whole context.
        given["penalty_window"] = given.get("context", AUTOMATIC_CONTEXT)
    return given


def _examples(text: str) -> tuple[Message, ...]:
    messages = [Message(m["role"].lower(), well_formed(m["content"])) for m in json.loads(text)]
    if any(message.role not in ("system", "user", "assistant") for message in messages):
        raise ValueError
    return tuple(messages)
