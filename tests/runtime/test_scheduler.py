"""Several jobs at once, on real engines."""

import shutil
import sys
from contextlib import closing
from dataclasses import replace
from threading import Event as Cancel
from threading import Thread

import pytest

from inglenook.core.errors import CancelledError, TooLongError
from inglenook.core.events import Delta, Finish, GpuFellBack, Progress, Started, TextDelta
from inglenook.core.jobs import Envelope, Job, Priority
from inglenook.core.settings.table import resolve_model
from inglenook.engines.files.detection import engine_for
from inglenook.engines.hardware.cores import usable_cores
from inglenook.engines.model_spec import ModelSpec
from inglenook.engines.proxy import EngineProxy
from inglenook.processes import child
from inglenook.processes.child import drain
from inglenook.prompts.truncation import TOO_LONG
from inglenook.runtime import job_queue
from inglenook.runtime.continuation import Continuation, generate_in_tries
from tests.support.ctranslate_models import scripted_ctranslate
from tests.support.ggml_models import scripted_ggml
from tests.support.helpers import (
    PATIENCE_S,
    Answer,
    child_processes,
    events_of,
    request,
    talking_to,
    wait_until,
)
from tests.support.offloading import running_worker
from tests.support.serving import ScriptedServer, delta
from tests.support.systems import needs_chatglm

LINE = "tick tock.\n"


@pytest.fixture
def scheduler(services):
    return services.scheduler


def spec_of(path, **settings):
    return ModelSpec(path, resolve_model(settings), engine_for(path))


def ask(scheduler, spec, **options):
    return Answer(events_of(scheduler, spec, request("Hi", **options)))


def first_delta(events):
    return next(event for event in events if isinstance(event, Delta))


class Running:
    """A job on a thread of its own."""

    def __init__(self, scheduler, spec, priority=Priority.USER, **options):
        self.cancel, self.events = Cancel(), []
        job = Job.of(request("Count", **options), priority=priority)
        stream = scheduler.generate(spec, job, self.cancel)
        self._thread = Thread(
            target=drain, args=(stream, lambda got: self.events.append(got.event)), daemon=True
        )
        self._thread.start()

    def deltas(self):
        return sum(isinstance(event, Delta) for event in self.events[:])

    def says_more(self):
        before = self.deltas()
        wait_until(lambda: self.deltas() > before)
        return self

    def result(self):
        self._thread.join(PATIENCE_S)
        return Answer(self.events)

    def stop(self):
        self.cancel.set()
        return self.result()


@pytest.fixture
def room_for_one(scheduler, monkeypatch):
    real_plan = EngineProxy.plan

    def plan_with_little_ram(engine, ram_held, cancel):
        plan = yield from real_plan(engine, ram_held, cancel)
        free = int((1.5 - len(scheduler.loaded_models())) * plan.ram_bytes)
        return replace(plan, processor=replace(plan.processor, free_bytes=free))

    monkeypatch.setattr(EngineProxy, "plan", plan_with_little_ram)


def test_closing_a_stream_cancels_its_job_and_leaves_the_model_loaded(scheduler, ticking_model):
    spec = spec_of(ticking_model)
    with closing(events_of(scheduler, spec, request("Hi"))) as events:
        first_delta(events)
        engines = child_processes()
    assert ask(scheduler, spec, max_tokens=3).text == LINE
    assert child_processes() == engines


def test_a_model_loads_and_answers_beside_one_at_work(scheduler, ticking_model, hello_model):
    endless = Running(scheduler, spec_of(ticking_model), Priority.API).says_more()
    assert drain(scheduler.load(spec_of(ticking_model), Cancel())).context
    assert ask(scheduler, spec_of(hello_model)).text == "Hello there."
    assert endless.says_more().stop().reason == "cancelled"


@pytest.mark.skipif(usable_cores() < 2 or sys.platform != "linux", reason="counts busy threads")
def test_two_models_at_work_share_the_cores(scheduler, ticking_model, tmp_path):
    def busy_threads():
        before, until = {t.id: t.user_time for t in engine.threads()}, first.deltas() + 100
        wait_until(lambda: first.deltas() > until)
        used = [thread.user_time - before.get(thread.id, 0) for thread in engine.threads()]
        return sum(seconds > max(used) / 5 for seconds in used)

    first = Running(scheduler, spec_of(ticking_model, threads=usable_cores())).says_more()
    (engine,) = child_processes()
    second = Running(scheduler, spec_of(shutil.copy(ticking_model, tmp_path / "other.gguf")))
    wait_until(lambda: busy_threads() <= usable_cores() // 2)
    second.stop()
    wait_until(lambda: busy_threads() > usable_cores() // 2)
    first.stop()


@pytest.mark.usefixtures("room_for_one")
def test_a_job_waits_for_the_memory_of_a_model_at_work(scheduler, ticking_model, tmp_path):
    other = shutil.copy(ticking_model, tmp_path / "other.gguf")
    endless = Running(scheduler, spec_of(ticking_model), Priority.API).says_more()
    users = Running(scheduler, spec_of(other), max_tokens=3)
    wait_until(
        lambda: any(isinstance(e, Progress) and "Waiting" in str(e.label) for e in users.events[:])
    )
    assert not users.deltas()
    assert endless.says_more().stop().reason == "cancelled"
    assert users.result().text == LINE
    assert [model.spec.path for model in scheduler.loaded_models()] == [other]


@pytest.mark.usefixtures("room_for_one")
def test_a_batch_gives_up_its_memory_and_then_goes_on(scheduler, ticking_model, tmp_path):
    other = shutil.copy(ticking_model, tmp_path / "other.gguf")
    batch = Running(scheduler, spec_of(ticking_model), Priority.BACKGROUND).says_more()
    assert ask(scheduler, spec_of(other), max_tokens=3).text == LINE
    answer = batch.says_more().stop()
    assert (LINE * 3000).startswith(answer.text)
    assert sum(isinstance(event, Started) for event in answer.events) == 1


@pytest.mark.parametrize("engine", ["llama.cpp", pytest.param("chatglm.cpp", marks=needs_chatglm)])
def test_a_batch_stands_still_while_the_user_is_answered(
    scheduler, ticking_model, tmp_path, engine
):
    path = tmp_path / "other"
    if engine == "llama.cpp":
        shutil.copy(ticking_model, path)
    else:
        scripted_ggml(path, ("tick", " tock", ".\n"), endless=True)
    drain(scheduler.load(spec_of(ticking_model), Cancel()))
    batch = Running(scheduler, spec_of(path), Priority.BACKGROUND).says_more()
    users = Running(scheduler, spec_of(ticking_model))

    def is_still():
        before, until = batch.deltas(), users.deltas() + 100
        wait_until(lambda: users.deltas() > until)
        return batch.deltas() == before

    wait_until(is_still)
    users.stop()
    assert (LINE * 3000).startswith(batch.says_more().stop().text)


def test_the_api_stands_still_until_the_users_first_token(scheduler, ticking_model, tmp_path):
    spec = spec_of(ticking_model)
    client = Running(scheduler, spec_of(shutil.copy(ticking_model, tmp_path / "b")), Priority.API)
    client.says_more()
    with closing(events_of(scheduler, spec, request("Hi"))) as users:
        next(event for event in users if isinstance(event, Started))

        def is_still():
            before = client.deltas()
            ask(scheduler, spec, max_tokens=100)
            return client.deltas() == before

        wait_until(is_still)
        first_delta(users)
        client.says_more()
    assert (LINE * 3000).startswith(client.stop().text)


@pytest.mark.parametrize(
    ("make", "script"),
    # The second's tokenizer has no merges, so only single letters are read back as they came.
    [
        pytest.param(scripted_ggml, ("tick", " tock", ".\n"), marks=needs_chatglm),
        (scripted_ctranslate, "xyz"),
    ],
)
def test_the_user_takes_an_engine_without_slots_from_the_api(scheduler, tmp_path, make, script):
    spec, line = spec_of(make(tmp_path / "model", script, endless=True)), "".join(script)
    client = Running(scheduler, spec, Priority.API).says_more()
    assert ask(scheduler, spec, max_tokens=3).text == line
    answer = client.says_more().stop()
    assert answer.reason == "cancelled"
    assert (line * 3000).startswith(answer.text)


def test_an_answer_broken_off_at_the_end_of_the_context_ends_for_length():
    tries = [
        [TextDelta("Hello", (1,)), Finish("cancelled")],
        [Finish.after(TooLongError(TOO_LONG))],
    ]
    job = Job.of(request("Hi", api=True))
    continuation = Continuation(job.requests[0], lambda finish: finish.reason == "cancelled")
    stream = generate_in_tries(
        lambda _rest: (Envelope(job.id, 0, event) for event in tries.pop(0)), job, [continuation]
    )
    answer = Answer(envelope.event for envelope in stream)
    assert (answer.text, answer.reason) == ("Hello", "length")


@pytest.mark.parametrize("slots", [1, 2])
def test_a_caller_that_stalls_holds_up_nobody_and_loses_nothing(
    scheduler, ticking_model, monkeypatch, slots
):
    monkeypatch.setattr(job_queue, "STALLED_S", 0.2)
    monkeypatch.setattr(child, "MAX_UNREAD", 20)
    spec = spec_of(ticking_model, parallel=slots)
    stalled = events_of(scheduler, spec, request("Hi", max_tokens=300))
    first = first_delta(stalled)
    assert ask(scheduler, spec, max_tokens=60).text == LINE * 20
    answer = Answer([first, *stalled])
    assert answer.text == LINE * 100
    assert answer.usage.output_tokens == 300


def test_the_user_is_answered_in_the_middle_of_the_apis_embeddings(scheduler, ticking_model):
    spec, cancel = spec_of(ticking_model), Cancel()
    drain(scheduler.load(spec, cancel))
    embedding = scheduler.embed(spec, ["word " * 400] * 2000, cancel)
    (thread := Thread(target=pytest.raises, args=(CancelledError, drain, embedding))).start()
    wait_until(lambda: scheduler.api_counts() == (1, 0))
    assert ask(scheduler, spec, max_tokens=3).text == LINE
    assert scheduler.api_counts() == (1, 0)
    cancel.set()
    thread.join()


@pytest.mark.slow
def test_the_jobs_in_an_engine_that_died_share_each_step_back(scheduler, ticking_model):
    with running_worker() as worker:
        spec = spec_of(ticking_model, rpc=[worker.address])
        jobs = [Running(scheduler, spec, max_tokens=600) for _ in range(4)]
        for _ in ("to reconnect", "to halve the layers"):
            for job in jobs:
                job.says_more()
            (model,), (engine,) = scheduler.loaded_models(), child_processes()
            engine.kill()
            wait_until(lambda dead=model: scheduler.loaded_models() not in ([], [dead]))
        answers = [job.result() for job in jobs]
    for answer in answers:
        assert answer.text == LINE * 200
        assert answer.usage.gpu_layers == 1
        assert sum(isinstance(event, GpuFellBack) for event in answer.events) == 1


def test_a_server_is_asked_for_several_answers_at_once():
    with closing(ScriptedServer()) as server, talking_to(f"{server.address}#small") as talker:
        server.replies += [[delta(content="One"), "stall"], [delta("stop", content="Two"), "done"]]
        slow = Running(talker.scheduler, talker.spec, Priority.API)
        wait_until(slow.deltas)
        assert talker.ask("Hi", api=True).text == "Two"
        assert not server.hung_up.is_set()
        assert slow.stop().text == "One"
        assert server.hung_up.wait(PATIENCE_S)
