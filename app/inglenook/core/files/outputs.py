"""Which files a result may be written to."""

import os
from collections.abc import Iterable
from pathlib import Path

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.files.atomic import is_stream
from inglenook.core.files.folders import data_folder, default_models_folder
from inglenook.core.phrases import Phrase

# In the data folder, by the start of their names: each store has companions, such as its log.
_STORE_FILES = (
    "chats.sqlite",
    "chats.lock",
    "chats.erased",
    "chats.rebuil",
    "chats.salvaging",
    "settings.",
    "model-index.",
)
_STORE_FOLDERS = ("backups", "blobs", "cache", "damaged", "indexes", "logs", "secrets", "unsaved")


def check_output(path: Path, inputs: Iterable[Path] = (), *, is_model: bool = False) -> None:
    """Refuse to write over what the job reads, or over Inglenook's own data, under any name."""
    with explain_file_errors(path):
        if is_stream(path) and not path.is_file() and not is_model:
            return  # A descriptor that leads to a file may be one that we opened ourselves.
        is_unfit = path.is_dir() or (is_model and is_stream(path))
        if is_unfit or any(_is_same(path, source) for source in inputs):
            phrase = Phrase("errors", "{path} is a folder, or the input itself. Name a new file.")
        elif _is_store(path):
            phrase = Phrase("errors", "{path} is one of Inglenook's own files. Name another file.")
        elif not path.exists() or is_stream(path):
            return
        elif not is_model and _holds_a_model(path):
            phrase = Phrase("errors", "{path} is a model. Name another file.")
        elif not os.access(path, os.W_OK):
            phrase = Phrase(
                "errors", "{path} is read-only. Name another file, or allow changes to it."
            )
        else:
            return
    raise UserError(phrase, path=path)


def _holds_a_model(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(4) in (b"GGUF", b"ggml"):
            return True
    # The other model formats are folders, whose files are known only by where they are.
    return any(_is_same(up, default_models_folder()) for up in path.resolve().parents[1:])


def _is_store(path: Path) -> bool:
    home, target = data_folder(), path.resolve()
    if not os.path.isdir(home):  # noqa: PTH112  # Unlike Path's, it never raises.
        return False
    stores = [entry for entry in home.iterdir() if entry.name.lower().startswith(_STORE_FILES)]
    return (
        (_is_same(target.parent, home) and target.name.lower().startswith(_STORE_FILES))
        or any(_is_same(target, store) for store in stores)
        # SQLite's side files, if the database is a link.
        or str(target).startswith(f"{(home / 'chats.sqlite').resolve()}-")
        or any(_is_same(up, home / name) for up in target.parents for name in _STORE_FOLDERS)
    )


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
