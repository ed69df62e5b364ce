"""A file's path, in the form in which SQLite takes options with it."""

from pathlib import Path


def address_of(path: Path) -> str:
    """A Windows share's host goes into the path."""
    uri = path.absolute().as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
