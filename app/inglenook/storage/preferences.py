"""settings.json: what the user chose that belongs to no chat."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from inglenook.core.errors import DiskFullError, UserError, explain_file_errors
from inglenook.core.files.atomic import replacing, with_retries
from inglenook.core.files.chat_cache import free_room_on
from inglenook.core.files.drives import check_drive
from inglenook.core.files.locks import Lock
from inglenook.core.files.private import close_to_others, make_private_folder
from inglenook.core.phrases import Phrase
from inglenook.storage.preference_shapes import SHAPES, UNUSABLE, put, usable_part

T = TypeVar("T")

_WAIT_S = 10
_MAX_BYTES = 100_000_000
_EDITOR_SAVES_IN_S = 0.2
_ERASABLE = ("mcp_servers", "presets", "servers", "standing_instructions")
_BAD_KEY = Phrase(
    "notices", "“{key}” in {path} isn't understood. It is kept, but ignored until you correct it."
)
_DEFAULTS_IN_USE = Phrase(
    "notices",
    "The settings file was damaged ({reason}), so the defaults are in use. It is "
    "kept as {path}; mend it and rename it to settings.json to get them back.",
)
_COPY_IN_USE = Phrase(
    "notices",
    "The settings file was damaged ({reason}), so its last good copy is in use. The damaged one "
    "is kept as {path}.",
)
_UNREADABLE = Phrase("notices", "The settings can't be read, so earlier ones are in use. {why}")


class Preferences:
    """Read afresh each time, because the window and the command line share the file.

    A reader gets only what fits the key's entry in SHAPES, or else the type of its default. The
    rest is named in a warning, and stays in the file. A `disposable` file gets no spare copy.
    """

    def __init__(self, path: Path, *, disposable: bool = False) -> None:
        self._path, self._lock = path, Lock(path.with_suffix(".lock"), path)
        self._good_copy = None if disposable else path.with_suffix(".good.json")
        self._copied: bytes | None = None
        self._unmendable: bytes | None = None
        self._told: list[Phrase] = []
        self.warnings: list[Phrase] = []  # For the front end to show, and then remove.

    def get(self, key: str, default: T) -> T:
        try:
            values = self._read()
        except UserError as error:
            self._warn(_UNREADABLE.fill(why=error.phrase))
            values = self._last_good() or {}
        return self._usable(values, key, default)

    def set(self, key: str, value: object) -> None:
        # The window stores some values again at each start, and the lock is slow to import.
        if self._read().get(key, UNUSABLE) != value:
            self._change(key, SHAPES.get(key, object), lambda _values: value)

    def update(self, key: str, default: T, change: Callable[[T], T]) -> None:
        shape = SHAPES.get(key, type(default))
        self._change(key, shape, lambda values: change(self._usable(values, key, default)))

    def update_all(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Several keys in one write. `change` gets them unchecked, as the file has them."""
        with self._locked():
            self._write(change(self._read(must_mend=True)))

    def _change(self, key: str, shape: Any, make: Callable[[dict[str, Any]], object]) -> None:
        with self._locked():
            old = self._read(must_mend=True)
            put(values := dict(old), key, make(old), old, shape)
            if values != old:
                self._write(values)
                if key in _ERASABLE:
                    self._erase_from_damaged(_texts_in(old.get(key)) - _texts_in(values))

    def _erase_from_damaged(self, texts: Iterable[str]) -> None:
        """The rest of such a file stays, since it may hold edits that are nowhere else."""
        for path in self._path.parent.glob(f"{self._path.stem}.damaged-*.json"):
            before = after = _contents(path)
            for text, escaped in product(texts, (True, False)):
                quoted = json.dumps(text, ensure_ascii=escaped).encode(errors="replace")
                after = after.replace(quoted, b'""')
            if after != before:
                _replace(path, after)

    def _usable(self, values: dict[str, Any], key: str, default: T) -> T:
        if key not in values:
            return default
        value: T = usable_part(
            values[key], SHAPES.get(key, type(default)), key, self.report_bad_key
        )
        return default if value is UNUSABLE else value

    def report_bad_key(self, place: str) -> None:
        self._warn(_BAD_KEY.fill(key=place[:200], path=self._path))

    def _warn(self, warning: Phrase) -> None:
        if warning not in self._told:
            self._told.append(warning)
            is_minor = warning.template == _BAD_KEY.template
            self.warnings.insert(len(self.warnings) if is_minor else 0, warning)

    def _read(self, *, must_mend: bool = False) -> dict[str, Any]:
        with explain_file_errors(self._path):
            if not self._path.exists():
                check_drive(self._path)
                return {}
            data = with_retries(_contents, self._path)
        try:
            values = _parse(data)
        except ValueError as error:
            return self._mend(data, str(error)[:100], must_mend)
        self._keep_copy(data)
        return values

    def _mend(self, damaged: bytes, reason: str, must: bool) -> dict[str, Any]:
        good, kept_as = self._last_good(), self._path
        if damaged == self._unmendable and not must:
            return good or {}
        try:
            with self._locked():
                time.sleep(_EDITOR_SAVES_IN_S)  # Some empty the file first, and then fill it.
                if _contents(self._path) != damaged:
                    return self._read(must_mend=must)
                if self._good_copy:
                    aside = self._path.with_suffix(f".damaged-{time.time_ns()}.json")
                    _replace(aside, damaged)
                    kept_as = aside
                self._write(good or {})
        except UserError:
            self._unmendable = damaged
            if must:
                raise
        warning = _DEFAULTS_IN_USE if good is None else _COPY_IN_USE
        self._warn(warning.fill(reason=reason, path=kept_as))
        return good or {}

    def _write(self, values: dict[str, Any]) -> None:
        """Writes the spare copy first, so that it never keeps what was removed from the file."""
        data, self._copied = json.dumps(values, indent=2).encode(), None
        if self._good_copy:
            _replace(self._good_copy, data)
        _replace(self._path, data)
        self._copied = data

    def _last_good(self) -> dict[str, Any] | None:
        if self._good_copy:
            with suppress(OSError, ValueError):
                return _parse(_contents(self._good_copy))
        return None

    def _keep_copy(self, data: bytes) -> None:
        """Updates the spare copy. Also called on reading, to follow edits by hand."""
        if not self._good_copy or data == self._copied:
            return
        self._copied = data
        if not self._path.is_symlink():
            close_to_others(self._path)
        with suppress(OSError):
            if _contents(self._good_copy) == data:
                return
        with suppress(UserError), self._locked(wait_s=0):
            if _contents(self._path) == data:
                self._good_copy.unlink(missing_ok=True)  # Better none than an outdated one.
                _replace(self._good_copy, data)

    @contextmanager
    def _locked(self, wait_s: float = _WAIT_S) -> Iterator[None]:
        with explain_file_errors(self._path):
            make_private_folder(self._path.parent)
            with self._lock.held(wait_s):
                yield


def _contents(path: Path) -> bytes:
    if path.exists() and not path.is_file():  # A pipe would never answer.
        raise OSError("not a file")
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size + 65536, _MAX_BYTES))


def _parse(data: bytes) -> dict[str, Any]:
    try:
        values = json.loads(data)
    except RecursionError as error:
        raise ValueError(error) from None
    if not isinstance(values, dict):
        raise ValueError("not a JSON object")
    return values


def _texts_in(value: object) -> set[str]:
    if isinstance(value, dict | list):
        return set().union(*map(_texts_in, value.values() if isinstance(value, dict) else value))
    return {value} if isinstance(value, str) else set()


def _replace(path: Path, data: bytes) -> None:
    def write() -> None:
        with replacing(path, private=True, wait_s=_WAIT_S) as file:
            file.write(data)

    try:
        write()
    except DiskFullError:
        free_room_on(path.parent)
        write()
