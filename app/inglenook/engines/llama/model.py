"""Loads a GGUF file's weights."""

import os
import re
from ctypes import c_void_p
from pathlib import Path

import llama_cpp

from inglenook.core.errors import UserError
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.engines.interface import Report
from inglenook.engines.llama.native_log import listening, start_backend


class Model:
    def __init__(self, path: Path, report: Report, *, vocabulary_only: bool = False) -> None:
        start_backend()
        self.gpu_layers = 0
        percent_reported = -1

        def on_progress(fraction: float, _data: c_void_p) -> bool:
            nonlocal percent_reported
            if (percent := int(fraction * 100)) > percent_reported:
                percent_reported = percent
                report(Progress(Phrase("progress", "Loading the model"), fraction))
            return True

        params = llama_cpp.llama_model_default_params()
        params.vocab_only = vocabulary_only
        params.progress_callback = llama_cpp.llama_progress_callback(on_progress)
        with listening(self._note_offload) as errors:
            handle = llama_cpp.llama_model_load_from_file(os.fsencode(path), params)
        if not handle:
            raise _load_failure(path, errors)
        self.handle = handle
        if llama_cpp.llama_model_has_encoder(handle):
            raise UserError(
                Phrase("errors", "{path} is an encoder model, which can't chat. Choose another."),
                path=path,
            )

    @property
    def trained_context(self) -> int:
        return int(llama_cpp.llama_model_n_ctx_train(self.handle))

    @property
    def chat_template(self) -> str:
        source = llama_cpp.llama_model_chat_template(self.handle, None)
        return source.decode(errors="replace") if source else ""

    def _note_offload(self, line: str) -> None:
        if match := re.search(r"offloaded (\d+)/\d+ layers to GPU", line):
            self.gpu_layers = int(match[1])


def _load_failure(path: Path, errors: list[str]) -> UserError:
    reason = errors[0].rpartition("error loading model: ")[2] if errors else "?"
    if "not within the file bounds" in reason:
        phrase = Phrase("errors", "{path} is truncated: its end is missing. Download it again.")
    elif "unknown model architecture" in reason:
        phrase = Phrase(
            "errors",
            "{path} is a kind of model that this version can't run ({reason}). "
            "Update Inglenook or choose another model.",
        )
    else:
        phrase = Phrase(
            "errors",
            "{path} could not be loaded ({reason}). Download it again or choose another model.",
        )
    return UserError(phrase, path=path, reason=reason[:300])
