"""Character cards, V1 to V3: JSON, by itself or in a text chunk of a PNG."""

import re
from base64 import b64decode
from collections.abc import Callable
from io import BytesIO
from typing import Any

from inglenook.chat.presets import Preset
from inglenook.core.phrases import Phrase
from inglenook.storage.importers.incoming import Json, paragraphs, text_of

PNG_SIGNATURE = b"\x89PNG"
# The names that the fields had before V1.
_EARLY = {
    "name": "char_name",
    "description": "char_persona",
    "scenario": "world_scenario",
    "first_mes": "char_greeting",
    "mes_example": "example_dialogue",
}
_OLD_NAMES = {"<bot>": "{{char}}", "<char>": "{{char}}", "<user>": "{{user}}"}
_OLD_NAME = re.compile("|".join(_OLD_NAMES), re.IGNORECASE | re.ASCII)
_COMMENT = re.compile(r"\{\{(?://|comment:|hidden_key:)[^{}]*\}\}", re.IGNORECASE)
_DECORATORS = re.compile(r"\A(?:\s*@@.*)+")
_ROLE = Phrase("presets", "You are {char}, talking with {user}. Stay in character.").fill(
    char="{{char}}", user="{{user}}"
)
_HEADINGS = {
    "personality": Phrase("presets", "Personality: {text}"),
    "scenario": Phrase("presets", "Scenario: {text}"),
    "mes_example": Phrase("presets", "Examples of dialogue:\n{text}"),
}
_GREETINGS = Phrase("notices", "“{name}”: other greetings that were left out: {count:,}.")
_LORE = Phrase(
    "notices", "“{name}”: lorebook entries that wait for a keyword, and were left out: {count:,}."
)


def json_in_png(data: bytes) -> bytes | None:
    from PIL import PngImagePlugin

    with PngImagePlugin.PngImageFile(BytesIO(data)) as picture:
        chunks: dict[Any, Any] = picture.info
        if "ccv3" not in chunks and picture.width * picture.height < 10**8:
            chunks = picture.text  # This decodes the pixels, after which the chunks may come.
    texts = {str(key).lower(): text for key, text in chunks.items()}
    encoded = texts.get("ccv3") or texts.get("chara")
    return b64decode(f"{encoded}==") if encoded else None


def is_card(record: Json) -> bool:
    has_fields = not record.keys().isdisjoint(("first_mes", "personality", "char_persona"))
    return has_fields or str(record.get("spec")).startswith("chara_card")


def read_card(record: Json, say: Callable[[Phrase], str]) -> tuple[Preset, list[Phrase]]:
    """Also returns notes on what a preset has no place for."""
    card = record["data"] if isinstance(record.get("data"), dict) else record

    def text(key: str) -> str:
        return _tidied(card.get(key) or card.get(_EARLY.get(key, key)))

    def headed(key: str) -> str:
        body = re.sub("(?i)<start>", "", text(key)).strip()
        return body and say(_HEADINGS[key].fill(text=body))

    entries = (card.get("character_book") or {}).get("entries") or ()
    entries = [entry for entry in entries if entry.get("enabled", True) and entry.get("content")]
    lore = [
        _DECORATORS.sub("", _tidied(e["content"])).strip() for e in entries if e.get("constant")
    ]
    system = paragraphs(
        (
            (text("system_prompt") or "{{original}}").replace("{{original}}", say(_ROLE)),
            text("description"),
            headed("personality"),
            headed("scenario"),
            *lore,
            headed("mes_example"),
            text("post_history_instructions").replace("{{original}}", "").strip(),
        )
    )
    greetings = list(filter(None, map(_tidied, card.get("alternate_greetings") or ())))
    greeting, *others = [*filter(None, [text("first_mes")]), *greetings] or [""]
    name = text("name")
    counts = ((_GREETINGS, len(others)), (_LORE, len(entries) - len(lore)))
    return (
        Preset(name, {"system": system}, speaker=text("nickname") or name, greeting=greeting),
        [note.fill(name=name[:80], count=count) for note, count in counts if count],
    )


def _tidied(value: object) -> str:
    text = _COMMENT.sub("", text_of(value).replace("\r\n", "\n"))
    return _OLD_NAME.sub(lambda match: _OLD_NAMES[match[0].lower()], text).strip()
