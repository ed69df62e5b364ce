"""Queries to llama.cpp that load no weights. They run in a child process, which may crash."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import ComputeError, UserError
from inglenook.core.files.folders import log_folder
from inglenook.core.messages import Message
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.files.detection import engine_for
from inglenook.engines.hardware import cuda_add_on
from inglenook.engines.hardware.devices import Device, processor
from inglenook.engines.hardware.footprint import Footprint
from inglenook.engines.model_spec import ModelSpec, footprint_of
from inglenook.processes.calls import Call
from inglenook.processes.child import ask_child

_DRIVER_PATIENCE_S = 60
_TEMPLATE_PATIENCE_S = 8
_PCI_VENDORS = {"0x10de": "NVIDIA", "0x1002": "AMD", "0x8086": "Intel"}
_WINDOWS_DRIVERS = {"nvcuda.dll": "NVIDIA", "amdxc64.dll": "AMD", "vulkan-1.dll": "Vulkan"}


@dataclass(frozen=True)
class Hardware:
    """`devices` starts with the processor. `advice` is about a GPU that is missing, or slow."""

    devices: tuple[Device, ...]
    advice: Phrase | None = None
    failures: tuple[UserError, ...] = ()


def probe_hardware(
    workers: Sequence[str], cancel: Cancel, *, without_cuda: bool = False
) -> Hardware:
    def probe(*, without_cuda: bool) -> Hardware:
        return ask_child(_probe, workers, without_cuda, cancel=cancel, limit_s=_DRIVER_PATIENCE_S)

    log = log_folder() / "engine.log"
    with suppress(ComputeError):
        return probe(without_cuda=without_cuda)
    if not without_cuda and cuda_add_on.usable_folder():
        advice = Phrase(
            "notices",
            "CUDA crashed or hung when it was asked for its devices, so it isn't used. Update the "
            "NVIDIA driver. The details are in {log}.",
        )
        with suppress(ComputeError):
            return replace(probe(without_cuda=True), advice=advice.fill(log=log))
    advice = Phrase(
        "notices",
        "The graphics driver crashed or hung when it was asked for its devices, so only the "
        "processor is used. Update the driver. The details are in {log}.",
    )
    return Hardware((processor(),), advice.fill(log=log))


def measure_footprint(_call: Call, path: Path, settings: ModelSettings, on_gpu: bool) -> Footprint:
    return footprint_of(ModelSpec(path, settings, engine_for(path)), on_gpu=on_gpu)


def try_template(source: str, cancel: Cancel) -> None:
    """Raises unless the template turns a chat into a prompt that holds the question."""
    try:
        ask_child(_render, source, cancel=cancel, limit_s=_TEMPLATE_PATIENCE_S)
    except UserError as error:
        raise UserError(
            Phrase("errors", "This template doesn't work ({reason}). Correct it and save again."),
            reason=error.phrase.values.get("reason", error.phrase),
        ) from error


def graphics_makers(pci: Path = Path("/sys/bus/pci/devices")) -> list[str]:
    """Whose GPUs the system has, whether or not we can drive them."""
    if sys.platform == "win32":
        system = Path(os.environ["SYSTEMROOT"], "System32")
        return [maker for name, maker in _WINDOWS_DRIVERS.items() if (system / name).exists()]
    vendors = set()
    for device in pci.glob("*"):
        with suppress(OSError):
            if (device / "class").read_text().startswith("0x03"):  # Display controllers.
                vendors.add((device / "vendor").read_text().strip())
    return [maker for vendor, maker in _PCI_VENDORS.items() if vendor in vendors]


def advise(devices: Sequence[Device], backends: Sequence[str], makers: list[str]) -> Phrase | None:
    if not makers or any(device.kind == "gpu" and not device.software for device in devices):
        return cuda_add_on.advise(devices)
    if "vulkan" in backends or ("cuda" in backends and "NVIDIA" in makers):
        phrase = Phrase(
            "notices",
            "This computer has a GPU ({maker}), but no driver for it answers. Install the maker's "
            "driver, with Vulkan, and start Inglenook again.",
        )
    elif getattr(sys, "frozen", False):
        return None  # A Mac's package has Metal alone, and its user can't rebuild it.
    elif "NVIDIA" in makers:
        phrase = Phrase(
            "notices",
            "This computer has a GPU ({maker}) that this build can't use. Rebuild with "
            "`python3 run.py --gpu cuda` or `python3 run.py --gpu vulkan`.",
        )
    else:
        phrase = Phrase(
            "notices",
            "This computer has a GPU ({maker}) that this build can't use. Rebuild with "
            "`python3 run.py --gpu vulkan`.",
        )
    return phrase.fill(maker=makers[0])


def _render(_call: Call, source: str) -> None:
    from inglenook.prompts.template import ChatTemplate

    template = ChatTemplate(source, {"bos_token": "", "eos_token": ""})
    if "tea?" not in template.render([Message("user", "tea?")]):
        raise UserError(Phrase("errors", "it leaves the messages out"))


def _probe(_call: Call, workers: Sequence[str], without_cuda: bool) -> Hardware:
    from inglenook.engines.hardware.built_in import with_speeds
    from inglenook.engines.llama.native import backends, rpc

    backends.start_gpus(without_cuda=without_cuda)
    failures = []
    for address in workers:
        try:
            rpc.connect([address])
        except UserError as error:
            failures.append(error)
    devices = tuple(with_speeds(backends.list_devices()))
    advice = None if without_cuda else advise(devices, backends.gpu_backends(), graphics_makers())
    return Hardware(devices, advice, tuple(failures))
