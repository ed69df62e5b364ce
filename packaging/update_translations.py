"""Adds the source's new strings to each .ts file, and compiles the .qm files beside them."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.executable).parent


def extract(catalogue: Path) -> None:
    options = ["-silent", "-no-obsolete", "-locations", "none", "-extensions", "py"]
    alias = ["-tr-function-alias", "QT_TRANSLATE_NOOP+=Phrase"]
    command = [str(TOOLS / "pyside6-lupdate"), *options, *alias, str(ROOT / "app")]
    subprocess.run([*command, "-ts", str(catalogue)], check=True)


if __name__ == "__main__":
    for catalogue in (ROOT / "resources" / "translations").glob("*.ts"):
        extract(catalogue)
        subprocess.run([TOOLS / "pyside6-lrelease", "-nounfinished", catalogue], check=True)
