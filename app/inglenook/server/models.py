"""The models that a request may name."""

import threading
from contextlib import suppress
from dataclasses import replace

from inglenook.chat.services import Services
from inglenook.core.files import chat_cache
from inglenook.core.files.private import make_private_folder
from inglenook.core.messages import Request
from inglenook.core.settings.kinds import Values
from inglenook.engines.capabilities import supports
from inglenook.engines.hardware.planning import AUTOMATIC_CONTEXT
from inglenook.engines.model_spec import ModelSpec
from inglenook.library.local_model import LocalModel
from inglenook.server.errors import ApiError
from inglenook.server.uploads import Uploads


class ServedModels:
    """`flags` are the defaults of the `first` model, which goes by the name that it was given."""

    def __init__(
        self,
        services: Services,
        first: tuple[str, LocalModel] | None = None,
        flags: Values | None = None,
    ) -> None:
        self.services = services
        self.uploads = Uploads(services)
        self._first = first
        self._flags = flags or {}
        self._known: dict[str, LocalModel] = {}
        # Or a crowd's first requests would each walk the folders, and starve the window's thread.
        self._looking = threading.Lock()

    def listing(self) -> dict[str, LocalModel]:
        """Other servers' models are left out, or any program here could spend the user's keys."""
        models = self.services.library.everything(patience_s=0)
        listed = {model.id: model for model in models if model.available and not model.server}
        if self._first:
            listed.pop(self._first[1].id, None)
            listed = dict([self._first]) | {k: m for k, m in listed.items() if k != self._first[0]}
        self._known = listed
        return listed

    def named(self, name: str) -> LocalModel:
        """By its id, or by the name that the window shows, if only one model has that."""
        if self._first and name in (self._first[0], self._first[1].id):
            return self._first[1]
        with self._looking:
            found = _called(name, self._known)
            if len(found) != 1 or not all(model.path.exists() for model in found.values()):
                found = _called(name, self.listing())
        if len(found) == 1:
            return found.popitem()[1]
        problem = f"could be any of {', '.join(found)}" if found else "was not found in /v1/models"
        raise ApiError(404, f"The model {name[:200]!r} {problem}.", "model_not_found", "model")

    def default_name(self) -> str:
        """For a request that names none, as those made for llama-server may."""
        if not self._first:
            message = "Name a model from /v1/models."
            raise ApiError(400, message, "missing_required_parameter", "model")
        return self._first[0]

    def flags_for(self, model: LocalModel) -> Values:
        return self._flags if self._first and model is self._first[1] else {}

    def spec_for(self, model: LocalModel) -> ModelSpec:
        spec = self.services.spec_for(model, self.flags_for(model))
        return replace(spec, engine="embedder") if model.facts.embeds else spec


def _called(name: str, models: dict[str, LocalModel]) -> dict[str, LocalModel]:
    if name in models:
        return {name: models[name]}

    def plain(text: str) -> str:
        return text.strip().casefold().removesuffix(":latest")  # Ollama's clients add that tag.

    wanted = plain(name)
    return {key: model for key, model in models.items() if plain(key) == wanted} or {
        key: model
        for key, model in models.items()
        if wanted in map(plain, (model.name, model.label))
    }


def served_context(services: Services, model: LocalModel, spec: ModelSpec) -> int:
    """Clients size their prompts by it. Before a load, an automatic one is given at its most."""
    if held := services.scheduler.holding(spec):
        return held.engine.facts.context
    return spec.settings["context"] or min(model.facts.context or 0, AUTOMATIC_CONTEXT)


def with_disk_cache(request: Request, spec: ModelSpec) -> Request:
    """Lets a client's prefix be saved, for as long as the model's settings allow."""
    if not supports(spec.engine, "api_cache") or (keep := spec.settings["api_cache"]) == "off":
        return request
    lasting = chat_cache.kept_for_api(spec.path)
    whole = lasting if keep == "on" else chat_cache.while_serving()
    instructions = lasting if keep == "instructions" else ""
    for name in filter(None, (whole, instructions)):
        with suppress(OSError):
            make_private_folder(chat_cache.api_folder(name))
    disk_bytes = int(spec.settings["chat_cache"] * 1e9)
    return replace(request, api_cache=whole, instructions_cache=instructions, disk_bytes=disk_bytes)
