"""run.py's decisions, and the order of imports."""

import ast
import os
import runpy
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_modules_import_each_other_even_lazily_or_for_types():
    files = {
        ".".join(path.relative_to(ROOT / "app").with_suffix("").parts): path
        for path in (ROOT / "app").rglob("*.py")
    }
    imports = {name: files.keys() & imported_names(path) for name, path in files.items()}
    assert "inglenook.gui.app.main" in imports["inglenook.__main__"]
    TopologicalSorter(imports).prepare()  # Raises an error that names the cycle.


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
