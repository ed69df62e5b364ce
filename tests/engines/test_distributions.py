"""The other engines draw tokens with the odds that their settings ask for."""

import json
import math

import pytest

from tests.support.ctranslate_models import scripted_ctranslate
from tests.support.ggml_models import scripted_ggml
from tests.support.helpers import inglenook, json_lines, talking_to
from tests.support.systems import needs_chatglm

# Uneven, so that few draws tell right from wrong: chatglm.cpp crawls on a busy processor.
ODDS = {"a": 0.9, "b": 0.055, "c": 0.045}
DRAWS = 100


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("odds") / "ct2"
    return scripted_ctranslate(path, tuple(ODDS), odds=tuple(ODDS.values()))


@pytest.fixture(
    scope="module",
    params=[pytest.param("chatglm.cpp", marks=[pytest.mark.slow, needs_chatglm]), "ctranslate2"],
)
def talker(request, folder):
    path = folder
    if request.param == "chatglm.cpp":
        path = scripted_ggml(folder.with_name("m.bin"), tuple(ODDS), odds=tuple(ODDS.values()))
    with talking_to(path, threads=1) as talker:
        yield talker


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({"top_p": 0.95}, [0.9, 0.055, 0]),
        ({"top_k": 2, "temperature": 5}, [0.9**0.2, 0.055**0.2, 0]),
        ({"temperature": 1e-50, "max_tokens": 30}, [1, 0, 0]),
        ({"top_p": 1e-50, "temperature": 5, "max_tokens": 10}, [1, 0, 0]),
    ],
)
def test_each_token_comes_as_often_as_it_should(talker, settings, weights):
    settings = {"temperature": 1, "top_k": 0, "top_p": 1, "max_tokens": DRAWS, **settings}
    text, draws = talker.ask("?", **settings).text, settings["max_tokens"]
    assert len(text) == draws
    for token, weight in zip(ODDS, weights, strict=True):
        share = weight / sum(weights)
        # Neither engine takes a seed. Five deviations fail by chance about once in 50,000.
        assert abs(text.count(token) - draws * share) <= 5 * math.sqrt(draws * share * (1 - share))


def test_a_repetition_penalty_leaves_the_probabilities_alone(folder):
    with talking_to(folder, threads=1) as talker:
        answer = talker.ask("?", temperature=0, repeat_penalty=8, max_tokens=8, logprobs=3)
        drawn = talker.ask("?", temperature=5, repeat_penalty=8, max_tokens=30, logprobs=3)
    assert len(answer.text) == 8
    logprobs = [entry for piece in answer.pieces + drawn.pieces for entry in piece.logprobs]
    assert len(logprobs) == 38
    for entry in logprobs:
        assert {c.text: math.exp(c.logprob) for c in entry.top} == pytest.approx(ODDS, abs=0.005)


def test_a_line_of_a_batch_is_penalised_as_it_is_alone(tmp_path):
    model = scripted_ctranslate(tmp_path / "ct2", ("x", "y"), odds=(0.55, 0.45))
    (file := tmp_path / "in.jsonl").write_text(
        "\n".join(json.dumps({"prompt": prompt}) for prompt in ("?", "?" * 30 + "x"))
    )
    flags = ("--temperature", 0, "--repeat-penalty", 8, "--max-tokens", 2, "--threads", 1)
    results = json_lines(inglenook("batch", model, file, *flags).stdout)
    assert [result["output"] for result in results] == ["xy", "xy"]
