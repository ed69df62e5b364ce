"""Each load setting reaches llama.cpp, and the estimate matches what it then allocates."""

from dataclasses import replace
from threading import Event as Cancel
from types import SimpleNamespace

import numpy as np
import pytest

from inglenook.core.errors import UserError
from inglenook.core.settings.table import resolve_model
from inglenook.engines.hardware.probes import measure_footprint
from inglenook.engines.llama.kv.budget import checkpoint_bytes
from inglenook.processes.child import ask_child, drain
from tests.support.helpers import talking_to
from tests.support.offloading import really_load, running_worker
from tests.support.shaped_models import (
    TINY,
    Shape,
    add_on,
    latent_model,
    per_layer_model,
    random_model,
    sliding_model,
    weightless_model,
)
from tests.support.stepping import Stepper
from tests.support.tiny_models import scripted_model

KINDS_OF_CACHE = {
    "grouped": random_model,
    "sliding": sliding_model,
    "latent": latent_model,
    "recurrent": lambda path: scripted_model(path, architecture="mamba"),
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("random") / "random.gguf")


@pytest.fixture(scope="module")
def plain(model):
    return really_load(model).logits


@pytest.mark.parametrize("kind", KINDS_OF_CACHE)
def test_every_kind_of_cache_is_estimated_as_it_is_allocated(tmp_path, kind):
    path = KINDS_OF_CACHE[kind](tmp_path / "m.gguf")
    footprint = measure_footprint(None, path, resolve_model(), on_gpu=False)
    loaded = really_load(path, context=3000, parallel=1)
    cache = sum(layer.cache_bytes(3000, 1) for layer in footprint.layers)
    assert 0 < cache == pytest.approx(loaded.buffers("CPU", "(?:KV|RS)"), rel=0.02)


def test_each_slot_of_a_hybrid_model_is_estimated_to_cost_a_state(tmp_path):
    shape = Shape("lfm2", 16, 4096, 32, head_size=128, kv_heads_by_layer=(0,) * 15 + (2,))
    path = weightless_model(tmp_path / "m.gguf", shape, {"lfm2.shortconv.l_cache": 8})
    one, five = (really_load(path, decode=False, parallel=slots) for slots in (1, 5))
    more = five.buffers("CPU", "RS") - one.buffers("CPU", "RS")
    assert more > 5e6
    estimated = measure_footprint(None, path, resolve_model(), on_gpu=False).layers
    assert 4 * sum(layer.state for layer in estimated) == pytest.approx(more, rel=0.02)
    assert five.plan.slots == 5


def test_a_windows_cache_levels_off_and_grows_with_the_slots(tmp_path):
    shape = Shape("gemma3", layers=7, context=65_536)
    path = random_model(tmp_path / "m.gguf", shape, 1, {"gemma3.attention.sliding_window": 1024})
    layers = (footprint := measure_footprint(None, path, resolve_model(), on_gpu=False)).layers
    assert layers[0].cache_bytes(60_000, 1) == layers[0].cache_bytes(4096, 1)
    for context, slots in ((512, 4), (50_000, 4)):
        loaded = really_load(path, decode=False, context=context, parallel=slots)
        cache = sum(layer.cache_bytes(context, slots) for layer in layers)
        assert cache == pytest.approx(loaded.buffers("CPU", "KV"), rel=0.02)
    assert loaded.plan.checkpoint_bytes == checkpoint_bytes(footprint.slot_bytes, 4)
    assert footprint.slot_bytes == pytest.approx(6 * 1024 * 256, rel=0.02)


def test_per_layer_embeddings_stay_on_the_disk(tmp_path):
    path = per_layer_model(tmp_path / "m.gguf")
    lazy, whole = really_load(path), really_load(path, mmap=False)
    assert any("per_layer_token_embd" in line and "lazy read" in line for line in lazy.log)
    assert np.allclose(lazy.logits, whole.logits, atol=1e-4)
    footprint = measure_footprint(None, path, resolve_model(), on_gpu=False)
    assert footprint.lazy_bytes == TINY.vocabulary * TINY.layers * 32 * 4


@pytest.mark.slow
def test_a_device_is_raced_against_the_processor():
    with running_worker() as worker:
        assert ask_child(_slowed_worker_loses, worker.address, cancel=Cancel()) is True


def _slowed_worker_loses(_call, address):
    """The clock counts each synchronised batch as a second, or as two on the worker."""
    from inglenook.engines.llama.load import speed_trial
    from inglenook.engines.llama.native import backends, rpc

    backends.start_gpus()
    rpc.connect([address])
    now = [0]

    class Timed(speed_trial.Context):
        def __init__(self, model, *rest):
            self.seconds = 1 + model.on_gpu
            super().__init__(model, *rest)

        def synchronize(self):
            self.logits()
            now[0] += self.seconds

    speed_trial.Context, speed_trial.time = Timed, SimpleNamespace(perf_counter=lambda: now[0])
    speed_trial._ROUNDS = 2
    return speed_trial.is_slower(backends.list_devices()[1])


def test_the_settings_reach_llama_cpp(model):
    loaded = really_load(
        model,
        batch=96,
        micro_batch=48,
        cache_type_k="q8_0",
        cache_type_v="bf16",
        flash_attention="off",
        mmap=False,
        mlock=True,
        check_tensors=True,
        rope_freq_base=5000,
        rope_scale=4,
        override_kv=["llama.context_length=int:777"],
    )
    log = " ".join(" ".join(loaded.log).split())
    wanted = ("n_batch = 96", "n_ubatch = 48", "K (q8_0)", "V (bf16)", "flash_attn = disabled")
    wanted += ("load_mode = mlock", "freq_base = 5000.0", "freq_scale = 0.25", "n_ctx_train = 777")
    assert [text for text in wanted if text not in log] == []
    assert loaded.plan.context == 777


def test_yarn_changes_the_result_and_threads_do_not(model, plain):
    yarn = {"rope_scaling": "yarn", "rope_scale": 4, "yarn_orig_ctx": 64}
    usual, changed = (really_load(model, **yarn, yarn_beta_fast=b).logits for b in (None, 2))
    assert not np.allclose(usual, plain, atol=1e-3)
    assert not np.allclose(usual, changed, atol=1e-3)
    assert np.allclose(really_load(model, threads=1, prefill_threads=2).logits, plain, atol=1e-4)


def embedded(path, **settings):
    (result,) = drain(Stepper(path, **settings).engine.embed(["Tea"], ""))
    return np.array(result.vector)


def test_add_ons_act_with_their_strength(model, plain, tmp_path):
    random = np.random.default_rng(2)
    pair = {"a": random.normal(0, 0.1, (4, 128)), "b": random.normal(0, 0.1, (128, 4))}
    lora = add_on(
        tmp_path / "风格 lora.gguf",
        "llama",
        {f"blk.0.attn_output.weight.lora_{half}": data for half, data in pair.items()},
        general__type="adapter",
        adapter__type="lora",
        adapter__lora__alpha=4.0,
    )
    vector = add_on(
        tmp_path / "mood.gguf", "controlvector", {"direction.2": random.normal(size=128)}
    )
    for key, path in (("lora", lora), ("control_vector", vector)):
        none, some, whole = (
            np.abs(really_load(model, **{key: [f"{path}{strength}"]}).logits - plain).max()
            for strength in (":0", ":0.3", "")
        )
        assert none < 1e-4 < some < whole
    usual, adapted = (embedded(model, lora=files) for files in ([], [str(lora)]))
    assert np.abs(usual - adapted).max() > 1e-4
    narrow = add_on(tmp_path / "narrow.gguf", "controlvector", {"direction.2": np.ones(64)})
    for settings, cause in (
        ({"lora": [str(vector)]}, "not a LoRA"),
        ({"control_vector": [str(lora)]}, "not a control vector"),
        ({"control_vector": [str(narrow)]}, "doesn't suit this model"),
        ({"lora": [str(tmp_path / "gone.gguf")]}, "not found"),
    ):
        with pytest.raises(UserError, match=cause):
            really_load(model, **settings)


def test_a_cache_type_that_the_model_cannot_take_is_explained(tmp_path):
    path = random_model(tmp_path / "m.gguf", replace(TINY, head_size=16))
    with pytest.raises(UserError, match="Reset the cache types"):
        really_load(path, cache_type_k="q8_0")


@pytest.mark.parametrize("override", ["llama.context_length=str:5", "llama.block_count=int:9"])
def test_a_wrong_override_gets_the_blame(model, override):
    with pytest.raises(UserError, match="overrides don't suit"):
        really_load(model, override_kv=[override])


def test_a_small_batch_and_a_template_of_the_users(hello_model):
    template = "{% for m in messages %}<{{ m.content }}>{% endfor %}"
    with talking_to(hello_model, batch=8, numa="distribute", chat_template=template) as talker:
        assert talker.prompt("Hi").text == "<Hi>"
        assert talker.ask("Hi " * 50, seed=1).text == "Hello there."
