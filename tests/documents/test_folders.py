"""A folder is attached as git would keep it."""

from threading import Event as Cancel

import pytest

from inglenook.chat.attachments.attaching import attach
from inglenook.core.errors import UserError
from inglenook.documents import folders
from inglenook.documents.omissions import omissions
from inglenook.documents.passages import passages_of
from tests.support.systems import makes_links


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def taken(folder):
    return [path.as_posix() for path, reason in folders.walk(folder) if not reason]


def test_the_nearest_rules_of_the_repository_decide(tmp_path):
    rules = {
        ".git/info/exclude": b"mine.txt\n",
        ".gitignore": "*.log\r\nbuild/\r\n/top.txt\r\n!\r\n".encode("utf-8-sig"),
        "src/.gitignore": b"!keep.log\n",
    }
    names = "top.txt src/top.txt src/a.log src/keep.log src/mine.txt src/build/b.txt src/.env"
    fill(tmp_path, rules | dict.fromkeys(names.split(), b"x"))
    assert taken(tmp_path) == ["src/keep.log", "src/top.txt"]
    assert taken(tmp_path / "src") == ["keep.log", "top.txt"]
    assert taken(tmp_path / "src/build") == ["b.txt"]


@makes_links
def test_links_are_not_followed(tmp_path):
    fill(tmp_path, {"in/a.txt": b"x", "secret.txt": b"x"})
    (tmp_path / "in/up").symlink_to(tmp_path)
    (tmp_path / "in/b.txt").symlink_to(tmp_path / "secret.txt")
    assert taken(tmp_path / "in") == ["a.txt"]


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_ENTRIES", 2)
    with pytest.raises(UserError, match="more than 2 files"):
        taken(fill(tmp_path, dict.fromkeys("abc", b"x")))


def test_what_was_taken_and_skipped_is_listed(services, tmp_path):
    files = {
        ".gitignore": b"*.log",
        "a.log": b"x",
        "b.bin": b"\0\1\2\xff",
        "c/d.html": b"# Tea\n<p>\n",
    }
    folder = fill(tmp_path / "code", files)
    attached = attach(services.documents, folder, "", lambda _event: None, Cancel())
    assert list(map(str, attached.listing)) == [
        "code/: 1 taken, 3 skipped.",
        "Took c/d.html",
        "Skipped .gitignore: hidden",
        "Skipped a.log: ignored by git",
        "Skipped b.bin: binary or empty",
    ]
    (file,) = attached.files
    assert file.text.startswith("# c/d.html\n\n```\n# Tea\n<p>\n```")
    assert "left out" in str(omissions(file)[0])
    assert {passage.heading for passage in passages_of(file, 12)} == {"c/d.html"}


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ("*.txt\n!a", "a/b/k.py a/k.py k.py"),
        ("b/\n!a", "a/k.py a/k.txt k.py k.txt"),
        ("*\n!*/\n!*.py", "a/b/k.py a/k.py k.py"),
        ("a/**\n!a/k.py", "a/k.py k.py k.txt"),
        ("a/**/k.py\n/k.*  ", "a/b/k.txt a/k.txt"),
        ("#*\nk.[^p]*\n\\*\n[z-a\n/", "a/b/k.py a/k.py k.py"),
    ],
)
def test_a_rule_is_about_the_entry_that_it_matches_and_no_other(tmp_path, rules, kept):
    names = (folder + name for folder in ("", "a/", "a/b/") for name in ("k.py", "k.txt"))
    fill(tmp_path, dict.fromkeys(names, b"x") | {".gitignore": rules.encode()})
    assert taken(tmp_path) == kept.split()


def test_files_of_keys_are_skipped(tmp_path):
    names = ("prod.env", "id_rsa", "id_rsa.pub", "tls/Server.KEY", "key.py", "secrets.py")
    names += ("credentials.json", "aws/credentials", "secrets.yaml", "client_secret_1.json")
    assert taken(fill(tmp_path, dict.fromkeys(names, b"x"))) == [
        "id_rsa.pub",
        "key.py",
        "secrets.py",
    ]
