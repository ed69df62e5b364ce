"""Each dialect through its official client, and what real clients send beyond the docs."""

import base64
import io
import json
from contextlib import closing
from itertools import islice

import anthropic
import httpx2 as httpx
import ollama
import openai
import pytest
from PIL import Image
from pydantic import TypeAdapter

from inglenook.core.errors import UserError
from inglenook.core.messages import Message
from inglenook.engines.tools.schema_types import with_standard_types
from inglenook.server import answering, stream
from inglenook.server.dialects.responses import store
from inglenook.server.errors import ApiError
from inglenook.server.models import ServedModels
from inglenook.server.origins import is_allowed, read_origin
from tests.support.helpers import PATIENCE_S, wait_until
from tests.support.serving import ScriptedServer, delta, serving_beside

CALLER, THINKER = "a/b:caller", "a/b:thinker"
HI = [{"role": "user", "content": "Hi"}]
ZONE = {"type": "object", "properties": {"zone": {"type": "string"}}, "required": ["zone"]}
FUNCTION = {"name": "get_time", "description": "Tells the time.", "parameters": ZONE}
TOOLS = [{"type": "function", "function": FUNCTION}]
ARGUMENTS = [{"zone": "UTC"}, {"zone": "北京"}]
BODIES = {
    "/v1/chat/completions": {"messages": HI},
    "/v1/responses": {"input": "Hi"},
    "/v1/messages": {"messages": HI, "max_tokens": 9},
    "/api/chat": {"messages": HI},
}
whole_and_streamed = pytest.mark.parametrize("streams", [False, True])


@pytest.fixture(scope="module")
def gpt(served):
    with openai.OpenAI(base_url=f"{served.root}/v1", api_key="none", max_retries=0) as client:
        yield client


@pytest.fixture(scope="module")
def claude(served):
    plain = httpx.Client(timeout=PATIENCE_S)  # Its own sets TCP options that Wine lacks.
    with anthropic.Anthropic(
        base_url=served.root, api_key="none", max_retries=0, http_client=plain
    ) as client:
        yield client


@pytest.fixture(scope="module")
def llama(served):
    with ollama.Client(served.root) as client:
        yield client


def checked(reply):
    """The clients build their types without validating them."""
    type(reply).model_validate(reply.to_dict())
    return reply


def events_of(served, route, **body):
    lines = served.http.post(route, json=body | {"stream": True}).text.splitlines()
    return [json.loads(line[6:]) for line in lines if line.startswith("data: ")]


@whole_and_streamed
def test_a_round_trip_of_chat_completions(gpt, streams):
    def ask(messages):
        asked = {"model": CALLER, "messages": messages, "tools": TOOLS}
        if not streams:
            return checked(gpt.chat.completions.create(**asked)).choices[0]
        with gpt.chat.completions.stream(**asked) as events:
            [checked(event.chunk) for event in events if event.type == "chunk"]
            return events.get_final_completion().choices[0]

    calls = (first := ask(HI)).message.tool_calls
    assert first.finish_reason == "tool_calls"
    assert [json.loads(call.function.arguments) for call in calls] == ARGUMENTS
    results = [{"role": "tool", "tool_call_id": call.id, "content": "12:00"} for call in calls]
    last = ask([*HI, first.message.model_dump(), *results])
    assert last.message.content == "It is noon."
    assert last.finish_reason == "stop"


@whole_and_streamed
def test_a_round_trip_of_responses(gpt, streams):
    def ask(given, **more):
        asked = {"model": CALLER, "input": given, "tools": [{"type": "function", **FUNCTION}]}
        if not streams:
            return checked(gpt.responses.create(**asked, **more))
        with gpt.responses.stream(**asked, **more) as events:
            return events.get_final_response()

    calls = (first := ask("Hi")).output
    assert [json.loads(call.arguments) for call in calls] == ARGUMENTS
    results = [
        {"type": "function_call_output", "call_id": c.call_id, "output": "12"} for c in calls
    ]
    stored = ask(results, previous_response_id=first.id)
    assert stored.output_text == "It is noon."
    references = [{"type": "item_reference", "id": call.id} for call in calls]
    for earlier in ([call.to_dict() for call in calls], references):
        assert ask([*HI, *earlier, *results]).usage.input_tokens == stored.usage.input_tokens
    gpt.responses.delete(gpt.responses.retrieve(first.id).id)
    with pytest.raises(openai.NotFoundError):
        ask(results, previous_response_id=first.id)


@whole_and_streamed
def test_a_round_trip_of_messages(claude, streams):
    tools = [{"name": "get_time", "input_schema": ZONE}]
    fixed = {"model": CALLER, "tools": tools, "system": [{"type": "text", "text": "Be brief."}]}

    def ask(messages):
        if not streams:
            return checked(claude.messages.create(messages=messages, max_tokens=99, **fixed))
        with claude.messages.stream(messages=messages, max_tokens=99, **fixed) as events:
            return events.get_final_message()

    first = ask(HI)
    assert first.stop_reason == "tool_use"
    assert [block.input for block in first.content] == ARGUMENTS
    results = [{"type": "tool_result", "tool_use_id": b.id, "content": "12"} for b in first.content]
    chat = [*HI, {"role": "assistant", "content": first.content}]
    last = ask(chat := [*chat, {"role": "user", "content": results}])
    assert last.content[0].text == "It is noon."
    assert last.stop_reason == "end_turn"
    counted = claude.messages.count_tokens(messages=chat, **fixed).input_tokens
    assert last.usage.input_tokens + last.usage.cache_read_input_tokens == counted


@whole_and_streamed
def test_a_round_trip_of_ollamas_chat(llama, streams):
    def ask(messages):
        reply = llama.chat(CALLER, messages, tools=TOOLS, stream=streams)
        return list(reply) if streams else [reply]

    (message,) = (piece.message for piece in ask(HI) if piece.message.tool_calls)
    assert [call.function.arguments for call in message.tool_calls] == ARGUMENTS
    pieces = ask([*HI, message, *[{"role": "tool", "tool_name": "get_time", "content": "12"}] * 2])
    assert "".join(piece.message.content for piece in pieces) == "It is noon."
    assert pieces[-1].done_reason == "stop"


def test_the_choice_of_tools(gpt):
    def ask(**fields):
        return gpt.chat.completions.create(model=CALLER, messages=HI, **fields).choices[0]

    assert ask(tools=TOOLS, tool_choice="none").message.content == "It is noon."
    assert len(ask(tools=TOOLS, parallel_tool_calls=False).message.tool_calls) == 1
    assert ask(functions=[FUNCTION]).message.function_call.name == "get_time"
    assert ask(tools=TOOLS, max_tokens=1).message.tool_calls is None
    with pytest.raises(openai.BadRequestError):
        ask(tools=TOOLS, tool_choice={"type": "function", "function": {"name": "other"}})


def test_the_events_of_a_message_and_its_stop_reasons(served, claude):
    asked = {"model": THINKER, "messages": HI, "thinking": {"type": "adaptive"}}
    events = events_of(served, "/v1/messages", **asked, max_tokens=9)
    events = [event for event in events if event["type"] != "ping"]
    TypeAdapter(list[anthropic.types.RawMessageStreamEvent]).validate_python(events)
    assert [event.get("delta", {}).get("type", event["type"]) for event in events] == [
        *("message_start", "content_block_start", "thinking_delta", "signature_delta"),
        *("content_block_stop", "content_block_start", "text_delta", "text_delta"),
        *("content_block_stop", "message_delta", "message_stop"),
    ]
    stopped = claude.messages.create(**asked, max_tokens=9, stop_sequences=["no", "dee"])
    assert stopped.content[0].thinking == "Hmm"
    assert stopped.stop_reason == "stop_sequence"
    assert stopped.stop_sequence == "dee"
    assert claude.messages.create(**asked, max_tokens=2).stop_reason == "max_tokens"
    assert THINKER in [checked(model).id for model in claude.models.list()]


def test_the_events_of_a_response(served):
    kind = TypeAdapter(list[openai.types.responses.ResponseStreamEvent])
    tools = [{"type": "function", **FUNCTION}, {"type": "web_search"}]
    kind.validate_python(events_of(served, "/v1/responses", model=CALLER, input="Hi", tools=tools))
    events = kind.validate_python(events_of(served, "/v1/responses", model=THINKER, input="Hi"))
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert events[-1].type == "response.completed"
    assert events[-1].response.output[0].content[0].text == "Hmm"
    assert events[-1].response.output_text == "Yes indeed"
    cut = events_of(served, "/v1/responses", model=THINKER, input="Hi", max_output_tokens=2)
    assert cut[-1]["type"] == "response.incomplete"


def test_the_store_of_responses_is_bounded(monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 2500)
    kept = store.Store()
    for name in "abc":
        kept.put({"id": name}, (Message("user", "x" * 1000),))
    assert kept.get("b").response == {"id": "b"}
    with pytest.raises(ApiError, match="not found"):
        kept.get("a")


def test_ollamas_other_routes_leave_the_model_alone(served, llama):
    assert llama.generate(THINKER).done_reason == "load"
    loaded = set(served.services.scheduler.loaded_models())
    reply = llama.generate(THINKER, "Hi", think=True, keep_alive=0, options={"num_ctx": 64})
    assert reply.thinking == "Hmm"
    assert reply.response == "Yes indeed"
    assert llama.chat(THINKER, [], keep_alive=0).done
    assert set(served.services.scheduler.loaded_models()) == loaded
    assert llama.generate(THINKER, "Hi", options={"num_predict": 1}).done_reason == "length"
    assert json.loads(llama.generate(THINKER, "Hi", format={"enum": [7]}).response) == 7
    assert [model.model for model in llama.list().models] == [CALLER, THINKER]
    assert THINKER in [model.model for model in llama.ps().models]
    assert "tools" in llama.show(CALLER).capabilities
    assert "version" in served.http.get("/api/version").json()
    unasked = served.http.post("/api/chat", json={"model": THINKER, "messages": HI})
    assert unasked.headers["content-type"].startswith("application/x-ndjson")


def test_ollamas_context_carries_a_chat_on(llama):
    first = llama.generate(THINKER, "北京")
    chat = [
        {"role": "user", "content": "北京"},
        {"role": "assistant", "content": first.response},
        *HI,
    ]
    second = llama.generate(THINKER, "Hi", context=first.context)
    assert second.prompt_eval_count == llama.chat(THINKER, chat).prompt_eval_count
    with pytest.raises(ollama.ResponseError, match="isn't from this server"):
        llama.generate(THINKER, "Hi", context=[1, 2, -3])


def test_a_pull_finds_what_is_here_and_downloads_nothing(llama):
    assert [step.status for step in llama.pull(THINKER, stream=True)] == ["success"]
    with pytest.raises(ollama.ResponseError, match="not found"):
        llama.pull("other")


@pytest.mark.parametrize("route", ["/chat/completions", "/v1/v1/messages", "/v1/api/chat"])
def test_an_address_may_have_or_lack_its_version(served, route):
    assert "indeed" in served.http.post(route, json={"model": THINKER, "messages": HI}).text


def test_a_task_may_stand_in_the_system_prompt_alone(gpt):
    task = [{"role": "system", "content": "Hi"}]
    reply = gpt.chat.completions.create(model=THINKER, messages=task)
    assert reply.choices[0].message.content == "Yes indeed"
    assert reply.usage.completion_tokens_details.reasoning_tokens > 0


def test_a_list_of_prompts(gpt):
    reply = gpt.completions.create(model=THINKER, prompt=["a", "bbb"], n=2, max_tokens=1)
    assert [choice.index for choice in reply.choices] == [0, 1, 2, 3]
    assert reply.usage.completion_tokens == 4


def test_what_real_clients_send_is_taken_and_the_rest_is_named_in_the_log(served):
    fields = {"top_k": -1, "repetition_penalty": 1.0, "cache_prompt": True, "keep_alive": "5m"}
    fields |= {"n_predict": 4, "stop": [""], "logit_bias": [[7, False]], "seed": None}
    chat = [*HI, {"role": "assistant", "content": None}, {"role": "user", "content": "\ud83d"}]
    body = json.dumps({"model": "A/B:Thinker:latest", "messages": chat, **fields})
    reply = served.http.post("/v1/chat/completions", content=body).json()
    assert reply["choices"][0]["message"]["content"] == "Yes"
    entry = served.log.entries()[-1]
    assert entry.passed_over == ("cache_prompt", "keep_alive")
    assert entry.output_tokens == 4
    assert entry.question + entry.answer == ""


@pytest.mark.parametrize(
    "fields",
    [
        {"max_tokens": 200_000},
        {"max_tokens": -1},
        {"max_tokens": 50.0},
        {"seed": -1, "mirostat": 0, "top_k": 0.0},
        {"grammar": "", "logit_bias": {}, "stop": None},
        {"xtc_threshold": 1, "xtc_probability": 0},
        {"dry_multiplier": 0, "dry_base": 0, "dry_allowed_length": 0},
        {"dynatemp_range": 0, "dynatemp_exponent": 0},
        {"tools": [], "tool_choice": "auto", "parallel_tool_calls": False},
        {"logprobs": 0},
        {"reasoning": True},
        {"think": "high"},
        {"prediction": {"type": "content", "content": "No"}, "verbosity": "low"},
    ],
    ids=str,
)
def test_other_servers_values_are_taken(served, fields):
    reply = served.http.post(
        "/v1/chat/completions", json={"model": THINKER, "messages": HI} | fields
    )
    assert "Yes indeed" in reply.text


def test_a_schema_beside_json_object_holds(gpt):
    wanted = {"type": "json_object", "schema": {"const": {"a": 7}}}
    reply = gpt.chat.completions.create(model=THINKER, messages=HI, response_format=wanted)
    assert json.loads(reply.choices[0].message.content) == {"a": 7}


def test_only_a_schemas_own_types_are_mended():
    default = {"type": "Tea"}
    given = {"properties": {"type": {"type": "STRING"}, "b": {"type": "Any", "default": default}}}
    mended = {"properties": {"type": {"type": "string"}, "b": {"default": default}}}
    assert with_standard_types(given) == mended


def test_a_python_function_as_ollamas_client_describes_it(llama):
    def get_time(zone: str | int, digits: int | None = None):
        """Tells the time."""

    calls = llama.chat(CALLER, HI, tools=[get_time]).message.tool_calls
    assert [call.function.arguments["zone"] for call in calls] == ["UTC", "北京"]


def test_a_model_is_found_by_the_name_that_the_window_shows(services, hello_model):
    model = services.library.open_file(hello_model)
    assert ServedModels(services).named(model.name) == model
    assert ServedModels(services).named(model.label) == model


def test_each_dialect_has_its_own_errors(served, claude, llama):
    with pytest.raises(anthropic.NotFoundError) as missing:
        claude.messages.create(model="none", messages=HI, max_tokens=1)
    assert missing.value.body["error"]["type"] == "not_found_error"
    long = [{"role": "user", "content": "word " * 9000}]
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
        claude.messages.create(model=THINKER, messages=long, max_tokens=1, stream=True)
    assert claude.messages.count_tokens(model=THINKER, messages=long).input_tokens > 9000
    with pytest.raises(ollama.ResponseError, match="not found"):
        llama.chat("none", HI)
    assert served.http.post("/v1/messages", content="{").json()["type"] == "error"
    assert isinstance(served.http.post("/api/push", json={}).json()["error"], str)


@pytest.mark.parametrize("route", BODIES)
def test_a_wrong_type_anywhere_is_the_clients_fault(served, route):
    for key in (*BODIES[route], "tools", "stream", "model"):
        body = {"model": THINKER, **BODIES[route], key: [[1.5]]}
        assert served.http.post(route, json=body).status_code == 400


def test_origins(served):
    preflight = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-own"}
    allowed = served.http.options("/api/chat", headers=preflight | {"Origin": "app://notes.test"})
    assert allowed.headers["access-control-allow-origin"] == "app://notes.test"
    assert allowed.headers["access-control-allow-headers"] == "x-own"
    error = served.http.post("/v1/messages", headers={"Origin": "app://notes.test"})
    assert error.headers["access-control-allow-origin"] == "app://notes.test"
    for route in BODIES:
        refused = served.http.options(route, headers=preflight | {"Origin": "app://other.test"})
        assert refused.status_code == 403
        assert "access-control-allow-origin" not in refused.headers
        assert served.http.post(route, headers={"Host": "other.test"}).status_code == 403
    wait_until(lambda: any(e.refused_origin == "app://other.test" for e in served.log.entries()))


def test_only_an_apps_own_scheme_takes_any_host():
    allowed = [read_origin("vscode-webview://*"), read_origin("file://")]
    assert is_allowed("vscode-webview://1a2b", allowed)
    assert not is_allowed("https://1a2b", allowed)
    assert not is_allowed("null", allowed)
    with pytest.raises(UserError):
        read_origin("https://*")


@pytest.fixture
def relayed(services):
    """Our server before a mock of another, which shows what the model would be given."""
    with closing(ScriptedServer()) as far:
        model = services.library.find(f"{far.address}#small")
        with (
            serving_beside(services, model) as address,
            httpx.Client(base_url=address[:-3], timeout=PATIENCE_S, trust_env=False) as http,
        ):
            yield far, http, str(model.path)


def test_only_the_given_model_may_go_unnamed(served, relayed):
    far, http, model = relayed
    far.replies = [[delta(content="Yes"), delta("stop")]]
    assert http.post("/v1/chat/completions", json={"messages": HI}).json()["model"] == model
    assert served.http.post("/v1/chat/completions", json={"messages": HI}).status_code == 400


def test_anthropics_documents_and_search_results_reach_the_model(relayed):
    far, http, _ = relayed
    far.replies = [[delta(content="Yes"), delta("stop")]]
    found = [{"type": "text", "text": "Found"}]
    content = [
        {"type": "search_result", "source": "wiki", "title": "Tea", "content": found},
        {"type": "document", "source": {"type": "content", "content": "Written"}},
        {"type": "tool_reference", "tool_name": "get_time"},
    ]
    http.post("/v1/messages", json={"messages": [{"role": "user", "content": content}]})
    assert "[File: Tea (wiki)]\nFound" in (given := far.bodies[0]["messages"][0]["content"])
    assert "Written" in given
    assert "get_time" in given


def with_picture(route, data):
    source = {"type": "base64", "media_type": "image/png", "data": data}
    url = data if ":" in data else f"data:image/png;base64,{data}"
    content = {
        "/v1/chat/completions": [{"type": "image_url", "image_url": {"url": url}}],
        "/v1/responses": [{"type": "input_image", "image_url": url}],
        "/v1/messages": [{"type": "image", "source": source}],
    }
    fields = {"content": content[route]} if route in content else {"images": [data]}
    return {"input" if route == "/v1/responses" else "messages": [{"role": "user", **fields}]}


def test_pictures_come_only_as_data(relayed, tmp_path):
    far, http, model = relayed
    Image.new("RGB", (8, 8), "red").save(file := io.BytesIO(), "PNG")
    (tmp_path / "red.png").write_bytes(file.getvalue())
    for route in BODIES:
        far.replies = [[delta(content="Red"), delta("stop")]]
        body = with_picture(route, base64.b64encode(file.getvalue()).decode())
        assert "Red" in http.post(route, json=body | {"model": model}).text
        assert "data:image/png;base64," in json.dumps(far.bodies[-1])
        for name in (f"{far.address}/red.png", (tmp_path / "red.png").as_uri()):
            refusal = http.post(route, json=with_picture(route, name) | {"model": model})
            assert refusal.status_code == 400
    assert len(far.requests) == len(BODIES)


@pytest.mark.parametrize(
    ("route", "sign"),
    [
        ("/v1/chat/completions", ": keep-alive"),
        ("/v1/responses", "event: response.in_progress"),
        ("/v1/messages", "event: ping"),
        ("/api/chat", '"content":""'),
    ],
)
def test_a_silent_stream_is_kept_alive(relayed, monkeypatch, route, sign):
    monkeypatch.setattr(stream, "TICK_S", 0.01)
    monkeypatch.setattr(answering, "HOLD_STATUS_S", 0)
    far, http, model = relayed
    far.replies = [["stall"]]
    body = BODIES[route] | {"model": model, "stream": True}
    with http.stream("POST", route, json=body) as reply:
        signs = (line for line in reply.iter_lines() if sign in line)
        assert len(list(islice(signs, 3))) == 3
