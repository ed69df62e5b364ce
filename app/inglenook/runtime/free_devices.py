"""The devices and their free memory as they would be with the loaded models unloaded."""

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
    local = [freed(device, loaded_models) for device in hardware.devices if device.kind != "rpc"]
    remote = [
        device
        for address in addresses
        for device in (*held, *hardware.devices)
        if device.kind == "rpc" and device.description == address
    ]
    numbered = [replace(device, name=f"RPC{number}") for device, number in zip(remote, count())]
    return replace(hardware, devices=(*local, *numbered))


def freed(device: Device, loaded_models: Sequence[LoadedModel]) -> Device:
    plans = [loaded.plan for loaded in loaded_models]
    if device.kind == "cpu":
        used = sum(p.ram_bytes - p.mapped_bytes - p.checkpoint_bytes for p in plans)
    else:
        shares = (share for plan in plans for share in plan.shares)
        used = sum(share.bytes for share in shares if share.device.is_same_card(device))
    return replace(device, free_bytes=min(device.total_bytes, device.free_bytes + used))
