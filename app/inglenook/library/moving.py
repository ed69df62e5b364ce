"""Moves the model folder. The old one stays whole and in use until the new one is."""

import filecmp
import os
import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event as Cancel
from typing import Any

from inglenook.core.errors import UserError, check_cancel, explain_file_errors
from inglenook.core.events import Event, Notice, Progress
from inglenook.core.files.atomic import sync_file, sync_folder, with_retries
from inglenook.core.files.folders import default_models_folder
from inglenook.core.phrases import Phrase
from inglenook.library.disk import check_space
from inglenook.library.download.meter import Meter
from inglenook.library.installed import Library
from inglenook.storage.history import History
from inglenook.storage.preferences import Preferences

# Everything in the model folder counts as ours, so it is never one that holds other files.
_OWN_NAME = "Inglenook models"
_MARKER = ".inglenook-models"
_CHUNK_BYTES = 8 * 2**20


def move_models(
    library: Library,
    preferences: Preferences,
    history: History,
    chosen: Path,
    unload: Callable[[], object],
    cancel: Cancel,
) -> Generator[Event, None, Path]:
    """`unload` is called before the old files go, because Windows can't delete an open one."""
    old = library.folder
    with explain_file_errors(chosen):
        new = _destination(library, chosen.resolve())
        if new == old.resolve() or (new.exists() and old.exists() and new.samefile(old)):
            return old
        if new.is_relative_to(old.resolve()):
            raise UserError(
                Phrase("errors", "The model folder can't move into itself. Choose another place.")
            )
        files = [p.relative_to(old) for p in old.rglob("*") if p.is_symlink() or p.is_file()]
        files = [file for file in files if file.suffix != ".lock" and file.name != _MARKER]
        # On Windows, the walk goes through a junction to files that aren't ours.
        files = [f for f in files if (old / f).parent.resolve().is_relative_to(old.resolve())]
        if left_behind := library.belongs_to_others(old) or not old.exists():
            files = []
        _check_no_clash(files, old, new)
        new.mkdir(parents=True, exist_ok=True)
        (new / _MARKER).touch()
        made: list[Path] = []
        try:
            yield from _copy_all(files, old, new, made, cancel)
            # Models that weren't downloaded, and all add-ons, are known by their paths.
            prefixes = (f"{old}{os.sep}", f"{new}{os.sep}") if files else ("", "")
            folder = {"models_folder": "" if new == default_models_folder() else str(new)}
            preferences.update_all(lambda values: _with_prefix_replaced(values, *prefixes) | folder)
        except BaseException:
            _remove(made, new)
            raise
    if files:
        with suppress(UserError):  # A chat then only asks for its model again.
            history.replace_path_prefix(*prefixes)
    unload()
    _remove([old / file for file in files], old)
    if left_behind and (old.exists() or old != default_models_folder()):
        library.watch_folder(old)
        phrase = Phrase(
            "notices",
            "New models go to {folder}. Those in {old} stay there, because it is unplugged or "
            "another app uses it.",
        )
    else:
        phrase = Phrase("notices", "The models are now in {folder}.")
    yield Notice(phrase.fill(folder=new, old=old))
    return new


def _check_no_clash(files: list[Path], old: Path, new: Path) -> None:
    for file in files:
        finished = file.parts[0] != ".partial"
        if finished and (new / file).exists() and not filecmp.cmp(old / file, new / file):
            raise UserError(
                Phrase(
                    "errors",
                    "Another file is at {path} already, so nothing was moved. Rename one of the "
                    "two, or choose another place.",
                ),
                path=new / file,
            )


def _destination(library: Library, chosen: Path) -> Path:
    ours = chosen == default_models_folder() or (chosen / _MARKER).exists()
    # The top of a drive stays when the drive is gone, and would be filled by mistake.
    empty = not os.path.ismount(chosen) and not any(chosen.glob("*"))
    return (
        chosen if (ours or empty) and not library.belongs_to_others(chosen) else chosen / _OWN_NAME
    )


def _copy_all(
    files: list[Path], old: Path, new: Path, made: list[Path], cancel: Cancel
) -> Iterator[Progress]:
    total = sum((old / file).lstat().st_size for file in files)
    if files and old.stat().st_dev != new.stat().st_dev:
        check_space(new, total)
    meter, done = Meter(Phrase("progress", "Moving"), total), 0
    for file in files:
        source, target = old / file, new / file
        draft = target.with_name(f".{target.name}.moving")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        made.append(draft)
        for count in _copy(source, draft, old.resolve(), new):
            check_cancel(cancel)
            if progress := meter.read(done := done + count):
                yield progress
        if not target.exists():
            made.append(target)
        with_retries(draft.replace, target)
    for folder in {new / parent for file in files for parent in file.parents}:
        sync_folder(folder)  # The old files are about to go.


def _copy(source: Path, target: Path, old: Path, new: Path) -> Iterator[int]:
    if source.is_symlink():
        real = source.resolve()
        with suppress(OSError):  # On Windows it takes a privilege, so the file is copied.
            target.symlink_to(new / real.relative_to(old) if real.is_relative_to(old) else real)
            return
    try:
        target.hardlink_to(source)  # On the same drive, nothing needs copying.
    except OSError:
        with source.open("rb") as reader, target.open("wb") as writer:
            while chunk := reader.read(_CHUNK_BYTES):
                yield writer.write(chunk)
            writer.flush()
            sync_file(writer.fileno())
        shutil.copystat(source, target)
    else:
        yield source.stat().st_size


def _with_prefix_replaced(value: Any, old: str, new: str) -> Any:
    """In every key and text of a JSON value. A changed key replaces one that had its new name."""
    if isinstance(value, dict):
        items = sorted(value.items(), key=lambda item: item[0].startswith(old))
        return dict(_with_prefix_replaced(list(item), old, new) for item in items)
    if isinstance(value, list):
        return [_with_prefix_replaced(item, old, new) for item in value]
    is_moved = isinstance(value, str) and value.startswith(old)
    return new + value.removeprefix(old) if is_moved else value


def _remove(files: list[Path], root: Path) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink(missing_ok=True)
            for inner in file.relative_to(root).parents[:-1]:
                (root / inner).rmdir()
