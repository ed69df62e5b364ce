"""A repository's configuration and tensors, as llama.cpp wants them."""

import json
import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from inglenook.core.errors import MALFORMED, UserError
from inglenook.core.phrases import Phrase
from inglenook.library.conversion import projector
from inglenook.library.conversion.projector import ProjectorSource
from inglenook.library.conversion.safetensors import PlannedTensor, StoredTensor, list_tensors
from inglenook.library.conversion.tokenizer import Tokenizer
from inglenook.library.hub.references import local_names
from inglenook.prompts.template import template_in


@dataclass(frozen=True)
class _Family:
    architecture: gguf.MODEL_ARCH
    # transformers rotates a head's two halves against each other, and llama.cpp its neighbours.
    reorders_heads: bool = False
    rotated_share: float = 1


_PLAIN_YARN = {"attention_factor": None, "mscale": None, "beta_fast": 32, "beta_slow": 1}
MAX_LAYERS = 512  # As in llama.cpp.
_FAMILIES = {
    "LlamaForCausalLM": _Family(gguf.MODEL_ARCH.LLAMA, reorders_heads=True),
    "MistralForCausalLM": _Family(gguf.MODEL_ARCH.LLAMA, reorders_heads=True),
    "Qwen2ForCausalLM": _Family(gguf.MODEL_ARCH.QWEN2),
    "Qwen3ForCausalLM": _Family(gguf.MODEL_ARCH.QWEN3),
    "GlmForCausalLM": _Family(gguf.MODEL_ARCH.CHATGLM, rotated_share=0.5),
    "Glm4ForCausalLM": _Family(gguf.MODEL_ARCH.GLM4, rotated_share=0.5),
}


@contextmanager
def explain_bad_description() -> Iterator[None]:
    try:
        yield
    except FloatingPointError as error:
        raise unsupported("weights beyond ±65,504") from error
    except (*MALFORMED, struct.error) as error:
        raise UserError(
            Phrase(
                "errors",
                "The model's configuration or tokenizer files are incomplete or damaged "
                "({reason}). Look for a GGUF version of it.",
            ),
            reason=f"{type(error).__name__}: {error}"[:200],
        ) from error


def unsupported(what: object) -> UserError:
    if what == "ChatGLMModel":
        return UserError(
            Phrase(
                "errors",
                "This is a ChatGLMModel repository, which only its own code can read. Use its "
                "“-hf” twin, or a GGUF version.",
            )
        )
    return UserError(
        Phrase(
            "errors",
            "This model uses {what}, which can't be converted: only plain Llama, Mistral, Qwen2, "
            "Qwen3, GLM-4, SmolVLM and BERT models can. Look for a GGUF version of it.",
        ),
        what=str(what)[:200],
    )


def read_description(folder: Path, name: str, *, needed: bool = False) -> Any:
    path = folder / name
    if needed and not path.exists():
        raise ValueError(f"{name} is missing")
    return json.loads(path.read_bytes()) if path.exists() else {}


class Source(ABC):
    """A folder of safetensors. It can be checked before the weights are there."""

    architecture: str
    bytes_per_weight: int
    width: int
    projector: ProjectorSource | None = None
    _folder: Path

    @abstractmethod
    def describe(self, writer: gguf.GGUFWriter) -> None: ...

    @abstractmethod
    def tensors(self) -> Iterator[PlannedTensor]: ...

    def weight_files(self) -> list[str]:
        with explain_bad_description():
            index = self._json("model.safetensors.index.json")
            return sorted(set(index["weight_map"].values())) if index else ["model.safetensors"]

    def count_weights(self) -> int:
        with explain_bad_description():
            return sum(math.prod(stored.shape) for _, stored in self.stored_tensors())

    def stored_tensors(self) -> Iterator[tuple[str, StoredTensor]]:
        for file in self.weight_files():
            yield from list_tensors(self._folder / local_names(file)[0]).items()

    def _json(self, name: str, *, needed: bool = False) -> dict[str, Any]:
        return {**read_description(self._folder, name, needed=needed)}


class DecoderSource(Source):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with explain_bad_description():
            config = self._json("config.json", needed=True)
            if (architecture := config["architectures"][0]) in projector.ARCHITECTURES:
                preprocessor = self._json("preprocessor_config.json", needed=True)
                self.projector = ProjectorSource(config, preprocessor)
                config = config["text_config"] | config
                architecture = f"{config['text_config']['model_type'].title()}ForCausalLM"
            if architecture not in _FAMILIES:
                raise unsupported(architecture)
            self._config, self.width = config, int(config["hidden_size"])
            self._family = _FAMILIES[architecture]
            self.architecture = gguf.MODEL_ARCH_NAMES[self._family.architecture]
            self.bytes_per_weight = 2 + 2 * ("float32" in map(config.get, ("dtype", "torch_dtype")))
            if quantization := config.get("quantization_config"):
                raise unsupported(quantization.get("quant_method", "quantization_config"))
            if (activation := config.get("hidden_act") or "silu") not in ("silu", "swish"):
                raise unsupported(f"hidden_act: {activation}")
            self._rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
            self._rope_kind = self._rope.get("rope_type", self._rope.get("type", "default"))
            if self._rope_kind not in ("default", "linear", "llama3", "yarn"):
                raise unsupported(f"{self._rope_kind} RoPE")
            if unusual := [k for k, v in _PLAIN_YARN.items() if self._rope.get(k, v) != v]:
                raise unsupported(f"YaRN with {unusual[0]}")
            self._rope_base = self._rope.get("rope_theta", config.get("rope_theta", 10000.0))
            self._heads = config["num_attention_heads"]
            self._kv_heads = config.get("num_key_value_heads") or self._heads
            self._head_size = config.get("head_dim") or config["hidden_size"] // self._heads
            description = self._json("tokenizer.json", needed=True)
            self._tokenizer = Tokenizer(description, config["vocab_size"])

    def describe(self, writer: gguf.GGUFWriter) -> None:
        config = self._config
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(self._context_length())
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(self._heads)
        writer.add_head_count_kv(self._kv_heads)
        writer.add_key_length(self._head_size)
        writer.add_value_length(self._head_size)
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_vocab_size(config["vocab_size"])
        self._describe_rope(writer)
        settings = self._json("tokenizer_config.json")
        self._tokenizer.write(writer, settings, config | self._json("generation_config.json"))
        if template := template_in(self._folder, settings):
            writer.add_chat_template(template)

    def tensors(self) -> Iterator[PlannedTensor]:
        if self._rope_kind == "llama3":
            yield PlannedTensor("rope_freqs.weight", (self._head_size // 2,), self._rope_factors)
        if (layers := self._config["num_hidden_layers"]) > MAX_LAYERS:
            raise ValueError(f"{layers} layers")
        names = gguf.get_tensor_name_map(self._family.architecture, layers)
        # All of these families have output weights of their own, unless they say otherwise.
        lacks_output = not self._config.get("tie_word_embeddings", False)
        for source_name, stored in self.stored_tensors():
            is_projectors = self.projector and source_name.startswith(projector.PREFIXES)
            if is_projectors or source_name.endswith("rotary_emb.inv_freq"):
                continue
            plain_name = source_name.replace("model.text_model.", "model.")
            if not (name := names.get_name(plain_name, (".weight", ".bias"))):
                raise unsupported(source_name)
            lacks_output &= name != "output.weight"
            yield PlannedTensor(name, stored.shape, partial(self._read, name, stored))
        if lacks_output:  # llama.cpp would take the embeddings in their place.
            raise ValueError("lm_head is missing, and tie_word_embeddings is off")

    def _context_length(self) -> int:
        """llama.cpp runs these families without a sliding window, which is right only inside it."""
        config = self._config
        window = config.get("use_sliding_window", True) and config.get("sliding_window")
        return int(min(config["max_position_embeddings"], window or math.inf))

    def _describe_rope(self, writer: gguf.GGUFWriter) -> None:
        rope = self._config | self._rope
        share = rope.get("partial_rotary_factor") or self._family.rotated_share
        writer.add_rope_dimension_count(int(self._head_size * share))
        writer.add_rope_freq_base(self._rope_base)
        if self._rope_kind in ("linear", "yarn"):
            writer.add_rope_scaling_type(gguf.RopeScalingType(self._rope_kind))
            writer.add_rope_scaling_factor(rope["factor"])
        if self._rope_kind == "yarn":
            original = rope.get("original_max_position_embeddings")
            writer.add_rope_scaling_orig_ctx_len(original or rope["max_position_embeddings"])

    def _read(self, name: str, stored: StoredTensor) -> Iterator[NDArray[np.float32]]:
        if not self._family.reorders_heads or (".attn_q." not in name and ".attn_k." not in name):
            yield from stored.read()
            return
        for heads in stored.read(self._head_size):
            halves = heads.reshape(-1, 2, self._head_size // 2, *heads.shape[1:])
            yield halves.swapaxes(1, 2).reshape(heads.shape)

    def _rope_factors(self) -> Iterator[NDArray[np.float32]]:
        """Llama 3.1 slows its long wavelengths by `factor`, and blends in the middle ones."""
        rope = self._rope
        exponents = np.arange(0, self._head_size, 2) / self._head_size
        turns = rope["original_max_position_embeddings"] / (
            2 * math.pi * self._rope_base**exponents
        )
        low, high = rope["low_freq_factor"], rope["high_freq_factor"]
        kept = np.clip((turns - low) / (high - low), 0, 1)
        yield np.asarray(1 / (kept + (1 - kept) / rope["factor"]), np.float32)
