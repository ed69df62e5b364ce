"""Attaches whatever the user names: a document, a picture or a folder."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import UserError, check_cancel, explain_file_errors
from inglenook.core.events import Progress, Report
from inglenook.core.messages import (
    MAX_ATTACHMENT_CHARACTERS,
    PAGE_BREAK,
    Attachment,
    File,
    well_formed,
)
from inglenook.core.phrases import Phrase
from inglenook.documents.limits import TOO_MUCH_TEXT, NoTextError
from inglenook.documents.omissions import not_read
from inglenook.documents.plain import MAX_TEXT_BYTES, decode_as, plain_text
from inglenook.documents.reader_pool import DocumentReaders
from inglenook.markup.fencing import fenced

_SUMMARY = Phrase("notices", "{name}: {taken:,} taken, {skipped:,} skipped.")
_TOOK = Phrase("notices", "Took {name}")
_TOOK_AS = Phrase("notices", "Took {name}, read as {encoding}")
_SKIPPED = Phrase("notices", "Skipped {name}: {reason}")
_NO_TEXT = Phrase("notices", "binary or empty")
_READING = Phrase("progress", "Reading {done:,} of {total:,}")
_NOTHING = Phrase(
    "errors",
    "{path} holds no text file or document that isn't hidden or ignored by git. Choose another "
    "folder, or attach its files themselves.",
)


@dataclass(frozen=True)
class Attached:
    """A folder's `listing` is a summary, and then a line for each file taken or skipped."""

    files: list[File]
    listing: list[Phrase] = field(default_factory=list)


def attach(
    readers: DocumentReaders, path: Path, encoding: str, report: Report, cancel: Cancel
) -> Attached:
    if path != Path("-") and os.path.isdir(path):  # noqa: PTH112  # Never raises.
        return _attach_folder(readers, path, encoding, report, cancel)
    return Attached(readers.read_files(path, encoding, cancel))


def read_as(
    readers: DocumentReaders, name: str, data: bytes, encoding: str, cancel: Cancel
) -> Attachment:
    """In the encoding that the user chose, whatever the file declares."""
    text, encoding = decode_as(Path(name), data, encoding, "replace")
    return replace(
        readers.read(Path(name), "", cancel, text.encode("utf-8-sig")), encoding=encoding
    )


def _attach_folder(
    readers: DocumentReaders, folder: Path, encoding: str, report: Report, cancel: Cancel
) -> Attached:
    """As one text, in which each file has its path as a heading."""
    from inglenook.documents.folders import walk

    with explain_file_errors(folder):
        entries = list(walk(folder))
    sections, taken, skipped, unread, length = [], [], [], [], 0
    for done, (path, reason) in enumerate(entries):
        check_cancel(cancel)
        name = _on_one_line(path.as_posix())
        if not reason:
            report(Progress(_READING.fill(done=done + 1, total=len(entries)), done / len(entries)))
            try:
                file = _read_in_folder(readers, folder / path, encoding, cancel)
            except UserError as error:
                reason = _NO_TEXT if isinstance(error, NoTextError) else error.phrase
                unread.append(name)
            else:
                text = file.text.replace(PAGE_BREAK, "\n\n")
                sections.append(f"# {name}\n\n{fenced(text)}\n\n")
                line = _TOOK_AS if file.encoding else _TOOK
                taken.append(line.fill(name=name, encoding=file.encoding))
                if (length := length + len(sections[-1])) > MAX_ATTACHMENT_CHARACTERS:
                    raise UserError(TOO_MUCH_TEXT, path=folder)
        if reason:
            skipped.append(_SKIPPED.fill(name=name, reason=reason))
    if not sections:
        raise UserError(_NOTHING, path=folder)
    if unread:
        sections.append(not_read("files", ", ".join(unread[:50]) + " …" * (len(unread) > 50)))
    name = _on_one_line(folder.resolve().name) + "/"
    summary = _SUMMARY.fill(name=name, taken=len(taken), skipped=len(skipped))
    return Attached([Attachment(name, "".join(sections))], [summary, *taken, *skipped])


def _read_in_folder(
    readers: DocumentReaders, path: Path, encoding: str, cancel: Cancel
) -> Attachment:
    """Among other files, a web page is source code."""
    if path.suffix.lower() not in (".html", ".htm"):
        return readers.read(path, encoding, cancel)
    with explain_file_errors(path), path.open("rb") as file:
        return Attachment(path.name, *plain_text(path, file.read(MAX_TEXT_BYTES + 1), encoding))


def _on_one_line(name: str) -> str:
    return "".join(c if c.isprintable() else " " for c in well_formed(name))
