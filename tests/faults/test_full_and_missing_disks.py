"""The chats on a disk that is full, read-only or unplugged."""

import json
import os
import shutil
import subprocess
import sys
from threading import Event as Cancel

import pytest

from inglenook.core.errors import UserError
from inglenook.core.files import drives
from inglenook.storage.unsent import write_unsent
from tests.faults import puppet
from tests.storage.test_erasing import holders
from tests.storage.test_released_formats import RELEASED
from tests.support.helpers import INGLENOOK, PATIENCE_S, add_chat, inglenook, shown_texts
from tests.support.tiny_models import scripted_model

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's mounts and modes")

EXPORT = [*INGLENOOK, "export", "--format", "md"]
# The disk is a small one in memory, which only this command sees. What it holds is copied back.
_ON_A_SMALL_DISK = """
mount -t tmpfs -o size=4m,nr_inodes=99 tmpfs "$INGLENOOK_HOME" || exit 99
cp -a "$COPY/." "$INGLENOOK_HOME" && cd "$INGLENOOK_HOME" && { eval "$SPOIL"; } 2>/dev/null
cd "$OLDPWD" && "$@"
status=$?
rm -rf "$COPY" && cp -a "$INGLENOOK_HOME" "$COPY" && exit $status
"""
_WARNING = """
import logging
from inglenook.core.logs import start_log
log = start_log("app.log")
logging.warning("No backup was made")
log.close()
print("closed")
"""
FULL = "cat /dev/zero > filler"
NO_INODES = "for n in $(seq 99); do touch filler$n; done"
READ_ONLY = "mount -o remount,ro ."


@pytest.fixture
def on_a_disk(history, home, tmp_path):
    def run(spoil, *command, status=0):
        history.close()
        home.rename(copy := tmp_path / "copy")
        home.mkdir()
        done = subprocess.run(
            ["unshare", "-rm", "sh", "-c", _ON_A_SMALL_DISK, "sh", *map(str, command)],
            env=os.environ | {"COPY": str(copy), "SPOIL": spoil},
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        if done.returncode == 99 or done.stderr.startswith("unshare"):
            pytest.skip("may not mount a disk")
        copy.replace(home)
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def killed(history, home, tmp_path):
    """The folder as a kill leaves it: with the latest words in the log, and an open answer."""
    chat = add_chat(history, "Tea?", "Yes.", "In the log?", "")
    with history.transaction(write=True) as db:
        db.execute("UPDATE message SET writer = '1 0' WHERE writer IS NOT NULL")
    subprocess.run(["cp", "-a", home, tmp_path / "then"], check=True)
    history.close()
    shutil.rmtree(home)
    (tmp_path / "then").rename(home)
    return chat


@pytest.mark.parametrize("spoil", [FULL, NO_INODES, READ_ONLY])
def test_chats_can_be_exported(history, on_a_disk, spoil):
    add_chat(history, "Tea?", "Yes.")
    assert "Yes." in on_a_disk(spoil, *EXPORT).stdout


@pytest.mark.parametrize("spoil", [FULL, READ_ONLY])
@pytest.mark.parametrize("lost", [pytest.param("nothing", marks=pytest.mark.slow), "*-shm"])
def test_what_a_kill_left_in_the_log_is_read_and_kept(killed, history, on_a_disk, spoil, lost):
    search = [*INGLENOOK, "chats", "--search", "log", "--json"]
    assert json.loads(on_a_disk(f"rm -f {lost}; {spoil}", *search).stdout)[0]["messages"] == 4
    assert "In the log?" in shown_texts(history, killed.id)


def test_a_file_that_needs_upgrading_can_be_exported(home, on_a_disk):
    shutil.copytree(RELEASED / "1", home)
    exported = on_a_disk(READ_ONLY, *INGLENOOK, "export", "--format", "json").stdout
    assert exported == inglenook("export", "--format", "json").stdout


def test_a_warning_that_the_log_has_no_room_for_fails_no_command(history, on_a_disk):
    add_chat(history, "Tea?", "Yes.")
    done = on_a_disk(f"mkdir logs; touch logs/app.log; {FULL}", sys.executable, "-c", _WARNING)
    assert done.stdout == "closed\n"


def test_a_first_start_on_a_full_disk_has_no_chats(home, on_a_disk):
    home.mkdir()
    assert "No chats" in on_a_disk(FULL, *INGLENOOK, "chats").stderr


@pytest.mark.slow
@pytest.mark.parametrize("spoil", [FULL, READ_ONLY])
def test_the_window_opens_and_keeps_the_question(killed, on_a_disk, hello_model, spoil):
    shown = on_a_disk(f"rm *-shm; {spoil}", *puppet.command(hello_model, 1, 9)).stdout
    assert '"kept": "Question' in shown
    assert '"unsaved": ["Question' in shown


def test_the_cache_gives_way_to_a_new_chat(history, on_a_disk, hello_model):
    add_chat(history, "Tea?", "Yes.")
    spoil = "mkdir -p cache/chats/a; cat /dev/zero > cache/chats/a/b.kv"
    on_a_disk(spoil, *INGLENOOK, "run", hello_model, "Hi", "--chat", "new")
    assert shown_texts(history, history.chats.all()[0].id) == ["Hi", "Hello there."]


@pytest.mark.slow
def test_an_answer_that_cannot_be_saved_is_printed_whole_and_fails(history, on_a_disk, tmp_path):
    word = "tick " * 20  # The answer alone outgrows the room, however few saves it takes.
    model = scripted_model(tmp_path / "long.gguf", (word,), then={word: word})
    add_chat(history, "Tea?", "Yes.")
    spoil = f"head -c 120000 /dev/zero > room; {FULL}; rm room"
    command = ["run", model, "Hi", "--chat", "new", "--max-tokens", 1500]
    done = on_a_disk(spoil, *INGLENOOK, *command, status=1)
    assert done.stdout.count("tick") == 20 * 1500
    assert "is full" in done.stderr
    assert "Saved as" not in done.stderr


def test_the_trash_can_be_emptied_without_a_free_byte(history, home, on_a_disk):
    add_chat(history, "Tea?", title="Kept")
    chat = add_chat(history, "zqxjsecret " * 9999, trashed=True)
    history.back_up(Cancel())
    empty_the_trash = f"""
from threading import Event
from inglenook.chat.services import Services
history = Services().history
history.chats.purge([{chat.id!r}])
history.back_up(Event())
"""
    on_a_disk(FULL, sys.executable, "-c", empty_the_trash)
    assert holders(home) == []
    assert [chat.title for chat in history.chats.all()] == ["Kept"]


@pytest.fixture
def drive(tmp_path):
    """A mount point with nothing mounted on it."""
    (folder := tmp_path / "usb").mkdir()
    return folder


@pytest.mark.parametrize("name", ["", "chats.sqlite", "backups"])
def test_no_history_is_begun_while_the_drive_is_missing(home, drive, name):
    (link := home / name).parent.mkdir(exist_ok=True)
    link.symlink_to(drive / "inglenook")
    assert "is missing. Plug it in" in inglenook("chats", status=1).stderr
    assert list(drive.iterdir()) == []
    assert not (home / "chats.sqlite").exists()


@pytest.mark.parametrize("name", ["", "settings.json", "models", "cache"])
def test_other_commands_name_the_missing_drive_and_make_nothing_there(home, drive, name):
    (link := home / name).parent.mkdir(exist_ok=True)
    link.symlink_to(drive / "inglenook")
    assert "is missing. Plug it in" in inglenook("models").stderr
    assert list(drive.iterdir()) == []


@pytest.mark.parametrize("place", ["usb/inglenook", "stick/data/inglenook"])
def test_a_folder_named_on_a_missing_drive_is_not_made(drive, place, monkeypatch, request):
    monkeypatch.setattr(drives, "_DRIVE_FOLDERS", (drive.parent,))
    monkeypatch.setenv("INGLENOOK_HOME", str(drive.parent / place))
    with pytest.raises(UserError, match="is missing"):
        request.getfixturevalue("history").chats.all()
    assert list(drive.parent.rglob("*")) == [drive]


def test_a_drive_that_goes_while_in_use_is_waited_for(home, drive, tmp_path, request):
    (real := drive / "inglenook").mkdir()
    home.symlink_to(real)
    chat = add_chat(history := request.getfixturevalue("history"), "Tea?")
    real.rename(tmp_path / "away")
    with pytest.raises(UserError, match="is missing"):
        write_unsent(history, (None, ""), "Typed")
    assert list(drive.iterdir()) == []
    (tmp_path / "away").rename(real)
    assert history.chats.all() == [chat]
