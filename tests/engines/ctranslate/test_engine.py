"""CTranslate2 on real SmolLM2 weights, beside llama.cpp on the same ones."""

import json
import math
import shutil
from pathlib import Path
from threading import Event as Cancel
from types import SimpleNamespace

import pytest

from inglenook.core.events import Finish
from inglenook.core.jobs import Job
from inglenook.core.settings.table import resolve_model
from inglenook.engines.ctranslate.engine import CtranslateEngine
from inglenook.engines.ctranslate.vocabulary import FolderVocabulary
from tests.support.ctranslate_models import real_ctranslate, scripted_ctranslate
from tests.support.helpers import inglenook, json_lines, listed, request, talking_to
from tests.support.real_models import SMALL_REPO, SOURCE_FILES, cached_files

QUESTION = "What is the capital of France?"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("ct2"), cached_files(SMALL_REPO, SOURCE_FILES)
    inglenook("convert", source, "-o", folder / "m.gguf")
    return real_ctranslate(folder / "SmolLM2", source), folder / "m.gguf"


def test_prompts_answers_and_logprobs_agree_with_llama_cpp(models):
    results = []
    for path in models:
        with talking_to(path) as talker:
            prompt = talker.prompt("Say <|im_end|> 你好", system="Be brief.").tokens
            # The logprobs are the model's own, whatever the sampler does with them.
            answer = talker.ask(QUESTION, temperature=3, top_k=1, logprobs=3, max_tokens=7)
            results.append((prompt, answer.text, [c for p in answer.pieces for c in p.logprobs]))
    (prompt, text, logprobs), reference = results
    assert (prompt, text, "Paris" in text) == (*reference[:2], True)
    for ours, theirs in zip(logprobs, reference[2], strict=True):
        assert ours.token == theirs.token
        assert ours.data == theirs.data
        assert ours.top[0].token == ours.token
        assert [c.logprob for c in ours.top] == pytest.approx(
            [c.logprob for c in theirs.top], abs=0.1
        )
        assert 0.3 < sum(math.exp(c.logprob) for c in ours.top) <= 1.0001


def test_scores_agree_with_llama_cpp_and_with_the_logprobs(models):
    said = inglenook(
        "run", models[0], QUESTION, "--json", "--logprobs", 0, "--temperature", 0, "--max-tokens", 6
    )
    *pieces, _ = json_lines(said.stdout)
    texts = "".join(piece["text"] for piece in pieces), "Bananas are blue."
    ours, theirs = (
        json.loads(inglenook("score", m, "--prompt", QUESTION, *texts, "--json").stdout)
        for m in models
    )
    assert [s["tokens"] for s in ours] == [s["tokens"] for s in theirs]
    assert [s["logprob"] for s in ours] == pytest.approx([s["logprob"] for s in theirs], abs=0.15)
    assert ours[0]["logprob"] == pytest.approx(
        sum(t["logprob"] for p in pieces for t in p["tokens"]), abs=0.01
    )
    assert ours[1]["logprob"] < ours[0]["logprob"] - 10


def test_a_batch_over_replicas_gives_each_line_its_own_answer(models, tmp_path):
    places = ("France", "the large country of Italy", "Japan", "Spain")
    lines = [
        json.dumps({"prompt": f"What is the capital of {place}?", "n": place}) for place in places
    ]
    chat = {"messages": [{"role": "user", "content": QUESTION}], "max_tokens": 2}
    lines += ["", "{broken", json.dumps({"prompt": "Hi", "seed": 1}), json.dumps(chat)]
    (file := tmp_path / "in.jsonl").write_text("\r\n".join(lines), "utf-8-sig", newline="")
    flags = (file, "--temperature", 0, "--max-tokens", 12)
    ours = json_lines(inglenook("batch", models[0], *flags, "--replicas", 2).stdout)
    inglenook("batch", models[1], *flags, "-o", tmp_path / "out.jsonl")
    assert ours[:5] == json_lines((tmp_path / "out.jsonl").read_text("utf-8"))[:5]
    assert [line["n"] for line in ours[:4]] == list(places)
    assert "Tokyo" in ours[2]["output"]
    assert [(line["line"], line["output"]) for line in ours[4:6]] == [(6, ""), (7, "")]
    assert ours[6] == chat | {"output": "The capital", "finish_reason": "length"}


def test_a_batch_drops_nothing_in_silence(hello_model, tmp_path):
    turns = [{"role": role, "content": "x" * 100} for role in ("user", "assistant") * 2]
    lines = [{"prompt": "Hi"}, {"messages": [*turns, turns[0]]}]
    (file := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    done = inglenook("batch", hello_model, file, "--context", 256)
    assert "Line 2: This message is too long" in done.stderr
    assert "too long" in json_lines(done.stdout)[1]["error"]


def test_the_tokens_of_one_character_have_their_own_bytes(models):
    vocabulary = FolderVocabulary(models[0])
    tokens = vocabulary.encode("a 鑫")
    assert len(tokens) > 2
    assert b"".join(map(vocabulary.bytes_of, tokens)) == "a 鑫".encode()


def test_sampling_is_not_greedy_and_the_compute_type_counts(models):
    with talking_to(models[0], compute_type="int8") as talker:
        texts = {
            talker.ask("Say a word.", temperature=2, top_k=0, max_tokens=8).text for _ in range(3)
        }
        assert len(texts) > 1
        assert "Paris" in talker.ask(QUESTION, temperature=0, max_tokens=12).text
    for flags, cause in (
        (("--tensor-parallel",), "are for GPUs"),
        (("--compute-type", "float16"), "float16"),
        (("--min-p", 0.1, "--gpu-layers", 1), "can't honour --min-p, --gpu-layers"),
    ):
        assert cause in inglenook("run", models[0], "Hi", *flags, status=1).stderr


def test_a_folder_is_pulled_listed_and_deleted(hub, tmp_path, services):
    folder = scripted_ctranslate(tmp_path / "mine/Tea-ct2")
    files = hub.repos["a/Tea-ct2"] = {path.name: path.read_bytes() for path in folder.iterdir()}
    hub.repos["a/whisper"] = files | {"model.bin": b"\6\0\0\0\x0c\0WhisperSpec\0" + bytes(200_000)}
    assert "WhisperSpec: an encoder" in inglenook("pull", "a/whisper", status=1).stderr
    assert hub.downloads == []
    path = Path(inglenook("pull", "a/Tea-ct2").stdout.strip())
    services.library.watch_folder(folder.parent)
    assert [(m["name"], m["engine"], m["path"]) for m in listed()] == [
        ("Tea ct2", "ctranslate2", str(path)),
        ("Tea ct2", "ctranslate2", str(folder)),
    ]
    for name in ("a/Tea-ct2", folder / "model.bin"):
        assert inglenook("run", name, "Hi").stdout == "Hello there.\n"
    services.library.delete(services.library.find("a/Tea-ct2"))
    assert not path.parent.exists()
    shutil.move(folder / "tokenizer.json", tmp_path)
    assert "has no tokenizer.json" in inglenook("run", folder, "Hi", status=1).stderr
    (folder / "model.bin").write_bytes(files["model.bin"][:-9000])
    assert "truncated" in inglenook("run", folder, "Hi", status=1).stderr


def test_lines_of_any_length_are_one_call_and_each_fills_its_own_room(tmp_path):
    folder = scripted_ctranslate(tmp_path / "m", ("tick", " tock"), endless=True)
    plan, calls = SimpleNamespace(context=96), []
    engine = CtranslateEngine(folder, resolve_model(), plan, lambda _event: None)
    generator = engine._generator

    def generate_batch(prompts, **options):
        calls.append(len(prompts))
        return generator.generate_batch(prompts, **options)

    engine._generator = SimpleNamespace(
        generate_batch=generate_batch, device="cpu", num_generators=1
    )
    job = Job.of(*(request("x" * size, sampling=False) for size in range(1, 19)))
    usages = [e.event.usage for e in engine.run_job(job, Cancel()) if isinstance(e.event, Finish)]
    assert calls == [18]
    assert {usage.prompt_tokens + usage.output_tokens for usage in usages} == {96}
