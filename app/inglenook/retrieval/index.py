"""One SQLite file of passages, their words and their vectors. It can always be made again."""

import json
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from inglenook.core.messages import well_formed
from inglenook.core.phrases import Phrase
from inglenook.documents.passages import Passage
from inglenook.retrieval import vectors
from inglenook.retrieval.records import Found, Status
from inglenook.retrieval.terms import index_terms
from inglenook.storage.database.uri import Connection, address_of

PASSAGE_BYTES = 1100
# FTS5 keeps no copy of the terms, so a row is deleted by working them out again. An index that
# was made with another format, or another Unicode, is therefore rebuilt.
_FORMAT = 1_00_00 + int(unicodedata.unidata_version.partition(".")[0])
_LONGEST_HEADING = 200
_PATIENCE_S = 120  # Files and vectors have a writer each.
_SCHEMA = f"""
BEGIN;
CREATE TABLE setting (key TEXT PRIMARY KEY, value);
CREATE TABLE file (
    id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, stamp TEXT, volume TEXT, problem TEXT,
    passages INTEGER DEFAULT 0, embedded INTEGER DEFAULT 0, bytes INTEGER DEFAULT 0
);
CREATE TABLE passage (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL, place INTEGER NOT NULL,
    page INTEGER, line INTEGER, heading TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX passage_of_file ON passage (file, place);
CREATE VIRTUAL TABLE words USING fts5 (terms, tokenize = 'porter ascii', content = '');
{vectors.SCHEMA}
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


class OutdatedError(sqlite3.DatabaseError):
    """Another version made the index."""


class File(NamedTuple):
    """`stamp` changes with the file's content, and `volume` with the drive that it is on."""

    path: str
    stamp: str = ""
    volume: str = ""


class Index:
    """A connection, for one thread. Without a path, the index lives in memory."""

    def __init__(self, path: Path | None = None, *, create: bool = False) -> None:
        address = f"{address_of(path)}?mode=rw" if path else ":memory:"
        self.db = sqlite3.connect(
            address, _PATIENCE_S, isolation_level=None, factory=Connection, uri=True
        )
        try:
            (version,) = self.db.execute("PRAGMA user_version").fetchone()
            if version not in (0, _FORMAT):
                raise OutdatedError
            self.db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
            if not version:
                if path and not create:  # Its writer has only just begun.
                    self.close()
                    self.db = Connection(":memory:", isolation_level=None)
                self.db.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA}")
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        """A reader never waits, and sees one state throughout."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield

    def files(self) -> dict[str, File]:
        rows = self.db.execute("SELECT path, stamp, volume FROM file")
        return {(path := _text(row[0])): File(path, *row[1:]) for row in rows}

    def passage_count(self, path: str = "") -> int:
        """Of one file, or of all."""
        query, keys = "SELECT total(passages) FROM file", [_key(path)] if path else []
        return int(self.db.execute(query + " WHERE path = ?" * len(keys), keys).fetchone()[0])

    def status(self) -> Status:
        totals = self.db.execute(
            "SELECT total(passages > 0), total(passages), total(embedded), total(bytes) FROM file"
        )
        files, passages, embedded, size = map(int, totals.fetchone())
        rows = self.db.execute("SELECT path, problem FROM file WHERE problem NOT NULL ORDER BY 1")
        unread = [(Path(_text(path)), Phrase.from_json(json.loads(why))) for path, why in rows]
        return Status(files, passages, embedded, size, unread)

    def note(self, file: File, problem: Phrase | None) -> None:
        """Leaves the file's passages as they are."""
        self.db.execute(
            """INSERT INTO file (path, stamp, volume, problem) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (path) DO UPDATE SET stamp = ?2, volume = ?3, problem = ?4""",
            (_key(file.path), file.stamp, file.volume, problem and json.dumps(problem.to_json())),
        )

    def note_volumes(self, files: Iterable[File]) -> None:
        rows = ((file.volume, _key(file.path)) for file in files)
        self.db.executemany("UPDATE file SET volume = ? WHERE path = ?", rows)

    def put(
        self, file: File, passages: Sequence[Passage], problem: Phrase | None = None, was: str = ""
    ) -> None:
        """A passage that the file had before keeps its vector, also if it `was` at another path."""
        db, name, old_name = self.db, _name(file.path), _name(was or file.path)
        if was:
            db.execute("UPDATE file SET path = ? WHERE path = ?", (_key(file.path), _key(was)))
        self.note(file, problem)
        (number,) = db.execute("SELECT id FROM file WHERE path = ?", (_key(file.path),)).fetchone()
        before = defaultdict[str, list[int]](list)
        old = db.execute("SELECT id, heading, text FROM passage WHERE file = ?", (number,))
        for row, heading, text in sorted(old):
            before[text].append(row)
            terms = index_terms(f"{old_name} {heading} {text}")
            db.execute(
                "INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", (row, terms)
            )
        for place, passage in enumerate(passages):
            text, heading = passage.text, passage.heading[:_LONGEST_HEADING]
            kept = before[text].pop(0) if before.get(text) else None
            row = db.execute(
                "INSERT OR REPLACE INTO passage VALUES (?, ?, ?, ?, ?, ?, ?)",
                (kept, number, place, passage.page, passage.line, heading, text),
            ).lastrowid
            terms = index_terms(f"{name} {heading} {text}")
            db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (row, terms))
        if before:
            gone = [row for rows in before.values() for row in rows]
            db.executemany("DELETE FROM passage WHERE id = ?", zip(gone))
            vectors.forget(db, number, gone)
        size = sum(len(passage.text.encode()) for passage in passages)
        db.execute(
            "UPDATE file SET passages = ?, bytes = ? WHERE id = ?", (len(passages), size, number)
        )

    def delete(self, path: str) -> None:
        self.put(File(path), [])
        self.db.execute("DELETE FROM file WHERE path = ?", (_key(path),))

    def found(self, passage: int, score: float) -> Found:
        return _found(*self._passages("WHERE passage.id = ?", passage).fetchone(), score)

    def whole(self) -> list[Found]:
        return [_found(*row) for row in self._passages("ORDER BY path, place")]

    def _passages(self, clause: str, *parameters: object) -> sqlite3.Cursor:
        return self.db.execute(
            f"""SELECT path, page, line, heading, text FROM passage
            JOIN file ON file.id = passage.file {clause}""",
            parameters,
        )


def _found(path: bytes, *rest: Any) -> Found:
    return Found(Path(_text(path)), *rest)


def _key(path: str) -> bytes:
    """A file's name need not be valid Unicode."""
    return path.encode(errors="surrogatepass")


def _text(key: bytes) -> str:
    return key.decode(errors="surrogatepass")


def _name(path: str) -> str:
    return well_formed(Path(path).stem)
