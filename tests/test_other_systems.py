"""What Windows and a desktop's launcher do differently. Some run only under `test --windows`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath
from threading import Event as Cancel

import psutil
import pytest

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.files.folders import index_folder
from inglenook.core.files.windows_names import is_no_file
from inglenook.documents.folders import HIDDEN, walk
from inglenook.library.hub.references import local_names
from inglenook.tools.servers.programs import batch_line, command_for
from tests.support.helpers import wait_until
from tests.support.systems import UNDER_WINE, on_windows

AWKWARD = ["postgres://h/db?a=1&b=2", "%PATH%", "two words", "C:\\a b\\", "中文"]


@pytest.mark.parametrize("name", ["con", "NUL.gguf", "aux .txt", "COM¹.gguf", "a/lpt1.tar.gz"])
def test_a_download_never_gets_a_devices_name(name):
    assert local_names(name)[0].startswith("_")
    assert local_names(name)[1].startswith(("_", "a-"))
    assert local_names(f"x{name[-3:]}")[0].startswith("x")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no login shell")
def test_a_program_that_only_the_shell_knows_is_found(user_home, monkeypatch):
    (folder := user_home / ".nvm/bin").mkdir(parents=True)
    (folder / "npx-of-nvm").touch(0o755)
    (user_home / ".profile").write_text(f'printf Welcome\nexport PATH="{folder}:$PATH"\n')
    monkeypatch.setenv("SHELL", "/bin/sh")
    words, env = command_for("npx-of-nvm", ["-y"], "", {})
    assert words == [str(folder / "npx-of-nvm"), "-y"]
    assert str(folder) in env["PATH"].split(":")  # Where it finds node.
    with pytest.raises(UserError, match="wasn't found"):
        command_for("npx-of-nvm", [], "", {"PATH": "/usr/bin"})


def test_a_program_in_the_working_folder_is_never_taken(tmp_path, monkeypatch):
    for name in ("kettle", "kettle.cmd"):
        (tmp_path / name).touch(0o755)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="wasn't found"):
        command_for("kettle", [], "", {"PATH": os.pathsep})


def test_a_batch_files_arguments_are_quoted_for_cmd():
    line = batch_line(["npx.cmd", "-y", "@a/b", "a&b", 'say "hi"', "C:\\a b\\", ""])
    assert line == r'npx.cmd -y @a/b "a&b" "say ""hi""" "C:\a b\\" ""'
    with pytest.raises(UserError, match="line breaks"):
        batch_line(["npx.cmd", "a\nb"])


@on_windows
def test_npx_is_the_cmd_file_and_gets_its_arguments_whole(tmp_path):
    (folder := tmp_path / "Program Files").mkdir()
    (folder / "npx").write_text("#!/bin/sh")
    (folder / "show.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    (folder / "npx.cmd").write_text('@"%PYTHON%" "%~dp0show.py" %*')
    # Wine's cmd expands variables twice.
    given = [word for word in AWKWARD if not (UNDER_WINE and "%" in word)]
    words, env = command_for("npx", given, "", {"Path": str(folder), "PYTHON": sys.executable})
    assert json.loads(subprocess.check_output(words, env=os.environ | env)) == given


@on_windows
def test_a_program_that_ignores_its_input_ends_with_us():
    script = (
        "import subprocess, sys, time; from inglenook.processes.job_objects import end_with_us\n"
        "deaf = subprocess.Popen([sys._base_executable, '-c', 'import time; time.sleep(600)'])\n"
        "end_with_us(deaf.pid); print(deaf.pid, flush=True); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        deaf = int(parent.stdout.readline())
        parent.kill()
    wait_until(lambda: not psutil.pid_exists(deaf))


@on_windows
def test_a_file_that_is_open_elsewhere_is_said_to_be(tmp_path):
    (path := Path(tmp_path, "a.csv")).touch()
    with path.open(), pytest.raises(UserError, match="has it open"), explain_file_errors(path):
        path.unlink()


def test_a_stream_or_a_device_is_no_file_on_windows_alone():
    for name in ("a.txt:b", "C:/notes/aux.txt", "nul/a.txt"):
        assert is_no_file(PureWindowsPath(name))
        assert not is_no_file(PurePosixPath(name))
    assert not is_no_file(PureWindowsPath("C:/notes/auxiliary.txt"))


@on_windows
def test_a_folder_is_attached_without_what_windows_hides(tmp_path):
    import ctypes

    (secrets := tmp_path / "AppData").mkdir()
    (secrets / "logins.txt").touch()
    ctypes.windll.kernel32.SetFileAttributesW(str(secrets), 2)
    assert list(walk(tmp_path)) == [(Path("AppData"), HIDDEN)]


def test_an_index_that_could_not_be_deleted_is_erased_later(history, monkeypatch):
    project = history.projects.create("N", paths=())
    (folder := index_folder(project.id)).mkdir(parents=True)
    (folder / "index.sqlite").write_text("Oolong")
    with monkeypatch.context() as while_it_is_open:
        while_it_is_open.setattr(shutil, "rmtree", lambda *_, **__: None)
        history.projects.remove(project)
        history.finish_erasing(Cancel())
    assert folder.exists()
    history.finish_erasing(Cancel())
    assert not folder.exists()
