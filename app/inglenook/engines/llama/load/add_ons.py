"""LoRA adapters and control vectors."""

import ctypes
import os
import re
from pathlib import Path
from typing import Any

import llama_cpp

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.core.settings.forms import read_add_on
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.files.gguf_header import read_header
from inglenook.engines.llama.load.model import Model
from inglenook.engines.llama.native.log import listening


def add_on_bytes(settings: ModelSettings) -> int:
    """Also checks that each file is there, and is what it is given as."""
    paths = {
        key: [path for path, _ in _listed(settings[key])] for key in ("lora", "control_vector")
    }
    for path in paths["lora"]:
        if read_header(path).text("adapter.type") != "lora":
            raise UserError(
                Phrase("errors", "{path} is not a LoRA adapter. Choose another file."), path=path
            )
    for path in paths["control_vector"]:
        names = [tensor.name for tensor in read_header(path).tensors]
        if not names or not all(re.fullmatch(r"direction\.[1-9]\d{0,3}", name) for name in names):
            raise UserError(
                Phrase("errors", "{path} is not a control vector. Choose another file."), path=path
            )
    return sum(path.stat().st_size for path in paths["lora"])


def apply_add_ons(
    model: Model, context: llama_cpp.llama_context_p, settings: ModelSettings
) -> None:
    if adapters := _listed(settings["lora"]):
        handles = (llama_cpp.llama_adapter_lora_p_ctypes * len(adapters))(
            *(_adapter(model, path) for path, _ in adapters)
        )
        strengths = (ctypes.c_float * len(adapters))(*(strength for _, strength in adapters))
        llama_cpp.llama_set_adapters_lora(context, handles, len(adapters), strengths)
    if vectors := _listed(settings["control_vector"]):
        _apply_control_vectors(model.handle, context, vectors)


def _listed(texts: tuple[str, ...]) -> list[tuple[Path, float]]:
    return [(path.expanduser(), strength) for path, strength in map(read_add_on, texts)]


def _adapter(model: Model, path: Path) -> Any:
    """Loaded once for all of a model's contexts, since it is freed only with the model."""
    if path not in model.adapters:
        with listening() as errors:
            handle = llama_cpp.llama_adapter_lora_init(model.handle, os.fsencode(path))
        if not handle:
            raise _misfit(path, errors[-1].rpartition("adapter: ")[2] if errors else "?")
        model.adapters[path] = handle
    return model.adapters[path]


def _apply_control_vectors(
    model: llama_cpp.llama_model_p,
    context: llama_cpp.llama_context_p,
    vectors: list[tuple[Path, float]],
) -> None:
    import gguf
    import numpy as np

    layers, width = llama_cpp.llama_model_n_layer(model), llama_cpp.llama_model_n_embd(model)
    total = np.zeros((layers, width), np.float32)  # Its first row is for layer 1.
    for path, strength in vectors:
        for tensor in gguf.GGUFReader(path).tensors:
            layer = int(tensor.name.partition(".")[2])
            if layer > layers or tensor.data.shape != (width,) or tensor.data.dtype != np.float32:
                raise _misfit(path, f"{tensor.name}: {tensor.data.dtype} {tensor.data.shape}")
            total[layer - 1] += strength * tensor.data
    data = total.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
    if llama_cpp.llama_set_adapter_cvec(context, data, total.size, width, 1, layers):
        raise _misfit(vectors[0][0], "?")


def _misfit(path: Path, reason: str) -> UserError:
    return UserError(
        Phrase(
            "errors",
            "{path} doesn't suit this model ({reason}). Remove it, or use the model that it was "
            "made for.",
        ),
        path=path,
        reason=reason[:200],
    )
