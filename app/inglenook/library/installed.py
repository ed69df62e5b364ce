"""The models on this computer, and the load settings that the user gave each."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.core.setting_types import Values
from inglenook.library.catalog import find_reference
from inglenook.library.gguf_header import check_model, shards
from inglenook.library.references import Reference, quant_in
from inglenook.storage.preferences import Preferences


@dataclass(frozen=True)
class LocalModel:
    id: str
    name: str
    path: Path
    source: Literal["huggingface", "file"]
    size_bytes: int
    quant: str = ""
    repo: str = ""
    engine: str = "llama.cpp"

    @property
    def label(self) -> str:
        return f"{self.name} · {self.quant}" if self.quant else self.name

    def satisfies(self, reference: Reference) -> bool:
        if self.repo.lower() != reference.repo.lower():
            return False
        if reference.file:
            return reference.file.rpartition("/")[2] in (path.name for path in shards(self.path))
        return reference.quant in (None, self.quant)


class Library:
    """Downloads live in `folder` as owner/repo/file. Opened files are used where they are."""

    def __init__(self, folder: Path, preferences: Preferences) -> None:
        self.folder = folder
        self._preferences = preferences

    def models(self) -> list[LocalModel]:
        opened = map(Path, self._preferences.get("opened_files", list[str]()))
        own = [
            path
            for path in sorted(self.folder.rglob("*.[gG][gG][uU][fF]"))
            if not path.relative_to(self.folder).parts[0].startswith(".")
        ]
        found = []
        for path in dict.fromkeys(shards(path)[0] for path in (*own, *opened)):
            with suppress(OSError):  # On a drive that is unplugged, say.
                found.append(self._describe(path))
        uses = Counter(model.id for model in found)
        return [
            replace(model, id=f"{model.repo}:{model.path.stem}") if uses[model.id] > 1 else model
            for model in found
        ]

    def find(self, name: str) -> LocalModel:
        """The model that a path, an id, or the name that it was pulled by stands for."""
        models = self.models()
        path = Path(name).expanduser()
        if path.is_file():
            first = shards(path.absolute())[0]
            check_model(first)
            return next((m for m in models if m.path == first), None) or self._describe(first)
        matches = [model for model in models if model.id.lower() == name.lower()]
        with suppress(UserError):
            matches += [model for model in models if model.satisfies(find_reference(name))]
        if matches:
            return matches[0]
        if path.exists() or path.is_absolute() or path.suffix.lower() == ".gguf":
            check_model(path)
        raise UserError(
            Phrase(
                "errors",
                "The model {name} was not found. `inglenook models` lists what is installed, and "
                "`inglenook pull` downloads more.",
            ),
            name=name,
        )

    def open_file(self, path: Path) -> LocalModel:
        """Check a file and keep it in the list."""
        model = self.find(str(path.absolute()))
        if not model.path.is_relative_to(self.folder):
            self._preferences.update(
                "opened_files", list[str](), lambda old: list({*old, str(model.path)})
            )
        return model

    def load_settings(self, model: LocalModel) -> Values:
        return self._preferences.get("model_settings", dict[str, Values]()).get(model.id, {})

    def set_load_settings(self, model: LocalModel, settings: Values) -> None:
        self._preferences.update(
            "model_settings", dict[str, Values](), lambda old: old | {model.id: settings}
        )

    def _describe(self, path: Path) -> LocalModel:
        size = sum(shard.stat().st_size for shard in shards(path))
        quant = quant_in(path.name)
        steps = path.relative_to(self.folder).parts if path.is_relative_to(self.folder) else ()
        if len(steps) != 3:
            return LocalModel(str(path), _title(path.stem, quant), path, "file", size, quant)
        repo = "/".join(steps[:2])
        name = _title(
            steps[1] if path.stem.startswith(("ggml-model", "model")) else path.stem, quant
        )
        return LocalModel(
            f"{repo}:{quant or path.stem}", name, path, "huggingface", size, quant, repo
        )


def _title(stem: str, quant: str) -> str:
    noise = rf"(?<![a-z0-9])(?:\d{{5}}-of-\d{{5}}|gguf|{re.escape(quant or 'gguf')})(?![a-z0-9])"
    words = re.sub(r"[-_ ]+", " ", re.sub(noise, "", stem, flags=re.IGNORECASE))
    return words.strip(" .") or stem
