"""run.py's decisions, and the generated docs."""

import os
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_settings_reference_is_current():
    script = runpy.run_path(ROOT / "packaging" / "settings_reference.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"]()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs system packages")
@pytest.mark.parametrize(
    ("manager", "command"),
    [
        ("apt-get", "apt-get install -y libabsent1"),
        ("dnf", "dnf install -y 'libabsent.so.1()(64bit)'"),
    ],
)
def test_without_root_the_exact_command_is_printed(tmp_path, monkeypatch, capsys, manager, command):
    (tmp_path / manager).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    provide = runpy.run_path(ROOT / "run.py")["provide"]
    assert provide({"libc.so.6": ("libc6", "glibc")})
    assert not provide(
        {"libc.so.6": ("libc6", "glibc"), "libabsent.so.1": ("libabsent1", "absent")}
    )
    assert f"  sudo {command}\n" in capsys.readouterr().err
