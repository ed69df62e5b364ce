import base64
import io
import json
import os
import socket
import threading
from contextlib import contextmanager
from dataclasses import replace
from threading import Event as Cancel
from urllib.parse import parse_qsl, urlencode

import httpx2 as httpx
import mcp_types
import pytest
import uvicorn
from PIL import Image as Pillow
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.messages import ToolCall
from inglenook.engines.tools.validation import check_tools, problem_with
from inglenook.tools.servers import mcp_json, other_apps
from inglenook.tools.servers.config import ServerConfig
from inglenook.tools.servers.content import offered_from
from tests.support.calling_models import offering
from tests.support.helpers import files_holding, wait_until
from tests.support.tools import OwnServer, use

ENTRY = '"time": {"command": "uvx", "args": ["a//b", "8"]}'
CLEAN = f'{{"mcpServers": {{{ENTRY}}}}}'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"```json\r\n{CLEAN}\r\n```".encode(),
        f'{{ // Mine\n"servers": {{ /* old */ {ENTRY}, }}, }}'.encode(),
        f"{ENTRY},".encode(),
        f'"MCPServers": {{{ENTRY}, "off": {{"command": "x", "disabled": true}}}}'.encode(),
        b'{"time": {"command": "uvx a//b 8"}}',
        b'{"mcp": {"servers": {"time": {"command": "uvx", "args": ["a//b", 8]}}}}',
    ],
)
def test_an_mcp_json_is_read_as_people_save_it(tmp_path, data):
    (path := tmp_path / "mcp.json").write_bytes(data)
    assert mcp_json.read(path) == [ServerConfig("time", "uvx", ("a//b", "8"))]


@pytest.mark.parametrize(("written", "seconds"), [("NaN", 60), ("Infinity", 3600), ("90000", 90)])
def test_a_timeout_is_kept_within_its_limit(written, seconds):
    assert mcp_json.parse(f'{{"command": "a", "timeout": {written}}}')[0].timeout_s == seconds


def test_a_windows_path_may_have_single_backslashes():
    (config,) = mcp_json.parse(r'{"a": {"command": "node", "args": ["C:\new\tools.js"]}}')
    assert config.args == (r"C:\new\tools.js",)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("{\n\nx}", "line 3"),
        ("[" * 100_000, "valid JSON"),
        ("{}", "no MCP server"),
        ('{"mcpServers": {"a": 1}}', "isn't understood"),
        ('{"mcpServers": {"a": {}}}', "either a command"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "twice"),
    ],
    ids=range(6),
)
def test_a_bad_mcp_json_is_explained(text, told):
    with pytest.raises(UserError, match=told):
        mcp_json.parse(text)


def test_the_servers_of_other_apps_are_found(user_home):
    for folder in (".cursor", ".lmstudio"):
        (user_home / folder).mkdir()
        (user_home / folder / "mcp.json").write_text(CLEAN)
    assert [(f.app, f.servers[0].name) for f in other_apps.found()] == [
        ("Cursor", "time"),
        ("LM Studio", "time"),
    ]


def test_nothing_starts_until_its_command_is_seen_and_again_when_it_changes(services, tmp_path):
    config, store = OwnServer(tmp_path).config, services.tools.servers
    store.put(config)
    with pytest.raises(UserError, match="seen its command"):
        services.tools.start("own", Cancel())
    store.confirm(config)
    assert use(services, "own/echo", text="你好").text == "你好"
    store.put(replace(config, env={"NODE_OPTIONS": "--require x"}), replaces="own")
    assert services.tools.source("own").state == "unseen"
    assert "NODE_OPTIONS=--require x" in services.tools.source("own").command
    assert services.tools.offered(["own"]) == []


def test_secrets_are_only_in_the_keyring_and_go_with_their_server(services, tmp_path, home, vault):
    config = OwnServer(tmp_path, env={"API_KEY": "hunter2-a"}).config
    more = ("--token", "hunter2-b", "postgres://me:hunter2-c@db/x")
    services.tools.servers.put(replace(config, args=config.args + more), seen=True)
    assert use(services, "own/secret").text == "hunter2-a"
    assert sorted(vault.values()) == ["hunter2-a", "hunter2-b", "hunter2-c"]
    assert not files_holding(home, "hunter2")
    services.tools.remove("own")
    assert not vault


def test_a_server_that_dies_or_babbles_costs_at_most_one_call(services, own):
    with pytest.raises(UserError, match="out of cheese"):
        use(services, "own/die")
    assert services.tools.source("own").state == "failed"
    assert use(services, "own/babble", text="fine").text == "fine"
    assert "not JSON at all" in services.tools.log("own")


def test_a_server_that_hangs_is_killed_and_started_again(services, own):
    services.tools.servers.put(replace(own.config, timeout_s=0.2), replaces="own")
    with pytest.raises(UserError, match="no answer"):
        use(services, "own/hang")
    services.tools.start("own", Cancel())
    assert services.tools.source("own").state == "ready"


def test_stop_ends_a_running_call(services, own):
    cancel = Cancel()
    threading.Thread(target=lambda: wait_until(lambda: own.calls) and cancel.set()).start()
    with pytest.raises(CancelledError):
        use(services, "own/hang", cancel=cancel)
    wait_until(lambda: not own.is_running)


def test_a_server_that_cannot_start_costs_only_its_own_tools(services, own):
    services.tools.servers.put(ServerConfig("gone", "no-such-program"), seen=True)
    tools, (problem,) = services.tools.prepare(["gone", "own/echo"], Cancel())
    assert [each.tool.name for each in tools] == ["echo"]
    assert "“no-such-program” wasn't found" in str(problem)


def test_tools_keep_their_names_unless_two_clash(services, own, tmp_path):
    services.tools.servers.put(OwnServer(tmp_path, "b c").config, seen=True)
    tools, _ = services.tools.prepare(["own/echo", "own/long", "b c/echo"], Cancel())
    assert [each.tool.name for each in tools] == ["b_c_echo", "own_echo", "long"]


@pytest.mark.parametrize(
    ("schema", "problem"),
    [
        ({"properties": {"a": {"type": "any"}}}, ""),
        ({"properties": {"a": {"type": ["int", "null"], "enum": None}}}, ""),
        ({"properties": {"a": "str"}}, "not of type 'string'"),
        ({"properties": None, "required": None}, ""),
        ({"properties": []}, ""),
        ({"properties": 1}, ""),
        ({"not": {"type": "tea"}}, "tea"),
    ],
)
def test_a_call_is_judged_although_its_schema_has_mistakes(schema, problem):
    listed = mcp_types.Tool(name="f", input_schema={"type": "object", **schema})
    tool = offered_from(listed, ServerConfig("own", "program"), print).tool
    check_tools(offering([tool]))
    found = problem_with(ToolCall("1", "f", '{"a": 1}'), [tool])
    assert problem in found if problem else not found


def test_a_picture_in_a_result_is_decoded(services, own):
    Pillow.new("RGB", (8, 4), "red").save(file := io.BytesIO(), "PNG")
    (image,) = use(services, "own/picture", text=base64.b64encode(file.getvalue()).decode()).images
    assert Pillow.open(io.BytesIO(image.data)).size == (8, 4)


@contextmanager
def guarded_server():
    """The SDK's own server, behind an authorization server whose user always agrees."""
    from mcp.server.mcpserver import MCPServer

    server, listener = MCPServer("guarded"), socket.create_server(("127.0.0.1", 0))
    server.tool("greet")(lambda: "Hello")
    inner, base = server.streamable_http_app(), f"http://127.0.0.1:{listener.getsockname()[1]}"

    async def reply_to(request):
        path, query = request.url.path, dict(parse_qsl(request.url.query))
        if "protected-resource" in path:
            return JSONResponse({"resource": f"{base}/mcp", "authorization_servers": [base]})
        if "authorization-server" in path:
            ends = {"authorization": "authorize", "token": "token", "registration": "register"}
            fields = {f"{name}_endpoint": f"{base}/{end}" for name, end in ends.items()}
            abilities = {
                "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"],
            }
            return JSONResponse({"issuer": base, **fields, **abilities})
        if path == "/register":
            return JSONResponse(await request.json() | {"client_id": "us"}, 201)
        if path == "/authorize":
            return RedirectResponse(
                f"{query['redirect_uri']}?{urlencode({'code': 'c', 'state': query['state']})}"
            )
        if path == "/token":
            return JSONResponse({"access_token": "open-sesame", "token_type": "Bearer"})
        is_known = request.headers.get("Authorization") == "Bearer open-sesame"
        return inner if is_known else JSONResponse({}, 401, {"WWW-Authenticate": "Bearer"})

    async def app(scope, receive, send):
        handler = await reply_to(Request(scope, receive)) if scope["type"] == "http" else inner
        await handler(scope, receive, send)

    runner = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    thread = threading.Thread(target=runner.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"{base}/mcp"
    finally:
        runner.should_exit = True
        thread.join()


@pytest.mark.slow
def test_http_servers_take_a_header_or_a_sign_in(services, vault, home, monkeypatch):
    opened, tools = [], services.tools

    def browse(url):
        opened.append(os.environ.get("QT_IM_MODULE"))
        httpx.get(url, follow_redirects=True, trust_env=False)

    monkeypatch.setattr("webbrowser.open", browse)
    monkeypatch.setenv("QT_IM_MODULE", "only for our window")
    with guarded_server() as url:
        entry = {"url": url, "headers": {"Authorization": "Bearer open-sesame"}}
        for config in mcp_json.parse(json.dumps({"keyed": entry, "signed": {"url": url}})):
            tools.servers.put(config, seen=True)
        assert use(services, "keyed/greet").text == "Hello"
        assert not opened
        assert use(services, "signed/greet").text == "Hello"
        tools.stop("signed")
        assert use(services, "signed/greet").text == "Hello"
        assert len(opened) == 1
        assert opened != ["only for our window"]
        assert not files_holding(home, "open-sesame")
        tools.remove("signed")
        tools.remove("keyed")
    assert not vault
