"""Chooses a repository's files, fetches them, converts if need be, and installs the result."""

import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from inglenook.core.errors import UserError, path_too_long
from inglenook.core.events import Notice, Progress, Report, TooNew
from inglenook.core.files.atomic import sync_file, sync_folder, with_retries
from inglenook.core.files.windows_names import is_too_long
from inglenook.core.phrases import Phrase, duration
from inglenook.engines.files.detection import check_files, files_of, is_whole, missing_engine
from inglenook.engines.files.quants import BYTES_PER_WEIGHT, QuantOptions
from inglenook.library.catalog import CatalogEntry, entry_behind
from inglenook.library.conversion.files import (
    DESCRIPTION_FILES,
    check_safetensors,
    projector_beside,
    scratch_for,
)
from inglenook.library.discovery.places import hub_cache
from inglenook.library.disk import check_space
from inglenook.library.download.meter import Meter
from inglenook.library.download.staging import Staging
from inglenook.library.download.transfer import ChecksumError, fetch, holds, partial_name
from inglenook.library.hub.client import Hub, RemoteFile, Repository
from inglenook.library.hub.file_checks import (
    LACKS_A_FILE,
    check_kind_of,
    descriptions_in,
    projector_of,
)
from inglenook.library.hub.listings import UNKNOWN_ARCHITECTURE
from inglenook.library.hub.references import CTRANSLATE_FOLDER, Reference, local_names
from inglenook.library.hub.variants import Variant, choose_variant, list_variants
from inglenook.library.local_model import LocalModel

CONVERTED_QUANT = "Q8_0"


def look_up(hub: Hub, reference: Reference) -> Repository:
    """Where the catalog's commit or its file is gone, the main branch takes its place."""
    if reference.sha256 and reference.revision:
        pinned = hub.pinned_repository(reference.repo, reference.revision)
        return pinned if reference.file in pinned.files else hub.repository(reference.repo)
    return hub.repository(reference.repo, reference.revision)


def _gathered(files: list[Path]) -> Path:
    """Moves the files into one folder, which can then be installed in one step."""
    shutil.rmtree(folder := files[0].with_name(CTRANSLATE_FOLDER), ignore_errors=True)
    folder.mkdir()
    for file in files:
        with_retries(file.replace, folder / file.name)
    return folder


class Installation:
    def __init__(self, hub: Hub, reference: Reference, folder: Path, report: Report) -> None:
        self._hub = hub
        self._reference = reference
        self._folder = folder
        self._report = report
        self._staging = Staging(folder, reference)
        self._entry = entry_behind(reference)
        self._home = folder / reference.repo

    def run(self, at_hand: Sequence[LocalModel]) -> tuple[Path, Path | None]:
        """Returns the model and its projector. One of the models `at_hand` may save a download."""
        if self._entry and self._entry.sources:
            repository = self._pinned_sources(self._entry)
        else:
            repository = look_up(self._hub, self._reference)
        variant, projector = None, {}
        if (variants := list_variants(repository.files)) or self._reference.file:
            variant = self._pinned(choose_variant(self._reference, variants))
            if twin := self._twin(variant, at_hand):
                return twin.path, twin.projector or self._install_projector(variant, repository)
            projector = self._projector_to_fetch(variant, repository)
            self._check_architecture(repository.architecture)
            if missing := missing_engine(check_kind_of(self._hub, variant)):
                self._report(Notice(missing))
        with self._staging.held():
            if variant:
                parts = dict(zip(variant.names, variant.parts, strict=True))
                made = self._download(parts | self._lacking(projector))
            else:
                made = self._convert(repository)
                for path in made:
                    with path.open("r+b") as file:
                        sync_file(file.fileno())
            if variant and variant.is_folder:
                made = [_gathered(made)]
            check_files(made[0])
            self._install(made)
        return self._home / made[0].name, next(map(self._home.joinpath, projector), None)

    def complete(self, model: LocalModel) -> tuple[Path, Path | None]:
        """Fetches only the projector, for a model that is here without it."""
        repository = look_up(self._hub, self._reference)
        if not (variants := list_variants(repository.files)):
            return model.path, None
        own = next((v for v in variants if v.names[0] == model.path.name), variants[0])
        return model.path, self._install_projector(own, repository)

    def _install(self, made: list[Path]) -> None:
        self._home.mkdir(parents=True, exist_ok=True)
        if made[0].is_dir():
            shutil.rmtree(self._home / made[0].name, ignore_errors=True)  # A damaged earlier copy.
        for path in reversed(made):  # A model is listed by its first file.
            with_retries(path.replace, self._home / path.name)
        sync_folder(self._home)
        self._staging.clear()

    def _install_projector(self, variant: Variant, repository: Repository) -> Path | None:
        if lacking := self._lacking(projector := self._projector_to_fetch(variant, repository)):
            with self._staging.held():
                self._install(self._download(lacking))
        return next(map(self._home.joinpath, projector), None)

    def _projector_to_fetch(
        self, variant: Variant, repository: Repository
    ) -> dict[str, RemoteFile]:
        """By its name here. It is empty for a model that can't see."""
        if not (file := projector_of(self._hub, variant, repository.files)):
            return {}
        entry = self._entry
        is_pinned = self._reference.sha256 or not self._hub.is_hugging_face
        if entry and entry.projector_sha256 and is_pinned:
            if file.sha256 not in (None, entry.projector_sha256):
                raise self._not_the_catalogs(file.path)
            file = replace(file, sha256=entry.projector_sha256)
        return {local_names(file.path)[1]: file}

    def _lacking(self, files: Mapping[str, RemoteFile]) -> dict[str, RemoteFile]:
        """A model's quantisations share one projector."""
        return {name: file for name, file in files.items() if not holds(self._home / name, file)}

    def _pinned(self, variant: Variant) -> Variant:
        """Expects the catalog's hash. Only huggingface.co itself may serve a newer file."""
        expected, entry = self._reference.sha256, self._entry
        if entry and not expected and not self._hub.is_hugging_face:
            alike = variant.quant == entry.quant and not self._reference.file
            expected = entry.sha256 if variant.file == entry.file or alike else None
        if not expected:
            return variant
        if [part.sha256 or expected for part in variant.parts] != [expected]:
            raise self._not_the_catalogs(variant.file)
        return replace(variant, parts=(replace(variant.parts[0], sha256=expected),))

    def _pinned_sources(self, entry: CatalogEntry) -> Repository:
        """The catalog's files alone, each with the catalog's hash in place of the hub's."""
        repository = self._hub.pinned_repository(entry.repo, entry.revision)
        files = {}
        for name, sha256 in entry.sources.items():
            file = repository.files.get(name)
            if not file or file.sha256 not in (None, sha256) or file.size > entry.download_bytes:
                raise self._not_the_catalogs(name)
            files[name] = replace(file, sha256=sha256)
        return replace(repository, files=files)

    def _not_the_catalogs(self, file: str) -> UserError:
        if self._hub.is_hugging_face and self._reference.sha256:
            phrase = Phrase(
                "errors",
                "Its publisher has changed {file}, so it is not the one in our catalog. Choose "
                "another model, or find {repo} by its name to take the current version.",
            )
        else:
            phrase = Phrase(
                "errors",
                "The copy of {file} at {hub} is not the one in our catalog, so it was refused. "
                "Choose another model, or download this one from elsewhere.",
            )
        return UserError(phrase, file=file, repo=self._reference.repo, hub=self._hub.endpoint)

    def _twin(self, variant: Variant, at_hand: Sequence[LocalModel]) -> LocalModel | None:
        for model in (model for model in at_hand if model.size_bytes == variant.size):
            if len(parts := files_of(model.path)) == len(variant.parts):
                self._report(Progress(Phrase("progress", "Checking a copy on this computer")))
                if all(map(holds, parts, variant.parts)):
                    return model
        return None

    def _check_architecture(self, name: str) -> None:
        if name:
            from inglenook.engines.llama.load.dry_run import knows_architecture

            if not knows_architecture(name):
                self._report(TooNew(UNKNOWN_ARCHITECTURE.fill(name=name[:100])))

    def _convert(self, repository: Repository) -> list[Path]:
        from inglenook.engines.llama.quantize import quantize
        from inglenook.library.conversion.convert import convert
        from inglenook.library.conversion.encoder import source_in

        check_safetensors(repository.name, repository.files)
        files, folder = repository.files, self._staging.folder
        options = QuantOptions(self._reference.quant or CONVERTED_QUANT)
        name = repository.name.partition("/")[2]
        target = folder / f"{name}-{options.quant}.gguf"
        self._staging.claim([target.name, scratch_for(target).name, projector_beside(target).name])
        if is_whole(unquantised := self._folder / repository.name / f"{name}-F16.gguf"):
            check_space(self._folder, unquantised.stat().st_size)
            quantize(unquantised, target, options, self._report)
            return [target]
        self._download(descriptions_in(files))
        source = source_in(folder)  # Refuses what it can't convert, before the long download.
        if missing := [name for name in source.weight_files() if name not in files]:
            raise UserError(LACKS_A_FILE, repo=repository.name, name=missing[0])
        weights = {local_names(name)[0]: files[name] for name in source.weight_files()}
        share = 1 if options.quant == "F16" else 1 + BYTES_PER_WEIGHT[options.quant] / 2
        self._download(weights, work_bytes=int(share * sum(f.size for f in weights.values())))
        convert(source, name, target, options, self._report)
        if not source.projector:
            return [target]
        projector = folder / f"mmproj-{name}-F16.gguf"
        return [target, with_retries(projector_beside(target).replace, projector)]

    def _download(self, files: Mapping[str, RemoteFile], work_bytes: int = 0) -> list[Path]:
        if too_long := [p for p in map(self._staging.folder.joinpath, files) if is_too_long(p)]:
            raise path_too_long(too_long[0])  # Now, and not once all has been fetched.
        total, finished = sum(file.size for file in files.values()), 0
        present = self._staging.claim([*files, *map(partial_name, files.values())])
        check_space(self._folder, total + work_bytes - present)
        meter = Meter(Phrase("progress", "Downloading"), total)

        def on_bytes(size: int) -> None:
            if progress := meter.read(finished + size):
                self._report(progress)

        for name, file in files.items():
            self._borrow_from_hub_cache(file, target := self._staging.folder / name)
            try:
                fetch(self._hub, file, target, on_bytes, self._wait)
            except ChecksumError as error:
                # The hub lists no SHA-256 for a small file, so only now can it be compared.
                if self._entry and file.path in self._entry.sources.keys() & DESCRIPTION_FILES:
                    raise self._not_the_catalogs(name) from error
                raise
            finished += file.size
        return [self._staging.folder / name for name in files]

    def _borrow_from_hub_cache(self, file: RemoteFile, target: Path) -> None:
        """Weights that transformers has fetched before. `fetch` checks the copy."""
        blobs = hub_cache() / f"models--{file.repo.replace('/', '--')}" / "blobs"
        if file.digest.isalnum() and (blobs / file.digest).is_file() and not target.exists():
            self._report(Progress(Phrase("progress", "Checking a copy on this computer")))
            shutil.copyfile(blobs / file.digest, target)

    def _wait(self, seconds: float) -> None:
        label = Phrase("progress", "The connection was lost. Trying again in {time}")
        self._report(Progress(label.fill(time=duration(seconds))))
        time.sleep(seconds)
