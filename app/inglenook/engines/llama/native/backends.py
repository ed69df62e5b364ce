"""Starts llama.cpp's back ends, and lists their devices."""

import ctypes
import locale
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import llama_cpp

from inglenook.engines.hardware import cuda_add_on
from inglenook.engines.hardware.devices import Device, processor
from inglenook.engines.llama.native import ggml
from inglenook.engines.llama.native.log import capture_log

# Where two drive the same card, the first is the faster.
_GPU_BACKENDS = ("cuda", "hip", "metal", "sycl", "vulkan")
# A worker's processor reports all of its RAM as free, but its system and other apps need some.
_WORKERS_SHARE = 0.7
_SOFTWARE = re.compile(r"llvmpipe|lavapipe|swiftshader|basic render", re.IGNORECASE)


@cache
def start_cpu() -> str:
    """Touches no driver, so that a broken one can't stop the CPU. Returns the variant's name."""
    capture_log()
    if sys.platform == "darwin":
        # In its UTF-8 locales, the last byte of 你 counts as a space, which llama.cpp would trim.
        locale.setlocale(locale.LC_CTYPE, "C")
    if best := max(_plug_ins("cpu-*"), key=_suitability, default=None):
        ggml.load(os.fsencode(best))
    llama_cpp.llama_backend_init()
    return best.stem.partition("cpu-")[2] if best else "native"


@cache
def start_gpus(*, without_cuda: bool = False) -> None:
    """Stops at the first back end that finds a device, so that no card is counted twice."""
    start_cpu()
    for name in _GPU_BACKENDS:
        if not _gpu_handles() and not (without_cuda and name == "cuda"):
            load_plug_in(name)


def load_plug_in(name: str) -> None:
    """A build that isn't portable has its own back ends linked in already."""
    if not ggml.registry_named(name.encode()):
        for path in _plug_ins(name):
            with suppress(OSError):  # Unlike ggml, this looks beside a DLL for those that it needs.
                ctypes.CDLL(str(path))
            ggml.load(os.fsencode(path))


def gpu_backends() -> list[str]:
    """The kinds of GPU that this build can drive."""
    return [name for name in _GPU_BACKENDS if _plug_ins(name)]


def list_devices() -> list[Device]:
    """The processor, and the devices of the back ends that were started."""
    return [processor(describe_processor()), *map(_describe, _gpu_handles())]


def describe_processor() -> str:
    start_cpu()
    return str(ggml.device_description(ggml.device_named(b"CPU")), errors="replace").strip()


def attention_kernel() -> str:
    """The hash of our attention kernel. Empty in pip's own wheel, and without AVX2 or NEON."""
    start_cpu()
    address = ggml.registry_function(ggml.registry_named(b"CPU"), b"inglenook_attention_hash")
    return str(ctypes.CFUNCTYPE(ctypes.c_char_p)(address)(), "ascii") if address else ""


def _gpu_handles() -> list[int]:
    handles = map(ggml.device_at, range(ggml.device_count()))
    return [h for h in handles if ggml.device_type(h) in (ggml.GPU, ggml.INTEGRATED_GPU)]


def _describe(handle: int) -> Device:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    ggml.device_memory(handle, free, total)
    registry = ggml.device_registry(handle)
    backend = ggml.registry_name(registry).decode()
    description = ggml.device_description(handle).decode(errors="replace").strip()
    if backend == "RPC":  # A paired worker's address follows that of the tunnel to it.
        description = description.rpartition("/")[2]
    software = backend != "RPC" and bool(_SOFTWARE.search(description))
    unified = description.startswith("Apple") or ggml.device_type(handle) == ggml.INTEGRATED_GPU
    if backend == "RPC" and free.value == total.value:
        free.value = int(total.value * _WORKERS_SHARE)
    return Device(
        ggml.device_name(handle).decode(),
        "rpc" if backend == "RPC" else "gpu",
        total.value,
        free.value,
        description,
        shares_ram=software or (unified and backend != "RPC"),
        software=software,
        splits_rows=bool(ggml.registry_function(registry, b"ggml_backend_split_buffer_type")),
    )


def _plug_ins(name: str) -> list[Path]:
    folder = (name == "cuda" and cuda_add_on.usable_folder()) or ggml.LIBRARY_FOLDER
    found = folder.glob(f"*ggml-{name}.*")
    return sorted(path for path in found if path.suffix in (".so", ".dll", ".dylib"))


def _suitability(variant: Path) -> int:
    """Each variant rates itself: 0 if this processor lacks its instructions."""
    with suppress(OSError, AttributeError):
        return int(ctypes.CDLL(str(variant)).ggml_backend_score())
    return 0
