"""The Llama architecture: a repository's configuration and tensors, as llama.cpp wants them."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.library.conversion.safetensors import StoredTensor, list_tensors
from inglenook.library.conversion.tokenizer import Tokenizer


@dataclass(frozen=True)
class PlannedTensor:
    name: str
    shape: tuple[int, ...]
    read: Callable[[], NDArray[np.float32]]


@contextmanager
def explain_bad_description() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise UserError(
            Phrase(
                "errors",
                "The model's configuration or tokenizer files are incomplete or damaged "
                "({reason}). Look for a GGUF version of it.",
            ),
            reason=f"{type(error).__name__}: {error}"[:200],
        ) from error


def _unsupported(what: object) -> UserError:
    return UserError(
        Phrase(
            "errors",
            "This model uses {what}, which can't be converted: only plain Llama models can. "
            "Look for a GGUF version of it.",
        ),
        what=str(what)[:200],
    )


class LlamaSource:
    """A folder of safetensors. It can be checked before the weights are there."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with explain_bad_description():
            self._config = config = self._json("config.json")
            if (architecture := config["architectures"][0]) != "LlamaForCausalLM":
                raise _unsupported(architecture)
            if quantization := config.get("quantization_config"):
                raise _unsupported(quantization.get("quant_method", "quantization_config"))
            self._rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
            self._rope_kind = self._rope.get("rope_type", self._rope.get("type", "default"))
            if self._rope_kind not in ("default", "linear", "llama3"):
                raise _unsupported(f"{self._rope_kind} RoPE")
            self._rope_base = self._rope.get("rope_theta", config.get("rope_theta", 10000.0))
            self._heads = config["num_attention_heads"]
            self._kv_heads = config.get("num_key_value_heads") or self._heads
            self._head_size = config.get("head_dim") or config["hidden_size"] // self._heads
            if not (folder / "tokenizer.json").exists():
                raise ValueError("tokenizer.json is missing")
            self._tokenizer = Tokenizer(self._json("tokenizer.json"), config["vocab_size"])

    def weight_files(self) -> list[str]:
        with explain_bad_description():
            index = self._json("model.safetensors.index.json")
            return sorted(set(index["weight_map"].values())) if index else ["model.safetensors"]

    def describe(self, writer: gguf.GGUFWriter) -> None:
        config = self._config
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(self._heads)
        writer.add_head_count_kv(self._kv_heads)
        writer.add_key_length(self._head_size)
        writer.add_value_length(self._head_size)
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_vocab_size(config["vocab_size"])
        writer.add_rope_dimension_count(self._head_size)
        writer.add_rope_freq_base(self._rope_base)
        if self._rope_kind == "linear":
            writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
            writer.add_rope_scaling_factor(self._rope["factor"])
        if (prefix := self._json("tokenizer_config.json").get("add_prefix_space")) is not None:
            writer.add_add_space_prefix(prefix)
        self._tokenizer.write(writer, self._folder, self._json("generation_config.json"))

    def tensors(self) -> Iterator[PlannedTensor]:
        if self._rope_kind == "llama3":
            yield PlannedTensor("rope_freqs.weight", (self._head_size // 2,), self._rope_factors)
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, self._config["num_hidden_layers"])
        for file in self.weight_files():
            for source_name, stored in list_tensors(self._folder / Path(file).name).items():
                if source_name.endswith("rotary_emb.inv_freq"):
                    continue
                if not (name := names.get_name(source_name, (".weight", ".bias"))):
                    raise _unsupported(source_name)
                yield PlannedTensor(name, stored.shape, partial(self._read, name, stored))

    def _read(self, name: str, stored: StoredTensor) -> NDArray[np.float32]:
        data = stored.read()
        if ".attn_q." not in name and ".attn_k." not in name:
            return data
        # transformers rotates a head's two halves against each other; llama.cpp, its neighbours.
        halves = data.reshape(-1, 2, self._head_size // 2, *data.shape[1:])
        return halves.swapaxes(1, 2).reshape(data.shape)

    def _rope_factors(self) -> NDArray[np.float32]:
        """Llama 3.1 slows its long wavelengths by `factor`, and blends in the middle ones."""
        rope = self._rope
        exponents = np.arange(0, self._head_size, 2) / self._head_size
        turns = rope["original_max_position_embeddings"] / (
            2 * math.pi * self._rope_base**exponents
        )
        low, high = rope["low_freq_factor"], rope["high_freq_factor"]
        kept = np.clip((turns - low) / (high - low), 0, 1)
        return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), np.float32)

    def _json(self, name: str) -> dict[str, Any]:
        path = self._folder / name
        return {**json.loads(path.read_bytes())} if path.exists() else {}
