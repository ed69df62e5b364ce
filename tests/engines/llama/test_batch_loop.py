"""Whatever shares the loop with a request, it gets the answer that it gets alone."""

import math
import random
from dataclasses import replace

import pytest

from inglenook.core.errors import ComputeError, UserError
from inglenook.core.events import Finish, Started
from inglenook.core.jobs import Job, Priority
from inglenook.engines.generation.speculation import Speculator
from inglenook.engines.llama.native.context import Context
from inglenook.engines.llama.sampling import Sampler
from tests.support.helpers import request
from tests.support.shaped_models import random_model
from tests.support.stepping import ARCHITECTURES, SHAPES, Stepper, assert_alike, logprobs
from tests.support.tiny_models import scripted_model

GREEDY = {"temperature": 0, "logprobs": 3}
WORDS = ("tea", "kettle", "fire", "snow", "茶", "\n", "warm and dry")
CONSTRAINTS = [{}] * 4 + [{"avoid": ["e", "w12"]}, {"stop": ["w1"]}, {"regex": "[a-c]{19}"}]
NO_CONTROL_TOKENS = ["256:-100", "257:-100", "258:-100"]
SCRIPT = [f"<{number}>" for number in range(40)]


@pytest.fixture(scope="module", params=SHAPES)
def model(request, tmp_path_factory):
    return ARCHITECTURES[request.param](tmp_path_factory.mktemp("shape") / "m.gguf")


@pytest.fixture
def batches(monkeypatch):
    """The spans of every batch that is decoded."""
    seen, decode = [], Context.decode
    monkeypatch.setattr(
        Context,
        "decode",
        lambda self, spans, abort: seen.append(spans) or decode(self, spans, abort),
    )
    return seen


def endless(text="Hi", **options):
    return request(text, **{"api": True, "logit_bias": NO_CONTROL_TOKENS, **options})


def random_jobs(rng, count):
    systems = ["", *("".join(rng.choices("abcdefg ", k=length)) for length in (40, 150))]
    for _ in range(count):
        priority, system = rng.choice(list(Priority)), rng.choice(systems)
        size, seed = rng.choice([(1, None)] * 3 + [(1, 7), (3, None), (5, None)])
        options = {"api": priority is Priority.API, "system": system, "seed": seed, **GREEDY}
        texts = [" ".join(rng.choices(WORDS, k=rng.randint(1, 20))) for _ in range(2)]
        requests = [
            request(
                rng.choice(texts),
                max_tokens=rng.choice([1, 20, 40, 150]),
                **options,
                **rng.choice(CONSTRAINTS),
            )
            for _ in range(size)
        ]
        yield Job.of(*requests, priority=priority)


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (1, {}),
        pytest.param(2, {"flash_attention": "on", "parallel": 8}, marks=pytest.mark.slow),
        pytest.param(3, {"batch": 24, "micro_batch": 8}, marks=pytest.mark.slow),
        pytest.param(4, {"parallel": 1}, marks=pytest.mark.slow),
    ],
)
def test_a_random_mix_gives_each_request_its_own_numbers(model, seed, settings):
    settings = {"context": 512, "parallel": 4, **settings}
    rng, mixed, lone = (
        random.Random(seed),
        Stepper(model, **settings),
        Stepper(model, **settings),
    )
    jobs, cancelled = list(random_jobs(rng, 20)), set()
    for number, job in enumerate(jobs, 1):
        mixed.engine.submit(job)
        for _ in range(rng.choice([0, 1, 5, 25])):
            mixed.step()
        if rng.random() < 0.2:
            cancelled.add(victim := rng.choice(jobs[max(0, number - 3) : number]).id)
            mixed.engine.cancel(victim)
    mixed.run()
    agreed = []
    for job in jobs:
        for index, asked in enumerate(job.requests):
            answer, alone = mixed.answer(job, index), lone.ask(asked)
            assert sum(isinstance(event, Finish) for event in answer.events) == 1
            assert sum(isinstance(event, Started) for event in answer.events) <= 1
            agreed.append(assert_alike(answer, alone))
            if answer.reason == "cancelled":
                assert job.id in cancelled
            elif asked.settings["seed"]:
                assert answer.pieces == alone.pieces
            elif agreed[-1]:
                assert answer.text == alone.text
                assert answer.reason == alone.reason
    assert sum(agreed) > 0.8 * len(agreed)


@pytest.mark.parametrize("flash", ["on", pytest.param("off", marks=pytest.mark.slow)])
def test_a_seed_repeats_to_the_last_bit_however_often_the_user_interrupts(model, flash):
    asked = endless("fire and snow " * 20, seed=5, max_tokens=90, logprobs=2, avoid=["e"])
    alone, engine = (
        Stepper(model, flash_attention=flash).ask(asked),
        Stepper(model, flash_attention=flash),
    )
    other = engine.submit(endless(max_tokens=30))
    engine.step()
    job = engine.submit(asked)
    engine.run(lambda: engine.has_ended(other))
    while not engine.has_ended(job):
        for _ in range(4):
            engine.step()
        assert engine.ask(endless("Tea?", api=False, max_tokens=2)).reason == "length"
    assert logprobs(engine.answer(job)) == logprobs(alone)


def test_a_clients_guesses_wait_until_the_user_has_an_answer(model, batches, monkeypatch):
    # How many are proposed would depend on the clock.
    monkeypatch.setattr(Speculator, "propose", lambda _, most, _others: [97] * min(most, 7))
    engine = Stepper(model, parallel=2)
    client = engine.submit(endless(max_tokens=100, logit_bias=["97:100"], temperature=0))
    engine.run(lambda: engine.written(client))
    users = engine.submit(endless("Tea?", api=False, max_tokens=20, speculate="off", **GREEDY))
    engine.run(lambda: engine.written(users))
    batches.clear()
    engine.run(lambda: engine.has_ended(users))
    assert {tuple(span.outputs for span in spans) for spans in batches} == {(1, 1)}
    batches.clear()
    engine.run()
    assert max(span.outputs for spans in batches for span in spans) == 8


def test_a_seeded_job_and_the_others_take_turns_in_their_order_of_arrival(ticking_model):
    engine = Stepper(ticking_model)
    first = engine.submit(endless(max_tokens=20))
    engine.step()
    seeded, last = engine.submit(endless(seed=1, max_tokens=20)), engine.submit(endless())
    engine.run(lambda: engine.written(seeded))
    assert engine.has_ended(first)
    engine.run(lambda: engine.written(last))
    assert engine.has_ended(seeded)


def test_every_slot_decodes_in_the_same_batch(model, batches):
    engine = Stepper(model, parallel=8)
    for number in range(8):
        engine.submit(endless(str(number), max_tokens=30, speculate="off"))
    engine.run()
    assert sum(len(spans) == 8 for spans in batches) >= 20


def test_the_requests_of_a_job_share_their_prefix_s_cells(model, batches):
    engine, system = Stepper(model, context=512, parallel=4), "tea and cake " * 25
    questions = ("Why?", "Why?", "How?", "Where?")
    engine.submit(*(endless(text, system=system, max_tokens=12) for text in questions))
    engine.run()
    assert max(map(len, batches)) == 4
    assert sum(len(span.tokens) for spans in batches for span in spans) < 2 * len(system)


def test_when_the_cells_run_out_the_latest_waits_and_none_fails(model):
    engine = Stepper(model, context=256, parallel=4)
    jobs = [engine.submit(endless(str(number))) for number in range(4)]
    engine.run()
    for job in jobs:
        usage = engine.answer(job).usage
        assert engine.answer(job).reason == "length"
        assert usage.prompt_tokens + usage.output_tokens == 256


@pytest.mark.parametrize(
    ("settings", "question"),
    [({"parallel": 1}, "Hi"), ({"parallel": 4}, "Hi"), ({"context": 512}, "x" * 400)],
)
def test_the_user_takes_a_slot_or_cells_from_the_api(ticking_model, settings, question):
    engine = Stepper(ticking_model, **settings)
    options = {"max_tokens": 60, "speculate": "off"}
    api_jobs = [engine.submit(endless(str(number), **options)) for number in range(4)]
    engine.run(lambda: engine.written(api_jobs[0]) > 10)
    user = engine.submit(request(question, max_tokens=5))
    assert engine.run(lambda: engine.written(user)) <= 2 + len(question) // 32
    engine.run()
    alone = engine.ask(endless(**options))
    assert [engine.answer(job).text for job in api_jobs] == [alone.text] * 4


def test_a_job_of_many_requests_leaves_slots_for_a_later_job(ticking_model):
    engine = Stepper(ticking_model, parallel=2)
    many = engine.submit(*[endless(max_tokens=10)] * 12)
    engine.run(lambda: engine.written(many))
    assert engine.ask(endless(max_tokens=1)).text == "tick"
    assert not engine.has_ended(many, 5)


def test_a_long_prompt_is_prefilled_between_the_others_tokens(ticking_model):
    engine = Stepper(ticking_model)
    talking = engine.submit(endless(speculate="off"))
    engine.run(lambda: engine.written(talking))
    long = engine.submit(endless("x" * 2000, max_tokens=1))
    engine.step()
    assert engine.ask(endless("Short", max_tokens=1)).text == "tick"
    assert not engine.has_ended(long)
    engine.run(lambda: engine.has_ended(long))
    assert engine.written(talking) >= 2000 / 128


def test_a_long_prompt_is_not_starved_by_a_stream_of_shorter_ones(ticking_model):
    engine = Stepper(ticking_model, parallel=8)
    long = engine.submit(endless("x" * 1000, max_tokens=1))
    shorter = [engine.submit(endless(f"{n} " + "y" * 300, max_tokens=1)) for n in range(40)]
    engine.run(lambda: engine.has_ended(long))
    assert sum(map(engine.has_ended, shorter)) < 20


def test_a_seeded_job_s_shared_batches_are_short(ticking_model, batches):
    """They can't be aborted for the user's message."""
    engine = Stepper(ticking_model)
    engine.submit(*(endless(f"{n} " + "y" * 100, seed=1, max_tokens=30) for n in range(4)))
    engine.run()
    sizes = [sum(len(span.tokens) for span in spans) for spans in batches if len(spans) > 1]
    assert max(sizes) <= 40


def test_chunks_shrink_to_what_a_slow_computer_does_in_their_time(
    ticking_model, batches, monkeypatch
):
    engine = Stepper(ticking_model)
    talking = engine.submit(endless(speculate="off"))
    engine.run(lambda: engine.written(talking))
    token_s = 0.02
    monkeypatch.setattr(
        "inglenook.engines.llama.batch_loop.time.perf_counter",
        lambda: token_s * sum(len(span.tokens) for spans in batches for span in spans),
    )
    long = engine.submit(endless("x" * 600, max_tokens=1))
    engine.run(lambda: engine.has_ended(long))
    assert 0.3 < token_s * sum(len(span.tokens) for span in batches[-3]) < 0.5


def test_the_user_s_message_aborts_a_lone_batch_of_the_api_s_and_spoils_nothing(model):
    asked = endless("fire and snow " * 30, max_tokens=5, **GREEDY)
    engine, user = Stepper(model), Job.of(request("Hi", max_tokens=1))
    api_job = engine.submit(asked)
    for _ in range(3):
        engine.step()
    before = len(engine.events(api_job))
    engine.engine.announce(user)
    engine.step()
    assert len(engine.events(api_job)) == before
    engine.engine.submit(user)
    engine.run()
    assert assert_alike(engine.answer(api_job), Stepper(model).ask(asked))


def test_a_pause_aborts_a_lone_batch_and_spoils_nothing(model, monkeypatch):
    asked = endless("fire and snow " * 30, max_tokens=5, **GREEDY)
    engine, decode = Stepper(model), Context.decode
    client = engine.submit(asked)
    engine.step()
    before = len(engine.events(client))
    with monkeypatch.context() as patch:
        patch.setattr(Context, "decode", lambda *a: (engine.engine.abort_step(), decode(*a)))
        engine.step()
    assert len(engine.events(client)) == before
    engine.run()
    assert assert_alike(engine.answer(client), Stepper(model).ask(asked))


@pytest.mark.parametrize("architecture", ["llama", "mamba"])
def test_every_slot_speculates(tmp_path, architecture):
    engine = Stepper(scripted_model(tmp_path / "m.gguf", SCRIPT, architecture=architecture))
    prompts = "".join(SCRIPT), "".join(SCRIPT[:22] + SCRIPT[30:33] + SCRIPT[22:])
    jobs = [engine.submit(request(text, temperature=0, api=True)) for text in prompts]
    engine.run()
    for job in jobs:
        assert engine.answer(job).text == "".join(SCRIPT)
        assert engine.answer(job).usage.guessed_tokens > 0


def test_forced_tokens_open_an_answer_in_any_slot(model):
    asked = endless(max_tokens=10, **GREEDY)
    engine = Stepper(model)
    alone = engine.ask(asked)
    engine.submit(endless("Other", max_tokens=30))
    forced = engine.ask(replace(asked, forced_tokens=tuple(logprobs(alone)[:4])))
    assert assert_alike(forced, alone)
    assert forced.usage.output_tokens == 14


def test_one_request_s_error_ends_it_alone(ticking_model, monkeypatch):
    engine, sample, samplers = Stepper(ticking_model), Sampler.sample, []

    def fail_the_first(self, row):
        samplers.append(self)
        if self is samplers[0] and len(samplers) > 6:
            raise MemoryError
        return sample(self, row)

    monkeypatch.setattr(Sampler, "sample", fail_the_first)
    job = engine.submit(*(endless(text, max_tokens=20) for text in ("a", "x" * 9000, "b")))
    engine.run()
    assert [engine.answer(job, n).reason for n in range(3)] == ["error", "error", "length"]
    assert isinstance(engine.answer(job).finish.error, UserError)
    assert engine.answer(job).text.startswith("tick")


def test_numbers_that_overflow_in_one_request_spoil_no_other(tmp_path):
    import gguf

    path = random_model(tmp_path / "m.gguf")
    asked = endless(max_tokens=20, regex="[a-z]+", **GREEDY)
    alone = Stepper(random_model(tmp_path / "sound.gguf")).ask(asked)
    embeddings = gguf.GGUFReader(path, "r+").tensors[0].data
    embeddings[ord("%")] = math.nan
    embeddings.flush()
    engine = Stepper(path)
    sound = engine.submit(asked)
    engine.run(lambda: engine.written(sound))
    spoilt = engine.submit(endless("100%"))
    engine.run()
    assert isinstance(engine.answer(spoilt).finish.error, ComputeError)
    assert assert_alike(engine.answer(sound), alone)
    assert engine.answer(sound).text == alone.text
