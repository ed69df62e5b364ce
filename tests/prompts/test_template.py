import tracemalloc
from datetime import date

import pytest

from inglenook.core.errors import UserError
from inglenook.core.messages import Message, Reasoning, Text, ToolCall, ToolResult
from inglenook.engines.hardware.cores import linux_cores
from inglenook.prompts.default_templates import usual_template
from inglenook.prompts.template import ChatTemplate

CHAT = [Message("system", "S"), Message("user", "<你> & 'me'")]
PLAIN = "{% for m in messages %}[{{ m.role }}:{{ m.content }}]{% endfor %}"


def render(source, messages=CHAT, thinking=None):
    template = ChatTemplate(source, {"bos_token": "<s>", "eos_token": "</s>"})
    return template.render(template.arrange(messages), thinking)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("  {% if add_generation_prompt %}\n{{ bos_token }}\n  {% endif %}\n", "<s>\n"),
        ("{{ {'b': '<你>', 'a': 1} | tojson }}", '{"b": "<你>", "a": 1}'),
        ("{{ [1] | tojson(indent=1) }}", "[\n 1\n]"),
        ("{% for n in [1, 2] %}{{ n }}{% break %}{% endfor %}", "1"),
        ("{% generation %}kept{% endgeneration %}", "kept"),
        ("{{ strftime_now('%Y') }}", str(date.today().year)),
        ("{{ tools is none }}{{ missing }}", "True"),
        (PLAIN, "[system:S][user:<你> & 'me']"),
    ],
)
def test_renders_with_the_conventions_of_transformers(source, text):
    assert render(source) == text


@pytest.mark.parametrize(
    "source",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}"
        + PLAIN,
        PLAIN.replace("in messages", "in messages if m.role != 'system'"),
    ],
)
def test_a_rejected_or_ignored_system_prompt_is_folded_in(source):
    assert render(source) == "[user:S\n\n<你> & 'me']"


def test_neighbours_with_one_role_are_joined():
    assert render(PLAIN, [Message("user", "a"), Message("user", "b")]) == "[user:a\n\nb]"


def test_a_chat_that_begins_with_an_answer_still_alternates():
    chat = [CHAT[0], Message("assistant", "a"), Message("user", "b")]
    assert render(PLAIN, chat) == "[system:S][user:…][assistant:a][user:b]"


def test_message_text_is_not_a_template():
    assert render(PLAIN, [Message("user", "{{ 7 * 7 }}")]) == "[user:{{ 7 * 7 }}]"


@pytest.mark.parametrize(
    "source",
    [
        "{{ ''.__class__ }}",
        "{{ messages.pop() }}",
        "{% if %}",
        "{% include 'x' %}",
        "{{ 9 ** (9 ** 12) }}",
        "{{ 'ab' * 10 ** 11 }}",
        "{{ range(9999) | map('center', 900000) | list }}",
        "{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}",
        "{% macro m(n) %}{{ n and [m(n - 1), m(n - 1)] and '' }}{% endmacro %}{{ m(60) }}",
    ],
)
def test_a_template_that_breaks_out_or_is_broken_is_refused(source):
    with pytest.raises(UserError, match="chat template failed"):
        render(source)


def test_a_namespace_s_list_can_grow_and_shrink_without_changing_what_held_it():
    source = (
        "{% set n = namespace(ids=[1]) %}{% set earlier = [n.ids] %}{% set _ = n.ids.append(2) %}"
        "{{ n.ids.pop(0) }} {{ n.ids }} {{ earlier }}"
    )
    assert render(source) == "1 [2] [[1]]"


BIG = "{% set big = 'a' * 900000 %}"
NESTED = "{% set a = ['a'] * 999 %}{% set b = [a] * 99 %}"


@pytest.mark.parametrize(
    "source",
    [
        "{{ 'a' * 99000000 }}",
        "{{ 'a' * 900000 }}",
        "{{ ([0] * 99000000) | length }}",
        "{{ 'a' | center(3000000000) }}",
        "{{ 'a'.ljust(3000000000) }}",
        "{{ 'a'.encode().zfill(3000000000) }}",
        "{{ '%3000000000s' % 'a' }}",
        "{{ '%*s' | format(3000000000, 'a') }}",
        "{{ '{:>3000000000}'.format('a') }}",
        "{{ '{:{}}'.format('a', '3000000000') }}",
        "{{ [[1]] | tojson(indent=3000000000) }}",
        "{{ [1] | batch(3000000000, 0) | list }}",
        "{{ 1 | round(-3000000000) }}",
        BIG + "{{ big.replace('a', big) }}",
        BIG + "{{ big | replace(new=big, old='') }}",
        BIG + "{{ big.join(big) }}",
        BIG + "{{ range(999) | map('string') | join(big) }}",
        BIG + "{{ range(999) | join(attribute='real', d=big) }}",
        BIG + "{{ big.translate({97: big}) }}",
        BIG + "{{ big.strip('b' * 900000 + 'a') }}",
        BIG + "{{ ('\\n' * 9999) | indent(big, blank=true) }}",
        BIG + "{{ ('{0}' * 9999).format(big) }}",
        BIG + "{{ dict.fromkeys(range(9999), big) }}",
        BIG + "{% set all %}{% for n in range(9999) %}{{ big }}{% endfor %}{% endset %}",
        BIG + "{{ " + " ~ ".join(["big"] * 999) + " }}",
        NESTED + "{% set c = [b] * 999 %}{{ c }}",
        NESTED + "{% set n = namespace(x=b) %}{% for _ in range(40) %}{% set n.x = (n.x, n.x) %}"
        "{% endfor %}{{ n.x }}",
        BIG + "{% set n = namespace(x=[]) %}{% for _ in range(99) %}{{ n.x.append(big) or '' }}"
        "{% endfor %}",
        "{{ ([[0]] * 20000) | sum(start=[]) }}",
        "{{ ('f' * 900000) | int(base=16) }}",
    ],
    ids=lambda source: source[-50:],
)
def test_a_huge_value_is_refused_before_it_is_built(source):
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="absurd size"):
            render(source)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 100_000_000


@pytest.mark.parametrize("unit", ["{{a+a}}", "A very long text. "])
def test_a_template_too_long_to_compile_is_refused(unit):
    with pytest.raises(UserError, match="far longer"):
        render(unit * 40_000)


def test_the_bounds_grow_with_the_chat():
    text = "A long line.\r\n" * 400_000
    source = "{{ ('<%s>' % messages[0].content.replace('\\r', '').strip('\\n')) | trim ~ '.' }}"
    assert len(render(source, [Message("user", text)])) == len(text) - 400_000 + 2


IN_PARTS = "{% for part in m.content if part.type == 'text' %}{{ part.text }}{% endfor %}"
TURNS = [CHAT[0], Message("user", "a"), Message("assistant", "b"), Message("user", "c")]


@pytest.mark.parametrize(
    "source",
    [
        PLAIN.replace("{{ m.content }}", IN_PARTS),
        PLAIN.replace("m.content", "m.content[0]['text']"),
        *(
            PLAIN.replace(
                "{{ m.content }}",
                f"{{% if m.role == '{role}' %}}{IN_PARTS}"
                "{% else %}{{ m.content }}{% endif %}",
            )
            for role in ("system", "user", "assistant")
        ),
        "{% if tools is defined and tools|length %}TOOLS{% endif %}" + PLAIN,
        "{% for tool in tools %}TOOL{% endfor %}" + PLAIN,
        "{% if tools + documents %}TOOLS{% endif %}" + PLAIN,
        PLAIN.replace(":", ":{{ m.reasoning_content + '' if m.role == 'assistant' }}"),
    ],
)
def test_a_template_gets_the_shapes_that_it_needs(source):
    assert render(source, TURNS) == "[system:S][user:a][assistant:b][user:c]"


def test_a_template_with_a_fixed_date_gets_todays():
    source = "{{ date_string if date_string is defined else '26 Jul 2024' }}"
    assert render(source) == date.today().strftime("%d %b %Y")


@pytest.mark.parametrize(
    "source",
    ["{{ messages[0].content }}", "{% for m in messages %}{{ m.role }}{{ m.body }}{% endfor %}"],
)
@pytest.mark.parametrize("question", ["New", "Again", "user"])
def test_no_prompt_is_made_without_the_question(source, question):
    chat = [Message("user", "Again"), Message("assistant", "No"), Message("user", question)]
    with pytest.raises(UserError, match="leaves your message out"):
        ChatTemplate(source, {}).prompt(chat)


@pytest.mark.parametrize(
    ("content", "question", "text"),
    [
        ("m.content.replace(' /no_think', '')", "Why? /no_think", "Why?"),
        ("m.content | tojson", 'A "b"', '"A \\"b\\""'),
        ("m.content.split('</think>')[-1]", "What is </think> for?", "What is </think> for?"),
    ],
)
def test_a_template_may_edit_the_question_but_not_cut_it(content, question, text):
    template = ChatTemplate(PLAIN.replace("m.content", content), {})
    assert template.prompt([Message("user", question)]) == f"[user:{text}]"


def test_a_template_that_is_not_for_chat_says_what_it_needs():
    with pytest.raises(UserError, match=r"'voice' is undefined.*doesn't take a plain chat"):
        render("{{ voice.name }}")


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ([], "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\na<|im_end|>\n<|im_start|>assis"),
        (["<|start_header_id|>", "<|eot_id|>"], "<|start_header_id|>system<|end_header_id|>\n\nS<"),
        (["<start_of_turn>"], "<start_of_turn>user\nS\n\na<end_of_turn>\n<start_of_turn>model\nb"),
        (["<|user|>", "<|end|>"], "<|system|>\nS<|end|>\n<|user|>\na<|end|>\n<|assistant|>\nb"),
        (["[INST]"], "[INST]S\n\na[/INST]b</s>[INST]c[/INST]"),
        (["[INST]", "<|im_start|>"], "<|im_start|>system\n"),
    ],
)
def test_a_file_without_a_template_gets_the_format_of_its_tokens(tokens, text):
    assert render(usual_template(tokens)[1], TURNS).startswith(text)


def test_earlier_reasoning_goes_back_only_if_the_template_asks():
    chat = [
        Message("user", "q"),
        Message("assistant", [Reasoning("secret"), Text("a")]),
        Message("user", "r"),
    ]
    assert "secret" not in render(PLAIN, chat)
    assert "secret" in render(PLAIN + "{{ messages[1].reasoning_content }}", chat)


@pytest.mark.parametrize(
    ("ending", "default"),
    [
        ("", None),
        ("{% if enable_thinking is false %}<think></think>{% endif %}", True),
        ("{% if thinking %}<think>{% endif %}", False),
    ],
)
def test_the_thinking_switch_and_its_default(ending, default):
    assert ChatTemplate(PLAIN + ending, {}).thinks_by_default() is default


def test_threads_are_physical_cores_within_affinity_and_quota(tmp_path):
    for cpu in range(8):
        topology = tmp_path / f"devices/system/cpu/cpu{cpu}/topology"
        topology.mkdir(parents=True)
        (topology / "thread_siblings_list").write_text(f"{cpu % 4},{cpu % 4 + 4}")
    quota = tmp_path / "fs/cgroup/cpu.max"
    quota.parent.mkdir(parents=True)
    quota.write_text("max 100000")
    assert linux_cores(set(range(8)), tmp_path) == 4
    assert linux_cores({0, 4, 1}, tmp_path) == 2
    quota.write_text("250000 100000")
    assert linux_cores(set(range(8)), tmp_path) == 3


@pytest.mark.parametrize(
    ("before", "messages", "role"),
    [
        ("", "messages", "system"),
        ("{{ raise_exception('No') if messages[-1].role == 'system' }}", "messages", "user"),
        ("", "messages if m.role != 'system' or m == messages[0]", "user"),
        ("", "messages | sort(attribute='role') | reverse", "user"),
    ],
)
def test_late_instructions_become_the_users_unless_they_show_in_their_place(before, messages, role):
    source = before + PLAIN.replace("in messages", f"in {messages}")
    chat = [Message("user", "a"), Message("assistant", "b"), Message("system", "Late")]
    assert f"[{role}:Late]" in render(source, [Message("system", "S"), *chat])


def test_words_after_a_result_get_a_stand_in_answer_only_if_the_template_insists():
    source = PLAIN.replace("{{ m.content }}", "{{ m.content }}{{ m.tool_calls or '' }}")
    picky = "{{ raise_exception('No') if messages[-2:][0].role == 'tool' != messages[-1].role }}"
    steps = Message("assistant", [ToolCall("c", "f", "{}"), ToolResult("c", "Done")])
    chat = [Message("user", "a"), steps, Message("user", "b")]
    assert render(source, chat).endswith("[tool:Done][user:b]")
    assert render(picky + source, chat).endswith("[tool:Done][assistant:…][user:b]")
