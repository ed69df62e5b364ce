"""Adds the source's new strings to each .ts file, and compiles the .qm files beside them."""

import re
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(sysconfig.get_path("scripts"))
# Answers are stored with their errors and notes in English, which is translated when they are
# shown. So these contexts keep a phrase that the source has reworded or dropped.
_STORED = ("<name>errors</name>", "<name>notices</name>")
_GONE = re.compile(r' type="(?:vanished|obsolete)"')


def extract(catalogue: Path) -> None:
    options = ["-silent", "-locations", "none", "-extensions", "py"]
    alias = ["-tr-function-alias", "QT_TRANSLATE_NOOP+=Phrase"]
    command = [str(TOOLS / "pyside6-lupdate"), *options, *alias, str(ROOT / "app")]
    subprocess.run([*command, "-ts", str(catalogue)], check=True)
    text = re.sub(r"(?s)<context>.*?</context>\n", _pruned, catalogue.read_text("utf-8"))
    catalogue.write_text(text, "utf-8", newline="\n")


def _pruned(context: re.Match[str]) -> str:
    def keep_or_drop(message: re.Match[str]) -> str:
        if not _GONE.search(message[0]):
            return message[0]
        is_stored = any(name in context[0] for name in _STORED) and '"vanished"' in message[0]
        return _GONE.sub("", message[0]) if is_stored else ""

    text = re.sub(r"(?s) *<message\b.*?</message>\n", keep_or_drop, context[0])
    return text if "<message" in text else ""


if __name__ == "__main__":
    for catalogue in (ROOT / "resources" / "translations").glob("*.ts"):
        extract(catalogue)
        subprocess.run([TOOLS / "pyside6-lrelease", "-nounfinished", catalogue], check=True)
