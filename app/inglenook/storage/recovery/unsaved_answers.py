"""Answers that wait in files of their own while another process has the database locked."""

import base64
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from inglenook.core.errors import explain_file_errors
from inglenook.core.files.atomic import replacing, with_retries
from inglenook.core.files.chat_cache import name_for
from inglenook.core.files.private import make_private_folder
from inglenook.storage.parts import dump_parts, load_parts
from inglenook.storage.records import Details, StoredMessage
from inglenook.storage.recovery.writers import this_writer


class UnsavedAnswers:
    def __init__(self, database: Path) -> None:
        self._folder = database.with_name("unsaved")

    def put(self, answer: StoredMessage, trace: bytes) -> None:
        fields = {
            "writer": this_writer(),
            "parts": dump_parts(answer.parts),
            "ending": answer.ending,
            "details": answer.details.to_json(),
            "trace": base64.b64encode(trace).decode(),
        }
        with explain_file_errors(self._folder):
            make_private_folder(self._folder)
        with replacing(self._path(answer), private=True) as file:
            file.write(json.dumps(fields).encode())

    def newest(self, stored: StoredMessage, writer: str) -> tuple[StoredMessage, bytes]:
        """The answer with its packed trace, if its row's writer has put more of it here."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            fields: dict[str, Any] = json.loads(with_retries(self._path(stored).read_bytes))
            parts, ending = fields["parts"], fields["ending"]
            is_newer = ending or len(parts) >= len(dump_parts(stored.parts))
            if fields["writer"] == writer and is_newer:
                details = Details.from_json(fields["details"])
                return (
                    replace(stored, parts=load_parts(parts), ending=ending, details=details),
                    base64.b64decode(fields["trace"]),
                )
        return stored, b""

    def exist(self) -> bool:
        with suppress(OSError):
            return any(self._folder.glob("*.json"))
        return False

    def forget(self, answer: StoredMessage) -> None:
        with suppress(OSError):
            with_retries(self._path(answer).unlink)

    def forget_all_but(self, answers: list[StoredMessage]) -> None:
        with suppress(OSError):
            for path in set(self._folder.glob("*.json")) - set(map(self._path, answers)):
                path.unlink()

    def forget_chat(self, chat_id: str) -> None:
        for path in self._folder.glob(f"*{name_for(chat_id)}-*"):
            with suppress(OSError):  # If it is in use, its writer deletes it later.
                path.unlink()

    def _path(self, answer: StoredMessage) -> Path:
        return self._folder / f"{name_for(answer.chat_id)}-{answer.id}.json"
