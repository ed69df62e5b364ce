"""Nothing leaves the computer, and nobody else on it can read a chat."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.faults import puppet
from tests.storage.test_released_formats import RELEASED
from tests.support.helpers import INGLENOOK, inglenook
from tests.support.tiny_models import scripted_model

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs modes and strace"),
]


def test_only_the_owner_can_read_the_data_even_in_an_open_folder(home, hello_model):
    shutil.copytree(RELEASED / "1", home)
    (home / "export.json").unlink()
    subprocess.run(["chmod", "-R", "a+rX", home], check=True)
    subprocess.run(puppet.command(hello_model, 1, 9), check=True, umask=0)
    inglenook("run", hello_model, "Hi", "--chat", "new", umask=0)
    kept = [path for path in home.rglob("*") if path.is_dir() or path.stat().st_size]
    assert {"backups", "cache", "logs", "settings.json"} <= {path.name for path in kept}
    assert [path for path in kept if path.stat().st_mode & 0o077] == []


def test_starting_chatting_rendering_and_exporting_use_no_network(hub, tmp_path):
    def traffic(*command):
        """From any thread, library or child, to any address. Looking up a name shows too."""
        watched = "trace=connect,sendto,sendmsg,sendmmsg"
        strace = ["strace", "-f", "--seccomp-bpf", "-e", watched, "-o", tmp_path / "calls"]
        subprocess.run([*strace, *command], check=True, env=os.environ, capture_output=True)
        return [line for line in (tmp_path / "calls").read_text().split("\n") if "AF_INET" in line]

    lures = (
        f"![a]({hub.url}/a.png)",
        f' <img src="{hub.url}/b.png">',
        f" [c]({hub.url})",
        " $x^2$",
    )
    model = scripted_model(tmp_path / "m.gguf", lures)
    exports = "tests/gui/test_history_panel.py::test_export_in_every_format"
    assert traffic(*puppet.command(model, 3, 9)) == []
    assert traffic(*INGLENOOK, "export", "--format", "html") == []
    in_the_window = (sys.executable, "-m", "pytest", "--all", "--basetemp", tmp_path / "t", exports)
    assert traffic(*in_the_window) == []
    hub.repos["a/b"] = {"m-Q8_0.gguf": model.read_bytes()}
    assert traffic(*INGLENOOK, "pull", "a/b")
