"""An Ollama model is its weights and the layers beside them."""

import hashlib
import json
import re
from datetime import date
from threading import Event as Cancel

import pytest

from inglenook.core.messages import Message, Reasoning, Text
from inglenook.processes.child import drain
from inglenook.prompts.go_template import to_jinja
from inglenook.prompts.template import ChatTemplate
from tests.support.driver import Driver
from tests.support.helpers import inglenook, json_lines, listed
from tests.support.tiny_models import scripted_model

BY_TURN = "{{ if .System }}S:{{ .System }} {{ end }}Q:{{ .Prompt }} A:{{ .Response }}|"
CHAT = [
    Message("system", "Be kind"),
    Message("user", "One"),
    Message("assistant", [Reasoning("Hm"), Text("Two")]),
    Message("user", "Three"),
]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """Without a template, as most of Ollama's older files are."""
    path = tmp_path_factory.mktemp("ollama") / "m.gguf"
    return scripted_model(path, ("Hi", " you", "<|im_start|>", "!"), template=None).read_bytes()


@pytest.fixture
def create(user_home, weights):
    store = user_home / ".ollama/models"

    def blob(content):
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        digest = hashlib.sha256(content).hexdigest()
        (store / "blobs").mkdir(parents=True, exist_ok=True)
        if not (path := store / f"blobs/sha256-{digest}").exists():  # It may be mapped by now.
            path.write_bytes(content)
        return {"digest": f"sha256:{digest}"}

    def create(name, config=None, **contents):
        layers = [
            {"mediaType": f"application/vnd.ollama.image.{kind}", **blob(content)}
            for kind, content in {"model": weights, **contents}.items()
        ]
        (manifest := store / f"manifests/registry/library/{name}/latest").parent.mkdir(parents=True)
        manifest.write_text(json.dumps({"config": blob(config or {}), "layers": layers}))
        return f"ollama:{name}:latest"

    return create


def shown(model, *flags):
    done = inglenook("run", model, "Tea?", "--show-prompt", *flags)
    notices = re.sub(r"(?m)^Loading the model.*\n", "", done.stderr)  # A slow load shows progress.
    return json.loads(done.stdout)["text"], notices


def test_its_template_system_prompt_and_examples_make_the_prompt(create):
    examples = [{"role": "user", "content": "Ahoy"}, {"role": "assistant", "content": "Arr"}]
    model = create("pirate", template=BY_TURN, system="Be a pirate", messages=examples)
    assert shown(model) == ("S:Be a pirate Q:Ahoy A:Arr|Q:Tea? A:", "")
    assert shown(model, "--system", "Be brief")[0].startswith("S:Be brief Q:")


def test_its_parameters_are_defaults(create):
    parameters = {"stop": ["<|im_start|>"], "num_ctx": 256, "num_gpu": 99, "num_predict": -1}
    model = create("tea", template=BY_TURN, params=parameters)
    assert inglenook("run", model, "Tea?").stdout == "Hi you\n"
    assert inglenook("run", model, "Tea?", "--stop", "never").stdout == "Hi you!\n"
    assert json.loads(inglenook("fit", model, "--json").stdout)["context"] == 256


@pytest.mark.parametrize(
    ("flag", "shape"),
    [("--regex", "7"), ("--grammar", 'root ::= "7"'), ("--json-schema", '{"const": 7}')],
)
def test_its_stop_strings_do_not_forbid_a_shape(create, tmp_path, flag, shape):
    model = create("tea", template=BY_TURN, params={"stop": ["<|im_start|>", "Q:"]})
    (file := tmp_path / "shape").write_text(shape)
    done = inglenook("run", model, "Tea?", flag, shape if flag == "--regex" else file)
    assert done.stdout.strip() == "7"


def test_its_context_shows_in_the_window(create, qtbot, qapp):
    create("tea", params={"num_ctx": 256})
    app = Driver(qtbot, qapp, None)
    try:
        app.wait(lambda: app.state.installed_models.known)
        app.state.models.use(*app.state.installed_models.all)
        app.settle()
        assert app.ui.settings.reveal("context").control.text() == "256"
    finally:
        app.quit()


def test_models_that_share_their_weights_are_told_apart(create):
    models = [create(name, template=BY_TURN, system=name) for name in ("cook", "poet")]
    assert [model["id"] for model in listed()] == models
    assert shown(models[1])[0] == "S:poet Q:Tea? A:"


def test_models_that_share_their_weights_stay_loaded_together(create, services):
    for name in ("cook", "poet"):
        model = services.library.find(create(name, template=BY_TURN, system=name))
        drain(services.scheduler.load(services.spec_for(model), Cancel()))
    assert len(services.scheduler.loaded_models()) == 2


@pytest.mark.parametrize(
    "layers",
    [
        {"template": '{{ template "turn" . }}'},
        {"template": "{{ shout .Prompt }}"},
        {"template": "{{ .Prompt }}", "config": {"renderer": "tea2"}},
    ],
)
def test_a_template_that_cannot_be_followed_is_said(create, layers):
    text, said = shown(create("odd", **layers))
    assert "Ollama's template for this model can't be followed" in said
    assert "user\nTea?" in text


def test_a_bare_template_gives_way_to_the_files_own(create, hello_model):
    model = create("bare", model=hello_model.read_bytes(), template="{{ .Prompt }}")
    assert shown(model) == ("<|im_start|>user\nTea?<|im_end|>\n<|im_start|>assistant\n", "")


@pytest.mark.parametrize("name", ["llama3", "my.jinja"])
def test_a_name_in_a_templates_place_is_refused(hello_model, name):
    done = inglenook("run", hello_model, "Tea?", "--chat-template", name, status=2)
    assert "a Jinja template's own text" in done.stderr


def test_layers_that_are_left_out_are_said(create):
    model = create("worn", template=BY_TURN, messages="[{", params={"top_p": 7})
    events = json_lines(inglenook("run", model, "Tea?", "--json").stdout)
    notices = " ".join(event["text"] for event in events if event["type"] == "notice")
    assert "“messages” layer" in notices
    assert "Top-p can't be 7" in notices


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (BY_TURN, "S:Be kind Q:One A:Two|Q:Three A:"),
        ("[{{ .System }}]{{ .Prompt }}>", "[Be kind]One>Two[]Three>"),
        ("{{ range .Messages }} \n{{- .Role -}}\n ,{{ end }}", "system,user,assistant,user,"),
        (
            "{{ range $i, $m := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}"
            '{{ if eq .Role "system" "tool" }}s{{ else if $last }}{{ $m.Content }}'
            "{{ else }}{{ $i }}{{ end }}{{ end }}",
            "s12Three",
        ),
        (
            '{{ $at := -1 }}{{ range $i, $_ := .Messages }}{{ if ne .Role "user" }}{{ continue }}'
            "{{ end }}{{ $at = $i }}{{ end }}{{ (index .Messages $at).Content }}",
            "Three",
        ),
        (
            "{{ range .Messages }}{{ with .Thinking }}({{ . }}){{ else }}{{ .Content }}{{ end }}"
            "{{ range .ToolCalls }}{{ toTypeScriptType . }}{{ else }};{{ end }}{{ end }}",
            "Be kind;One;(Hm);Three;",
        ),
        (
            '{{/* }} */}}{{ len .Messages | printf "%d%v" 1 }}{{ print "}}\\n" `\\n{%` }}{# #}',
            "14}}\n\\n{%{# #}",
        ),
        (
            "{{ if and .Messages (not .Tools) }}{{ or .Suffix .System | json }}{{ end }}",
            '"Be kind"',
        ),
        ("{{ if .Messages }}{{ currentDate }}{{ end }}", date.today().isoformat()),
    ],
)
def test_gos_syntax_keeps_its_meaning(source, text):
    assert ChatTemplate(to_jinja(source), {}).render(CHAT) == text


def test_the_thinking_switch_reaches_it():
    source = "{{ .Prompt }}{{ if and .IsThinkSet (not .Think) }} /no_think{{ end }}"
    template = ChatTemplate(to_jinja(source), {})
    assert template.thinks_by_default() is True
    assert template.render(CHAT[-1:], thinking=False) == "Three /no_think"


@pytest.mark.parametrize(
    "source", ["{{ if .A }}", "{{ end }}", "{{ $x }}", "{{ (.A }}", "{{ .A", "{{ }}"]
)
def test_a_broken_template_is_refused_with_the_place(source):
    with pytest.raises(ValueError, match=r"\{\{"):
        to_jinja(source)
