"""The files of a folder, as far as git would keep them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from inglenook.core.errors import UserError
from inglenook.core.files.hidden import has_hidden_mark
from inglenook.core.phrases import Phrase
from inglenook.documents.gitignore import Rule, rules_of
from inglenook.documents.plain import read_text

MAX_ENTRIES, MAX_DEPTH = 5000, 50
IGNORED = Phrase("notices", "ignored by git")
HIDDEN = Phrase("notices", "hidden")
_SECRET = Phrase("notices", "may hold a key or a password")
_SECRET_NAME = re.compile(
    r"(?i).*\.(env|pem|key|ppk|tfstate)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|(credentials|secrets?|client_secret.*)(\.(json|ya?ml|toml|ini|csv))?"
)
_OUTSIDE = Phrase("notices", "a link, or no ordinary file")
_TOO_DEEP = Phrase("notices", "more than {limit} folders deep").fill(limit=MAX_DEPTH)
UNREADABLE = Phrase("notices", "can't be opened")
_TOO_MANY = Phrase(
    "errors",
    "{path} holds more than {limit:,} files and folders. Attach a folder within it, or list the "
    "others in its .gitignore.",
)

_Rules = list[tuple[Path, list[Rule]]]


def walk(folder: Path, most: int | None = None) -> Iterator[tuple[Path, Phrase | None]]:
    """Paths within the folder in order, each with the reason if it is skipped.

    Hidden files are where keys and passwords are kept, and a link may lead out of the folder.
    """
    root, count, most = folder.resolve(), 0, most or MAX_ENTRIES
    for path, reason in _entries(root, _rules_above(root), 0):
        if (count := count + (reason is not IGNORED)) > most:
            raise UserError(_TOO_MANY, path=folder, limit=most)
        yield path.relative_to(root), reason


def _entries(folder: Path, rules: _Rules, depth: int) -> Iterator[tuple[Path, Phrase | None]]:
    rules = [*rules, *_rules_in(folder)]
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        if not depth:
            raise
        yield folder, UNREADABLE
        return
    for entry in entries:
        path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
        if _is_ignored(path, rules, is_folder=is_folder):
            yield path, IGNORED
        elif has_hidden_mark(path):
            yield path, HIDDEN
        elif is_folder and path.resolve() == path:  # A junction on Windows counts as a folder.
            yield from (
                _entries(path, rules, depth + 1) if depth < MAX_DEPTH else [(path, _TOO_DEEP)]
            )
        elif _SECRET_NAME.fullmatch(entry.name):
            yield path, _SECRET
        else:
            yield path, None if entry.is_file(follow_symlinks=False) else _OUTSIDE


def _is_ignored(path: Path, rules: _Rules, *, is_folder: bool) -> bool:
    """The last rule that matches it, in the nearest file, decides."""
    for base, of_a_file in reversed(rules):
        names = path.parts[len(base.parts) :]
        for rule in reversed(of_a_file):
            if rule.matches(names, is_folder=is_folder):
                return rule.ignores
    return False


def _rules_above(folder: Path) -> _Rules:
    """Those of its repository. A folder that they ignore whole was asked for all the same."""
    rules: _Rules = []
    for place in (folder, *folder.parents):
        rules = [*_rules_in(place), *rules] if place != folder else rules
        if os.path.lexists(place / ".git"):
            return [] if _is_ignored(folder, rules, is_folder=True) else rules
    return []


def _rules_in(folder: Path) -> _Rules:
    files = filter(os.path.isfile, (folder / ".git/info/exclude", folder / ".gitignore"))
    return [(folder, list(rules_of(read_text(file)))) for file in files]
