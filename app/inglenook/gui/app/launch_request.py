"""What a launch asks of the window. It is sent without Qt, which takes long to import."""

import json
import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

LOCK_NAME = "window.lock"


class LaunchRequest(NamedTuple):
    file: Path | None = None
    quick: bool = False
    clipboard: bool = False

    @classmethod
    def from_arguments(cls, arguments: list[str]) -> "LaunchRequest":
        if "--quick" in arguments:
            return cls(quick=True, clipboard="--clipboard" in arguments)
        return cls(Path(arguments[0]) if arguments and arguments[0] else None)

    @classmethod
    def from_line(cls, line: bytes) -> "LaunchRequest":
        file, quick, clipboard = json.loads(line)
        return cls(Path(file) if file else None, quick is True, clipboard is True)

    def send(self, folder: Path) -> bool:
        """Whether a window that has this data folder took it."""
        name = address(folder)
        line = json.dumps([self.file and str(self.file.absolute()), *self[1:]]).encode() + b"\n"
        with suppress(OSError):
            if sys.platform == "win32":
                import ctypes

                with Path(name).open("r+b", buffering=0) as pipe:
                    # Otherwise the window could only flash in the taskbar.
                    ctypes.windll.user32.AllowSetForegroundWindow(-1)
                    return bool(pipe.write(line))
            # The socket may lie in a folder that every account can write to.
            elif os.lstat(name).st_uid == os.geteuid():
                import socket  # A first launch has no need of it.

                with socket.socket(socket.AF_UNIX) as connection:
                    connection.settimeout(2)
                    connection.connect(name)
                    connection.sendall(line)
                    return True
        return False


def address(folder: Path) -> str:
    """It depends on when the lock was taken, so that no other account can take it first."""
    lock, taken = folder / LOCK_NAME, 0
    with suppress(OSError):
        taken = lock.stat().st_ctime_ns if sys.platform == "win32" else lock.stat().st_mtime_ns
    name = f"inglenook-{zlib.crc32(os.fsencode(f'{lock} {taken}')):08x}"
    if sys.platform == "win32":
        return rf"\\.\pipe\{name}"
    return str(Path(os.environ.get("TMPDIR") or "/tmp", name).absolute())
