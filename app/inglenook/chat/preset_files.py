"""Presets in files: our own, LM Studio's, and character cards."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from inglenook.chat import character_cards
from inglenook.chat.presets import MAX_NAME, Preset, own_presets, put_presets
from inglenook.core.errors import MALFORMED, UserError, explain_file_errors
from inglenook.core.files.atomic import replacing
from inglenook.core.files.outputs import check_output
from inglenook.core.messages import well_formed
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Values
from inglenook.storage.importers import lm_studio
from inglenook.storage.importers.incoming import Json, text_of
from inglenook.storage.preferences import Preferences

MAX_FILE_MB, MAX_JSON_MB = 100, 10

_MARK = "inglenook_presets"
_TELLING_KEY = re.compile(
    rb'[{,]\s*"(?:%b"|first_mes"|char_persona"|inference_params"|spec"\s*:\s*"chara_card'
    rb'|operation"\s*:\s*\{\s*"fields")' % _MARK.encode()
)
# LM Studio before 0.3. Its other fields lay out the prompt, which the model's template does here.
_OLD_LM_STUDIO = {
    "pre_prompt": "system",
    "temp": "temperature",
    "n_predict": "max_tokens",
    "antiprompt": "stop",
    "repeat_last_n": "penalty_window",
    **{key: key for key in ("top_k", "top_p", "min_p", "typical_p", "seed", "repeat_penalty")},
    **{key: key for key in ("frequency_penalty", "presence_penalty")},
    **{key: key for key in ("mirostat", "mirostat_tau", "mirostat_eta")},
}
_NO_PRESET = Phrase(
    "errors",
    "{path} holds no preset, or is damaged. Choose presets from Inglenook or LM Studio, or a "
    "character card as PNG or JSON. Editing or sending a card as a picture can remove its text.",
)
_TOO_LARGE = Phrase("errors", "{path} is too large for a preset, whose limit is {limit} MB.")
_LEFT_OUT = Phrase("notices", "“{name}”: settings that were left out: {keys}.")
_LONG_PROMPT = Phrase(
    "errors", "“{name}” has a system prompt that is too long, or isn't text. Shorten or correct it."
)
_SUMMARY = Phrase("notices", "Imported presets: {added:,}. Already here: {known:,}.")


@dataclass
class PresetImport:
    added: list[str] = field(default_factory=list)
    known: int = 0
    notes: list[Phrase] = field(default_factory=list)
    problems: list[Phrase] = field(default_factory=list)

    def lines(self) -> list[Phrase]:
        summary = [_SUMMARY.fill(added=len(self.added), known=self.known)]
        return [*summary * bool(self.added or self.known), *self.problems, *self.notes]


def holds_presets(path: Path) -> bool:
    """Tells such JSON from exported chats, by its start."""
    with suppress(OSError):
        if path.suffix.lower() == ".json" and path.is_file():
            with path.open("rb") as file:
                return bool(_TELLING_KEY.search(file.read(2**18)))
    return False


def export_presets(
    presets: Iterable[Preset], path: Path, say: Callable[[Phrase | str], str]
) -> None:
    """A model goes by its name, since its id may be a path on this computer."""
    entries = [{"name": say(p.name), **replace(p, model="").to_stored()} for p in presets]
    text = json.dumps({_MARK: 1, "presets": entries}, ensure_ascii=False, indent=2)
    check_output(path)
    with replacing(path) as file:
        file.write(well_formed(text).encode())


def import_presets(
    preferences: Preferences, paths: Sequence[Path], say: Callable[[Phrase], str]
) -> PresetImport:
    """Never replaces a preset: another one with its name gets a number."""
    result, new = PresetImport(), dict[str, Values | None]()
    known = {preset.key: replace(preset, model="") for preset in own_presets(preferences)}
    for path in paths:
        try:
            presets = _read(path, say, result)
        except UserError as error:
            result.problems.append(error.phrase)
            continue
        for preset in presets:
            names = (f"{preset.key} ({n})" if n > 1 else preset.key for n in count(1))
            named = (replace(preset, name=name) for name in names)
            preset = next(each for each in named if known.get(each.key, each) == each)
            if preset.key in known:
                result.known += 1
            else:
                known[preset.key], new[preset.key] = preset, preset.to_stored()
    if new:
        put_presets(preferences, new)
    result.added = list(new)
    return result


def _read(path: Path, say: Callable[[Phrase], str], result: PresetImport) -> list[Preset]:
    with explain_file_errors(path), path.open("rb") as file:
        data = file.read(min(path.stat().st_size, MAX_FILE_MB * 10**6) + 1)
    _check_size(path, data, MAX_FILE_MB)
    try:
        if data.startswith(character_cards.PNG_SIGNATURE):
            data = character_cards.json_in_png(data) or b""
        _check_size(path, data, MAX_JSON_MB)
        # Half an emoji, as a cut text can end in, could not be stored.
        record = json.loads(well_formed(json.dumps(json.loads(data), ensure_ascii=False)))
        found = list(_entries(record, say, result.notes))
    except (*MALFORMED, OSError, SyntaxError):
        raise UserError(_NO_PRESET, path=path) from None
    presets = []
    for name, stored in found:
        name = " ".join((name.strip() or path.name.split(".")[0] or "?").split())[:MAX_NAME]
        dropped: list[str] = []
        preset = Preset.from_stored(name, stored, dropped.append)
        if "system" in dropped:
            result.problems.append(_LONG_PROMPT.fill(name=name))
            continue
        if dropped:
            result.notes.append(_LEFT_OUT.fill(name=name, keys=", ".join(dropped)[:300]))
        presets.append(replace(preset.with_system(preset.system), model=""))
    return presets


def _check_size(path: Path, data: bytes, most_mb: int) -> None:
    if len(data) > most_mb * 10**6:
        raise UserError(_TOO_LARGE, path=path, limit=most_mb)


def _entries(
    record: Json, say: Callable[[Phrase], str], notes: list[Phrase]
) -> Iterator[tuple[str, Values]]:
    """Each preset's name, and its values as we store them, still unchecked."""
    name = record.get("name")
    if _MARK in record:
        for entry in record["presets"]:
            yield text_of(entry.pop("name", "")), entry
    elif character_cards.is_card(record):
        preset, left_out = character_cards.read_card(record, say)
        notes += left_out
        yield preset.key, preset.to_stored()
    elif "inference_params" in record:
        old = record["inference_params"]
        yield text_of(name), {ours: old[key] for key, ours in _OLD_LM_STUDIO.items() if key in old}
    else:
        fields = lm_studio.settings_in(record["operation"]) | lm_studio.settings_in(
            record.get("load")
        )
        yield text_of(name), json.loads(json.dumps(fields))  # As lists, like those that are stored.
