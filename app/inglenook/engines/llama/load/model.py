"""Loads a GGUF file's weights."""

import ctypes
import os
import re
from ctypes import c_void_p
from pathlib import Path
from typing import Any

import llama_cpp

from inglenook.core.errors import (
    ComputeError,
    SettingError,
    UnknownArchitectureError,
    UserError,
    explain_file_errors,
)
from inglenook.core.events import Progress, Report
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.files.corrections import corrected_metadata
from inglenook.engines.files.gguf_header import OPENING_BYTES, read_header, read_opening
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.llama.load.parameters import model_parameters, user_overrides
from inglenook.engines.llama.native.backends import start_cpu
from inglenook.engines.llama.native.log import listening

OUT_OF_RESOURCES = re.compile(r"alloc|memory|vk::|CUDA error|initialize.*backend", re.IGNORECASE)
_TOO_NEW = re.compile(r"unknown (model architecture|pre-tokenizer|tokenizer)|invalid ggml type")
UNKNOWN_KIND = Phrase(
    "errors",
    "{path} is a kind of model that this version can't run ({reason}). "
    "Update Inglenook or choose another model.",
)


class Model:
    def __init__(
        self,
        path: Path,
        settings: ModelSettings,
        plan: Plan | None,
        report: Report,
        *,
        vocabulary_only: bool = False,
    ) -> None:
        start_cpu()
        # As llama.cpp reports them: how many layers each device was given.
        self.placed: dict[str, int] = {}
        self.adapters: dict[Path, object] = {}
        self.streams_weights = bool(plan and plan.streams_weights)
        percent_reported = -1

        def on_progress(fraction: float, _data: c_void_p) -> bool:
            nonlocal percent_reported
            if (percent := int(fraction * 100)) > percent_reported:
                percent_reported = percent
                report(Progress(Phrase("progress", "Loading the model"), fraction))
            return True

        params = model_parameters(settings, plan, _corrections(path) | user_overrides(settings))
        params.vocab_only = vocabulary_only
        params.progress_callback = llama_cpp.llama_progress_callback(on_progress)
        with listening(self._note_placement):
            self.handle = load_weights(path, params, overridden=bool(settings["override_kv"]))
        if plan and (joint := next((name for name in self.placed if "Meta" in name), None)):
            # Split by tensor, every layer is on all the devices at once.
            self.placed[" + ".join(s.device.name for s in plan.shares)] = self.placed.pop(joint)

    def metadata(self, key: str) -> str:
        """A metadata value as text, cut to 255 bytes."""
        buffer = ctypes.create_string_buffer(256)
        llama_cpp.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    @property
    def on_gpu(self) -> bool:
        return bool(self.placed.keys() - {"CPU"})

    @property
    def vocabulary_size(self) -> int:
        vocabulary = llama_cpp.llama_model_get_vocab(self.handle)
        assert vocabulary
        return int(llama_cpp.llama_vocab_n_tokens(vocabulary))

    @property
    def trained_context(self) -> int:
        return int(llama_cpp.llama_model_n_ctx_train(self.handle))

    @property
    def chat_template(self) -> str:
        source = llama_cpp.llama_model_chat_template(self.handle, None)
        return source.decode(errors="replace") if source else ""

    def _note_placement(self, line: str) -> None:
        if match := re.match(r"load_tensors: layer +\d+ assigned to device (.+), is_swa", line):
            self.placed[match[1]] = self.placed.get(match[1], 0) + 1


def _corrections(path: Path) -> dict[str, int]:
    """The whole header takes a while to read, so it is read only where one can be needed."""
    with explain_file_errors(path), path.open("rb") as file:
        is_glm = read_opening(file.read(OPENING_BYTES)).architecture == "glm4"
    return corrected_metadata(read_header(path)) if is_glm else {}


def load_weights(path: Path, params: Any, *, overridden: bool = False) -> llama_cpp.llama_model_p:
    lines: list[str] = []
    with listening(lines.append) as errors:
        handle = llama_cpp.llama_model_load_from_file(os.fsencode(path), params)
    failure = None if handle else _load_failure(path, errors)
    ignored = [line for line in lines if "Bad metadata override" in line] if overridden else []
    if ignored or (overridden and type(failure) is UserError):
        raise SettingError(
            Phrase(
                "errors", "The metadata overrides don't suit this model ({reason}). Correct them."
            ),
            reason=(ignored or errors or ["?"])[0].rpartition(": ")[2],
        )
    if failure:
        raise failure
    assert handle
    if llama_cpp.llama_model_has_encoder(handle):
        raise UserError(
            Phrase("errors", "{path} is an encoder model, which can't chat. Choose another."),
            path=path,
        )
    return llama_cpp.llama_model_p(handle)


def _load_failure(path: Path, errors: list[str]) -> UserError:
    reason = errors[0].rpartition("error loading model: ")[2] if errors else "?"
    kind = UserError
    if "not within the file bounds" in reason:
        phrase = Phrase("errors", "{path} is truncated: its end is missing. Download it again.")
    elif _TOO_NEW.search(reason):
        kind, phrase = UnknownArchitectureError, UNKNOWN_KIND
    elif "SPLIT_MODE_TENSOR" in reason:
        phrase = Phrase("errors", "This model can't be split by tensor. Split by layer instead.")
    elif OUT_OF_RESOURCES.search(reason.replace(str(path), "")):
        kind = ComputeError
        phrase = Phrase(
            "errors",
            "There was no memory for the model ({reason}). Close other apps, or choose a "
            "smaller model.",
        )
    elif path.name.startswith("sha256-"):
        phrase = Phrase(
            "errors",
            "Ollama keeps this model in a form of its own, which llama.cpp can't load ({reason}). "
            "Download its GGUF version from Hugging Face instead.",
        )
    else:
        phrase = Phrase(
            "errors",
            "{path} could not be loaded ({reason}). Download it again or choose another model.",
        )
    return kind(phrase, path=path, reason=reason[:300])
