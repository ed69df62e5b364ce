"""Lists, searches, reads and writes the files of the granted folders."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.files.hidden import has_hidden_mark
from inglenook.core.messages import PAGE_BREAK, Attachment, Image
from inglenook.core.phrases import Phrase
from inglenook.documents.formats import OPAQUE_SUFFIXES
from inglenook.documents.plain import plain_text
from inglenook.tools.files.access import files_below, granted_path, is_hidden
from inglenook.tools.files.changes import MAX_BYTES, TextFile
from inglenook.tools.source import (
    Arguments,
    Context,
    Offered,
    Output,
    Plan,
    Source,
    ToolError,
    tool_of,
)

MAX_ENTRIES, MAX_MATCHES, MAX_SEARCH_S = 1000, 200, 30
_NO_FOLDER = Phrase(
    "errors", "The file tools have no folder yet. Grant one in the list of tools, or add --folder."
)
_LIST = tool_of("list_files", "Lists a folder. The user's folders are: {}", [], path="string")
_SEARCH = tool_of(
    "search_files",
    "Finds the lines that contain `text`, in the files whose `name` fits a pattern such as *.md. "
    "Either may be left out.",
    [],
    text="string",
    name="string",
    path="string",
)
_READ = tool_of(
    "read_file",
    "Reads a text file, a document or a picture, or only some of its lines.",
    ["path"],
    path="string",
    first_line="integer",
    last_line="integer",
)
_WRITE = tool_of(
    "write_file",
    "Creates a text file, or replaces all that it holds.",
    ["path", "text"],
    path="string",
    text="string",
)
_EDIT = tool_of(
    "edit_file",
    "Replaces `old`, which must occur exactly once in a text file, with `new`.",
    ["path", "old", "new"],
    path="string",
    old="string",
    new="string",
)


def files_source(folders: Sequence[Path]) -> Source:
    files = _Files(folders)
    listing = replace(_LIST, description=_LIST.description.format(", ".join(map(str, folders))))
    plans = [
        (listing, files.list),
        (_SEARCH, files.search),
        (_READ, files.read),
        (_WRITE, files.write),
        (_EDIT, files.edit),
    ]
    tools = tuple(
        Offered(tool, "files", tool.name, plan, tool not in (_WRITE, _EDIT), holds="files")
        for tool, plan in plans
    )
    purpose = Phrase("tools", "Reads and writes in the folders that you grant.")
    source = Source("files", Phrase("tools", "Files"), purpose, "ready", tools=tools)
    return source if folders else replace(source, state="off", problem=_NO_FOLDER)


@dataclass(frozen=True)
class _Files:
    folders: Sequence[Path]

    def list(self, arguments: Arguments, _context: Context) -> Plan:
        places = self._places(arguments)
        return Plan(
            lambda: Output("\n\n".join(map(_listing, places))), is_sensitive=self._hidden(*places)
        )

    def search(self, arguments: Arguments, context: Context) -> Plan:
        places = self._places(arguments)
        found = _matches(places, arguments.get("text", ""), arguments.get("name", ""), context)
        return Plan(
            lambda: Output("\n".join(found) or "Nothing was found."),
            is_sensitive=self._hidden(*places),
        )

    def read(self, arguments: Arguments, context: Context) -> Plan:
        path = granted_path(self.folders, arguments["path"])
        return Plan(partial(self._read, path, arguments, context), is_sensitive=self._hidden(path))

    def write(self, arguments: Arguments, context: Context) -> Plan:
        file = TextFile(granted_path(self.folders, arguments["path"]))
        return self._writing(file, arguments["text"], context)

    def edit(self, arguments: Arguments, context: Context) -> Plan:
        file = TextFile(granted_path(self.folders, arguments["path"]))
        old = arguments["old"].replace("\r\n", "\n")
        if not old or (count := file.text.count(old)) != 1:
            times = count if old else 0
            text = f"`old` occurs {times} times in {file.path}. Quote a unique passage exactly."
            if self._hidden(file.path):  # Such answers would spell it out, guess by guess.
                return Plan(lambda: Output(text, True), is_sensitive=True)
            raise ToolError(text)
        return self._writing(file, file.text.replace(old, arguments["new"]), context)

    def _writing(self, file: TextFile, text: str, context: Context) -> Plan:
        text = text.replace("\r\n", "\n")
        diff = file.diff(text)
        return Plan(
            lambda: Output(f"Wrote {file.path}", change=file.write(text, diff, context.blobs)),
            diff,
            is_sensitive=self._hidden(file.path),
        )

    def _read(self, path: Path, arguments: Arguments, context: Context) -> Output:
        # It may have become a link while the user was asked. A pipe would never end.
        if not granted_path(self.folders, str(path)).is_file():
            raise ToolError(f"{path} is not a file. Use list_files or search_files to find one.")
        if not path.stat().st_size:
            return Output("The file is empty.")
        images: tuple[Image, ...] = ()
        if path.suffix.lower() in (".html", ".htm") and path.stat().st_size <= MAX_BYTES:
            text = plain_text(path, path.read_bytes()).text  # To be edited as source.
        else:
            files = context.read(path, None)
            text = "".join(f.text for f in files if isinstance(f, Attachment))
            images = tuple(file for file in files if isinstance(file, Image))
        lines = text.replace(PAGE_BREAK, "\n").split("\n")
        first = max(1, int(arguments.get("first_line", 1)))
        last = int(arguments.get("last_line", 0))
        if first > len(lines):
            raise ToolError(f"The file has only {len(lines)} lines.")
        return Output("\n".join(lines[first - 1 : last if last > 0 else None]), images=images)

    def _places(self, arguments: Arguments) -> Sequence[Path]:
        if (name := arguments.get("path", "")) in ("", ".", "/"):
            return [granted_path(self.folders, str(folder)) for folder in self.folders]
        return [granted_path(self.folders, name)]

    def _hidden(self, *paths: Path) -> bool:
        return any(is_hidden(self.folders, path) for path in paths)


def _listing(folder: Path) -> str:
    paths = sorted(path for path in folder.iterdir() if not has_hidden_mark(path))
    names = [
        path.name + "/" * (not path.is_symlink() and path.is_dir()) for path in paths[:MAX_ENTRIES]
    ]
    more = [f"… and {len(paths) - MAX_ENTRIES} more"] * (len(paths) > MAX_ENTRIES)
    return "\n".join([f"{folder}:", *(names or ["(empty)"]), *more])


def _matches(places: Sequence[Path], text: str, pattern: str, context: Context) -> Iterator[str]:
    deadline, count, unread = time.monotonic() + MAX_SEARCH_S, 0, 0
    pattern = pattern.casefold().replace("\\", "/").removeprefix("./").removeprefix("**/")
    pattern = pattern if set(pattern) & set("*?[") else f"*{pattern}*"
    pattern = "*" * ("/" in pattern) + pattern.replace("**/", "*")
    for path in (
        p for place in places for p in ([place] if place.is_file() else files_below(place))
    ):
        if context.cancel.is_set():
            raise CancelledError
        if count >= MAX_MATCHES or time.monotonic() > deadline:
            yield "[The search stopped early. Narrow it with `path` or `name`.]"
            break
        if not fnmatch((path.as_posix() if "/" in pattern else path.name).casefold(), pattern):
            continue
        try:
            found = _lines_with(text, path, context) if text else [str(path)]
        except (UserError, OSError):
            unread += 1
            continue
        yield from found[:MAX_MATCHES]
        if len(found) > MAX_MATCHES:
            yield f"[{len(found) - MAX_MATCHES} more lines match in this file.]"
        count += len(found)
    if unread:
        yield f"[{unread} files hold no text, or couldn't be read.]"


def _lines_with(wanted: str, path: Path, context: Context) -> list[str]:
    if path.suffix.lower() in OPAQUE_SUFFIXES:
        text = "".join(f.text for f in context.read(path, None) if isinstance(f, Attachment))
    else:
        with path.open("rb") as file:
            text = plain_text(path, file.read(4 * MAX_BYTES + 5)).text
    lines, wanted = enumerate(text.replace(PAGE_BREAK, "\n").split("\n"), 1), wanted.casefold()
    places = ((number, line, line.casefold().find(wanted)) for number, line in lines)
    return [f"{path}:{n}: {line[max(0, at - 100) : at + 200]}" for n, line, at in places if at >= 0]
