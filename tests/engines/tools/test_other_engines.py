"""Calls on the engines that no grammar holds: servers, CTranslate2 and chatglm.cpp."""

from contextlib import closing

import pytest

from inglenook.core.errors import ToolsError
from inglenook.core.events import ToolCallDelta
from inglenook.core.tools import NamedTool, Tool
from tests.support.calling_models import HERMES, calls_of, joined, offering, with_results
from tests.support.ggml_models import scripted_ggml
from tests.support.helpers import talking_to
from tests.support.serving import ScriptedServer, delta
from tests.support.systems import needs_chatglm

ZONE = {"properties": {"zone": {"enum": ["UTC", "CET"]}}, "required": ["zone"]}
TOOLS = (Tool("get_time", "The time.", ZONE), Tool("ping"))
UTC, CET = (("get_time", {"zone": zone}) for zone in ("UTC", "CET"))


def fragment(arguments=None, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.fixture(scope="module")
def server():
    with closing(ScriptedServer()) as server, talking_to(f"{server.address}#small") as talker:

        def ask(reply, asked=None):
            server.replies = [reply]
            return list(talker.events(asked or offering(TOOLS)))

        server.ask = ask
        yield server


INTERLEAVED = [
    fragment("", "get_time", index=0, id="a"),
    fragment('{"zone"', "get_time", index=1, id="b"),
    fragment(': "UTC"}', index=1),
    fragment('{"zone": "CET"}', index=0),
]


@pytest.mark.parametrize(
    "fragments",
    [
        INTERLEAVED,
        [fragment(f'{{"zone": "{z}"}}', "get_time", index=0, id=z) for z in ("UTC", "CET")],
        [fragment({"zone": zone}, "get_time") for zone in ("UTC", "CET")],
        [fragment(f'{{"zone": "{z}"}}', "get_time", index=z, id="same") for z in ("UTC", "CET")],
        [
            *(fragment(None, piece, index=0, id="a") for piece in ("get_", "time")),
            *(fragment(text, "get_time", index=0, id="a") for text in ('{"zone":', '"UTC"}')),
            fragment('{"zone": "CET"}', "get_time", index=1),
        ],
    ],
)
@pytest.mark.parametrize("reason", ["tool_calls", "stop"])
def test_a_server_s_fragments_are_joined(server, fragments, reason):
    answer = joined(server.ask([*fragments, delta(reason), "done"]))
    assert (calls_of(answer), answer.finish.reason) == ([UTC, CET], "tool_calls")
    assert len({call.id for call, _ in answer.finished_calls}) == 2


def test_a_server_s_call_streams_after_its_text(server):
    events = server.ask([delta(content="Wait"), *INTERLEAVED, delta("tool_calls"), "done"])
    assert sum(isinstance(event, ToolCallDelta) for event in events) == 3
    assert joined(events).parts[0].text == "Wait"


def test_a_call_without_arguments_gets_an_empty_object(server):
    answer = joined(server.ask([fragment("", "ping", index=0), delta("tool_calls"), "done"]))
    assert calls_of(answer) == [("ping", {})]


def test_a_server_s_call_is_validated(server):
    reply = [fragment('{"zone": "Mars"}', "get_time", index=0), delta("tool_calls"), "done"]
    ((_, problem),) = joined(server.ask(reply)).finished_calls
    assert "Mars" in problem


def test_a_server_s_cut_call_is_no_call(server):
    answer = joined(server.ask([*INTERLEAVED[:2], delta("length"), "done"]))
    assert (answer.finished_calls, answer.finish.reason) == ([], "length")


def test_a_server_gets_the_tools_and_then_the_results(server):
    asked = offering(TOOLS, choice=NamedTool("ping"), parallel=False)
    reply = [delta(reasoning_content="Hm"), fragment("{}", "ping", id="a"), delta("tool_calls")]
    server.ask([*reply, "done"], with_results(asked, joined(server.ask([*reply, "done"], asked))))
    body = server.bodies[-1]
    assert body["tools"] == [tool.openai_fields() for tool in TOOLS]
    assert body["tool_choice"] == {"type": "function", "function": {"name": "ping"}}
    assert body["parallel_tool_calls"] is False
    assert body["messages"][-2]["reasoning_content"] == "Hm"
    assert body["messages"][-1] == {"role": "tool", "tool_call_id": "a", "content": "Noon"}


@pytest.mark.slow
def test_ctranslate_s_calls_are_parsed_and_validated(tmp_path):
    pytest.importorskip("ctranslate2")
    from tests.support.ctranslate_models import scripted_ctranslate

    script = [
        "Wait\n<tool_",
        'call>\n{"name": "get_time", "arguments": {"zone": "U',
        'TC"}}\n</tool_call>\n<tool_call>\n{"name": "get_time", "arguments": {"zone": 1}}\n',
        '</tool_call>\n<tool_call>\n{"name": "nope"}\n</tool_call>',
    ]
    with talking_to(scripted_ctranslate(tmp_path / "m", script), chat_template=HERMES) as talker:
        answer = joined(talker.events(offering(TOOLS, temperature=0)))
        cut = joined(talker.events(offering(TOOLS, temperature=0, max_tokens=2)))
        silent = joined(talker.events(offering(TOOLS, temperature=0, choice="none")))
    assert (answer.text, calls_of(answer), answer.finish.reason) == ("Wait", [UTC], "tool_calls")
    assert [bool(problem) for _, problem in answer.finished_calls] == [False, True, True]
    assert (cut.finished_calls, cut.finish.reason) == ([], "length")
    assert (silent.text, len(silent.parts), silent.finish.reason) == ("Wait", 1, "stop")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("generation", "arguments"),
    [(4, '{"zone":"UTC"}'), (3, "```python\ntool_call(zone='UTC')\n```")],
)
@needs_chatglm
def test_chatglm_calls_in_its_own_format(tmp_path, generation, arguments):
    path = scripted_ggml(tmp_path / "m.bin", ["get_time", "\n" + arguments], generation=generation)
    with talking_to(path) as talker:
        answer = joined(talker.events(asked := offering(TOOLS, temperature=0)))
        later = joined(talker.events(with_results(asked, answer)))
    assert (answer.text, calls_of(answer), answer.finish.reason) == ("", [UTC], "tool_calls")
    assert later.usage.prompt_tokens > answer.usage.prompt_tokens


@pytest.mark.slow
@needs_chatglm
def test_an_older_chatglm_says_that_it_has_no_tools(tmp_path):
    with talking_to(scripted_ggml(tmp_path / "m.bin", ["Hi"], generation=2)) as talker:
        assert isinstance(joined(talker.events(offering(TOOLS))).finish.error, ToolsError)
