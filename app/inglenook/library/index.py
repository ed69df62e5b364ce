"""Caches each file's facts, so that a header is read once and an unplugged drive is noticed."""

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from inglenook.core.errors import UserError
from inglenook.engines.files.detection import engine_for, files_of
from inglenook.library.discovery.pairing import Pairing
from inglenook.library.file_facts import READ, FileFacts, read_facts, read_opening_facts
from inglenook.library.local_model import LocalModel
from inglenook.storage.preferences import Preferences

# A change of what is stored takes a new key: the file is only a cache.
_KEY = "files-2"


@dataclass(frozen=True)
class Entry:
    """`root` is the folder that the file was found through, on the drive `device`."""

    model: LocalModel
    changed_ns: int
    root: Path
    device: int

    @property
    def unplugged(self) -> bool:
        """Whether its drive is unplugged, as opposed to the file being deleted."""
        try:
            nearest = next(path for path in (self.root, *self.root.parents) if path.exists())
            moved = nearest.stat().st_dev != self.device
        except (OSError, StopIteration):
            return True
        # Another app's folder goes when that app is removed.
        chosen = self.model.source in ("huggingface", "file", "folder")
        return moved or (chosen and nearest != self.root)


class Index:
    def __init__(self, path: Path) -> None:
        self._file = Preferences(path, disposable=True)
        self._lock = threading.Lock()

    def entries(self) -> dict[Path, Entry]:
        return {entry.model.path: entry for entry in self.all()}

    def all(self) -> list[Entry]:
        """Several of Ollama's models can share a file."""
        entries = []
        for stored in self._file.get(_KEY, list[Any]()):
            with suppress(TypeError, KeyError, ValueError):
                entries.append(_from_json(stored))
        return entries

    def examine(self, found: Iterable[tuple[LocalModel, Path]], patience_s: float) -> list[Entry]:
        """Each model with its size and facts. Whole headers are read for at most `patience_s`."""
        known, entries, pairing = self.entries(), [], Pairing()
        for model, root in found:
            with suppress(OSError):
                entries.append(_look_at(pairing.paired(model), root, known.get(model.path)))
        deadline = time.monotonic() + patience_s
        for number, entry in enumerate(entries):
            facts = entry.model.facts
            if facts.chats and facts.step < READ and time.monotonic() < deadline:
                with suppress(OSError):
                    entries[number] = _with_facts(entry, read_facts(entry.model.path))
        return entries

    def keep(self, entries: Sequence[Entry]) -> None:
        with self._lock:
            known = self.entries()
            self._save([_better(entry, known.get(entry.model.path)) for entry in entries])

    def learn(self, learnt: Mapping[Path, Entry]) -> None:
        with self._lock:
            self._save([_better(entry, learnt.get(entry.model.path)) for entry in self.all()])

    def _save(self, entries: Sequence[Entry]) -> None:
        stored = list(map(_to_json, entries))
        if stored != self._file.get(_KEY, list[Any]()):
            with suppress(UserError):  # Without it, the list only takes longer.
                self._file.set(_KEY, stored)


def _look_at(model: LocalModel, root: Path, known: Entry | None) -> Entry:
    states = [shard.stat() for shard in files_of(model.path)]
    size, changed = sum(s.st_size for s in states), max(s.st_mtime_ns for s in states)
    same = known and (known.model.size_bytes, known.changed_ns) == (size, changed)
    facts = known.model.facts if known and same else read_opening_facts(model.path)
    engine = known.model.engine if known and same else engine_for(model.path)
    entry = Entry(replace(model, size_bytes=size, engine=engine), changed, root, root.stat().st_dev)
    return _with_facts(entry, facts)


def _with_facts(entry: Entry, facts: FileFacts) -> Entry:
    model = entry.model
    return replace(entry, model=replace(model, facts=facts, quant=model.quant or facts.quant))


def _better(entry: Entry, other: Entry | None) -> Entry:
    """Keeps the entry with more facts: another thread may have examined the same file."""
    same = other and other.changed_ns == entry.changed_ns
    if other and same and other.model.facts.step > entry.model.facts.step:
        return _with_facts(entry, other.model.facts)
    return entry


def _to_json(entry: Entry) -> dict[str, Any]:
    facts = entry.model.facts
    stored_facts = vars(facts) | {"memory": facts.memory and list(facts.memory)}
    model = {each.name: getattr(entry.model, each.name) for each in fields(LocalModel)}
    model |= {"path": str(entry.model.path), "facts": stored_facts}
    model["projector"] = entry.model.projector and str(entry.model.projector)
    return vars(entry) | {"model": model, "root": str(entry.root)}


def _from_json(stored: Any) -> Entry:
    model = stored["model"]
    memory = model["facts"]["memory"]
    facts = FileFacts(**model["facts"] | {"memory": memory and tuple(memory)})
    paths = {key: Path(model[key]) for key in ("path", "projector") if model.get(key)}
    model = LocalModel(**model | paths | {"facts": facts})
    return Entry(**stored | {"model": model, "root": Path(stored["root"])})
