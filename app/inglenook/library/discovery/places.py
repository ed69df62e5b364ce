"""Where other apps keep their models."""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import platformdirs

from inglenook.core.errors import MALFORMED
from inglenook.library.local_model import Source
from inglenook.storage.database.uri import address_of

_OLLAMA_SERVICE = Path("/usr/share/ollama/.ollama/models")
_LOCK_WAIT_S = 0.2


def known_places() -> Iterator[tuple[Source, Path]]:
    home, local = Path.home(), platformdirs.user_data_path()
    yield from (("lm-studio", folder) for folder in _lm_studio(home))
    chosen = *_from_environment("OLLAMA_MODELS"), *_ollama_app(local / "Ollama", home / ".ollama")
    for folder in (*chosen, home / ".ollama/models", _OLLAMA_SERVICE):
        yield "ollama", folder
    for base in (platformdirs.user_data_path(roaming=True), platformdirs.user_config_path()):
        for data in _jan(base / "Jan"):
            yield from (("jan", data / inner) for inner in ("llamacpp/models", "models"))
    yield from (("gpt4all", folder) for folder in (*_gpt4all(home), local / "nomic.ai/GPT4All"))
    yield "huggingface-cache", hub_cache()
    for folder in (*_from_environment("LLAMA_CACHE"), platformdirs.user_cache_path() / "llama.cpp"):
        yield "llama.cpp", folder


def hub_cache() -> Path:
    """As huggingface_hub chooses it, which takes too long to import for this."""
    caches = (*_from_environment("XDG_CACHE_HOME"), Path.home() / ".cache")
    homes = (*_from_environment("HF_HOME"), caches[0] / "huggingface")
    return (*_from_environment("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), homes[0] / "hub")[0]


def _from_environment(*names: str) -> list[Path]:
    return [_folder(value) for name in names if (value := os.environ.get(name))]


def _folder(text: str) -> Path:
    return Path(os.path.expanduser(text.strip().strip('"'))).absolute()  # noqa: PTH111 (never raises)


def _lm_studio(home: Path) -> Iterator[Path]:
    homes = [home / ".lmstudio", home / ".cache/lm-studio"]
    with suppress(OSError, ValueError):
        if pointer := (home / ".lmstudio-home-pointer").read_text("utf-8-sig").strip():
            homes.insert(0, _folder(pointer))
    for folder in homes:
        yield from _setting(folder / "settings.json", "downloadsFolder")
        yield folder / "models"


def _ollama_app(*folders: Path) -> Iterator[Path]:
    """The model location in the settings of Ollama's desktop app."""
    for file in (folder / "db.sqlite" for folder in folders):
        with suppress(OSError, sqlite3.Error):
            address = f"{address_of(file)}?mode=ro"
            with closing(sqlite3.connect(address, uri=True, timeout=_LOCK_WAIT_S)) as database:
                rows = database.execute("SELECT models FROM settings").fetchall()
            yield from (_folder(text) for (text,) in rows if isinstance(text, str) and text.strip())


def _jan(folder: Path) -> list[Path]:
    return [*_setting(folder / "settings.json", "data_folder"), folder / "data"]


def _setting(file: Path, key: str) -> list[Path]:
    with suppress(OSError, *MALFORMED):
        if value := json.loads(file.read_bytes())[key].strip():
            return [_folder(value)]
    return []


def _gpt4all(home: Path) -> list[Path]:
    """It keeps its Qt settings as an INI file on every system."""
    import configparser  # The window's start doesn't need it.

    usual = platformdirs.user_config_path(roaming=True)
    folder = home / ".config" if sys.platform == "darwin" else usual
    settings = configparser.RawConfigParser(strict=False)
    with suppress(ValueError, configparser.Error):
        settings.read(folder / "nomic.ai/GPT4All.ini", "utf-8-sig")
        if value := settings.get("General", "modelPath"):
            return [_folder(value)]
    return []
