"""The devices and their free memory as they would be with the loaded models unloaded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from threading import Event as Cancel

from inglenook.engines.hardware.devices import Device
from inglenook.engines.hardware.probes import Hardware, probe_hardware
from inglenook.runtime.loaded_model import LoadedModel


def hardware_for(
    workers: Sequence[str],
    loaded_models: Sequence[LoadedModel],
    cancel: Cancel,
    *,
    without_cuda: bool = False,
) -> Hardware:
    addresses = list(dict.fromkeys(address.strip() for address in workers))
    # A worker serves one client at a time, so one that holds a model can't be asked.
    held = [d for loaded in loaded_models for d in loaded.survey.devices if d.kind == "rpc"]
    unasked = {device.description for device in held}
    to_ask = [address for address in addresses if address not in unasked]
    hardware = probe_hardware(to_ask, cancel, without_cuda=without_cuda)
    local = freed([device for device in hardware.devices if device.kind != "rpc"], loaded_models)
    remote = [
        device
        for address in addresses
        for device in (*held, *hardware.devices)
        if device.kind == "rpc" and device.description == address
    ]
    numbered = [replace(device, name=f"RPC{number}") for device, number in zip(remote, count())]
    return replace(hardware, devices=(*local, *numbered))


def freed(devices: Sequence[Device], loaded_models: Sequence[LoadedModel]) -> tuple[Device, ...]:
    plans = [loaded.plan for loaded in loaded_models]
    in_ram = sum(p.ram_bytes - p.mapped_bytes - p.checkpoint_bytes for p in plans)
    on_cards = Counter[tuple[str, int]]()
    for loaded in loaded_models:
        for share in loaded.plan.shares:
            on_cards[share.device.card_among(loaded.survey.devices)] += share.bytes

    def emptied(device: Device) -> Device:
        used = in_ram if device.kind == "cpu" else on_cards[device.card_among(devices)]
        return replace(device, free_bytes=min(device.total_bytes, device.free_bytes + used))

    return tuple(map(emptied, devices))
