"""`pull`, from outside, against a loopback hub."""

import hashlib
import json
import socket
import subprocess
from pathlib import Path, PureWindowsPath

import gguf
import numpy as np
import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inglenook.core.errors import HubUnreachableError
from inglenook.library.download.transfer import BACK_OFF_S, fetch
from inglenook.library.hub.client import Hub
from inglenook.library.hub.references import local_names
from tests.support.helpers import INGLENOOK, PATIENCE_S, inglenook, listed, wait_until
from tests.support.real_models import SMALL_REPO
from tests.support.safetensors_folders import write_folder
from tests.support.shaped_models import random_model
from tests.support.systems import OWN_CONSOLE, send, sets_limits

REPO = "someone/Tiny-GGUF"


@pytest.fixture
def data(hub, hello_model):
    data = hello_model.read_bytes()
    names = ("tiny-Q8_0.gguf", "tiny-Q4_K_M.gguf", "mmproj-F16.gguf")
    hub.repos[REPO] = {"README.md": b"Hi", **dict.fromkeys(names, data)}
    return data


def pulled(*arguments):
    return Path(inglenook("pull", *arguments).stdout.splitlines()[-1])


def test_pull_list_run_and_never_download_twice(hub, data, home):
    path = pulled(REPO)
    assert path.read_bytes() == data
    assert path.is_relative_to(home)
    assert listed() == [
        {
            "id": f"{REPO}:Q4_K_M",
            "name": "tiny",
            "path": str(path),
            "source": "huggingface",
            "engine": "llama.cpp",
            "size_bytes": len(data),
        }
    ]
    assert inglenook("run", f"{REPO}:Q4_K_M", "Hi").stdout == "Hello there.\n"
    assert pulled(f"https://huggingface.co/{REPO}") == path
    assert len(hub.downloads) == 1
    hub.repos[REPO]["tiny-Q8_0.gguf"] += bytes(32)
    assert pulled(REPO, "--quant", "q8_0").name == "tiny-Q8_0.gguf"
    assert "Q4_K_M, Q8_0" in inglenook("pull", f"{REPO}:Q2_K", status=1).stderr


@pytest.mark.parametrize(
    "faults",
    [
        ["drop", "drop"],
        ["drop", "ignore range"],
        ["drop", "ignore range and drop", "ignore range"],
        ["drop without a length"],
        ["drop", 503, 429],
        # As after sleep: the connection is dead, and nobody says so.
        pytest.param(["stall"], marks=pytest.mark.slow),
    ],
)
def test_a_dropped_connection_is_resumed(hub, data, faults, monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "5")
    hub.faults = faults
    assert pulled(REPO).read_bytes() == data
    assert min(offset for _, offset in hub.downloads[1:]) == len(data) // 2


def test_the_waits_grow_and_come_to_an_end(hub, data, tmp_path, monkeypatch):
    monkeypatch.setenv("INGLENOOK_MIRROR", hub.url)
    hub.faults, waits = ["drop", *[503] * 20], []
    file = (ours := Hub(mirror=True)).repository(REPO).files["tiny-Q8_0.gguf"]
    with pytest.raises(HubUnreachableError):
        fetch(ours, file, tmp_path / "m.gguf", wait=waits.append)
    assert waits == list(BACK_OFF_S)


def test_the_hubs_rate_limit_is_waited_out(hub, data, tmp_path, monkeypatch):
    monkeypatch.setenv("INGLENOOK_MIRROR", hub.url)
    hub.faults, waits = ["rate limit"], []
    file = (ours := Hub(mirror=True)).repository(REPO).files["tiny-Q8_0.gguf"]
    fetch(ours, file, tmp_path / "m.gguf", wait=waits.append)
    assert waits == [201]


def test_a_split_model_is_one_download(hub, tmp_path):
    random_model(tmp_path / "m-Q8_0.gguf", split_max_tensors=20)
    hub.repos[REPO] = {f"Q8_0/{path.name}": path.read_bytes() for path in tmp_path.glob("*.gguf")}
    hub.faults = ["", "corrupt"]
    inglenook("pull", REPO, status=1)
    assert listed() == []
    assert pulled(REPO).name == "m-Q8_0-00001-of-00002.gguf"
    assert [model["id"] for model in listed()] == [f"{REPO}:Q8_0"]
    assert len(hub.downloads) == 3


def test_a_file_that_another_app_has_is_not_downloaded(hub, data):
    (folder := platformdirs.user_cache_path() / "llama.cpp").mkdir(parents=True)
    (folder / "a-lookalike.gguf").write_bytes(data[:-1] + b"\1")
    (folder / "renamed.gguf").write_bytes(data)
    assert pulled(REPO) == folder / "renamed.gguf"
    assert hub.downloads == []


def test_safetensors_in_the_hubs_cache_are_not_downloaded(hub, tmp_path, user_home):
    files = hub.repos["a/b"] = {
        p.name: p.read_bytes() for p in write_folder(tmp_path / "m").iterdir()
    }
    (blobs := user_home / ".cache/huggingface/hub/models--a--b/blobs").mkdir(parents=True)
    first, second = (files[name] for name in sorted(files) if name.endswith(".safetensors"))
    (blobs / hashlib.sha256(first).hexdigest()).write_bytes(first)
    (blobs / hashlib.sha256(second).hexdigest()).write_bytes(first)  # A damaged one.
    assert pulled("a/b").name == "b-Q8_0.gguf"
    assert [name for name, _ in hub.downloads if "-of-" in name] == [
        "model-00002-of-00002.safetensors"
    ]


def test_pulling_again_replaces_a_truncated_model(data):
    pulled(REPO).write_bytes(data[:-10])
    assert pulled(REPO).read_bytes() == data


def test_a_corrupt_download_is_never_listed(hub, data):
    hub.faults = ["corrupt"]
    assert "checksum" in inglenook("pull", REPO, status=1).stderr
    assert listed() == []
    assert pulled(REPO).read_bytes() == data


@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_a_stalled_download_can_be_stopped_and_carried_on(hub, data, home, stop):
    hub.faults = ["stall"]
    with subprocess.Popen(
        [*INGLENOOK, "pull", REPO], stderr=subprocess.PIPE, **OWN_CONSOLE
    ) as pull:
        wait_until(
            lambda: any(part.stat().st_size for part in home.glob("models/.partial/*/*.part"))
        )
        assert "being downloaded already" in inglenook("pull", REPO, status=1).stderr
        send(pull, stop)
        assert b"Traceback" not in pull.communicate(timeout=PATIENCE_S)[1]
    assert listed() == []
    assert pulled(REPO).read_bytes() == data
    assert hub.downloads[-1][1] > 0


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        ((403, ""), "refused access"),
        ((401, "GatedRepo"), "gated"),
        ((401, "RepoNotFound"), "not found"),
        ((503, ""), "busy or down"),
    ],
)
def test_a_refusal_is_explained(hub, refusal, cause):
    hub.refusals[REPO] = refusal
    assert cause in inglenook("pull", REPO, status=1).stderr


def test_no_network(hub, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "Check your network" in inglenook("pull", REPO, status=1).stderr


def test_a_model_too_large_for_the_disk_is_refused_before_the_download(hub, data):
    hub.claimed_size = 10**16
    assert "disk is too full" in inglenook("pull", REPO, status=1).stderr
    assert hub.downloads == []


@sets_limits
def test_a_write_that_fails_midway_is_explained_and_resumed(hub, data):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(data) // 2,) * 2)

    assert "is full" in inglenook("pull", REPO, status=1, preexec_fn=limit).stderr
    assert listed() == []
    assert pulled(REPO).read_bytes() == data


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("deep/down/tiny.gguf", "tiny.gguf"),
        ("..\\..\\C:tiny.gguf", "_.._C_tiny.gguf"),
        ("/tmp/tiny.gguf", "tiny.gguf"),
        ("nul.gguf", "_nul.gguf"),
    ],
)
def test_a_servers_file_name_stays_inside_the_models_folder(hub, data, home, theirs, ours):
    hub.repos[REPO] = {theirs: data}
    assert pulled(REPO) == home / "models" / REPO / ours


@given(st.text("./\\:a\0 ", max_size=12))
def test_any_name_becomes_one_step_of_a_path(name):
    for local in local_names(name):
        assert PureWindowsPath(local).parts == (local,) != ("..",)


def test_another_quantisation_is_made_from_the_f16_that_is_here(hub, tmp_path):
    hub.repos["a/b"] = {p.name: p.read_bytes() for p in write_folder(tmp_path / "m").iterdir()}
    pulled("a/b:F16"), hub.downloads.clear()
    assert pulled("a/b:Q4_0").name == "b-Q4_0.gguf"
    assert hub.downloads == []


def test_files_of_one_name_in_different_folders_stay_apart(hub, data):
    hub.repos[REPO] = {"Q4_0/m.gguf": data, "Q8_0/m.gguf": data + bytes(32)}
    assert [pulled(f"{REPO}:{quant}").name for quant in ("Q4_0", "Q8_0")] == [
        "Q4_0-m.gguf",
        "Q8_0-m.gguf",
    ]


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub):
    config = json.dumps({"architectures": ["T5Model"]}).encode()
    hub.repos[REPO] = {"config.json": config, "model.safetensors": bytes(200_000)}
    assert "T5Model" in inglenook("pull", REPO, status=1).stderr
    assert hub.downloads == [("config.json", 0)]


@pytest.mark.slow
def test_converted_weights_are_the_originals_rearranged(hub, real_sources, home):
    hub.repos[SMALL_REPO] = real_sources
    path = pulled(f"{SMALL_REPO}:F16")
    source = real_sources["model.safetensors"]
    length = int.from_bytes(source[:8], "little")
    header = json.loads(source[8 : 8 + length])
    start, end = header["model.layers.3.self_attn.k_proj.weight"]["data_offsets"]
    bf16 = np.frombuffer(source[8 + length + start : 8 + length + end], "<u2")
    original = (bf16.astype("<u4") << 16).view("<f4").reshape(192, 576).astype("f2")
    tensors = {tensor.name: tensor.data for tensor in gguf.GGUFReader(path).tensors}
    assert len(tensors) == len(header) - 1
    rows = [head * 64 + half * 32 + n for head in range(3) for n in range(32) for half in (0, 1)]
    assert np.array_equal(tensors["blk.3.attn_k.weight"], original[rows])
    assert [
        file for file in (home / "models").rglob("*") if file.is_file() and file.stat().st_size
    ] == [path]


def test_the_quantised_model_knows_things(real_model):
    answer = inglenook("run", real_model, "What is the capital of France?", "--temperature", 0)
    assert "Paris" in answer.stdout
    assert 140e6 < real_model.stat().st_size < 150e6
