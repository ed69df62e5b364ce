"""No command writes over its input, our own stores or another writer, or leaves a part behind."""

import json
import os
import stat
import subprocess
import sys

import pytest

from inglenook.core.errors import UserError
from inglenook.core.files.outputs import check_output
from tests.support.helpers import INGLENOOK, PATIENCE_S, add_chat, inglenook, wait_until
from tests.support.safetensors_folders import write_folder
from tests.support.shaped_models import Shape, random_model
from tests.support.systems import (
    ON_WINDOWS,
    OWN_CONSOLE,
    POLITE_STOPS,
    makes_links,
    send,
    uses_dev,
    uses_modes,
)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "out").mkdir()
    return folder


@pytest.fixture
def questions(tmp_path):
    (path := tmp_path / "questions.txt").write_text("Hi\n")
    return path


@pytest.fixture(params=["export", "batch", "convert", "quantize"])
def command(request, tmp_path, hello_model, questions):
    """All of it but `-o FILE`."""
    if request.param == "convert":
        return "convert", write_folder(tmp_path / "weights")
    if request.param == "quantize":
        random_model(tmp_path / "m.gguf", Shape(width=256, heads=8))
        return "quantize", tmp_path / "m.gguf", "--quant", "Q8_0"
    if request.param == "batch":
        return "batch", hello_model, questions
    return "export", "--format", "json"


def test_our_own_stores_are_refused_under_any_name(command, services, home, folder):
    add_chat(services.history, "Tea?", "Yes.")
    services.preferences.set("theme", "dark")
    inglenook("chats")
    (folder / "twin").hardlink_to(home / "settings.json")
    if ON_WINDOWS:
        aliases = home / "CHATS.SQLITE", home / "settings.json. "
    else:
        (folder / "link").symlink_to(home / "chats.sqlite")
        (folder / "home").symlink_to(home)
        aliases = folder / "link", folder / "home/logs/../settings.json"
    for target in (
        home / "chats.sqlite",
        home / "chats.sqlite-journal",
        next(home.glob("backups/*.sqlite")),
        folder / "twin",
        *aliases,
    ):
        assert "own files" in inglenook(*command, "-o", target, status=1).stderr
    assert "Tea?" in inglenook("export", "--format", "md").stdout
    assert services.preferences.get("theme", "") == "dark"


@uses_modes
def test_an_output_keeps_its_mode_and_its_link_and_nothing_else_is_left(command, folder):
    (folder / "real").write_text("old")
    (folder / "real").chmod(0o640)
    (folder / "link").symlink_to("real")
    inglenook(*command, "-o", folder / "link")
    inglenook(*command, "-o", folder / ("新" * 84))
    (folder / "usual").touch()
    assert (folder / "link").is_symlink()
    assert (folder / "real").read_bytes() != b"old"
    assert mode_of(folder / "real") == 0o640
    assert mode_of(folder / ("新" * 84)) == mode_of(folder / "usual")
    assert {path.name for path in folder.iterdir()} == {"real", "link", "usual", "新" * 84}


def test_no_input_is_written_over(tmp_path, hello_model, questions):
    weights = write_folder(tmp_path / "weights")
    (schema := tmp_path / "schema.json").write_text('{"const": 1}')
    random_model(other := tmp_path / "other.gguf", Shape(width=256, heads=8))
    batch = ("batch", hello_model, questions, "--json-schema", schema)
    for command, target in (
        (("convert", weights), weights / "config.json"),
        (("convert", weights), weights / "model-00002-of-00002.safetensors"),
        (batch, questions),
        (batch, schema),
        (batch, hello_model),
        (("export", "--format", "md"), other),
    ):
        before = target.read_bytes()
        assert str(target) in inglenook(*command, "-o", target, status=1).stderr
        assert target.read_bytes() == before
    for _ in range(2):
        inglenook("convert", weights, "-o", weights / "model.gguf")


@uses_dev
def test_a_second_writer_is_refused(command, folder, ticking_model, questions):
    first = [*INGLENOOK, "batch", ticking_model, "/dev/stdin", "--plain", "-o", folder / "out"]
    with subprocess.Popen([*first, "--max-tokens", "1"], stdin=subprocess.PIPE) as process:
        wait_until(lambda: any(folder.iterdir()))
        assert "Another job" in inglenook(*command, "-o", folder / "out", status=1).stderr
        process.communicate(b"First\n", timeout=PATIENCE_S)
    assert process.returncode == 0
    assert json.loads((folder / "out").read_text())["prompt"] == "First"


@pytest.mark.parametrize("name", [*POLITE_STOPS, "SIGKILL"])
def test_a_stopped_export_leaves_the_old_file_and_no_chat_text(name, history, folder):
    for _ in range(20):  # Tables are slow to write, so the export can't end before the signal.
        add_chat(history, "Tea?", "|Tea|Cups|\n|-|-|\n" + "|Green|Two|\n" * 8000)
    (out := folder / "out.html").write_text("old")
    with subprocess.Popen(
        [*INGLENOOK, "export", "--format", "html", "-o", out], **OWN_CONSOLE
    ) as process:
        wait_until(lambda: len(list(folder.iterdir())) > 1)
        send(process, name)
    left = [path for path in folder.iterdir() if path != out]
    assert process.returncode != 0
    assert out.read_text() == "old"
    if name != "SIGKILL":
        assert left == []
    elif sys.platform == "linux":
        assert b"".join(path.read_bytes() for path in left) == b""
    inglenook("export", "--format", "json", "-o", out)
    assert list(folder.iterdir()) == [out]


@uses_dev
def test_a_descriptor_is_written_to_and_not_replaced(history, folder):
    add_chat(history, "Tea?", "Yes.")
    (log := folder / "log").write_text("Earlier\n")
    with log.open("a") as output:
        command = [*INGLENOOK, "export", "--format", "md", "-o", "/dev/stdout"]
        subprocess.run(command, stdout=output, check=True, env=os.environ)
    assert log.read_text().startswith("Earlier\n")
    assert "Tea?" in log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs descriptors that are links")
def test_a_descriptor_that_leads_to_our_own_store_is_refused(history, home):
    add_chat(history, "Tea?", "Yes.")
    history.close()
    before = (home / "chats.sqlite").read_bytes()
    with (home / "chats.sqlite").open("ab") as store:
        target = f"/dev/fd/{store.fileno()}"
        inglenook("export", "--format", "md", "-o", target, status=1, pass_fds=[store.fileno()])
    assert (home / "chats.sqlite").read_bytes() == before


@makes_links
def test_the_log_of_a_linked_history_and_a_models_other_files_are_refused(history, home, folder):
    add_chat(history, "Tea?", "Yes.")
    history.close()
    (home / "chats.sqlite").rename(folder / "mine.db")
    (home / "chats.sqlite").symlink_to(folder / "mine.db")
    (weights := home / "models/owner/repo/model.bin").parent.mkdir(parents=True)
    weights.write_text("weights")
    for target in (folder / "mine.db-wal", weights):
        inglenook("export", "--format", "md", "-o", target, status=1)
    assert weights.read_text() == "weights"


def test_pictures_and_indexes_are_our_own_files_too(home):
    for target in (home / "blobs" / ("0" * 64), home / "indexes/project-0/index.sqlite"):
        target.parent.mkdir(parents=True)
        target.write_bytes(b"kept")
        with pytest.raises(UserError, match="own files"):
            check_output(target)


def test_an_empty_id_exports_no_chat(history):
    add_chat(history, "Tea?", "Yes.")
    assert not inglenook("export", "", "--format", "md", status=1).stdout
