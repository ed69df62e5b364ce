"""The folder's own tokenizer and chat template."""

import re
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from inglenook.engines.ctranslate.folder import damaged, read_json
from inglenook.prompts.template import template_in
from inglenook.streaming.thought_formats import ThoughtFormat, markers_in

# Byte-level BPE spells a printable byte as itself, and the others from U+0100 on.
_UNPRINTABLE = (*range(0x21), *range(0x7F, 0xA1), 0xAD)
_BYTE_OF = {chr(0x100 + _UNPRINTABLE.index(b) if b in _UNPRINTABLE else b): b for b in range(256)}


class FolderVocabulary:
    def __init__(self, folder: Path) -> None:
        try:
            self._tokenizer = tokenizer = Tokenizer.from_str(
                (folder / "tokenizer.json").read_text("utf-8-sig")
            )
        except Exception as error:  # The library raises nothing more exact.
            raise damaged(folder / "tokenizer.json") from error
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.size = int(tokenizer.get_vocab_size())
        settings = read_json(folder, "config.json") | read_json(folder, "tokenizer_config.json")
        self.template = template_in(folder, settings)
        self._added = tokenizer.get_added_tokens_decoder()
        self.special = {token.content for token in self._added.values()}
        self.markers = {t.content: number for number, t in self._added.items() if t.special}
        self.use_thought_formats(())
        self.bos, self.eos = (self._id_of(settings.get(f"{end}_token")) for end in ("bos", "eos"))
        self.wants_bos = tokenizer.encode("a").ids[:1] == [self.bos]
        stated = read_json(folder, "generation_config.json").get("eos_token_id") or []
        self.end_tokens = {self.eos, *(stated if isinstance(stated, list) else [stated])} - {-1}

    def use_thought_formats(self, formats: Sequence[ThoughtFormat]) -> None:
        """Their control tokens are spelt out for the reasoning stage, which then drops them."""
        self.reasoning_markers = shown = markers_in(formats, self.markers)
        self._hidden = {number for text, number in self.markers.items() if text not in shown}

    def spelling(self, token: int) -> str:
        return (self._tokenizer.id_to_token(token) or "") if token >= 0 else ""

    def is_control(self, token: int) -> bool:
        return token in self._added and bool(self._added[token].special)

    def absorbs_whitespace(self, token: int) -> tuple[bool, bool]:
        return self._added[token].lstrip, self._added[token].rstrip

    def encode(self, text: str, *, parse_control: bool = False) -> list[int]:
        self._tokenizer.encode_special_tokens = not parse_control
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        shown = [token for token in tokens if token not in self._hidden]
        return str(self._tokenizer.decode(shown, skip_special_tokens=False))

    def bytes_of(self, token: int) -> bytes:
        """Decodes the token after another one, because a decoder may drop a leading space."""
        (*_, letter) = self.encode("a")
        text = self.decode([letter, token])[len(self.decode([letter])) :]
        if "\ufffd" in text:  # A part of a character.
            spelling = self.spelling(token)
            if re.fullmatch("<0x[0-9A-F]{2}>", spelling):
                return bytes.fromhex(spelling[3:5])
            if set(spelling) <= _BYTE_OF.keys():
                return bytes(_BYTE_OF[character] for character in spelling)
        return text.encode()

    def _id_of(self, named: object) -> int:
        text = named.get("content") if isinstance(named, dict) else named
        found = self._tokenizer.token_to_id(text) if isinstance(text, str) else None
        return -1 if found is None else int(found)
