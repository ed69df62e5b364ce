"""A project's index follows its files."""

import os
import sys
from threading import Event as Cancel

import pytest

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.files.folders import index_folder
from inglenook.processes.child import drain
from inglenook.retrieval import indexing, scanning
from tests.support.documents import read_document


class Shelf:
    """A project of one folder. Files are read in this process, and each reading is noted."""

    def __init__(self, services, folder):
        self.services, self.folder, self.read, self.on_read = services, folder, [], lambda _: None
        self.project = services.history.projects.create("Notes", paths=(str(folder),))
        services.documents.read = self._read

    def _read(self, path, encoding, _cancel):
        self.read.append(path.name)
        document = read_document(path, encoding)
        self.on_read(path)
        return document

    def update(self, cancel=None):
        self.read.clear()
        return drain(self.services.retrieval.update(self.project, cancel or Cancel()))

    def search(self, question):
        return drain(self.services.retrieval.search(self.project, question, Cancel()))

    def names(self, question):
        return [found.path.name for found in self.search(question)]


@pytest.fixture
def shelf(services, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "tea.md").write_text("# Brewing\n\nOolong steeps briefly.")
    (folder / "bread.txt").write_text("Sourdough rises overnight.")
    (shelf := Shelf(services, folder)).update()
    return shelf


def test_a_folder_with_too_many_files_is_refused_before_any_is_read(shelf, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_FILES", 3)
    for name in ("a.txt", "b.txt"):
        (shelf.folder / name).write_text("Samovar")
    ((path, cause),) = shelf.update().unread
    assert (path, shelf.read) == (shelf.folder, [])
    assert "more than 3 files" in str(cause)
    assert shelf.names("oolong") == ["tea.md"]


def test_a_passage_knows_its_place(shelf):
    text = "# Early\n\n" + "Filler words stand here.\n" * 40 + "\n# Late\n\n" + "Samovar. " * 50
    (shelf.folder / "long.md").write_text(text)
    shelf.update()
    (found,) = shelf.search("samovar")
    assert found.heading == "Late"
    assert text.split("\n")[found.line - 1] == found.text.partition("\n")[0]
    whole = shelf.services.retrieval.whole(shelf.project, 10_000)
    assert "".join(passage.text for passage in whole if passage.path == found.path) == text
    assert shelf.services.retrieval.whole(shelf.project, 1000) is None


def test_only_what_changed_is_read_again(shelf):
    shelf.update()
    assert shelf.read == []
    (shelf.folder / "bread.txt").write_text("Baguettes bake quickly.")
    shelf.update()
    assert shelf.read == ["bread.txt"]
    assert shelf.names("sourdough") == []
    assert shelf.names("baguette") == ["bread.txt"]


def test_renamed_and_deleted_files_are_noticed(shelf):
    (shelf.folder / "tea.md").rename(shelf.folder / "drinks.md")
    (shelf.folder / "bread.txt").unlink()
    assert shelf.update().files == 1
    assert shelf.names("oolong") == ["drinks.md"]
    assert shelf.names("tea") == []
    assert shelf.names("sourdough") == []
    (shelf.folder / "drinks.md").unlink()
    assert shelf.update().files == 0


@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_an_unplugged_drive_deletes_nothing(shelf, leaves_a_mount_point):
    away = shelf.folder.rename(shelf.folder.with_name("away"))
    if leaves_a_mount_point:
        shelf.folder.mkdir()
    assert shelf.update().missing == [shelf.folder]
    assert shelf.names("oolong") == ["tea.md"]
    if leaves_a_mount_point:
        shelf.folder.rmdir()
    away.rename(shelf.folder)
    assert shelf.update().missing == []
    assert shelf.read == []


def test_a_path_taken_out_of_the_project_leaves_the_index(shelf):
    paths = (str(shelf.folder / "tea.md"),)
    shelf.project = shelf.services.history.projects.change(shelf.project, paths=paths)
    assert shelf.update().files == 1
    assert shelf.read == []


@pytest.mark.skipif(sys.platform == "win32", reason="makes links and pipes")
def test_each_bad_file_costs_only_itself_and_is_listed(shelf):
    (shelf.folder / "loop").symlink_to(shelf.folder)
    os.mkfifo(shelf.folder / "pipe")
    (shelf.folder / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    with (shelf.folder / "huge.bin").open("wb") as file:
        file.truncate(2**32)
    status = shelf.update()
    causes = {path.name: str(cause) for path, cause in status.unread}
    assert status.files == 2
    assert sorted(causes) == ["broken.pdf", "huge.bin", "loop", "pipe"]
    assert "is not text" in causes["huge.bin"]
    (shelf.folder / "loop").unlink()
    assert len(shelf.update().unread) == 3
    assert shelf.read == []


def test_a_file_that_changes_while_it_is_read_is_tried_again(shelf):
    (log := shelf.folder / "log.txt").write_text("Kettle")
    shelf.on_read = lambda path: path.write_text(path.read_text() + " boils")
    assert [path for path, _ in shelf.update().unread] == [log]
    shelf.on_read = lambda _: None
    assert shelf.update().unread == []
    assert shelf.search("kettle")[0].text == log.read_text()


def test_a_paused_update_keeps_what_it_read_and_goes_on_from_there(shelf):
    for name, text in {"a.txt": "Anise", "b.txt": "Bergamot", "c.txt": "Cinnamon bark"}.items():
        (shelf.folder / name).write_text(text)
    cancel = Cancel()
    shelf.on_read = lambda _: cancel.set()
    with pytest.raises(CancelledError):
        shelf.update(cancel)
    assert shelf.names("anise") == ["a.txt"]
    shelf.update()
    assert shelf.read == ["b.txt", "c.txt"]


def test_a_damaged_index_is_built_again(shelf):
    index = index_folder(shelf.project.id) / "index.sqlite"
    index.write_bytes(b"damage" * 1000)
    assert shelf.update().files == 2
    index.write_bytes(b"damage" * 1000)
    with pytest.raises(UserError, match="Update the project"):
        shelf.search("oolong")


def test_a_full_project_lists_what_it_left_out(shelf, monkeypatch):
    monkeypatch.setattr(indexing, "MAX_PASSAGES", 2)
    (shelf.folder / "tea.md").write_text("Sencha takes its place.")
    (extra := shelf.folder / "extra.txt").write_text("This one is a passage too many.")
    assert [path for path, _ in shelf.update().unread] == [extra]


def test_a_removed_project_gets_no_index_again(shelf):
    shelf.services.history.projects.remove(shelf.project)
    with pytest.raises(CancelledError):
        shelf.update()
    assert shelf.search("oolong") == []
    assert not index_folder(shelf.project.id).exists()


def test_our_own_data_is_no_part_of_a_folder_that_holds_it(shelf, home):
    (home / "secrets").mkdir(exist_ok=True)
    (home / "secrets" / "server").write_text("Swordfish")
    paths = (str(shelf.folder), str(home.parent))
    shelf.project = shelf.services.history.projects.change(shelf.project, paths=paths)
    assert not [path for path, _ in shelf.update().unread if path.is_relative_to(home)]
    assert shelf.names("swordfish") == []
    assert shelf.names("oolong") == ["tea.md"]
