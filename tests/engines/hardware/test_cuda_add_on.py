"""The add-on's rules, with stand-ins for the plug-ins of CUDA and Vulkan."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from inglenook.core.errors import ComputeError
from inglenook.core.phrases import Phrase
from inglenook.core.settings.table import resolve_model
from inglenook.engines.hardware.devices import Device, Survey
from inglenook.engines.hardware.probes import advise
from inglenook.engines.model_spec import ModelSpec
from inglenook.runtime.gpu_fallback import GpuFallback, GpuLimits
from tests.support.gpus import stand_in
from tests.support.helpers import inglenook, json_lines


def card(name, description="NVIDIA GeForce RTX 4070"):
    return Device(name, "gpu", 12 * 10**9, 11 * 10**9, description)


def cards():
    listing = inglenook("devices", "--json")
    return [d["name"] for d in json.loads(listing.stdout) if d["kind"] == "gpu"], listing.stderr


def answer(model, *flags):
    """What was said on stderr, for an answer that must come whole and from a GPU."""
    done = inglenook("run", model, "Hi", "--json", *flags)
    *pieces, finish = json_lines(done.stdout)
    assert "".join(p["text"] for p in pieces if p["type"] == "text") == "Hello there."
    assert finish["gpu_layers"] == 2
    return done.stderr


def test_the_advice_fits_the_state_of_the_add_on(cuda_add_on, monkeypatch):
    def advice(device):
        return str(advise([device], ["vulkan"], ["NVIDIA"]) or "")

    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert advice(card("CUDA0")) == ""
    assert "driver" in advice(card("Vulkan0"))
    (cuda_add_on / "engine-version.txt").write_text("0.0.1")
    assert "another version" in advice(card("Vulkan0"))
    shutil.rmtree(cuda_add_on)
    assert "a download of its own" in advice(card("Vulkan0"))
    assert advice(card("Vulkan0", "AMD Radeon RX 7600")) == ""


def tries_after_failures(fallback):
    """Each try's back end and layers, for a model of 32 layers that fails on any GPU."""
    tries = []
    while fallback.max_layers != 0:
        device = card("Vulkan0" if fallback.without_cuda else "CUDA0")
        fallback.survey, fallback.offloaded = Survey([device], [device]), fallback.max_layers or 32
        tries.append((device.name, fallback.offloaded))
        list(fallback.step_back(ComputeError(Phrase.verbatim("It crashed."))))
    return tries


def test_cuda_falls_back_to_vulkan_and_then_to_the_processor(cuda_add_on, services):
    spec, limits = ModelSpec(Path("m.gguf"), resolve_model()), GpuLimits(services.preferences)
    on_cuda = [("CUDA0", 32), ("CUDA0", 16)]
    on_both = [*on_cuda, ("Vulkan0", 32), ("Vulkan0", 16)]
    assert tries_after_failures(GpuFallback(spec, limits)) == on_both
    named = ModelSpec(spec.path, resolve_model({"device": ["CUDA0"]}))
    assert tries_after_failures(GpuFallback(named, limits)) == on_cuda
    shutil.rmtree(cuda_add_on)  # An engine that was built for CUDA has no Vulkan.
    assert tries_after_failures(GpuFallback(spec, limits)) == on_cuda


@pytest.mark.slow
def test_a_card_is_listed_once_and_by_the_best_back_end_that_works(cuda_add_on, vulkan_stand_in):
    stand_in(cuda_add_on, "CUDA")
    assert cards() == (["CUDA0"], "")
    stand_in(cuda_add_on, "CUDA", card="")
    assert cards()[0] == ["Vulkan0"]
    stand_in(cuda_add_on, "CUDA", fault="CRASH_AT_START")
    names, advice = cards()
    assert names == ["Vulkan0"]
    assert "CUDA crashed" in advice


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["CRASH_AT_START", "CRASH_IN_KERNEL"])
def test_an_add_on_that_crashes_costs_only_cuda(cuda_add_on, vulkan_stand_in, hello_model, fault):
    stand_in(cuda_add_on, "CUDA", fault=fault)
    assert "CUDA failed" in answer(hello_model)
    assert "failed last time" in answer(hello_model)


@pytest.mark.slow
def test_it_is_left_alone_if_vulkan_is_named_or_it_is_outdated(
    cuda_add_on, vulkan_stand_in, hello_model
):
    stand_in(cuda_add_on, "CUDA", fault="CRASH_AT_START")
    assert "CUDA" not in answer(hello_model, "--device", "Vulkan0")
    (cuda_add_on / "engine-version.txt").write_text("0.0.1")
    assert "CUDA" not in answer(hello_model)
