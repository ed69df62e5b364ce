"""A sentence-transformers repository of BERT or XLM-RoBERTa, as llama.cpp wants it."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf

from inglenook.engines.files.embedding_recipes import PASSAGE_KEY, QUERY_KEY, TOKENS_KEY
from inglenook.library.conversion.files import POOLING_FILE
from inglenook.library.conversion.safetensors import PlannedTensor
from inglenook.library.conversion.source import (
    MAX_LAYERS,
    DecoderSource,
    Source,
    explain_bad_description,
    read_description,
    unsupported,
)
from inglenook.library.conversion.tokenizer import MAX_VOCABULARY
from inglenook.library.hub.references import local_names

_POOLINGS = {
    "mean": gguf.PoolingType.MEAN,
    "cls": gguf.PoolingType.CLS,
    "lasttoken": gguf.PoolingType.LAST,
}
_POSITIONS = "position_embd.weight"


def source_in(folder: Path) -> Source:
    with explain_bad_description():
        config = read_description(folder, "config.json", needed=True)
        is_encoder = config["architectures"][0] in ("BertModel", "XLMRobertaModel")
    return EncoderSource(folder, config) if is_encoder else DecoderSource(folder)


class EncoderSource(Source):
    architecture = "bert"

    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self._folder, self._config = folder, config
        with explain_bad_description():
            for key, usual in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
                if config.get(key, usual) != usual:
                    raise unsupported(f"{key}: {config[key]}")
            if config["num_hidden_layers"] > MAX_LAYERS or config["vocab_size"] > MAX_VOCABULARY:
                raise ValueError("too many layers or tokens")
            self.bytes_per_weight = (
                2 if "16" in str(config.get("dtype") or config.get("torch_dtype")) else 4
            )
            self.width, self._pooling = int(config["hidden_size"]), self._read_pooling()
            self._tokenizer = self._json("tokenizer.json", needed=True)
            self._normalisers = _steps(self._tokenizer.get("normalizer") or {})
            kind, bert = self._tokenizer["model"]["type"], self._normalisers.get("BertNormalizer")
            if kind != "Unigram" and not (kind == "WordPiece" and bert):
                raise unsupported(f"a {kind} tokenizer")
            # RoBERTa counts its positions from beyond the padding token.
            is_roberta = config["architectures"][0] == "XLMRobertaModel"
            self._first_position = config["pad_token_id"] + 1 if is_roberta else 0

    def describe(self, writer: gguf.GGUFWriter) -> None:
        config = self._config
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(config["max_position_embeddings"] - self._first_position)
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        writer.add_layer_norm_eps(config["layer_norm_eps"])
        writer.add_causal_attention(False)
        writer.add_pooling_type(self._pooling)
        prompts = self._json("config_sentence_transformers.json").get("prompts") or {}
        writer.add_string(QUERY_KEY, prompts.get("query") or "")
        writer.add_string(PASSAGE_KEY, prompts.get("document") or prompts.get("passage") or "")
        if length := self._json("sentence_bert_config.json").get("max_seq_length"):
            writer.add_uint32(TOKENS_KEY, length)
        writer.add_token_type_count(config["type_vocab_size"])
        self._describe_vocabulary(writer)

    def tensors(self) -> Iterator[PlannedTensor]:
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, self._config["num_hidden_layers"])
        for source_name, stored in self.stored_tensors():
            plain_name = source_name.removeprefix("bert.").removeprefix("roberta.")
            if plain_name.startswith("pooler."):
                continue
            if not (name := names.get_name(plain_name, (".weight", ".bias"))):
                raise unsupported(source_name)
            kept = stored.from_row(self._first_position) if name == _POSITIONS else stored
            is_added = name in (_POSITIONS, "token_types.weight")  # ggml adds only float32.
            yield PlannedTensor(name, kept.shape, kept.read, needs_full_precision=is_added)

    def _read_pooling(self) -> gguf.PoolingType:
        for module in read_description(self._folder, "modules.json"):
            if module["type"].rpartition(".")[2] not in ("Transformer", "Pooling", "Normalize"):
                raise unsupported(module["type"])
        # A download has no subfolders.
        config = self._json(POOLING_FILE) or self._json(local_names(POOLING_FILE)[1], needed=True)
        chosen = [k.removeprefix("pooling_mode_") for k, on in config.items() if on is True]
        modes = [mode for mode in chosen if mode != "include_prompt"] or [config["pooling_mode"]]
        name = "+".join(modes).removesuffix("_tokens").removesuffix("_token")
        if name not in _POOLINGS:
            raise unsupported(f"{name} pooling")
        return _POOLINGS[name]

    def _describe_vocabulary(self, writer: gguf.GGUFWriter) -> None:
        model, size = self._tokenizer["model"], self._config["vocab_size"]
        tokens = [f"[PAD{index}]" for index in range(size)]
        kinds, scores = [gguf.TokenType.UNUSED] * size, [-10_000.0] * size
        if is_unigram := model["type"] == "Unigram":
            for index, (text, score) in enumerate(model["vocab"]):
                tokens[index], kinds[index], scores[index] = text, gguf.TokenType.NORMAL, score
        else:
            # llama.cpp marks the start of a word, where WordPiece marks its continuation.
            for text, index in model["vocab"].items():
                tokens[index] = text[2:] if text.startswith("##") else f"▁{text}"
                kinds[index] = gguf.TokenType.NORMAL
        for added in self._tokenizer["added_tokens"]:
            if added["special"]:
                tokens[added["id"]], kinds[added["id"]] = added["content"], gguf.TokenType.CONTROL
        unknown = model["unk_id"] if is_unigram else model["vocab"][model["unk_token"]]
        kinds[unknown] = gguf.TokenType.UNKNOWN
        writer.add_tokenizer_model("t5" if is_unigram else "bert")
        writer.add_tokenizer_pre("default")
        writer.add_token_list(tokens)
        writer.add_token_types(kinds)
        first, last = ("<s>", "</s>") if "</s>" in tokens else ("[CLS]", "[SEP]")
        writer.add_bos_token_id(tokens.index(first))
        writer.add_eos_token_id(tokens.index(last))
        writer.add_sep_token_id(tokens.index(last))
        writer.add_unk_token_id(unknown)
        writer.add_add_bos_token(True)
        writer.add_add_eos_token(True)
        if is_unigram:
            writer.add_token_scores(scores)
            writer.add_add_space_prefix(True)
            writer.add_remove_extra_whitespaces(True)
            if precompiled := self._normalisers.get("Precompiled"):
                writer.add_precompiled_charsmap(
                    base64.b64decode(precompiled["precompiled_charsmap"])
                )
        else:
            bert = self._normalisers["BertNormalizer"]
            strips = bert["lowercase"] if bert["strip_accents"] is None else bert["strip_accents"]
            writer.add_bool("tokenizer.ggml.normalizer.lowercase", bert["lowercase"])
            writer.add_bool("tokenizer.ggml.normalizer.strip_accents", strips)


def _steps(normaliser: dict[str, Any]) -> dict[str, Any]:
    return {step.get("type"): step for step in normaliser.get("normalizers", [normaliser])}
