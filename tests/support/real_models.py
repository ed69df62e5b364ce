"""Real weights and tokenizers, fetched by the app's own code and cached between runs."""

import platformdirs

from inglenook.library.hub import list_files
from inglenook.library.references import Reference
from inglenook.library.transfer import fetch

SMALL_REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
SOURCE_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model.safetensors",
)
CACHE = platformdirs.user_cache_path("inglenook-tests")


def cached_files(repo, names):
    folder = CACHE / repo
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [name for name in names if not (folder / name).exists()]:
        files = list_files(Reference(repo))
        for name in missing:
            fetch(files[name], folder / name, lambda _size: None)
    return folder
