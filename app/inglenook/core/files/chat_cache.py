"""A folder of saved KV caches for each chat, and for the API. All may be deleted at any time."""

import hashlib
import os
import shutil
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from inglenook.core.files.folders import cache_folder
from inglenook.core.files.private import make_private_folder


def chats_folder() -> Path:
    return cache_folder() / "chats"


def folder_of(chat_id: str) -> Path:
    return chats_folder() / name_for(chat_id)


def api_folder(name: str) -> Path:
    """The `name` comes from `kept_for_api` or `while_serving`."""
    return chats_folder() / f"api-{name}"


def kept_for_api(model: Path) -> str:
    return f"model-{name_for(str(model))}"


def while_serving() -> str:
    return f"process-{os.getpid()}"


def goes_with_server(folder: Path) -> bool:
    return folder.name.startswith("api-process-")


def forget_stopped_servers() -> None:
    """A server that was killed couldn't erase its own folder."""
    for folder in chats_folder().glob("api-process-*/"):
        import psutil

        if (pid := folder.name.rpartition("-")[2]).isdigit() and not psutil.pid_exists(int(pid)):
            erase(folder)


def api_bytes() -> int:
    sizes = {}
    for path in chats_folder().glob("api-*/*"):
        with suppress(OSError):
            status = path.stat()
            sizes[status.st_ino or path] = status.st_size
    return sum(sizes.values())


def forget_api() -> None:
    for folder in chats_folder().glob("api-*/"):
        erase(folder)


def make_folder(chat_id: str) -> None:
    """Call it only when a turn begins, so that a late save can't restore a deleted chat's text."""
    with suppress(OSError):
        make_private_folder(folder_of(chat_id))


def has_folder(chat_id: str) -> bool:
    """Once it is gone, engines drop what they hold of the chat in RAM too."""
    return os.path.isdir(folder_of(chat_id))  # noqa: PTH112  Path.is_dir may raise.


def draft_for(path: Path) -> Path:
    """A scratch path outside the chat's folder: Windows can't delete one with an open file."""
    return path.parent.with_suffix(f".{os.getpid()}-{threading.get_ident()}")


def forget(chat_id: str) -> None:
    erase(folder_of(chat_id))


def erase(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for draft in folder.parent.glob(f"{folder.name}.*"):
        with suppress(OSError):  # If it is in use, its writer deletes it later.
            draft.unlink()


def free_room_on(folder: Path) -> None:
    """Empties the cache if it is on this folder's disk. Tuning results, slow to redo, stay."""
    cache = cache_folder()
    # A link may lead to a folder that holds the user's own files too.
    for parent, folders, names in os.walk(cache / "chats" if cache.is_symlink() else cache):
        folders[:] = (name for name in folders if name != "tuning")
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if path.lstat().st_dev == folder.stat().st_dev:
                    path.unlink()


def trim(limit_bytes: int) -> None:
    """Deletes the least recently used caches until the rest fit. Links to a file count once."""
    forget_stopped_servers()
    paths, sizes = defaultdict[int, list[Path]](list), defaultdict[int, dict[object, int]](dict)
    for path in cache_folder().glob("chats/**/*.*"):
        with suppress(OSError):  # Another process may be trimming too.
            status = path.stat()
            paths[status.st_mtime_ns].append(path)
            sizes[status.st_mtime_ns][status.st_ino or path] = status.st_size
    for used_at in sorted(paths, reverse=True):
        limit_bytes -= sum(sizes[used_at].values())
        for path in paths[used_at] if limit_bytes < 0 else ():
            with suppress(OSError):
                path.unlink()


def name_for(text: str) -> str:
    """A part of a file's name. An imported chat's id can be any text."""
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:24]
