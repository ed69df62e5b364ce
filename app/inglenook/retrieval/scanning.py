"""Compares a project's folders with its index, by the files' sizes and times."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import UserError, check_cancel, explain_file_errors
from inglenook.core.files.drives import is_unplugged
from inglenook.core.files.folders import data_folder
from inglenook.core.phrases import Phrase
from inglenook.documents.folders import HIDDEN, IGNORED, UNREADABLE, walk
from inglenook.retrieval.index import File, Index

MAX_FILES = 200_000


@dataclass
class Scan:
    present: dict[str, File] = field(default_factory=dict)
    skipped: dict[str, Phrase] = field(default_factory=dict)
    gone: list[File] = field(default_factory=list)


def stamp_of(status: os.stat_result) -> str:
    """The last part shows an edit that kept the time, and a change of permissions."""
    return f"{status.st_size} {status.st_mtime_ns}/{status.st_ctime_ns}"


def missing(roots: Sequence[Path], index: Index) -> list[Path]:
    """Those whose files are out of reach, and so are kept in the index."""
    bare = [root for root in roots if not os.path.exists(root) or _is_empty(root)]  # noqa: PTH110
    files = index.files().values() if bare else ()
    return [r for r in bare if any(_is_within(f.path, r) and _is_away(f, r) for f in files)]


def scan(roots: Sequence[Path], known: Mapping[str, File], cancel: Cancel) -> Scan:
    found, closed = Scan(), []
    for root in roots:
        try:
            with explain_file_errors(root):
                # All are listed first, so that none is taken from a folder that has too many.
                home, entries = _home(root), list(_entries(root, cancel))
                for path, reason in entries:
                    check_cancel(cancel)
                    _add(found, path, reason, home)
        except UserError as error:
            if os.path.lexists(root):
                found.skipped[str(root)] = error.phrase
                closed.append(root)
    closed += [Path(path) for path, reason in found.skipped.items() if reason is UNREADABLE]
    for file in known.values():
        if file.path not in found.present and file.path not in found.skipped:
            homes = [root for root in roots if _is_within(file.path, root)]
            is_hidden = any(_is_within(file.path, folder) for folder in closed)
            if not is_hidden and not any(_is_away(file, root) for root in homes):
                found.gone.append(file)
    return found


def _entries(root: Path, cancel: Cancel) -> Iterator[tuple[Path, Phrase | None]]:
    """A path that the user named is followed even if it is a link."""
    if root.is_file():
        yield root, None
        return
    # Our own folder holds keys and other chats. Only on Linux is it hidden in the home folder.
    own, real = data_folder(), root.resolve()
    inner = own.relative_to(real) if own.is_relative_to(real) else None
    for path, reason in walk(root, MAX_FILES):
        check_cancel(cancel)
        if inner is None or not path.is_relative_to(inner):
            yield root / path, reason


def _add(found: Scan, path: Path, reason: Phrase | None, home: int) -> None:
    if reason is None:
        try:
            status = path.stat()
            found.present[str(path)] = File(str(path), stamp_of(status), f"{status.st_dev} {home}")
        except FileNotFoundError:
            pass
        except OSError:
            found.skipped[str(path)] = UNREADABLE
    elif reason is not IGNORED and reason is not HIDDEN:
        found.skipped[str(path)] = reason


def _home(root: Path) -> int:
    return (root if root.is_dir() else root.parent).stat().st_ino


def _is_away(file: File, root: Path) -> bool:
    """Whether it went with its drive, which leaves no folder, or an empty one in its place."""
    if not os.path.exists(root) and (file.path != str(root) or is_unplugged(root)):  # noqa: PTH110
        return True
    try:
        nearest = next(folder for folder in Path(file.path).parents if folder.exists())
        volume = f"{nearest.stat().st_dev} {_home(root)}"
        return bool(file.volume) and volume != file.volume and _is_empty(nearest)
    except (OSError, StopIteration):
        return True


def _is_empty(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return False


def _is_within(path: str, root: Path) -> bool:
    return path == str(root) or path.startswith(str(root).rstrip(os.sep) + os.sep)
