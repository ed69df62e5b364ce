"""Recognises and checks a folder that CTranslate2's converter has made."""

import json
import math
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.phrases import Phrase
from inglenook.engines.hardware.footprint import Footprint, even_footprint

WEIGHTS = "model.bin"
VOCABULARIES = tuple(
    f"{side}vocabulary.{kind}" for side in ("", "shared_", "source_") for kind in ("json", "txt")
)
KNOWN_FILES = (
    WEIGHTS,
    *VOCABULARIES,
    *("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"),
    "chat_template.jinja",
)
_GENERATOR = "TransformerDecoderSpec"
_TYPES = ("float32", "int8", "int16", "int32", "float16", "bfloat16")
_USUAL_CONTEXT, _LONGEST = 2048, 2**20
_MAX_VARIABLES = 100_000
_PROCESS_BYTES = 200_000_000


@dataclass(frozen=True)
class ModelFolder:
    parameters: int
    quant: str
    context: int
    cache_weights: int  # For each token.

    def footprint(self, compute_type: str) -> Footprint:
        """A processor computes in 32 bits whatever it doesn't compute in 8."""
        compact = "int8" in (self.quant if compute_type == "default" else compute_type)
        weights = self.parameters * (1 if compact or compute_type == "auto" else 4)
        return even_footprint(weights, _PROCESS_BYTES, 4 * self.cache_weights, self.context)


def is_model_folder(path: Path) -> bool:
    return (path / WEIGHTS).is_file() and any((path / name).is_file() for name in VOCABULARIES)


def read_json(folder: Path, name: str) -> dict[str, Any]:
    path = folder / name
    try:
        with explain_file_errors(path):
            return {**json.loads(path.read_bytes())} if path.exists() else {}
    except (ValueError, TypeError, RecursionError):
        raise damaged(path) from None


def check_kind(start: bytes, where: object) -> None:
    """Checks the model's kind from the first bytes of the weights."""
    if (kind := start[6:100].partition(b"\0")[0].decode(errors="replace")) == _GENERATOR:
        return
    if not kind.endswith("Spec"):
        raise damaged(where)
    raise UserError(
        Phrase(
            "errors",
            "{path} is a {kind}: an encoder or an encoder-decoder model, which can't chat. Choose "
            "a generator.",
        ),
        path=where,
        kind=kind,
    )


def check_folder(folder: Path) -> ModelFolder:
    with explain_file_errors(folder), (folder / WEIGHTS).open("rb") as file:
        check_kind(file.read(100), folder)
        try:
            variables = _variables(file)
        except (ValueError, LookupError, struct.error):
            raise damaged(folder / WEIGHTS) from None
    if not (folder / "tokenizer.json").is_file():
        raise UserError(
            Phrase(
                "errors",
                "{path} has no tokenizer.json. Copy that and tokenizer_config.json into it from "
                "the original model.",
            ),
            path=folder,
        )
    stated = read_json(folder, "tokenizer_config.json").get("model_max_length")
    context = stated if isinstance(stated, int) and 0 < stated <= _LONGEST else _USUAL_CONTEXT
    # One matrix makes queries, keys and values, and the next takes as many as the queries.
    made = [
        s[0] for name, (s, _) in variables.items() if name.endswith("attention/linear_0/weight")
    ]
    taken = [
        s[1] for name, (s, _) in variables.items() if name.endswith("attention/linear_1/weight")
    ]
    _, kind = max(variables.values(), key=lambda variable: math.prod(variable[0]))
    parameters = sum(math.prod(shape) for shape, _ in variables.values())
    return ModelFolder(parameters, kind, context, sum(made) - sum(taken))


def _variables(file: BinaryIO) -> dict[str, tuple[tuple[int, ...], str]]:
    def take(layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))

    def text() -> str:
        return str(take(f"{take('H')[0]}s")[0].rstrip(b"\0"), "utf-8")

    file.seek(4)
    text()
    _revision, count = take("II")
    if not 0 < count < _MAX_VARIABLES:
        raise ValueError
    variables = {}
    for _ in range(count):
        name, shape, (kind, size) = text(), take(f"{take('B')[0]}I"), take("BI")
        variables[name] = shape, _TYPES[kind]
        file.seek(size, os.SEEK_CUR)
    for _ in range(2 * take("I")[0]):  # Aliases, which end the file.
        text()
    return variables


def damaged(path: object) -> UserError:
    return UserError(
        Phrase("errors", "{path} is damaged or truncated. Download it again."), path=path
    )
