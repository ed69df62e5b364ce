"""How each family of models writes a tool call, from its makers' descriptions."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from inglenook.core.tools import Tool
from tests.support.calling_models import model_with, offering, real_template, with_results, writing
from tests.support.stepping import ARCHITECTURES, Stepper
from tests.support.tiny_models import CHATML

_GLM_ROLES = ("[gMASK]", "<|system|>", "<|user|>", "<|assistant|>", "<|observation|>")


@dataclass(frozen=True)
class Family:
    """Without a `template` of its own, it has the one of its name in llama.cpp's source."""

    call: Callable[[str, dict], str]
    template: str | None = None
    controls: tuple[str, ...] = ()
    is_python: bool = False
    begins_with_name: bool = False
    shows_ids: bool = False


def _json(value):
    """More compact than any template writes it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _named(name, arguments, key="arguments"):
    return f'{{"name": "{name}", "{key}": {_json(arguments)}}}'


def _hermes(name, arguments):
    return f"<tool_call>\n{_named(name, arguments)}\n</tool_call>"


def _xml(name, arguments):
    each = "".join(f"<parameter={k}>\n{v}\n</parameter>\n" for k, v in arguments.items())
    return f"<tool_call>\n<function={name}>\n{each}</function>\n</tool_call>"


def _pairs(gap):
    def call(name, arguments):
        each = (
            f"<arg_key>{k}</arg_key>{gap}<arg_value>{v}</arg_value>" for k, v in arguments.items()
        )
        return f"<tool_call>{gap.join((name, *each, '</tool_call>'))}"

    return call


def _gemma(name, arguments):
    each = (
        f'{k}:<|"|>{v}<|"|>' if isinstance(v, str) else f"{k}:{v}" for k, v in arguments.items()
    )
    return f"<|tool_call>call:{name}{{{','.join(each)}}}<tool_call|>"


def _harmony(name, arguments):
    header = f"<|channel|>commentary to=functions.{name} <|constrain|>json"
    return f"{header}<|message|>{_json(arguments)}"


def _python(name, arguments):
    each = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    return f"{name}\n```python\ntool_call({each})\n```"


def _kimi(name, arguments):
    call = f"functions.{name}:0<|tool_call_argument_begin|>{_json(arguments)}<|tool_call_end|>"
    return f"<|tool_calls_section_begin|><|tool_call_begin|>{call}<|tool_calls_section_end|>"


_MISTRAL = Family(lambda name, arguments: f"[TOOL_CALLS]{name}[ARGS]{_json(arguments)}")
FAMILIES = {
    "Qwen-Qwen2.5-7B-Instruct": Family(_hermes),
    "Qwen-Qwen3-0.6B": Family(_hermes),
    "Qwen3.5-4B": Family(_xml),
    "Qwen3-Coder": Family(_xml),
    "GLM-4.6": Family(_pairs("\n")),
    "GLM-4.7-Flash": Family(_pairs("")),
    "google-gemma-4-31B-it": Family(_gemma),
    "openai-gpt-oss-120b": Family(_harmony, controls=("<|constrain|>",)),
    "Kimi-K2-Instruct": Family(_kimi),
    "meta-llama-Llama-3.2-3B-Instruct": Family(lambda *call: _named(*call, "parameters")),
    "mistralai-Ministral-3-14B-Reasoning-2512": _MISTRAL,
    "Mistral-Small-3.2-24B-Instruct-2506": Family(
        lambda name, arguments: f"[TOOL_CALLS]{name}[CALL_ID]abcdefghi[ARGS]{_json(arguments)}",
        shows_ids=True,
    ),
    "mistralai-Mistral-Nemo-Instruct-2407": Family(
        lambda *call: f'[TOOL_CALLS][{_named(*call)[:-1]}, "id": "abcdefghi"}}]', shows_ids=True
    ),
    "ibm-granite-granite-4.1": Family(_hermes),
    "ibm-granite-granite-3.3-2B-Instruct": Family(lambda *call: f"<|tool_call|>[{_named(*call)}]"),
    "SmolLM2": Family(lambda *call: f"<tool_call>[{_named(*call)}]</tool_call>", CHATML),
    "GLM-4-9B": Family(
        lambda name, arguments: f"{name}\n{_json(arguments)}",
        "",
        (*_GLM_ROLES, "<sop>"),
        begins_with_name=True,
    ),
    "ChatGLM3": Family(_python, "", (*_GLM_ROLES, "sop"), is_python=True, begins_with_name=True),
}


def family_model(path, name, seed=None):
    family = FAMILIES[name]
    template = real_template(name) if family.template is None else family.template
    return model_with(path, template, controls=family.controls, seed=seed, name=name)


def loop_reads(path, shape, name):
    """At each step of a loop: the tokens that were prefilled, and how many of them were old."""
    template, ends = real_template(name), ("<|call|>", "<|tool_response>")
    for end in ends:  # These shapes have only ChatML's tokens.
        template = template.replace(end, "<|im_end|>")
    engine = Stepper(ARCHITECTURES[shape](path), chat_template=template, parallel=1)
    tool = Tool("look", "Looks.", {"properties": {"at": {"type": "string"}}, "required": ["at"]})
    asked, before, reads = (
        offering([tool], thinking="off", temperature=0, max_tokens=40, parallel=False),
        0,
        [],
    )
    for step in range(4):
        answer = writing(engine, asked, FAMILIES[name].call("look", {"at": f"place {step}"}))
        usage = answer.usage
        assert answer.finish.reason == "tool_calls"
        reads.append((usage.prompt_tokens - usage.cached_tokens, before - usage.cached_tokens))
        asked, before = (
            with_results(asked, answer, "x" * 100),
            usage.prompt_tokens + usage.output_tokens,
        )
    return reads[1:]
