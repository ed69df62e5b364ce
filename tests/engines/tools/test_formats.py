"""Each family's calls on llama.cpp, with its real template."""

import json
from dataclasses import replace

import jsonschema
import pytest

from inglenook.core.errors import ConstraintError, ToolsError
from inglenook.core.messages import Message, Reasoning, Text, ToolCall, ToolResult
from inglenook.core.tools import NamedTool, Tool
from inglenook.engines.tools.table import SYNTAXES
from tests.support.calling_models import (
    calls_of,
    joined,
    offering,
    real_template,
    with_results,
    writing,
)
from tests.support.families import FAMILIES, family_model
from tests.support.stepping import Stepper
from tests.support.tiny_models import scripted_model

pytestmark = pytest.mark.slow

ARGUMENTS = {"count": 2.5, "text": '你好 "a"\n<b>', "unit": "km"}
NOTE = Tool(
    "note",
    "Notes it.",
    {
        "properties": {
            "count": {"type": "number", "minimum": 1, "maximum": 10},
            "text": {"type": "string"},
            "unit": {"type": "string", "enum": ["km", "mile"]},
        },
        "required": ["count", "text"],
    },
)
TOOLS = (Tool("no", "Its name begins another's."), NOTE)
STRICT = Tool(
    "strict",
    "Has every kind of limit.",
    {
        "type": "object",
        "properties": {
            "code": {"type": "string", "pattern": "^[A-Z]{2}[0-9]$"},
            "share": {"type": "number", "exclusiveMinimum": -0.5, "maximum": 2.25},
            "level": {"$ref": "#/$defs/level"},
            "word": {"type": "string", "minLength": 2, "maxLength": 4},
            "flags": {"type": "array", "items": {"type": "boolean"}, "minItems": 1, "maxItems": 2},
            "at": {
                "type": "object",
                "properties": {"x": {"type": "integer", "minimum": 3, "maximum": 40}},
                "required": ["x"],
            },
        },
        "required": ["code", "share", "level", "word", "flags", "at"],
        "$defs": {"level": {"type": "string", "enum": ["low", "high"]}},
    },
)


@pytest.fixture(scope="module", params=FAMILIES)
def family(request, tmp_path_factory):
    path = family_model(tmp_path_factory.mktemp("family") / "m.gguf", request.param, seed=1)
    return Stepper(path, context=8192), FAMILIES[request.param]


def asking(tools=TOOLS, **options):
    return offering(tools, **{"thinking": "off", "temperature": 0, "max_tokens": 1} | options)


def test_a_call_streams_and_shows_no_marker(family):
    engine, form = family
    answer = writing(engine, asking(), written := form.call("note", ARGUMENTS))
    assert calls_of(answer) == [("note", ARGUMENTS)]
    assert [type(part) for part in answer.parts] == [ToolCall]
    assert len(answer.tokens) >= len(engine.engine._vocabulary.encode(written, parse_control=True))
    assert answer.delta_count > 5 or form.is_python


def test_a_call_that_is_cut_off_is_no_call(family):
    engine, form = family
    written = form.call("note", ARGUMENTS)
    answer = writing(engine, asking(), written[: written.index("<b>")])
    assert answer.finish.reason == "length"
    assert answer.finished_calls == []
    assert not answer.text


@pytest.mark.parametrize(
    ("name", "wrong"), [("nope", {}), ("note", {"count": 11}), ("note", {"unit": "kg"})]
)
def test_the_grammar_refuses_a_wrong_name_or_value(family, name, wrong):
    engine, form = family
    if name == "nope" and form.begins_with_name:
        pytest.skip("only a tool's name opens a call")
    answer = writing(engine, asking(), form.call(name, ARGUMENTS | wrong))
    assert isinstance(answer.finish.error, ConstraintError)


def test_a_random_model_s_forced_call_fits_its_schema(family):
    engine, _ = family
    options = {"choice": NamedTool("strict"), "temperature": 1, "seed": 2, "max_tokens": 900}
    answer = joined(engine.ask(asking([NOTE, STRICT], **options)).events)
    assert answer.finish.reason == "tool_calls"
    ((call, problem),) = answer.finished_calls
    assert (call.name, problem) == ("strict", "")
    jsonschema.validate(json.loads(call.arguments), STRICT.parameters)


def test_typed_markers_stay_text_in_tools_arguments_and_results(family):
    engine, _ = family
    vocabulary = engine.engine._vocabulary

    def special_tokens(typed):
        tool = Tool("note", typed, {"properties": {"a": {"type": "string", "description": typed}}})
        step = [ToolCall("1", "note", json.dumps({"a": typed})), ToolResult("1", typed)]
        messages = Message("user", "Hi"), Message("assistant", step)
        prompt = engine.engine.prompt(replace(asking([tool]), messages=messages))
        return [
            token for token in prompt.tokens if vocabulary.spelling(token) in vocabulary.special
        ]

    assert special_tokens(" ".join(sorted(vocabulary.special - {"sop"}))) == special_tokens("x")


def test_the_prompt_holds_two_calls_with_text_and_reasoning_and_then_opens_an_answer(family):
    engine, _ = family
    calls = [ToolCall(f"call_{n}", "note", f'{{"text": "argument{n}"}}') for n in (1, 2)]
    results = [ToolResult(call.id, f"result{n}") for n, call in enumerate(calls, 1)]
    step = Message("assistant", [Reasoning("Hm"), Text("Wait"), *calls, *results])
    asked = replace(asking(system="Be brief."), messages=(Message("user", "Hi"), step))
    text = engine.engine.prompt(asked).text
    assert "Be brief." in text
    places = [text.index(word) for word in ("Notes it.", "argument1", "result1", "result2")]
    assert places == sorted(places)
    assert "argument2" in text
    assert "Wait" not in text[places[-1] :]


def test_the_next_step_reads_only_the_result(family):
    engine, form = family
    asked = asking(max_tokens=9)
    for _ in range(2):
        answer = writing(engine, asked, form.call("note", ARGUMENTS))
        assert answer.finish.reason == "tool_calls"
        asked = with_results(asked, answer)
        usage, before = engine.ask(asked).usage, answer.usage
        unwritten = before.output_tokens if form.shows_ids else 0
        assert usage.cached_tokens >= before.prompt_tokens + before.output_tokens - unwritten


def test_calls_may_have_reasoning_between_them(tmp_path):
    engine = Stepper(family_model(tmp_path / "m.gguf", "Qwen-Qwen3-0.6B"))
    call = FAMILIES["Qwen-Qwen3-0.6B"].call
    thought = "<think>\nI could use <tool_call> tags.</think>\n\nWell.\n\n"
    written = f"{thought}{call('no', {})}\n{call('no', {})}\n<think>More</think>\n{call('no', {})}"
    events = writing(engine, asking(thinking="on", max_tokens=5), written)
    kinds = [Reasoning, Text, ToolCall, ToolCall, Reasoning, ToolCall]
    assert [type(part) for part in events.parts] == kinds
    assert (events.reasoning, events.text) == ("I could use <tool_call> tags.More", "Well.")
    assert len({call.id for call, _ in events.finished_calls}) == 3


@pytest.mark.parametrize("name", ["google-gemma-2-2b-it", "microsoft-Phi-3.5-mini-instruct"])
def test_a_template_without_tools_says_so(tmp_path, name):
    engine = Stepper(scripted_model(tmp_path / "m.gguf", template=real_template(name)))
    error = engine.ask(asking()).finish.error
    assert isinstance(error, ToolsError)
    assert "choose a model" in str(error)


@pytest.mark.parametrize("required", [True, 1, "a"])
def test_required_that_is_no_list_demands_no_argument(required):
    def grammar(**more):
        schema = {"type": "object", "properties": {"a": {"type": "integer"}}, **more}
        tool = Tool(name="f", description="", parameters=schema)
        return SYNTAXES["chatglm3"].grammar([tool], parallel=False, may_be_empty=False)

    assert grammar(required=required) == grammar() != grammar(required=["a"])
