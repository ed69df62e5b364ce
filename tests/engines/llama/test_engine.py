"""Exact output from the real engine, through scripted models."""

from threading import Event as Cancel

import pytest

from inglenook.core.errors import MessageRefusedError
from inglenook.core.events import Delta, Finish, Notice, Progress, Started
from inglenook.core.messages import Message, Reasoning, Text
from tests.support.helpers import Answer, child_processes, request, talking_to
from tests.support.systems import KILLED
from tests.support.tiny_models import CHATML, scripted_model


@pytest.fixture
def scripted(tmp_path):
    return lambda *script, **options: talking_to(
        scripted_model(tmp_path / "m.gguf", script, **options)
    )


def test_half_characters_and_held_marks_arrive_whole(scripted):
    with scripted("A", b"\xf0\x9f", b"\x98\x80", ",", "好", "?") as model:
        answer = model.ask("Hi")
    assert [piece.text for piece in answer.pieces] == ["A", "😀", ",好", "?"]
    assert answer.reason == "stop"
    assert answer.usage.output_tokens == 6
    assert sum(isinstance(event, Finish) for event in answer.events) == 1


def test_every_ending_has_its_reason(scripted):
    with scripted("one", " tw", "o th", "ree") as model:
        cut, stopped = model.ask("Hi", max_tokens=2), model.ask("Hi", stop=["two"])
    assert cut.text == "one tw"
    assert cut.reason == "length"
    assert stopped.text == "one "
    assert stopped.reason == "stop"


@pytest.mark.parametrize(
    "end_token", ["<|eot_id|>", "<|user|>", "<|observation|>", "<|own_ending|>"]
)
def test_every_end_of_turn_token_stops(scripted, end_token):
    template = CHATML.replace("<|im_end|>", "<|own_ending|>")
    controls = [end_token, "<|own_ending|>"]
    with scripted("Hi", end_token, "never", template=template, controls=controls) as model:
        answer = model.ask("Hi")
    assert answer.text == "Hi"
    assert answer.reason == "stop"


def test_a_stop_string_may_be_a_control_token_or_hold_one(scripted):
    with scripted("Hi", "<|im_start|>", "user", " more") as model:
        whole = model.ask("Hi", stop=["<|im_start|>"])
        assert model.ask("?", stop=["<|im_start|>"], raw=True).text == "Hi"
        assert model.ask("Hi", stop=["<|im_start|>user"]).text == "Hi"
        assert model.ask("Hi", stop=["i<|im_start|>"]).text == "H"
        assert model.ask("Hi", stop=["<|im_start|>tool"]).text == "Hiuser more"
    assert whole.text == "Hi"
    assert whole.reason == "stop"


def test_an_answer_that_is_cut_inside_a_character_ends_before_it(scripted):
    with scripted("好", b"!\xe8", b"\x8c", b"\xb6") as model:
        texts = [model.ask("Hi", max_tokens=count).text for count in (2, 3, 4)]
    assert texts == ["好!", "好!", "好!茶"]


def test_a_template_that_reads_parts_gets_the_question(scripted):
    template = CHATML.replace("{{ m.content }}", "{% for p in m.content %}{{ p.text }}{% endfor %}")
    with scripted("Hi", template=template) as model:
        assert "user\nTea?<|im_end|>" in model.prompt("Tea?").text


def test_a_template_that_drops_the_question_gets_no_answer(scripted):
    with scripted("Hi", template=CHATML.replace("m.content", "m.body")) as model:
        for question in ("Tea?", "<|im_end|>"):
            assert "leaves your message out" in str(model.ask(question).finish.error)


def test_structural_tokens_are_never_shown(scripted):
    script = ("Hi", "<|pause|>", " you", "</think>", "<|box|>", "<b>")
    with scripted(*script, controls=["<|pause|>", "</think>"]) as model:
        assert model.ask("Hi").text == "Hi you<b>"


@pytest.mark.parametrize(
    ("script", "options"),
    [
        (("<think>", "Hm.", "</think>", "\n\n", "Hi"), {}),
        (("<think>", "Hm.", "</think>", "Hi"), {"controls": ["<think>", "</think>"]}),
        (("Hm.", "</think>", "Hi"), {"template": CHATML + "<think>\n\n"}),
        (("<|channel>", "thought\n", "Hm.", "<channel|>", "Hi"), {}),
        (
            (
                *("<|channel|>", "analysis", "<|message|>", "Hm.", "<|start|>", "role"),
                *(b"<|channel|>final<|message|>", "Hi"),
            ),
            {},
        ),
    ],
)
def test_reasoning_is_split_from_the_answer(scripted, script, options):
    with scripted(*script, **options) as model:
        answer = model.ask("?")
    assert answer.reasoning == "Hm."
    assert answer.text == "Hi"


def test_an_answer_goes_on_from_its_text_or_its_reasoning(scripted):
    script = ("<think>", "Hm", " well", "</think>", "\n\n", "One", " two")
    with scripted(*script) as model:
        from_text = model.ask(
            "?", assistant_prefill=Message("assistant", [Reasoning("Hm well"), Text("One")])
        )
        from_thought = model.ask("?", assistant_prefill=Message("assistant", [Reasoning("Hm")]))
        hurried = model.ask(
            "?", assistant_prefill=Message("assistant", [Reasoning("Hm")]), answer_now=True
        )
    assert from_text.reasoning == ""
    assert from_text.text == " two"
    assert from_thought.reasoning == " well"
    assert from_thought.text == "One two"
    assert hurried.reasoning == ""
    assert hurried.text == "One two"


def test_the_cache_is_reused_up_to_the_first_difference(hello_model):
    with talking_to(hello_model) as model:
        first = model.ask("Question")
        second = model.ask("Question", first.text, "More")
        edited = model.ask("Quest")
    assert first.usage.cached_tokens == 0
    assert second.usage.cached_tokens == first.usage.prompt_tokens + first.usage.output_tokens
    assert edited.usage.cached_tokens == 1 + len("user\nQuest")


def test_a_recurrent_model_goes_back_to_the_border_of_a_message(scripted):
    script = [f"<{number}>" for number in range(40)]  # Long enough to be worth a checkpoint.
    with scripted(*script, architecture="mamba") as model:
        first = model.ask("Question")
        second = model.ask("Question", first.text, "More")
        again = model.ask("Question", first.text, "More")
        edited = model.ask("Question", first.text, "Less")
    assert second.usage.cached_tokens > first.usage.prompt_tokens
    assert again.usage.cached_tokens == again.usage.prompt_tokens - len("..\nassistant\n")
    assert edited.text == "".join(script)
    assert edited.usage.cached_tokens == second.usage.cached_tokens


def test_a_long_chat_drops_old_turns_in_large_steps(hello_model):
    chat, cuts, cold = [], [], 0
    with talking_to(hello_model, context=512) as model:
        for turn in range(40):
            chat.append(f"Question number {turn:02}")
            answer = model.ask(*chat, system="Keep me.")
            assert answer.text == "Hello there."
            assert answer.reason == "stop"
            assert answer.usage.prompt_tokens <= 512 - 16
            cuts += [e.omitted_messages for e in answer.events if isinstance(e, Started)]
            cold += answer.usage.cached_tokens < answer.usage.prompt_tokens / 2
            chat.append(answer.text)
        prompt = model.prompt(*chat[:-1], system="Keep me.").text
    assert cuts == sorted(cuts)
    assert 2 < len(set(cuts)) <= 10
    assert cold <= 12
    assert prompt.startswith("<|im_start|>system\nKeep me.<|im_end|>\n<|im_start|>user\nQuestion")
    assert "number 00" not in prompt
    assert "number 38" in prompt


def test_an_answer_may_use_all_the_room_left(ticking_model):
    with talking_to(ticking_model, context=100) as model:
        answer = model.ask("Hi")
    assert answer.reason == "length"
    assert answer.usage.prompt_tokens + answer.usage.output_tokens == 100


def test_a_message_that_cannot_fit_is_refused_with_both_numbers(hello_model):
    with talking_to(hello_model, context=128) as model:
        error = model.ask("x" * 500).finish.error
        assert model.ask("x" * 90).text == "Hello there."
    assert isinstance(error, MessageRefusedError)
    assert "519 tokens" in str(error)
    assert "128" in str(error)


def test_a_file_without_a_template_says_so(scripted):
    with scripted("Hi", template=None, controls=["<|im_sep|>"]) as model:
        answer = model.ask("?")
        assert model.prompt("?").text.startswith("<|im_start|>user<|im_sep|>?<|im_end|>")
    assert answer.text == "Hi"
    assert any("no chat template" in str(e.phrase) for e in answer.events if isinstance(e, Notice))


def stop_when(model, asked, moment):
    cancel = Cancel()

    def watch():
        for event in model.events(asked, cancel):
            if moment(event):
                cancel.set()
            yield event

    return Answer(watch())


def test_stop_while_loading_leaves_no_process(ticking_model):
    before = len(child_processes())
    with talking_to(ticking_model) as model:
        assert stop_when(model, request("Hi"), lambda _event: True).reason == "cancelled"
        assert len(child_processes()) == before
        assert model.ask("Hi", max_tokens=1).text == "tick"


def test_stop_while_reading_keeps_the_cache_sound(ticking_model):
    def second_batch(event):
        return isinstance(event, Progress) and "Reading" in str(event.label) and event.fraction > 0

    with talking_to(ticking_model) as model:
        stopped = stop_when(model, request("x" * 7000), second_batch)
        again = model.ask("x" * 1500, max_tokens=2)
    assert stopped.reason == "cancelled"
    assert stopped.text == ""
    assert again.text == "tick tock"
    assert again.usage.cached_tokens >= 128


def test_stop_while_writing_keeps_what_was_written(ticking_model):
    with talking_to(ticking_model) as model:
        answer = stop_when(model, request("Hi"), lambda e: isinstance(e, Delta) and "." in e.text)
    assert answer.reason == "cancelled"
    assert answer.text.startswith("tick tock.")
    assert sum(len(piece.tokens) for piece in answer.pieces) == answer.usage.output_tokens


def test_a_template_that_never_ends_costs_only_its_own_turn(scripted):
    loop = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    template = CHATML + "{% if messages[0].content == 'spin' %}" + loop + "{% endif %}"
    with scripted("Hi", template=template) as model:
        model.ask("?")
        assert "loops without end" in str(model.ask("spin").finish.error)
        assert model.ask("?").text == "Hi"


def test_a_dead_engine_is_explained_and_replaced(ticking_model):
    others = child_processes()

    def kill(event):
        if isinstance(event, Delta):
            for child in set(child_processes()) - set(others):
                child.kill()

    with talking_to(ticking_model) as model:
        answer = stop_when(model, request("Hi"), kill)
        assert answer.text.startswith("tick")
        assert KILLED in str(answer.finish.error)
        assert model.ask("Hi", max_tokens=1).text == "tick"
