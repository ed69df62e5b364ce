"""Log files: warnings and tracebacks, never what was said in a chat."""

import logging
import os
from typing import TextIO

from inglenook.core.folders import log_folder

_MAX_BYTES = 1_000_000


def start_log(name: str) -> TextIO:
    """Send Python's logging to a file, and return that file."""
    stream = _open(name)
    logging.basicConfig(stream=stream, format="%(asctime)s %(name)s: %(message)s", force=True)
    logging.raiseExceptions = False
    return stream


def _open(name: str) -> TextIO:
    path = log_folder() / name
    try:
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        overgrown = path.exists() and path.stat().st_size > _MAX_BYTES
        return path.open("w" if overgrown else "a", encoding="utf-8", errors="backslashreplace")
    except OSError:  # A full or read-only disk mustn't stop the work that the log is about.
        return open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123
