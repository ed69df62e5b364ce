"""The models on this computer, and what the user has set for each."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.files.atomic import with_retries
from inglenook.core.files.folders import data_folder, default_models_folder
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Values
from inglenook.engines.ctranslate.folder import is_model_folder
from inglenook.engines.files.detection import check_files, engine_for, files_of, model_at
from inglenook.engines.files.gguf_header import shards
from inglenook.engines.remote.endpoint import is_address
from inglenook.library.catalog import find_reference, thinking_family
from inglenook.library.discovery.pairing import Pairing
from inglenook.library.discovery.places import known_places
from inglenook.library.discovery.walking import Walk
from inglenook.library.file_facts import READ, read_facts, read_opening_facts
from inglenook.library.hub.references import CTRANSLATE_FOLDER, quant_in
from inglenook.library.index import Entry, Index
from inglenook.library.local_model import LocalModel, Source, title
from inglenook.library.servers import Servers
from inglenook.storage.preferences import Preferences

_PATIENCE_S = 0.5
_Identity = tuple[str, str]
_Found = tuple[LocalModel, Path]  # With the folder that it was found through.


class Library:
    """Downloads live in `folder` as owner/repo/file. Every other model is used where it is."""

    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self.index = Index(data_folder() / "model-index.json")
        self.servers = Servers(preferences)
        # Folders that the last listing gave up on, for holding too many files.
        self.too_large: list[Path] = []
        # One file can be reached in several ways, and is listed once.
        self._aliases: dict[str, _Identity] = {}

    @property
    def folder(self) -> Path:
        chosen = self._preferences.get("models_folder", "")
        return Path(chosen) if chosen else default_models_folder()

    @property
    def added_folders(self) -> list[Path]:
        return self._paths("added_folders")

    def belongs_to_others(self, folder: Path) -> bool:
        """Our folder may be a link to another app's, whose files are then not ours to remove."""
        return any(os.path.realpath(root) == os.path.realpath(folder) for _, root in self._places())

    def models(self, patience_s: float = _PATIENCE_S) -> list[LocalModel]:
        """The models that can chat."""
        return [model for model in self.everything(patience_s) if model.facts.chats]

    def own_models(self) -> list[LocalModel]:
        """Our own models, without looking in any other app's folder."""
        return [model for model in _listed(self.index.examine(self._own(), 0)) if model.facts.chats]

    def everything(self, patience_s: float = _PATIENCE_S) -> list[LocalModel]:
        """Looks everywhere. Ours come first, and those on an unplugged drive last."""
        places, known = self._places(), self.index.all()
        ids, aliases = {entry.model.id for entry in known}, {}
        found: dict[_Identity, _Found] = {}
        first_of_file: dict[str, _Identity] = {}
        for model, root in (*self._own(), *self._discovered(places)):
            identity = _identity(model)
            first_identity = first_of_file.setdefault(identity[0], identity)
            if not model.layers and model.source != "ollama":  # Another app's link to it.
                identity = first_identity
            aliases[model.id.lower()] = identity
            first, _ = found.setdefault(identity, (model, root))
            # Settings are kept by id, so a second Ollama tag must not displace the first.
            if model.source == first.source and model.id in ids and first.id not in ids:
                found[identity] = model, root
        self._aliases = aliases
        entries = self.index.examine(self._with_chosen_projectors(found.values()), patience_s)
        present = {entry.model.path for entry in entries}
        watched = {self.folder, *(root for _, root in places), *self._paths("opened_files")}
        entries += (
            replace(entry, model=replace(entry.model, available=False))
            for entry in known
            if entry.model.path not in present
            and {entry.root, entry.model.path} & watched
            and entry.unplugged
        )
        self.index.keep(entries)
        return [*_listed(entries), *self.servers.models()]

    def remembered(self) -> list[LocalModel]:
        """The last listing, without looking in any folder."""
        return [*_listed(self.index.all()), *self.servers.models()]

    def find(self, name: str) -> LocalModel:
        """The model that a path, an id, or the name that it was pulled by stands for."""
        if is_address(name):
            return self.servers.find(name)
        path = _expanded(name)
        with explain_file_errors(path):
            if path.is_file() or is_model_folder(path):
                return _ready_to_sample(self._at(model_at(path.absolute())))
        models = self.everything(patience_s=0)
        matches = [model for model in models if model.id.lower() == name.lower()]
        if identity := self._aliases.get(name.lower()):
            matches += [model for model in models if _identity(model) == identity]
        with suppress(UserError):
            reference = find_reference(name)
            matches += [model for model in models if model.satisfies(reference)]
        if matches := matches or [m for m in models if m.name.lower() == name.lower()]:
            return _ready_to_sample(matches[0])
        if path.exists() or path.is_absolute() or path.suffix.lower() == ".gguf":
            check_files(path)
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
        if model.source == "file" and not model.owned:
            with suppress(UserError):  # It can be used even if it can't be remembered.
                self._change_paths("opened_files", model.path, wanted=True)
        return model

    def watch_folder(self, folder: Path, *, wanted: bool = True) -> None:
        self._change_paths("added_folders", folder.absolute(), wanted=wanted)

    def forget(self, model: LocalModel) -> None:
        """Take an opened or an unavailable model off the list. Its file is left alone."""
        self._change_paths("opened_files", model.path, wanted=False)
        self.index.keep([entry for entry in self.index.all() if entry.model.path != model.path])

    def delete(self, model: LocalModel) -> None:
        folder = self.folder
        # Through a linked folder, a path that looks ours can lead to another app's file.
        inside = model.path.parent.resolve().is_relative_to(folder.resolve())
        if not model.owned or not inside or self.belongs_to_others(folder):
            raise UserError(
                Phrase("errors", "{path} is not Inglenook's file. Delete it in its own app."),
                path=model.path,
            )
        with explain_file_errors(model.path):
            # Of a link to a folder, only the link is ours.
            is_link = model.path.resolve() != model.path.parent.resolve() / model.path.name
            files = [model.path] if is_link else files_of(model.path)
            projector = Pairing().projector_for(model.path)
            for file in shards(model.path) if model.path.is_file() else files:
                with_retries(partial(file.unlink, missing_ok=True))
            if projector and projector.parent == model.path.parent:
                users = (m for m in self.everything(patience_s=0) if m.projector == projector)
                if not any(users):
                    projector.unlink(missing_ok=True)
        with suppress(OSError):  # Other files are in them.
            for inner in files[0].relative_to(folder).parents[:-1]:
                (folder / inner).rmdir()

    def load_settings(self, model: LocalModel) -> Values:
        return self._preferences.get("model_settings", dict[str, Values]()).get(model.id, {})

    def set_load_settings(self, model: LocalModel, settings: Values) -> None:
        self._preferences.update(
            "model_settings", dict[str, Values](), lambda old: old | {model.id: settings}
        )

    def given_projector(self, model: LocalModel, projector: Path | None) -> LocalModel:
        """Stores a projector that is known to be the model's, unless it has one."""
        if model.projector or not projector:
            return model
        self.set_load_settings(model, {**self.load_settings(model), "projector": [str(projector)]})
        return Pairing().paired(replace(model, projector=projector))

    def _at(self, path: Path) -> LocalModel:
        check_files(path)
        own = _told_apart([model for model, _ in self._own()])
        others = (model for model in self.remembered() if not model.owned)
        known = next((model for model in (*own, *others) if model.path == path), None)
        ((model, _),) = self._with_chosen_projectors(
            [(known or _describe(path, self.folder), path)]
        )
        model = Pairing().paired(model)
        size, facts = sum(file.stat().st_size for file in files_of(path)), read_opening_facts(path)
        return replace(model, size_bytes=size, available=True, facts=facts, engine=engine_for(path))

    def _with_chosen_projectors(self, found: Iterable[_Found]) -> Iterator[_Found]:
        settings = self._preferences.get("model_settings", dict[str, object]())
        for model, root in found:
            match settings.get(model.id):
                case {"projector": [str(name)]}:
                    yield replace(model, projector=_expanded(name)), root
                case _:
                    yield model, root

    def _own(self) -> Iterator[_Found]:
        folder, files = self.folder, []
        with suppress(OSError):
            # `**` follows no link, and an owner's or a repository's folder may be one.
            paths = {p for start in ("", "*/", "*/*/") for p in folder.glob(f"{start}**/*")}
            files = sorted(p for p in paths if p.suffix.lower() in (".gguf", ".bin"))
        kept = [f for f in files if not any(s[0] == "." for s in f.relative_to(folder).parts)]
        for path in dict.fromkeys(model_at(p) for p in (*kept, *self._paths("opened_files"))):
            model = _describe(path, folder)
            yield model, folder if model.owned else path.parent

    def _discovered(self, places: list[tuple[Source, Path]]) -> Iterator[_Found]:
        ours, too_large = self.folder, []
        for source, root in dict.fromkeys(places):
            walk = Walk(source, root, skip=ours)
            yield from ((model, root) for model in walk.models())
            if walk.cut_short:
                too_large.append(root)
        self.too_large = too_large

    def _places(self) -> list[tuple[Source, Path]]:
        return [*(("folder", folder) for folder in self.added_folders), *known_places()]

    def _paths(self, key: str) -> list[Path]:
        return list(map(Path, self._preferences.get(key, list[str]())))

    def _change_paths(self, key: str, path: Path, *, wanted: bool) -> None:
        def change(old: list[str]) -> list[str]:
            return [text for text in old if Path(text) != path] + [str(path)] * wanted

        self._preferences.update(key, list[str](), change)


def _expanded(text: str) -> Path:
    with suppress(RuntimeError, ValueError):  # There is no such user.
        return Path(text).expanduser()
    return Path(text)


def _identity(model: LocalModel) -> _Identity:
    return os.path.realpath(model.path), model.variant


def _describe(path: Path, folder: Path) -> LocalModel:
    quant, owned = quant_in(path.name), path.is_relative_to(folder)
    steps = path.relative_to(folder).parts if owned else ()
    if len(steps) != 3:
        return LocalModel(str(path), title(path.stem, quant), path, "file", 0, quant, owned=owned)
    repo = "/".join(steps[:2])
    unnamed = path.stem.startswith(("ggml-model", "model", CTRANSLATE_FOLDER))
    name = title(steps[1] if unnamed else path.stem, quant)
    known_as = f"{repo}:{quant or path.stem}"
    return LocalModel(known_as, name, path, "huggingface", 0, quant, repo, owned=True)


def _ready_to_sample(model: LocalModel) -> LocalModel:
    """The template comes late in the header, and is read only where the sampling depends on it."""
    if model.facts.step < READ and thinking_family(model):
        with suppress(OSError):
            return replace(model, facts=read_facts(model.path))
    return model


def _listed(entries: Iterable[Entry]) -> list[LocalModel]:
    models = _told_apart([entry.model for entry in entries])
    return [model for model in models if model.facts.chats or model.facts.embeds]


def _told_apart(models: list[LocalModel]) -> list[LocalModel]:
    uses = Counter(model.id for model in models)
    return [
        replace(model, id=f"{model.repo}:{model.path.stem}" if model.owned else str(model.path))
        if uses[model.id] > 1
        else model
        for model in models
    ]
