"""Prefilling ahead, saved caches and speculative decoding must give a cold run's logprobs."""

import random
from collections import Counter
from dataclasses import replace
from threading import Event as Cancel
from threading import Timer

import pytest

from inglenook.core.errors import CancelledError
from inglenook.core.events import Delta
from inglenook.core.files import chat_cache
from tests.support.helpers import Answer, inglenook, request, talking_to
from tests.support.real_models import SMALL_REPO, SOURCE_FILES, cached_files
from tests.support.shaped_models import (
    TINY,
    lfm_model,
    random_model,
    recurrent_model,
    sliding_model,
)
from tests.support.tiny_models import scripted_model

KINDS = {
    "plain": random_model,
    "sliding": sliding_model,
    "hybrid": lfm_model,
    "recurrent": recurrent_model,
}
TOLERANCE = 0.02  # In log-probability.
WORDS = ("tea", "kettle", "fire", "snow", "茶", "\n", "warm and dry")
CODE = "".join(f"def scale_{n}(value):\n    return value * {n} + offset\n\n" for n in range(2, 6))


@pytest.fixture(scope="module", params=KINDS)
def model(request, tmp_path_factory):
    return KINDS[request.param](tmp_path_factory.mktemp("kind") / "m.gguf")


def in_chat(chat_id):
    chat_cache.make_folder(chat_id)
    return {"chat_id": chat_id, "disk_bytes": 10**9}


def logprobs(answer):
    return [entry for piece in answer.pieces for entry in piece.logprobs]


def assert_alike(answer, cold, tolerance):
    """For as long as both chose the same tokens. They may part only where two nearly tie."""
    assert logprobs(answer)
    for ours, theirs in zip(logprobs(answer), logprobs(cold), strict=False):
        assert [c.logprob for c in ours.top] == pytest.approx(
            [c.logprob for c in theirs.top], abs=tolerance
        )
        if ours.token != theirs.token:
            break


def ask_cold(talker, *texts, **options):
    talker.ask("x", raw=True, max_tokens=1)
    answer = talker.ask(*texts, speculate="off", **options)
    assert answer.usage.cached_tokens <= 1
    return answer


def type_ahead(talker, asked, stop_after_s=None):
    cancel = Cancel()
    if stop_after_s:
        Timer(stop_after_s, cancel.set).start()
    try:
        talker.scheduler.prefill_ahead(talker.spec, asked, cancel, restore_only=False)
    except CancelledError:
        assert cancel.is_set()


@pytest.mark.slow
def test_a_random_walk_always_gives_a_cold_runs_numbers(model):
    rng, chats, reused = random.Random(8), {"a": [], "b": []}, 0
    options = {"temperature": 0, "logprobs": 3, "max_tokens": 24}

    def words(most):
        return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))

    with talking_to(model) as talker, talking_to(model) as reference:
        name, draft = "a", ""
        for _ in range(70):
            step = rng.choice(
                ["type"] * 4 + ["send"] * 3 + ["edit", "again", "stop", "switch", "api", "restart"]
            )
            chat = chats[name]
            if step == "switch":
                name = "ab"[name == "a"]
            elif step == "restart":
                talker.scheduler.unload()
                list(talker.scheduler.load(talker.spec, Cancel()))
            elif step == "api":
                talker.ask(words(30), api=True, max_tokens=2)
            elif step == "type":
                draft = draft[: rng.randint(len(draft) // 2, len(draft))] + words(25)
                list(talker.scheduler.load(talker.spec, Cancel()))
                type_ahead(
                    talker, request(*chat, draft, **in_chat(name)), rng.choice([None, 0.002])
                )
            else:
                if step in ("edit", "again") and chat:
                    place = 2 * rng.randrange(len(chat) // 2) if step == "edit" else len(chat) - 2
                    draft, chat[place:] = chat[place] + words(3) * (step == "edit"), []
                chat.append(draft or words(9))
                cancel, draft = Cancel(), ""
                events = talker.events(request(*chat, **options, **in_chat(name)), cancel)
                answer = Answer(
                    (step == "stop" and isinstance(e, Delta) and cancel.set()) or e for e in events
                )
                assert_alike(answer, ask_cold(reference, *chat, **options), TOLERANCE)
                reused += answer.usage.cached_tokens / answer.usage.prompt_tokens > 0.5
                chat.append(answer.text or "…")
    assert reused >= 12


def test_after_a_restart_a_question_can_be_edited_without_reading_the_chat(model):
    past = ("tea " * 100, "Yes. " * 20)
    with talking_to(model) as talker:
        talker.ask(*past, "A long question. " * 9, max_tokens=99, **in_chat("a"))
    with talking_to(model) as talker:
        edited = talker.ask(
            *past, "Another", temperature=0, logprobs=3, max_tokens=2, **in_chat("a")
        )
        assert edited.usage.cached_tokens > len("".join(past))
        assert_alike(
            edited,
            ask_cold(talker, *past, "Another", temperature=0, logprobs=3, max_tokens=2),
            TOLERANCE,
        )


def test_a_typed_question_is_read_but_for_its_end(model):
    with talking_to(model) as talker:
        talker.ask("Hi", max_tokens=1)
        for draft in ("snow " * 60, "snow " * 59 + "and fire"):
            type_ahead(talker, request(draft))
        usage = talker.ask(draft, max_tokens=1).usage
    assert usage.prompt_tokens - usage.cached_tokens <= 16


def test_a_seed_gives_the_same_answer_whatever_went_before(model):
    chat, options = (
        ("fire " * 40, "Yes", "kettle " * 20),
        {"seed": 5, "max_tokens": 40, "logprobs": 0},
    )
    with talking_to(model) as talker:
        first = talker.ask(*chat, **options, **in_chat("a"))
        type_ahead(talker, request(*chat[:2], "kettle " * 18, seed=5))
        second = talker.ask(*chat, **options)
    with talking_to(model) as talker:
        assert (
            logprobs(first)
            == logprobs(second)
            == logprobs(talker.ask(*chat, **options, **in_chat("a")))
        )


@pytest.mark.parametrize("architecture", ["llama", "mamba"])
def test_right_and_wrong_draft_tokens_leave_the_text_the_same(tmp_path, architecture):
    script = [f"<{number}>" for number in range(40)]
    path = scripted_model(tmp_path / "m.gguf", script, architecture=architecture)
    misleading = "".join(script[:12] + script[20:25] + script[12:])
    with talking_to(path) as talker:
        for limits in ({}, {"max_tokens": 17}, {"stop": ["<30"]}):
            on, off = (
                talker.ask(misleading, temperature=0, speculate=s, **limits)
                for s in ("auto", "off")
            )
            assert on.pieces == off.pieces
            assert on.reason == off.reason
    assert on.text == "".join(script[:30])


@pytest.mark.slow
def test_draft_tokens_keep_the_odds_at_any_temperature(tmp_path):
    """Four tokens follow each other in a ring, and now and then one is left out."""
    ring = ["<a>", "<b>", "<c>", "<d>"]
    path = scripted_model(tmp_path / "m.gguf", ring, then={"<d>": "<a>"}, also={"<b>": "<d>"})
    options = {"temperature": 3, "max_tokens": 3000, "top_k": 2, "min_p": 0, "top_p": 1}
    with talking_to(path) as talker:
        on, off = (
            talker.ask("".join(ring * 9), speculate=s, seed=1, **options) for s in ("auto", "off")
        )
        free = talker.ask("".join(ring * 9), **options)
    assert on.text == off.text  # The sampler is drawn from just as often, and in the same places.
    assert off.usage.guessed_tokens == 0
    assert on.usage.guessed_tokens > 1000
    assert free.usage.guessed_tokens > 0
    for answer in (off, free):
        counts = Counter(piece.text for piece in answer.pieces)
        assert 1 - counts["<c>"] / counts["<b>"] == pytest.approx(0.1, abs=0.06)


def test_real_weights_agree_with_every_shortcut_taken(tmp_path):
    # At F16. Q8_0 rounds each batch's activations anew, which would hide a small fault.
    folder, real_model = cached_files(SMALL_REPO, SOURCE_FILES), tmp_path / "real.gguf"
    inglenook("convert", folder, "-o", real_model, "--quant", "F16")
    question = f"{CODE}Repeat that code exactly."
    options = {"temperature": 0, "logprobs": 2, "max_tokens": 60}
    with talking_to(real_model) as talker:
        talker.ask(CODE, max_tokens=1, **in_chat("a"))
    with talking_to(real_model) as talker:
        list(talker.scheduler.load(talker.spec, Cancel()))
        type_ahead(talker, request(question, **in_chat("a")))
        quick = talker.ask(question, **options, **in_chat("a"))
        assert_alike(quick, ask_cold(talker, question, **options), TOLERANCE)
    assert "scale_3" in quick.text
    assert quick.usage.prompt_tokens - quick.usage.cached_tokens == 1
    assert quick.usage.guessed_tokens > 10


@pytest.mark.parametrize("make", [random_model, recurrent_model])
def test_a_draft_model_changes_nothing_and_must_share_the_vocabulary(tmp_path, hello_model, make):
    large = random_model(tmp_path / "large.gguf", replace(TINY, layers=2))
    options = {"temperature": 0, "logprobs": 3, "max_tokens": 1200}
    with talking_to(large, draft_model=[str(make(tmp_path / "small.gguf"))]) as talker:
        assert_alike(talker.ask("Hi", **options), ask_cold(talker, "Hi", **options), TOLERANCE)
    with talking_to(large, draft_model=[str(hello_model)]) as talker:
        assert "vocabulary is another" in str(talker.ask("Hi").finish.error)


def test_a_good_draft_model_is_used(tmp_path):
    script = [f"<{number}>" for number in range(60)]
    large, small = (scripted_model(tmp_path / f"{w}.gguf", script, width=w) for w in (40_000, 32))
    with talking_to(large, draft_model=[str(small)]) as talker:
        answer = talker.ask("Hi")
    assert answer.text == "".join(script)
    assert answer.usage.guessed_tokens > 0
