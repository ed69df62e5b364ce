"""Files that are broken or made to hurt, each with the cause that must be named."""

import json
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.systems import ON_WINDOWS
from tests.support.tiny_models import CHATML, scripted_model

MEMORY_CAP = 2 * 2**30
TEMPLATES = {
    "endless": (
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "loops without end",
    ),
    "prying": ("{{ ''.__class__.__mro__[1].__subclasses__() }}", "Python's internals"),
    "swelling": (
        "{% set n = namespace(s='ab') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}"
        "{% endfor %}",
        "absurd size",
    ),
}


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


CAPPED = {} if ON_WINDOWS else {"preexec_fn": cap_memory}  # Popen's options.


def refuse_all_in_the_window():
    """Under the cap. Returns the seconds that the slowest refusal took."""
    cases = Path(__file__).parents[1] / "faults/refusals_in_the_window.py"
    command = [sys.executable, "-m", "pytest", "-qs", "-p", "no:cacheprovider", cases]
    done = subprocess.run(command, capture_output=True, text=True, **CAPPED)
    assert done.returncode == 0, done.stdout + done.stderr
    return float(done.stdout.partition("slowest:")[2].split()[0])


def bad_models(folder, model):
    contents = {
        "cut": (model.read_bytes()[:50_000], "truncated"),
        "page": (b"<!DOCTYPE html><html>Sign in</html>", "web page"),
        "pointer": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        "counts": (b"GGUF" + struct.pack("<IQQ", 3, 2**60, 2**60), "claims more entries"),
        "m-00001-of-00002": (model.read_bytes(), "m-00002-of-00002.gguf was not found"),
    }
    for name, (content, cause) in contents.items():
        (path := folder / f"{name}.gguf").write_bytes(content)
        yield path, cause


def bad_templates(folder):
    for name, (source, cause) in TEMPLATES.items():
        yield scripted_model(folder / f"{name}.gguf", template=source + CHATML), cause


def bad_exports(folder):
    yield _bomb(folder / "bomb.zip", "conversations.json"), "zip bomb"
    (deep := folder / "deep.json").write_text("[" * 1_000_000)
    yield deep, "levels deep"


def bad_documents(folder):
    yield _bomb(folder / "bomb.docx", "word/document.xml"), "unpacks to more than"
    (log := folder / "huge.log").write_text("x" * 50_000_000)
    yield log, "more than 5,000,000 characters"


def commands(folder, model):
    """The arguments, the input, and the cause."""
    for path, cause in (*bad_models(folder, model), *bad_templates(folder)):
        yield ("run", path, "Hi"), b"", cause
    for path, cause in bad_exports(folder):
        yield ("import", path), b"", cause
    for path, cause in bad_documents(folder):
        yield ("run", model, "Hi", "--attach", path), b"", cause
    (empty := folder / "empty.gbnf").write_text("\n")
    yield ("run", model, "Hi", "--grammar", empty), b"", "holds no text"
    yield ("run", model), b"x" * 50_000_000, "2,000,000 characters"
    (schema := folder / "schema.json").write_text('{"items":' * 9000 + json.dumps({}) + "}" * 9000)
    yield ("run", model, "Hi", "--json-schema", schema), b"", "nested too deeply"


def _bomb(path, name):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
        archive.open(name, "w") as member,
    ):
        for _ in range(300):
            member.write(b" " * 1_000_000)
    return path
