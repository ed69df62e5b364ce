"""Chooses a repository's files, fetches them, converts if need be, and installs the result."""

import os
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase, byte_size
from inglenook.engines.interface import Report
from inglenook.library.conversion.convert import (
    BYTES_PER_WEIGHT,
    DESCRIPTION_FILES,
    check_quant,
    convert,
)
from inglenook.library.conversion.llama import LlamaSource
from inglenook.library.gguf_header import check_model, shard_names
from inglenook.library.hub import RemoteFile, list_files
from inglenook.library.references import Reference, quant_in
from inglenook.library.transfer import fetch

_PREFERRED_QUANTS = ("Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q6_K", "Q8_0")
_CONVERTED_QUANT = "Q8_0"
_REPORT_EVERY_S = 0.1

Listing = Mapping[str, RemoteFile]


def install(reference: Reference, folder: Path, report: Report) -> Path:
    files = list_files(reference)
    # Beside the models, so that installing is a rename. What a failed try leaves is resumed.
    staging = folder / ".partial" / reference.repo.replace("/", "--")
    with explain_file_errors(folder):
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with FileLock(f"{staging}.lock", timeout=0):
                staging.mkdir(exist_ok=True)
                made = _make(reference, files, staging, report)
                check_model(made[0])
                home = folder / reference.repo
                home.mkdir(parents=True, exist_ok=True)
                for path in made:
                    path.replace(home / path.name)
                shutil.rmtree(staging)
        except Timeout:
            raise UserError(
                Phrase("errors", "{repo} is being downloaded already. Wait for that to finish."),
                repo=reference.repo,
            ) from None
    return home / made[0].name


def _make(reference: Reference, files: Listing, staging: Path, report: Report) -> list[Path]:
    ready = [
        name
        for name in files
        if name.lower().endswith(".gguf")
        and not any(w in name.lower() for w in ("mmproj", "imatrix"))
    ]
    if ready or reference.file:
        parts = _look_up(shard_names(_choose(reference, ready)), files, reference)
        _check_space(staging, sum(part.size for part in parts))
        return _download(parts, staging, report)
    if not any(name.endswith(".safetensors") for name in files):
        raise UserError(
            Phrase(
                "errors",
                "{repo} has neither GGUF nor safetensors weights. Look for a GGUF version of it.",
            ),
            repo=reference.repo,
        )
    quant = check_quant(reference.quant or _CONVERTED_QUANT)
    _download([files[name] for name in DESCRIPTION_FILES if name in files], staging, report)
    source = LlamaSource(staging)  # Refuses what it can't convert, before the long download.
    weights = _look_up(source.weight_files(), files, reference)
    half_precision = sum(file.size for file in weights)
    work = half_precision * (1 if quant == "F16" else 1 + BYTES_PER_WEIGHT[quant] / 2)
    _check_space(staging, half_precision + int(work))
    _download(weights, staging, report)
    name = reference.repo.partition("/")[2]
    target = staging / f"{name}-{quant}.gguf"
    convert(source, name, target, quant, report)
    with target.open("r+b") as file:
        os.fsync(file.fileno())
    return [target]


def _choose(reference: Reference, names: Sequence[str]) -> str:
    if reference.file:
        return reference.file
    by_quant = {quant_in(name) or PurePosixPath(name).stem.upper(): name for name in names[::-1]}
    if not reference.quant:
        return next((by_quant[q] for q in _PREFERRED_QUANTS if q in by_quant), names[0])
    if reference.quant not in by_quant:
        raise UserError(
            Phrase("errors", "{repo} has no {quant} file. Choose one of {choices}."),
            repo=reference.repo,
            quant=reference.quant,
            choices=", ".join(sorted(by_quant)),
        )
    return by_quant[reference.quant]


def _look_up(names: Sequence[str], files: Listing, reference: Reference) -> list[RemoteFile]:
    for name in names:
        if name not in files:
            raise UserError(
                Phrase("errors", "{repo} has no file {name}. Check its page, or choose another."),
                repo=reference.repo,
                name=name,
            )
    return [files[name] for name in names]


def _download(files: Sequence[RemoteFile], staging: Path, report: Report) -> list[Path]:
    total = sum(file.size for file in files)
    # Only the last step of a server's path is used, so none can point outside the folder.
    targets = [staging / Path(PurePosixPath(file.path).name).name for file in files]
    label = Phrase("progress", "Downloading: {done} of {total}")
    finished, reported_at = 0, 0.0

    def on_bytes(size: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > _REPORT_EVERY_S:
            reported_at, done = time.monotonic(), finished + size
            report(Progress(label.fill(done=byte_size(done), total=byte_size(total)), done / total))

    for file, target in zip(files, targets, strict=True):
        fetch(file, target, on_bytes)
        finished += file.size
    return targets


def _check_space(staging: Path, needed: int) -> None:
    needed -= sum(path.stat().st_size for path in staging.iterdir())
    if (free := shutil.disk_usage(staging).free) < needed:
        raise UserError(
            Phrase(
                "errors",
                "The disk is too full: this model needs {needed} of space in {folder}, and {free} "
                "is free. Free some space or choose a smaller model.",
            ),
            needed=byte_size(needed),
            free=byte_size(free),
            folder=staging.parents[1],
        )
