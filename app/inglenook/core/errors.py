"""Errors that the user is meant to read: each names a cause and a remedy."""

import errno
import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event as Cancel
from typing import Any

from inglenook.core.files.drives import MissingDriveError
from inglenook.core.files.folders import log_folder
from inglenook.core.files.windows_names import LONGEST_PATH, is_too_long
from inglenook.core.phrases import Phrase

# What code raises that takes a file's JSON for granted, when that has another shape.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class UserError(Exception):
    def __init__(self, phrase: Phrase, **values: Any) -> None:
        self.phrase = phrase.fill(**values)
        super().__init__(self.phrase)


class SettingError(UserError):
    """A value that its row in the settings table doesn't allow."""


class MessageRefusedError(UserError):
    """The message can't be answered as it is, so it goes back to its author."""


class TooLongError(MessageRefusedError):
    """The prompt doesn't fit the context."""


class BlindError(MessageRefusedError):
    """The message has a picture that the model can't be given."""


CANNOT_SEE = Phrase("errors", "This model can't see pictures. Choose one that has a projector.")


class ToolsError(MessageRefusedError):
    """The model or the build can't use tools, or a tool's definition is unusable."""


class ConstraintError(MessageRefusedError):
    """The answer's constraints are invalid, or can't all be met."""


class UnknownArchitectureError(UserError):
    """An architecture, tokenizer or quantisation that our llama.cpp doesn't know."""


class MemoryShortError(UserError):
    """The load would exhaust RAM, so the user has to agree to it."""


class ComputeError(UserError):
    """The engine crashed or ran out of memory, which may not happen with less on the GPU."""


class WorkerError(UserError):
    """An RPC worker, which is another computer that holds layers, doesn't respond."""


class TemplateError(UserError):
    """A chat template is broken, or rejects these messages."""


class BusyError(UserError):
    """Too many requests are waiting."""


class RejectedError(UserError):
    """Another server found fault with the request."""


class EncodingError(UserError):
    """The file may be text in an encoding that the user can name."""


class HubUnreachableError(UserError):
    """A mirror may help, or waiting."""


class TokenNeededError(UserError):
    """The repository is gated, or the access token is bad."""


class DiskFullError(UserError):
    """The write may succeed once something has been deleted."""


class LockedError(UserError):
    """Another process holds a store's lock."""


class UnsavedError(UserError):
    """The answer was made, but its chat doesn't hold all of it."""


class UnexpectedError(UserError):
    """A fault of ours. `details` is its traceback, as text so that it can cross processes."""

    details = ""


class CancelledError(Exception):
    """The user stopped the work."""


def check_cancel(cancel: Cancel) -> None:
    if cancel.is_set():
        raise CancelledError


def disk_full(path: Path) -> UserError:
    return DiskFullError(
        Phrase("errors", "The disk that holds {path} is full. Free some space and try again."),
        path=path,
    )


def locked(path: Path) -> UserError:
    phrase = Phrase("errors", "Another program has locked {path}. Close it and try again.")
    return LockedError(phrase, path=path)


def drive_missing(path: Path | str) -> UserError:
    phrase = Phrase(
        "errors",
        "The drive that holds {path} is missing. Plug it in and try again. If the folder has "
        "moved, correct the link or the path that leads to it.",
    )
    return UserError(phrase, path=path)


def path_too_long(path: Path | str) -> UserError:
    phrase = Phrase(
        "errors",
        "{path} is longer than the {count} characters that Windows allows. Use a folder with a "
        "shorter path, or turn on long paths in Windows' settings.",
    )
    return UserError(phrase, path=path, count=LONGEST_PATH)


@contextmanager
def explain_file_errors(path: Path) -> Iterator[None]:
    """Turn the operating system's errors about `path` into messages with a remedy."""
    try:
        yield
    except MissingDriveError as error:
        raise drive_missing(error.filename) from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise disk_full(path) from error
        for name in (error.filename, error.filename2):
            if isinstance(name, str | Path) and is_too_long(name):  # Windows calls it not found.
                raise path_too_long(name) from error
        if sys.platform == "win32" and isinstance(error, PermissionError):
            phrase = Phrase(
                "errors",
                "Can't use {path}: {reason}. Close any program that has it open, and check its "
                "permissions.",
            )
        elif isinstance(error, FileNotFoundError):
            phrase = Phrase(
                "errors",
                "{path} was not found. Check the name, or plug in the drive that holds it.",
            )
        else:
            phrase = Phrase(
                "errors", "Can't use {path}: {reason}. Check the path and its permissions."
            )
        raise UserError(
            phrase, path=error.filename or path, reason=error.strerror or str(error)
        ) from error


def as_user_error(error: Exception) -> UserError:
    """Our own bugs become a sentence too; their traceback goes to the log."""
    if isinstance(error, UserError):
        return error
    logging.getLogger("inglenook").error("Unexpected error", exc_info=error)
    unexpected = UnexpectedError(
        Phrase(
            "errors",
            "Inglenook met an unexpected error ({reason}). Try again; if it comes back, "
            "report it with the logs in {folder}.",
        ),
        reason=f"{type(error).__name__}: {error}",
        folder=log_folder(),
    )
    unexpected.details = "".join(traceback.format_exception(error))
    return unexpected
