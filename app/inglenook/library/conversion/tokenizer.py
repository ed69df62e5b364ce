"""Turns a repository's tokenizer.json into GGUF's description of a vocabulary."""

import re
from pathlib import Path
from typing import Any

import gguf

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase

_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp knows each way of splitting text by a name. A wrong guess would degrade every answer
# without any error, so an unknown way is refused.
_SPLITTERS = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (_WORDS.replace("DIGITS", r"\p{N}{1,3}"),): "llama-bpe",
    (_WORDS.replace("DIGITS", r"\p{N}"),): "qwen2",
}
_CONTROL_SHAPE = re.compile(r"<[|｜].*[|｜]>")


class Tokenizer:
    def __init__(self, description: dict[str, Any], size: int) -> None:
        self._description = description
        self._size = size
        model = description["model"]
        self._sentencepiece = model["type"] == "BPE" and model.get("byte_fallback")
        splitter = "default" if self._sentencepiece else _SPLITTERS.get(_steps(description))
        if model["type"] != "BPE" or not splitter:
            raise UserError(
                Phrase(
                    "errors",
                    "This model's tokenizer is of a kind that can't be converted. Look for a "
                    "GGUF version of it.",
                )
            )
        self._splitter = splitter

    def write(self, writer: gguf.GGUFWriter, folder: Path, generation: dict[str, Any]) -> None:
        tokens, kinds = self._tokens()
        writer.add_tokenizer_model("llama" if self._sentencepiece else "gpt2")
        writer.add_tokenizer_pre(self._splitter)
        writer.add_token_list(tokens)
        writer.add_token_types(kinds)
        if self._sentencepiece:
            writer.add_token_scores(self._merge_scores(tokens))
        special = gguf.SpecialVocab(folder, not self._sentencepiece, n_vocab=self._size)
        special.add_special_token.setdefault("bos", self._adds_a_prefix())
        enders = generation.get("eos_token_id") or []
        enders = [enders] if isinstance(enders, int) else enders
        others = [token for token in enders if token != special.special_token_ids.get("eos")]
        for role, token in zip(("eot", "eom"), others, strict=False):
            special.special_token_ids.setdefault(role, token)
        special.add_to_gguf(writer, quiet=True)

    def _tokens(self) -> tuple[list[str], list[int]]:
        tokens = [f"[PAD{index}]" for index in range(self._size)]
        kinds: list[int] = [gguf.TokenType.UNUSED] * self._size
        model = self._description["model"]
        for text, index in model["vocab"].items():
            is_byte = self._sentencepiece and re.fullmatch(r"<0x[0-9A-F]{2}>", text)
            tokens[index] = text
            kinds[index] = gguf.TokenType.BYTE if is_byte else gguf.TokenType.NORMAL
        for added in self._description.get("added_tokens", []):
            text, index = added["content"], added["id"]
            if added.get("special") or _CONTROL_SHAPE.fullmatch(text):
                tokens[index], kinds[index] = text, gguf.TokenType.CONTROL
            else:
                tokens[index], kinds[index] = text.replace("▁", " "), gguf.TokenType.USER_DEFINED
        return tokens, kinds

    def _merge_scores(self, tokens: list[str]) -> list[float]:
        """llama.cpp merges SentencePiece tokens by score, so an early merge scores high."""
        merges = self._description["model"]["merges"]
        ranks: dict[str, int] = {}
        for rank, merge in enumerate(merges):
            ranks.setdefault("".join(merge.split(" ") if isinstance(merge, str) else merge), rank)
        return [-float(ranks.get(token, len(merges))) for token in tokens]

    def _adds_a_prefix(self) -> bool:
        processor = self._description.get("post_processor") or {}
        return any(
            "SpecialToken" in (step.get("single") or [{}])[0]
            for step in processor.get("processors", [processor])
        )


def _steps(description: dict[str, Any]) -> tuple[str, ...]:
    splitter = description.get("pre_tokenizer") or {"type": "None"}
    return tuple(
        step["pattern"].get("Regex") if step["type"] == "Split" else step["type"]
        for step in splitter.get("pretokenizers", [splitter])
        if step.get("use_regex", True)
    )
