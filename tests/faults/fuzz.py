"""Feeds mutated input to our own parsers. Anything but a result or a refusal is a find."""

import argparse
import json
import os
import random
import tempfile
import time
import traceback
from contextlib import closing, suppress
from pathlib import Path

from inglenook.chat.batch.lines import Batch
from inglenook.chat.services import Services
from inglenook.core.errors import UserError
from inglenook.core.settings.table import SETTINGS
from inglenook.documents.splitting import parts_of
from inglenook.engines.files.detection import check_files
from inglenook.engines.llama.kv import prefix_files
from inglenook.library.conversion.safetensors import list_tensors
from inglenook.library.discovery.manifests import jan_models, ollama_models
from inglenook.library.file_facts import read_facts, read_opening_facts
from inglenook.library.hub.references import parse_reference
from inglenook.markup.growing import GrowingMarkdown
from inglenook.markup.model_card import card_html
from inglenook.server.dialects.anthropic.requests import MessageBody
from inglenook.server.dialects.ollama.requests import ChatBody as OllamaBody
from inglenook.server.dialects.openai.requests import ChatBody
from inglenook.server.errors import ApiError
from inglenook.server.fields import parse
from inglenook.server.log import Entry
from inglenook.server.models import ServedModels
from inglenook.server.request_builder import RequestBuilder
from inglenook.storage.exporters.export import FORMATS
from inglenook.storage.importers.importing import import_files
from inglenook.streaming.reasoning import Splitter
from tests.storage.test_released_formats import RELEASED
from tests.support import exports
from tests.support.ctranslate_models import scripted_ctranslate
from tests.support.ggml_models import scripted_ggml
from tests.support.helpers import isolated_home
from tests.support.safetensors_folders import write_folder
from tests.support.tiny_models import scripted_model

SLOW_S = 2
ODD_VALUES = (None, True, -1, 0, 2**70, 1e308, -0.5, "", "x", "\ud800", "\0", [], {}, [[]], [None])
ODD_TEXT = (
    *"\n\\`*_$[](){}<>|#:/=,.%-!~ \t\0茶",
    "$$",
    "```",
    "<think>",
    "</think>",
    "9" * 5000,
    "nan",
)
MARKDOWN = (
    "# A\n\n> - [x] *b* `c` $d^2$ \\(e\\)\n\n"
    "| f | g |\n|---|---|\n| <i> | [j](http://k) |\n\n```py\nl\n```"
)
ASKED = {
    "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}],
    "stop": ["a"],
    "seed": 1,
    "temperature": 1,
    "logit_bias": {"5": 1},
    "avoid": ["b"],
    "n": 1,
    "logprobs": True,
    "top_logprobs": 1,
    "stream_options": {"include_usage": True},
    "response_format": {"type": "json_schema", "json_schema": {"schema": {"type": "object"}}},
}


def changed_json(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        copy = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.1:
            del copy[key]
        else:
            copy[key] = changed_json(value[key], rng)
        return copy
    return rng.choice(ODD_VALUES)


def changed_text(text, rng):
    for _ in range(rng.randint(1, 8)):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(ODD_TEXT) + text[at + rng.randint(0, 3) :]
    return text


def on_changed_bytes(path, read):
    """The file's start is changed in place, and put back."""
    start = path.read_bytes()[:12_000]

    def attempt(rng):
        with path.open("r+b", buffering=0) as file:
            for _ in range(rng.randint(1, 3)):
                junk = rng.choice((b"\xff" * 8, b"\0" * 8, rng.randbytes(1), b"\x09", b"\x08"))
                file.seek(int((len(start) - 8) * rng.random() ** 2))
                file.write(junk)
            try:
                read(path)
            finally:
                file.seek(0)
                file.write(start)

    return attempt


def targets(folder, services):
    model = services.library.find(str(scripted_model(folder / "good.gguf")))
    chats = [exports.chatgpt_chat(), exports.claude_chat(), exports.open_webui_chat()]
    chats += [exports.lm_studio_chat(), *json.loads((RELEASED / "2/export.json").read_bytes())]
    write_folder(folder / "weights")
    prefix_files.write_checked(cache := folder / "a.kv", b'[[1, 2], [["whole", 2, 0]], 0, 2, 0, 0]')
    (manifest := folder / "manifests/host/library/name/tag").parent.mkdir(parents=True)
    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:" + "0" * 64}
    saved_cache, offered = cache.read_bytes(), ServedModels(services)
    services.library.open_file(model.path)

    def facts(path):
        read_opening_facts(path), read_facts(path), check_files(path)

    def chat_export(rng):
        history, file = services.history, folder / "chats.json"
        file.write_text(json.dumps([changed_json(rng.choice(chats), rng)]))
        import_files(history, [file], lambda _progress: None)
        for kind in ("json", "md"):
            "".join(FORMATS[kind](history, history.chats.all())).encode()
        with history.transaction(write=True) as db:
            db.execute("DELETE FROM chat")

    def markdown(rng):
        text, growing, splitter = changed_text(MARKDOWN, rng), GrowingMarkdown(), Splitter(())
        for at in range(0, len(text), step := max(7, len(text) // 20)):
            growing.append(text[at : at + step]), list(splitter.feed(text[at : at + step]))
        growing.append("", last=True), card_html(text)
        assert "".join(parts_of(text, rng.randint(8, 200))) == text

    def other_apps(rng):
        manifest.write_text(json.dumps(changed_json({"layers": [layer]}, rng)))
        text = changed_text("name: A\nmodel_path: good.gguf\nembedding: false\n", rng)
        (folder / "weights/model.yml").write_text(text)
        list(ollama_models(folder, "ollama")), jan_models(folder / "weights", folder, "jan")

    def saved_state(rng):
        cache.write_bytes(
            changed_text(saved_cache.decode("latin-1"), rng).encode("latin-1", "replace")
        )
        prefix_files.read_index(cache)

    def request_body(rng):
        if isinstance(body := changed_json(ASKED, rng), dict):
            kind = rng.choice((ChatBody, MessageBody, OllamaBody))
            given = parse(kind, json.dumps(body | {"model": model.id}).encode(), Entry())
            given.ask(RequestBuilder(offered, model.id, Entry()))

    forms = ("1", "0.5,2", "host:50052", "a.b=int:3", "word:-3", "Latin", "auto")
    return {
        "GGUF": on_changed_bytes(scripted_model(folder / "m.gguf"), facts),
        "ggml": on_changed_bytes(scripted_ggml(folder / "m.bin"), facts),
        "CTranslate2": on_changed_bytes(
            scripted_ctranslate(folder / "ct2") / "model.bin", lambda path: facts(path.parent)
        ),
        "safetensors": on_changed_bytes(next(folder.glob("weights/*.safetensors")), list_tensors),
        "chat exports": chat_export,
        "Markdown": markdown,
        "other apps' manifests": other_apps,
        "saved caches": saved_state,
        "requests": request_body,
        "batch lines": lambda rng: Batch(services, model, {})._read(
            json.dumps(changed_json(ASKED, rng)).encode()
        ),
        "model names": lambda rng: parse_reference(
            changed_text("https://huggingface.co/a/b/blob/main/c-Q8_0.gguf", rng)
        ),
        "settings": lambda rng: rng.choice(SETTINGS).parse(
            rng.choice((str, lambda text: [text]))(changed_text(rng.choice(forms), rng))
            if rng.random() < 0.7
            else rng.choice(ODD_VALUES)
        ),
    }


def fuzz(name, attempt, seconds, first_seed):
    finds, seed, deadline = {}, first_seed, time.monotonic() + seconds
    taken = 0
    while (began := time.monotonic()) < deadline:
        try:
            with suppress(UserError, ApiError):
                attempt(random.Random(seed))
                taken += 1
            assert time.monotonic() - began < SLOW_S, "slow"
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            finds.setdefault((place.filename, place.lineno), (seed, traceback.format_exc(-4)))
        seed += 1
    print(f"{name}: {seed - first_seed:,} inputs, {taken:,} taken, {len(finds)} finds", flush=True)
    for seed, trace in finds.values():
        print(f"seed {seed}: {trace[-1500:]!a}".replace("\\n", "\n"))
    return len(finds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="for each parser")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(isolated_home(Path(folder)), INGLENOOK_HOME=f"{folder}/home")
        with closing(Services()) as services:
            found = targets(Path(folder), services).items()
            return sum(fuzz(*target, options.seconds, options.seed) for target in found)


if __name__ == "__main__":
    raise SystemExit(bool(main()))
