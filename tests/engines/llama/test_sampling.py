"""Each setting, on real weights."""

from functools import cache

import pytest

from inglenook.core.settings.constraints import CONSTRAINT_SETTINGS
from inglenook.core.settings.table import CHAT_SETTINGS
from tests.support.helpers import child_processes, talking_to
from tests.support.tiny_models import CHATML, scripted_model

STORY = "Write a short story about a cat."
ECHO = "Repeat this ten times: the red fox runs. the red fox runs. the red fox runs."
OPEN = {"seed": 7, "max_tokens": 32, "temperature": 1.2, "top_k": 0, "top_p": 1, "min_p": 0}
DRY = {"dry_multiplier": 0.1, "dry_base": 1, "temperature": 0}

# key: (the value to try, the settings that it is tried against, the question)
TRIALS = {
    "system": ("Reply in French.", {}, STORY),
    "max_tokens": (5, {}, STORY),
    "sampling": (False, {}, STORY),
    "temperature": (0.3, {}, STORY),
    "top_k": (2, {}, STORY),
    "top_p": (0.3, {}, STORY),
    "min_p": (0.5, {}, STORY),
    "repeat_penalty": (3, {"temperature": 0}, ECHO),
    "seed": (8, {}, STORY),
    "typical_p": (0.2, {}, STORY),
    "penalty_window": (1, {"repeat_penalty": 3, "temperature": 0}, ECHO),
    "frequency_penalty": (2, {"temperature": 0}, ECHO),
    "presence_penalty": (2, {"temperature": 0}, STORY),
    "dynatemp_range": (1.1, {}, STORY),
    "dynatemp_exponent": (0.1, {"dynatemp_range": 1.1}, STORY),
    "mirostat": (1, {}, STORY),
    "mirostat_tau": (0.5, {"mirostat": 1}, STORY),
    "mirostat_eta": (1, {"mirostat": 2, "mirostat_tau": 3}, STORY),
    "dry_multiplier": (10, {"temperature": 0}, ECHO),
    "dry_base": (10, DRY, ECHO),
    "dry_allowed_length": (500, DRY | {"dry_multiplier": 10}, ECHO),
    "xtc_probability": (1, {}, STORY),
    "xtc_threshold": (0.01, {"xtc_probability": 1}, STORY),
    "stop": (["e"], {}, STORY),
}


@pytest.fixture(scope="module")
def model(real_model):
    with talking_to(real_model) as talker:
        yield talker


@cache
def answer_with(model, question, **settings):
    """Most trials are against the same answer."""
    return model.ask(question, **OPEN | settings)


def test_no_setting_is_left_untried():
    """Speculative decoding, pictures and constraints have tests of their own."""
    rows = {row.key for row in CHAT_SETTINGS if row not in CONSTRAINT_SETTINGS}
    assert rows == {*TRIALS, "thinking", "reasoning_effort", "speculate", "picture_detail"}


@pytest.mark.parametrize("key", TRIALS)
def test_a_setting_changes_the_answer(model, key):
    value, base, question = TRIALS[key]
    before = answer_with(model, question, **base)
    after = model.ask(question, **OPEN | base | {key: value})
    assert before.finish.error is after.finish.error is None
    assert before.text != after.text


def test_the_two_mirostats_differ(model):
    assert len({model.ask(STORY, **OPEN, mirostat=version).text for version in (0, 1, 2)}) == 3


def test_sampling_off_is_greedy_whatever_the_seed(model):
    greedy = model.ask(STORY, **OPEN | {"temperature": 0}).text
    assert model.ask(STORY, **OPEN | {"sampling": False, "seed": 99}).text == greedy


def test_without_a_seed_answers_vary(model):
    assert len({model.ask(STORY, **OPEN | {"seed": None}).text for _ in range(3)}) > 1


def test_a_seed_gives_the_same_answer_whatever_the_cache_holds(model, real_model):
    question = STORY + " The cat is old, grey and clever, and lives in a lighthouse." * 6
    first = model.ask(question, max_tokens=40)
    chat, settings = (question, first.text, "Go on."), OPEN | {"max_tokens": 80}
    after_own_answer, repeated = model.ask(*chat, **settings), model.ask(*chat, **settings)
    with talking_to(real_model) as fresh:
        assert after_own_answer.text == repeated.text == fresh.ask(*chat, **settings).text
    assert repeated.usage.cached_tokens >= 128


def test_context_and_threads_reach_the_engine(real_model):
    threads = {}
    for count, context in ((1, 64), (4, 256)):
        others = set(child_processes())
        with talking_to(real_model, threads=count, context=context) as talker:
            assert (talker.ask("word " * 80, max_tokens=1).reason == "error") == (context == 64)
            talker.ask("Hi", max_tokens=2)
            (engine,) = set(child_processes()) - others
            threads[count] = engine.num_threads()
    assert threads[4] - threads[1] == 3


def test_thinking_reaches_the_template(tmp_path):
    template = CHATML + "{% if enable_thinking is false %}<think></think>{% endif %}"
    path = scripted_model(
        tmp_path / "m.gguf", ("<think>", "Hm", "</think>", "Hi"), template=template
    )
    with talking_to(path) as talker:
        thoughts = [talker.ask("?", thinking=choice).reasoning for choice in ("auto", "on", "off")]
    assert thoughts == ["Hm", "Hm", ""]
