"""Fetches one file from the hub: resumed where it stopped, and checked against its hash."""

import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from huggingface_hub.utils import httpx

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.phrases import Phrase
from inglenook.library.hub import RemoteFile, explain_hub_errors, open_file

# The waits before each new try. A try that gains bytes starts the list again.
_BACK_OFF_S = (0.5, 1, 2)


def fetch(file: RemoteFile, target: Path, on_bytes: Callable[[int], None]) -> None:
    """`target` appears only when whole. `on_bytes` hears how many bytes are on disk."""
    # Named by content, so that a file which changed upstream is never resumed into the old one.
    identity = hashlib.sha256((file.sha256 or file.blob_id).encode()).hexdigest()[:16]
    partial = target.with_name(f"{identity}.part")
    with explain_file_errors(target), explain_hub_errors(file.repo):
        if target.exists():
            target.replace(partial)
        partial.touch()
        failures = most = 0
        while True:
            try:
                digest = _continue(file, partial, on_bytes)
                break
            except httpx.TransportError:
                size = partial.stat().st_size
                failures, most = (0, size) if size > most else (failures + 1, most)
                if failures == len(_BACK_OFF_S):
                    raise
                time.sleep(_BACK_OFF_S[failures])
        if digest != (file.sha256 or file.blob_id):
            partial.unlink()
            raise UserError(
                Phrase(
                    "errors",
                    "{file} arrived damaged: its checksum is wrong. Download it again.",
                ),
                file=file.path,
            )
        partial.replace(target)


def _continue(file: RemoteFile, partial: Path, on_bytes: Callable[[int], None]) -> str:
    def new_digest() -> "hashlib._Hash":
        return hashlib.sha256() if file.sha256 else hashlib.sha1(b"blob %d\0" % file.size)

    with partial.open("r+b") as output:
        digest = hashlib.file_digest(output, new_digest)
        if (size := output.tell()) < file.size:
            with open_file(file, size) as (start, chunks):
                if start != size:  # The server ignored the range.
                    size, digest = output.truncate(output.seek(0)), new_digest()
                for chunk in chunks:
                    size += output.write(chunk)
                    digest.update(chunk)
                    on_bytes(size)
                    if size > file.size:
                        break
        output.flush()
        os.fsync(output.fileno())
    return digest.hexdigest()
