"""Models as Ollama describes them."""

import hashlib
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from inglenook.engines.model_spec import ModelSpec
from inglenook.library.file_facts import READ, read_facts
from inglenook.library.local_model import LocalModel
from inglenook.server.fields import Json
from inglenook.server.models import ServedModels, served_context

_FOR_GOOD = timedelta(days=36500)


def installed(served: ServedModels) -> Json:
    return {"models": [_entry(name, model) for name, model in served.listing().items()]}


def loaded(served: ServedModels) -> Json:
    entries = []
    for name, model in served.listing().items():
        if held := served.services.scheduler.holding(served.spec_for(model)):
            until = held.idle_until
            left = timedelta(seconds=until - time.monotonic()) if until else _FOR_GOOD
            layers = held.engine.facts.layers
            on_gpus = sum(count for device, count in layers.items() if device != "CPU")
            state = {
                "expires_at": (datetime.now(UTC) + left).isoformat(),
                "size_vram": model.size_bytes * on_gpus // (sum(layers.values()) or 1),
                "context_length": held.engine.facts.context,
            }
            entries.append(_entry(name, model) | state)
    return {"models": entries}


def with_all_facts(model: LocalModel) -> LocalModel:
    """A listing only glances at a new file, which doesn't show whether it uses tools."""
    if model.facts.chats and model.facts.step < READ and not model.server:
        with suppress(OSError):
            return replace(model, facts=read_facts(model.path))
    return model


def described(served: ServedModels, model: LocalModel, spec: ModelSpec) -> Json:
    facts, context = model.facts, served_context(served.services, model, spec)
    abilities = {"tools": model.uses_tools, "vision": spec.sees, "thinking": facts.thinks}
    able = ["completion", *(name for name, has in abilities.items() if has)]
    return {
        "license": facts.licence,
        "modelfile": "",
        "parameters": f"num_ctx {context}" if context else "",
        "template": "",
        "details": _details(model),
        "model_info": {
            "general.architecture": facts.architecture,
            "general.basename": model.name,
            "general.parameter_count": facts.parameters,
            f"{facts.architecture}.context_length": context,
        },
        "capabilities": ["embedding"] if facts.embeds else able,
        "modified_at": _modified(model),
    }


def _entry(name: str, model: LocalModel) -> Json:
    # Clients use it only to tell models apart, and hashing the weights would take minutes.
    digest = hashlib.sha256(ascii((model.id, model.size_bytes)).encode()).hexdigest()
    return {
        "name": name,
        "model": name,
        "modified_at": _modified(model),
        "size": model.size_bytes,
        "digest": digest,
        "details": _details(model),
    }


def _details(model: LocalModel) -> Json:
    count, family = model.facts.parameters, model.facts.architecture
    size = f"{count / 1e9:.1f}B" if count >= 1e9 else f"{count / 1e6:.0f}M"
    return {
        "parent_model": "",
        "format": "gguf" if model.engine in ("llama.cpp", "embedder") else model.engine,
        "family": family,
        "families": [family],
        "parameter_size": size if count else "",
        "quantization_level": model.quant,
    }


def _modified(model: LocalModel) -> str:
    seconds = 0.0
    with suppress(OSError):
        seconds = model.path.stat().st_mtime
    return datetime.fromtimestamp(seconds, UTC).isoformat()
