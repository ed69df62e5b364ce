"""All sources of tools, and the tools that a chat has chosen from them."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event as Cancel
from typing import TYPE_CHECKING

from inglenook.core.errors import ToolsError, UserError
from inglenook.core.messages import FileChange
from inglenook.core.phrases import Phrase
from inglenook.storage.blobs import Blobs
from inglenook.storage.preferences import Preferences
from inglenook.tools.built_in import BUILT_IN
from inglenook.tools.choices import Choices
from inglenook.tools.files import changes
from inglenook.tools.files.access import granted_path
from inglenook.tools.servers.config import ServerConfig
from inglenook.tools.servers.store import ServerStore
from inglenook.tools.source import Offered, Source, ToolError

if TYPE_CHECKING:
    from inglenook.tools.servers.connection import Connection

_UNKNOWN = Phrase("errors", "There is no tool or server named “{name}”. Choose from: {names}")
_UNSEEN = Phrase(
    "errors",
    "The server “{name}” is new or has changed, and starts only once you have seen its command. "
    "Confirm it in the list of tools, or with `inglenook tools confirm`.",
)
_LONGEST_NAME = 64  # OpenAI's limit.


class Toolbox:
    """The `extra_` fields and `web_on` hold what a command's flags add for its own run."""

    def __init__(self, preferences: Preferences) -> None:
        self.choices, self.servers = Choices(preferences), ServerStore(preferences)
        self.on_change: Callable[[], object] = lambda: None
        self.extra_servers: dict[str, ServerConfig] = {}
        self.extra_folders: list[Path] = []
        self.extra_hosts: list[str] = []
        self.web_on = False
        self._connections: dict[str, Connection] = {}
        self._lock = threading.Lock()

    def sources(self) -> list[Source]:
        """Starts nothing."""
        web = self.choices.web()
        web = replace(web, on=web.on or self.web_on, allowed=(*web.allowed, *self.extra_hosts))
        servers = (self._as_source(config) for _, config in sorted(self._configs().items()))
        folders = self._folders()
        return [*(make(folders, web) for make in BUILT_IN.values()), *servers]

    def offered(self, names: Sequence[str]) -> list[Offered]:
        """Of the chosen tools, those that are known now, always in the same order."""
        sources = (source for source in self.sources() if source.state not in ("off", "unseen"))
        tools = (tool for source in sources for tool in source.tools)
        return _named_apart([tool for tool in tools if tool.source in names or tool.key in names])

    def prepare(self, names: Sequence[str], cancel: Cancel) -> tuple[list[Offered], list[Phrase]]:
        """Starts the servers that are needed. Returns the tools, and why any are missing."""
        wanted = list(dict.fromkeys(name.partition("/")[0] for name in names))
        with ThreadPoolExecutor(len(wanted) or 1) as pool:
            attempts = [pool.submit(self.start, name, cancel) for name in wanted]
        problems, failed = [], set()
        for name, attempt in zip(wanted, attempts, strict=True):
            try:
                attempt.result()
            except UserError as error:
                problems.append(error.phrase)
                failed.add(name)
        names = [name for name in names if name.partition("/")[0] not in failed]
        keys = [tool.key for source in self.sources() for tool in source.tools]
        for name in names:
            if "/" in name and name not in keys:
                near = (key for key in keys if key.partition("/")[0] == name.partition("/")[0])
                problems.append(_UNKNOWN.fill(name=name, names=", ".join(near)))
        return self.offered(names), problems

    def source(self, name: str) -> Source:
        sources = {source.name: source for source in self.sources()}
        if name not in sources:
            raise ToolsError(_UNKNOWN, name=name, names=", ".join(sources))
        return sources[name]

    def start(self, name: str, cancel: Cancel) -> None:
        source = self.source(name)
        if source.problem and source.state in ("off", "unseen"):
            raise ToolsError(source.problem)
        if not source.built_in:
            self._connection(self._configs()[name]).start(cancel)

    def stop(self, name: str) -> None:
        if connection := self._connections.get(name):
            connection.stop()

    def log(self, name: str) -> str:
        connection = self._connections.get(name)
        return connection.log.text() if connection else ""

    def sign_out(self, name: str) -> None:
        from inglenook.tools.servers.sign_ins import forget_sign_in

        self.stop(name)
        if (config := self._configs().get(name)) and config.url:
            forget_sign_in(config)

    def remove(self, name: str) -> None:
        self.source(name)
        self.sign_out(name)
        self._connections.pop(name, None)
        self.servers.remove(name)
        self.choices.ask_again(name)
        self.on_change()

    def can_undo(self, change: FileChange) -> bool:
        """An imported chat can name any network share, and Windows would sign in to it."""
        is_share = re.match(r"[/\\]{2}", change.path)
        if is_share and not any(map(Path(change.path).is_relative_to, self._folders())):
            return False
        return changes.can_undo(change)

    def undo(self, change: FileChange, blobs: Blobs) -> None:
        """An imported chat could name any file, so the folder must still be granted."""
        try:
            granted_path(self._folders(), change.path)
        except ToolError:
            phrase = Phrase(
                "errors", "{path} is in no folder that tools may use. Grant its folder again."
            )
            raise UserError(phrase, path=change.path) from None
        changes.undo(change, blobs)

    def close(self) -> None:
        with ThreadPoolExecutor(len(self._connections) or 1) as pool:
            list(pool.map(self.stop, list(self._connections)))

    def _folders(self) -> list[Path]:
        return list(dict.fromkeys([*self.extra_folders, *self.choices.folders()]))

    def _configs(self) -> dict[str, ServerConfig]:
        return self.servers.all() | self.extra_servers

    def _as_source(self, config: ServerConfig) -> Source:
        name = config.name
        source = Source(name, Phrase.verbatim(name), None, "stopped", command=config.shown)
        if name not in self.extra_servers and not self.servers.is_confirmed(config):
            return replace(source, state="unseen", problem=_UNSEEN.fill(name=name))
        if (live := self._connections.get(name)) and live.config == config:
            return replace(source, state=live.state, problem=live.problem, tools=live.tools)
        return source

    def _connection(self, config: ServerConfig) -> "Connection":
        from inglenook.tools.servers.connection import Connection

        with self._lock:
            old = self._connections.get(config.name)
            if old and old.config == config:
                return old
            new = self._connections[config.name] = Connection(config, lambda: self.on_change())
        if old:
            old.stop()
        return new


def _named_apart(tools: Sequence[Offered]) -> list[Offered]:
    """A tool keeps its own name unless two clash. A built-in one always does."""
    counts, taken, named = Counter(tool.own_name for tool in tools), set(), []
    for each in tools:
        clashes = counts[each.own_name] > 1 and each.source not in BUILT_IN
        wanted = f"{each.source}_{each.own_name}" if clashes else each.own_name
        name = stem = re.sub(r"[^\w./:-]", "_", wanted)[: 2 * _LONGEST_NAME] or "tool"
        if clashes:
            name = stem = re.sub(r"[^A-Za-z0-9_-]", "_", stem)[-_LONGEST_NAME:]
        number = 1
        while name in taken or (name != each.own_name and name in counts):
            name = f"{stem[: _LONGEST_NAME - 5]}_{(number := number + 1)}"
        taken.add(name)
        named.append(replace(each, tool=replace(each.tool, name=name)))
    return named
