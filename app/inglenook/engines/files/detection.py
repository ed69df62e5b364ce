"""Tells from a model's own bytes which engine runs it, and checks it before that engine sees it."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.engines.capabilities import EngineName
from inglenook.engines.ctranslate.folder import KNOWN_FILES, WEIGHTS, is_model_folder
from inglenook.engines.files.gguf_header import check_model, shards
from inglenook.engines.registry import FORMATS


def engine_for(path: Path) -> EngineName:
    with suppress(OSError):
        for engine, kind in FORMATS.items():
            if kind.recognises(path):
                return engine
    return "llama.cpp"


def model_at(path: Path) -> Path:
    """The path that identifies the model containing `path`: its folder, or its first shard."""
    if path.name == WEIGHTS and is_model_folder(path.parent):
        return path.parent if engine_for(path) != "chatglm.cpp" else path
    return shards(path)[0]


def files_of(path: Path) -> list[Path]:
    if path.is_dir():
        return [path / name for name in KNOWN_FILES if name == WEIGHTS or (path / name).exists()]
    return shards(path)


def check_files(path: Path) -> None:
    if kind := FORMATS.get(engine_for(path)):
        kind.check(path, {})
    else:
        check_model(path)


def own_template(path: Path) -> str:
    if kind := FORMATS.get(engine_for(path)):
        return kind.template(path)
    return check_model(path).text("tokenizer.chat_template")


def is_whole(path: Path) -> bool:
    try:
        check_files(path)
    except UserError:
        return False
    return True


def missing_engine(engine: EngineName) -> Phrase | None:
    kind = FORMATS.get(engine)
    if not kind or find_spec(kind.library.partition(".")[0]):
        return None
    return Phrase(
        "errors",
        "This model needs the engine {engine}, which isn't installed. Add it with: "
        "python3 run.py --with {extra}",
    ).fill(engine=engine, extra=kind.extra)
