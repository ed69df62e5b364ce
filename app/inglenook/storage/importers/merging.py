"""Adds an incoming chat to the history, or the messages of it that aren't there yet."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from inglenook.core.errors import UserError
from inglenook.core.messages import (
    Attachment,
    Image,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    as_parts,
    joined,
)
from inglenook.core.phrases import Phrase
from inglenook.core.titles import title_for
from inglenook.storage.blobs import hashes_in
from inglenook.storage.bulk import BulkWriter, Row, Target, is_hidden
from inglenook.storage.history import History
from inglenook.storage.importers.chatgpt import PICTURE_MARK
from inglenook.storage.importers.incoming import IncomingChat, Node, chat_id, paragraphs, unspaced
from inglenook.storage.importers.omissions import Omission
from inglenook.storage.importers.tree import variant_key
from inglenook.storage.parts import structured
from inglenook.storage.records import Chat, Details, StoredMessage

_MAX_TITLE = 1000
_NO_TEXT = Phrase("notices", "Only the name could be imported, not the content: {names}")
_SOURCE_LINK = re.compile(r"\(\[[^\[\]]{0,200}\]\(https?://[^\s()]{0,2000}\)\)")


class Merge:
    """Reads what is stored, without a lock. `write` then adds the rest."""

    def __init__(self, history: History, writer: BulkWriter, incoming: IncomingChat) -> None:
        self.added = 0
        self._history, self._writer, self._incoming = history, writer, incoming
        self._read(incoming.id)
        if self._known and not any(map(self._is_known, incoming.nodes)):
            self._read(id_of_another(incoming))
        self._keys: dict[int | None, str] = {m.id: key for key, m in self._known.items()}
        # The key that each node is stored under.
        self._placed: dict[str | None, str] = {}

    @property
    def changed(self) -> bool:
        return self.added > 0 or self._stored is None or self._stored.trashed

    def write(self) -> None:
        ids: dict[str | None, int] = {key: message.id for key, message in self._known.items()}
        chat = self._stored if self._stored and not self._hidden else self._new_chat()
        self._target = Target(chat, ids, self._stored is not None, self._finish)
        self._store_blobs()
        rows = self._rows()
        if first := next(rows, None):
            self._writer.add(self._target, chain([first], rows))
        elif self.changed:
            self._writer.add(self._target, ())
        if self._hidden:  # An earlier import wrote some, and never showed them.
            self.added = len(self._incoming.nodes)

    def _store_blobs(self) -> None:
        """Stores blobs before the rows that refer to them, and repairs lost or damaged ones."""
        blobs, incoming = self._history.blobs, self._incoming
        for sha256 in {sha256 for node in incoming.nodes for sha256 in hashes_in(node.parts)}:
            if sha256 in incoming.blobs:
                blobs.put(incoming.blobs[sha256])
            elif blobs.get(sha256) is None:
                incoming.left_out[Omission.PICTURES] += 1

    def _read(self, identity: str) -> None:
        self._writer.settle(identity)
        with self._history.transaction() as db:
            self._id, self._stored = identity, self._history.chats.find(identity)
            self._hidden = bool(self._stored) and is_hidden(db, identity)
            tree = self._history.messages.tree(identity) if self._stored else ()
        self._known = {message.key: message for message in tree}

    def _is_known(self, node: Node) -> bool:
        return node.key in self._known and _is_same(node, self._known[node.key])

    def _follows(self, stored: StoredMessage, parent: str | None) -> bool:
        """Also if it now follows an edit of that parent."""
        keys = self._keys.get(stored.parent_id), parent
        groups = [self._known[key].details.edit_group for key in keys if key in self._known]
        return keys[0] == parent or (len(groups) == 2 and groups[0] == groups[1] != "")

    def _new_chat(self) -> Chat:
        incoming, first = self._incoming, self._incoming.nodes[0]
        times = [node.created for node in incoming.nodes if node.created]
        created = incoming.created or min(times, default=time.time())
        title = " ".join(incoming.title[:_MAX_TITLE].split())
        incoming.left_out[Omission.TITLES] += len(incoming.title) > _MAX_TITLE
        opening = first.text.strip() or "".join(file.name for file in first.attachments[:1])
        return Chat(
            self._id,
            title or title_for(opening),
            created,
            incoming.updated or max(times, default=created),
            None,
            incoming.settings,
            incoming.pinned,
            incoming.folder,
            details=incoming.details,
        )

    def _rows(self) -> Iterator[Row]:
        for node in self._incoming.nodes:
            parent, key = self._placed.get(node.parent), node.key
            stored = self._known.get(key)
            # Changed or moved where it came from, it becomes another version.
            if stored and not (self._follows(stored, parent) and self._is_known(node)):
                stored = self._known.get(key := variant_key(node, parent))
            self._placed[node.key] = key
            new = self._message(node, key)
            gains_calls = bool(stored and new.calls and not stored.calls)
            # Otherwise, our own export has every part in its place, and is taken whole.
            if stored and (gains_calls or (stored.calls and not node.parts)):
                message = _with_calls(stored, new)
            else:
                message = _completed(stored, new)
            if message:
                first_seen = self._placed.get(str(node.details.get("first_seen_id")))
                row = Row.of(message, parent, first_seen)
                self._incoming.left_out[Omission.SEARCH] += not row.is_all_indexed
                self.added += 1
                yield row

    def _message(self, node: Node, key: str) -> StoredMessage:
        details = Details.from_json(node.details | {"first_seen_id": None})
        notes = list(details.notes)
        names = [f.name for f in node.attachments if isinstance(f, Attachment) and not f.text]
        if names and not node.parts:  # Our own export brings the note with it.
            notes.append(_NO_TEXT.fill(names=", ".join(names)))
            self._incoming.left_out[Omission.FILE_TEXT] += len(names)
        assert node.role
        return StoredMessage(
            0,
            self._id,
            None,
            node.role,
            node.all_parts(),
            node.created or self._incoming.created or self._target.chat.created,
            node.ending if node.role == "assistant" else None,
            replace(details, notes=tuple(notes)),
            origin=key,
        )

    def _finish(self) -> None:
        chats, ids, incoming = self._history.chats, self._target.ids, self._incoming
        chat = chats.get(self._id)
        shown = replace(chat, trashed=False)  # Importing it shows that it is wanted.
        # A chat that was carried on here keeps showing that branch.
        leaf = self._keys.get(chat.leaf_id, "")
        is_imported = leaf in self._placed or leaf.rpartition("~")[0] in self._placed
        if chat.leaf_id is None or (self.added and is_imported):
            leaf_id = ids[self._placed[incoming.leaf or incoming.nodes[-1].key]]
            times = (node.created or 0 for node in incoming.nodes)
            updated = max(chat.updated, incoming.updated or max(times))
            shown = replace(shown, leaf_id=leaf_id, updated=updated)
        chats.put(shown)
        self._add_project(shown)

    def _add_project(self, chat: Chat) -> None:
        """A folder that holds other chats stays as it is."""
        fields, projects = self._incoming.project, self._history.projects
        if not fields or chat.folder != self._incoming.folder or projects.find(chat.folder):
            return
        with self._history.transaction() as db, suppress(UserError):  # For a name that won't do.
            query = "SELECT 1 FROM chat WHERE folder = ? AND id != ?"
            if not db.execute(query, (chat.folder, chat.id)).fetchone():
                projects.create(chat.folder, **fields)


def id_of_another(incoming: IncomingChat) -> str:
    """A new id for a chat whose id is taken. It is the same on every import."""
    first = incoming.nodes[0]
    return chat_id("another", incoming.id, incoming.title, first.key, first.text)


def _is_same(node: Node, stored: StoredMessage) -> bool:
    """Whether they are the same message, though one of them may have been continued."""
    shared = zip(structured(node.parts), structured(stored.parts), strict=False)
    if node.role != stored.role or any(new != old for new, old in shared):
        return False
    if node.role == "user":
        # Earlier releases put a file's text below the question, or a mark in place of the file.
        if node.attachments:
            return _unmarked(stored.text).startswith(_unmarked(node.text))
        return node.text == stored.text
    pairs = ((_unmarked(node.text), _unmarked(stored.text)), (node.reasoning, stored.reasoning))
    return all(_continues(new, old) or _continues(old, new) for new, old in pairs)


def _unmarked(text: str) -> str:
    """Without the marks that stand for pictures which an import lacked."""
    return paragraphs(part for part in text.split("\n\n") if part != PICTURE_MARK)


def _continues(new: str, old: str) -> bool:
    """Also if it has gained only the links of its citations."""
    old = old.removesuffix("\ufffd")
    if new.startswith(old):
        return True
    return any(unspaced(t).startswith(unspaced(old)) for t in (new, _SOURCE_LINK.sub("", new)))


def _completed(stored: StoredMessage | None, new: StoredMessage) -> StoredMessage | None:
    """The message to write, or None if `new` adds nothing."""
    if not stored:
        return new
    growth = [now - before for now, before in zip(_sizes(new), _sizes(stored), strict=True)]
    has_grown = max(growth) > 0
    goes_on, files = has_grown and min(growth) >= 0, _all_files(stored, new)
    # Such parts can't be merged, so take one list whole.
    if structured(new.parts) or structured(stored.parts):
        parts = new.parts if goes_on else _with_pictures_of(new, stored)
    elif goes_on and files == new.attachments:
        parts = new.parts
    elif files != stored.attachments or has_grown:
        reasoning = Reasoning(max(stored.reasoning, new.reasoning, key=len))
        parts = as_parts([*files, reasoning, Text(max(stored.text, new.text, key=len))])
    else:
        return None
    if parts == stored.parts:
        return None
    return replace(
        stored,
        parts=parts,
        ending=new.ending if has_grown else stored.ending,
        details=new.details if has_grown or stored.role == "user" else stored.details,
    )


def _with_calls(stored: StoredMessage, new: StoredMessage) -> StoredMessage | None:
    """An earlier import may have left them out. What the answer has gained here since stays."""
    with_pictures = replace(stored, parts=_with_pictures_of(new, stored))
    pictures = [part for part in with_pictures.parts if isinstance(part, Image)]
    bare = {Attachment(picture.name, "") for picture in pictures}
    files = [file for file in _all_files(with_pictures, new) if file not in bare]
    fuller = max(stored, new, key=lambda m: (len(new.calls and m.calls + m.results), _sizes(m)[:2]))
    steps = [part for part in fuller.parts if not isinstance(part, Attachment | Image)]
    if not fuller.calls:
        steps[:0] = (part for part in stored.parts if isinstance(part, ToolCall | ToolResult))
    thought, text = _beyond(stored.reasoning, fuller.reasoning), _beyond(stored.text, fuller.text)
    more = as_parts([Reasoning(thought), Text(text)])
    parts = (*pictures, *files, *joined(steps, more))
    if Counter(parts) == Counter(stored.parts):
        return None
    lost = Omission.TOOLS.value.template
    notes = tuple(note for note in stored.details.notes if note.template != lost)
    details = replace(stored.details, notes=notes)
    return replace(stored, parts=parts, ending=(stored if more else fuller).ending, details=details)


def _beyond(text: str, start: str) -> str:
    """What `text` has after `start`, however the two are spaced."""
    if not unspaced(text).startswith(start := unspaced(start)):
        return ""
    last = next(islice(re.finditer(r"\S", text), len(start) - 1, None)) if start else None
    return text[last.end() if last else 0 :].rstrip()


def _sizes(message: StoredMessage) -> tuple[int, int, int]:
    return len(_unmarked(message.text)), len(message.reasoning), len(structured(message.parts))


def _with_pictures_of(new: StoredMessage, stored: StoredMessage) -> tuple[Part, ...]:
    """A picture takes the place of its bare name."""
    held = {picture.name for picture in stored.images}
    gained = [part for part in new.parts if isinstance(part, Image) and part.name not in held]
    bare = {Attachment(picture.name, "") for picture in gained}
    return (*gained, *(part for part in stored.parts if part not in bare))


def _all_files(stored: StoredMessage, new: StoredMessage) -> tuple[Attachment, ...]:
    """A file's text takes the place of its bare name."""
    held, named = set(stored.attachments), {file.name for file in stored.attachments}
    news = [
        file
        for file in new.attachments
        if file not in held
        and (file.text or file.name not in named)
        and not (file.text and len(stored.text) > len(new.text) and file.text in stored.text)
    ]
    filled = {file.name for file in news}
    return (*(file for file in stored.attachments if file.text or file.name not in filled), *news)
