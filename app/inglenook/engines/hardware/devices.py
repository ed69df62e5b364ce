"""What can hold a model: the processor with its RAM, GPUs, and workers on other computers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import ModelSettings


@dataclass(frozen=True)
class Device:
    """A worker's `description` is its address."""

    name: str
    kind: Literal["cpu", "gpu", "rpc"]
    total_bytes: int
    free_bytes: int
    description: str = ""
    shares_ram: bool = False
    software: bool = False
    splits_rows: bool = False
    slower: bool = False  # It was measured to be slower than the processor.

    @property
    def is_metal(self) -> bool:
        """Apple silicon's GPU. Its memory is the working set that macOS recommends for it."""
        is_apples = self.shares_ram and self.description.startswith("Apple")
        return is_apples and not self.name.startswith("Vulkan")

    @property
    def is_built_in(self) -> bool:
        return self.shares_ram and not self.is_metal and not self.software

    def card_among(self, devices: Sequence["Device"]) -> tuple[str, int]:
        """Its description, and its place among cards of that description.

        CUDA and Vulkan number the cards differently, but describe them alike.
        """
        alike = (device for device in devices if device.description == self.description)
        return self.description, sum(device.name < self.name for device in alike)


@dataclass(frozen=True)
class Survey:
    """Every device that an engine has found, and those of them that may take layers."""

    devices: list[Device]
    chosen: list[Device]


def processor(description: str = "", cgroup: Path = Path("/sys/fs/cgroup")) -> Device:
    import psutil  # Slow to import, and the window's start needs only the class above.

    memory = psutil.virtual_memory()
    total, free = memory.total, memory.available
    with suppress(OSError, ValueError, KeyError):  # A container's limit; "max" when there is none.
        total = min(total, limit := int((cgroup / "memory.max").read_text()))
        use = dict(map(str.split, (cgroup / "memory.stat").read_text().splitlines()))
        free = min(free, max(0, limit - int(use["anon"])))
    return Device("CPU", "cpu", total, free, description)


def keeps_to_cpu(settings: ModelSettings, max_layers: int | None) -> bool:
    named = {name.strip().upper() for name in settings["device"]}
    return 0 in (settings["gpu_layers"], max_layers) or named == {"CPU"}


def names_vulkan(settings: ModelSettings) -> bool:
    """Such a choice holds although the CUDA add-on has been installed since."""
    return any(re.fullmatch(r"vulkan\d+", name.strip().lower()) for name in settings["device"])


def wanted_workers(settings: ModelSettings) -> list[str]:
    """The RPC workers to connect to. Names such as RPC1 are numbered across all, so need all."""
    names = [name.strip().lower() for name in settings["device"]]
    every = not names or any(re.fullmatch(r"rpc\d+", name) for name in names)
    return [a.strip() for a in settings["rpc"] if every or a.strip().lower() in names]


def lasting_names(chosen: Sequence[Device], devices: Sequence[Device]) -> tuple[str, ...]:
    """Names for the `device` setting: a worker's address, since its RPC number can change."""

    def wholly_chosen(worker: Device) -> bool:
        return all(d in chosen for d in devices if d.description == worker.description)

    names = (d.description if d.kind == "rpc" and wholly_chosen(d) else d.name for d in chosen)
    return tuple(dict.fromkeys(names)) or ("CPU",)


def choose_devices(devices: Sequence[Device], settings: ModelSettings) -> list[Device]:
    """Those that may take layers, in the order in which the layers pass through them."""
    if names := settings["device"]:
        named = dict.fromkeys(device for name in names for device in _named(devices, name))
        chosen = [device for device in named if device.kind != "cpu"]
    else:
        gpus = [device for device in devices if device.kind == "gpu" and not device.software]
        # Built-in graphics would only hold a real card back.
        cards = [device for device in gpus if not device.shares_ram]
        cards = cards or [device for device in gpus if settings["gpu_layers"] or not device.slower]
        chosen = [device for device in devices if device.kind == "rpc"] + cards
    if not chosen:
        return []
    if settings["split_mode"] != "none":
        return chosen
    if (main := settings["main_gpu"]) >= len(chosen):
        raise UserError(
            Phrase("errors", "There is no main GPU number {main}. Use 0 to {last}."),
            main=main,
            last=len(chosen) - 1,
        )
    return [chosen[main]]


def _named(devices: Sequence[Device], name: str) -> list[Device]:
    wanted = name.strip().lower()
    if found := [d for d in devices if wanted in (d.name.lower(), d.description.lower())]:
        return found
    raise UserError(
        Phrase("errors", "There is no device called {name}. Choose among {choices}."),
        name=name,
        choices=", ".join(device.name for device in devices),
    )
