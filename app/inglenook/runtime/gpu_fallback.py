"""Falls back when a GPU or an RPC worker fails, and remembers what worked."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from inglenook.core.errors import UserError, WorkerError
from inglenook.core.events import GpuFellBack, Notice, WorkerLost
from inglenook.core.phrases import Phrase
from inglenook.core.settings.forms import read_address
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.hardware import cuda_add_on
from inglenook.engines.hardware.devices import Survey, lasting_names, wanted_workers
from inglenook.engines.model_spec import ModelSpec
from inglenook.storage.preferences import Preferences


class GpuLimits:
    """A limit holds for the settings that failed, so any change of them gets a fresh try."""

    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences

    def get(self, spec: ModelSpec) -> int | None:
        layers = self._entry(spec).get("layers")
        return max(0, layers) if isinstance(layers, int) else None

    def is_without_cuda(self, spec: ModelSpec) -> bool:
        return bool(self._entry(spec).get("without_cuda") and cuda_add_on.usable_folder())

    def remember(self, spec: ModelSpec, layers: int | None, *, without_cuda: bool) -> None:
        entry: dict[str, object] = {"settings": _digest(spec), "without_cuda": without_cuda}
        entry |= {} if layers is None else {"layers": layers}
        with suppress(UserError):  # The answer matters more than saving the limit.
            self._update(lambda old: old | {str(spec.path): entry})

    def forget(self, path: Path) -> None:
        """The model's next load tries the GPU layers that once failed."""
        self._update(lambda old: {key: entry for key, entry in old.items() if key != str(path)})

    def _entry(self, spec: ModelSpec) -> dict[str, Any]:
        entry = self._preferences.get("gpu_limits", dict[str, Any]()).get(str(spec.path), {})
        return entry if entry.get("settings") == _digest(spec) else {}

    def _update(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        self._preferences.update("gpu_limits", dict[str, Any](), change)


class GpuFallback:
    """Falls back in steps: reconnect, drop a lost worker, halve the GPU layers, use the CPU.

    Before the last, a model that the CUDA add-on has failed begins again on Vulkan.
    """

    def __init__(self, spec: ModelSpec, limits: GpuLimits) -> None:
        self.spec = spec
        self.settings: ModelSettings = spec.settings
        self.max_layers, self.without_cuda = limits.get(spec), limits.is_without_cuda(spec)
        self._remembered = self.max_layers, self.without_cuda
        self._limits = limits
        self._reconnected = False
        self._reconnecting: list[str] = []
        # Of the try that is under way. `offloaded` is None while its devices are being started.
        self.survey = Survey([], [])
        self.offloaded: int | None = 0

    @property
    def has_begun(self) -> bool:
        return self._reconnected or self.max_layers is not None or self.without_cuda

    def step_back(self, error: UserError) -> Iterator[Notice]:
        """Raises `error` if nothing was on a GPU, or a worker was never there."""
        if self.offloaded == 0 or (isinstance(error, WorkerError) and not self._reconnected):
            raise error
        self._reconnecting = []
        if isinstance(error, WorkerError):
            yield self._do_without(error.phrase.values["address"])
        elif (workers := wanted_workers(self.settings)) and not self._reconnected:
            # llama.cpp aborts when a worker goes, and doesn't say which. Connecting again does.
            self._reconnected, self._reconnecting = True, workers
        else:
            yield self._use_fewer_layers()

    def settle(self) -> None:
        """Called once the failed jobs have ended, so that the next failure reconnects first."""
        self._reconnected, self._reconnecting = False, []

    def note_success(self) -> Iterator[Notice]:
        if self._reconnecting:
            phrase = Phrase("notices", "The work with {address} broke off, and was taken up again.")
            yield Notice(phrase.fill(address=", ".join(self._reconnecting)))
        elif (self.max_layers, self.without_cuda) != self._remembered:
            self._limits.remember(self.spec, self.max_layers, without_cuda=self.without_cuda)
            self._remembered = self.max_layers, self.without_cuda
        elif self.max_layers is not None:
            phrase = Phrase(
                "notices", "This model keeps to {count} GPU layers, because more failed last time."
            )
            yield GpuFellBack(phrase.fill(count=self.max_layers))
        elif self.without_cuda:
            yield GpuFellBack(
                Phrase("notices", "This model runs without CUDA, because that failed last time.")
            )

    def _do_without(self, lost: str) -> Notice:
        left = [device for device in self.survey.chosen if device.description != lost]
        named = self.settings["device"] and lasting_names(left, left)
        workers = tuple(a for a in self.settings["rpc"] if read_address(a) != read_address(lost))
        # The split and the GPU's index are wrong once a device is gone.
        settings = self.settings | {"tensor_split": "", "main_gpu": 0}
        self.settings = settings | {"rpc": workers, "device": named}
        phrase = Phrase("notices", "The worker {address} was lost. Going on without it.")
        return WorkerLost(phrase.fill(address=lost))

    def _use_fewer_layers(self) -> Notice:
        self.max_layers = (self.offloaded or 0) // 2 if self.max_layers is None else 0
        if not self.max_layers and self._may_leave_cuda():
            self.max_layers, self.without_cuda = None, True
            phrase = Phrase(
                "notices",
                "CUDA failed. Going on through Vulkan if the card has that, or else with the "
                "processor. A newer NVIDIA driver may help.",
            )
        elif self.max_layers:
            phrase = Phrase(
                "notices",
                "The GPU ran out of memory or its driver crashed. Going on with {count} layers "
                "on it.",
            )
        else:
            phrase = Phrase(
                "notices",
                "The GPU ran out of memory or its driver crashed. Going on with the processor "
                "alone, which is slower.",
            )
        return GpuFellBack(phrase.fill(count=self.max_layers or 0))

    def _may_leave_cuda(self) -> bool:
        """Devices that the user has named, or numbered, are others or none under Vulkan."""
        if self.without_cuda or any(map(self.settings.get, ("device", "tensor_split", "main_gpu"))):
            return False
        was_in_use = any(device.name.startswith("CUDA") for device in self.survey.chosen)
        return (was_in_use or not self.survey.devices) and bool(cuda_add_on.usable_folder())


def _digest(spec: ModelSpec) -> str:
    return hashlib.sha256(repr(spec.essentials).encode()).hexdigest()[:16]
