"""`convert` and `quantize`, from outside."""

import subprocess
from pathlib import Path

import gguf
import numpy as np
import pytest

from inglenook.engines.files.gguf_header import check_model
from tests.support.helpers import INGLENOOK, PATIENCE_S, inglenook, json_lines, wait_until
from tests.support.offloading import really_load
from tests.support.safetensors_folders import (
    ARCHITECTURES,
    VOCABULARY,
    write_folder,
    write_tokenizer,
)
from tests.support.shaped_models import Shape, random_model
from tests.support.systems import OWN_CONSOLE, send


def made(*arguments):
    return Path(inglenook(*arguments).stdout.splitlines()[-1])


def types_in(path):
    return {t.tensor_type.name for t in gguf.GGUFReader(path).tensors if len(t.shape) > 1}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_family_converts_from_sharded_bf16_and_runs(tmp_path, architecture):
    folder = write_folder(tmp_path / "模型", architecture)
    path = made("convert", folder, "-o", tmp_path / "out.gguf", "--quant", "q8_0")
    assert check_model(path).architecture == ARCHITECTURES[architecture]
    assert types_in(path) == {"Q8_0"}
    finish = json_lines(
        inglenook("run", path, "Hi", "--max-tokens", 2, "--seed", 1, "--json").stdout
    )[-1]
    assert finish["reason"] == "length"
    assert finish["output_tokens"] == 2
    assert sorted(path.name for path in tmp_path.glob("*out*")) == ["out.gguf"]


def test_files_as_windows_saves_them_give_the_same_model(tmp_path):
    folder = write_folder(tmp_path / "m")
    (folder / "chat_template.jinja").write_text("{{ messages[0].content }}\nAnswer:")
    clean = made("convert", folder, "-o", tmp_path / "a.gguf")
    for file in (*folder.glob("*.json"), *folder.glob("*.jinja")):
        file.write_text(file.read_text(), "utf-8-sig", newline="\r\n")
    assert made("convert", folder, "-o", tmp_path / "b.gguf").read_bytes() == clean.read_bytes()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"architectures": ["Gemma3ForCausalLM"]}, "Gemma3ForCausalLM"),
        ({"architectures": ["ChatGLMModel"]}, "“-hf” twin"),
        ({"quantization_config": {"quant_method": "awq"}}, "awq"),
        ({"rope_scaling": {"rope_type": "longrope"}}, "longrope RoPE"),
        ({"leave_out": "model.layers.1.mlp.up_proj.weight"}, "blk.1.ffn_up.weight"),
        ({"hidden_act": "gelu"}, "hidden_act: gelu"),
        ({"leave_out": "lm_head.weight"}, "lm_head is missing"),
        ({"rms_norm_eps": "small"}, "incomplete or damaged"),
    ],
)
def test_what_cannot_be_converted_is_named_and_leaves_nothing(tmp_path, changes, cause):
    folder = write_folder(tmp_path / "m", **changes)
    assert cause in inglenook("convert", folder, "-o", tmp_path / "out.gguf", status=1).stderr
    assert list(tmp_path.glob("*out*")) == []


def test_pickles_and_code_are_never_opened(tmp_path):
    folder = write_folder(tmp_path / "m", auto_map={"AutoModel": "trap.Model"})
    (folder / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    made("convert", folder, "-o", tmp_path / "a.gguf")
    for shard in folder.glob("*.safetensors"):
        shard.replace(folder / "pytorch_model.bin")
    assert "pickles" in inglenook("convert", folder, "-o", tmp_path / "b.gguf", status=1).stderr
    assert not (tmp_path / "ran").exists()


def test_the_advanced_ways_to_quantise(tmp_path):
    random_model(tmp_path / "m.gguf", Shape(width=256, heads=8), split_max_tensors=20)
    second, out = tmp_path / "m-00002-of-00002.gguf", tmp_path / "q.gguf"
    assert types_in(made("quantize", second, "-o", out, "--quant", "Q4_K_M")) == {"Q4_K", "Q6_K"}
    again = ("quantize", out, "-o", tmp_path / "again.gguf", "--quant", "Q4_0")
    assert "--requantize" in inglenook(*again, status=1).stderr
    assert types_in(made(*again, "--requantize", "--pure")) == {"Q4_0"}
    split = made("quantize", second, "-o", tmp_path / "s.gguf", "--quant", "Q8_0", "--keep-split")
    assert split.name == "s-00001-of-00002.gguf"
    assert (
        np.abs(
            really_load(split).logits
            - really_load(second.with_name("m-00001-of-00002.gguf")).logits
        ).max()
        < 0.5
    )
    assert (
        "input itself" in inglenook("quantize", out, "-o", out, "--quant", "Q2_K", status=1).stderr
    )
    over_the_parts = ("-o", tmp_path / "m.gguf", "--quant", "Q4_0", "--keep-split")
    assert "input itself" in inglenook("quantize", second, *over_the_parts, status=1).stderr
    assert "Choose one of" in inglenook(*again[:-1], "Q9", status=1).stderr


def test_a_stopped_conversion_keeps_the_old_output_and_leaves_nothing(real_sources, tmp_path):
    (folder := tmp_path / "m").mkdir()
    for name, data in real_sources.items():
        (folder / name).write_bytes(data)
    (out := tmp_path / "out.gguf").write_text("old")
    command = [*INGLENOOK, "convert", folder, "-o", out, "--quant", "Q4_K_M"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, **OWN_CONSOLE) as process:
        wait_until(lambda: list(tmp_path.glob(".out*/*")))
        send(process, "SIGINT")
        assert b"Stopped" in process.communicate(timeout=PATIENCE_S)[1]
    assert [path.name for path in tmp_path.glob("*out*")] == ["out.gguf"]
    assert out.read_text() == "old"


YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 128}
LLAMA_3 = YARN | {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}


@pytest.mark.reference
@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize(
    ("architecture", "changes"),
    [
        *((architecture, {}) for architecture in ARCHITECTURES),
        ("LlamaForCausalLM", {"rope_parameters": LLAMA_3 | {"rope_theta": 5e5}}),
        ("Qwen2ForCausalLM", {"rope_parameters": YARN | {"rope_theta": 1e6}}),
        ("Qwen3ForCausalLM", {"head_dim": 64, "tie_word_embeddings": True}),
        ("MistralForCausalLM", {"head_dim": 64}),
        ("GlmForCausalLM", {"partial_rotary_factor": 1.0, "attention_bias": False}),
    ],
)
def test_the_logits_are_those_of_transformers(tmp_path, architecture, changes):
    import torch
    import transformers

    kind, folder = getattr(transformers, architecture), tmp_path / "m"
    sizes = {"hidden_size": 128, "intermediate_size": 256, "head_dim": 32, "vocab_size": VOCABULARY}
    counts = {"num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}
    tokens = {"pad_token_id": 257, "eos_token_id": 259, "max_position_embeddings": 512}
    torch.manual_seed(1)
    model = kind(kind.config_class(**sizes | counts | tokens | changes))
    for name, weights in model.named_parameters():  # Norms and biases would start as 1 and 0.
        torch.nn.init.normal_(weights, float("norm" in name), 0.12)
    model.to(torch.bfloat16).save_pretrained(folder, max_shard_size="200kB")
    write_tokenizer(folder, glm=architecture.startswith("Glm"))
    original = kind.from_pretrained(folder, dtype=torch.float32)
    expected = original(torch.tensor([[*range(40, 60), 61]])).logits[0, -1].detach().numpy()
    ours = really_load(made("convert", folder, "-o", tmp_path / "m.gguf")).logits
    print(f"{architecture}: largest difference {np.abs(ours - expected).max():.4f}")
    assert np.ptp(expected) > 5
    assert np.abs(ours - expected).max() < 0.03
