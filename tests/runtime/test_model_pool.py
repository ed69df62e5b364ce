"""Falling back from a GPU, and keeping several models loaded. A worker stands in for the GPU."""

import shutil
from dataclasses import replace
from threading import Event as Cancel

import psutil
import pytest

from inglenook.core.events import Delta, GpuFellBack, Notice, Progress, Started
from inglenook.core.settings.table import resolve_model
from inglenook.engines import proxy
from inglenook.engines.hardware.devices import processor
from inglenook.engines.hardware.planning import Planner
from inglenook.engines.hardware.probes import measure_footprint
from inglenook.engines.model_spec import ModelSpec
from inglenook.engines.proxy import EngineProxy
from inglenook.processes.child import drain
from tests.support.helpers import (
    Answer,
    child_processes,
    events_of,
    inglenook,
    request,
    wait_until,
)
from tests.support.offloading import running_worker
from tests.support.shaped_models import LLAMA_8B, TINY_MOE, random_model, weightless_model
from tests.support.systems import open_files, replaces_an_open_file
from tests.support.tiny_models import scripted_model

TICKS = "tick tock.\n" * 100


@pytest.fixture
def scheduler(services):
    return services.scheduler


@pytest.fixture
def worker():
    with running_worker() as worker:
        yield worker


def spec_of(path, **settings):
    return ModelSpec(path, resolve_model(settings))


def answer(scheduler, spec, on_event=lambda _event: None, **options):
    events = events_of(scheduler, spec, request("Count", **options))
    return Answer(on_event(event) or event for event in events)


def kill_engine():
    for process in child_processes():
        process.kill()


def once_after(count, act):
    """Calls `act` at each piece whose number is in `count`."""
    seen = []

    def on_event(event):
        if isinstance(event, Delta):
            seen.append(event)
            if len(seen) in count:
                act()

    return on_event


def test_crashes_in_mid_answer_lead_step_by_step_to_the_cpu(scheduler, ticking_model, worker):
    spec = spec_of(ticking_model, rpc=[worker.address])
    said = answer(scheduler, spec, once_after((5, 100, 200), kill_engine), max_tokens=300)
    assert said.text == TICKS
    assert said.reason == "length"
    assert said.usage.output_tokens == 300
    told = [str(event.phrase) for event in said.events if isinstance(event, GpuFellBack)]
    assert "with 1 layers" in told[0]
    assert "processor alone" in told[1]
    assert sum(isinstance(event, Started) for event in said.events) == 1
    assert said.usage.gpu_layers == 0
    scheduler.unload()

    flags = ("run", ticking_model, "Hi", "--max-tokens", 1, "--json", "--rpc", worker.address)
    remembered = inglenook(*flags)
    assert '"gpu_layers": 0' in remembered.stdout
    assert "--retry-gpu" in remembered.stderr
    assert '"gpu_layers": 2' in inglenook(*flags, "--context", 512).stdout
    assert '"gpu_layers": 2' in inglenook(*flags, "--retry-gpu").stdout


@pytest.mark.slow
def test_a_crash_while_loading_retries_with_fewer_layers(scheduler, real_model, worker):
    killed = []

    def on_event(event):
        if isinstance(event, Progress) and event.fraction == 0 and len(killed) < 2:
            killed.append(kill_engine())

    said = answer(scheduler, spec_of(real_model, rpc=[worker.address]), on_event, max_tokens=2)
    assert said.reason == "length"
    assert said.usage.gpu_layers == 15


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.slow
def test_a_worker_that_dies_is_named_and_the_answer_goes_on(scheduler, ticking_model, worker, raw):
    spec = spec_of(ticking_model, rpc=[worker.address])
    said = answer(scheduler, spec, once_after((5,), worker.kill), max_tokens=300, raw=raw)
    assert said.text == TICKS
    assert said.reason == "length"
    assert said.usage.gpu_layers == 0
    (notice,) = (event for event in said.events if isinstance(event, Notice))
    assert f"{worker.address} was lost" in str(notice.phrase)
    assert scheduler.gpu_limits.get(spec) is None


@pytest.mark.slow
def test_a_frozen_worker_is_given_up_on(scheduler, ticking_model, worker, monkeypatch):
    monkeypatch.setattr(proxy, "WORKER_SILENCE_S", 8)
    (serving,) = child_processes(worker.process.pid)
    spec = spec_of(ticking_model, rpc=[worker.address])
    said = answer(scheduler, spec, once_after((5,), serving.suspend), max_tokens=300)
    assert said.text == TICKS
    assert said.usage.gpu_layers == 0
    assert scheduler.gpu_limits.get(spec) is None
    serving.resume()
    assert "RPC0" in drain(scheduler.load(spec, Cancel()), lambda _event: None).layers


@pytest.mark.slow
def test_a_worker_that_is_switched_off_is_neither_needed_nor_used(scheduler, ticking_model, worker):
    with running_worker() as spare:
        spec = spec_of(ticking_model, rpc=[worker.address, spare.address], device=[worker.address])
        said = answer(scheduler, spec, once_after((5,), worker.kill), max_tokens=300)
        assert said.text == TICKS
        assert said.usage.gpu_layers == 0
        spec = ModelSpec(spec.path, spec.settings | {"device": (spare.address,)})
        assert answer(scheduler, spec, max_tokens=1).usage.gpu_layers == 2


def test_a_worker_passes_from_one_model_to_the_next(scheduler, hello_model, ticking_model, worker):
    for path in (hello_model, ticking_model):
        assert answer(scheduler, spec_of(path, rpc=[worker.address]), max_tokens=1).usage.gpu_layers
    assert [loaded.spec.path for loaded in scheduler.loaded_models()] == [ticking_model]


def test_models_stay_while_they_fit_and_the_least_used_leaves(
    scheduler, hello_model, tmp_path, monkeypatch
):
    real_plan = EngineProxy.plan

    def in_a_computer_for_two(engine, others, cancel):
        plan = yield from real_plan(engine, others, cancel)
        free = int((2.5 - len(scheduler.loaded_models())) * plan.ram_bytes)
        return replace(plan, processor=replace(plan.processor, free_bytes=free))

    monkeypatch.setattr(EngineProxy, "plan", in_a_computer_for_two)
    a, b, c = (shutil.copy(hello_model, tmp_path / f"{name}.gguf") for name in "abc")
    cached = [answer(scheduler, spec_of(path)).usage.cached_tokens for path in (a, b, a, c)]
    assert [bool(count) for count in cached] == [False, False, True, False]
    assert [loaded.spec.path for loaded in scheduler.loaded_models()] == [a, c]
    scheduler.unload(a)
    assert len(child_processes()) == 1


def test_a_load_that_would_exhaust_ram_asks_first(scheduler, hello_model, tmp_path):
    layers = 2 + psutil.virtual_memory().total // 2**32
    huge = weightless_model(tmp_path / "huge.gguf", replace(LLAMA_8B, layers=layers))
    answer(scheduler, spec_of(hello_model))
    refused = answer(scheduler, spec_of(huge, context=2**20))
    assert "could make the computer crawl" in str(refused.finish.error)
    assert [loaded.spec.path for loaded in scheduler.loaded_models()] == [hello_model]
    assert "--overcommit" in inglenook("run", huge, "Hi", "--context", 2**20, status=1).stderr
    assert '"fits": false' in inglenook("fit", huge, "--json", "--context", 2**20).stdout


def short_of_ram(monkeypatch, spec, context):
    """Plans for a computer whose free RAM is a byte less than that context needs."""
    footprint, cpu = measure_footprint(None, spec.path, spec.settings, False), processor()
    needed = Planner(footprint, [cpu], spec.settings | {"context": context}).plan().ram_bytes

    def plan(*_arguments):
        yield from ()
        return Planner(footprint, [replace(cpu, free_bytes=needed - 1)], spec.settings).plan()

    monkeypatch.setattr(EngineProxy, "plan", plan)
    return spec


def notices(said):
    return [str(event.phrase) for event in said.events if isinstance(event, Notice)]


def test_a_context_that_memory_cuts_short_is_said(scheduler, hello_model, monkeypatch):
    (notice,) = notices(answer(scheduler, short_of_ram(monkeypatch, spec_of(hello_model), 4096)))
    assert "context holds only 2,048 tokens" in notice


def test_load_anyway_keeps_the_context(scheduler, hello_model, monkeypatch):
    spec = short_of_ram(monkeypatch, spec_of(hello_model, overcommit=True), 2048)
    assert answer(scheduler, spec).text == "Hello there."
    assert scheduler.loaded_models()[0].plan.context == 4096


def test_experts_beyond_the_free_ram_load_unasked_with_a_notice(scheduler, tmp_path, monkeypatch):
    path = random_model(tmp_path / "m.gguf", replace(TINY_MOE, context=2048))
    said = answer(
        scheduler, short_of_ram(monkeypatch, spec_of(path), 2048), max_tokens=1, sampling=False
    )
    assert said.finish.error is None
    assert "read from the disk" in notices(said)[0]


def test_stop_leaves_the_model_loaded_while_a_device_is_busy(scheduler, hello_model, worker):
    spec, cancel = spec_of(hello_model, rpc=[worker.address]), Cancel()
    drain(scheduler.load(spec, Cancel()))
    (loaded,), (serving,) = scheduler.loaded_models(), child_processes(worker.process.pid)
    serving.suspend()
    try:
        for event in events_of(scheduler, spec, request("Long " * 100), cancel):
            if isinstance(event, Started):
                cancel.set()
    finally:
        serving.resume()
    assert event.reason == "cancelled"
    assert answer(scheduler, spec).text == "Hello there."
    assert scheduler.loaded_models() == [loaded]


@replaces_an_open_file
def test_a_model_that_is_replaced_while_loaded_is_loaded_again(scheduler, tmp_path):
    spec = spec_of(path := scripted_model(tmp_path / "m.gguf", ["Old"]))
    assert answer(scheduler, spec).text == "Old"
    scripted_model(tmp_path / "new.gguf", ["New"]).replace(path)
    assert answer(scheduler, spec).text == "New"
    path.unlink()
    assert answer(scheduler, spec).text == "New"


def test_an_idle_model_unloads_itself(scheduler, hello_model):
    spec = spec_of(hello_model)
    answer(scheduler, spec)
    assert answer(
        scheduler, ModelSpec(spec.path, spec.settings | {"unload_after": 0.002})
    ).usage.cached_tokens
    wait_until(lambda: not child_processes())
    assert scheduler.loaded_models() == []


def test_ten_loads_leave_nothing_behind(scheduler, hello_model):
    ours, marks = psutil.Process(), []
    for _ in range(10):
        assert answer(scheduler, spec_of(hello_model)).text == "Hello there."
        scheduler.unload()
        assert child_processes() == []
        marks.append((open_files(ours), ours.memory_info().rss))
    assert marks[-1][0] <= marks[0][0]
    assert marks[-1][1] - marks[0][1] < 10e6
